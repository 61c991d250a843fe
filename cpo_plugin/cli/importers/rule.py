"""One foreign rule, and what became of it."""

import re
from typing import Any

from msgspec import Struct

Keys = dict[str, Any]


class CannotCarry(Exception):
    """No policy means the same. The message says why."""


class Rule(Struct):
    file: str
    text: str
    # The policy, by dotted key. None if it was left out; `note` then says why.
    keys: Keys | None = None
    note: str = ""


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")[:60].strip("-") or "rule"


def verbatim(text: str) -> str:
    """A foreign message has no placeholders, whatever braces it holds."""
    return re.sub(r"\{(\w+(?:\.[\w-]+)+|command|path)\}", r"{{\1}}", text)


def escape(text: str) -> str:
    """As re.escape, but spaces and dashes stay readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
