"""Makes other people's text fit to show: secrets masked, control characters escaped, length cut."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.secret_patterns import AFTER_NAME, PHRASES, SECRET_NAME, TOKENS, AfterName

MASK = "[REDACTED]"

# How far past a cut to look for the end of a secret that begins before it.
_LOOK_AHEAD = 20_000
# How much of a line to search for what must stand before a secret's name.
_LOOK_BACK = 200
# Anything shorter would be masked in too many innocent places.
_MIN_SECRET_LENGTH = 4
_MIN_WORD_LENGTH = 7
_MIN_VARIABLE_LENGTH = 8
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"

# A start and an end in a text, as `re.Match.span` gives them.
Span = tuple[int, int]


def printable(text: str) -> str:
    """Escape control characters, so that they can't drive a terminal. Lines and tabs stay."""
    if text.replace("\n", "").isprintable():
        return text
    text = text.replace("\r\n", "\n")
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0]).strip("'"), text)


def shorten(text: str, limit: int) -> str:
    """Cut a text to `limit` characters, the last of them an ellipsis."""
    if len(text) <= limit:
        return text
    return text[: limit - 1] + "…"


def shorten_between_words(text: str, limit: int) -> str:
    """Cut a text at a space. For one that is masked later: half a token would not be recognised."""
    if len(text) <= limit:
        return text
    last_space = text.rfind(" ", 0, limit - 1)
    return text[: last_space + 1] + "…"


@cache
def token_pattern() -> re.Pattern[str]:
    """Return a regex for secrets that are recognisable by their shape alone."""
    return re.compile("|".join(TOKENS))


def mask_secrets(text: str, source: str = "", environment: Environment = PROCESS) -> str:
    """Mask the secrets in `text`, and any that it quotes from `source`."""
    spans = _secret_spans(text, secrets_in(source), environment)
    return _mask(text, spans)


def mask_and_shorten(
    text: str,
    limit: int,
    known: Iterable[str] = (),
    patterns: Iterable[str] = (),
    environment: Environment = PROCESS,
) -> str:
    """Mask the secrets in `text` and cut it to `limit`. One that the cut splits is masked too.

    `known` holds further secrets, and `patterns` holds regexes for them.
    """
    window = text[: limit + _LOOK_AHEAD]
    spans = list(_secret_spans(window, known, environment))
    for pattern in patterns:
        spans.extend(match.span() for match in re.finditer(pattern, window))
    before_the_cut = [(start, end) for start, end in spans if start < limit]
    shown = _mask(text[:limit], before_the_cut)
    if len(text) > limit:
        shown += "…"
    return shorten(shown, limit)


def secrets_in(text: str) -> set[str]:
    """Guess at secrets from their context. Their longer words count too, being quotable alone."""
    found = set()
    for start, end in _spans_by_context(text):
        secret = text[start:end].strip("\\\"' \t\n")
        if len(secret) >= _MIN_SECRET_LENGTH:
            found.add(secret)
        words = re.split(r"""[\s"'=;,:]""", secret)
        found.update(word for word in words if len(word) >= _MIN_WORD_LENGTH)
    return found


def literal_secrets_in(text: str) -> set[str]:
    """Find the tokens, and those guesses that look like a password rather than code or prose."""
    tokens = {match[0] for match in token_pattern().finditer(text)}
    passwords = {secret for secret in secrets_in(text) if _looks_like_a_password(secret)}
    return tokens | passwords


def _looks_like_a_password(text: str) -> bool:
    """Whether it is one long word, with both a letter and a digit, and no sign of code."""
    if not re.fullmatch(r"[^\s(){}\[\]<>$]{8,}", text):
        return False
    return bool(re.search(r"\d", text) and re.search("[A-Za-z]", text))


def _secret_spans(text: str, known: Iterable[str], environment: Environment) -> Iterator[Span]:
    """Find secrets by their shape, by their context and by their known values."""
    for match in token_pattern().finditer(text):
        yield match.span()
    yield from _spans_by_context(text)
    for secret in (*known, *_secrets_in_environment(environment)):
        yield from _occurrences(secret, text)


def _occurrences(secret: str, text: str) -> Iterator[Span]:
    start = text.find(secret)
    while start >= 0:
        end = start + len(secret)
        yield start, end
        start = text.find(secret, end)


def _secrets_in_environment(environment: Environment) -> Iterator[str]:
    """Yield the values of variables that are named like secrets, unless they are paths."""
    for name, value in environment.items():
        if len(value) < _MIN_VARIABLE_LENGTH or value.startswith("/"):
            continue
        if re.search(f"{SECRET_NAME}s?(_|$)", name.lower()):
            yield value


def _spans_by_context(text: str) -> Iterator[Span]:
    """Find what a phrase such as `Bearer`, or a name such as `password`, marks as a secret."""
    # By way of ASCII, so that each character keeps its position.
    lowered = text.encode("ascii", "replace").lower().decode()
    for phrase in PHRASES:
        if any(word in lowered for word in phrase.words.split()):
            for match in re.finditer(phrase.pattern, text, re.IGNORECASE):
                yield match.span(1)

    names = [match.span() for match in re.finditer(SECRET_NAME, lowered)]
    if names:
        for rule in AFTER_NAME:
            yield from _spans_after_names(rule, names, text, lowered)


def _spans_after_names(
    rule: AfterName, names: list[Span], text: str, lowered: str
) -> Iterator[Span]:
    """Try one rule after each of the `names`, skipping those inside a secret already found."""
    regex = re.compile(rule.pattern, re.IGNORECASE)
    searched_to = 0
    for start, end in names:
        if start < searched_to:
            continue
        if rule.before and not re.search(rule.before, _line_before(lowered, start)):
            continue
        match = regex.match(text, end)
        if match:
            searched_to = match.end()
            yield match.span(1)


def _line_before(text: str, position: int) -> str:
    start = max(0, position - _LOOK_BACK)
    return text[start:position].rpartition("\n")[2]


def _mask(text: str, spans: Iterable[Span]) -> str:
    """Replace each span with MASK. Spans that touch or overlap get one between them."""
    parts: list[str] = []
    masked_to = 0
    for start, end in sorted(spans):
        if start == end:
            continue
        if start > masked_to or not parts:
            parts.append(text[masked_to:start])
            parts.append(MASK)
        masked_to = max(masked_to, end)
    parts.append(text[masked_to:])
    return "".join(parts)
