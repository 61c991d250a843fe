"""Shell text to shfmt's syntax tree."""

import contextlib
import os
import select
import signal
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

    def __init__(self) -> None:
        self.pid = 0
        self.descriptors: list[int] = []

    def start(self, language: str) -> None:
        binary = _binary()
        # A time limit must not strike between the spawn and the noting of its id.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM, signal.SIGINT})
        try:
            self.descriptors += os.pipe()
            self.descriptors += os.pipe()
            source, self.stdin, self.stdout, sink = self.descriptors
            ends = ((source, 0), (sink, 1), (sink, 2))
            # Naming the language also makes shfmt ignore every .editorconfig.
            self.pid = os.posix_spawn(
                binary,
                [binary, "--to-json", "-ln", language],
                {"GOMAXPROCS": "1", "GOMEMLIMIT": "150MiB"},
                file_actions=[(os.POSIX_SPAWN_DUP2, *end) for end in ends],
                setsigmask=(),
            )
            self._close(source)
            self._close(sink)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def exchange(self, source: bytes) -> bytearray:
        """The tree as JSON, or an error message, or nothing if the process died."""
        short = len(source) < limits.SHORT_TEXT
        seconds = limits.MAX_SHORT_TEXT_SECONDS if short else limits.MAX_PARSER_SECONDS
        deadline = time.monotonic() + seconds
        if len(source) > 1000:
            self._limit_memory()
        poller = select.poll()
        poller.register(self.stdin, select.POLLOUT)
        poller.register(self.stdout, select.POLLIN)
        os.set_blocking(self.stdin, False)
        pending, output = memoryview(source), bytearray()
        while ready := poller.poll(max(0.0, deadline - time.monotonic()) * 1000):
            if ready[0][0] == self.stdout:
                if not (chunk := os.read(self.stdout, _CHUNK)):
                    return output
                output += chunk
                if len(output) > limits.MAX_TREE_BYTES:
                    raise limits.past_limit("too many parts")
                continue
            try:
                pending = pending[os.write(self.stdin, pending[:_CHUNK]) :]
            except BrokenPipeError:
                pending = pending[:0]
            if not pending:
                poller.unregister(self.stdin)
                self._close(self.stdin)
        raise limits.past_limit(f"more than can be parsed in {seconds:g} s")

    def stop(self) -> None:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM, signal.SIGINT})
        try:
            while self.descriptors:
                with contextlib.suppress(OSError):
                    os.close(self.descriptors.pop())
            if self.pid:
                with contextlib.suppress(OSError):
                    if os.waitpid(self.pid, os.WNOHANG)[0] == 0:
                        os.kill(self.pid, signal.SIGKILL)
                        os.waitpid(self.pid, 0)
            self.pid = 0
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _close(self, descriptor: int) -> None:
        self.descriptors.remove(descriptor)
        os.close(descriptor)

    def _limit_memory(self) -> None:
        if sys.platform == "linux":
            import resource

            with contextlib.suppress(OSError):
                resource.prlimit(self.pid, resource.RLIMIT_DATA, (limits.MAX_PARSER_BYTES,) * 2)


_waiting: list[_Parser] = []


def _disown() -> None:
    """A forked child that kept the pipe open would keep its parent's parser waiting."""
    while _waiting:
        parser = _waiting.pop()
        parser.pid = 0
        parser.stop()


os.register_at_fork(after_in_child=_disown)


def prestart() -> None:
    """Have a process waiting for the next text. It leaves by itself when its owner does."""
    if not _waiting:
        _waiting.append(_Parser())
        try:
            _waiting[0].start("bash")
        except (OSError, CpoError):
            _waiting.pop().stop()  # the next parse will report it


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
        try:
            output = _waiting[0].exchange(source)
        finally:
            _waiting.pop().stop()
        if output:
            return output
    parser = _Parser()
    try:
        parser.start(language)
        return parser.exchange(source)
    finally:
        parser.stop()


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
