"""Text filters: names that pass through them, and secrets that they hold back."""

import re

from cpo_plugin.shell.handlers.generic import by_table, read_all, use_files
from cpo_plugin.shell.holes import known
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.run import Run

# A sed command that drops or masks all that follows the `=` on every line.
_DROPS_VALUES = (
    r"s(\W)(?:\^?\\?\(\[\^=\][*+]=?\\?\)|\\?\(=\\?\))?=?\.[*+]\$?\1(?:\\1)?[^&\\]*\1g?p?"
)


def cat(run: Run) -> Output:
    stream = read_all(run, run.options.files)
    verbatim = run.command.program in ("cat", "gcat") and not run.options.flags
    return stream if verbatim else opaque(stream.reads)


def _some_lines(run: Run) -> Output:
    """The output of a filter that only picks or orders lines: at most those that came in."""
    stream = read_all(run, run.options.files)
    output = listing(lambda: lines if len(lines := stream.lines()) < 2 else None)
    output.reads = stream.reads
    if run.options.entry.name == "sort" or run.scope.piped_from[-1:] in (("ls",), ("find",)):
        output.parts = listing(stream.lines).parts
    return output


def head(run: Run) -> Output:
    return by_table(run) if run.options.has("-c", "--bytes") else _some_lines(run)


def sort(run: Run) -> Output:
    return by_table(run) if run.options.has("-o", "--output") else _some_lines(run)


def translate(run: Run) -> Output:
    separators = (r"\n", r"\0", " ", "\n")
    if len(run.argv) == 3 and run.argv[1] in separators[:2] and run.argv[2] in separators[:2]:
        return run.stdin
    return opaque(run.stdin.reads)


def cut(run: Run) -> Output:
    output, options = by_table(run), run.options
    names_only = (
        options.value("-d", "--delimiter") == "=" and options.value("-f", "--fields") == "1"
    )
    return opaque() if names_only else output


def sed(run: Run) -> Output:
    options = run.options
    # BSD sed takes the backup suffix as a separate argument: `sed -i '' …`.
    if options.has("-i") and options.operands[:1] in ([""], [".bak"], [".orig"]):
        del options.operands[0]
        run.publish(options)
    scripts = options.all_of(["-e", "--expression"]) or options.operands[:1]
    output = by_table(run)
    commands = [command.strip() for script in scripts for command in script.split(";")]
    if any(re.search(r"(?:^|[/\d$])[gIp]*[ewW](?: |$)", command) for command in commands):
        run.analysis.lose_track()
    if output.reads and any("=" in c and re.fullmatch(_DROPS_VALUES, c) for c in commands):
        return opaque()
    return output


def awk(run: Run) -> Output:
    options = run.options
    program = "" if options.has("-f", "--file") else "".join(options.operands[:1])
    if not program or not known(program) or re.search(r"system|getline|print.*[|>]", program):
        run.analysis.lose_track()
    files = [name for name in options.files if not re.match(r"\w+=", name)]
    output = use_files(run, files, "read")
    fields = set(
        re.findall(r"\$\w+|\$\(|print\s*(?:[;}]|$)", re.sub(r"length\(\$\d\)", "", program))
    )
    names_only = options.value("-F") == "=" and fields == {"$1"} and "print" in program
    counts_only = not fields and re.fullmatch(r"\s*END\s*\{.*\}\s*", program)
    return opaque() if names_only or counts_only else output


def jq(run: Run) -> Output:
    output, query = by_table(run), "".join(run.options.operands[:1])
    last = query.rpartition("|")[2].strip().removesuffix("[]")
    shape_only = last in ("keys", "keys_unsorted", "length", "type", "empty") and "," not in query
    return opaque() if shape_only else output
