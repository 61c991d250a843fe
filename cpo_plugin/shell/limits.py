"""How much shell CPO takes on. Each limit is far above real use."""

import re

from cpo_plugin.shell.model import ShellError

# Past these, the text is refused.
MAX_CHARACTERS = 1_000_000
MAX_POWERSHELL_CHARACTERS = 30_000
MAX_WORDS = 10_000
MAX_CHAIN = 200
MAX_NESTING = 40
MAX_COMMANDS = 10_000
MAX_PARSES = 100
MAX_TREE_BYTES = 40 * 2**20
MAX_PARSER_BYTES = 240 * 2**20
MAX_PARSER_SECONDS = 1.5
# A text this short is never the reason for a slow parse, so a busy machine gets more time.
SHORT_TEXT, MAX_SHORT_TEXT_SECONDS = 4_000, 10.0

# Past these, the rest is marked unknown.
MAX_SCRIPT_BYTES = 64 * 2**10
MAX_NAMES = 500
MAX_BRACE_WORDS = 10_000
MAX_ENTRIES = 5_000
MAX_FOLLOWED_COMMANDS = 2_000
MAX_FOLLOWED_PARSES = 20
MAX_EXPANDED_CHARACTERS = 8_000_000

_ALWAYS_SMALL = 400
_MAX_TREE_WEIGHT = 150_000
# Quotes, comments and heredocs.
DATA = (
    r"""(?s)\\.|'[^']*+'|"(?:[^"\\$]|\\.|\$(?!\())*+"|(?<!\S)#[^\n]*+"""
    r"""|(?<!<)<<-?[ \t]*+["'\\]?(\w++)["']?([^\n]*+).*?(?:\n\t*+\1(?=\n)|\Z)"""
)


def past_limit(what: str) -> ShellError:
    return ShellError(
        f"the command is too big to check: it has {what}."
        " Split it into several calls, or put long content in a file with the Write tool"
    )


def check_size(text: str) -> None:
    """Refuse before parsing: shfmt's tree grows with the square of a chain's length."""
    if len(text) <= _ALWAYS_SMALL:
        return
    if len(text) > MAX_CHARACTERS:
        raise past_limit(f"more than {MAX_CHARACTERS:,} characters")
    if len(text) < MAX_WORDS and sum(map(text.count, "&|({")) < MAX_NESTING * 2:
        return
    code = re.sub(DATA, lambda match: "_" + (match[2] or ""), text)
    if len(code.replace(";", " ").split()) > MAX_WORDS:
        raise past_limit(f"more than {MAX_WORDS:,} words")
    depth = 0
    for bracket in re.findall(r"[(){}]", code):
        depth = max(0, depth + (1 if bracket in "({" else -1))
        if depth > MAX_NESTING:
            raise past_limit(f"more than {MAX_NESTING} levels of nesting")
    weight = 0
    for chain in re.split(r"[;\n]", re.sub(r"(?:&&|\|\|?)\s*", " | ", code)):
        links = chain.count("|")
        weight += links * (len(chain.split()) - links)
        if links >= MAX_CHAIN:
            raise past_limit(f"more than {MAX_CHAIN} commands in one chain")
    if weight > _MAX_TREE_WEIGHT:
        raise past_limit("too many long chains")
