"""Running a policy's program: never through a shell, never for ever, never with endless output."""

import contextlib
import os
import re
import select
import signal
import subprocess
import time
from typing import IO

from msgspec import Struct

from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import as_text

HEAD_BYTES = 1000
TAIL_BYTES = 7000
_POLL_SECONDS = 0.02
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"


class Job(Struct, frozen=True):
    argv: tuple[str, ...]
    cwd: str
    timeout: float
    stdin: str = ""
    wait: bool = True


class Ran(Struct):
    ok: bool
    code: int
    output: str


def run(job: Job) -> Ran:
    """Output is stdout and stderr together; of a long one, the start and mostly the end."""
    with _start(job) if job.wait else contextlib.nullcontext(_start(job)) as child:
        if child.stdout is None:
            return Ran(True, 0, "")
        try:
            output = _collect(child, child.stdout, job)
        finally:
            if child.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)
    return Ran(child.returncode == 0, child.returncode, output)


def _start(job: Job) -> "subprocess.Popen[bytes]":
    import tempfile

    with tempfile.TemporaryFile() if job.stdin else open(os.devnull, "r+b") as stdin:
        stdin.write(job.stdin.encode(errors="replace"))
        stdin.seek(0)
        try:
            return subprocess.Popen(
                job.argv,
                cwd=job.cwd,
                stdin=stdin,
                stdout=subprocess.PIPE if job.wait else subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise CpoError(
                f"`{job.argv[0]}` could not be started in {job.cwd} ({error.strerror})."
                " Install it, or correct the policy's `run`"
            ) from None


def _collect(child: "subprocess.Popen[bytes]", pipe: IO[bytes], job: Job) -> str:
    deadline = time.monotonic() + job.timeout
    kept, cut = bytearray(), 0
    # The program's exit ends the wait, not the pipe's: a daemon it started may hold that open.
    while True:
        exited = child.poll() is not None
        ready = select.select([pipe], [], [], 0 if exited else _POLL_SECONDS)[0]
        chunk = os.read(pipe.fileno(), 2**16) if ready else b""
        kept += chunk
        excess = max(0, len(kept) - HEAD_BYTES - TAIL_BYTES)
        del kept[HEAD_BYTES : HEAD_BYTES + excess]
        cut += excess
        late = time.monotonic() > deadline
        if exited and (late or not chunk):
            return _render(kept, cut)
        if late:
            tail = _render(kept, cut)[-HEAD_BYTES:]
            raise CpoError(f"`{job.argv[0]}` timed out after {job.timeout:g} s\n{tail}".strip())
        if ready and not chunk:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)


def _render(kept: bytearray, cut: int) -> str:
    if cut:
        kept = kept[:HEAD_BYTES] + f"\n[{cut} bytes cut]\n".encode() + kept[HEAD_BYTES:]
    return re.sub(_COLOUR, "", as_text(bytes(kept))).rstrip()
