"""How much shell CPO takes on. Each limit is far above real use."""

import re

from cpo_plugin.shell.model import ShellError

# Past these, the text is refused.
MAX_CHARACTERS = 1_000_000
MAX_POWERSHELL_CHARACTERS = 30_000
MAX_WORDS = 10_000
# How many earlier commands each remembers, for `command.upstream` and `command.after`.
MAX_RELATED_COMMANDS = 50
MAX_CHAIN = 200
MAX_NESTING = 40
MAX_COMMANDS = 10_000
MAX_PARSES = 100
MAX_TREE_BYTES = 40 * 2**20
MAX_PARSER_BYTES = 240 * 2**20
MAX_PARSER_SECONDS = 1.5
# A text this short is never the reason for a slow parse, so a busy machine gets more time.
SHORT_TEXT = 4_000
MAX_SHORT_TEXT_SECONDS = 10.0

# Past these, the rest is marked unknown.
MAX_SCRIPT_BYTES = 64 * 2**10
MAX_NAMES = 500
MAX_BRACE_WORDS = 10_000
MAX_ENTRIES = 5_000
MAX_FOLLOWED_COMMANDS = 2_000
MAX_FOLLOWED_PARSES = 20
MAX_EXPANDED_CHARACTERS = 8_000_000

# A text this short can't be past any limit.
_ALWAYS_SMALL = 400
# The sum, over all chains, of their operators times their words.
_MAX_CHAIN_WEIGHT = 150_000
# Matches what is not code: quotes, comments and heredocs. Group 2 is the rest of a heredoc's line.
DATA = (
    r"""(?s)\\.|'[^']*+'|"(?:[^"\\$]|\\.|\$(?!\())*+"|(?<!\S)#[^\n]*+"""
    r"""|(?<!<)<<-?[ \t]*+["'\\]?(\w++)["']?([^\n]*+).*?(?:\n\t*+\1(?=\n)|\Z)"""
)


def past_limit(what: str) -> ShellError:
    """Make the error for a command that has too much of something."""
    return ShellError(
        f"the command is too big to check: it has {what}."
        " Split it into several calls, or put long content in a file with the Write tool"
    )


def too_many_commands() -> ShellError:
    """Make the error for MAX_COMMANDS."""
    return past_limit(f"more than {MAX_COMMANDS:,} commands")


def nested_too_deeply() -> ShellError:
    """Make the error for MAX_NESTING."""
    return past_limit(f"more than {MAX_NESTING} levels of nesting")


def chain_too_long() -> ShellError:
    """Make the error for MAX_CHAIN."""
    return past_limit(f"more than {MAX_CHAIN} commands in one chain")


def check_size(text: str) -> None:
    """Refuse a text that would take too much time or memory to parse."""
    if len(text) <= _ALWAYS_SMALL:
        return
    if len(text) > MAX_CHARACTERS:
        raise past_limit(f"more than {MAX_CHARACTERS:,} characters")
    operators = sum(text.count(character) for character in "&|({")
    if len(text) < MAX_WORDS and operators < MAX_NESTING * 2:
        return
    code = re.sub(DATA, lambda match: "_" + (match[2] or ""), text)
    if len(code.replace(";", " ").split()) > MAX_WORDS:
        raise past_limit(f"more than {MAX_WORDS:,} words")
    _check_nesting(code)
    _check_chains(code)


def _check_nesting(code: str) -> None:
    depth = 0
    for bracket in re.findall(r"[(){}]", code):
        if bracket in "({":
            depth += 1
        elif depth > 0:
            depth -= 1
        if depth > MAX_NESTING:
            raise nested_too_deeply()


def _check_chains(code: str) -> None:
    """Refuse long chains, since shfmt's tree grows with the square of a chain's length."""
    with_one_operator = re.sub(r"(?:&&|\|\|?)\s*", " | ", code)
    weight = 0
    for chain in re.split(r"[;\n]", with_one_operator):
        operators = chain.count("|")
        if operators >= MAX_CHAIN:
            raise chain_too_long()
        words = len(chain.split()) - operators
        weight += operators * words
    if weight > _MAX_CHAIN_WEIGHT:
        raise past_limit("too many long chains")
