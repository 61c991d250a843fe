"""Finds out whether files behind a clean filter, such as Git LFS, have changed.

A filter that the repository's own config names is never run.
"""

import os
import re
from typing import NamedTuple

from cpo_plugin.git import history, index
from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import join

_MAX_POINTER_BYTES = 1024
# More than this takes longer to hash than a call should wait.
_MAX_HASHED_BYTES = 2**30
# An LFS pointer, with the SHA-256 and the size of what it stands for.
_LFS_POINTER = rb"version https://git-lfs\S+\noid sha256:(\w{64})\nsize (\d+)\n"


class Comparison(NamedTuple):
    """How filtered files compare with the index. A file in neither field has changed."""

    unchanged: set[str]
    # Why a file could not be compared, by its name.
    doubts: dict[str, str]


class _LfsPointer(NamedTuple):
    """What an LFS pointer says of the content that it stands for."""

    sha256: str
    size: int


def compare(repo: Repo, names: list[str]) -> Comparison:
    """Compare with the index those of the named tracked files that have a filter."""
    drivers = _drivers_by_file(repo, [it for it in names if os.path.isfile(join(repo.root, it))])
    result = Comparison(set(), {})
    if not drivers:
        return result
    staged = history.blobs_named(repo, list(drivers), [":0"])
    blobs = {name: blob for name, ids in staged.items() for blob in ids}
    pointers = _lfs_pointers(repo, list(blobs.values()))
    lfs_files = {name: pointers[blob] for name, blob in blobs.items() if blob in pointers}
    others = [name for name in blobs if name not in lfs_files]
    other_drivers = {drivers[name] for name in others}
    user_drivers = {driver for driver in other_drivers if _is_user_driver(repo, driver)}

    user_filtered = []
    for name in others:
        if drivers[name] in user_drivers:
            user_filtered.append(name)
        else:
            doubt = f"{name} is behind a filter of the repository's, which CPO never runs"
            result.doubts[name] = doubt

    _compare_lfs_files(repo, lfs_files, result)
    hashes = index.hash_files(repo, user_filtered, user_drivers)
    for name in user_filtered:
        if hashes[name] == blobs[name]:
            result.unchanged.add(name)
    return result


def filtered_files(repo: Repo, names: list[str]) -> set[str]:
    """Return those of the named files that have a filter, whether or not they exist."""
    return set(_drivers_by_file(repo, names)) if repo.filter_keys else set()


def _compare_lfs_files(repo: Repo, pointers: dict[str, _LfsPointer], result: Comparison) -> None:
    """Compare each named file with its pointer, and record the outcome in `result`."""
    bytes_left = _MAX_HASHED_BYTES
    for name, pointer in pointers.items():
        path = join(repo.root, name)
        if os.path.getsize(path) != pointer.size:
            continue
        if pointer.size > bytes_left:
            result.doubts[name] = f"{name} is too large to compare with its LFS pointer"
            continue
        bytes_left -= pointer.size
        if _sha256(path) == pointer.sha256:
            result.unchanged.add(name)


def _drivers_by_file(repo: Repo, names: list[str]) -> dict[str, str]:
    """Return the filter driver of each file that has a configured one."""
    listing = os.fsencode("\0".join(names))
    output = repo.run("check-attr", "-z", "--stdin", "filter", stdin=listing)
    # Each answer has three fields: the file, the attribute and its value.
    fields = os.fsdecode(output).split("\0")
    drivers = {}
    for name, driver in zip(fields[::3], fields[2::3], strict=False):
        if any(key in repo.filter_keys for key in _command_keys(driver)):
            drivers[name] = driver
    return drivers


def _command_keys(driver: str) -> list[str]:
    """Return the config keys that can name a driver's program."""
    return [f"filter.{driver}.clean", f"filter.{driver}.process"]


def _is_user_driver(repo: Repo, driver: str) -> bool:
    """Whether the driver's programs all come from the user's or the system's config."""
    trusted = dict(repo.settings("--system", "--includes"))
    trusted.update(repo.settings("--global", "--includes"))
    # git-lfs in turn runs the extensions that a config names.
    extensions = [key for key in repo.config if key.startswith("lfs.extension.")]
    keys = _command_keys(driver) + extensions
    return all(repo.config.get(key) == trusted.get(key) for key in keys)


def _lfs_pointers(repo: Repo, blobs: list[str]) -> dict[str, _LfsPointer]:
    """Read those of the blobs that are LFS pointers, and return them by id."""
    sizes = history.blob_sizes(repo, blobs)
    small = [blob for blob, size in sizes.items() if size <= _MAX_POINTER_BYTES]
    pointers = {}
    for blob, content in history.read_blobs(repo, small).items():
        match = re.match(_LFS_POINTER, content)
        if match:
            pointers[blob] = _LfsPointer(match[1].decode(), int(match[2]))
    return pointers


def _sha256(path: str) -> str:
    # Imported late: loading OpenSSL would add to the start-up of each hook that asks git's status.
    import hashlib

    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise GitError(f"{path} can't be read ({error.strerror})") from None
