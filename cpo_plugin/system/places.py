"""Where CPO's files are, for the environment of the current call."""

import os
import sys

from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.files import is_absent, within
from cpo_plugin.system.spelling import real_path

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_IN_WHEEL = os.path.join(_PACKAGE, "_plugin")

PLUGIN_ROOT = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else os.path.dirname(_PACKAGE)
SYSTEM_MANAGED_DIR = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
# What gives a folder policies of its own.
POLICY_MARKERS = (".claude/policies", ".claude/cpo.toml")


def home(environment: Environment = PROCESS) -> str:
    return environment.home


def config_dir(environment: Environment = PROCESS) -> str:
    return environment.get("CLAUDE_CONFIG_DIR") or os.path.join(environment.home, ".claude")


def managed_dir(environment: Environment = PROCESS) -> str:
    """Claude Code's managed-settings folder. No variable can hide an administrator's files."""
    named = environment.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH")
    own = (os.path.join(SYSTEM_MANAGED_DIR, name) for name in ("cpo.toml", "policies"))
    return named if named and all(map(is_absent, own)) else SYSTEM_MANAGED_DIR


def store(*names: str, environment: Environment = PROCESS) -> str:
    """What must outlive an update or a reinstall: trust, state and the audit log."""
    return os.path.join(config_dir(environment), "cpo", *names)


def data(*names: str, environment: Environment = PROCESS) -> str:
    """What can be rebuilt: the runtime, caches and the worker's pipes."""
    return os.path.join(
        environment.get("CLAUDE_PLUGIN_DATA") or store(environment=environment), *names
    )


def session_start(cwd: str, environment: Environment = PROCESS) -> str:
    """Where Claude Code was started. For the command line, `cwd`."""
    return real_path(environment.get("CLAUDE_PROJECT_DIR") or cwd)


def find_project(cwd: str, environment: Environment = PROCESS) -> str:
    """The nearest folder, from the session's start upward, that has policies or is a repository's
    root. Failing that, the start itself."""
    start = session_start(cwd, environment)
    return next(iter(_marked_folders(start, environment)), start)


def project_folders(project: str, environment: Environment = PROCESS) -> list[str]:
    """The project, then each folder above it in its repository whose policies apply too."""
    above = [folder for folder in _marked_folders(project, environment) if folder != project]
    return [project, *above] if above and _is_repository(above[-1]) else [project]


def searched_folders(start: str, environment: Environment = PROCESS) -> list[str]:
    """From `start` up to its repository's root. A repository at home or above it doesn't count."""
    own_home = real_path(environment.home)
    folders = [start]
    while not _is_repository(folders[-1]) and folders[-1] != own_home:
        parent = os.path.dirname(folders[-1])
        if parent in (folders[-1], own_home):
            break
        folders.append(parent)
    return folders


def folder_of(path: str, project: str) -> str:
    """Whose `.claude` holds this file: a folder above the project, or else the project."""
    folder, found, _ = path.rpartition("/.claude/")
    return folder if found and folder and within(project, folder) else project


def _marked_folders(start: str, environment: Environment) -> list[str]:
    folders = searched_folders(start, environment)
    if _is_repository(folders[-1]):
        return [
            folder for folder in folders[:-1] if _may_have_policies(folder, environment)
        ] + folders[-1:]
    # Outside a repository, a shut `.claude` further up is most likely another user's own.
    return [
        folder
        for folder in folders
        if _may_have_policies(folder, environment)
        and (folder == start or _can_enter(f"{folder}/.claude"))
    ]


def _is_repository(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def _can_enter(folder: str) -> bool:
    return os.access(folder, os.X_OK)


def _may_have_policies(folder: str, environment: Environment) -> bool:
    if all(is_absent(os.path.join(folder, marker)) for marker in POLICY_MARKERS):
        return False
    return real_path(os.path.join(folder, ".claude")) != real_path(config_dir(environment))


def file_name(identifier: str) -> str:
    """An id from a payload, made safe to name a file with."""
    return (
        "".join(c if c.isalnum() or c == "-" else f"_{ord(c):x}" for c in identifier)[:200] or "_"
    )
