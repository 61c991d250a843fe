"""A TOML file being checked: its data, the line of each key, and the faults found so far."""

import contextlib
import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Struct
from msgspec.structs import FieldInfo

from cpo_plugin.policy.links import FOREIGN_LINK, is_foreign_link
from cpo_plugin.policy.model import Fault, Source

Key = tuple[str | int, ...]
S = TypeVar("S", bound=Struct)

MAX_DEPTH = 40
_TOML_WORDS = {
    "object": "a table",
    "array": "a list",
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}
_ESCAPE_ERRORS = ("Unescaped '\\'", "Invalid hex value", "Escaped character")


class Invalid(Exception):
    """A mistake at the key being checked. `word` helps to find its line in a long value."""

    def __init__(self, message: str, word: str = "") -> None:
        super().__init__(message)
        self.word = word


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:100].lower(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def unknown(what: str, word: str, choices: Iterable[str]) -> Invalid:
    names = list(choices)
    if match := closest(word, names):
        hint = f'Did you mean "{match}"?'
    elif len(names) > 20:
        hint = "`cpo catalog` and `cpo list` show what there is."
    else:
        hint = f"Use one of: {', '.join(names)}." if names else "None is defined."
    return Invalid(f'unknown {what} "{word}". {hint}', word)


def convert(value: Any, to: Any, name: str) -> Any:
    try:
        return msgspec.convert(value, to)
    except msgspec.ValidationError as error:
        if isinstance(value, str) and (choices := _literals(to)):
            raise unknown(name, value, choices) from None
        text = re.sub(r"`([a-z |]+)`", _in_toml_words, str(error).replace(" | null", ""))
        raise Invalid(f"{name}: {text[0].lower()}{text[1:].replace('`$', f'`{name}')}.") from None


def _in_toml_words(match: re.Match[str]) -> str:
    names = match[1].split(" | ")
    return (
        " or ".join(_TOML_WORDS[n] for n in names) if set(names) <= set(_TOML_WORDS) else match[0]
    )


def _literals(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [str(choice) for choice in get_args(annotation)]
    return [choice for part in get_args(annotation) for choice in _literals(part)]


@cache
def _fields(struct: type[Struct]) -> dict[str, FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(struct)}


class Document:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.faults: list[Fault] = []
        self.text = ""
        self.data: dict[str, Any] = {}
        self._parse()

    @property
    def valid(self) -> bool:
        return all(fault.severity == "warning" for fault in self.faults)

    def _parse(self) -> None:
        content = self.source.content
        if content is None:
            self._report(1, self.source.problem)
            return
        if is_foreign_link(self.source.path, content):
            self._report(1, FOREIGN_LINK)
            return
        try:
            self.text = content.decode("utf-8-sig").replace("\r\n", "\n")
            data = tomllib.loads(self.text)
            _limit_depth(data, MAX_DEPTH)
            self.data = data
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            self._report(line, "the file is not UTF-8, as TOML must be. Save it as UTF-8.")
        except RecursionError:
            self._report(1, f"values nest more than {MAX_DEPTH} deep. Flatten them.")
        except ValueError as error:
            at = re.search(r"at line (\d+)", str(error))
            fix = "Correct the TOML there."
            if str(error).startswith(_ESCAPE_ERRORS):
                fix = "Put a regex in 'single quotes', where a backslash is plain text."
            line = int(at[1]) if at else self.text.rstrip().count("\n") + 1
            self._report(line, f"invalid TOML: {error}. {fix}")

    def _report(
        self, line: int, message: str, severity: Literal["error", "warning"] = "error"
    ) -> None:
        fault = Fault(self.source.path, line, message, severity)
        if fault not in self.faults:
            self.faults.append(fault)

    def warn(self, key: Key, message: str, word: str = "") -> None:
        self._report(self.line(key, word), message, "warning")

    @contextlib.contextmanager
    def at(self, key: Key) -> Iterator[None]:
        """Record an Invalid as a fault at `key` and go on, so that one run finds them all."""
        try:
            yield
        except Invalid as error:
            self._report(self.line(key, error.word), str(error))

    def read(self, key: Key, table: dict[str, Any], struct: type[S]) -> S | None:
        """Key by key. A bad optional key keeps its default; a bad required one gives None."""
        fields, values = _fields(struct), {}
        for name, value in table.items():
            with self.at((*key, name)):
                if name not in fields:
                    raise unknown("key", name, fields)
                values[fields[name].name] = convert(value, fields[name].type, name)
        missing = [name for name, f in fields.items() if f.required and f.name not in values]
        for name in missing:
            if name not in table:
                self._report(self.line(key), f'the key "{name}" is missing. Add it.')
        return None if missing else struct(**values)

    def line(self, key: Key, word: str = "") -> int:
        while key and key not in self._spans:
            key = key[:-1]
        first, last = self._spans.get(key, (0, 0))
        holding = (n for n in range(first, last + 1) if word and word in self._lines[n])
        return next(holding, first) + 1

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _spans(self) -> dict[Key, tuple[int, int]]:
        """tomllib keeps no positions, so parse the file again, one statement at a time."""
        spans: dict[Key, tuple[int, int]] = {}
        lengths: dict[Key, int] = {}
        table: Key = ()
        for first, last, parsed in _statements(self._lines):
            if self._lines[first].lstrip().startswith("["):
                table = _header_key(parsed, lengths)
                keys: Iterable[Key] = (table[:end] for end in range(1, len(table) + 1))
            else:
                keys = _keys(table, parsed)
            for key in keys:
                spans.setdefault(key, (first, last))
            # A list written one item to a line gives each item its own.
            rows = [
                n for n in range(first + 1, last + 1) if self._lines[n].lstrip().startswith("{")
            ]
            for name, items in parsed.items():
                if isinstance(items, list) and len(items) == len(rows):
                    for index, row in enumerate(rows):
                        spans[(*table, name, index)] = (row, row)
        return spans


def _statements(lines: list[str]) -> Iterator[tuple[int, int, dict[str, Any]]]:
    first = 0
    for last, line in enumerate(lines):
        if last > first and not re.search(r"""([\]}]|\"\"\"|''')\s*(#.*)?$""", line):
            continue
        with contextlib.suppress(tomllib.TOMLDecodeError):
            yield first, last, tomllib.loads("\n".join(lines[first : last + 1]))
            first = last + 1


def _header_key(parsed: Any, lengths: dict[Key, int]) -> Key:
    key: Key = ()
    while parsed and isinstance(parsed, dict):
        [(name, parsed)] = parsed.items()
        key = (*key, name)
        if isinstance(parsed, list):
            lengths[key] = lengths.get(key, 0) + 1
        if key in lengths:
            key = (*key, lengths[key] - 1)
    return key


def _keys(prefix: Key, table: dict[str, Any]) -> Iterator[Key]:
    for name, value in table.items():
        yield (*prefix, name)
        if isinstance(value, dict):
            yield from _keys((*prefix, name), value)


def _limit_depth(value: Any, room: int) -> None:
    if not room:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _limit_depth(item, room - 1)
