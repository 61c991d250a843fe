"""Finding the files that bear on a project's policies."""

import contextlib
import os
import stat
import time
from typing import Literal

from msgspec import Struct

from cpo_plugin.policy.model import Layer, Source
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import describe
from cpo_plugin.system.spelling import same_name

MAX_SOURCE_BYTES = 2 * 2**20
# A file's mtime comes from a clock that lags by up to a kernel tick.
TICK_NS = 20_000_000
# Some file systems keep whole seconds, so a file this fresh may change again unnoticed.
_SETTLED_NS = 2 * 10**9
# Places beside `policies/` where bundles get put by mistake.
_MISTAKEN_FOLDERS = ("pol", "rule", "bundle", "cpo", ".pol")
_EDITOR_LITTER = (
    "~",
    ".bak",
    ".orig",
    ".rej",
    ".swp",
    ".swo",
    ".tmp",
    ".save",
    ".md",
    ":Zone.Identifier",
)

Role = Literal["bundle", "settings", "trust", "stray"]

_read_before: dict[str, tuple[tuple[int, ...], Source]] = {}


class Found(Struct):
    started_ns: int
    sources: list[Source] = []
    # Every file and folder that was looked for, with its mtime in nanoseconds; None if absent.
    looked_at: dict[str, int | None] = {}


def layer_folders(project: str) -> dict[Layer, str]:
    """Weakest first. In a session started at home, the user's folder is not also the project's."""
    folders: dict[Layer, str] = {
        "shipped": places.PLUGIN_ROOT,
        "user": places.config_dir(),
        "project": os.path.join(project, ".claude"),
        "managed": places.managed_dir(),
    }
    if _is_users_folder(folders["project"]):
        del folders["project"]
    return folders


def find(project: str, environment: Environment = PROCESS) -> Found:
    found = Found(time.time_ns())
    for layer, folder in _folders_in_order(project):
        _scan(found, layer, os.path.join(folder, "policies"))
        if layer != "shipped":
            _add(found, "settings", layer, os.path.join(folder, "cpo.toml"))
            _find_misplaced(found, layer, folder)
    _add(found, "trust", "user", places.store("trust.json"))
    _note_other_candidates(found, project)
    return found


def _folders_in_order(project: str) -> list[tuple[Layer, str]]:
    """In a monorepo the project layer has several folders, of which the nearest is strongest."""
    outer = (f"{folder}/.claude" for folder in reversed(places.project_folders(project)[1:]))
    folders = list(layer_folders(project).items())
    folders[2:2] = [("project", folder) for folder in outer if not _is_users_folder(folder)]
    return folders


def _is_users_folder(folder: str) -> bool:
    user, own = _status(places.config_dir()), _status(folder)
    return bool(user and own and os.path.samestat(user, own))


def _note_other_candidates(found: Found, project: str) -> None:
    """Policies or a repository may yet appear in any folder on the way up."""
    for folder in places.searched_folders(places.session_start(project)):
        for marker in (*places.POLICY_MARKERS, ".git"):
            path = os.path.join(folder, marker)
            if not os.path.exists(path):
                found.looked_at.setdefault(path, None)


def _find_misplaced(found: Found, layer: Layer, folder: str) -> None:
    """What lies beside `policies/` or `.claude/`, and was probably meant to be loaded."""
    for name in _listing(folder):
        path, lower = f"{folder}/{name}", name.lower()
        if name.startswith("#") or name.endswith(_EDITOR_LITTER):
            continue
        if any(same_name(folder, name, proper) for proper in ("policies", "cpo.toml")):
            continue
        if lower.startswith(_MISTAKEN_FOLDERS) and os.path.isdir(path):
            if any(inner.endswith(".toml") for inner in _listing(path)):
                problem = f'bundles here are not loaded. Move them to "{folder}/policies".'
                found.sources.append(Source("stray", layer, path, None, problem))
        elif lower.startswith(("cpo.", ".cpo.")):
            problem = 'this file is not loaded. Put its settings in "cpo.toml".'
            found.sources.append(Source("stray", layer, path, None, problem))
        elif lower.endswith(".toml") and b"[[policy]]" in (
            read("stray", layer, path).content or b""
        ):
            problem = f'this bundle is not loaded. Move it to "{folder}/policies".'
            found.sources.append(Source("stray", layer, path, None, problem))
    beside = os.path.join(os.path.dirname(folder), "cpo.toml")
    if layer == "project" and os.path.isfile(beside):
        problem = f'settings are not read from here. Move the file to "{folder}".'
        found.sources.append(Source("stray", layer, beside, None, problem))


def _listing(folder: str) -> list[str]:
    """For warnings only. If the folder is shut, looking for its policies has failed already."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def read(role: Role, layer: Layer, path: str) -> Source:
    try:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            os.stat(path)  # to learn why, if a folder on the way is shut
        content = files.read_bytes(path, MAX_SOURCE_BYTES)
    except files.TooLarge as error:
        return Source(role, layer, path, None, f"{error}. Split it.")
    except OSError as error:
        return Source(role, layer, path, None, f"{describe(error)}. Make it readable.")
    problem = "this is not a file, or is a link to nothing. Restore it or remove it."
    return Source(role, layer, path, content, problem if content is None else "")


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _scan(found: Found, layer: Layer, folder: str) -> None:
    status = _status(folder)
    found.looked_at[folder] = status.st_mtime_ns if status else None
    if status is None and files.is_absent(folder) and not _is_dead_link(os.path.dirname(folder)):
        return
    if status and not stat.S_ISDIR(status.st_mode):
        problem = "this is not a folder, so no bundle is loaded. Make it one, with *.toml files."
        found.sources.append(Source("stray", layer, folder, None, problem))
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        problem = f"{describe(error)}. Make it readable."
        if isinstance(error, FileNotFoundError):
            problem = "a link on the way to this folder leads nowhere. Restore it or remove it."
        found.sources.append(Source("bundle", layer, folder, None, problem))
        return
    for name in names:
        path = f"{folder}/{name}"
        if name.startswith((".", "#")) or name.endswith(_EDITOR_LITTER):
            continue
        if name.endswith(".toml"):
            _add(found, "bundle", layer, path)
        elif problem := _why_not_loaded(layer, path):
            found.sources.append(Source("stray", layer, path, None, problem))


def _is_dead_link(path: str) -> bool:
    return os.path.islink(path) and not os.path.exists(path)


def _why_not_loaded(layer: Layer, path: str) -> str:
    """For something else in a policies folder, if it looks meant to be loaded."""
    if os.path.isdir(path):
        if any(name.endswith(".toml") for _, _, names in os.walk(path) for name in names):
            return "bundles in a subfolder are not loaded. Move them up into the policies folder."
        return ""
    named_so = path.lower().endswith((".toml", ".tml", ".yaml", ".yml"))
    if named_so or b"[[policy]]" in (read("stray", layer, path).content or b""):
        return "this looks like a bundle but is not loaded. Name it *.toml."
    return ""


def _add(found: Found, role: Role, layer: Layer, path: str) -> None:
    status = _status(path)
    found.looked_at[path] = status.st_mtime_ns if status else None
    if status is None:
        if role == "bundle" or not files.is_absent(path):
            found.sources.append(read(role, layer, path))
        return
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    known = _read_before.get(path)
    if known and known[0] == stamp and known[1].layer == layer:
        found.sources.append(known[1])
        return
    source = read(role, layer, path)
    found.sources.append(source)
    if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
        _read_before[path] = stamp, source
