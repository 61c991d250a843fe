"""Spells paths as their file system does.

On macOS, Windows and some mounts elsewhere, `.ENV` opens `.env`, and an accent may be written
composed or decomposed. `os.path.realpath` keeps whatever spelling it was given.
"""

import os
import sys
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from cpo_plugin.paths.pure import (
    as_folder,
    from_root,
    is_windows,
    plain,
    root_of,
    with_slashes,
    within,
)
from cpo_plugin.paths.windows import DEVICES

# What to assume of a file system that holds no name to try.
_USUALLY_IGNORES_CASE = sys.platform in ("darwin", "win32")


class _Stamp(NamedTuple):
    """What changes when a folder's entries do. As a cache key, it keeps a worker up to date."""

    device: int
    inode: int
    modified_ns: int
    changed_ns: int


def fold(text: str) -> str:
    """Remove differences of case and Unicode form. The result is for comparing only."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFD", text).casefold()


def composed(text: str) -> str:
    """Join each accent to its letter, so that `?` in a pattern takes both."""
    return unicodedata.normalize("NFC", text)


def real_path(path: str) -> str:
    """Resolve links as `os.path.realpath` does, and spell each name as on the disk."""
    if is_windows():  # which spells the names as it resolves them
        return resolve_links(path)
    return spelled(resolve_links(path))


def resolve_links(path: str) -> str:
    """Give what `os.path.realpath` does, in normal form."""
    if not is_windows():
        return os.path.realpath(path)
    path = plain(path)
    if within(path, DEVICES):
        return path
    return with_slashes(plain(os.path.realpath(path)))


def spelled(path: str) -> str:
    """Spell each name of an absolute, normalized path as on the disk. Links stay as they are.

    A name that does not exist stays as given. Where case matters, this costs one lookup a name.
    """
    root = root_of(path)
    if not root:
        return path
    if is_windows():
        resolved = resolve_links(path)
        if fold(resolved) == fold(path):  # no link is on the way, so one lookup has done it
            return resolved
    first, *others = from_root(path).split("/")
    found = root + _spelled_name(root, first)
    for name in others:
        found += "/" + _spelled_name(found, name)
    return found


def forget_listings() -> None:
    """List each folder afresh. Not every file system stamps a folder when a name's case changes."""
    _names_by_fold.cache_clear()


def ignores_case(folder: str) -> bool:
    """Whether names in this folder match in any case. It need not exist yet."""
    while not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return False
        folder = parent
    try:
        return _ignores_case(folder, _stamp(folder))
    except OSError:
        return _USUALLY_IGNORES_CASE


def ignores_form(folder: str) -> bool:
    """Whether names in this folder match in any Unicode form, as on all of Apple's volumes."""
    return sys.platform == "darwin" or ignores_case(folder)


def same_name(folder: str, name: str, other: str) -> bool:
    """Whether two names, or two paths from `folder`, mean one file. It need not exist yet."""
    if name == other:
        return True
    return fold(name) == fold(other) and ignores_case(folder)


def _spelled_name(folder: str, name: str) -> str:
    """Return the entry of `folder` that `name` opens, or `name` itself if there is none."""
    if not _may_be_misspelled(folder, name):
        return name
    try:
        spellings = _spellings_on_disk(folder, name)
    except OSError:
        return name
    if not spellings or name in spellings:
        return name
    return spellings[0]


def _may_be_misspelled(folder: str, name: str) -> bool:
    """Whether `name` may open an entry that is spelled otherwise. Mostly spares a listing."""
    if name in ("", ".", ".."):
        return False
    prefix = as_folder(folder)
    if not name.isascii():
        return os.path.lexists(prefix + name)
    # If the opposite case finds nothing, the name is either exact or absent.
    opposite = name.swapcase()
    if opposite == name or not os.path.lexists(prefix + opposite):
        return False
    return os.path.lexists(prefix + name)


def _spellings_on_disk(folder: str, name: str) -> list[str]:
    """List the entries of `folder` that differ from `name` by case or form at most."""
    folded = fold(name)
    names = _names_by_fold(folder, _stamp(folder))
    if folded not in names:
        # The entry may have been made within one tick of the folder's clock.
        forget_listings()
        names = _names_by_fold(folder, _stamp(folder))
    return names.get(folded, [])


def _stamp(folder: str) -> _Stamp:
    status = os.stat(folder)
    return _Stamp(status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(256)
def _names_by_fold(folder: str, stamp: _Stamp) -> dict[str, list[str]]:
    """Group a folder's entries by their folded names. `stamp` is only for the cache."""
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(fold(name), []).append(name)
    return names


@lru_cache(1024)
def _ignores_case(folder: str, stamp: _Stamp) -> bool:
    """Find out by trying an existing name in its opposite case, so that nothing is written."""
    name = _any_name_with_case(folder)
    if name is None:
        if os.path.ismount(folder):
            return _USUALLY_IGNORES_CASE
        return ignores_case(os.path.dirname(os.path.realpath(folder)))
    if not os.path.lexists(as_folder(folder) + name.swapcase()):
        return False
    # Both spellings may exist as two separate files.
    spellings = _names_by_fold(folder, stamp).get(fold(name), [])
    return len(spellings) < 2


def _any_name_with_case(folder: str) -> str | None:
    """Return an ASCII name in `folder` that has a letter in it."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.isascii() and entry.name != entry.name.swapcase():
                return entry.name
    return None
