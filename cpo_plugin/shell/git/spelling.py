"""A subcommand's options as git reads them, so that a policy sees each flag's full name."""

from cpo_plugin.shell.git.long_options import LONG_OPTIONS
from cpo_plugin.shell.options import Options
from cpo_plugin.shell.programs import Entry

# By the flag that comes later: the flags that it takes back.
_TAKEN_BACK = {"--no-dry-run": ("--dry-run", "-n"), "--verify": ("--no-verify",)}


class Subcommand(Entry):
    """A row of the table, with the long options that each version of git has."""

    __slots__ = ("_versions",)

    def __init__(self, entry: Entry, lists: tuple[str, ...]) -> None:
        options = [words.split() for words in lists]
        with_value = {
            flag.rstrip("!=") for flags in options for flag in flags if flag.endswith("=")
        }
        super().__init__(entry.name or "git", entry.row, entry.takes_value | with_value)
        self._versions = options

    def spelled_out(self, flag: str) -> str:
        """What the oldest git that knows the abbreviation takes it for.

        A newer git may find it ambiguous, but then does nothing.
        """
        versions = [_names(flags) for flags in self._versions]
        if not flag.startswith("--") or any(flag in names for names in versions):
            return flag
        for names in versions:
            matches = [name for name in names if name.startswith(flag)]
            if matches:
                return matches[0] if len(matches) == 1 else flag
        return flag


def with_long_options(entry: Entry, name: str, args: list[str]) -> Entry:
    """The entry for `git NAME ARGS`, able to spell out abbreviations."""
    action = "".join(args[:1])
    if name == "stash" and action.startswith("-"):
        action = "push"
    lists = LONG_OPTIONS.get(f"{name} {action}") or LONG_OPTIONS.get(name)
    return Subcommand(entry, lists) if lists else entry


def drop_taken_back(name: str, options: Options) -> None:
    """In `--dry-run --no-dry-run`, the last one counts."""
    for later, earlier in _TAKEN_BACK.items():
        if later in options.flags:
            cut = options.flags.index(later)
            # `git commit -n` skips the hooks and is no dry run.
            gone = earlier[:1] if name == "commit" else earlier
            kept = [flag for flag in options.flags[:cut] if flag not in gone]
            options.flags = kept + options.flags[cut:]


def _names(flags: list[str]) -> set[str]:
    opposites = {_opposite(flag.rstrip("=")) for flag in flags if "!" not in flag}
    return opposites | {flag.rstrip("!=") for flag in flags}


def _opposite(flag: str) -> str:
    if flag.startswith("--no-"):
        return "--" + flag.removeprefix("--no-")
    return "--no-" + flag.removeprefix("--")
