"""Runs a policy's program without a shell, and with limits on its time and its output.

`subprocess` is imported late: most hooks start no program.
"""

import contextlib
import os
import re
import resource
import select
import signal
import sys
import time
from typing import IO, TYPE_CHECKING

from msgspec import Struct

from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import as_text

if TYPE_CHECKING:
    import subprocess

# A long output is shown as this much of its start and of its end.
HEAD_BYTES = 1000
TAIL_BYTES = 7000
MAX_OUTPUT_BYTES = 8 * 2**20

_CHUNK_BYTES = 2**16
_POLL_SECONDS = 0.02
_TERMINAL_ESCAPE = r"\x1b\[[0-9;?]*[A-Za-z]"


class Job(Struct, frozen=True):
    """A program to run. Without `wait` it is left running, and its output is discarded."""

    argv: tuple[str, ...]
    cwd: str
    timeout: float
    stdin: str = ""
    wait: bool = True
    # Set on top of the call's environment.
    variables: tuple[tuple[str, str], ...] = ()
    # Whether stderr is kept apart from the output.
    splits_output: bool = False


class Ran(Struct):
    """A job's result. `output` is stdout and stderr together, less the middle if it is long."""

    ok: bool
    code: int
    output: str
    _is_cut: bool = False
    # All of an output that was cut, unless it was too much to keep.
    _whole: str | None = None
    _errors: str = ""

    def errors(self) -> str:
        """The end of stderr, if the job kept it apart."""
        return self._errors

    def whole_output(self) -> str:
        """Return the uncut output, for a condition, which must not take a part for the whole."""
        if not self._is_cut:
            return self.output
        if self._whole is None:
            raise CpoError(
                f"its program printed more than {MAX_OUTPUT_BYTES // 2**20} MB, the most that CPO"
                " can test. Make it print less"
            )
        return self._whole


class _Output:
    """What a program has printed so far. Past MAX_OUTPUT_BYTES, the middle is dropped."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped_bytes = 0

    def add(self, chunk: bytes) -> None:
        """Append the next piece."""
        self._kept += chunk
        if len(self._kept) > MAX_OUTPUT_BYTES:
            size_before = len(self._kept)
            del self._kept[HEAD_BYTES : -2 * TAIL_BYTES]
            self._dropped_bytes += size_before - len(self._kept)

    def last_lines(self, limit: int) -> bytes:
        """Return the end of the output, from the start of a line, in at most `limit` bytes."""
        if len(self._kept) <= limit:
            return bytes(self._kept)
        end = bytes(self._kept[-limit:]).rstrip()
        return end.split(b"\n", 1)[-1]

    def result(self, code: int) -> Ran:
        """Make the result of a program that printed this and exited with `code`."""
        ok = code == 0
        if len(self._kept) <= HEAD_BYTES + TAIL_BYTES:
            return Ran(ok, code, _plain_text(bytes(self._kept)))
        whole = None
        if not self._dropped_bytes:
            whole = _plain_text(bytes(self._kept))
        return Ran(ok, code, self._excerpt(), _is_cut=True, _whole=whole)

    def _excerpt(self) -> str:
        """Join the start and the end. Cut between lines, since half a secret can't be masked."""
        head = bytes(self._kept[:HEAD_BYTES]).rsplit(b"\n", 1)[0]
        tail = self.last_lines(TAIL_BYTES)
        cut = self._dropped_bytes + len(self._kept) - len(head) - len(tail)
        return _plain_text(head + f"\n[{cut} bytes cut]\n".encode() + tail)


def run(job: Job, environment: Environment = PROCESS) -> Ran:
    """Run a job. Raise CpoError if it can't be started or times out."""
    with contextlib.ExitStack() as stack:
        errors = stack.enter_context(_temporary_file()) if job.splits_output else None
        child = _start(job, environment, errors)
        if not job.wait:
            return Ran(ok=True, code=0, output="")
        with child:
            try:
                output = _read_until_exit(child, job)
            finally:
                kill_group(child)
        ran = output.result(child.returncode)
        if errors:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - TAIL_BYTES))
            ran._errors = _plain_text(errors.read(TAIL_BYTES))
        return ran


def kill_group(child: "subprocess.Popen[bytes]") -> None:
    """Kill a child that leads a process group, with all that it started, unless it has exited."""
    if child.returncode is None:
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)


def limit_memory(pid: int, max_bytes: int) -> None:
    """Cap the memory of a running child. Only Linux can, so elsewhere this does nothing."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_DATA, (max_bytes, max_bytes))


def _start(
    job: Job, environment: Environment, errors: IO[bytes] | None
) -> "subprocess.Popen[bytes]":
    """Start the job in a process group of its own."""
    import subprocess

    with _input_file(job.stdin) as stdin:
        stdin.write(job.stdin.encode(errors="replace"))
        stdin.seek(0)
        try:
            return subprocess.Popen(
                job.argv,
                cwd=job.cwd,
                env={**environment, **dict(job.variables)},
                stdin=stdin,
                stdout=subprocess.PIPE if job.wait else subprocess.DEVNULL,
                stderr=errors or subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise CpoError(
                f"`{job.argv[0]}` could not be started in {job.cwd} ({error.strerror})."
                " Install it, or correct the policy's `run`. A `which` in `let` also finds the"
                " project's own programs"
            ) from None


def _input_file(text: str) -> IO[bytes]:
    """Open a file to hold a program's input. A pipe would block if the program never read it."""
    if not text:
        return open(os.devnull, "r+b")
    return _temporary_file()


def _temporary_file() -> IO[bytes]:
    # Imported late: few hooks give a program input, and this would add to the start-up of all.
    import tempfile

    return tempfile.TemporaryFile()


def _read_until_exit(child: "subprocess.Popen[bytes]", job: Job) -> _Output:
    """Collect a child's output until it exits. Raise CpoError if it times out.

    The end of the pipe can't be waited for: a daemon that the child started may hold it open.
    """
    import subprocess

    assert child.stdout is not None
    deadline = time.monotonic() + job.timeout
    output = _Output()
    while True:
        has_exited = child.poll() is not None
        chunk = _read_chunk(child.stdout, 0 if has_exited else _POLL_SECONDS)
        if chunk:
            output.add(chunk)
        is_late = time.monotonic() > deadline
        if has_exited and (is_late or not chunk):
            return output
        if is_late:
            tail = _plain_text(output.last_lines(HEAD_BYTES))
            raise CpoError(f"`{job.argv[0]}` timed out after {job.timeout:g} s\n{tail}".strip())
        if chunk == b"":
            # A closed pipe is always ready, so wait on the child instead of spinning.
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)


def _read_chunk(pipe: IO[bytes], seconds: float) -> bytes | None:
    """Read what arrives within `seconds`: None if nothing does, and no bytes at the pipe's end."""
    readable, _, _ = select.select([pipe], [], [], seconds)
    if not readable:
        return None
    return os.read(pipe.fileno(), _CHUNK_BYTES)


def _plain_text(output: bytes) -> str:
    """Decode output, without its colours and its trailing space."""
    return re.sub(_TERMINAL_ESCAPE, "", as_text(output)).rstrip()
