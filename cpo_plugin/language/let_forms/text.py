"""`capture`, `count`, `numbers`, `keep` and `drop`: a regex applied to the value at `from`."""

import re
from typing import Any

from cpo_plugin.language.let_forms.base import Form, FormKey, LetScope, Table
from cpo_plugin.language.operators import OPERATORS, leaves, listed
from cpo_plugin.language.templates import render

FROM = FormKey("from", str | None, "The value that capture, keep and their like work on.")


class FromValue(Form):
    """A form whose own key holds its regex, or several."""

    cost: int | None = None

    def reads(self, table: Table) -> list[str]:
        return [table["from"]]

    def regexes(self, table: Table) -> list[str]:
        return listed(table[self.name])


class Capture(FromValue):
    """Takes the first match out of a value."""

    name = "capture"
    keys = (
        FROM,
        FormKey(
            "capture",
            str | None,
            "A regex. Gives its first group, else the whole match; null if none.",
        ),
    )
    gives = str

    def compute(self, scope: LetScope, name: str, table: Table) -> str | None:
        for text in _texts(scope.get_whole(table["from"])):
            match = re.search(table["capture"], text)
            if match is not None:
                matched_groups = [group for group in match.groups() if group is not None]
                return matched_groups[0] if matched_groups else match[0]
        return None


class Count(FromValue):
    """Counts the matches in a value."""

    name = "count"
    keys = (FROM, FormKey("count", str | None, "A regex. Gives the number of matches."))
    gives = int

    def compute(self, scope: LetScope, name: str, table: Table) -> int:
        count = 0
        for text in _texts(scope.get_whole(table["from"])):
            count += sum(1 for _ in re.finditer(table["count"], text))
        return count


class Numbers(FromValue):
    """Takes numbers out of a value."""

    name = "numbers"
    keys = (
        FROM,
        FormKey(
            "numbers",
            str | None,
            "A regex. Gives each match, or its first group, as a number, for gt and lt.",
        ),
    )
    gives = list[float]

    def compute(self, scope: LetScope, name: str, table: Table) -> list[float]:
        numbers: list[float] = []
        for text in _texts(scope.get_whole(table["from"])):
            for match in re.finditer(table["numbers"], text):
                digits = (match[1] if match.groups() else match[0]) or ""
                if re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", digits):
                    numbers.append(float(digits) if "." in digits else int(digits))
        return numbers


class Keep(FromValue):
    """Filters a value down to the items that match."""

    name = "keep"
    keys = (
        FROM,
        FormKey(
            "keep",
            str | list[str] | None,
            "A regex or several. Gives the items, or lines, that match one.",
        ),
    )
    gives = list[str]
    keeps_matches = True

    def compute(self, scope: LetScope, name: str, table: Table) -> list[str]:
        items = _items(scope.get_whole(table["from"]))
        matches = OPERATORS["matches"].check(table[self.name])
        return [item for item in items if matches(item, scope.subject.call) == self.keeps_matches]


class Drop(Keep):
    """Filters a value down to the items that don't match."""

    name = "drop"
    keys = (
        FROM,
        FormKey(
            "drop",
            str | list[str] | None,
            "A regex or several. Gives the items, or lines, that match none.",
        ),
    )
    keeps_matches = False


def _texts(value: Any) -> list[str]:
    """Return everything in a value as texts, however deep in its lists and tables."""
    return [render(leaf) for leaf in leaves(value) if leaf is not None]


def _items(value: Any) -> list[str]:
    """Return a text's lines, or another value's items."""
    if isinstance(value, str):
        return value.splitlines()
    return _texts(value)
