"""All that the commands print goes through here: wrapped, harmless, and in colour on a terminal."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import IO, Any

import click
import msgspec

from cpo_plugin.system import places
from cpo_plugin.system.files import within
from cpo_plugin.system.text import printable, shorten

MAX_WIDTH = 110
_WORDS_BY_COLOUR = {
    "red": "deny error fail invalid",
    "yellow": "ask warning untrusted maybe skipped",
    "green": "allow pass ok on trusted",
    "cyan": "observed fired override",
}
_STYLES: dict[str, dict[str, Any]] = {"title": {"bold": True}, "quiet": {"dim": True}} | {
    word: {"fg": colour} for colour, words in _WORDS_BY_COLOUR.items() for word in words.split()
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Failure(click.ClickException):
    def show(self, file: IO[Any] | None = None) -> None:
        for line in _wrapped(f"cpo: {self.message}", "", "  ", sys.stderr):
            click.echo(line, err=True)


class Misuse(Failure):
    exit_code = 2


def is_interactive() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def width(stream: IO[str] | None = None) -> int:
    """A pipe gets whole lines, so that grep finds them."""
    if not (stream or sys.stdout).isatty() and "COLUMNS" not in os.environ:
        return sys.maxsize
    return max(40, min(MAX_WIDTH, shutil.get_terminal_size().columns))


def paint(text: str, style: str) -> str:
    """`style` is title, quiet or a word such as deny. click strips colour from a pipe."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain or style not in _STYLES else click.style(text, **_STYLES[style])


def _wrapped(text: str, first: str, rest: str, stream: IO[str] | None = None) -> list[str]:
    lines: list[str] = []
    for line in printable(text).split("\n"):
        lines += textwrap.wrap(
            line,
            max(width(stream), len(rest) + 20),
            initial_indent=rest if lines else first,
            subsequent_indent=rest,
            break_long_words=False,
            break_on_hyphens=False,
        ) or [""]
    return lines


def say(text: str = "", indent: int = 0, style: str = "", hang: int = 0) -> None:
    for line in _wrapped(text, " " * indent, " " * (indent + hang)):
        click.echo(paint(line, style) if line else "")


def row(cells: Iterable[tuple[str, int, str]], text: str, indent: int = 0) -> None:
    """Cells of (text, width, style), then a text that wraps under itself."""
    shown = [(flat(cell), room, style) for cell, room, style in cells]
    margin = " " * (indent + sum(room + 2 for _, room, _ in shown))
    start = " " * indent + "".join(
        paint(cell, style) + " " * max(2, room + 2 - len(cell)) for cell, room, style in shown
    )
    lines = _wrapped(text, margin, margin) if text else []
    if lines and all(len(cell) <= room for cell, room, _ in shown):
        start += lines.pop(0)[len(margin) :]
    click.echo("\n".join([start.rstrip(), *lines]))


def table(rows: Iterable[tuple[str, ...]], indent: int = 0, widest: int = 28) -> None:
    """The last column wraps. A cell that is a word such as deny or on takes that word's colour."""
    rows = list(rows)
    columns = list(zip(*rows, strict=True))[:-1]
    widths = [max((len(c) for c in cells if len(c) <= widest), default=4) for cells in columns]
    for *cells, text in rows:
        row(zip(cells, widths, cells, strict=True), text, indent)


def verbatim(text: str) -> None:
    click.echo(printable(text).rstrip("\n"))


def flat(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def clipped(text: str, used: int) -> str:
    """One line that fits beside `used` columns."""
    return shorten(flat(text[:1000]), max(20, min(300, width() - used)))


def count(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("cy") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def short(path: str) -> str:
    """From the working folder if it lies there, else from home."""
    here, home = os.getcwd(), places.home()
    if within(path, here) and path != here and here not in (home, os.sep):
        return os.path.relpath(path, here)
    return f"~{path[len(home) :]}" if home != os.sep and within(path, home) else path


def print_json(report: Any) -> None:
    click.echo(json.dumps(report, indent=2, default=_builtin))


def _builtin(value: Any) -> Any:
    return msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else str(value)
