"""Text with parts that can't be known.

A hole is its source text in hex between two Unicode noncharacters. So it stays in one piece
through joining, splitting, globbing and being parsed again by a nested shell.
"""

import re

_OPEN, _CLOSE, _CLOSE_FILLED = "\ufdd0", "\ufdd1", "\ufdd2"
_HOLE = "\ufdd0([0-9a-f]*)(?:n[0-9]+)?([\ufdd1\ufdd2])"
_MARKS = dict.fromkeys(range(0xFDD0, 0xFDD4), "\ufffd")


def unknown_text(source: str, *, filled: bool = False, serial: int = 0) -> str:
    """`filled` says that the value is not empty. `serial` tells holes of one source apart."""
    spelled = as_written(source)[:200].encode(errors="replace").hex()
    return (
        _OPEN + spelled + (f"n{serial}" if serial else "") + (_CLOSE_FILLED if filled else _CLOSE)
    )


def known(text: str) -> bool:
    return _OPEN not in text


def as_written(text: str) -> str:
    if _OPEN not in text:
        return text
    return re.sub(
        _HOLE, lambda m: bytes.fromhex(m[1][: len(m[1]) // 2 * 2]).decode(errors="replace"), text
    )


def emptied(text: str) -> str:
    """`text` as it would be if every hole that can be empty were."""
    return re.sub(_HOLE, lambda m: "" if m[2] == _CLOSE else m[0], text)


def unknowns_in(text: str) -> list[str]:
    return [] if _OPEN not in text else [m[0] for m in re.finditer(_HOLE, text)]


def starts_unknown(text: str) -> bool:
    return text.startswith(_OPEN)


def without_marks(text: str) -> str:
    """Outside text, made unable to pose as a hole."""
    return text if text.isascii() else text.translate(_MARKS)


# The output of a program that CPO can't predict.
OPAQUE = unknown_text("…")
