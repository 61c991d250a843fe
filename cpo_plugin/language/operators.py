"""The tests of `when`, such as `matches` and `gt`.

To add one, write a function with `@operator` here. It takes the operand and returns the check, and
its docstring is what users read in the reference.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, Literal

import msgspec
from msgspec import Struct

from cpo_plugin.events.call import Call
from cpo_plugin.language.code_patterns import Code, CodeTest
from cpo_plugin.language.globs import compile_glob, fits
from cpo_plugin.language.model import Glob
from cpo_plugin.language.text_globs import TextGlobs
from cpo_plugin.paths import wildcards
from cpo_plugin.paths.pure import is_absolute
from cpo_plugin.shell.command_pattern import CommandPattern, command_program
from cpo_plugin.shell.model import Command

# Whether a value passes a test.
Check = Callable[[Any, Call], bool]
Builder = Callable[[Any], Check]
Scalar = str | bool | int | float
# How an operand is read. That decides how it is checked at load (see `operands`), and how it
# compares with a file's name where case is ignored (see `path_matching`).
OperandSyntax = Literal["literal", "substring", "regex", "glob", "command"]

_REMEMBERED_PROGRAMS = 64


class Operator(Struct):
    """A declared test."""

    build: Builder
    # The type that its operand must have.
    operand: Any
    # The only type of value that it can pass, such as "text". None if there are several.
    on: str | None
    # Whether the check gets a list or table whole. If not, it passes if any item does.
    whole: bool
    syntax: OperandSyntax | None = None

    def check(self, operand: Any) -> Check:
        """Return the check of a value against this operand."""
        check_one = self.build(operand)
        if self.whole:
            return check_one

        def check_any(value: Any, call: Call) -> bool:
            if isinstance(value, list | dict):
                return any(check_one(leaf, call) for leaf in leaves(value))
            return check_one(value, call)

        return check_any


OPERATORS: dict[str, Operator] = {}


def operator(
    name: str,
    operand: Any,
    on: str | None = None,
    whole: bool = False,
    syntax: OperandSyntax | None = None,
) -> Callable[[Builder], Builder]:
    """Declare the decorated function as the test `name`. `Operator` describes the arguments."""

    def declare(build: Builder) -> Builder:
        OPERATORS[name] = Operator(build, operand, on, whole, syntax)
        return build

    return declare


@operator("eq", Scalar, syntax="literal")
def equals(wanted: Any) -> Check:
    """Equals this. A bare literal is short for it."""
    return lambda value, _: value is not None and _is_equal(value, wanted)


@operator("in", list[Scalar], syntax="literal")
def one_of(wanted: Any) -> Check:
    """Equals one of a list, or of the list at a path. A bare list is short for it."""
    items = listed(wanted)

    def check(value: Any, _: Call) -> bool:
        # `in` is quick and rules most values out, but it takes True for 1.
        return value in items and any(_is_equal(value, item) for item in items)

    return check


@operator("matches", str | list[str], on="text", syntax="regex")
def matches(patterns: Any) -> Check:
    """A regex, or one of a list, is found in it. Python's syntax; `(?i)` ignores case."""

    @cache
    def compiled() -> list[re.Pattern[str]]:
        # Not before a text is there to search: a new process spends more on this than on searching.
        return [re.compile(pattern) for pattern in listed(patterns)]

    return lambda value, _: isinstance(value, str) and any(it.search(value) for it in compiled())


@operator("glob", str | list[str], on="text", syntax="glob")
def glob(patterns: Any) -> Check:
    """The whole text fits a glob, or one of a list. `*` crosses slashes. A path in the project is
    also tried from the project's root."""
    globs = TextGlobs(listed(patterns))
    return lambda value, call: isinstance(value, str) and globs.match(value, call)


@operator("fits", str | list[str], on="text")
def fits_paths(patterns: Any) -> Check:
    """For an absolute path: these patterns cover it, as they would in `paths`."""

    def fits_from(folder: str, path: str, call: Call) -> bool:
        globs: list[Glob] = []
        for pattern in listed(patterns):
            globs += compile_glob(pattern, folder, True, call.environment)
        relative = call.seen_from(folder).relative(path)
        return fits(globs, path, relative, call.is_folder(path))

    def check(value: Any, call: Call) -> bool:
        if not isinstance(value, str) or not is_absolute(value):
            return False
        return any(fits_from(folder, value, call) for folder in call.project_folders)

    return check


