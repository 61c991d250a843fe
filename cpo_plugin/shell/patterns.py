"""Shell patterns: wildcards and braces. A backslash makes the next character literal."""

import re
from functools import lru_cache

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
_TOKEN = r"(?s)\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*+\]|[?*+@!]\([^()]*\)|\*+|."
_SEQUENCE = r"(-?\d{1,9}|[a-zA-Z])\.\.(-?\d{1,9}|[a-zA-Z])(?:\.\.-?(\d{1,9}))?"


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def unescape(pattern: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", pattern) if "\\" in pattern else pattern


def is_wild(pattern: str) -> bool:
    bare = re.sub(r"(?s)\\.", "", pattern) if "\\" in pattern else pattern
    return "*" in bare or "?" in bare or "(" in bare or "]" in bare.partition("[")[2]


def with_classes(text: str) -> str:
    """`[:alpha:]` and its like, spelled for Python."""
    return re.sub(r"\[:(\w+):\]", lambda match: _CLASSES.get(match[1], r"\S"), text)


def to_regex(pattern: str) -> str:
    tokens = re.findall(_TOKEN, pattern)
    regex = ""
    for token in reversed(tokens):
        if token[0] == "\\" or (len(token) == 1 and token not in "*?"):
            regex = re.escape(token[-1]) + regex
        elif token[0] == "[":
            negated = token[1] in "!^"
            inner = with_classes(token[1 + negated : -1]).replace("[", r"\[").replace(r"\\[", r"\[")
            regex = f"[{'^' * negated}{re.sub(r'([&~|])', _quoted, inner)}]" + regex
        elif token[-1] == ")":
            group = "(?:" + "|".join(map(to_regex, token[2:-1].split("|"))) + ")"
            repeated = group + token[0].strip("@")
            regex = (rf"(?!{group}{regex}\Z).*" if token[0] == "!" else repeated) + regex
        else:
            regex = ("." if token == "?" else ".*") + regex
    return regex


def _quoted(match: re.Match[str]) -> str:
    return "\\" + match[0]


@lru_cache(512)
def _compiled(pattern: str, ignore_case: bool) -> re.Pattern[str]:
    flags = re.DOTALL | (re.IGNORECASE if ignore_case else 0)
    if pattern.count("*") > 3 and not re.search(r"[\\(]|\[[:^]", pattern):
        from fnmatch import translate  # its regex never backtracks, however many stars there are

        return re.compile(translate(pattern), flags)
    try:
        return re.compile(to_regex(pattern), flags)
    except re.error:
        return re.compile(re.escape(unescape(pattern)), flags)


def matches(pattern: str, text: str, *, ignore_case: bool = False) -> bool:
    """A star matches slashes too, as in `case` and `find -path`."""
    if not ignore_case:
        tail = pattern.removeprefix("*")
        if not is_wild(tail):
            return text == unescape(tail) if tail == pattern else text.endswith(unescape(tail))
    return _compiled(pattern, ignore_case).fullmatch(text) is not None


def expand_braces(pattern: str, limit: int = MAX_NAMES) -> list[str] | None:
    """None if there would be too many words."""
    done: list[str] = []
    pending = [pattern]
    while pending:
        word = pending.pop()
        found = _first_braces(word) if "{" in word else None
        if found is None:
            done.append(word)
            continue
        start, end, choices = found
        if len(done) + len(pending) + len(choices) > limit or len(word) > 10_000:
            return None
        pending += [word[:start] + choice + word[end + 1 :] for choice in reversed(choices)]
    return done


def _first_braces(word: str) -> tuple[int, int, list[str]] | None:
    first = None
    opened: list[list[int]] = []
    for match in re.finditer(r"(?s)\\.|[{},]", word):
        if match[0] == "{":
            opened.append([match.start()])
        elif match[0] == "," and opened:
            opened[-1].append(match.start())
        elif match[0] == "}" and opened:
            cuts = [*opened.pop(), match.start()]
            pieces = [word[cuts[n] + 1 : cuts[n + 1]] for n in range(len(cuts) - 1)]
            choices = pieces if len(pieces) > 1 else _sequence(pieces[0])
            if choices and (first is None or cuts[0] < first[0]):
                first = cuts[0], cuts[-1], choices
    return first


def _sequence(text: str) -> list[str]:
    match = re.fullmatch(_SEQUENCE, text) if ".." in text else None
    if match is None or match[1].isalpha() != match[2].isalpha():
        return []
    ends, letters = (match[1], match[2]), match[1].isalpha()
    first, last = (ord(end) if letters else int(end) for end in ends)
    step = (int(match[3] or 1) or 1) * (1 if last >= first else -1)
    numbers = range(first, last + (1 if step > 0 else -1), step)[: MAX_BRACE_WORDS + 1]
    padded = any(len(end.lstrip("-")) > 1 and end.lstrip("-")[0] == "0" for end in ends)
    width = max(map(len, ends)) if padded else 0
    return [escape(chr(number)) if letters else str(number).zfill(width) for number in numbers]
