"""Looks a program up, in the user's declarations and then in the built-in table."""

from collections.abc import Mapping
from functools import cache

from msgspec.structs import replace

from cpo_plugin.shell.table import builtins, files, git, readers, runners, services, tools
from cpo_plugin.shell.table.long_flags import COMMON, LONG_FLAGS
from cpo_plugin.shell.table.row import Program as Program
from cpo_plugin.shell.table.row import Use as Use

_TABLES = (
    builtins.ROWS,
    files.ROWS,
    git.ROWS,
    readers.ROWS,
    runners.ROWS,
    services.ROWS,
    tools.ROWS,
)


class Entry:
    """A row, with the sets of flags that parsing needs worked out once."""

    __slots__ = ("long_names", "name", "row", "takes_value")

    def __init__(self, name: str, row: Program, inherited: frozenset[str] = frozenset()) -> None:
        """`name` is the row's own name. `inherited` are the value flags of the parent command."""
        self.name = name
        self.row = row
        self.takes_value = inherited | _value_flags(row)
        self.long_names = _long_names(row)

    def spelled_out(self, flag: str) -> str:
        """Return the flag that an abbreviation stands for, as `--rec` does for `--recursive`.

        One that fits several flags stays as it is, since the program rejects it.
        """
        if flag in self.long_names or not flag.startswith("--"):
            return flag
        matches = [name for name in self.long_names if name.startswith(flag)]
        if len(matches) == 1:
            return matches[0]
        return flag


def _value_flags(row: Program) -> frozenset[str]:
    """Collect every flag of a row that takes one value."""
    long_flags = [flag.removesuffix("=") for flag in row.long_flags if flag.endswith("=")]
    return frozenset(long_flags).union(
        row.value_flags,
        row.skip_flags,
        row.script_flags,
        row.chdir_flags,
        row.read_flags,
        row.load_flags,
        row.write_flags,
    )


def _long_names(row: Program) -> frozenset[str]:
    """Collect every long flag of a program that accepts abbreviations. Any other has none."""
    if not row.long_flags:
        return frozenset()
    names = {flag.removesuffix("=") for flag in row.long_flags}
    if row.negates:
        names |= {opposite_flag(name) for name in names}
    for field in row.__struct_fields__:
        if field.endswith("_flags") and field != "long_flags":
            names.update(flag for flag in getattr(row, field) if flag.startswith("--"))
    return frozenset(names)


def opposite_flag(flag: str) -> str:
    """Turn `--verify` into `--no-verify`, and the other way round."""
    if flag.startswith("--no-"):
        return "--" + flag.removeprefix("--no-")
    return "--no-" + flag.removeprefix("--")


# The entry for any program that has no row.
UNLISTED = Entry("", Program())


class Programs:
    """The built-in table, with the user's declarations over it."""

    def __init__(self, declared: Mapping[str, Program]) -> None:
        self._declared = declared

    def find(self, name: str) -> Entry | None:
        """Look up a program, or a program and its subcommands such as `uv run`."""
        row = self._declared.get(name)
        if row is None:
            return self.find_built_in(name)
        if row.like:
            return self._find_model(row.like)
        parent = None
        if " " in name:
            parent = self.find(_parent_name(name))
        if parent is None:
            return Entry(name, row)
        return Entry(name, row, parent.takes_value)

    def _find_model(self, name: str) -> Entry | None:
        """Look up the program that a `like` names. Its own `like` is not followed."""
        if name in self._declared:
            return Entry(name, self._declared[name])
        return self.find_built_in(name)

    @staticmethod
    def find_built_in(name: str) -> Entry | None:
        """Look up a program in the built-in table alone."""
        if name not in _index():
            return None
        return _built_in_entry(name)


def built_in() -> dict[str, Entry]:
    """Return the entry of every name in the built-in table."""
    return {name: _built_in_entry(name) for name in _index()}


def _parent_name(name: str) -> str:
    """Drop the last subcommand: `docker compose logs` gives `docker compose`."""
    return name.rpartition(" ")[0]


@cache
def _index() -> dict[str, tuple[str, Program]]:
    """Map each built-in name to its row's own name and its row."""
    index = {}
    for table in _TABLES:
        for key, row in table.items():
            names = key.split(", ")
            for name in names:
                index[name] = (names[0], row)
    return index


@cache
def _built_in_entry(name: str) -> Entry:
    """Build the entry for a name that is in the table."""
    row_name, row = _index()[name]
    long_flags = _listed_long_flags(name, row_name)
    if long_flags:
        row = replace(row, long_flags=long_flags)
    parent = _parent_name(row_name)
    # git's own options are only valid before the subcommand, where `-c` and `-C` mean other things.
    if parent not in _index() or parent == "git":
        return Entry(row_name, row)
    return Entry(row_name, row, _built_in_entry(parent).takes_value)


def _listed_long_flags(name: str, row_name: str) -> list[str]:
    """Find the flags that a program accepts abbreviated."""
    # Homebrew installs GNU's programs with a `g` in front.
    for key in (name, name.removeprefix("g"), row_name):
        if key in LONG_FLAGS:
            return LONG_FLAGS[key].split() + COMMON.split()
    return []