@operator("contains", str | list[str], on="text", syntax="substring")
def contains(parts: Any) -> Check:
    """Holds this text, or one of a list."""
    wanted = listed(parts)
    return lambda value, _: isinstance(value, str) and any(part in value for part in wanted)


@operator("containsAll", str | list[str], on="text", whole=True)
def contains_all(parts: Any) -> Check:
    """Holds each of these. In a list, each must be an item; in a text or in a file's lines, a
    part."""
    wanted = [str(part) for part in listed(parts)]

    def check(value: Any, _: Call) -> bool:
        if parts is None or not isinstance(value, str | list):
            return False
        return all(part in value for part in wanted)

    return check


@operator("gt", float, on="number")
def greater(bound: Any) -> Check:
    """Is greater than this number."""
    return lambda value, _: _are_numbers(value, bound) and value > bound


@operator("ge", float, on="number")
def at_least(bound: Any) -> Check:
    """Is at least this number."""
    return lambda value, _: _are_numbers(value, bound) and value >= bound


@operator("lt", float, on="number")
def less(bound: Any) -> Check:
    """Is less than this number."""
    return lambda value, _: _are_numbers(value, bound) and value < bound


@operator("le", float, on="number")
def at_most(bound: Any) -> Check:
    """Is at most this number."""
    return lambda value, _: _are_numbers(value, bound) and value <= bound


@operator("exists", bool, whole=True)
def exists(wanted: Any) -> Check:
    """`true`: is neither null nor an empty list. `false`: the opposite."""

    def check(value: Any, _: Call) -> bool:
        is_there = value is not None and value != []
        return bool(is_there == wanted)

    return check


@operator("secret", bool, on="text", whole=True)
def secret(wanted: Any) -> Check:
    """`true`: holds a known secret value, a private key or a well-known token. `false`: none."""

    def check(value: Any, call: Call) -> bool:
        has_secret = bool(call.secrets.find("\n".join(texts_in(value))))
        return bool(has_secret == wanted)

    return check


@operator("is", str | list[str], whole=True, syntax="command")
def runs(patterns: Any) -> Check:
    """For `command` and lists of commands: the program and its leading positional words, whatever
    options come between, and flags that it must have. Or one of a list of such patterns. A word may
    be a glob. `when.command = "git push --force"` is short for it."""
    texts = [(command_program(text), text) for text in listed(patterns) if text.split()]

    @lru_cache(maxsize=_REMEMBERED_PROGRAMS)
    def patterns_for(program: str) -> list[CommandPattern]:
        fitting = (
            text
            for name, text in texts
            if name == program or ("*" in name and wildcards.matches(name, program))
        )
        return list(map(CommandPattern, fitting))

    def check(value: Any, call: Call) -> bool:
        if isinstance(value, list):
            return any(check(item, call) for item in value)
        if not isinstance(value, Command):
            return False
        return any(pattern.fits(value) for pattern in patterns_for(value.program))

    return check


@operator("code", str | CodeTest | list[str | CodeTest], whole=True)
def adds_code(operand: Any) -> Check:
    """For `data.code` only: the change adds code that fits an ast-grep pattern, or one of a list.
    `when.data.code = "print($$$)"` is short for it."""
    tests = code_tests(operand)
    return lambda value, _: isinstance(value, Code) and value.adds(tests)


def code_tests(operand: Any) -> list[CodeTest]:
    """Return the operand of `code` in its long form."""
    items = msgspec.convert(listed(operand), list[str | CodeTest])
    return [CodeTest(item) if isinstance(item, str) else item for item in items]


def leaves(value: Any) -> Iterator[Any]:
    """Yield all that nested lists and tables hold. Any other value is its own one leaf."""
    if isinstance(value, dict):
        for item in value.values():
            yield from leaves(item)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def texts_in(value: Any) -> list[str]:
    """Return each text in a value, however deep in its lists and tables."""
    return [leaf for leaf in leaves(value) if isinstance(leaf, str)]


def listed(value: Any) -> list[Any]:
    """Turn a key that takes one item or a list into a list. None gives an empty one."""
    if isinstance(value, list):
        return value
    if value is None:
        return []
    return [value]


def _is_equal(one: Any, other: Any) -> bool:
    """Compare as `==` does, except that true is not 1 and false is not 0."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _are_numbers(one: Any, other: Any) -> bool:
    if isinstance(one, bool) or isinstance(other, bool):
        return False
    return isinstance(one, int | float) and isinstance(other, int | float)
