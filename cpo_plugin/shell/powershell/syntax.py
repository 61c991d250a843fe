"""Parses PowerShell text with tree-sitter.

The grammar rejects many ordinary arguments. Before parsing, each is replaced by a plain word of
the same length, so a node's text must be read from the original source.
"""

import re
from functools import cache

import tree_sitter_powershell
from tree_sitter import Language, Node, Parser

from cpo_plugin.shell import limits
from cpo_plugin.shell.model import ShellError

_QUOTED = rb"""'(?:[^']|'')*+'|"(?:`.|\$\([^()]*+\)|[^"`])*+\""""
# One argument, with its quoted parts.
_WORD = (
    rb"""(?:\$\{[^}]*\}|(?<=\w)@\{[\w-]*\}|@\{u\w*\}|`[^\r\n]|%b|[^\s;|&(){},<>'"`])++""" % _QUOTED
)
# A comment, a here-string, a list of words (group 1), or an `&` that ends a line.
_LEXEME = (
    rb"""(?s)<\#.*?\#>|\#[^\n]*|@'\r?\n.*?\n'@|@"\r?\n.*?\n"@|(%b(?:[ \t]*,[ \t]*%b)*+)"""
    rb"""|(?<=\s)&(?=[ \t]*(?:\n|\Z))""" % (_WORD, _WORD)
)
# Bare words that the grammar rejects: `$HOME\x`, `--`, `--a=b`, `./run`, `stash@{0}`, `@a/b`.
_AWKWARD = (
    rb"""\$(?:\{[^}]*\}|[\w:]+)[\\/]|--?$|--?[\w.-]+=|\.\.?[\\/]|~|[\w^~/-]+@\{|@\{u|@[\w-]+/"""
    rb"""|-\w+[./*]|\d[\w.]*[/:-][a-zA-Z/]|[:+][a-zA-Z/]|[a-zA-Z]+-[a-zA-Z]+$|[a-z][\w.]*=['"].*[{(]"""
)
# Operators that the grammar lacks, and others that parse in their place.
_STAND_INS = {b"&": b";", b"??": b"+ ", b"??=": b"+= "}
_COMMENT = rb"(?s)<#.*?#>|#[^\n]*"
_BEFORE_A_SWITCH_CLAUSE = rb"""\} (?=(?:default|x+|\d+|"[^"\n]*") *\{)"""


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_powershell.language()))


def split_list(text: str) -> list[str]:
    """Return the items of `a, 'b c', $d`."""
    if "," not in text:
        return [text]
    return [item.decode() for item in re.findall(_WORD, text.encode())]


def parse(source: bytes) -> Node:
    """Return the tree of a text. Raises ShellError if it is too long or can't be read."""
    if len(source) > limits.MAX_POWERSHELL_CHARACTERS:
        raise limits.past_limit(f"more than {limits.MAX_POWERSHELL_CHARACTERS:,} characters")
    plain = re.sub(_LEXEME, _simplify, source)
    if b"switch" in source.lower():  # the grammar wants a separator between its clauses
        plain = re.sub(_BEFORE_A_SWITCH_CLAUSE, b"};", plain)
    root = _parser().parse(plain + b"\n").root_node
    # The grammar also rejects a text that holds only comments.
    if root.has_error and re.sub(_COMMENT, b"", source).strip():
        raise _unreadable(source, _first_error(root).start_byte)
    return root


def _first_error(node: Node) -> Node:
    while True:
        faulty = [child for child in node.children if child.has_error]
        if not faulty:
            return node
        node = faulty[0]


def _unreadable(source: bytes, position: int) -> ShellError:
    line = source[:position].count(b"\n") + 1
    near = source[position : position + 40].decode(errors="replace")
    return ShellError(
        f"the command can't be read as PowerShell at line {line}, near `{near}`."
        " Put unusual arguments in quotes, or split the command"
    )


def _simplify(match: re.Match[bytes]) -> bytes:
    """Return a lexeme of the same length that the grammar accepts."""
    text = match[0]
    if text in _STAND_INS or not match[1]:
        return _STAND_INS.get(text, text)
    items = re.findall(_WORD, text)
    if len(items) > 1 and items[-1] == b"@" and items[0][:1].isalpha():  # `Name, @{…}`
        return text.replace(b",", b" ")
    if _is_awkward(match, items):
        return b"x" * len(text)
    return re.sub(rb"(?<=\d)[KMGT]B\b", lambda size: size[0].lower(), text)


def _is_awkward(match: re.Match[bytes], items: list[bytes]) -> bool:
    text = match[0]
    source = match.string
    after_space = source[match.start() - 1 : match.start()] in b" \t"
    is_operator = text == b"-" or (text[:1] in b":+-" and not after_space)
    if is_operator:
        return False
    following = source[match.end() : match.end() + 20].lstrip(b" \t")
    is_switch_label = text[:1] == b"'" and following[:1] == b"{" and b"switch" in source.lower()
    is_bare_list = len(items) > 1 and any(re.match(rb"[a-zA-Z_.*/]", item) for item in items)
    return is_switch_label or is_bare_list or any(re.match(_AWKWARD, item) for item in items)
