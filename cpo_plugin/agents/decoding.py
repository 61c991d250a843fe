"""Parses a hook's JSON within limits, whichever agent sent it."""

import codecs
import re
from typing import Any

import msgspec

from cpo_plugin.paths.pure import normalize
from cpo_plugin.system.errors import CpoError

Json = dict[str, Any]

MAX_PAYLOAD_BYTES = 16 * 2**20  # the launcher reads one byte more
MAX_BRACKETS = 1_000_000  # an empty list takes 2 bytes to write and 70 to hold

# JavaScript can cut a string between the halves of an emoji. Pairs and escaped backslashes stay.
_LONE_SURROGATE = rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."


def parse(payload: bytes) -> Json:
    """Parse a JSON object. Raises CpoError if it is malformed or too large."""
    _check_size(payload)
    if b"\\ud" in payload or b"\\uD" in payload:
        payload = re.sub(_LONE_SURROGATE, lambda match: match[1] or rb"\ufffd", payload)
    try:
        return msgspec.json.decode(payload.removeprefix(codecs.BOM_UTF8), type=Json)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise undecodable(error) from None


def undecodable(cause: Exception) -> CpoError:
    """Make the error for a payload that can't be understood."""
    return CpoError(f"the hook's input can't be decoded: {cause}")


def checked_path(value: object, key: str) -> str:
    """Return a value that comes from the field `key`. Raises CpoError if it is no path."""
    if not isinstance(value, str) or not value or "\0" in value:
        raise CpoError(f"the call has no usable `{key}`")
    return value


def path_in(fields: Json, key: str) -> str:
    """Take a path from a tool's input. Raises CpoError if that field holds none."""
    return checked_path(fields.get(key), key)


def paths_in(fields: Json, key: str) -> list[str]:
    """As `path_in`, for a field that may be empty, or may hold a list."""
    given = fields.get(key) or []
    paths = given if isinstance(given, list) else [given]
    return [checked_path(path, key) for path in paths]


def plain_path_in(fields: Json, key: str) -> str:
    """As `path_in`, for a tool that reads its path as `plain_path` does."""
    return plain_path(path_in(fields, key))


def plain_path(given: str) -> str:
    """Read a path as Node's `resolve` does: `~` is a name, and `link/..` is the link's folder."""
    path = normalize(given)
    return f"./{path}" if path.startswith("~") else path


def text_in(fields: Json, key: str) -> str:
    """Take a text from a tool's input. Raises CpoError if that field holds none."""
    text = fields.get(key)
    if not isinstance(text, str):
        raise CpoError(f"the call has no usable `{key}`")
    return text


def _check_size(payload: bytes) -> None:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise CpoError(
            f"the hook's input is over the limit of {MAX_PAYLOAD_BYTES // 2**20} MB. Do the work"
            " in smaller pieces"
        )
    if len(payload) > MAX_BRACKETS and payload.count(b"[") + payload.count(b"{") > MAX_BRACKETS:
        raise CpoError(f"the hook's input has over {MAX_BRACKETS:,} brackets. Send less at a time")


class _ShellInput(msgspec.Struct):
    command: str


class _ShellCall(msgspec.Struct):
    """The part that every agent's payload has for a shell call."""

    tool_input: _ShellInput
    tool_response: msgspec.Raw = msgspec.Raw()


def likely_command(payload: bytes) -> str:
    """Guess which shell text a hook is about to judge, or return "". Only speed depends on it."""
    try:
        call = msgspec.json.decode(payload, type=_ShellCall)
    except (msgspec.DecodeError, RecursionError, ValueError):
        return ""
    return "" if call.tool_response else call.tool_input.command
