"""Finds CPO's own folders, and the project that a session works in."""

import contextlib
import os
import sys

from cpo_plugin.paths.pure import join, normalize, with_slashes, within
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.files import is_absent, make_private_folder, write_atomically

# CPO is installed as a Claude Code plugin, and keeps its policies and stores in Claude Code's
# folders whichever agent calls it. These variables move those folders.
_CONFIG_DIR_VARIABLE = "CLAUDE_CONFIG_DIR"
_MANAGED_DIR_VARIABLE = "CLAUDE_CODE_MANAGED_SETTINGS_PATH"
_DATA_DIR_VARIABLE = "CLAUDE_PLUGIN_DATA"
# Every adapter gives the folder in which the session began under this name.
SESSION_START_VARIABLE = "CLAUDE_PROJECT_DIR"
# The variables that decide which policy files are in force.
DECIDING_VARIABLES = (SESSION_START_VARIABLE, "HOME", _CONFIG_DIR_VARIABLE, _MANAGED_DIR_VARIABLE)

if sys.platform == "darwin":
    SYSTEM_MANAGED_DIR = "/Library/Application Support/ClaudeCode"
elif sys.platform == "win32":
    SYSTEM_MANAGED_DIR = "C:/Program Files/ClaudeCode"
else:
    SYSTEM_MANAGED_DIR = "/etc/claude-code"

# Any of these gives a folder policies of its own.
POLICY_MARKERS = (".claude/policies", ".claude/cpo.toml", ".claude/cpo.local.toml")

_MAX_FILE_NAME_LENGTH = 200


def _find_plugin_root() -> str:
    """Find the folder with `hooks` and `policies`. A wheel has it inside the package."""
    package = with_slashes(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    in_wheel = join(package, "_plugin")
    if os.path.isdir(in_wheel):
        return in_wheel
    return os.path.dirname(package)


PLUGIN_ROOT = _find_plugin_root()
# The Python environment that CPO runs in.
RUNTIME = os.path.dirname(os.path.dirname(sys.executable))


def runtime_installed_ns() -> int:
    """Return when the launcher finished installing the runtime. 0 if somebody else installed it."""
    try:
        return os.stat(f"{RUNTIME}/ready").st_mtime_ns
    except OSError:
        return 0


def installed_program(name: str, beside: str) -> str:
    """Return the place of a wheel's program, given a package's `__file__` in the same prefix."""
    packages = os.path.dirname(os.path.dirname(beside))
    if sys.platform == "win32":
        return normalize(f"{packages}/../../Scripts/{name}.exe")  # from Lib/site-packages
    return normalize(f"{packages}/../../../bin/{name}")  # from lib/python3.x/site-packages


def config_dir(environment: Environment = PROCESS) -> str:
    """Return the folder of the user's policies and settings."""
    named = environment.get(_CONFIG_DIR_VARIABLE)
    return with_slashes(named) if named else join(environment.home, ".claude")


def managed_dir(environment: Environment = PROCESS) -> str:
    """Return the folder of an administrator's policies and settings.

    The variable counts only if the system's folder has none, so that it can't hide them.
    """
    named = environment.get(_MANAGED_DIR_VARIABLE)
    if not named:
        return SYSTEM_MANAGED_DIR
    for name in ("cpo.toml", "policies"):
        if not is_absent(join(SYSTEM_MANAGED_DIR, name)):
            return SYSTEM_MANAGED_DIR
    return with_slashes(named)


def store(*names: str, environment: Environment = PROCESS) -> str:
    """Return a path for what must outlive a reinstall: trust, state and the audit log."""
    return join(config_dir(environment), "cpo", *names)


def running_calls(environment: Environment = PROCESS) -> str:
    """Return the folder of the snapshots of those calls that have had no result yet."""
    return store("undo", "running", environment=environment)


def data(*names: str, environment: Environment = PROCESS) -> str:
    """Return a path for what can be rebuilt: the runtime, caches and the worker's pipes."""
    folder = environment.get(_DATA_DIR_VARIABLE) or store(environment=environment)
    return join(folder, *names)


def make_folder(path: str, environment: Environment = PROCESS) -> None:
    """Make an owner-only folder in `store` or `data`, and keep both of those out of git.

    People commit ~/.claude with their dotfiles, and the store holds copies of their secrets.
    """
    make_private_folder(path)
    for folder in (store(environment=environment), data(environment=environment)):
        ignore_file = join(folder, ".gitignore")
        if is_absent(ignore_file) and os.path.isdir(folder):
            # The other of the two may be read-only, and the caller does not need it.
            with contextlib.suppress(OSError):
                write_atomically(ignore_file, b"*\n")


def file_name(identifier: str) -> str:
    """Turn an id from a payload into a safe name for a file."""
    name = ""
    for character in identifier[:_MAX_FILE_NAME_LENGTH]:
        if character.isalnum() or character == "-":
            name += character
        else:
            name += f"_{ord(character):x}"
    return name[:_MAX_FILE_NAME_LENGTH] or "_"


def session_start(cwd: str, environment: Environment = PROCESS) -> str:
    """Return the folder in which the session began, or `cwd` if the agent doesn't say."""
    return real_path(environment.get(SESSION_START_VARIABLE) or cwd)


def find_project(cwd: str, environment: Environment = PROCESS) -> str:
    """Return the session's project.

    That is the nearest folder, from the session's start upward, that has policies or is a
    repository's root. If there is none, it is the start itself.
    """
    start = session_start(cwd, environment)
    candidates = _possible_projects(start, environment)
    if candidates:
        return candidates[0]
    return start


def project_folders(project: str, environment: Environment = PROCESS) -> list[str]:
    """List the project, then each folder above it in its repository whose policies apply too."""
    above = [folder for folder in _possible_projects(project, environment) if folder != project]
    if above and _is_repository(above[-1]):
        return [project, *above]
    return [project]


def searched_folders(start: str, environment: Environment = PROCESS) -> list[str]:
    """List the folders from `start` up to its repository's root, stopping short of home."""
    if _is_repository(start):
        return [start]
    home_folder = real_path(environment.home)
    folder = start
    folders = [folder]
    while not _is_repository(folder) and folder != home_folder:
        parent = os.path.dirname(folder)
        if parent in (folder, home_folder):
            break
        folder = parent
        folders.append(folder)
    return folders


def folder_of(path: str, project: str) -> str:
    """Return the folder above the project whose `.claude` holds `path`, or else the project."""
    folder, _, _ = path.rpartition("/.claude/")
    if folder and within(project, folder):
        return folder
    return project


def _possible_projects(start: str, environment: Environment) -> list[str]:
    """List the folders from `start` upward that have policies or are a repository's root."""
    folders = searched_folders(start, environment)
    top = folders[-1]
    if _is_repository(top):
        marked = [folder for folder in folders[:-1] if _may_have_policies(folder, environment)]
        return [*marked, top]
    marked = [folder for folder in folders if _may_have_policies(folder, environment)]
    # Outside a repository, a closed `.claude` further up is most likely another user's own.
    return [folder for folder in marked if folder == start or _can_enter(f"{folder}/.claude")]


def _is_repository(folder: str) -> bool:
    return os.path.lexists(join(folder, ".git"))


def _can_enter(folder: str) -> bool:
    return os.access(folder, os.X_OK)


def _may_have_policies(folder: str, environment: Environment) -> bool:
    """Whether a folder has, or may hide, a project's policies. The user's own don't count."""
    if all(is_absent(join(folder, marker)) for marker in POLICY_MARKERS):
        return False
    return real_path(join(folder, ".claude")) != real_path(config_dir(environment))
