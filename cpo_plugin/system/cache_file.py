"""Keeps a value that is slow to compute in a file, behind a checksum.

A cache is never needed: one that is missing, damaged or can't be written is done without.
"""

import contextlib
import os
import zlib
from typing import TypeVar

import msgspec

from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment

_MAX_BYTES = 64 * 2**20
_CHECKSUM_BYTES = 4

Value = TypeVar("Value")


def read(path: str, value_type: type[Value], stamp: bytes = b"") -> Value | None:
    """Return the stored value, or None unless it is whole and was written with this `stamp`."""
    with contextlib.suppress(OSError, files.TooLarge, msgspec.DecodeError, UnicodeError):
        stored = files.read_bytes(path, _MAX_BYTES) or b""
        body = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] == _checksum(stamp, body):
            return msgspec.msgpack.decode(body, type=value_type)
    return None


def write(path: str, value: object, stamp: bytes = b"", environment: Environment = PROCESS) -> None:
    """Store a value for the next process, if possible. `stamp` identifies what it was made from."""
    with contextlib.suppress(OSError, UnicodeError, OverflowError):
        body = msgspec.msgpack.encode(value)
        places.make_folder(os.path.dirname(path), environment)
        files.write_atomically(path, _checksum(stamp, body) + body)


def _checksum(stamp: bytes, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(stamp)).to_bytes(_CHECKSUM_BYTES, "big")
