"""Text filters: names that pass through them, and secrets that they hold back."""

import re
from collections.abc import Callable

from cpo_plugin.shell.handlers.generic import by_table, read_all, use_files
from cpo_plugin.shell.options import Options
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

# A sed command that drops or masks all that follows the `=` on every line.
_DROPS_VALUES = (
    r"s(\W)(?:\^?\\?\(\[\^=\][*+]=?\\?\)|\\?\(=\\?\))?=?\.[*+]\$?\1(?:\\1)?[^&\\]*\1g?p?"
)
_PLAIN_SUBSTITUTION = r"s([/@|#])(\^?(?:(?!\1)[\w ./-])+\$?)\1((?:(?!\1)[\w ./-])*)\1(g?)"
# One piece of a sed script, other than the commands and flags e, r, R, w and W.
_SED_FILTER = (
    r"[\s\d;,$!~+{}=dDgGhHlnNpPqQxz]+"
    r"|/(?:\\.|[^\\/\n])*+/[IM]*"
    r"|[sy]([^\\\n])(?:(?:\\[\s\S]|(?!\1)[^\\\n])*+\1){2}[\dgpiImM]*"
    r"|[:btT][ \t]*\w*"
    r"|[aic](?:\\[\s\S]|[^\\\n])*+"
    r"|#.*"
)
_PICKS_FIELD = r"\s*(?:/(\^?(?:[\w ]|\\[.?])+)/)?\s*\{\s*print \$([1-9]|NF)\s*;?\s*\}\s*"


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


def _each_line(run: Run, output: Output, edit: Callable[[str], str | None]) -> Output:
    """`output`, with its text worked out if the lines that are piped in are known."""

    def edited() -> list[str] | None:
        lines = run.stdin.lines()
        if not all(map(known, lines)):
            return None
        return [new for line in lines if (new := edit(line)) is not None]

    if not run.options.files and not output.reads:
        output.parts = listing(edited).parts
    return output


def cut(run: Run) -> Output:
    output, options = by_table(run), run.options
    delimiter, fields = options.value("-d", "--delimiter"), options.value("-f", "--fields")
    if delimiter == "=" and fields == "1" and output.reads:
        return opaque()
    span = re.fullmatch(r"([1-9]\d{0,3})(-(\d{0,4}))?", fields or options.value("-c", "-b") or "")
    if span is None or options.has("-s", "--complement"):
        return output
    part = slice(int(span[1]) - 1, int(span[3] or 10_000) if span[2] else int(span[1]))
    mark = delimiter or "\t"

    def pick(line: str) -> str:
        return (
            line[part]
            if not fields
            else mark.join(line.split(mark)[part])
            if mark in line
            else line
        )

    return _each_line(run, output, pick)


def sed(run: Run) -> Output:
    options = run.options
    if options.has("-i", "-I") and _starts_with_suffix(options):
        del options.operands[0]
        run.publish(options)
    scripts = options.all_of(["-e", "--expression"]) or options.operands[:1]
    output = by_table(run)
    commands = [command.strip() for script in scripts for command in script.split(";")]
    if options.has("-f", "--file") or not all(map(_only_filters, scripts)):
        run.analysis.mark_incomplete()
    if output.reads and any("=" in c and re.fullmatch(_DROPS_VALUES, c) for c in commands):
        return opaque()
    plain = re.fullmatch(_PLAIN_SUBSTITUTION, scripts[0]) if len(scripts) == 1 else None
    if plain and not options.has("-n", "-i", "-I", "--in-place"):
        old, new, count = plain[2], plain[3], int(not plain[4])
        return _each_line(run, output, lambda line: re.sub(old, new, line, count=count))
    return output


def _starts_with_suffix(options: Options) -> bool:
    """BSD sed takes the backup suffix as a separate argument: `sed -i '' …`."""
    if not options.operands:
        return False
    first = options.operands[0]
    # No script starts with a dot, but with -e the first operand may be a file such as .env.
    in_place_of_script = options.skipped > 0 and first.startswith((".", "~", "_"))
    return in_place_of_script or first in ("", ".bak", ".orig")


def _only_filters(script: str) -> bool:
    """Whether a sed script surely touches no other file and starts no program."""
    command, position = re.compile(_SED_FILTER), 0
    while position < len(script):
        match = command.match(script, position)
        if match is None:
            return False
        position = match.end()
    return True


def awk(run: Run) -> Output:
    options = run.options
    program = "" if options.has("-f", "--file") else "".join(options.operands[:1])
    if not program or not known(program) or re.search(r"system|getline|print.*[|>]", program):
        run.analysis.mark_incomplete()
    files = [name for name in options.files if not re.match(r"\w+=", name)]
    output = use_files(run, files, "read")
    fields = set(
        re.findall(r"\$\w+|\$\(|print\s*(?:[;}]|$)", re.sub(r"length\(\$\d\)", "", program))
    )
    names_only = options.value("-F") == "=" and fields == {"$1"} and "print" in program
    counts_only = not fields and re.fullmatch(r"\s*END\s*\{.*\}\s*", program)
    if output.reads and (names_only or counts_only):
        return opaque()
    picks = re.fullmatch(_PICKS_FIELD, program)
    if picks is None or options.flags:
        return output

    def pick(line: str) -> str | None:
        words = line.split()
        wanted = words[-1:] if picks[2] == "NF" else words[int(picks[2]) - 1 :][:1]
        return "".join(wanted) if re.search(picks[1] or "", line) else None

    return _each_line(run, output, pick)


def jq(run: Run) -> Output:
    output, query = by_table(run), "".join(run.options.operands[:1])
    for name in run.options.all_of(["--rawfile", "--slurpfile"])[1::2]:
        output.reads += run.read(name).reads
    last = query.rpartition("|")[2].strip().removesuffix("[]")
    shape_only = last in ("keys", "keys_unsorted", "length", "type", "empty") and "," not in query
    return opaque() if shape_only else output
