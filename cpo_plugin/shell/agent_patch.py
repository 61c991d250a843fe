"""Parses the `*** Begin Patch` format of Codex and Copilot, and applies its hunks to a text.

tests/lab/test_patches.py compares it with the real Codex.
"""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import Literal

from msgspec import Struct

from cpo_plugin.system.errors import CpoError

Verb = Literal["add", "update", "delete"]

_BEGIN = "*** Begin Patch"
_END = "*** End Patch"
_MOVE = "*** Move to: "
_END_OF_FILE = "*** End of File"
_ENVIRONMENT = "*** Environment ID:"
_VERBS: dict[str, Verb] = {
    "*** Add File: ": "add",
    "*** Update File: ": "update",
    "*** Delete File: ": "delete",
}
# Some models wrap the patch as they would in a shell.
_HERE_DOCUMENT = r"""(?s)<<(['"]?)EOF\1\r?\n(.*)\n[^\n]*EOF"""
_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
_SPACES = "\xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_QUOTES = "\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u201f"
_TO_ASCII = str.maketrans(
    _DASHES + _SPACES + _QUOTES, "-" * len(_DASHES) + " " * len(_SPACES) + "''''\"\"\"\""
)
# A hunk is looked for with each of these applied to both sides, until one finds it.
_TOLERANCES: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_TO_ASCII),
)


class Hunk(Struct):
    """One change within a file. Each line starts with a space, `+` or `-`."""

    # The line after which to look, from `@@ text`.
    after: str | None = None
    lines: list[str] = []
    at_end: bool = False

    def side(self, mark: str) -> list[str]:
        """Return the old lines for `-`, or the new ones for `+`."""
        return [line[1:] for line in self.lines if line[0] in (" ", mark)]


class Section(Struct):
    """What a patch says about one file."""

    verb: Verb
    path: str
    moved_to: str | None = None
    hunks: list[Hunk] = []

    def side(self, mark: str) -> str:
        """Return the old or the new text of all its hunks. For an added file, `+` is the whole."""
        return "".join(f"{line}\n" for hunk in self.hunks for line in hunk.side(mark))


def parse(patch: str) -> list[Section]:
    """Return a patch's sections. Raises CpoError, with the line, if it is malformed."""
    text = patch.strip()
    wrapped = re.fullmatch(_HERE_DOCUMENT, text)
    if wrapped:
        text = wrapped[2]
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    if lines[0].strip() != _BEGIN:
        raise _malformed(1, f"it must begin with `{_BEGIN}`")
    if lines[-1].strip() != _END:
        raise _malformed(len(lines), f"it must end with `{_END}`")

    sections: list[Section] = []
    for number, line in enumerate(lines[1:-1], start=2):
        problem = _take_line(sections, line)
        if problem:
            raise _malformed(number, problem)
    if not sections:
        raise _malformed(2, "it names no file")
    return sections


def _malformed(number: int, problem: str) -> CpoError:
    return CpoError(f"the patch can't be read at line {number}: {problem}. Send it again, mended")


def _take_line(sections: list[Section], line: str) -> str:
    """Add a line to the sections so far. Return what is wrong with it, if anything."""
    is_in_update = bool(sections) and sections[-1].verb == "update"
    # There, a leading space makes a line of context, whatever follows it.
    marker = line.rstrip() if is_in_update else line.strip()
    if marker.startswith("***") and "\0" in marker:
        return "a path can't hold a NUL"
    for prefix, verb in _VERBS.items():
        if marker.startswith(prefix):
            sections.append(Section(verb, marker.removeprefix(prefix)))
            return ""
    if is_in_update:
        return _take_update_line(sections[-1], line)
    if not sections and marker.startswith(_ENVIRONMENT):
        return ""
    if not sections or sections[-1].verb == "delete":
        return "expected `*** Add File: `, `*** Update File: ` or `*** Delete File: `"
    if not line.startswith("+"):
        return "each line of an added file must start with `+`"
    _last_hunk(sections[-1]).lines.append(line)
    return ""


