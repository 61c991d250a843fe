"""The worker's end of its protocol with hooks/launch.sh.

A worker names a new pair of FIFOs in its slot's file for each call. A launcher claims the pair by
creating PAIR.claim. To PAIR.in it writes a newline at once, and then NUL-terminated fields. It
reads lines from PAIR.out while anybody has that open for writing, as its timer has for a second:

    oTEXT, eTEXT  a line of the answer's stdout, or of its stderr
    xSTATUS       the answer is complete
    l             the rest is a long stdout, and then `x0`
    w             the call is slow, and the worker holds the pipe open in place of the timer
    p             programs will run, and must not run twice. The launcher agrees on PAIR.in.
    h             the launcher must judge the call itself
"""

import contextlib
import errno
import os
import select
import time

from msgspec import Struct

from cpo_plugin.agents.protocol import Answer
from cpo_plugin.system import files

HAND_BACK = b"h\n"
# A shell reads lines a byte at a time, which would be slow for more than this.
_MAX_TAGGED_BYTES = 8000
_POLL_SECONDS = 0.05
_REQUEST_SECONDS = 1.0
_ABANDONED_CLAIM_SECONDS = 2.0


class LauncherRequest(Struct):
    """The fields that `send_request` in launch.sh writes, in its order."""

    hook: bytes
    call_id: bytes
    # The plugin's folder.
    root: bytes
    # What `export -p` printed in the launcher.
    exports: bytes
    payload: bytes


class PipePair:
    """The two FIFOs of one call."""

    def __init__(self, run: str) -> None:
        self.name = os.urandom(6).hex()
        self._path = f"{run}/{self.name}"
        os.mkfifo(f"{self._path}.in", 0o600)
        os.mkfifo(f"{self._path}.out", 0o600)
        # Open for writing too, so that this neither blocks nor meets an end of file.
        self._requests = os.open(f"{self._path}.in", os.O_RDWR)
        self._replies: int | None = None

    def wait(self, seconds: float) -> bool:
        """Wait for a launcher to write. False if none did in that time."""
        readable, _, _ = select.select([self._requests], [], [], seconds)
        return bool(readable)

    def receive(self) -> LauncherRequest | None:
        """Read a request. None if the launcher died as it wrote."""
        chunks = []
        missing_fields = len(LauncherRequest.__struct_fields__)
        while missing_fields > 0 and self.wait(_REQUEST_SECONDS):
            chunk = os.read(self._requests, 2**16)
            chunks.append(chunk)
            missing_fields -= chunk.count(b"\0")
        if missing_fields:
            return None
        fields = b"".join(chunks).removeprefix(b"\n").split(b"\0")[:-1]
        return LauncherRequest(*fields)

    def is_awaited(self) -> bool:
        """Whether the launcher still reads. It then goes on until this process lets go."""
        try:
            descriptor = os.open(f"{self._path}.out", os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            # A session's end removes the pipes, while a launcher may still read from them.
            return error.errno != errno.ENXIO and self._replies is not None
        if self._replies is not None:
            os.close(self._replies)
        self._replies = descriptor
        return True

    def keep_launcher_waiting(self) -> bool:
        """Have the launcher wait for as long as the call takes. False if it has gone."""
        if self._replies is None:
            self.reply(b"w\n")
        return self.is_awaited()

    def ask_to_run_programs(self) -> bool:
        """Whether the launcher agrees. If its timer has just run out, it runs them itself."""
        self.reply(b"p\n")
        while not self.wait(_POLL_SECONDS):
            if not self.exists() or not self.is_awaited():
                return False
        return True

    def reply(self, message: bytes) -> None:
        """Send a reply, unless the launcher has gone or stops reading."""
        if not self.is_awaited() or self._replies is None:
            return
        unsent = memoryview(message)
        with contextlib.suppress(OSError):
            while unsent and select.select([], [self._replies], [], _REQUEST_SECONDS)[1]:
                unsent = unsent[os.write(self._replies, unsent) :]

    def exists(self) -> bool:
        """Whether the FIFOs are still there. They go with the run folder."""
        return os.path.exists(f"{self._path}.in")

    def abandoned(self) -> bool:
        """Whether a launcher claimed the pair a while ago, and has sent nothing."""
        try:
            claimed_at = os.stat(f"{self._path}.claim").st_mtime
        except FileNotFoundError:
            return False
        return time.time() - claimed_at > _ABANDONED_CLAIM_SECONDS

    def let_go(self) -> None:
        """Close this process's ends of the FIFOs."""
        os.close(self._requests)
        if self._replies is not None:
            os.close(self._replies)

    def close(self, last_reply: bytes = HAND_BACK) -> None:
        """Remove the FIFOs and their claim. The default is for a launcher that came too late."""
        self.reply(last_reply)
        self.let_go()
        for suffix in ("in", "out", "claim"):
            files.remove(f"{self._path}.{suffix}")


def encode(answer: Answer) -> bytes:
    """Make the reply that carries an answer."""
    errors = _tag_lines(b"e", answer.stderr)
    if len(answer.stdout) > _MAX_TAGGED_BYTES and not answer.status:
        return errors + b"l\n" + answer.stdout + b"x0"
    return errors + _tag_lines(b"o", answer.stdout) + b"x%d\n" % answer.status


def _tag_lines(tag: bytes, text: bytes) -> bytes:
    return b"".join(tag + line + b"\n" for line in text.split(b"\n")[:-1])
