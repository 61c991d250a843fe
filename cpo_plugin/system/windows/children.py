"""Finds, feeds, reads and ends programs on Windows, where `select` takes no pipes."""

import contextlib
import ctypes
import errno
import os
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from ctypes.wintypes import DWORD, HANDLE
from typing import IO, Any

from cpo_plugin.paths.pure import is_bare_name, join
from cpo_plugin.system.windows.api import checked, closing, get_osfhandle, kernel, ntdll

_BATCH_ENDINGS = (".bat", ".cmd")
_PROGRAM_ENDINGS = (".com", ".exe", *_BATCH_ENDINGS)
_SPECIAL_TO_CMD = frozenset('"%!^&|<>\r\n')
_SUSPENDED = 4
_TO_END_ASSIGN_AND_RESUME = 0x901
_CHUNK_BYTES = 2**16
_POLL_SECONDS = 0.002


def which(program: str, variables: Mapping[str, str], cwd: str = "") -> str | None:
    """Find a program, such as `npm.cmd` for `npm`. Windows would look in the project first."""
    folders = [cwd]
    if is_bare_name(program):
        listed = variables.get("PATH", os.environ.get("PATH", "")).replace('"', "").split(";")
        folders = list(filter(os.path.isabs, listed))
    endings = [""] if program.lower().endswith(_PROGRAM_ENDINGS) else _PROGRAM_ENDINGS
    candidates = (join(folder, program + ending) for folder in folders for ending in endings)
    return next(filter(os.path.isfile, candidates), None)


def command(argv: Sequence[str], variables: Mapping[str, str], cwd: str | None) -> list[str]:
    """Put the program's path first. Raise OSError if it can't be started as it is meant."""
    program = which(argv[0], variables, cwd or "")
    if program is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    is_batch = program.lower().endswith(_BATCH_ENDINGS)
    if is_batch and not _SPECIAL_TO_CMD.isdisjoint("".join(argv[1:])):
        raise OSError(errno.EINVAL, "it is a batch file, so cmd would take an argument for code")
    return [os.path.normpath(program), *argv[1:]]


class Child(subprocess.Popen[bytes]):
    """A process in a job of its own, so that killing it ends all that it has started."""

    def __init__(self, argv: Sequence[str], **options: Any) -> None:
        self._job: HANDLE | None = None
        argv = command(argv, options["env"], options["cwd"])
        # Suspended, it can start nothing before it is in the job.
        super().__init__(argv, creationflags=_SUSPENDED, **options)
        self._job = HANDLE(checked(kernel.CreateJobObjectW(None, None)))
        with closing(kernel.OpenProcess(_TO_END_ASSIGN_AND_RESUME, False, self.pid)) as process:
            kernel.AssignProcessToJobObject(self._job, process)
            ntdll.NtResumeProcess(process)

    def kill(self) -> None:
        """End the job, and the process itself in case it was refused a place in it."""
        kernel.TerminateJobObject(self._job, 1)
        super().kill()

    def __exit__(self, *arguments: Any) -> None:
        super().__exit__(*arguments)
        kernel.CloseHandle(self._job)


def feed(pipe: IO[bytes], data: bytes) -> None:
    """Write to a pipe from a thread. The caller may close its end at once."""
    own_end = os.dup(pipe.fileno())

    def write() -> None:
        with contextlib.suppress(OSError), open(own_end, "wb") as file:
            file.write(data)

    threading.Thread(target=write, daemon=True).start()


def readable(pipes: Iterable[IO[bytes]], seconds: float) -> list[IO[bytes]]:
    """Wait up to `seconds` for any of the pipes to have bytes, or to have ended."""
    deadline = time.monotonic() + seconds
    while True:
        ready = list(_ready(pipes))
        if ready or time.monotonic() >= deadline:
            return ready
        time.sleep(_POLL_SECONDS)


def _ready(pipes: Iterable[IO[bytes]]) -> Iterator[IO[bytes]]:
    for pipe in pipes:
        waiting = DWORD()
        handle = HANDLE(get_osfhandle(pipe.fileno()))
        is_open = kernel.PeekNamedPipe(handle, None, 0, None, ctypes.byref(waiting), None)
        if waiting.value or not is_open:
            yield pipe


class PipedChild:
    """As `system.piped.PipedChild`."""

    def __init__(self, argv: list[str], variables: Mapping[str, str]) -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        # Much of Windows fails without this variable.
        needed = {"SYSTEMROOT": os.environ.get("SYSTEMROOT", "C:\\Windows"), **variables}
        self._child = subprocess.Popen(argv, env=needed, stderr=subprocess.STDOUT, **pipes)
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout

    def send(self, text: bytes) -> None:
        """Write all of its input."""
        with self._input:
            feed(self._input, text)

    def read(self, seconds: float) -> bytes | None:
        """Return what arrives within `seconds`: None if nothing does, and no bytes at the end."""
        if not readable([self._output], seconds):
            return None
        return os.read(self._output.fileno(), _CHUNK_BYTES)

    def limit_memory(self, max_bytes: int) -> None:
        """Do nothing, as on macOS."""

    def stop(self) -> None:
        """Kill it."""
        with self._child:
            self._child.kill()
