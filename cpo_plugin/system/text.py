"""Other people's text, made fit to show."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.secret_patterns import AFTER_NAME, PHRASES, SECRET_NAME, TOKENS

MASK = "[REDACTED]"

# How far past a cut to look for the end of a secret that begins before it.
_LOOK_AHEAD = 20_000
_LOOK_BACK = 200
_SHORTEST_SECRET = 4
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"

Span = tuple[int, int]


@cache
def token_pattern() -> re.Pattern[str]:
    return re.compile("|".join(TOKENS))


def mask_secrets(text: str, source: str = "", environment: Environment = PROCESS) -> str:
    """`source` is where `text` may quote from: what is plainly a secret there is one here too."""
    return _masked(text, _secret_spans(text, secrets_in(source), environment))


def mask_and_shorten(
    text: str,
    limit: int,
    known: Iterable[str] = (),
    patterns: Iterable[str] = (),
    environment: Environment = PROCESS,
) -> str:
    """The start of `text`, masked. A secret that the cut would split is masked all the same.

    `known` are further secrets, and `patterns` are regexes for them.
    """
    window = text[: limit + _LOOK_AHEAD]
    spans = list(_secret_spans(window, known, environment))
    spans += [match.span() for pattern in patterns for match in re.finditer(pattern, window)]
    shown = _masked(text[:limit], (span for span in spans if span[0] < limit))
    return shorten(shown + "…" if len(text) > limit else shown, limit)


def secrets_in(text: str) -> set[str]:
    """What its context marks as a secret, and the words of it, which may be quoted alone."""
    found = set()
    for start, end in _spans_by_context(text):
        secret = text[start:end].strip("\\\"' \t\n")
        found.add(secret)
        found.update(word for word in re.split(r"""[\s"'=;,:]""", secret) if len(word) >= 7)
    return {secret for secret in found if len(secret) >= _SHORTEST_SECRET}


def literal_secrets_in(text: str) -> set[str]:
    """Tokens, and those guesses that look like a real password rather than code or prose."""
    found = {match[0] for match in token_pattern().finditer(text)}
    for secret in secrets_in(text):
        is_one_word = re.fullmatch(r"[^\s(){}\[\]<>$]{8,}", secret)
        if is_one_word and re.search(r"\d", secret) and re.search("[A-Za-z]", secret):
            found.add(secret)
    return found


def _spans_by_context(text: str) -> Iterator[Span]:
    # By way of ASCII, so that each character keeps its place.
    lowered = text.encode("ascii", "replace").lower().decode()
    for words, pattern in PHRASES:
        if any(word in lowered for word in words.split()):
            for match in re.finditer(pattern, text, re.IGNORECASE):
                yield match.span(1)
    names = [match.span() for match in re.finditer(SECRET_NAME, lowered)]
    for pattern, before in AFTER_NAME if names else ():
        follows = re.compile(pattern, re.IGNORECASE).match
        done = 0
        for start, end in names:
            if start < done or (before and not re.search(before, _line_before(lowered, start))):
                continue
            found = follows(text, end)
            if found:
                done = found.end()
                yield found.span(1)


def _line_before(text: str, place: int) -> str:
    return text[max(0, place - _LOOK_BACK) : place].rpartition("\n")[2]


def _secret_spans(text: str, known: Iterable[str], environment: Environment) -> Iterator[Span]:
    for match in token_pattern().finditer(text):
        yield match.span()
    yield from _spans_by_context(text)
    for secret in (*known, *_secrets_in_environment(environment)):
        start = text.find(secret)
        while start >= 0:
            yield start, start + len(secret)
            start = text.find(secret, start + len(secret))


def _secrets_in_environment(environment: Environment) -> Iterator[str]:
    for name, value in environment.items():
        is_named_so = re.search(f"{SECRET_NAME}s?(_|$)", name.lower())
        if is_named_so and len(value) >= 8 and not value.startswith("/"):
            yield value


def _masked(text: str, spans: Iterable[Span]) -> str:
    """Spans that touch or overlap get one mask."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start == end:
            continue
        if start > done or not parts:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join(parts) + text[done:]


def printable(text: str) -> str:
    """Control characters as escapes, so that they can't drive a terminal. Lines and tabs stay."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def shorten_between_words(text: str, limit: int) -> str:
    """For a text that is masked later: half a token would no longer be recognised."""
    if len(text) <= limit:
        return text
    return text[: text.rfind(" ", 0, limit - 1) + 1] + "…"
