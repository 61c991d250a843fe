"""A file's text before and after a change, worked out only when a policy reads it."""

import codecs
from collections import Counter
from collections.abc import Callable
from functools import cached_property

from cpo_plugin.system.files import as_text, read_bytes

Text = str | None


class Contents:
    """`fragments` are the old and new text of the changed part, for when the whole is unknown."""

    def __init__(
        self,
        before: Callable[[], Text],
        after: Callable[[Callable[[], Text]], Text],
        fragments: tuple[str, str] | None = None,
        deleted: bool = False,
    ) -> None:
        self._before, self._after = before, after
        self.fragments, self._deleted = fragments, deleted

    @cached_property
    def before(self) -> Text:
        return self._before()

    @cached_property
    def after(self) -> Text:
        return self._after(lambda: self.before)

    @cached_property
    def added(self) -> list[str]:
        if self.fragments and (self.after is None or self.before is None):
            return new_lines(*self.fragments)
        return [] if self.after is None else new_lines(self.before or "", self.after)

    @cached_property
    def removed(self) -> list[str]:
        if self.fragments and (self.after is None or self.before is None):
            return new_lines(self.fragments[1], self.fragments[0])
        known = self._deleted or self.after is not None
        return new_lines(self.after or "", self.before or "") if known else []


def new_lines(old: str, new: str) -> list[str]:
    """The lines that `new` has more often than `old`. Linear, and blind to moved lines."""
    spare = Counter(_lines(old))
    fresh = []
    for line in _lines(new):
        if spare[line]:
            spare[line] -= 1
        else:
            fresh.append(line)
    return fresh


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def file_text(path: str) -> Text:
    """A file as the host's tools read it: UTF-8, or UTF-16 if it starts with that mark."""
    data = read_bytes(path)
    if data is None:
        return None
    if data.startswith(codecs.BOM_UTF16_LE):
        return data.decode("utf-16", "replace")
    return as_text(data)
