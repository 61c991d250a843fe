"""Other people's text, made fit to show."""

import os
import re
from functools import cache

MASK = "[REDACTED]"

# Shapes that their issuers chose to be recognisable, so a match is rarely anything else.
_TOKENS = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=(?s:.){0,120}?[A-Za-z0-9+/]{20})"
    r"(?s:.){0,16000}?(?:-----END [A-Z ]{0,40}-----|\Z)",
    r"\b(?:AKIA|ASIA)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    r"\bgh[pousr]_[A-Za-z0-9]{30,}",
    r"\bgithub_pat_\w{40,}",
    r"\bglpat-[\w-]{20,}",
    r"\bsk-(?:ant-|proj-|svcacct-|or-)[\w-]{20,}",
    r"\bsk-[A-Za-z0-9]{32,}",
    r"\b[sr]k_live_[A-Za-z0-9]{16,}",
    r"\bxox[abeprs]-[A-Za-z0-9-]{10,}",
    r"\bhooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    r"\bAIza[\w-]{35}",
    r"\bya29\.[\w-]{30,}",
    r"\b(?:npm|hf)_[A-Za-z0-9]{34,}",
    r"\bpypi-AgE[\w-]{50,}",
    r"\bSG\.[\w-]{22}\.[\w-]{43}",
    r"\bdop_v1_[a-f0-9]{64}",
    r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{10,}",
)
_SECRET_NAME = (
    r"(?:secret|token|passw(?:or)?d|passphrase|pwd|(?<![a-z])pass|[_-]key|apikey|credential)"
)
_VALUE = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"';&|]+)"""
_LINE = r"[^\n;&|]{0,200}?"
# Guesses from context, too eager to refuse on but right for a log. The group is the secret.
_IN_CONTEXT = (
    r"(?:authorization\s?[:=]\s?[\"']?(?:bearer |basic |token )?|\bbearer )([^\s\"']+)",
    r"cookie:\s?([^\n\"']+)",
    rf"""{_SECRET_NAME}[\w-]{{0,30}}\\?["']?\s?[:=]\s?\\?({_VALUE})""",
    rf"(?:--[\w-]{{0,30}}{_SECRET_NAME}|secret_access_key) +({_VALUE})",
    r"://[^\s/:@]{0,100}:(?!\d+/)([^\s]{1,200})@",
    r"://([^\s/:@]{16,200})@",
    r"(?:\s-[a-z]{0,6}u|--user)[ =]?[\"']?[^\s:]{1,100}:([^\s\"']+)",
    rf"\b(?:mysql\w*|mariadb)\b{_LINE} (?-i:-p)({_VALUE})",
    rf"\b(?:sshpass|login|mongo\w*|redis-cli)\b{_LINE} (?-i:-[pa]) ?({_VALUE})",
    rf"\b(?:echo|printf)(?: +(?:-n|\S?%s\S*))? +({_VALUE}) *\|"
    rf"{_LINE}(?:-stdin|--with-token|sudo -S)",
)
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


@cache
def token_pattern() -> re.Pattern[str]:
    return re.compile("|".join(_TOKENS))


def mask_secrets(text: str, source: str = "") -> str:
    """`source` is where `text` may quote from: what is plainly a secret there is one here too."""
    named = (v for name, v in os.environ.items() if re.search(f"{_SECRET_NAME}S?(_|$)", name, re.I))
    known = [value for value in named if len(value) >= 8 and not value.startswith("/")]
    for pattern in _IN_CONTEXT if source else ():
        known += (found.strip("\"'") for found in re.findall(pattern, source, re.IGNORECASE))
    text = token_pattern().sub(MASK, text)
    for pattern in _IN_CONTEXT:
        text = re.sub(pattern, _mask_group, text, flags=re.IGNORECASE)
    for secret in sorted(known, key=len, reverse=True):
        text = text.replace(secret, MASK) if len(secret) >= 4 else text
    return text


def _mask_group(match: re.Match[str]) -> str:
    return (
        match.string[match.start() : match.start(1)]
        + MASK
        + match.string[match.end(1) : match.end()]
    )


def printable(text: str) -> str:
    """Control characters as escapes, so that they can't drive a terminal. Lines and tabs stay."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
