"""The worker's side of the launcher's protocol: a fresh pair of FIFOs for every call.

The slot's file names the pair. A launcher claims it by creating PAIR.claim, and writes
NUL-terminated fields to PAIR.in. The reply on PAIR.out is lines: `o` for stdout, `e` for stderr,
then `x` and the status; or just `h`, which hands the call back.
"""

import contextlib
import os
import select
import time

from msgspec import Struct

from cpo_plugin.host.protocol import Answer
from cpo_plugin.system import files

HAND_BACK = b"h\n"
MAX_REPLY_BYTES = 8000  # what a FIFO holds on any system, so that replying never blocks
_REQUEST_SECONDS = 1.0
_ABANDONED_CLAIM_SECONDS = 2.0


class Request(Struct):
    hook: bytes
    call_id: bytes
    root: bytes
    shell: bytes
    exports: bytes
    payload: bytes


class Pair:
    def __init__(self, run: str) -> None:
        self.name = os.urandom(6).hex()
        self._path = f"{run}/{self.name}"
        for end in ("in", "out"):
            os.mkfifo(f"{self._path}.{end}", 0o600)
        self._requests = os.open(f"{self._path}.in", os.O_RDWR)

    def wait(self, seconds: float) -> bool:
        return bool(select.select([self._requests], [], [], seconds)[0])

    def receive(self) -> Request | None:
        """None if the launcher died as it wrote."""
        chunks, missing = [], len(Request.__struct_fields__)
        while missing > 0 and self.wait(_REQUEST_SECONDS):
            chunks.append(os.read(self._requests, 2**16))
            missing -= chunks[-1].count(0)
        return None if missing else Request(*b"".join(chunks).split(b"\0")[:-1])

    def reply(self, message: bytes) -> None:
        with contextlib.suppress(OSError):  # the launcher has gone
            descriptor = os.open(f"{self._path}.out", os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(descriptor, message)
            finally:
                os.close(descriptor)

    def exists(self) -> bool:
        return os.path.exists(f"{self._path}.in")

    def abandoned(self) -> bool:
        try:
            return time.time() - os.stat(f"{self._path}.claim").st_mtime > _ABANDONED_CLAIM_SECONDS
        except FileNotFoundError:
            return False

    def close(self) -> None:
        self.reply(HAND_BACK)  # for a launcher that claimed it a moment too late
        os.close(self._requests)
        for end in ("in", "out", "claim"):
            files.remove(f"{self._path}.{end}")


def encode(answer: Answer) -> bytes:
    streams = ((b"o", answer.stdout), (b"e", answer.stderr))
    lines = [tag + line + b"\n" for tag, text in streams for line in text.split(b"\n")[:-1]]
    message = b"".join(lines) + b"x%d\n" % answer.status
    return message if len(message) <= MAX_REPLY_BYTES else HAND_BACK
