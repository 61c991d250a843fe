"""Text with parts that can't be known, such as the value of `$DIR`.

An unknown is written into the text itself: its source, in hex, between two Unicode noncharacters.
So it stays in one piece through joining, splitting, globbing and being parsed by a nested shell.
"""

import re

_OPEN = "\ufdd0"
_CLOSE = "\ufdd1"
# Closes an unknown whose value is not empty.
_CLOSE_FILLED = "\ufdd2"
# Keeps an empty field alive while a word is expanded, as quotes do.
KEEP_EMPTY = "\ufdd3"

_UNKNOWN = f"{_OPEN}(?P<source>[0-9a-f]*)(?:n[0-9]+)?(?P<close>[{_CLOSE}{_CLOSE_FILLED}])"
_REPLACE_MARKS = dict.fromkeys(map(ord, (_OPEN, _CLOSE, _CLOSE_FILLED, KEEP_EMPTY)), "\ufffd")
_MAX_SOURCE_CHARACTERS = 200


def unknown_text(source: str, *, filled: bool = False, serial: int = 0) -> str:
    """Make the unknown that stands for the value of `source`.

    `filled` says that the value is not empty. `serial` tells unknowns of one source apart.
    """
    source = as_written(source)[:_MAX_SOURCE_CHARACTERS]
    body = source.encode(errors="replace").hex()
    if serial:
        body += f"n{serial}"
    if filled:
        return _OPEN + body + _CLOSE_FILLED
    return _OPEN + body + _CLOSE


def known(text: str) -> bool:
    """Whether the text holds no unknown."""
    return _OPEN not in text


def starts_unknown(text: str) -> bool:
    """Whether the text begins with an unknown."""
    return text.startswith(_OPEN)


def unknowns_in(text: str) -> list[str]:
    """List the unknowns in the text."""
    if _OPEN not in text:
        return []
    return [match[0] for match in re.finditer(_UNKNOWN, text)]


def as_written(text: str) -> str:
    """Replace each unknown with its source, for people and policies to read."""
    if _OPEN not in text:
        return text
    return re.sub(_UNKNOWN, _source_of, text)


def _source_of(unknown: re.Match[str]) -> str:
    digits = unknown["source"]
    if len(digits) % 2:  # a program such as `tr` has cut into it
        digits = digits[:-1]
    return bytes.fromhex(digits).decode(errors="replace")


def emptied(text: str) -> str:
    """Give the text as it would be if every unknown that can be empty were."""
    return re.sub(_UNKNOWN, _keep_if_filled, text)


def _keep_if_filled(unknown: re.Match[str]) -> str:
    if unknown["close"] == _CLOSE_FILLED:
        return unknown[0]
    return ""


def without_marks(text: str) -> str:
    """Make text from outside unable to pose as an unknown."""
    if text.isascii():
        return text
    return text.translate(_REPLACE_MARKS)


# The output of a program that CPO can't predict.
OPAQUE = unknown_text("…")
