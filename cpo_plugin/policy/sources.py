"""Finding the files that bear on a project's policies."""

import os
import stat
import time
from typing import Literal

from msgspec import Struct

from cpo_plugin.policy.model import Layer, Source
from cpo_plugin.system import files, places
from cpo_plugin.system.errors import describe

MAX_SOURCE_BYTES = 2 * 2**20
# A file's mtime comes from a clock that lags by up to a kernel tick.
TICK_NS = 20_000_000
# Some file systems keep whole seconds, so a file this fresh may change again unnoticed.
_SETTLED_NS = 2 * 10**9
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
    user, own = _status(folders["user"]), _status(folders["project"])
    if user and own and os.path.samestat(user, own):
        del folders["project"]
    return folders


def find(project: str) -> Found:
    found = Found(time.time_ns())
    for layer, folder in layer_folders(project).items():
        _scan(found, layer, os.path.join(folder, "policies"))
        if layer != "shipped":
            _add(found, "settings", layer, os.path.join(folder, "cpo.toml"))
    _add(found, "trust", "user", places.store("trust.json"))
    return found


def read(role: Role, layer: Layer, path: str) -> Source:
    try:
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
    if status is None or not stat.S_ISDIR(status.st_mode):
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        found.sources.append(
            Source("bundle", layer, folder, None, f"{describe(error)}. Make it readable.")
        )
        return
    for name in names:
        if not name.startswith((".", "#")) and not name.endswith(_EDITOR_LITTER):
            _add(found, "bundle" if name.endswith(".toml") else "stray", layer, f"{folder}/{name}")


def _add(found: Found, role: Role, layer: Layer, path: str) -> None:
    status = _status(path)
    found.looked_at[path] = status.st_mtime_ns if status else None
    if status is None:
        if role == "bundle" or os.path.islink(path):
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
