"""Looks a program up, in the user's declarations and then in the shipped files."""

from collections.abc import Mapping
from functools import cache, cached_property

from msgspec.structs import replace

from cpo_plugin.programs import shipped
from cpo_plugin.programs.facts import Facts
from cpo_plugin.programs.format import MEANING_KEYS, Program, given_keys

# How many words a subcommand's name may have, as `compute instances list` has three.
_MAX_SUBCOMMAND_WORDS = 3
_ARGUMENT_KEYS = frozenset(Program.__struct_fields__) - {"also", *MEANING_KEYS}
# What a shipped program keeps though the user declares it anew.
_LASTING_KEYS = frozenset(
    {
        *("handler", "flags_before_subcommand", "flags_before_files", "same_shell"),
        *("takes_version", "copies_input", "shreds", "shred_flags", *MEANING_KEYS),
    }
)


class Entry:
    """A row, with the sets of flags that parsing needs worked out once."""

    def __init__(self, name: str, row: Program, inherited: frozenset[str] = frozenset()) -> None:
        """`name` is the row's own name. `inherited` are the value flags of the parent command."""
        self.name = name
        self.row = row
        self.takes_value = inherited | _value_flags(row)
        # The long flags that each version of the program added, as in `longFlagsByVersion`.
        self.versions: list[list[str]] = []

    def with_versions(self, name: str, versions: list[list[str]]) -> "Entry":
        """Make an entry that has these long flags in place of its row's."""
        with_value = {flag.rstrip("!=") for flags in versions for flag in flags if flag[-1] == "="}
        entry = Entry(name, self.row, self.takes_value | with_value)
        entry.versions = versions
        return entry

    @cached_property
    def _long_names_by_version(self) -> list[set[str]]:
        if self.versions:
            return [_accepted_names(flags) for flags in self.versions]
        return [_long_names(self.row)]

    def spelled_out(self, flag: str) -> str:
        """Return the flag that an abbreviation stands for, as `--rec` does for `--recursive`.

        One that fits several flags stays as it is, since the program rejects it. The oldest version
        that knows it decides: a newer one may find it ambiguous, but then does nothing.
        """
        if not flag.startswith("--") or any(flag in it for it in self._long_names_by_version):
            return flag
        for names in self._long_names_by_version:
            matches = [name for name in names if name.startswith(flag)]
            if matches:
                return matches[0] if len(matches) == 1 else flag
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


def _long_names(row: Program) -> set[str]:
    """Collect every long flag of a program that accepts abbreviations. Any other has none."""
    if not row.long_flags:
        return set()
    names = {flag.removesuffix("=") for flag in row.long_flags}
    if row.negates:
        names |= {_opposite_flag(name) for name in names}
    for key, value in given_keys(row).items():
        if key.endswith("_flags") and key != "long_flags":
            names.update(flag for flag in value if flag.startswith("--"))
    return names | {"--help", "--version"}


def _accepted_names(flags: list[str]) -> set[str]:
    """Turn flags as the table marks them into the names that git accepts, opposites included."""
    names = set()
    for flag in flags:
        name = flag.rstrip("!=")
        names.add(name)
        if "!" not in flag:
            names.add(_opposite_flag(name))
    return names


def _opposite_flag(flag: str) -> str:
    """Turn `--verify` into `--no-verify`, and the other way round."""
    if flag.startswith("--no-"):
        return "--" + flag.removeprefix("--no-")
    return "--no-" + flag.removeprefix("--")


# The entry for any program that has no row.
UNLISTED = Entry("", Program())


