"""A session's owner-only folder, which holds its workers' pipes and its list of idle hooks."""

import contextlib
import fcntl
import os
import sys

from cpo_plugin.system import files

SLOTS = 4  # as in launch.sh
ABANDONED_SECONDS = 24 * 3600


def prepare(run: str) -> None:
    files.make_private_folder(os.path.dirname(run))
    files.make_private_folder(run)
    status = os.stat(run)
    if status.st_uid != os.geteuid():
        raise PermissionError(f"{run} belongs to another user")
    if status.st_mode & 0o077:
        os.chmod(run, 0o700)


def start_worker(run: str, root: str) -> None:
    """Fill the first slot that has no worker. A slot's lock lives exactly as long as its worker."""
    import subprocess

    for slot in range(1, SLOTS + 1):
        with open(f"{run}/{slot}.lock", "wb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if _is_busy(run, slot):
                    continue
                return  # it is free again, or still starting
            files.remove(f"{run}/{slot}")
            argv = [
                sys.executable,
                "-I",
                "-S",
                f"{root}/hooks/main.py",
                "worker",
                run,
                str(slot),
                root,
            ]
            null = subprocess.DEVNULL
            subprocess.Popen(
                argv,
                cwd=os.sep,
                stdin=null,
                stdout=null,
                stderr=null,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
            return


def _is_busy(run: str, slot: int) -> bool:
    pipes = (files.read_text(f"{run}/{slot}") or "").split()[1:]
    return bool(pipes) and os.path.exists(f"{run}/{pipes[0]}.claim")


def close(run: str) -> None:
    """Workers leave when their folder is gone. Folders of sessions that crashed go too."""
    import shutil
    import time

    shutil.rmtree(run, ignore_errors=True)
    with contextlib.suppress(OSError):
        for other in os.scandir(os.path.dirname(run)):
            if time.time() - other.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(other.path, ignore_errors=True)
