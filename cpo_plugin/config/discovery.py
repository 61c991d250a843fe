"""Finds and reads the files that bear on a project's policies."""

import contextlib
import os
import stat
import time

from msgspec import Struct

from cpo_plugin.config import strays
from cpo_plugin.config.strays import MAX_FILE_BYTES
from cpo_plugin.config.trust.records import records_path
from cpo_plugin.language.model import Layer, PolicyFile, Role
from cpo_plugin.paths.pure import join
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import describe

# Weakest first. Only a project has the second.
SETTINGS_NAMES = ("cpo.toml", "cpo.local.toml")
# A file's mtime comes from a clock that lags by up to a kernel tick.
TICK_NS = 20_000_000
# Some file systems keep whole seconds, so a file this fresh may change again unnoticed.
_SETTLED_NS = 2 * 10**9


class Found(Struct):
    """The result of one search for a project's files."""

    started_ns: int
    # Weakest layer first.
    files: list[PolicyFile] = []
    # Every file and folder that was looked for, with its mtime in nanoseconds; None if absent.
    looked_at: dict[str, int | None] = {}


class _EarlierRead(Struct):
    """A file that this process has read, and its inode, size and times when it did."""

    stamp: tuple[int, ...]
    file: PolicyFile


_earlier_reads: dict[str, _EarlierRead] = {}


def find(project: str, environment: Environment = PROCESS) -> Found:
    """Find every layer's bundles and cpo.toml, the trust records, and any stray files."""
    found = Found(time.time_ns())
    for layer, folder in _folders_in_order(project, environment):
        _add_bundles(found, layer, join(folder, "policies"))
        if layer != "shipped":
            for name in SETTINGS_NAMES if layer == "project" else SETTINGS_NAMES[:1]:
                _add_file(found, "settings", layer, join(folder, name))
            found.files += strays.beside_policies(layer, folder)
    _add_file(found, "trust", "user", records_path(environment))
    _add_file(found, "stamp", "user", fetch_stamp_path(environment))
    _note_absent_markers(found, project, environment)
    return found


def fetch_stamp_path(environment: Environment) -> str:
    """Return the file that changes with each fetch. No hook looks at the fetched copies."""
    return places.store("sources", "stamp", environment=environment)


def layer_folders(project: str, environment: Environment = PROCESS) -> dict[Layer, str]:
    """Return each layer's folder, weakest first.

    In a session started at home, the user's folder is not also the project's.
    """
    folders: dict[Layer, str] = {
        "shipped": places.PLUGIN_ROOT,
        "user": places.config_dir(environment),
        "project": join(project, ".claude"),
        "managed": places.managed_dir(environment),
    }
    if _is_same_folder(folders["project"], folders["user"]):
        del folders["project"]
    return folders


def read(role: Role, layer: Layer, path: str) -> PolicyFile:
    """Read one file. If that fails, the PolicyFile has no content and says why."""
    try:
        # This raises the cause if a folder on the way can't be entered.
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            os.stat(path)
        content = files.read_bytes(path, MAX_FILE_BYTES)
    except files.TooLarge as error:
        return PolicyFile(role, layer, path, None, f"{error}. Split it.")
    except OSError as error:
        return PolicyFile(role, layer, path, None, f"{describe(error)}. Make it readable.")
    if content is None:
        problem = "this is not a file, or is a link to nothing. Restore it or remove it."
        return PolicyFile(role, layer, path, None, problem)
    return PolicyFile(role, layer, path, content)


def _folders_in_order(project: str, environment: Environment) -> list[tuple[Layer, str]]:
    """Return every folder to search, weakest first.

    In a monorepo the project layer has several folders, of which the nearest is strongest.
    """
    layers = layer_folders(project, environment)
    folders: list[tuple[Layer, str]] = [("shipped", layers["shipped"]), ("user", layers["user"])]
    above_project = places.project_folders(project, environment)[1:]
    for parent in reversed(above_project):
        folder = f"{parent}/.claude"
        if not _is_same_folder(folder, layers["user"]):
            folders.append(("project", folder))
    if "project" in layers:
        folders.append(("project", layers["project"]))
    folders.append(("managed", layers["managed"]))
    return folders


def _add_bundles(found: Found, layer: Layer, folder: str) -> None:
    """Add what a `policies` folder holds. If it can't be listed, add that as an error."""
    status = _look_at(found, folder)
    if status is None and files.is_absent(folder) and not _is_dead_link(os.path.dirname(folder)):
        return
    if status and not stat.S_ISDIR(status.st_mode):
        problem = "this is not a folder, so no bundle is loaded. Make it one, with *.toml files."
        found.files.append(PolicyFile("stray", layer, folder, None, problem))
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        problem = f"{describe(error)}. Make it readable."
        if isinstance(error, FileNotFoundError):
            problem = "a link on the way to this folder leads nowhere. Restore it or remove it."
        found.files.append(PolicyFile("bundle", layer, folder, None, problem))
        return
    for name in names:
        path = f"{folder}/{name}"
        if strays.is_bundle(name):
            _add_file(found, "bundle", layer, path)
        elif not name.startswith(".") and not strays.is_litter(name):
            found.files += strays.among_policies(layer, path)


def _add_file(found: Found, role: Role, layer: Layer, path: str) -> None:
    """Add one file. A bundle was seen in its folder, so it counts even if it can't be found."""
    status = _look_at(found, path)
    if status is not None:
        found.files.append(_read_if_changed(role, layer, path, status))
    elif role == "bundle" or not files.is_absent(path):
        found.files.append(read(role, layer, path))


def _read_if_changed(role: Role, layer: Layer, path: str, status: os.stat_result) -> PolicyFile:
    """Read a file, unless this process has read it and it has not changed since."""
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    earlier = _earlier_reads.get(path)
    if earlier and earlier.stamp == stamp and earlier.file.layer == layer:
        return earlier.file
    file = read(role, layer, path)
    if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
        _earlier_reads[path] = _EarlierRead(stamp, file)
    return file


def _note_absent_markers(found: Found, project: str, environment: Environment) -> None:
    """Note where policies or a repository may yet appear, in any folder on the way up."""
    start = places.session_start(project, environment)
    for folder in places.searched_folders(start, environment):
        for marker in (*places.POLICY_MARKERS, ".git"):
            path = join(folder, marker)
            if not os.path.exists(path):
                found.looked_at.setdefault(path, None)


def _look_at(found: Found, path: str) -> os.stat_result | None:
    """Return the status of a path, and note its mtime so that a later change can be noticed."""
    try:
        status = os.stat(path)
    except OSError:
        found.looked_at[path] = None
        return None
    found.looked_at[path] = status.st_mtime_ns
    return status


def _is_same_folder(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def _is_dead_link(path: str) -> bool:
    return os.path.islink(path) and not os.path.exists(path)
