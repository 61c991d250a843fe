"""Shell text to shfmt's syntax tree."""

import contextlib
import os
import resource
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

Node = dict[str, Any]

_CHUNK = 2**16
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_./:=,+@%")
_KEYWORDS = frozenset(
    {"if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done", "case"}
    | {"esac", "function", "time", "coproc", "let", "export", "declare", "local", "readonly"}
    | {"typeset", "nameref"}
)


class InvalidSyntax(ShellError):
    pass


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
        """The tree as JSON, or an error message, or nothing if the process died."""
        try:
            self._send(source)
            if len(source) < limits.SHORT_TEXT:
                return self._receive(limits.MAX_SHORT_TEXT_SECONDS)
            return self._receive(limits.MAX_PARSER_SECONDS)
        finally:
            self.stop()

    def stop(self) -> None:
        with contextlib.suppress(BrokenPipeError), self.process:
            self.process.kill()

    def _send(self, source: bytes) -> None:
        """shfmt reads all its input before it writes, so the two pipes can't deadlock."""
        assert self.process.stdin
        if sys.platform == "linux" and len(source) > 1000:
            with contextlib.suppress(OSError):
                limit = (limits.MAX_PARSER_BYTES,) * 2
                resource.prlimit(self.process.pid, resource.RLIMIT_DATA, limit)
        with contextlib.suppress(BrokenPipeError), self.process.stdin as stdin:
            stdin.write(source)

    def _receive(self, seconds: float) -> bytearray:
        """Not `communicate`, which would take output of any size."""
        assert self.process.stdout
        descriptor = self.process.stdout.fileno()
        deadline = time.monotonic() + seconds
        output = bytearray()
        while select.select([descriptor], [], [], max(0.0, deadline - time.monotonic()))[0]:
            chunk = os.read(descriptor, _CHUNK)
            if not chunk:
                return output
            output += chunk
            if len(output) > limits.MAX_TREE_BYTES:
                raise limits.past_limit("too many parts")
        raise limits.past_limit(f"more than can be parsed in {seconds:g} s")


_waiting: list[_Parser] = []


def prestart() -> None:
    """Have a process waiting for the next text. It leaves by itself when its owner does."""
    if not _waiting:
        with contextlib.suppress(OSError, CpoError):  # the next parse will report it
            _waiting.append(_Parser("bash"))


def parse(text: str) -> list[Node]:
    """The statements of `text`, read as bash or else as zsh."""
    limits.check_size(text)
    if plain := _plain_command(text):
        return plain
    source = text.encode(errors="replace")
    complaints = []
    for language in ("bash", "zsh"):
        output = _ask(source, language)
        if output.startswith(b"{"):
            try:
                statements: list[Node] = msgspec.json.decode(output).get("Stmts", [])
            except (msgspec.DecodeError, RecursionError):
                raise limits.past_limit("too many parts") from None
            return statements
        complaint = output.decode(errors="replace").strip().removeprefix("<standard input>:")
        if not complaint[:1].isdigit():
            if "memory" in complaint or "stack" in complaint or len(text) > limits.MAX_WORDS:
                raise limits.past_limit("too many parts")
            raise ShellError(f"shfmt failed: {complaint[:200] or 'no output'}. Run `cpo doctor`")
        complaints.append(complaint)
    raise InvalidSyntax(f"the command is not valid bash or zsh: {complaints[0][:300]}")


def _plain_command(text: str) -> list[Node]:
    """The tree of a command that is nothing but bare words, which spares starting a process."""
    words = text.split() if _PLAIN.issuperset(text) else []
    if not words or "=" in words[0] or words[0] in _KEYWORDS:
        return []
    args = [{"Parts": [{"Type": "Lit", "Value": word}]} for word in words]
    return [{"Cmd": {"Type": "CallExpr", "Args": args}}]


def _ask(source: bytes, language: str) -> bytearray:
    if _waiting and language == "bash":
        output = _waiting.pop().exchange(source)
        if output:
            return output
    return _Parser(language).exchange(source)


@cache
def _binary() -> str:
    """shfmt-py puts it in the `bin` of whichever prefix holds our other packages."""
    folder = os.path.dirname(os.path.dirname(msgspec.__file__))
    places = []
    for _ in range(4):
        places.append(os.path.join(folder, "bin"))
        folder = os.path.dirname(folder)
    places += [os.path.dirname(sys.executable), os.path.expanduser("~/.local/bin")]
    for place in places:
        if os.access(path := os.path.join(place, "shfmt"), os.X_OK):
            return path
    raise CpoError("shfmt is missing from CPO's runtime. Run `cpo doctor`")