class Programs:
    """The shipped tables, with the user's declarations over them."""

    def __init__(self, declared: Mapping[str, Program]) -> None:
        # By each name: the table's own name, and the table.
        self._declared: dict[str, tuple[str, Program]] = {}
        # By each alias, such as `npm i`: the subcommand's words.
        self._aliases: dict[str, list[str]] = {}
        for own_name, table in declared.items():
            self._declared[own_name] = _over_shipped(own_name, table)
            for name in table.also:
                self._declared.setdefault(name, self._declared[own_name])
            self._aliases |= shipped.aliases_in(own_name, table)
        self._entries: dict[str, Entry] = {}
        self._facts: dict[tuple[str, ...], Facts] = {}

    def table(self, name: str) -> tuple[str, Program] | None:
        """Return the table of a program or of a subcommand such as `uv run`, with its own name.

        For one that is `like` another, that is the other's name.
        """
        found = self._declared.get(name) or shipped.table(name)
        if found is None or not found[1].like:
            return found
        like = found[1].like
        model = self._declared.get(like)
        if model is None or model[1].like:
            model = without_declarations().table(like)
        if model is None:
            return None
        own_keys = given_keys(found[1]) | {"like": None, "aliases": found[1].aliases}
        return model[0], replace(model[1], **own_keys)

    def find(self, name: str) -> Entry | None:
        """Return how a program or a subcommand sorts its arguments, if its table says that."""
        if name in self._entries:
            return self._entries[name]
        found = self.table(name)
        if found is None or _gives_only_meaning(found[1]):
            return None
        own_name, row = found
        parent = self._parent_of(own_name)
        if parent is None or parent.row.flags_before_subcommand:
            self._entries[name] = Entry(own_name, row)
        else:
            self._entries[name] = Entry(own_name, row, parent.takes_value)
        return self._entries[name]

    def _parent_of(self, name: str) -> Entry | None:
        """Find the nearest command above a subcommand, whose value flags it has too."""
        while " " in name:
            name = name.rpartition(" ")[0]
            parent = self.find(name)
            if parent:
                return parent
        return None

    def facts(self, program: str, words: list[str]) -> tuple[Facts, list[str]]:
        """Return what is known of a command, and its words as the tables spell them."""
        found = self.table(program)
        if found is None:
            program = without_version(program)
            found = self.table(program)
        families = [program]
        if found:
            families.append(found[0])
            words = self._canonical(families, found[1], words)
        else:
            words = self._without_alias(families, words)

        names = [program] if found else []
        for count in range(1, min(len(words), _MAX_SUBCOMMAND_WORDS) + 1):
            candidates = (" ".join([family, *words[:count]]) for family in families)
            name = next(filter(self.table, candidates), None)
            if name:
                names.append(name)
        return self._facts_of(tuple(names)), words

    def _canonical(self, families: list[str], table: Program, words: list[str]) -> list[str]:
        """Drop a toolchain's selector, replace an alias, and put in the implied subcommand."""
        if table.selector and words and words[0].startswith(table.selector):
            words = words[1:]
        words = self._without_alias(families, words)
        implied = table.default_subcommand
        if implied and words and words[0] not in (implied, *table.subcommands):
            return [implied, *words]
        return words

    def _without_alias(self, families: list[str], words: list[str]) -> list[str]:
        for count in range(min(len(words), _MAX_SUBCOMMAND_WORDS), 0, -1):
            for family in families:
                name = " ".join([family, *words[:count]])
                meant = self._aliases.get(name) or shipped.alias(name)
                if meant:
                    return meant + words[count:]
        return words

    def _facts_of(self, names: tuple[str, ...]) -> Facts:
        if names not in self._facts:
            tables = {}
            for name in names:
                found = self.table(name)
                if found:
                    tables[name.count(" ")] = found[1]
            self._facts[names] = Facts(tables)
        return self._facts[names]


@cache
def without_declarations() -> Programs:
    """Return the shipped programs alone. All calls share them, so each table is prepared once."""
    return Programs({})


def without_version(program: str) -> str:
    """Turn `python3.12` into `python`."""
    return program.rstrip("0123456789.")


def _over_shipped(name: str, table: Program) -> tuple[str, Program]:
    """Lay a user's table over the shipped one of its name, if there is one.

    A table that says how arguments are read replaces all of that. The meanings only add up.
    """
    found = without_declarations().table(name)
    if found is None or table.like:
        return name, table
    own_name, model = found
    keys = given_keys(model)
    if not _gives_only_meaning(table):
        keys = {key: value for key, value in keys.items() if key in _LASTING_KEYS}
    for key, value in given_keys(table).items():
        adds_up = key in MEANING_KEYS and isinstance(value, list)
        keys[key] = keys.get(key, []) + value if adds_up else value
    return own_name, Program(**keys)


def _gives_only_meaning(table: Program) -> bool:
    keys = given_keys(table).keys() - {"also"}
    return bool(keys) and _ARGUMENT_KEYS.isdisjoint(keys)
