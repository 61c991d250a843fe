"""Text filters: the names that pass through them, and the secrets that they hold back.

A filter's output is worked out only in its simplest forms, those that turn up between a list of
files and the command that acts on them.
"""

import re
from collections.abc import Callable
from functools import partial

from cpo_plugin.shell import excerpts
from cpo_plugin.shell.handlers.generic import by_table, edited, filtered, read_all, use_files
from cpo_plugin.shell.model import Search, Step
from cpo_plugin.shell.options import Options
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

# One field or a range of them, as `cut` takes it: `2`, `2-` or `2-4`.
_CUT_RANGE = r"(?P<first>[1-9]\d{0,3})(?P<dash>-(?P<last>\d{0,4}))?"
_CUT_NO_END = 10_000
_HARMLESS_CHARACTERS = 12

# A sed command that drops or masks all that follows the `=` on every line.
_SED_DROPS_VALUES = (
    r"s(\W)"  # any delimiter
    r"(?:\^?\\?\(\[\^=\][*+]=?\\?\)|\\?\(=\\?\))?"  # a group that keeps the name or the `=`
    r"=?\.[*+]\$?"  # the rest of the line
    r"\1(?:\\1)?[^&\\]*"  # a replacement that repeats nothing but that group
    r"\1g?p?"
)
# The new text of a substitution at the end of a script.
_SED_NEW_TEXT = r"(?m)([/|#@])(?:(?!\1).)*\1g?$"
# One piece of a sed script, other than the commands and flags e, r, R, w and W.
_SED_HARMLESS_PIECE = (
    r"[\s\d;,$!~+{}=dDgGhHlnNpPqQxz]+"  # line numbers, and commands with no argument
    r"|/(?:\\.|[^\\/\n])*+/[IM]*"  # an address
    r"|[sy]([^\\\n])(?:(?:\\[\s\S]|(?!\1)[^\\\n])*+\1){2}[\dgpiImM]*"  # a substitution
    r"|[:btT][ \t]*\w*"  # a label or a jump
    r"|[aic](?:\\[\s\S]|[^\\\n])*+"  # added text
    r"|#.*"
)

# An awk program that may start a command or open a file.
_AWK_REACHES_OUT = r"system|getline|print.*[|>]"
_AWK_SYSTEM = r'\bsystem\s*\(\s*"((?:[^"\\]|\\.)*+)"\s*\)'
# A use of the line's content: a field, or a bare `print`.
_AWK_USES_CONTENT = r"\$\w+|\$\(|print\s*(?:[;}]|$)"
# A program that begins by picking lines, or by comparing a field with a text.
_AWK_SELECTS = r"""\s*(?:\$\w+\s*(?:~|==)\s*)?[/"]([^/"]+)[/"]"""
# A program that does nothing with the lines that lack a text.
_AWK_ONE_RULE = r"""\s*(?:/(?P<regex>[^/]+)/|\$1\s*==\s*"(?P<text>\w+)")\s*(?:\{[^{}]*\}\s*)?"""
# `/text/ { print $2 }`, with or without the test in front.
_AWK_PRINTS_FIELD = (
    r"\s*(?:/(?P<test>\^?(?:[\w ]|\\[.?])+)/)?"
    r"\s*\{\s*print \$(?P<field>[1-9]|NF)\s*;?\s*\}\s*"
)

# The last steps of a jq query that give no value away.
_JQ_SHAPE_ONLY = ("keys", "keys_unsorted", "length", "type", "empty")


def cat(run: Run) -> Output:
    """Print files. Only a plain `cat` leaves their text as it is."""
    content = read_all(run, run.options.files)
    if run.command.program in ("cat", "gcat") and not run.options.flags:
        return content
    return opaque(content.reads)


def head(run: Run) -> Output:
    """Record `head` or `tail`."""
    if run.options.has("-c", "--bytes"):
        return _unless_short(by_table(run), run.options.value("-c", "--bytes"))
    content = read_all(run, run.options.files)
    # The order of a folder's listing is not known, so any of its names may come through.
    if run.scope.piped_from[-1:] in (("ls",), ("find",)):
        return _with_lines(content, content.lines)
    output = _with_lines(content, partial(_single_line, content))
    filtered(run, output, _kept_lines(run))
    return output


