"""A session's run folder: owner-only, with its workers' pipes and its lists of what is watched.

subprocess and shutil are imported late, once the hook's answer is out.
"""

import contextlib
import os
import sys
import time

from cpo_plugin.system import files

if sys.platform != "win32":
    import fcntl

# Workers need FIFOs, and the list of idle hooks is for the same launcher.
HAS_WORKERS = sys.platform != "win32"
SLOTS = 4  # as in launch.sh
ABANDONED_SECONDS = 24 * 3600


def prepare(run: str) -> None:
    """Make the folder. Raises PermissionError if another user owns it."""
    files.make_private_folder(os.path.dirname(run))
    files.make_private_folder(run)
    if sys.platform == "win32":  # the user's profile is closed to others
        return
    status = os.stat(run)
    if status.st_uid != os.geteuid():
        raise PermissionError(f"{run} belongs to another user")
    if status.st_mode & 0o077:
        os.chmod(run, 0o700)


def leave_watch_list(run: str, watch_list: bytes) -> None:
    """Bring the hooks module's list up to date. On a full disk there is none, and it asks."""
    path = f"{run}/watch.json"
    try:
        if files.read_bytes(path) != watch_list:
            # The launcher's list goes, or it would pass over a change back to what it knew.
            files.remove(f"{run}/idle")
            prepare(run)
            files.write_atomically(path, watch_list)
    except OSError:
        files.remove(path)


def start_worker(run: str, root: str) -> None:
    """Start a worker in the first free slot, unless one that is running has no call to serve."""
    for slot in range(1, SLOTS + 1):
        # The worker inherits the lock, which then lives exactly as long as it does.
        with open(f"{run}/{slot}.lock", "wb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if _is_busy(run, slot):
                    continue
                return  # it is free again, or still starting
            files.remove(f"{run}/{slot}")
            _spawn(run, slot, root, lock.fileno())
            return


def close(run: str) -> None:
    """Remove the folder, at which its workers leave. Folders of sessions that crashed go too."""
    import shutil

    shutil.rmtree(run, ignore_errors=True)
    with contextlib.suppress(OSError):
        for other in os.scandir(os.path.dirname(run)):
            if time.time() - other.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(other.path, ignore_errors=True)


def _spawn(run: str, slot: int, root: str, lock: int) -> None:
    import subprocess

    python = [sys.executable, "-I", "-S"]
    subprocess.Popen(
        [*python, f"{root}/hooks/main.py", "worker", run, str(slot), root, str(lock)],
        cwd=os.sep,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        start_new_session=True,
    )


def _is_busy(run: str, slot: int) -> bool:
    """Whether a launcher has claimed the pipes that the slot's file names after the worker's id."""
    words = (files.read_text(f"{run}/{slot}") or "").split()
    return len(words) > 1 and os.path.exists(f"{run}/{words[1]}.claim")
