"""Bounded reads, atomic writes and file locks."""

import contextlib
import os
import stat
import sys
import time
from collections.abc import Iterator

from cpo_plugin.system.confinement import is_out_of_bounds
from cpo_plugin.system.errors import CpoError

# `lstat` is for its `st_ctime_ns`: on every platform, the time at which a file last changed.
if sys.platform == "win32":
    from cpo_plugin.system.windows import disk

    lstat, replace, _try_lock = disk.lstat, disk.replace, disk.try_lock
else:
    import fcntl

    lstat, replace = os.lstat, os.replace

    def _try_lock(descriptor: int, shared: bool) -> bool:
        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


MAX_FILE_BYTES = 8 * 2**20
# CPO holds a lock for milliseconds, so after this long its holder is stopped or stuck.
LOCK_SECONDS = 5.0
_LOCK_POLL_SECONDS = 0.002


class LockTimeout(CpoError, TimeoutError):
    """Another process kept a lock for too long. An OSError, like any other failure to save."""


class TooLarge(CpoError):
    """A file is over the limit for reading it."""


def read_bytes(path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """Read a regular file, or raise TooLarge.

    Return None for anything else, since reading a FIFO or a device could block for ever.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    if is_out_of_bounds(path):
        return None
    if status.st_size > limit:
        raise TooLarge(f"{path} is larger than {limit / 2**20:g} MB, the most that CPO reads")
    with open(path, "rb") as file:
        # `read` sets aside all that it is asked for, which is slow for the limit's size.
        data = file.read(status.st_size + 1)
        if len(data) > status.st_size:  # it has grown, or is one of /proc's
            data += file.read(limit)
    return data[:limit]


def as_text(data: bytes) -> str:
    """Decode UTF-8, dropping a byte order mark and replacing invalid bytes."""
    return data.decode("utf-8-sig", "replace")


def read_text(path: str, limit: int = MAX_FILE_BYTES) -> str | None:
    """Like `read_bytes`, but decoded."""
    data = read_bytes(path, limit)
    if data is None:
        return None
    return as_text(data)


def is_absent(path: str) -> bool:
    """Whether there is surely nothing at `path`. In an unreadable folder, there may be."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return True
    except OSError:
        return False
    return False


def is_plain_file(path: str) -> bool:
    """Whether `path` is itself a regular file, and not a link to one."""
    return os.path.isfile(path) and not os.path.islink(path)


def is_plain_folder(path: str) -> bool:
    """Whether `path` is itself a folder, and not a link to one."""
    return os.path.isdir(path) and not os.path.islink(path)


def is_empty(folder: str) -> bool:
    """Whether a folder has no entry that can be seen."""
    try:
        return not os.listdir(folder)
    except OSError:
        return True


def make_private_folder(path: str) -> None:
    """Make a folder and its missing parents, all owner-only, which `os.makedirs` alone doesn't."""
    if os.path.isdir(path):
        return
    parent = os.path.dirname(path.rstrip("/"))
    if parent and not os.path.lexists(parent):
        make_private_folder(parent)
    os.makedirs(path, mode=0o700, exist_ok=True)


def write_atomically(path: str, data: bytes, mode: int = 0o600) -> None:
    """Replace a file's content, so that a kill or a full disk leaves either the old or the new."""
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        replace(draft, path)
    except BaseException:
        remove(draft)
        raise


def umask() -> int:
    """Return the permissions that this process withholds from new files."""
    mask = os.umask(0o077)
    os.umask(mask)
    return mask


def give_to(path: str, owner: tuple[int, int]) -> None:
    """Set the user and group of a file or link, as far as this process may."""
    if sys.platform != "win32":  # there it inherits its folder's access rights
        with contextlib.suppress(OSError):
            os.lchown(path, *owner)


def remove(path: str) -> None:
    """Remove a file if that is possible."""
    with contextlib.suppress(OSError):
        os.unlink(path)


def remove_older(folder: str, seconds: float) -> None:
    """Remove, where possible, the files in `folder` that have not changed for `seconds`."""
    cutoff = time.time() - seconds
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if entry.stat().st_mtime < cutoff:
                    os.unlink(entry.path)


def append_lines(path: str, lines: bytes) -> None:
    """Append whole lines to an owner-only file, or none of them. The caller holds a lock."""
    with open(path, "a+b", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        size = file.tell()
        file.seek(max(size - 1, 0))
        if size and file.read(1) != b"\n":
            # An earlier writer was killed in the middle of a line.
            lines = b"\n" + lines
        if file.write(lines) < len(lines):
            file.truncate(size)
            raise OSError(f"no room for {path}")


@contextlib.contextmanager
def locked(path: str, shared: bool = False, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Hold a lock on `path`, exclusive unless `shared`. It is freed if the process is killed.

    Raise LockTimeout if it can't be had within `seconds`. With 0, try once.
    """
    deadline = time.monotonic() + seconds
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while not _try_lock(descriptor, shared):
            if time.monotonic() >= deadline:
                raise LockTimeout(
                    f"another CPO process holds {path}. Try again, or end that process if it is"
                    " stuck"
                )
            time.sleep(_LOCK_POLL_SECONDS)
        # So that pruning by age spares a lock in use.
        os.utime(descriptor if os.utime in os.supports_fd else path)
        yield
    finally:
        os.close(descriptor)