def _kept_lines(run: Run) -> Step | None:
    """Work out which lines `head` or `tail` keeps."""
    counts = run.options.all_of(["-n", "--lines"])
    counts += [arg[1:] for arg in run.argv[1:2] if re.fullmatch(r"-\d+", arg)]
    count = counts[-1] if counts else "10"
    has_other_flags = any(not re.fullmatch(r"-[nq\d]+|--lines", it) for it in run.options.flags)
    if has_other_flags or not re.fullmatch(r"[1-9]\d{0,8}", count):
        return None
    if run.command.program.endswith("head"):
        return excerpts.line_range(slice(int(count)))
    return excerpts.line_range(slice(-int(count), None))


def _unless_short(output: Output, characters: str | None) -> Output:
    """Note that a few characters of a command's output give no secret away."""
    count = (characters or "").removeprefix("1-").removeprefix("-")
    if re.fullmatch(r"\d\d?", count) and int(count) <= _HARMLESS_CHARACTERS:
        output.reads = output.files
    return output


def _single_line(content: Output) -> list[str] | None:
    """Return the lines if there is no choice among them to be made."""
    lines = content.lines()
    if len(lines) > 1:
        return None
    return lines


def sort(run: Run) -> Output:
    """Print the same lines. Their order makes no difference to which files they name."""
    if run.options.has("-o", "--output"):
        return by_table(run)
    content = read_all(run, run.options.files)
    return _with_lines(content, content.lines)


def _with_lines(content: Output, lines: Callable[[], list[str] | None]) -> Output:
    """Make an output of `lines` that comes from the same files as `content`."""
    output = listing(lines)
    output.reads = content.reads
    return output


def translate(run: Run) -> Output:
    """Record `tr`. A swap of newlines and NULs leaves a list of names as it is."""
    args = run.argv[1:]
    if len(args) == 2 and set(args) <= {r"\n", r"\0"}:
        return run.stdin
    return opaque(run.stdin.reads)


def _edit_piped_lines(run: Run, output: Output, step: Step) -> Output:
    """Give `output` its text if known lines are piped in."""
    if not run.options.files and not output.reads:
        output.parts = listing(partial(excerpts.on_lines, step, run.stdin.lines)).parts
    return output


def cut(run: Run) -> Output:
    """Print a part of each line. `cut -d= -f1` shows a settings file's names and no value."""
    options = run.options
    output = _unless_short(by_table(run), options.value("-c", "-b"))
    delimiter = options.value("-d", "--delimiter")
    fields = options.value("-f", "--fields")
    part = _cut_range(fields or options.value("-c", "-b") or "")
    if part is None or options.has("-s", "--complement"):
        return output
    separator = delimiter or "\t"

    def pick(line: str) -> str:
        if not fields:
            return line[part]
        if separator not in line:
            return line
        return separator.join(line.split(separator)[part])

    step = excerpts.each_line(pick)
    if filtered(run, output, step):
        return output
    if delimiter == "=" and fields == "1" and output.reads:
        return opaque()
    return _edit_piped_lines(run, output, step)


def _cut_range(text: str) -> slice | None:
    """Turn cut's list into a slice, if it is a single range."""
    match = re.fullmatch(_CUT_RANGE, text)
    if match is None:
        return None
    first = int(match["first"])
    if not match["dash"]:
        return slice(first - 1, first)
    return slice(first - 1, int(match["last"] or _CUT_NO_END))


def sed(run: Run) -> Output:
    """Record sed's files, and work out what a simple script makes of them."""
    options = run.options
    if options.has("-i", "-I") and _starts_with_suffix(options):
        del options.operands[0]
        run.publish(options)
    scripts = options.all_of(["-e", "--expression"]) or options.operands[:1]
    output = by_table(run)
    if options.has("-f", "--file") or not all(map(_only_filters, scripts)):
        run.analysis.mark_incomplete()
    step = _sed_step(options, "\n".join(scripts))
    edited(run, step)
    if filtered(run, output, step):
        return output
    if output.reads and any(map(_drops_values, scripts)):
        return opaque()
    if step and known("".join(scripts)):
        return _edit_piped_lines(run, output, step)
    return output


