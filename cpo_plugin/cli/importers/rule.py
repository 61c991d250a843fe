"""A rule from another tool, and the helpers that all importers use to translate one."""

import re
from typing import Any, NamedTuple

from msgspec import Struct

# A policy, or a part of one, by dotted key: {"on": "shell.exec", "when.command": "git push"}.
Keys = dict[str, Any]

_MAX_ID_LENGTH = 60


class CannotCarry(Exception):
    """The rule can't be carried over, since no policy means the same. The message says why."""


class Translation(NamedTuple):
    """A policy's event and conditions, and an example's input on which it must fire."""

    keys: Keys
    example: Keys | None = None
    # Ends the policy's id, where a rule becomes several.
    suffix: str = ""


class Rule(Struct):
    """One rule as its author wrote it, and the policies that it became."""

    file: str
    text: str
    # Without any, the rule was left out or needs none, and `note` says why.
    policies: list[Keys] = []
    needs_no_policy: bool = False
    note: str = ""


def slug(text: str) -> str:
    """Return a policy id made from the text: lower-case words joined by dashes."""
    dashed = re.sub(r"[\W_]+", "-", text.lower()).strip("-")
    return dashed[:_MAX_ID_LENGTH].strip("-") or "rule"


def verbatim(text: str) -> str:
    """Escape whatever in a message CPO would take for a placeholder."""
    return re.sub(r"\{(\w+(?:\.[\w-]+)+|command|path)\}", r"{{\1}}", text)


def escape(text: str) -> str:
    """Escape text for a regex, as re.escape does, but leave spaces and dashes readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
