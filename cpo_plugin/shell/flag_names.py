"""Puts a command's flags under their long names, and tells whether it only rehearses."""

from functools import cache

from cpo_plugin.shell.model import Command
from cpo_plugin.shell.table.short_flags import SHORT_FLAGS

_MAX_SUBCOMMANDS = 2
_HELP_FLAGS = frozenset({"--help", "-help", "-WhatIf"})
_REHEARSAL_FLAGS = frozenset({"--dry-run", "-dry-run", "--dryrun"})
_H_IS_HELP = """
    az borg cdk doctl fly flyctl gcloud glab helm heroku kubectl lefthook netlify pre-commit prisma
    rclone restic supabase terraform terragrunt tofu velero vercel wrangler
"""
_OWN_REHEARSAL_FLAGS = {
    "ansible-playbook": ("--check", "--syntax-check"),
    "apt": ("--simulate",),
    "apt-get": ("--simulate",),
    "aws": ("--generate-cli-skeleton",),
    "git": ("-h", "--analyze"),
    "git-filter-repo": ("-h", "--analyze"),
    "make": ("--just-print", "--recon"),
    "pulumi": ("-h", "--preview-only"),
    "sam": ("-h", "--no-execute-changeset"),
    **dict.fromkeys(_H_IS_HELP.split(), ("-h",)),
}
# Go's flag package takes `-name` and `--name` alike.
_ONE_DASH_OR_TWO = ("go", "terraform", "terragrunt", "tofu")
_TURNED_OFF = ("none", "false", "0")


def long_names(command: Command, flag: str) -> tuple[str, ...]:
    """Return the long flags that `flag` stands for in this command, or else the flag itself."""
    if command.program in _ONE_DASH_OR_TWO and len(flag) > 2:
        return (f"--{flag.lstrip('-')}",)
    if len(flag) == 2:
        for count in range(_MAX_SUBCOMMANDS, -1, -1):
            key = " ".join([command.program, *command.words[:count]])
            if key in _rows() and flag in _flags_of(key):
                return _flags_of(key)[flag]
    return (flag,)


def long_flags(command: Command) -> set[str]:
    """Return all the command's flags, under their long names."""
    return {name for flag in command.flags for name in long_names(command, flag)}


def values_of(command: Command, flag: str) -> list[str] | None:
    """Return the values that the command gives a flag, in any of its spellings."""
    return values_under(command, set(long_names(command, flag)))


def values_under(command: Command, wanted: set[str]) -> list[str] | None:
    """Return the values of the flags that have one of these long names. None if there is none."""
    given = [name for name in command.values if wanted.intersection(long_names(command, name))]
    return [value for name in given for value in command.values[name]] if given else None


def only_rehearses(command: Command) -> bool:
    """Whether the command only prints its help, its version or what it would do."""
    if command._rehearses:
        return True
    flags = long_flags(command)
    if command._takes_files:
        # BSD's programs take all that follows an operand for files: `rm a --help` deletes `a`.
        return command.args[:1] in (["--help"], ["--version"])
    if flags & _HELP_FLAGS or flags.intersection(_OWN_REHEARSAL_FLAGS.get(command.program, ())):
        return True
    if command.program == "aws" and command.words[-1:] == ["help"]:
        return True
    # With a value, as in `gem install x --version 2`, it picks a version.
    if "--version" in flags and command.flags[-1] == command.args[-1]:
        return "--version" in long_names(command, command.flags[-1])
    values = [value for flag in _REHEARSAL_FLAGS for value in command.values.get(flag, ())]
    return bool(flags & _REHEARSAL_FLAGS) and not any(value in _TURNED_OFF for value in values)


@cache
def _rows() -> dict[str, str]:
    return {name: row for key, row in SHORT_FLAGS.items() for name in key.split(", ")}


@cache
def _flags_of(key: str) -> dict[str, tuple[str, ...]]:
    flags = {}
    for pair in _rows()[key].split():
        letter, _, names = pair.partition("=")
        flags[f"-{letter}"] = tuple(f"--{name}" for name in names.split("+"))
    return flags
