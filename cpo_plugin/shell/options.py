"""An argument list, sorted into flags, their values and operands."""

from collections.abc import Iterable
from itertools import dropwhile

from cpo_plugin.shell.programs import Entry, Programs

_MAX_SUBCOMMANDS = 3


class Options:
    __slots__ = (
        "dashes",
        "entry",
        "flags",
        "maybe_values",
        "operands",
        "program",
        "subcommands",
        "values",
        "wrapped",
    )

    def __init__(self, entry: Entry) -> None:
        # The row of the program itself, and that of the subcommand if it has one.
        self.program = self.entry = entry
        self.flags: list[str] = []
        self.values: dict[str, list[str]] = {}
        self.subcommands: list[str] = []
        self.operands: list[str] = []
        # For a program not in the table: the operands that follow a flag, and may be its value.
        self.maybe_values: list[int] = []
        # The command that a wrapper runs, with its own arguments untouched.
        self.wrapped: list[str] = []
        # How many operands came before `--`.
        self.dashes: int | None = None

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def all_of(self, flags: Iterable[str]) -> list[str]:
        return [value for flag in flags for value in self.values.get(flag, ())]

    def value(self, *flags: str) -> str | None:
        values = self.all_of(flags)
        return values[-1] if values else None

    @property
    def skipped(self) -> int:
        row = self.entry.row
        return 0 if self.has(*row.skip_flags) else row.skip

    @property
    def files(self) -> list[str]:
        return self.operands[self.skipped :]

    @property
    def words(self) -> list[str]:
        command = dropwhile(lambda word: "=" in word and " " not in word, self.wrapped)
        inner = [word for word in command if not word.startswith("-")]
        return self.subcommands + self.operands + inner

    def add(self, flag: str, *values: str) -> None:
        self.flags.append(flag)
        if values:
            self.values.setdefault(flag, []).extend(values)


def parse_options(name: str, args: list[str], entry: Entry, programs: Programs) -> Options:
    options = Options(entry)
    # Its own subcommands first: `bundle` shares a row with `brew`, which has no `exec`.
    names = (name, entry.name or name)
    index = 0
    while index < len(args):
        arg = args[index]
        index += 1
        if arg == "--" and options.dashes is None:
            options.dashes = len(options.operands)
        elif options.dashes is None and len(arg) > 1 and arg[0] == "-":
            index += _take_flag(options, arg, args[index : index + 2])
        elif deeper := _subcommand(options, names, arg, programs):
            options.subcommands += [*options.operands, arg]
            options.entry, options.operands, names = deeper, [], (deeper.name, deeper.name)
        elif options.entry.row.wraps and (
            len(options.operands) >= options.skipped or options.dashes
        ):
            options.wrapped = args[index - 1 :]
            break
        else:
            before = args[index - 2] if index > 1 and options.dashes is None else ""
            if not entry.name and before.startswith("-") and "=" not in before:
                options.maybe_values.append(len(options.operands))
            options.operands.append(arg)
    return options


def _subcommand(
    options: Options, names: tuple[str, str], word: str, programs: Programs
) -> Entry | None:
    if len(options.operands) >= _MAX_SUBCOMMANDS - 1 or options.dashes is not None:
        return None
    rest = " ".join((*options.operands, word))
    return programs.find(f"{names[0]} {rest}") or programs.find(f"{names[1]} {rest}")


def _take_flag(options: Options, arg: str, following: list[str]) -> int:
    """Record one flag or bundle, and return how many of the `following` arguments it used."""
    row, takes_value = options.entry.row, options.entry.takes_value
    if arg[1] == "-" or row.single_dash or arg in takes_value or arg[1:].isdigit():
        flag, equals, value = arg.partition("=")
        flag = options.entry.spelled_out(flag)
        if equals:
            options.add(flag, value)
            return 0
        count = _value_count(options.entry, flag, following)
        options.add(flag, *following[:count])
        return count
    for position in range(1, len(arg)):
        flag, rest = "-" + arg[position], arg[position + 1 :]
        if not arg[position].isascii():
            break
        if rest and (flag in takes_value or flag in row.attached_flags):
            options.add(flag, rest.removeprefix("=") or rest)
            break
        if rest.isdecimal() and flag in row.number_flags:
            options.add(flag, rest)
            break
        if not rest and _value_count(options.entry, flag, following):
            options.add(flag, *following[:1])
            return 1
        options.add(flag)
    return 0


def _value_count(entry: Entry, flag: str, following: list[str]) -> int:
    if flag in entry.row.pair_flags:
        return 2
    if flag in entry.row.number_flags:
        # GNU and BSD disagree on whether it takes a value, so the next word decides.
        return int(bool(following) and following[0].isdecimal())
    return int(flag in entry.takes_value)
