"""Running a policy's program: never through a shell, never for ever, never with endless output."""

import contextlib
import os
import re
import resource
import select
import signal
import subprocess
import sys
import time
from typing import IO

from msgspec import Struct

from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import as_text

HEAD_BYTES = 1000
TAIL_BYTES = 7000
MAX_OUTPUT_BYTES = 8 * 2**20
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
    # Whether `output` lacks its middle, and then all of it, unless it was too much to keep.
    _is_cut: bool = False
    _whole: str | None = None

    def whole_output(self) -> str:
        """For tests, which must not take a part for the whole."""
        if not self._is_cut:
            return self.output
        if self._whole is None:
            raise CpoError(
                f"its program printed more than {MAX_OUTPUT_BYTES // 2**20} MB, the most that CPO"
                " can test. Make it print less"
            )
        return self._whole


def run(job: Job, environment: Environment = PROCESS) -> Ran:
    """Output is stdout and stderr together; of a long one, the start and mostly the end."""
    with (
        _start(job, environment)
        if job.wait
        else contextlib.nullcontext(_start(job, environment)) as child
    ):
        if child.stdout is None:
            return Ran(True, 0, "")
        try:
            kept, lost = _collect(child, child.stdout, job)
        finally:
            if child.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)
    is_cut = len(kept) > HEAD_BYTES + TAIL_BYTES
    whole = _plain_text(kept) if is_cut and not lost else None
    return Ran(child.returncode == 0, child.returncode, _excerpt(kept, lost), is_cut, whole)


def limit_memory(pid: int, max_bytes: int) -> None:
    """Cap the memory of a running child. Only Linux can, so elsewhere this does nothing."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_DATA, (max_bytes, max_bytes))


def _start(job: Job, environment: Environment) -> "subprocess.Popen[bytes]":
    import tempfile

    with tempfile.TemporaryFile() if job.stdin else open(os.devnull, "r+b") as stdin:
        stdin.write(job.stdin.encode(errors="replace"))
        stdin.seek(0)
        try:
            return subprocess.Popen(
                job.argv,
                cwd=job.cwd,
                env=environment,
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


def _collect(child: "subprocess.Popen[bytes]", pipe: IO[bytes], job: Job) -> tuple[bytes, int]:
    """The output, and how many bytes are missing from its middle."""
    deadline = time.monotonic() + job.timeout
    kept, lost = bytearray(), 0
    # The program's exit ends the wait, not the pipe's: a daemon it started may hold that open.
    while True:
        exited = child.poll() is not None
        ready = select.select([pipe], [], [], 0 if exited else _POLL_SECONDS)[0]
        chunk = os.read(pipe.fileno(), 2**16) if ready else b""
        kept += chunk
        if len(kept) > MAX_OUTPUT_BYTES:
            lost += len(kept) - HEAD_BYTES - 2 * TAIL_BYTES
            del kept[HEAD_BYTES : -2 * TAIL_BYTES]
        late = time.monotonic() > deadline
        if exited and (late or not chunk):
            return bytes(kept), lost
        if late:
            tail = _plain_text(_last_lines(bytes(kept), HEAD_BYTES))
            raise CpoError(f"`{job.argv[0]}` timed out after {job.timeout:g} s\n{tail}".strip())
        if ready and not chunk:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)


def _excerpt(output: bytes, lost: int) -> str:
    """Cut between lines where it can, since half a secret can't be recognised and masked."""
    if len(output) <= HEAD_BYTES + TAIL_BYTES:
        return _plain_text(output)
    head = output[:HEAD_BYTES].rsplit(b"\n", 1)[0]
    tail = _last_lines(output, TAIL_BYTES)
    cut = lost + len(output) - len(head) - len(tail)
    return _plain_text(head + f"\n[{cut} bytes cut]\n".encode() + tail)


def _last_lines(output: bytes, limit: int) -> bytes:
    if len(output) <= limit:
        return output
    return output[-limit:].rstrip().split(b"\n", 1)[-1]


def _plain_text(output: bytes) -> str:
    return re.sub(_COLOUR, "", as_text(output)).rstrip()
