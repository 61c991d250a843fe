"""grep and its successors."""

import os
import re

from msgspec.structs import replace

from cpo_plugin.shell import grep_function
from cpo_plugin.shell.handlers.generic import read_all
from cpo_plugin.shell.model import Reach, Search
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

_NAMES_ONLY = r"\^(?:\[\^[#=]*=#?\]|\[[\w-]+\]|\\w|[*+]|\\\+|\w)+=?"
_TYPES = {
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
    options, program = run.options, run.command.program
    reach = Reach(
        include=options.all_of(["--include"]),
        exclude=options.all_of(["--exclude", "--exclude-dir"]),
    )
    reach.ignore_files = not reach.include and _may_be_hosts_grep(run)
    extended = program == "egrep" or options.has("-E", "-P", "--extended-regexp", "--perl-regexp")
    return search(run, reach, extended=extended, default=["."])


def _may_be_hosts_grep(run: Run) -> bool:
    """A shell function is out of reach of `xargs`, `command`, a script and a path."""
    if run.argv[0] != "grep" or run.scope.via or run.command.unknown:
        return False
    if run.analysis.dialect != "bash" or "CLAUDE_PID" not in run.analysis.env:
        return False
    undefined = any(c.program in ("unset", "unfunction") for c in run.analysis.script.commands)
    return not undefined and grep_function.accepts(run.argv[1:])


def ripgrep(run: Run) -> Output:
    from cpo_plugin.shell.tree_walk import ripgrep_reach

    options = run.options
    if options.has("--pre"):
        run.analysis.mark_incomplete()
    if options.has("--files"):
        return opaque()
    unrestricted = options.flags.count("-u") + 2 * options.has("--unrestricted")
    unrestricted *= 2 if run.command.program == "ag" else 1
    reach = ripgrep_reach(
        options.all_of(["-g", "--glob", "--iglob"]),
        hidden=unrestricted > 1 or options.has("--hidden", "-.") or run.command.program == "ack",
        ignored=unrestricted > 0 or options.has("--no-ignore", "--no-ignore-vcs"),
    )
    if (types := options.all_of(["-t", "--type"])) and not reach.include:
        reach.include = [_TYPES.get(name, f"*.{name}") for name in types]
        reach.include_wins = False
    return search(run, reach, extended=True, default=[] if run.scope.stdin else ["."])


def search(run: Run, reach: Reach, *, extended: bool, default: list[str]) -> Output:
    """`default` is where a recursive search looks when it is given no path."""
    options, row = run.options, run.options.entry.row
    patterns = options.all_of(["-e", "--regexp"]) or options.operands[: options.skipped]
    wanted = None
    if patterns and all(map(known, patterns)) and not options.has("-f", "--file"):
        fixed = run.command.program == "fgrep" or options.has("-F", "--fixed-strings")
        wanted = Search(
            patterns=patterns,
            syntax="fixed" if fixed else "extended" if extended else "basic",
            ignore_case=options.has("-i", "--ignore-case", "-S", "--smart-case"),
        )
    inverted = options.has("-v", "--invert-match", "--passthru")
    recursive = _is_recursive(run)
    files = options.files or (default if recursive else [])
    facts = {"recursive": recursive, "reach": reach, "search": None if inverted else wanted}
    stream = read_all(run, files, **facts)
    if options.has("-l", "--files-with-matches", "--name-only") and wanted and not inverted:
        return listing(lambda: _matching_files(run, files, stream))
    if options.has(*row.quiet_flags):
        return opaque()
    only = options.has("-o", "--only-matching")
    if only and patterns and all(re.fullmatch(_NAMES_ONLY, pattern) for pattern in patterns):
        return opaque()
    if files or wanted is None or only or not {"-v", "-E", "-F", "-i", "-e"} >= set(options.flags):
        return opaque(stream.reads)
    output = listing(lambda: _matching_lines(stream.lines(), wanted, inverted))
    output.reads = stream.reads
    return output


def _is_recursive(run: Run) -> bool:
    options, row = run.options, run.options.entry.row
    if row.recursive or options.has(*row.recursive_flags) or run.command.program == "rgrep":
        return True
    # GNU accepts the action abbreviated, and `re` could also be `read`.
    return (options.value("-d", "--directories") or "").startswith("rec")


def _matching_lines(lines: list[str], wanted: Search, inverted: bool) -> list[str] | None:
    from cpo_plugin.shell.tree_walk import python_regex

    if not all(map(known, lines)):
        return None
    regex = "|".join(python_regex(pattern, wanted.syntax) for pattern in wanted.patterns)
    try:
        compiled = re.compile(regex, re.IGNORECASE if wanted.ignore_case else 0)
    except (re.error, OverflowError):
        return None
    return [line for line in lines if bool(compiled.search(line)) != inverted]


def _matching_files(run: Run, files: list[str], stream: Output) -> list[str] | None:
    from cpo_plugin.shell.tree_walk import would_show

    if len(files) != len(stream.reads) or any(read.unknown for read in stream.reads):
        return None
    names = []
    for name, read in zip(files, stream.reads, strict=True):
        if read.recursive:
            reach = replace(read.reach or Reach(), containing=read.search)
            folder = os.path.dirname(name) if read.partial else name
            names.append(run.analysis.selection(folder, "<matching files>", reach))
        elif os.path.exists(read.path) and would_show(read, read.path):
            names.append(name)
    return names
