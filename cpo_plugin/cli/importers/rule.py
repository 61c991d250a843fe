"""One foreign rule, and what became of it."""

import re
from typing import Any

from msgspec import Struct

Keys = dict[str, Any]

# Claude Code's rules see through wrappers such as `env`, but not into a script given as a word.
NOT_IN_A_SCRIPT: Keys = {"when.not.command.via.in": "options.scripts"}
SCRIPT_RUNNERS = "sh bash zsh dash ksh eval find"


class CannotCarry(Exception):
    """No policy means the same. The message says why."""


class Rule(Struct):
    file: str
    text: str
    # The policy, by dotted key. None if it was left out; `note` then says why.
    keys: Keys | None = None
    note: str = ""
    # Further policies, where one can't say it all.
    more: list[Keys] = []

    @property
    def policies(self) -> list[Keys]:
        return [self.keys, *self.more] if self.keys else []


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")[:60].strip("-") or "rule"


def verbatim(text: str) -> str:
    """A foreign message has no placeholders, whatever braces it holds."""
    return re.sub(r"\{(\w+(?:\.[\w-]+)+|command|path)\}", r"{{\1}}", text)


def escape(text: str) -> str:
    """As re.escape, but spaces and dashes stay readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
