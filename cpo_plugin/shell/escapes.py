"""Backslash escapes."""

import re

_C_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|0?[0-7]{1,3}|.)"
_C_LETTERS = dict(zip("abefnrtvE\\'\"", "\a\b\x1b\f\n\r\t\v\x1b\\'\"", strict=True))


def c_escapes(text: str) -> str:
    """What `$'…'`, `printf` and `echo -e` make of backslashes."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        if len(code) == 1:
            return _C_LETTERS.get(code, match[0])
        number = int(code[1:], 16)
        return "\ufffd" if 0xD800 <= number < 0xE000 or 0xFDD0 <= number < 0xFDE0 else chr(number)

    return re.sub(_C_ESCAPE, character, text) if "\\" in text else text
