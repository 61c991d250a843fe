"""Patterns as a shell and as grep read them. A backslash makes the next character literal."""

import re

from cpo_plugin.paths import wildcards
from cpo_plugin.paths.braces import expand_braces
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import Search

_ESCAPES = {ord(char): "\\" + char for char in "\\*?[]{},~()|"}
_MAX_BRACED_CHARACTERS = 10_000
# In a POSIX regex: an escaped character, a set in brackets, or an operator.
_REGEX_TOKEN = r"\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|[|(){}+?]"


def escape(text: str) -> str:
    """Make the pattern that matches exactly this text."""
    return text.translate(_ESCAPES)


def is_wild(pattern: str) -> bool:
    """Whether the pattern has a wildcard that is not escaped."""
    if "\\" in pattern:
        pattern = re.sub(r"(?s)\\.", "", pattern)
    return "*" in pattern or "?" in pattern or "(" in pattern or "]" in pattern.partition("[")[2]


def matches(pattern: str, text: str, *, ignore_case: bool = False) -> bool:
    """Whether the whole text matches. A star matches slashes too, as in `case` and `find -path`."""
    return wildcards.matches(pattern, text, wildcards.SHELL, ignore_case=ignore_case)


def brace_words(pattern: str, limit: int = MAX_NAMES) -> list[str] | None:
    """Expand `{a,b}` and `{1..3}`. None if that would give more than `limit` words."""
    # Each expansion reads the whole word again, so a long one may have none.
    if len(pattern) > _MAX_BRACED_CHARACTERS:
        limit = 0
    try:
        return expand_braces(pattern, limit, sequences=True)
    except ValueError:
        return None


def regexes_of(search: Search) -> list[re.Pattern[str]]:
    """Compile each line of a search's patterns. Raises re.error or OverflowError."""
    flags = re.MULTILINE
    if search.ignore_case:
        flags |= re.IGNORECASE
    regexes = []
    for pattern in search.patterns:
        for line in pattern.split("\n"):
            # Without `\K`, a match only begins earlier.
            source = re.sub(r"(\\[^K])|\\K", r"\1", python_regex(line, search.syntax))
            regexes.append(re.compile(source, flags))
    return regexes


def python_regex(pattern: str, syntax: str) -> str:
    """Translate grep's "basic", "extended" or "fixed" pattern to Python's syntax."""
    if syntax == "fixed":
        return re.escape(pattern)

    def translate(token: re.Match[str]) -> str:
        text = token[0]
        if text[0] == "[":
            return "[" + re.sub(r"(?<!\\)([\[&~|])", r"\\\1", wildcards.with_classes(text[1:]))
        if text in (r"\<", r"\>"):
            return r"\b"
        if syntax != "basic" or text[-1] not in "|(){}+?":
            return text
        # In basic syntax these are operators with a backslash, and plain without.
        if text[0] == "\\":
            return text[1]
        return "\\" + text

    return re.sub(_REGEX_TOKEN, translate, pattern)
