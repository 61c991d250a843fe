"""Shell patterns: wildcards and braces. A backslash makes the next character literal."""

import fnmatch
import re
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from cpo_plugin.shell.limits import MAX_BRACE_WORDS, MAX_NAMES

_ESCAPES = {ord(char): "\\" + char for char in "\\*?[]{},~()|"}
_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
    "blank": r" \t",
    "xdigit": "0-9a-fA-F",
    "punct": r"!-/:-@\[-`{-~",
}
# An escaped character, a set in brackets, a group such as `@(a|b)`, stars, or any one character.
_TOKEN = r"(?s)\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*+\]|[?*+@!]\([^()]*\)|\*+|."
# The inside of `{1..9}`, `{a..z}` or `{1..9..2}`.
_SEQUENCE = r"(-?\d{1,9}|[a-zA-Z])\.\.(-?\d{1,9}|[a-zA-Z])(?:\.\.-?(\d{1,9}))?"
_MAX_BACKTRACKING_STARS = 3
_MAX_BRACED_CHARACTERS = 10_000


def escape(text: str) -> str:
    """Make the pattern that matches exactly this text."""
    return text.translate(_ESCAPES)


def unescape(pattern: str) -> str:
    """Remove a pattern's backslashes."""
    if "\\" not in pattern:
        return pattern
    return re.sub(r"(?s)\\(.)", r"\1", pattern)


def is_wild(pattern: str) -> bool:
    """Whether the pattern has a wildcard that is not escaped."""
    if "\\" in pattern:
        pattern = re.sub(r"(?s)\\.", "", pattern)
    return "*" in pattern or "?" in pattern or "(" in pattern or "]" in pattern.partition("[")[2]


def with_classes(text: str) -> str:
    """Spell `[:alpha:]` and its like for Python."""
    return re.sub(r"\[:(\w+):\]", lambda match: _CLASSES.get(match[1], r"\S"), text)


def to_regex(pattern: str) -> str:
    """Translate a pattern to a regular expression."""
    regex = ""
    # From the end, because `!(…)` needs to know what follows it.
    for token in reversed(re.findall(_TOKEN, pattern)):
        regex = _token_regex(token, following=regex) + regex
    return regex


def _token_regex(token: str, following: str) -> str:
    if token == "?":
        return "."
    if not token.strip("*"):
        return ".*"
    if token[0] == "\\" or len(token) == 1:
        return re.escape(token[-1])
    if token[0] == "[":
        return _set_regex(token[1:-1])
    operator = token[0]
    alternatives = map(to_regex, token[2:-1].split("|"))
    group = "(?:" + "|".join(alternatives) + ")"
    if operator == "!":
        return rf"(?!{group}{following}\Z).*"
    if operator == "@":
        return group
    return group + operator


def _set_regex(members: str) -> str:
    """Translate the inside of `[…]`."""
    negation = ""
    if members.startswith(("!", "^")):
        negation = "^"
        members = members[1:]
    # Python reserves `[`, `&`, `~` and `|` for operations on sets.
    members = with_classes(members).replace("[", r"\[").replace(r"\\[", r"\[")
    members = re.sub(r"([&~|])", r"\\\1", members)
    return f"[{negation}{members}]"


@lru_cache(512)
def _compiled(pattern: str, ignore_case: bool) -> re.Pattern[str]:
    flags = re.DOTALL
    if ignore_case:
        flags |= re.IGNORECASE
    if pattern.count("*") > _MAX_BACKTRACKING_STARS and not re.search(r"[\\(]|\[[:^]", pattern):
        # fnmatch knows less syntax, but its regex never backtracks.
        return re.compile(fnmatch.translate(pattern), flags)
    try:
        return re.compile(to_regex(pattern), flags)
    except re.error:
        return re.compile(re.escape(unescape(pattern)), flags)


def matches(pattern: str, text: str, *, ignore_case: bool = False) -> bool:
    """Whether the whole text matches. A star matches slashes too, as in `case` and `find -path`."""
    tail = pattern.removeprefix("*")
    if ignore_case or is_wild(tail):
        return _compiled(pattern, ignore_case).fullmatch(text) is not None
    # The commonest patterns need no regex, which would take time to compile.
    if pattern.startswith("*"):
        return text.endswith(unescape(tail))
    return text == unescape(pattern)


class _Braces(Struct):
    """A pair of braces in a word: the places of the two, and what they expand to."""

    start: int
    end: int
    choices: list[str]


def expand_braces(pattern: str, limit: int = MAX_NAMES) -> list[str] | None:
    """Expand `{a,b}` and `{1..3}`. None if that would give more than `limit` words."""
    done: list[str] = []
    pending = [pattern]
    while pending:
        word = pending.pop()
        braces = _first_braces(word)
        if braces is None:
            done.append(word)
            continue
        count = len(done) + len(pending) + len(braces.choices)
        if count > limit or len(word) > _MAX_BRACED_CHARACTERS:
            return None
        before = word[: braces.start]
        after = word[braces.end + 1 :]
        pending += [before + choice + after for choice in reversed(braces.choices)]
    return done


def _first_braces(word: str) -> _Braces | None:
    """Find the leftmost braces that expand to something."""
    if "{" not in word:
        return None
    first = None
    # For each brace that is still open: its place, and those of its commas.
    opened: list[list[int]] = []
    for match in re.finditer(r"(?s)\\.|[{},]", word):
        if match[0] == "{":
            opened.append([match.start()])
        elif match[0] == "," and opened:
            opened[-1].append(match.start())
        elif match[0] == "}" and opened:
            cuts = [*opened.pop(), match.start()]
            choices = [word[left + 1 : right] for left, right in pairwise(cuts)]
            if len(choices) == 1:
                choices = _sequence(choices[0])
            if choices and (first is None or cuts[0] < first.start):
                first = _Braces(cuts[0], cuts[-1], choices)
    return first


def _sequence(text: str) -> list[str]:
    """Expand `1..9`, `a..z` or `1..9..2`. Empty if the text is no sequence."""
    if ".." not in text:
        return []
    match = re.fullmatch(_SEQUENCE, text)
    if match is None:
        return []
    first, last, step_digits = match.groups("1")
    step = max(1, int(step_digits))
    if first.isalpha() != last.isalpha():
        return []
    if first.isalpha():
        return [escape(chr(code)) for code in _count(ord(first), ord(last), step)]
    width = 0
    if _is_zero_padded(first) or _is_zero_padded(last):
        width = max(len(first), len(last))
    return [str(number).zfill(width) for number in _count(int(first), int(last), step)]


def _count(first: int, last: int, step: int) -> range:
    """Count up or down to `last`, but only to just past the limit on words."""
    if last >= first:
        return range(first, last + 1, step)[: MAX_BRACE_WORDS + 1]
    return range(first, last - 1, -step)[: MAX_BRACE_WORDS + 1]


def _is_zero_padded(number: str) -> bool:
    digits = number.lstrip("-")
    return len(digits) > 1 and digits.startswith("0")
