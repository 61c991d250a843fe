"""A file's text before and after a change, worked out only when a policy reads it."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import MAX_FILE_BYTES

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
        self._fragments, self._deleted = fragments, deleted

    @cached_property
    def before(self) -> Text:
        return self._before()

    @cached_property
    def after(self) -> Text:
        return self._after(lambda: self.before)

    @cached_property
    def added(self) -> list[str]:
        if self._fragments and (self.after is None or self.before is None):
            return new_lines(*self._fragments)
        return [] if self.after is None else new_lines(self.before or "", self.after)

    @cached_property
    def removed(self) -> list[str]:
        if self._fragments and (self.after is None or self.before is None):
            return new_lines(self._fragments[1], self._fragments[0])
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


def apply_edits(text: Text, edits: list[dict[str, Any]]) -> Text:
    for edit in edits:
        old, new = str(edit.get("old_string", "")), str(edit.get("new_string", ""))
        if not old and not text:
            text = new
            continue
        if text and old not in text:  # the Edit tool sees a CRLF file with LF endings
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if not text or not old or old not in text:
            return None
        count = text.count(old) if edit.get("replace_all") else 1
        if len(text) + count * (len(new) - len(old)) > 2 * MAX_FILE_BYTES:
            raise CpoError(f"the edit would make the file larger than {MAX_FILE_BYTES // 2**19} MB")
        text = text.replace(old, new, count)
    return text
