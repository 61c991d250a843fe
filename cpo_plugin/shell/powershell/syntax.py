"""PowerShell text to a tree."""

import re
from functools import cache

import tree_sitter_powershell
from tree_sitter import Language, Node, Parser

from cpo_plugin.shell import limits
from cpo_plugin.shell.model import ShellError

_QUOTED = rb"""'(?:[^']|'')*+'|"(?:`.|\$\([^()]*+\)|[^"`])*+\""""
_WORD = rb"""(?:\$\{[^}]*\}|(?<=\w)@\{[\w-]*\}|`[^\r\n]|%b|[^\s;|&(){},<>'"`])++""" % _QUOTED
_LEXEME = rb"""(?s)<\#.*?\#>|\#[^\n]*|@'\r?\n.*?\n'@|@"\r?\n.*?\n"@|(%b(?:[ \t]*,[ \t]*%b)*+)""" % (
    _WORD,
    _WORD,
)
# Bare arguments that the grammar rejects: `$HOME\x`, `--`, `--a=b`, `./run`, `stash@{0}`, `a, b`.
_AWKWARD = (
    rb"""\$(?:\{[^}]*\}|[\w:]+)[\\/]|--?$|--?[\w.-]+=|\.\.?[\\/]|~|[\w^~/-]+@\{"""
    rb"""|-\w+[./*]|\d[\w.]*[/:-][a-zA-Z/]|[:+][a-zA-Z/]"""
)


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_powershell.language()))


def split_list(text: str) -> list[str]:
    """The items of `a, 'b c', $d`."""
    return [item.decode() for item in re.findall(_WORD, text.encode())] if "," in text else [text]


def parse(source: bytes) -> Node:
    """Awkward words are blanked to plain ones of the same length, so read text from `source`."""
    if len(source) > limits.MAX_POWERSHELL_CHARACTERS:
        raise limits.past_limit(f"more than {limits.MAX_POWERSHELL_CHARACTERS:,} characters")

    def plain(match: re.Match[bytes]) -> bytes:
        items = re.findall(_WORD, match[1] or b"")
        is_list = len(items) > 1 and any(re.match(rb"[a-zA-Z_.*/]", item) for item in items)
        awkward = is_list or any(re.match(_AWKWARD, item) for item in items)
        before = source[max(0, match.start() - 20) : match.start()]
        is_operator = match[0] == b"-" or (match[0][:1] in b":+-" and before[-1:] not in b" \t")
        return b"x" * len(match[0]) if awkward and not is_operator else match[0]

    root = _parser().parse(re.sub(_LEXEME, plain, source) + b"\n").root_node
    if root.has_error and re.sub(rb"(?s)<#.*?#>|#[^\n]*", b"", source).strip():
        node = root
        while faulty := next((child for child in node.children if child.has_error), None):
            node = faulty
        line = source[: node.start_byte].count(b"\n") + 1
        near = source[node.start_byte : node.start_byte + 40].decode(errors="replace")
        raise ShellError(
            f"the command can't be read as PowerShell at line {line}, near `{near}`."
            " Put unusual arguments in quotes, or split the command"
        )
    return root
