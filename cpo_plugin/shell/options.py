"""Sorts an argument list into subcommands, flags, their values and operands."""

from collections.abc import Iterable
from itertools import dropwhile

from msgspec import Struct

from cpo_plugin.programs.lookup import Entry, Programs

# How many words a subcommand's name may add to its parent's, as `ssh console` does to `fly`.
_MAX_SUBCOMMAND_WORDS = 2


class Options(Struct, eq=False):
    """The arguments of one command, as its program reads them."""

    # The entry of the program itself.
    program: Entry
    # The entry of its deepest subcommand that has a row, or else the program's.
    entry: Entry
    subcommands: list[str] = []
    # One for each flag given, in order. `-rf` is two.
    flags: list[str] = []
    values: dict[str, list[str]] = {}
    operands: list[str] = []
    # For a program with no row: the positions of the operands that may be a flag's value.
    maybe_values: list[int] = []
    # The command that a wrapper runs, with its own arguments untouched.
    wrapped: list[str] = []
    # How many operands came before `--`. None if there is no `--`.
    dashes: int | None = None

    def has(self, *flags: str) -> bool:
        """Tell whether any of these flags was given."""
        return any(flag in self.flags for flag in flags)

    def all_of(self, flags: Iterable[str]) -> list[str]:
        """List every value that was given to any of these flags."""
        found: list[str] = []
        for flag in flags:
            found += self.values.get(flag, ())
        return found

    def value(self, *flags: str) -> str | None:
        """Return the last value of these flags, or None if there is none."""
        values = self.all_of(flags)
        if not values:
            return None
        return values[-1]

    def operand(self, position: int, default: str = "") -> str:
        """Return the operand at this position, or `default` if there are too few."""
        if position < len(self.operands):
            return self.operands[position]
        return default

    @property
    def skipped(self) -> int:
        """How many operands come before the files, as grep's pattern does."""
        row = self.entry.row
        if self.has(*row.skip_flags):
            return 0
        return row.skip

    @property
    def files(self) -> list[str]:
        """The operands that name files."""
        return self.operands[self.skipped :]

    @property
    def recursive(self) -> bool:
        """Whether the row says that this command descends into folders."""
        row = self.entry.row
        return row.recursive or self.has(*row.recursive_flags)

    @property
    def words(self) -> list[str]:
        """All that is neither a flag nor a flag's value, including the wrapped command's words."""
        command = dropwhile(_is_assignment, self.wrapped)
        wrapped_words = [word for word in command if not word.startswith("-")]
        return self.subcommands + self.operands + wrapped_words

    def add(self, flag: str, *values: str) -> None:
        """Record a flag and its values."""
        self.flags.append(flag)
        if values:
            self.values.setdefault(flag, []).extend(values)


def _is_assignment(word: str) -> bool:
    return "=" in word and " " not in word


def parse_options(name: str, args: list[str], entry: Entry, programs: Programs) -> Options:
    """Sort the arguments of the program `name`, whose row is in `entry`."""
    options = Options(program=entry, entry=entry)
    # Its own subcommands come first: `bundle` shares a row with `brew`, which has no `exec`.
    parents = [name]
    if entry.name and entry.name != name:
        parents.append(entry.name)
    index = 0
    while index < len(args):
        arg = args[index]
        index += 1
        if options.dashes is None:
            if arg == "--":
                options.dashes = len(options.operands)
                continue
            if len(arg) > 1 and arg[0] == "-":
                index += _take_flags(options, arg, args[index : index + 2])
                continue
            if _enter_subcommand(options, parents, arg, programs):
                parents = [options.entry.name]
                continue
        if _wrapped_command_starts(options):
            options.wrapped = args[index - 1 :]
            break
        if index > 1 and _may_take_value(options, args[index - 2]):
            options.maybe_values.append(len(options.operands))
        options.operands.append(arg)
    return options


def _enter_subcommand(options: Options, parents: list[str], word: str, programs: Programs) -> bool:
    """Switch to the subcommand that the operands so far and `word` name, if it has a row."""
    if len(options.operands) >= _MAX_SUBCOMMAND_WORDS:
        return False
    words = [*options.operands, word]
    subcommand = " ".join(words)
    for parent in parents:
        entry = programs.find(f"{parent} {subcommand}")
        if entry is not None:
            options.entry = entry
            options.subcommands += words
            options.operands = []
            return True
    return False


def _wrapped_command_starts(options: Options) -> bool:
    """Tell whether the next operand is the first word of the command that a wrapper runs."""
    if not options.entry.row.wraps:
        return False
    return bool(options.dashes) or len(options.operands) >= options.skipped


def _may_take_value(options: Options, arg: str) -> bool:
    """Tell whether `arg` is a flag that may take the next word, since the program has no row."""
    if options.program.name or options.dashes is not None:
        return False
    return arg.startswith("-") and "=" not in arg


def _take_flags(options: Options, arg: str, following: list[str]) -> int:
    """Record the flags in `arg`, and return how many of the `following` arguments they use."""
    entry = options.entry
    if arg[1] == "-" or entry.row.single_dash or arg in entry.takes_value or arg[1:].isdigit():
        return _take_one_flag(options, arg, following)
    return _take_bundle(options, arg, following)


def _take_one_flag(options: Options, arg: str, following: list[str]) -> int:
    """Record `--name`, `--name=VALUE` or `--name VALUE`."""
    written, equals, value = arg.partition("=")
    flag = options.entry.spelled_out(written)
    if equals:
        options.add(flag, value)
        return 0
    count = _value_count(options.entry, flag, following)
    options.add(flag, *following[:count])
    return count


def _take_bundle(options: Options, arg: str, following: list[str]) -> int:
    """Record a bundle of letters such as `-rf`. The first that takes a value ends it."""
    entry = options.entry
    for position in range(1, len(arg)):
        letter = arg[position]
        if not letter.isascii():
            break
        flag = "-" + letter
        rest = arg[position + 1 :]
        if rest and (flag in entry.takes_value or flag in entry.row.attached_flags):
            if rest != "=":
                rest = rest.removeprefix("=")
            options.add(flag, rest)
            break
        if rest.isdecimal() and flag in entry.row.number_flags:
            options.add(flag, rest)
            break
        if not rest and _value_count(entry, flag, following):
            options.add(flag, *following[:1])
            return 1
        options.add(flag)
    return 0


def _value_count(entry: Entry, flag: str, following: list[str]) -> int:
    """Count how many of the `following` arguments are values of `flag`."""
    if flag in entry.row.pair_flags:
        return 2
    if flag in entry.row.number_flags:
        # GNU and BSD disagree on whether it takes a value, so the next word decides.
        takes_value = bool(following) and following[0].isdecimal()
    else:
        takes_value = flag in entry.takes_value
    return int(takes_value)


def split_before(args: list[str], markers: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Split a list before the first of these markers. With none, the second part is empty."""
    for position, arg in enumerate(args):
        if arg in markers:
            return args[:position], args[position:]
    return args[:], []
