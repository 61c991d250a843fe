"""Reads a subcommand's options as git does, so that a policy sees each flag's full name."""

from cpo_plugin.programs.lookup import UNLISTED, Entry, Programs
from cpo_plugin.shell.options import Options

# A flag, and the earlier flags that it cancels.
_CANCELS = {"--no-dry-run": ("--dry-run", "-n"), "--verify": ("--no-verify",)}


def with_long_options(programs: Programs, name: str, args: list[str]) -> Entry:
    """Return the entry for `git NAME ARGS`, able to spell out abbreviations."""
    entry = programs.find(f"git {name}") or UNLISTED
    action = args[0] if args else ""
    if name == "stash" and action.startswith("-"):
        action = "push"
    for key in (f"{name} {action}", name):
        found = programs.table(f"git {key}")
        if found and found[1].long_flags_by_version:
            return entry.with_versions(entry.name or "git", found[1].long_flags_by_version)
    return entry


def drop_cancelled_flags(name: str, options: Options) -> None:
    """Remove the flags that a later one cancels, as in `--dry-run --no-dry-run`."""
    for later, cancelled in _CANCELS.items():
        if later not in options.flags:
            continue
        position = options.flags.index(later)
        dropped = set(cancelled)
        if name == "commit":
            # `git commit -n` skips the hooks and is no dry run.
            dropped.discard("-n")
        kept = [flag for flag in options.flags[:position] if flag not in dropped]
        options.flags = kept + options.flags[position:]
