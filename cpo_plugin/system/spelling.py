"""Paths as their file system spells them.

On macOS, and on some mounts elsewhere, `.ENV` opens `.env`, and an accent may be written composed
or decomposed. `os.path.realpath` keeps whatever spelling it was given.
"""

import os
import sys
import unicodedata
from functools import lru_cache

# What to assume of a file system that holds no name to try.
_USUALLY_IGNORES_CASE = sys.platform == "darwin"


def fold(text: str) -> str:
    """The text without its case and Unicode form, for comparing only."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFD", text).casefold()


def composed(text: str) -> str:
    """The text with each accent joined to its letter, so that `?` in a pattern takes both."""
    return unicodedata.normalize("NFC", text)


def real_path(path: str) -> str:
    """`os.path.realpath`, with each name spelled as on the disk."""
    return spelled(os.path.realpath(path))


def spelled(path: str) -> str:
    """An absolute, normalized path with each name spelled as on the disk. Links stay as they are.

    A name that does not exist stays as given. Where case matters, this costs one lookup a name.
    """
    if not path.startswith("/"):
        return path
    found = ""
    for name in path[1:].split("/"):
        found += "/" + _spelled_name(found or "/", name)
    return found


def ignores_case(folder: str) -> bool:
    """Whether names in this folder match in any case. It need not exist yet."""
    while not os.path.isdir(folder):
        if folder == os.path.dirname(folder):
            return False
        folder = os.path.dirname(folder)
    try:
        return _ignores_case(folder, _stamp(folder))
    except OSError:
        return _USUALLY_IGNORES_CASE


def ignores_form(folder: str) -> bool:
    """Whether names in this folder match in any Unicode form, as on all of Apple's volumes."""
    return sys.platform == "darwin" or ignores_case(folder)


def same_name(folder: str, name: str, other: str) -> bool:
    """Whether two names, or two paths from `folder`, mean one file. It need not exist yet."""
    return name == other or (fold(name) == fold(other) and ignores_case(folder))


def _spelled_name(folder: str, name: str) -> str:
    # A plain name whose opposite case finds nothing is either exact or absent.
    trial = name.swapcase() if name.isascii() else name
    if name in ("", ".", "..") or not os.path.lexists(f"{folder}/{trial}"):
        return name
    if name.isascii() and (trial == name or not os.path.lexists(f"{folder}/{name}")):
        return name
    try:
        names = _names_by_fold(folder, _stamp(folder))
        if fold(name) not in names:  # made within one tick of the folder's clock
            _names_by_fold.cache_clear()
            names = _names_by_fold(folder, _stamp(folder))
    except OSError:
        return name
    twins = names.get(fold(name), [name])
    return name if name in twins else twins[0]


def _stamp(folder: str) -> tuple[int, ...]:
    """What changes when the folder's entries do, so that a long-lived worker never goes stale."""
    status = os.stat(folder)
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(256)
def _names_by_fold(folder: str, _stamp: tuple[int, ...]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(fold(name), []).append(name)
    return names


@lru_cache(1024)
def _ignores_case(folder: str, stamp: tuple[int, ...]) -> bool:
    """Try a name that is there in its opposite case. Nothing is written."""
    with os.scandir(folder) as entries:
        names = (entry.name for entry in entries if entry.name.isascii())
        name = next((name for name in names if name != name.swapcase()), None)
    if name is not None:
        opposite = name.swapcase()
        if not os.path.lexists(f"{folder}/{opposite}"):
            return False
        return len(_names_by_fold(folder, stamp).get(fold(name), ())) < 2
    if os.path.ismount(folder):
        return _USUALLY_IGNORES_CASE
    return ignores_case(os.path.dirname(os.path.realpath(folder)))
