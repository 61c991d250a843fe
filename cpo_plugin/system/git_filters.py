"""Whether files behind a clean filter have changed, found without running a repository's filter."""

import os
import re
from collections.abc import Collection

from cpo_plugin.system.git import GitError, Repo

_MAX_POINTER_BYTES = 1024
_LFS_POINTER = rb"version https://git-lfs\S+\noid sha256:(\w{64})\nsize (\d+)\n"
# More than this takes longer to hash than a call should wait.
_MAX_HASHED_BYTES = 2**30


def compare(repo: Repo, names: list[str]) -> tuple[set[str], dict[str, str]]:
    """Of these tracked files: the filtered ones that match the index, and those that can't be
    compared with it, each with the reason."""
    filters = _filters_of(repo, names)
    blobs = _index_blobs(repo, filters)
    pointers = _lfs_pointers(repo, {blob for blob, size in blobs.values() if _is_small(size)})
    unchanged: set[str] = set()
    doubts: dict[str, str] = {}
    by_users_filter = []
    room = _MAX_HASHED_BYTES
    for name, (blob, _) in blobs.items():
        path = os.path.join(repo.root, name)
        if blob in pointers:
            digest, size = pointers[blob]
            if os.path.getsize(path) != size:
                continue
            if size > room:
                doubts[name] = f"{name} is too large to compare with its LFS pointer"
                continue
            room -= size
            if _sha256(path) == digest:
                unchanged.add(name)
        elif _is_users_own(repo, filters[name]):
            by_users_filter.append(name)
        else:
            doubts[name] = f"{name} is behind a filter of the repository's, which CPO never runs"
    hashes = hash_files(repo, by_users_filter, {filters[name] for name in by_users_filter})
    unchanged.update(name for name in by_users_filter if hashes[name] == blobs[name][0])
    return unchanged, doubts


def hash_files(repo: Repo, names: list[str], filters: Collection[str] = ()) -> dict[str, str]:
    """The blob that each working file would become, with only these filters on."""
    if not names:
        return {}
    quoted = b"".join(_quoted(name) + b"\n" for name in names)
    output = repo.run("hash-object", "--stdin-paths", stdin=quoted, filters=filters)
    return dict(zip(names, output.decode().split(), strict=True))


def _quoted(name: str) -> bytes:
    escaped = re.sub(rb'[\n\r"\\]', lambda match: b"\\%03o" % match[0][0], os.fsencode(name))
    return b'"' + escaped + b'"'


def _filters_of(repo: Repo, names: list[str]) -> dict[str, str]:
    """By file, the filter that cleans it, if one is set up."""
    listed = os.fsencode("\0".join(names))
    output = repo.run("check-attr", "-z", "--stdin", "filter", stdin=listed)
    fields = os.fsdecode(output).split("\0")
    return {
        name: driver
        for name, driver in zip(fields[::3], fields[2::3], strict=False)
        if any(key in repo.filter_keys for key in _command_keys(driver))
        if os.path.isfile(os.path.join(repo.root, name))
    }


def _command_keys(driver: str) -> tuple[str, str]:
    return f"filter.{driver}.clean", f"filter.{driver}.process"


def _is_users_own(repo: Repo, driver: str) -> bool:
    """Whether the user's or the system's config names its program, and the repository's doesn't."""
    key = "filter is the user's", driver
    if key not in repo.memo:
        own = dict(
            repo.settings("--system", "--includes") + repo.settings("--global", "--includes")
        )
        # git-lfs in turn runs the extensions that a config names.
        extensions = [name for name in repo.config if name.startswith("lfs.extension.")]
        commands = (*_command_keys(driver), *extensions)
        repo.memo[key] = all(repo.config.get(name) == own.get(name) for name in commands)
    return bool(repo.memo[key])


def _index_blobs(repo: Repo, names: Collection[str]) -> dict[str, tuple[str, int]]:
    """By file, its blob in the index and that blob's size."""
    plain = [name for name in names if "\n" not in name]
    if not plain:
        return {}
    asked = os.fsencode("".join(f":0:{name}\n" for name in plain))
    answers = repo.run("cat-file", "--batch-check", stdin=asked).split(b"\n")
    return {
        name: (found[1].decode(), int(found[2]))
        for name, answer in zip(plain, answers, strict=False)
        if (found := re.fullmatch(rb"(\w+) blob (\d+)", answer))
    }


def _is_small(size: int) -> bool:
    return size <= _MAX_POINTER_BYTES


def _lfs_pointers(repo: Repo, blobs: set[str]) -> dict[str, tuple[str, int]]:
    """By blob, the SHA-256 and the size of the content that it stands for."""
    if not blobs:
        return {}
    output = repo.run("cat-file", "--batch", stdin="\n".join(blobs).encode() + b"\n")
    found = re.findall(rb"(?m)^(\w+) blob \d+\n" + _LFS_POINTER, output)
    return {blob.decode(): (digest.decode(), int(size)) for blob, digest, size in found}


def _sha256(path: str) -> str:
    import hashlib

    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise GitError(f"{path} can't be read ({error.strerror})") from None
