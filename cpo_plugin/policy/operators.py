"""The tests of `when`. To add one, write a decorated function here."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from cpo_plugin.events.call import Call
from cpo_plugin.shell.model import Command
from cpo_plugin.system.text import token_pattern

Check = Callable[[Any, Call], bool]
Scalar = str | bool | int | float


class Operator(Struct):
    """`build` turns an operand into a check; its docstring is the description."""

    build: Callable[[Any], Check]
    operand: Any
    # The type of value it can pass on, if only one.
    on: str | None
    # Whether the check gets a list or table whole, not item by item.
    whole: bool

    def check(self, operand: Any) -> Check:
        check = self.build(operand)
        if self.whole:
            return check
        return lambda value, call: (
            any(check(leaf, call) for leaf in leaves(value))
            if isinstance(value, list | dict)
            else check(value, call)
        )


OPERATORS: dict[str, Operator] = {}

Builder = Callable[[Any], Check]


def operator(
    name: str, operand: Any, on: str | None = None, whole: bool = False
) -> Callable[[Builder], Builder]:
    def declare(build: Builder) -> Builder:
        OPERATORS[name] = Operator(build, operand, on, whole)
        return build

    return declare


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _same(one: Any, other: Any) -> bool:
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@operator("eq", Scalar)
def equals(wanted: Any) -> Check:
    """Equals this. A bare literal is short for it."""
    return lambda value, _: value is not None and _same(value, wanted)


@operator("in", list[Scalar])
def one_of(wanted: Any) -> Check:
    """Equals one of a list, or of the list at a path. A bare list is short for it."""
    items = listed(wanted)
    return lambda value, _: value in items and any(_same(value, item) for item in items)


@operator("matches", str | list[str], on="text")
def matches(patterns: Any) -> Check:
    """A regex, or one of a list, is found in it. Python's syntax; `(?i)` ignores case."""
    searches = [re.compile(pattern).search for pattern in listed(patterns)]
    if len(searches) == 1:
        [search] = searches
        return lambda value, _: isinstance(value, str) and search(value) is not None
    return lambda value, _: isinstance(value, str) and any(search(value) for search in searches)


@operator("glob", str | list[str], on="text")
def glob(patterns: Any) -> Check:
    """The whole text fits a glob, or one of a list. `*` crosses slashes. A path in the project is
    also tried from the project's root."""
    from cpo_plugin.policy.path_matching import text_glob

    return text_glob(listed(patterns))


@operator("fits", str | list[str], on="text")
def fits_paths(patterns: Any) -> Check:
    """For an absolute path: these patterns cover it, as they would in `paths`."""
    from cpo_plugin.policy.globs import compile_glob, fits

    def check(value: Any, call: Call) -> bool:
        if not isinstance(value, str) or not value.startswith("/"):
            return False
        for folder in call.project_folders:
            globs = [
                glob
                for text in listed(patterns)
                for glob in compile_glob(text, folder, True, call.environment)
            ]
            if fits(globs, value, call.seen_from(folder).relative(value), call.is_folder(value)):
                return True
        return False

    return check


@operator("contains", str | list[str], on="text")
def contains(parts: Any) -> Check:
    """Holds this text, or one of a list."""
    wanted = listed(parts)
    return lambda value, _: isinstance(value, str) and any(part in value for part in wanted)


@operator("gt", float, on="number")
def greater(bound: Any) -> Check:
    """Is greater than this number."""
    return lambda value, _: _is_number(value) and _is_number(bound) and value > bound


@operator("ge", float, on="number")
def at_least(bound: Any) -> Check:
    """Is at least this number."""
    return lambda value, _: _is_number(value) and _is_number(bound) and value >= bound


@operator("lt", float, on="number")
def less(bound: Any) -> Check:
    """Is less than this number."""
    return lambda value, _: _is_number(value) and _is_number(bound) and value < bound


@operator("le", float, on="number")
def at_most(bound: Any) -> Check:
    """Is at most this number."""
    return lambda value, _: _is_number(value) and _is_number(bound) and value <= bound


@operator("exists", bool, whole=True)
def exists(wanted: Any) -> Check:
    """`true`: is neither null nor an empty list. `false`: the opposite."""
    return lambda value, _: (value is not None and value != []) == wanted


@operator("secret", bool, on="text", whole=True)
def secret(wanted: Any) -> Check:
    """`true`: holds a private key or a well-known kind of token. `false`: holds none."""
    return lambda value, _: (
        wanted
        == any(isinstance(leaf, str) and token_pattern().search(leaf) for leaf in leaves(value))
    )


@operator("is", str | list[str], whole=True)
def runs(forms: Any) -> Check:
    """For `command` only: the program and its leading positional words, whatever options come
    between, or one of a list. A word may be a glob. `when.command = "git push"` is short for it."""
    wanted = [words for words in map(command_words, listed(forms)) if words]
    return lambda command, _: isinstance(command, Command) and any(map(command.begins_with, wanted))


def command_words(form: str) -> list[str]:
    words = form.split()
    return [os.path.basename(word) for word in words[:1]] + words[1:]
