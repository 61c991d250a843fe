"""grep and its successors: which files they reach, and which lines they show."""

import os
import re
import sys
from functools import partial
from typing import Literal

from msgspec.structs import replace

from cpo_plugin.shell import excerpts
from cpo_plugin.shell.handlers.generic import filtered, read_all
from cpo_plugin.shell.model import Reach, Search, Step, ripgrep_reach
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

EXTENDED_FLAGS = ("-E", "-P", "--extended-regexp", "--perl-regexp")
# With no other flags than these, the output is some of the input's lines, unchanged.
_FILTER_FLAGS = frozenset({"-v", "-E", "-F", "-i", "-e"})
_CROSSES_LINES = ("-z", "--null-data", "-U", "--multiline", "--passthru")
# A pattern that matches only the name in a `NAME=VALUE` line, such as `^[A-Z_]*=`.
_NAMES_ONLY = r"\^(?:\[\^[#=]*=#?\]|\[[\w-]+\]|\\w|[*+]|\\\+|\w)+=?"
# The files of each of ripgrep's types. Any other type is taken for an extension.
_FILE_TYPES = {
    "js": "*.{js,jsx,mjs,cjs,vue}",
    "ts": "*.{ts,tsx,mts,cts}",
    "python": "*.py",
    "rust": "*.rs",
    "ruby": "*.rb",
    "yaml": "*.{yaml,yml}",
    "markdown": "*.md",
    "sh": "{*.sh,*.bash,*.zsh,.bashrc,.zshrc,.profile,.env}",
}


def grep(run: Run) -> Output:
    """Record a search by grep."""
    options = run.options
    reach = Reach(
        include=options.all_of(["--include"]),
        exclude=options.all_of(["--exclude", "--exclude-dir"]),
    )
    skips = run.analysis.agent_shell.grep_skips
    if skips and not reach.include and _may_be_grep_function(run):
        reach.skips = partial(skips, run.argv[1:])
    extended = run.command.program == "egrep" or options.has(*EXTENDED_FLAGS)
    return search(run, reach, extended=extended, default=["."])


def _may_be_grep_function(run: Run) -> bool:
    """Tell whether `grep` may be the shell function that the agent defines in its place."""
    # A shell function is out of reach of `xargs`, `command`, a script and a path.
    if run.argv[0] != "grep" or run.scope.via or run.command.unknown:
        return False
    if run.analysis.dialect != "bash":
        return False
    earlier = run.analysis.script.commands
    return not any(command.program in ("unset", "unfunction") for command in earlier)


def ripgrep(run: Run) -> Output:
    """Record a search by rg, ag or ack."""
    if run.options.has("--pre"):  # starts a program for each file
        run.analysis.mark_incomplete()
    if run.options.has("--files"):
        return opaque()
    # With something piped in, it searches that and not the folder.
    default = [] if run.scope.stdin else ["."]
    return search(run, _reach_of_ripgrep(run), extended=True, default=default)


def _reach_of_ripgrep(run: Run) -> Reach:
    """Work out which files below a folder are searched."""
    options = run.options
    program = run.command.program
    # One `-u` adds the ignored files, and a second the hidden ones. In ag, one does both.
    level = options.flags.count("-u")
    if options.has("--unrestricted") or (program == "ag" and level > 0):
        level = 2
    reach = ripgrep_reach(
        options.all_of(["-g", "--glob", "--iglob"]),
        hidden=level > 1 or options.has("--hidden", "-.") or program == "ack",
        ignored=level > 0 or options.has("--no-ignore", "--no-ignore-vcs"),
    )
    types = options.all_of(["-t", "--type"])
    if types and not reach.include:
        reach.include = [_FILE_TYPES.get(name, f"*.{name}") for name in types]
        reach.include_wins = False
    return reach


