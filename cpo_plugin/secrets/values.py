"""Judges one value: whether it is secret, and whether it can be told from other text."""

import re
from collections.abc import Iterator

from cpo_plugin.secrets.shapes import is_placeholder, token_spans
from cpo_plugin.system.text import Span

# Anything shorter would be found in too many innocent places.
MIN_SEARCHED_LENGTH = 8

# A switch, a reference to a value that is kept elsewhere, or one that is encrypted.
_NO_VALUE = (
    r"(?is)true|false|yes|no|on|off|null|none|~|\[\]|\{\}|\$(?-i:[A-Z_]+)|\$\{\w+(:?[-?]\}|\})"
    r"|\$\(.*\)|\$?\{\{.*\}\}|<%.*%>|op://.*|ENC\[.*\]|encrypted:.*"
)
_URL = (
    r"(?i)[a-z][\w+.:-]*://(?:(?P<user>[^\s/:@]*)(?::(?P<password>\S*))?@)?[^\s/?,]*(?P<rest>\S*)"
)
_INNER_SECRET = r"(?i)(?:password|pwd|secret|token|key|sig)=([^\s;&]+)"
# A number with its unit, a word in one case or in CamelCase, or a short mix such as `s3`.
_ORDINARY_PIECE = r"\d{1,12}[A-Za-z]{0,3}|(?:[a-z]{1,16}|[A-Z]{1,16})\d{0,3}|\w{1,4}"
_ORDINARY_PIECE += r"|[a-z]{0,12}(?:[A-Z][a-z]{2,12}){1,4}|utf8\w{0,3}"
_UNPRONOUNCEABLE = r"(?i)[b-df-hj-np-tv-xz]{6}"
_MAX_PLAIN_WORD = 24
# A JWT's header and claims. Other tokens have the same, so only its signature is its own.
_SHARED_BY_TOKENS = r"(?<![\w-])eyJ[\w-]++\."
# What people choose where nothing is at stake.
_COMMON_SECRET = (
    r"[A-Z]?[a-z]{1,12}|[A-Z]{1,12}|\d{1,11}|(?=.{0,15}$)[a-z]+(?:[-_. ][a-z]+)+"
    r"|(?i:(?:pass(?:w[o0]rd)?|secret|postgres|mysql|redis|minio|admin|root|user|test(?:ing)?|dummy"
    r"|dev(?:elopment)?|local|default|fake|super|my|api|jwt|key|token|1234?5?6?|[-_.!])++)"
)


def secret_part(value: str, is_named: bool) -> Span | None:
    """Find the secret in a setting's value. `is_named` says that its name calls it one."""
    if not value or re.fullmatch(_NO_VALUE, value):
        return None
    url = re.fullmatch(_URL, value)
    if url and url["password"] and is_plain(url["rest"]):
        return None if re.fullmatch(_NO_VALUE, url["password"]) else url.span("password")
    if is_named or not is_plain(value):
        return 0, len(value)
    return None


def is_plain(value: str) -> bool:
    """Whether it is plainly no secret: numbers, words, paths, or URLs without credentials."""
    if re.search(_INNER_SECRET, value) or token_spans(value):
        return False
    return all(map(_is_plain_item, re.split(r"[\s,]+", value)))


def _is_plain_item(item: str) -> bool:
    url = re.search(_URL, item[:2000]) if "://" in item else None
    if url:
        if url["password"]:
            return False
        item = f"{url['user'] or ''}/{url['rest']}"
    if len(item) > _MAX_PLAIN_WORD and not re.search(r"[/.@:]", item):
        return False
    return all(map(_is_ordinary, re.findall(r"[A-Za-z0-9]+", item)))


def _is_ordinary(piece: str) -> bool:
    return bool(re.fullmatch(_ORDINARY_PIECE, piece)) and not re.search(_UNPRONOUNCEABLE, piece)


def random_words(text: str, length: int = 20) -> Iterator[Span]:
    """Find the words, of at least this length, that look generated."""
    for word in re.finditer(rf"[\w+/]{{{length},}}=*", text):
        if not all(map(_is_ordinary, re.findall(r"[A-Za-z0-9]+", word[0]))):
            yield word.span()


def searched_parts(secret: str) -> set[str]:
    """List what to look for in other text: the secret, and its parts that may be shown alone.

    One that is too short or too common to tell from ordinary text gives nothing.
    """
    parts = {secret, *re.findall(_INNER_SECRET, secret)}
    parts.update(url["password"] or "" for url in re.finditer(_URL, secret[:2000]))
    private = re.sub(_SHARED_BY_TOKENS, "", secret.replace("\\n", "\n"))
    parts.update(private[start:end] for start, end in random_words(private, 16))
    return set(filter(_is_distinctive, parts))


def _is_distinctive(text: str) -> bool:
    if len(text) < MIN_SEARCHED_LENGTH or is_placeholder(text):
        return False
    return not re.fullmatch(_COMMON_SECRET, text) or bool(re.search(_UNPRONOUNCEABLE, text))