def _sed_step(options: Options, script: str) -> Step | None:
    if options.has("-f", "--file", "-z", "--null-data"):
        return None
    # An unknown may stand in the new text of a substitution, since it can't bring a secret back.
    if not known(script) and not known(re.sub(_SED_NEW_TEXT, "", script)):
        return None
    extended = options.has("-E", "-r", "--regexp-extended")
    return excerpts.sed(script, extended=extended, quiet=options.has("-n", "--quiet", "--silent"))


def _starts_with_suffix(options: Options) -> bool:
    """Tell whether the first operand is a backup suffix, as in BSD's `sed -i '' …`."""
    if not options.operands:
        return False
    first = options.operands[0]
    if first in ("", ".bak", ".orig"):
        return True
    # No script starts with a dot, but with -e the first operand may be a file such as .env.
    return options.skipped > 0 and first.startswith((".", "~", "_"))


def _only_filters(script: str) -> bool:
    """Tell whether a sed script surely touches no other file and starts no program."""
    return not re.sub(_SED_HARMLESS_PIECE, "", script)


def _drops_values(script: str) -> bool:
    """Tell whether a sed script hides the value in every `NAME=VALUE` line."""
    commands = [command.strip() for command in script.split(";") if "=" in command]
    return any(re.fullmatch(_SED_DROPS_VALUES, command) for command in commands)


def awk(run: Run) -> Output:
    """Record awk's files, and work out a program that prints one field of piped lines."""
    options = run.options
    program = ""
    if not options.has("-f", "--file"):
        program = options.operand(0)
    if not program or not known(program) or re.search(_AWK_REACHES_OUT, program):
        run.analysis.mark_incomplete()
        _follow_awk_commands(run, program)
    # An operand such as `n=1` sets a variable.
    files = [name for name in options.files if not re.match(r"\w+=", name)]
    output = use_files(run, files, "read")
    if output.reads and _hides_values(program, options.value("-F")):
        return opaque()
    selection = re.match(_AWK_SELECTS, program)
    if selection:
        output.filter_by(Search(patterns=[selection[1]]), is_inverted=False)
    only_selected = re.fullmatch(_AWK_ONE_RULE, program)
    if only_selected and "getline" not in program and set(options.flags) <= {"-F"}:
        search = Search(patterns=[only_selected["regex"] or only_selected["text"]])
        filtered(run, output, excerpts.matching(search), is_exact=False)
    match = re.fullmatch(_AWK_PRINTS_FIELD, program)
    if match is None or options.flags:
        return output
    step = excerpts.each_line(partial(_awk_field, match["test"], match["field"]))
    return _edit_piped_lines(run, output, step)


def _follow_awk_commands(run: Run, program: str) -> None:
    """Follow each `system("…")` whose text is given outright."""
    for text in re.findall(_AWK_SYSTEM, program):
        scope = run.child()
        scope.in_file = True  # so that text which is no valid shell is no error
        scope.run_code(re.sub(r"\\(.)", r"\1", text))


def _hides_values(program: str, separator: str | None) -> bool:
    """Tell whether an awk program prints only a count, or only the names before each `=`."""
    without_lengths = re.sub(r"length\(\$\d\)", "", program)
    used = set(re.findall(_AWK_USES_CONTENT, without_lengths))
    if not used:
        return re.fullmatch(r"\s*END\s*\{.*\}\s*", program) is not None
    return separator == "=" and used == {"$1"} and "print" in program


def _awk_field(test: str | None, field: str, line: str) -> str | None:
    """Return what `/test/ { print $field }` prints for a line, or None if it skips the line."""
    if test and not re.search(test, line):
        return None
    words = line.split()
    number = len(words) if field == "NF" else int(field)
    if not 0 < number <= len(words):
        return ""
    return words[number - 1]


def jq(run: Run) -> Output:
    """Record jq's files. A query for keys, a length or a type shows none of their values."""
    output = by_table(run)
    # Each of these flags takes a variable's name and then a file.
    for name in run.options.all_of(["--rawfile", "--slurpfile"])[1::2]:
        output.reads += run.read(name).reads
    query = run.options.operand(0)
    last_step = query.rpartition("|")[2].strip().removesuffix("[]")
    if last_step in _JQ_SHAPE_ONLY and "," not in query:
        return opaque()
    if set(run.options.flags) <= {"-r", "-c", "-e", "--raw-output"}:
        filtered(run, output, excerpts.jq_paths(query), is_exact=False)
    return output