def search(run: Run, reach: Reach, *, extended: bool, default: list[str]) -> Output:
    """Record any search. `default` is where a recursive one looks when it is given no path."""
    options = run.options
    patterns = options.all_of(["-e", "--regexp"]) or options.operands[: options.skipped]
    query = _query(run, patterns, extended)
    inverted = options.has("-v", "--invert-match", "--passthru")
    # An inverted search may show any line.
    shown_lines = None if inverted else query
    recursive = _is_recursive(run)
    files = options.files
    if not files and recursive:
        files = default
    content = read_all(run, files, recursive=recursive, reach=reach, search=shown_lines)

    if query and not options.has("-A", "-B", "-C"):
        content.filter_by(query, inverted)
    if shown_lines and options.has("-l", "--files-with-matches", "--name-only"):
        return listing(lambda: _matching_files(run, files, content))
    if options.has(*options.entry.row.quiet_flags):
        return opaque()
    output = opaque(content.reads)
    is_plain = _FILTER_FLAGS.issuperset(options.flags)
    step = _step(run, query, inverted)
    if step and is_plain and not files:
        output.parts = listing(partial(excerpts.on_lines, step, content.lines)).parts
    # With several files, each line gets its file's name in front.
    is_exact = is_plain and len(files) <= 1 and not recursive
    if filtered(run, output, step, is_exact=is_exact):
        return output
    return opaque() if _shows_only_names(run, patterns) else output


def _step(run: Run, query: Search | None, inverted: bool) -> Step | None:
    """Work out which lines are shown, or more. None if a flag makes that unknown."""
    options = run.options
    if (
        query is None
        or options.has(*_CROSSES_LINES)
        or any(it[1:].isdigit() for it in options.flags)
    ):
        return None
    if inverted and not _FILTER_FLAGS.issuperset(options.flags):
        return None
    only_matches = options.has("-o", "--only-matching")
    return excerpts.matching(query, inverted=inverted, only_matches=only_matches)


def _context(run: Run, *flags: str) -> int:
    """Return how many lines are shown on one side of a match."""
    count = run.options.value(*flags, "-C", "--context") or "0"
    if count.isdecimal() and (count != "0" or not run.options.has("--context")):
        return int(count)
    return sys.maxsize


def _query(run: Run, patterns: list[str], extended: bool) -> Search | None:
    """Describe what is searched for. None if that is not known."""
    options = run.options
    if not patterns or not all(map(known, patterns)) or options.has("-f", "--file"):
        return None
    syntax: Literal["basic", "extended", "fixed"] = "basic"
    if run.command.program == "fgrep" or options.has("-F", "--fixed-strings"):
        syntax = "fixed"
    elif extended:
        syntax = "extended"
    ignore_case = options.has("-i", "--ignore-case", "-S", "--smart-case")
    return Search(
        patterns=patterns,
        syntax=syntax,
        ignore_case=ignore_case,
        before=_context(run, "-B", "--before-context"),
        after=_context(run, "-A", "--after-context"),
    )


def _is_recursive(run: Run) -> bool:
    if run.options.recursive or run.command.program == "rgrep":
        return True
    action = run.options.value("-d", "--directories") or ""
    # GNU accepts `recurse` abbreviated, and `re` could also be `read`.
    return action.startswith("rec")


def _shows_only_names(run: Run, patterns: list[str]) -> bool:
    """Tell whether `-o` cuts each line of a settings file off before its value."""
    if not patterns or not run.options.has("-o", "--only-matching"):
        return False
    return all(re.fullmatch(_NAMES_ONLY, pattern) for pattern in patterns)


def _matching_files(run: Run, files: list[str], content: Output) -> list[str] | None:
    """List what `grep -l` prints. One name stands for all the matches below a folder."""
    from cpo_plugin.shell.tree_walk import would_show  # late: few texts use what `grep -l` prints

    if len(files) != len(content.reads) or any(read.unknown for read in content.reads):
        return None
    names = []
    for name, read in zip(files, content.reads, strict=True):
        if read.recursive:
            reach = replace(read.reach or Reach(), containing=read.search)
            folder = os.path.dirname(name) if read.partial else name
            names.append(run.analysis.selection(folder, "<matching files>", reach))
        elif os.path.exists(read.path) and would_show(read, read.path):
            names.append(name)
    return names
