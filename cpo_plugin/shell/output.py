"""What a command prints, as far as that can be told."""

from collections.abc import Callable, Iterable

from cpo_plugin.shell.limits import MAX_CHARACTERS
from cpo_plugin.shell.model import Access
from cpo_plugin.shell.unknowns import OPAQUE, known, unknown_text

Part = str | Callable[[], str]


class Output:
    """A part that needs the disk or git is a function, called only if something consumes it."""

    __slots__ = ("absent_if", "is_test", "parts", "reads", "truth")

    def __init__(self, *parts: Part, reads: Iterable[Access] = ()) -> None:
        self.parts = list(parts)
        # The files whose content flows in it.
        self.reads = list(reads)
        # What a test's exit status tells: its answer, and a path that is absent on each answer.
        self.is_test = False
        self.truth: bool | None = None
        self.absent_if: dict[bool, str] = {}

    def extend(self, other: "Output") -> None:
        self.parts += other.parts
        self.reads += other.reads
        self.is_test, self.truth, self.absent_if = other.is_test, other.truth, other.absent_if

    def negate(self) -> None:
        self.truth = None if self.truth is None else not self.truth
        self.absent_if = {not answer: path for answer, path in self.absent_if.items()}

    def text(self) -> str:
        texts = [part if isinstance(part, str) else part() for part in self.parts]
        self.parts = ["".join(texts) if sum(map(len, texts)) <= MAX_CHARACTERS else OPAQUE]
        return str(self.parts[0])

    def literal(self) -> str | None:
        """The text, if it is spelled out in the command itself."""
        if all(isinstance(part, str) and part != OPAQUE for part in self.parts):
            return self.text()
        return None

    def lines(self) -> list[str]:
        lines = self.text().replace("\0", "\n").split("\n")
        return [line if known(line) else line.replace(OPAQUE, ITEM) for line in lines if line]

    def show(self) -> None:
        for access in self.reads:
            access.shown = True


# One of the lines of such an output.
ITEM = unknown_text("…", filled=True)
# Stands in for an empty list, so that a loop's body is still seen. It names no file.
NO_ITEM = unknown_text("<no names>", filled=True)


def opaque(reads: Iterable[Access] = ()) -> Output:
    return Output(OPAQUE, reads=reads)


def listing(names: Callable[[], Iterable[str] | None]) -> Output:
    def text() -> str:
        found = names()
        return OPAQUE if found is None else "".join(name + "\n" for name in found)

    return Output(text)
