"""Reading files that may be anything, and writing files that must never be half there."""

import contextlib
import fcntl
import os
import stat
import time
from collections.abc import Iterator

from cpo_plugin.system.confinement import is_out_of_bounds
from cpo_plugin.system.errors import CpoError

MAX_FILE_BYTES = 8 * 2**20


class TooLarge(CpoError):
    pass


def read_bytes(path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """None unless `path` is a regular file, so that a FIFO or a device never blocks."""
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
        return file.read(limit)


def as_text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")


def read_text(path: str, limit: int = MAX_FILE_BYTES) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else as_text(data)


def is_absent(path: str) -> bool:
    """Whether there is surely nothing at `path`. Behind a folder that is shut, there may be."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return True
    except OSError:
        return False
    return False


def within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Both are absolute and normalized."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def from_folder(cwd: str, path: str) -> str:
    """`path` as a process in `cwd` means it. Left alone, /proc/self would be CPO's own process."""
    for link in ("/proc/self/cwd", "/proc/thread-self/cwd"):
        if within(path, link):
            return cwd + path.removeprefix(link)
    return os.path.join(cwd, path)


def make_private_folder(path: str) -> None:
    """Each folder that this makes is owner-only. `makedirs` would leave parents to the umask."""
    if os.path.isdir(path):
        return
    parent = os.path.dirname(path.rstrip("/"))
    if parent and not os.path.lexists(parent):
        make_private_folder(parent)
    os.makedirs(path, mode=0o700, exist_ok=True)


def write_atomically(path: str, data: bytes, mode: int = 0o600) -> None:
    """A kill or a full disk leaves the old content or the new."""
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        remove(draft)
        raise


def remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(path)


def remove_older(folder: str, seconds: float) -> None:
    cutoff = time.time() - seconds
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if entry.stat().st_mtime < cutoff:
                    os.unlink(entry.path)


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    """Hold an exclusive lock. The kernel frees it if the process is killed."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        os.utime(descriptor)  # so that pruning by age spares a lock in use
        yield
    finally:
        os.close(descriptor)