def _take_update_line(section: Section, line: str) -> str:
    marker = line.rstrip()
    if marker.startswith(_MOVE) and not section.hunks and section.moved_to is None:
        section.moved_to = marker.removeprefix(_MOVE)
    elif marker == "@@":
        section.hunks.append(Hunk())
    elif marker.startswith("@@ "):
        section.hunks.append(Hunk(after=marker.removeprefix("@@ ")))
    elif marker == _END_OF_FILE:
        _last_hunk(section).at_end = True
    elif not line:
        if not _last_hunk(section).at_end:
            _last_hunk(section).lines.append(" ")
    elif line[0] in " +-":
        _last_hunk(section).lines.append(line)
    else:
        return "each line of a change must start with a space, `+`, `-` or `@@`"
    return ""


def _last_hunk(section: Section) -> Hunk:
    if not section.hunks:
        section.hunks.append(Hunk())
    return section.hunks[-1]


def apply(text: str, hunks: list[Hunk]) -> str | None:
    """Return the text after the hunks, or None if one of them doesn't fit it."""
    if not hunks:
        return text
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    if lines and not lines[-1].endswith("\n"):
        lines[-1] += ending
    finder = _Finder([line.removesuffix("\n").removesuffix("\r") for line in lines])

    edits = _edits(finder, hunks)
    if edits is None:
        return None

    result: list[str] = []
    copied = 0
    for position, line in sorted(edits, key=lambda edit: edit[0]):
        result += lines[copied:position]
        copied = max(copied, position)
        if line[0] == "+":
            result.append(line[1:] + ending)
        else:
            copied += 1
    return "".join(result + lines[copied:])


def _edits(finder: "_Finder", hunks: list[Hunk]) -> list[tuple[int, str]] | None:
    """Return each added or removed line, after its place in the old text."""
    edits = []
    position = 0
    for hunk in hunks:
        if hunk.after is not None:
            anchor = finder.find([hunk.after], position)
            if anchor is None:
                return None
            position = anchor + 1
        if not hunk.side("-"):
            edits += [(len(finder.lines), line) for line in hunk.lines]
            continue
        found = _locate(finder, hunk, position)
        if found is None:
            return None
        position, fitting = found
        # New lines take the place of those that they replace, and so precede what is appended.
        run_start = position
        for line in fitting.lines:
            if line[0] == "+":
                edits.append((run_start, line))
                continue
            if line[0] == "-":
                edits.append((position, line))
            position += 1
            if line[0] == " ":
                run_start = position
    return edits


class _Finder:
    """Finds runs of lines in a file, in linear time for each search."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        # For each tolerance, the file as one text and the offset of each line in it.
        self._views: dict[int, tuple[str, list[int]]] = {}

    def find(self, wanted: list[str], start: int) -> int | None:
        """Return the index at which the lines stand, from `start` on."""
        if not wanted:
            return start
        for level, tolerate in enumerate(_TOLERANCES):
            text, offsets = self._view(level)
            needle = "".join(f"\n{tolerate(line)}" for line in wanted) + "\n"
            found = text.find(needle, offsets[start])
            if found >= 0:
                return start + text.count("\n", offsets[start], found)
        return None

    def _view(self, level: int) -> tuple[str, list[int]]:
        if level not in self._views:
            parts = [f"\n{_TOLERANCES[level](line)}" for line in self.lines]
            offsets = list(accumulate(map(len, parts), initial=0))
            self._views[level] = ("".join(parts) + "\n", offsets)
        return self._views[level]


def _locate(finder: _Finder, hunk: Hunk, position: int) -> tuple[int, Hunk] | None:
    """Return where a hunk starts, and the hunk as it fits there."""
    attempts = [hunk]
    if hunk.side("-")[-1] == "":
        # A last, empty line may stand for the end of the line before it.
        attempts.append(_without_last_blank(hunk))
    for attempt in attempts:
        old = attempt.side("-")
        start = position
        if hunk.at_end and old:
            start = max(position, len(finder.lines) - len(old))
        found = finder.find(old, start)
        if found is not None:
            return found, attempt
    return None


def _without_last_blank(hunk: Hunk) -> Hunk:
    """Take the last line off the old side, and off the new side if that is empty too."""
    lines = list(hunk.lines)
    for mark, other in (("-", "+"), ("+", "-")):
        places = [place for place, line in enumerate(lines) if line[0] in (" ", mark)]
        if not places or lines[places[-1]][1:]:
            continue
        if lines[places[-1]] == " ":
            lines[places[-1]] = other
        else:
            del lines[places[-1]]
    return Hunk(lines=lines)
