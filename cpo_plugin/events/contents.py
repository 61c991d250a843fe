"""A file's text before and after a change, worked out only when a policy reads it."""

import codecs
from collections import Counter
from collections.abc import Callable
from functools import cached_property

from cpo_plugin.system.files import as_text, read_bytes

# None stands for a file that is absent, or whose text is unknown.
Text = str | None
LazyText = Callable[[], Text]


class Contents:
    """The two sides of a change to one file, and the lines in which they differ."""

    def __init__(
        self,
        before: LazyText,
        after: Callable[[LazyText], Text],
        fragments: tuple[str, str] | None = None,
        deleted: bool = False,
    ) -> None:
        """`after` is given a way to get the old text, so that it reads the file only if it must.

        `fragments` are the old and new text of the changed part, for when the whole is unknown.
        """
        self._before = before
        self._after = after
        self.fragments = fragments
        self._deleted = deleted

    @cached_property
    def before(self) -> Text:
        """The old text."""
        return self._before()

    @cached_property
    def after(self) -> Text:
        """The new text."""
        return self._after(lambda: self.before)

    @cached_property
    def added(self) -> list[str]:
        """The lines that the change puts in."""
        if self.fragments and not self._is_whole():
            old, new = self.fragments
            return new_lines(old, new)
        if self.after is None:
            return []
        return new_lines(self.before or "", self.after)

    @cached_property
    def removed(self) -> list[str]:
        """The lines that the change takes out."""
        if self.fragments and not self._is_whole():
            old, new = self.fragments
            return new_lines(new, old)
        if not self._deleted and self.after is None:
            return []
        return new_lines(self.after or "", self.before or "")

    def _is_whole(self) -> bool:
        return self.after is not None and self.before is not None


def new_lines(old: str, new: str) -> list[str]:
    """List the lines that `new` has more often than `old`. Linear, and blind to moved lines."""
    unmatched = Counter(_lines(old))
    added = []
    for line in _lines(new):
        if unmatched[line]:
            unmatched[line] -= 1
        else:
            added.append(line)
    return added


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def file_text(path: str) -> Text:
    """Read a file as an agent's tools do: as UTF-8, or as UTF-16 if it starts with that mark."""
    data = read_bytes(path)
    if data is None:
        return None
    if data.startswith(codecs.BOM_UTF16_LE):
        return data.decode("utf-16", "replace")
    return as_text(data)
