"""Backslash escapes, as in C."""

import re

_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|0?[0-7]{1,3}|.)"
_LETTERS = {
    "a": "\a",
    "b": "\b",
    "e": "\x1b",
    "E": "\x1b",
    "f": "\f",
    "n": "\n",
    "r": "\r",
    "t": "\t",
    "v": "\v",
    "\\": "\\",
    "'": "'",
    '"': '"',
}
_SURROGATES = range(0xD800, 0xE000)
# The marks of an unknown are among these, and no escape may forge one.
_NONCHARACTERS = range(0xFDD0, 0xFDE0)


def c_escapes(text: str) -> str:
    """Replace escapes as `$'…'`, `printf` and `echo -e` do."""
    if "\\" not in text:
        return text
    return re.sub(_ESCAPE, _character, text)


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) == 1:
        return _LETTERS.get(code, escape[0])
    number = int(code[1:], 16)
    if number in _SURROGATES or number in _NONCHARACTERS:
        return "\ufffd"
    return chr(number)
