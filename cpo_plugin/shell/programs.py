"""What CPO knows of a program: a row of the built-in table, or a user's declaration."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Use = Literal["read", "create", "overwrite", "edit", "append", "delete"]


def _doc(text: str) -> Meta:
    return Meta(description=text)


class Program(Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """Declared as `[programs.NAME]`, or `[programs."NAME SUBCOMMAND"]`."""

    like: Annotated[str | None, _doc("Treat it as this other program.")] = None
    value_flags: Annotated[list[str], _doc("Flags that take a value.")] = []
    pair_flags: Annotated[list[str], _doc("Flags that take two values.")] = []
    attached_flags: Annotated[list[str], _doc("Flags whose value, if any, is attached.")] = []
    number_flags: Annotated[list[str], _doc("Flags that take a value only if it is a number.")] = []
    long_flags: Annotated[
        list[str],
        _doc("All its long flags, if it accepts them abbreviated. `--name=` takes a value."),
    ] = []
    negates: Annotated[bool, _doc("Each of `longFlags` has an opposite, with `--no-`.")] = False
    single_dash: Annotated[bool, _doc("`-name` is one flag, not a bundle of letters.")] = False
    skip: Annotated[int, _doc("Operands that come before the files or the wrapped command.")] = 0
    skip_flags: Annotated[list[str], _doc("Flags whose value replaces those operands.")] = []
    wraps: Annotated[
        Literal["command", "script"] | None,
        _doc("Its operands are a command to run, or are joined and run as shell text."),
    ] = None
    script_flags: Annotated[list[str], _doc("Flags whose value is shell text to run.")] = []
    chdir_flags: Annotated[list[str], _doc("Flags whose value is the folder to work in.")] = []
    remote: Annotated[bool, _doc("What it wraps runs on another machine or in a container.")] = (
        False
    )
    operands: Annotated[Use | None, _doc("What it does to the files that it is given.")] = None
    writes_last: Annotated[bool, _doc("The last of several files is its output.")] = False
    read_flags: Annotated[list[str], _doc("Flags whose value is a file it reads as input.")] = []
    load_flags: Annotated[list[str], _doc("Flags whose value is a file it reads privately.")] = []
    write_flags: Annotated[list[str], _doc("Flags whose value is a file it overwrites.")] = []
    edit_flags: Annotated[list[str], _doc("Flags that make it edit its operands in place.")] = []
    append_flags: Annotated[list[str], _doc("Flags that make it append, not overwrite.")] = []
    recursive: Annotated[bool, _doc("It always descends into folders.")] = False
    recursive_flags: Annotated[list[str], _doc("Flags that make it descend into folders.")] = []
    dry_run_flags: Annotated[list[str], _doc("Flags with which it changes and runs nothing.")] = []
    output: Annotated[
        Literal["content", "summary", "sent", "none"],
        _doc("Whether what it reads is printed, only summed up or used, or sent elsewhere."),
    ] = "content"
    prints: Annotated[str | None, _doc("A file whose content it prints unasked. Takes `~/`.")] = (
        None
    )
    print_flags: Annotated[list[str], _doc("If given, it prints that file only with these.")] = []
    quiet_flags: Annotated[list[str], _doc("Flags with which it prints no content.")] = []


class Entry:
    """A row, ready for use. `name` is the first of the names that share it."""

    __slots__ = ("long_names", "name", "row", "takes_value")

    def __init__(self, name: str, row: Program, inherited: frozenset[str] = frozenset()) -> None:
        self.name, self.row = name, row
        self.takes_value = inherited.union(
            row.value_flags,
            row.skip_flags,
            row.script_flags,
            row.chdir_flags,
            row.read_flags,
            row.load_flags,
            row.write_flags,
            (flag.removesuffix("=") for flag in row.long_flags if flag.endswith("=")),
        )
        self.long_names = _long_names(row)

    def spelled_out(self, flag: str) -> str:
        """The flag that an abbreviation stands for, as `--rec` does for `--recursive`.

        One that fits several flags stays as it is, since the program rejects it.
        """
        if flag in self.long_names or not flag.startswith("--"):
            return flag
        matches = [name for name in self.long_names if name.startswith(flag)]
        return matches[0] if len(matches) == 1 else flag


def _long_names(row: Program) -> frozenset[str]:
    """Every long flag of a program that accepts abbreviations. For any other, none."""
    if not row.long_flags:
        return frozenset()
    names = {flag.removesuffix("=") for flag in row.long_flags}
    if row.negates:
        names.update([_opposite(name) for name in names])
    for field in row.__struct_fields__:
        if field.endswith("_flags") and field != "long_flags":
            names.update(flag for flag in getattr(row, field) if flag.startswith("--"))
    return frozenset(names)


def _opposite(flag: str) -> str:
    if flag.startswith("--no-"):
        return "--" + flag.removeprefix("--no-")
    return "--no-" + flag.removeprefix("--")


UNLISTED = Entry("", Program())


class Programs:
    """The built-in table, with the user's declarations over it."""

    def __init__(self, declared: Mapping[str, Program]) -> None:
        self._declared = declared

    def find(self, name: str) -> Entry | None:
        """`name` is a program, or a program and its subcommands."""
        row = self._declared.get(name)
        if row is None:
            return _built_in(name) if name in _index() else None
        if row.like:
            other = self._declared.get(row.like)
            return Entry(row.like, other) if other else self.find_built_in(row.like)
        parent = self.find(name.rpartition(" ")[0]) if " " in name else None
        return Entry(name, row, parent.takes_value if parent else frozenset())

    @staticmethod
    def find_built_in(name: str) -> Entry | None:
        return _built_in(name) if name in _index() else None


def built_in() -> dict[str, Entry]:
    return {name: _built_in(name) for name in _index()}


@cache
def _index() -> dict[str, tuple[str, dict[str, Any]]]:
    from cpo_plugin.shell.table import files, git, runners, tools

    index = {}
    for names, fields in (files.ROWS | runners.ROWS | tools.ROWS | git.ROWS).items():
        group = names.split(",")
        index.update(dict.fromkeys(group, (group[0], fields)))
    return index


@cache
def _built_in(name: str) -> Entry:
    from cpo_plugin.shell.table.long_flags import COMMON, LONG_FLAGS

    first, fields = _index()[name]
    # Homebrew installs GNU's programs with a `g` in front.
    listed = [key for key in (name, name.removeprefix("g"), first) if key in LONG_FLAGS]
    if listed:
        fields = fields | {"long_flags": f"{LONG_FLAGS[listed[0]]} {COMMON}"}
    row = {key: value.split() if key.endswith("_flags") else value for key, value in fields.items()}
    program = first.rpartition(" ")[0]
    # git's own options are only valid before the subcommand, where `-c` and `-C` mean other things.
    inherits = program in _index() and program != "git"
    return Entry(first, Program(**row), _built_in(program).takes_value if inherits else frozenset())
