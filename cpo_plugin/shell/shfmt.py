"""Parses shell text with the program shfmt."""

import contextlib
import os
import select
import subprocess
import sys
import time
from functools import cache
from typing import Any

import msgspec

from cpo_plugin.shell import limits
from cpo_plugin.shell.model import ShellError
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.process import limit_memory

# A node of the tree, as `shfmt --to-json` prints it.
Node = dict[str, Any]

# In the home of this process, not of a call: shfmt belongs to CPO's own installation.
_USER_PROGRAMS = os.path.expanduser("~/.local/bin")
_CHUNK = 2**16
# A shorter text can't use much memory, so the call that limits it is spared.
_MIN_LIMITED_BYTES = 1000
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_./:=,+@%")
_KEYWORDS = frozenset(
    {"if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done", "case"}
    | {"esac", "function", "time", "coproc", "let", "export", "declare", "local", "readonly"}
    | {"typeset", "nameref"}
)


class InvalidSyntax(ShellError):
    """The text is neither bash nor zsh."""


class _Parser:
    """A shfmt process, good for one text."""

    def __init__(self, language: str) -> None:
        # Naming the language also makes shfmt ignore every .editorconfig.
        self.process = subprocess.Popen(
            [_binary(), "--to-json", "-ln", language],
            env={"GOMAXPROCS": "1", "GOMEMLIMIT": "150MiB"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            close_fds=False,  # lets Python use posix_spawn, which on macOS spares a fork
        )

    def exchange(self, source: bytes) -> bytearray:
        """Parse, and give the tree as JSON, an error message, or nothing if the process died."""
        try:
            self._send(source)
            if len(source) < limits.SHORT_TEXT:
                return self._receive(limits.MAX_SHORT_TEXT_SECONDS)
            return self._receive(limits.MAX_PARSER_SECONDS)
        finally:
            self.stop()

    def stop(self) -> None:
        """End the process and wait for it."""
        with contextlib.suppress(BrokenPipeError), self.process:
            self.process.kill()

    def _send(self, source: bytes) -> None:
        """Write the text. shfmt reads all of it before it writes, so the pipes can't deadlock."""
        assert self.process.stdin
        if len(source) > _MIN_LIMITED_BYTES:
            limit_memory(self.process.pid, limits.MAX_PARSER_BYTES)
        with contextlib.suppress(BrokenPipeError), self.process.stdin as stdin:
            stdin.write(source)

    def _receive(self, seconds: float) -> bytearray:
        """Read the answer. `communicate` would take one of any size."""
        assert self.process.stdout
        descriptor = self.process.stdout.fileno()
        deadline = time.monotonic() + seconds
        output = bytearray()
        while True:
            seconds_left = max(0.0, deadline - time.monotonic())
            readable, _, _ = select.select([descriptor], [], [], seconds_left)
            if not readable:
                raise limits.past_limit(f"more than can be parsed in {seconds:g} s")
            chunk = os.read(descriptor, _CHUNK)
            if not chunk:
                return output
            output += chunk
            if len(output) > limits.MAX_TREE_BYTES:
                raise limits.past_limit("too many parts")


# The process that `prestart` has started, if any.
_waiting: list[_Parser] = []


def prestart() -> None:
    """Have a process waiting for the next text. It leaves by itself when its owner does."""
    if not _waiting:
        with contextlib.suppress(OSError, CpoError):  # the next parse will report it
            _waiting.append(_Parser("bash"))


def parse(text: str) -> list[Node]:
    """Give the statements of `text`, read as bash or else as zsh."""
    limits.check_size(text)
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
    raise InvalidSyntax(f"the command is not valid bash or zsh: {errors[0][:300]}")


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
    """Build the tree of a command that is nothing but bare words, which spares a process."""
    if not _PLAIN.issuperset(text):
        return None
    words = text.split()
    if not words or "=" in words[0] or words[0] in _KEYWORDS:
        return None
    args = [{"Parts": [{"Type": "Lit", "Value": word}]} for word in words]
    return {"Cmd": {"Type": "CallExpr", "Args": args}}


def _ask(source: bytes, language: str) -> bytearray:
    """Give the text to the waiting process, or to a new one if there is none or it has died."""
    if _waiting and language == "bash":
        output = _waiting.pop().exchange(source)
        if output:
            return output
    return _Parser(language).exchange(source)


@cache
def _binary() -> str:
    """Find shfmt, which shfmt-py puts in the `bin` of the prefix that holds our other packages."""
    folder = os.path.dirname(os.path.dirname(msgspec.__file__))
    places = []
    for _ in range(4):  # as far up as from PREFIX/lib/python3.x/site-packages
        places.append(os.path.join(folder, "bin"))
        folder = os.path.dirname(folder)
    places += [os.path.dirname(sys.executable), _USER_PROGRAMS]
    for place in places:
        path = os.path.join(place, "shfmt")
        if os.access(path, os.X_OK):
            return path
    raise CpoError("shfmt is missing from CPO's runtime. Run `cpo doctor`")
