"""Printing for all commands: wraps lines, escapes control characters and adds colour."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import IO, Any, NamedTuple

import click
import msgspec

from cpo_plugin.system.text import printable, shorten

# A JSON object, as `--json` prints it.
Json = dict[str, Any]

MIN_WIDTH = 40
MAX_WIDTH = 110
_COLUMN_GAP = 2
# A style is "title", "quiet", or a status word, which has its colour wherever it is printed.
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True},
    "quiet": {"dim": True},
    **{word: {"fg": "red"} for word in ("deny", "error", "fail", "invalid")},
    **{word: {"fg": "yellow"} for word in ("ask", "warning", "untrusted", "maybe", "skipped")},
    **{word: {"fg": "green"} for word in ("allow", "pass", "ok", "on", "trusted")},
    **{word: {"fg": "cyan"} for word in ("observed", "fired", "override")},
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Failure(click.ClickException):
    """The command could not do its job. The exit status is 1."""

    def show(self, file: IO[Any] | None = None) -> None:
        for line in _wrap(f"cpo: {self.message}", "", "  ", sys.stderr):
            click.echo(line, err=True)


class Misuse(Failure):
    """The command was called wrongly. The exit status is 2."""

    exit_code = 2


class Cell(NamedTuple):
    """A column of fixed width at the start of a row."""

    text: str
    width: int
    style: str = ""


def status_cell(status: str, width: int) -> Cell:
    """Return a cell that shows a status word, such as "ok" or "deny", in its own colour."""
    return Cell(status, width, style=status)


def is_interactive() -> bool:
    """Return whether a person is there to answer a question."""
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def width(stream: IO[str] | None = None) -> int:
    """Return the column at which to wrap. A pipe gets whole lines, so that grep finds them."""
    if stream is None:
        stream = sys.stdout
    if not stream.isatty() and "COLUMNS" not in os.environ:
        return sys.maxsize
    return max(MIN_WIDTH, min(MAX_WIDTH, shutil.get_terminal_size().columns))


def paint(text: str, style: str) -> str:
    """Return the text in a style, if colour is wanted. click strips it again for a pipe."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    if not text or style not in _STYLES:
        return text
    return click.style(text, **_STYLES[style])


def _wrap(text: str, first_indent: str, indent: str, stream: IO[str] | None = None) -> list[str]:
    """Split the text into printable lines. Paths and flags are never broken."""
    wrapper = textwrap.TextWrapper(
        width=max(width(stream), len(indent) + 20),
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    lines: list[str] = []
    for paragraph in printable(text).split("\n"):
        lines += wrapper.wrap(paragraph) or [""]
        wrapper.initial_indent = indent
    return lines


def say(text: str = "", indent: int = 0, style: str = "", hang: int = 0) -> None:
    """Print wrapped text. Lines after the first are indented by `hang` more."""
    for line in _wrap(text, " " * indent, " " * (indent + hang)):
        click.echo(paint(line, style))


def row(cells: Iterable[tuple[str, int, str]], text: str, indent: int = 0) -> None:
    """Print `Cell`s, then a text that wraps under itself.

    If a cell is wider than its column, the text starts on the next line.
    """
    first_line = " " * indent
    margin = " " * indent
    cells_fit = True
    for cell_text, column_width, style in cells:
        shown = one_line(cell_text)
        padding = max(0, column_width - len(shown)) + _COLUMN_GAP
        first_line += paint(shown, style) + " " * padding
        margin += " " * (column_width + _COLUMN_GAP)
        if len(shown) > column_width:
            cells_fit = False

    lines = []
    if text:
        lines = _wrap(text, margin, margin)
    if lines and cells_fit:
        first_line += lines.pop(0)[len(margin) :]
    click.echo("\n".join([first_line.rstrip(), *lines]))


def table(rows: Iterable[tuple[str, ...]], indent: int = 0, widest: int = 28) -> None:
    """Print aligned rows whose last column wraps. No other column grows past `widest`."""
    rows = list(rows)
    columns = list(zip(*rows, strict=True))
    widths = [_column_width(column, widest) for column in columns[:-1]]
    for *texts, last in rows:
        row(map(status_cell, texts, widths), last, indent)


def _column_width(texts: Iterable[str], widest: int) -> int:
    return max((len(text) for text in texts if len(text) <= widest), default=4)


def verbatim(text: str) -> None:
    """Print text without wrapping it."""
    click.echo(printable(text).rstrip("\n"))


def one_line(text: str) -> str:
    """Return the text as one printable line."""
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def clipped(text: str, used: int) -> str:
    """Return the text as one line, cut to fit beside `used` columns."""
    room = max(20, min(300, width() - used))
    return shorten(one_line(text[:1000]), room)


def print_json(report: Any) -> None:
    """Print a report as indented JSON."""
    click.echo(json.dumps(report, indent=2, default=_to_json))


def _to_json(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    return str(value)
