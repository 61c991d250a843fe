"""PowerShell text to a tree."""

import re
from functools import cache

import tree_sitter_powershell
from tree_sitter import Language, Node, Parser

from cpo_plugin.shell import limits
from cpo_plugin.shell.model import ShellError

_QUOTED = rb"""'(?:[^']|'')*+'|"(?:`.|\$\([^()]*+\)|[^"`])*+\""""
_WORD = (
    rb"""(?:\$\{[^}]*\}|(?<=\w)@\{[\w-]*\}|@\{u\w*\}|`[^\r\n]|%b|[^\s;|&(){},<>'"`])++""" % _QUOTED
)
_LEXEME = (
    rb"""(?s)<\#.*?\#>|\#[^\n]*|@'\r?\n.*?\n'@|@"\r?\n.*?\n"@|(%b(?:[ \t]*,[ \t]*%b)*+)"""
    rb"""|(?<=\s)&(?=[ \t]*(?:\n|\Z))""" % (_WORD, _WORD)
)
# Bare words that the grammar rejects: `$HOME\x`, `--`, `--a=b`, `./run`, `stash@{0}`, `@a/b`.
_AWKWARD = (
    rb"""\$(?:\{[^}]*\}|[\w:]+)[\\/]|--?$|--?[\w.-]+=|\.\.?[\\/]|~|[\w^~/-]+@\{|@\{u|@[\w-]+/"""
    rb"""|-\w+[./*]|\d[\w.]*[/:-][a-zA-Z/]|[:+][a-zA-Z/]|[a-zA-Z]+-[a-zA-Z]+$|[a-z][\w.]*=['"].*[{(]"""
)
_STAND_INS = {b"&": b";", b"??": b"+ ", b"??=": b"+= "}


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

    plain = re.sub(_LEXEME, _plain, source)
    if b"switch" in source.lower():  # the grammar wants a separator between its clauses
        plain = re.sub(rb"""\} (?=(?:default|x+|\d+|"[^"\n]*") *\{)""", b"};", plain)
    root = _parser().parse(plain + b"\n").root_node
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


def _plain(match: re.Match[bytes]) -> bytes:
    text, source = match[0], match.string
    if text in _STAND_INS or not match[1]:
        return _STAND_INS.get(text, text)
    items = re.findall(_WORD, text)
    following = source[match.end() : match.end() + 20].lstrip(b" \t")
    if len(items) > 1 and items[-1] == b"@" and items[0][:1].isalpha():  # `Name, @{…}`
        return text.replace(b",", b" ")
    is_list = len(items) > 1 and any(re.match(rb"[a-zA-Z_.*/]", item) for item in items)
    is_label = text[:1] == b"'" and following[:1] == b"{" and b"switch" in source.lower()
    after_space = source[match.start() - 1 : match.start()] in b" \t"
    is_operator = text == b"-" or (text[:1] in b":+-" and not after_space)
    if not is_operator and (is_list or is_label or any(re.match(_AWKWARD, i) for i in items)):
        return b"x" * len(text)
    return re.sub(rb"(?<=\d)[KMGT]B\b", lambda size: size[0].lower(), text)
