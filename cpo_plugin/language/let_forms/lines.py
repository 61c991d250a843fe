"""`between`, `follows` and their like: added or removed lines, by their place in the file."""

import re
from collections.abc import Iterator

from cpo_plugin.events.actions import FileWrite
from cpo_plugin.language.let_forms.base import FormKey, LetScope, Table
from cpo_plugin.language.let_forms.text import FROM, FromValue
from cpo_plugin.language.operators import listed
from cpo_plugin.language.values.registry import READS_DISK

_SIDES = ("data.added", "data.removed")
_COMMENT_OR_ATTRIBUTE = r"\s*(//|/\*|\*(\s|/|$)|#|--|@)"


class _ByPlace(FromValue):
    """Keeps those of `from`'s lines that the change adds, or removes, in certain places."""

    gives = list[str]
    cost = READS_DISK
    # Whether it keeps the lines that are not in those places instead.
    is_inverted = False

    def mistake(self, table: Table) -> str | None:
        if table["from"] not in _SIDES and not table["from"].startswith("let."):
            sides = '"data.added" or "data.removed"'
            return f'"{self.name}" takes from = {sides}, or a let that keeps some of those lines.'
        return None

    def reads(self, table: Table) -> list[str]:
        return [table["from"], "data.before", "data.after"]

    def compute(self, scope: LetScope, name: str, table: Table) -> list[str]:
        candidates = listed(scope.get_whole(table["from"]))
        data = scope.subject.event.data
        if not candidates or not isinstance(data, FileWrite):
            return []
        source = table["from"]
        while source.startswith("let."):
            source = scope.policy.lets[source.split(".")[1]].get("from", "")
        if source == "data.removed":
            whole = scope.get_whole("data.before")
            numbered = data.contents().reversed().numbered_additions
        else:
            whole = scope.get_whole("data.after")
            numbered = data.contents().numbered_additions
        if whole is None or numbered is None:
            return candidates  # where they stand is unknown, so any may count
        lines = whole.replace("\r\n", "\n").split("\n")
        fitting = set(self.places(lines, listed(table[self.name])))
        if self.is_inverted:
            fitting = set(range(len(lines))) - fitting
        wanted = set(candidates)
        return [
            text for number, text in numbered.items() if number - 1 in fitting and text in wanted
        ]

    def places(self, lines: list[str], regexes: list[str]) -> Iterator[int]:
        """Yield the index of each line of the file that stands in such a place."""
        raise NotImplementedError


class Between(_ByPlace):
    """Keeps the lines inside a region, such as a code fence."""

    name = "between"
    keys = (
        FROM,
        FormKey(
            "between",
            list[str] | None,
            "Two regexes. Gives the lines that stand from a line that matches the first to the next"
            " that matches the second. With only one, the region lasts to the file's end.",
        ),
    )

    def mistake(self, table: Table) -> str | None:
        if len(table[self.name]) not in (1, 2):
            return f'"{self.name}" takes two regexes: for the first line, and for the last.'
        return super().mistake(table)

    def places(self, lines: list[str], regexes: list[str]) -> Iterator[int]:
        is_inside = False
        for index, line in enumerate(lines):
            if is_inside:
                is_inside = not any(re.search(last, line) for last in regexes[1:])
                yield index
            elif re.search(regexes[0], line):
                is_inside = True
                yield index


class NotBetween(Between):
    """Keeps the lines outside every such region."""

    name = "notBetween"
    keys = (FROM, FormKey("notBetween", list[str] | None, "Gives the other lines."))
    is_inverted = True


class Follows(_ByPlace):
    """Keeps the lines whose nearest line above matches."""

    name = "follows"
    keys = (
        FROM,
        FormKey(
            "follows",
            str | None,
            "A regex. Gives the lines whose nearest line above that isn't blank matches it. A block"
            " of comments and attributes counts as one line.",
        ),
    )

    def places(self, lines: list[str], regexes: list[str]) -> Iterator[int]:
        follows_match = re.search(regexes[0], "") is not None
        is_in_block = False
        for index, line in enumerate(lines):
            if follows_match:
                yield index
            is_comment = re.match(_COMMENT_OR_ATTRIBUTE, line) is not None
            if line.strip():
                goes_on = follows_match and is_in_block and is_comment
                follows_match = goes_on or re.search(regexes[0], line) is not None
            is_in_block = is_comment


class NotFollows(Follows):
    """Keeps the lines whose nearest line above doesn't match."""

    name = "notFollows"
    keys = (FROM, FormKey("notFollows", str | None, "Gives the other lines."))
    is_inverted = True


class Precedes(Follows):
    """Keeps the lines whose nearest line below matches."""

    name = "precedes"
    keys = (FROM, FormKey("precedes", str | None, "As follows, for the nearest line below."))

    def places(self, lines: list[str], regexes: list[str]) -> Iterator[int]:
        return (len(lines) - 1 - index for index in super().places(lines[::-1], regexes))
