"""Parses a hookify rule file: Markdown, with the rule as front matter and the message as body.

The front matter looks like YAML, but hookify takes each value as it stands, `[a-z]+` and "\\s"
included. So a YAML parser would read it differently.
"""

import re
from typing import NamedTuple

from cpo_plugin.cli.importers.rule import CannotCarry

Fields = dict[str, str]

_HEADER_KEYS = (
    "name",
    "description",
    "enabled",
    "event",
    "action",
    "pattern",
    "conditions",
    "tool_matcher",
)
_DOCUMENT = re.compile(r"(?s)\s*---[ \t]*\n(?P<front>.*?)\n---[ \t]*(?:\n(?P<body>.*))?")
# A condition may stand on one line: `- field: a, operator: b, pattern: c`.
_BETWEEN_PAIRS = re.compile(r",\s*(?=(?:field|operator|pattern):)")
_PAIR = re.compile(r"\s*(?P<key>\w+):\s*(?P<value>.*)")


class HookifyFile(NamedTuple):
    """The top-level keys, the items of `conditions`, and the text below the front matter."""

    header: Fields
    conditions: list[Fields]
    message: str


def parse(text: str) -> HookifyFile:
    """Parse a rule file's text. Raises CannotCarry."""
    document = _DOCUMENT.fullmatch(text.replace("\r\n", "\n"))
    if not document:
        raise CannotCarry("It has no front matter between two lines of ---.")

    header: Fields = {}
    conditions: list[Fields] = []
    for number, line in enumerate(document["front"].split("\n"), start=2):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line.lstrip().startswith("- "):
            conditions.append({})
        pairs = _pairs(line, number)
        if conditions and line[0] in " \t-":
            conditions[-1].update(pairs)
        elif all(key in _HEADER_KEYS for key in pairs):
            header.update(pairs)
        else:
            raise _unknown_line(number)

    if header.get("conditions", "") not in ("", "[]"):
        raise CannotCarry("Its conditions are not a list with one item to a line.")
    return HookifyFile(header, conditions, (document["body"] or "").strip())


def _pairs(line: str, number: int) -> Fields:
    pairs = {}
    for text in _BETWEEN_PAIRS.split(line.strip().removeprefix("- ")):
        pair = _PAIR.fullmatch(text)
        if not pair:
            raise _unknown_line(number)
        pairs[pair["key"]] = pair["value"].strip().strip('"').strip("'")
    return pairs


def _unknown_line(number: int) -> CannotCarry:
    return CannotCarry(f"Line {number} is not one that CPO knows.")
