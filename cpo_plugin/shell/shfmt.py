"""Parses shell text with the program shfmt."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from cpo_plugin.shell import limits
from cpo_plugin.shell.model import ShellError
from cpo_plugin.system import places
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.piped import PipedChild

# A node of the tree, as `shfmt --to-json` prints it.
Node = dict[str, Any]

_GO_SETTINGS = {"GOMAXPROCS": "1", "GOMEMLIMIT": "150MiB"}
# Only the outermost brace is not indented, so it shows the end before the process has exited.
_END_OF_TREE = b"\n}\n"
# Limit the parser's memory only for a longer text: a short one can't use much.
_MIN_LIMITED_BYTES = 1000
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_./:=,+@%")
_KEYWORDS = frozenset(
    {"if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done", "case"}
    | {"esac", "function", "time", "coproc", "let", "export", "declare", "local", "readonly"}
    | {"typeset", "nameref"}
)


class InvalidSyntax(ShellError):
    """shfmt reads the text neither as bash nor as zsh. It may be valid all the same."""

    def __init__(self, text: str, message: str) -> None:
        super().__init__(
            f"the command can't be read as bash or zsh: {message[:300]}."
            " Mend that place, or write it in a plainer way"
        )
        # The message starts with the line, and the column in bytes.
        line, column = (int(number) for number in re.findall(r"\d+", f"{message} 1")[:2])
        *before, rest = text.split("\n", line - 1)
        start_of_line = rest.encode(errors="replace")[: column - 1].decode(errors="ignore")
        self.position = sum(len(each) + 1 for each in before) + len(start_of_line)


# The process that `prestart` has started, if any.
_waiting: list[PipedChild] = []
# The process to which `begin` has sent a text, by that text.
_begun: dict[bytes, PipedChild] = {}


def prestart() -> None:
    """Have a process waiting for the next text. It exits when this process does."""
    while _begun:
        _, unneeded = _begun.popitem()
        unneeded.stop()
    if not _waiting:
        with contextlib.suppress(OSError, CpoError):  # the next parse will report it
            _waiting.append(_start("bash"))


def stop_waiting() -> None:
    """End the processes that wait. One whose input a fork held open would wait for ever."""
    for parser in (*_waiting, *_begun.values()):
        parser.stop()
    _waiting.clear()
    _begun.clear()


def begin(text: str) -> None:
    """Have shfmt work on a short text while the caller does something else. `parse` collects it."""
    source = text.encode(errors="replace")
    if 0 < len(source) <= _MIN_LIMITED_BYTES and _parse_plain_command(text) is None:
        prestart()
        if _waiting:
            _begun[source] = _waiting.pop()
            _begun[source].send(source)


def parse(text: str) -> list[Node]:
    """Give the statements of `text`, read as bash or else as zsh. Check its size first."""
    plain = _parse_plain_command(text)
    if plain is not None:
        return [plain]
    source = text.encode(errors="replace")
    errors = []
    for language in ("bash", "zsh"):
        output = _ask(source, language)
        if output.startswith(b"{"):
            return _decode(output)
        errors.append(_syntax_error(output, text))
    raise InvalidSyntax(text, errors[0])


def nodes_in(tree: object, leaves: tuple[str, ...] = ()) -> Iterator[Node]:
    """Yield the nodes of a tree in the order of its text, but none below a type in `leaves`."""
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, dict):
            yield item
            if item.get("Type") not in leaves:
                pending += reversed(item.values())


def _decode(tree: bytearray) -> list[Node]:
    try:
        statements: list[Node] = msgspec.json.decode(tree).get("Stmts", [])
    except (msgspec.DecodeError, RecursionError):
        raise limits.past_limit("too many parts") from None
    return statements


def _syntax_error(output: bytearray, text: str) -> str:
    """Give shfmt's message on invalid syntax, which starts with a line number. Raise any other."""
    message = output.decode(errors="replace").strip().removeprefix("<standard input>:")
    if message[:1].isdigit():
        return message
    if "memory" in message or "stack" in message or len(text) > limits.MAX_WORDS:
        raise limits.past_limit("too many parts")
    raise ShellError(f"shfmt failed: {message[:200] or 'no output'}. Run `cpo doctor`")


def _parse_plain_command(text: str) -> Node | None:
    """Build the tree of a command that is only bare words, without starting shfmt."""
    if not _PLAIN.issuperset(text):
        return None
    words = text.split()
    if not words or "=" in words[0] or words[0] in _KEYWORDS:
        return None
    args = [{"Parts": [{"Type": "Lit", "Value": word}]} for word in words]
    return {"Cmd": {"Type": "CallExpr", "Args": args}}


def _ask(source: bytes, language: str) -> bytearray:
    """Ask a process that is running already, or a new one if there is none or it has died."""
    output = bytearray()
    if language == "bash" and source in _begun:
        output = _exchange(_begun.pop(source), source, is_sent=True)
    elif language == "bash" and _waiting:
        output = _exchange(_waiting.pop(), source)
    return output or _exchange(_start(language), source)


def _start(language: str) -> PipedChild:
    # Naming the language also makes shfmt ignore every .editorconfig.
    return PipedChild([_binary(), "--to-json", "-ln", language], _GO_SETTINGS)


def _exchange(parser: PipedChild, source: bytes, is_sent: bool = False) -> bytearray:
    """Parse, and give the tree as JSON, an error message, or nothing if the process died."""
    try:
        if len(source) > _MIN_LIMITED_BYTES:
            parser.limit_memory(limits.MAX_PARSER_BYTES)
        if not is_sent:
            parser.send(source)
        if len(source) < limits.SHORT_TEXT:
            return _receive(parser, limits.MAX_SHORT_TEXT_SECONDS)
        return _receive(parser, limits.MAX_PARSER_SECONDS)
    finally:
        parser.stop()


def _receive(parser: PipedChild, seconds: float) -> bytearray:
    """Read the answer, up to a limit of time and of size."""
    deadline = time.monotonic() + seconds
    output = bytearray()
    while True:
        chunk = parser.read(deadline - time.monotonic())
        if chunk is None:
            raise limits.past_limit(f"more than can be parsed in {seconds:g} s")
        output += chunk
        if len(output) > limits.MAX_TREE_BYTES:
            raise limits.past_limit("too many parts")
        if not chunk or output.endswith(_END_OF_TREE):
            return output


@cache
def _binary() -> str:
    """Find shfmt, which is installed under the same prefix as our other packages."""
    path = places.installed_program("shfmt", beside=msgspec.__file__)
    if not os.access(path, os.X_OK):
        raise CpoError("shfmt is missing from CPO's runtime. Run `cpo doctor`")
    return path
