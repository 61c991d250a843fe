"""The format of a row: what a program does with its arguments."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

# What a program does to a file that it is given.
Use = Literal["read", "create", "overwrite", "edit", "append", "delete"]


def _doc(text: str) -> Meta:
    """Describe a field, for the schema and the reference."""
    return Meta(description=text)


class Program(Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """Declared as `[programs.NAME]`, or `[programs."NAME SUBCOMMAND"]`."""

    like: Annotated[str | None, _doc("Treat it as this other program.")] = None

    # How its arguments are read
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

    # What it runs
    wraps: Annotated[
        Literal["command", "script"] | None,
        _doc("Its operands are a command to run, or are joined and run as shell text."),
    ] = None
    script_flags: Annotated[list[str], _doc("Flags whose value is shell text to run.")] = []
    chdir_flags: Annotated[list[str], _doc("Flags whose value is the folder to work in.")] = []
    remote: Annotated[
        bool,
        _doc("What it wraps runs on another machine or in a container."),
    ] = False

    # What it does to files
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

    # What it prints
    output: Annotated[
        Literal["content", "summary", "sent", "none"],
        _doc("Whether what it reads is printed, only summed up or used, or sent elsewhere."),
    ] = "content"
    prints: Annotated[
        str | None,
        _doc("A file whose content it prints unasked. Takes `~/`."),
    ] = None
    print_flags: Annotated[list[str], _doc("If given, it prints that file only with these.")] = []
    quiet_flags: Annotated[list[str], _doc("Flags with which it prints no content.")] = []


def flags(text: str) -> list[str]:
    """Make a row's list of flags from one text, in which spaces separate them."""
    return text.split()
