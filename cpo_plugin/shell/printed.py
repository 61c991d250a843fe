"""Follows what a command prints: whether it reaches the agent, and which variables it holds."""

import re

from cpo_plugin.shell.model import Printed, Printout
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import OPAQUE, as_written, known, unknowns_in

EVERY_VARIABLE = "*"

# An expansion that gives the whole value. A length, a short slice and `${NAME:+set}` don't.
_WHOLE_VALUE = r"\$(?:env:)?\{?([A-Za-z_]\w*)(?:\}|:?[-=?].*|[#%/^,].*)?"
_INDIRECT_VALUE = r"\$\{(?:!|\(P\))(\w+)(?::?-.*)?\}"
_DECLARING = ("export", "declare", "typeset")
_INTERPRETER = r"python[\d.]*|node|bun|deno|tsx|ruby|perl|php"
# In an interpreter's code: a statement that prints, and in it, a use of the environment.
_PRINTING = r"\b(?:p?print|puts|pp?|echo|say|var_dump|print_r|console\.\w+|stdout\.write)\b[^;\n]*"
_ENVIRONMENT = r"""(?x)
    (?: os\.environ | (?:os\.)?getenv | (?:process|Bun|Deno)\.env | \$?_?ENV \b )
    (?: (?: \.get | \.fetch )? [(\[{] \s* ['"]? (?P<quoted>\w+) ['"]? [^)\]}]* [)\]}]
      | \. (?P<dotted>[A-Z_][A-Z_\d]*) \b | \.items\(\) | \(\) )?
"""
_HIDES_BEFORE = (
    r"(?:\b(?:bool|Boolean|len|length|keys|list|sorted|defined|isset)\(|!|\b(?:in|if|not) )\s*$"
)
_HIDES_AFTER = r"\s*(?:[=!<>\[.]|\?(?!\?)|&&|(?:is|if|and)\b)"


def follow(run: Run, output: Output) -> None:
    """Put a token into a command's output, which pipes and variables then carry as they do
    files."""
    variables = _variables(run)
    is_own_text = output.parts == [OPAQUE] and not output.reads
    starts_others = run.analysis.script.commands[-1] is not run.command
    if variables or (is_own_text and not starts_others):
        command = run.command
        printout = command._printout = Printout(list(map(as_written, variables)))
        token = Printed(
            path="", via=command.program, unknown=True, command=command, printout=printout
        )
        output.reads = [*output.reads, token]
    if run.command.unknown:
        reads = run.analysis.reads_in(run.argv)
        run.command._fed_by = tuple(read for read in reads if isinstance(read, Printed))


def _variables(run: Run) -> list[str]:
    """List the variables whose values the command itself prints."""
    program = run.command.program
    options = run.options
    if program in ("echo", "print", "printf") and "-v" not in run.argv[1:2]:
        return _expanded_in(run, run.argv)
    if program in ("cat", "head", "tail") and not options.files:
        return _expanded_in(run, [run.stdin.literal() or ""])
    if program == "printenv":
        return options.operands or [EVERY_VARIABLE]
    if program in _DECLARING and options.has("-p") and options.operands:
        return options.operands
    if _prints_every_variable(run):
        return [EVERY_VARIABLE]
    if re.fullmatch(_INTERPRETER, program):
        return _printed_by_code(run)
    return []


def _prints_every_variable(run: Run) -> bool:
    program = run.command.program
    args = run.command.args
    if program in _DECLARING:
        return not run.options.operands and not run.options.has("-f", "-F")
    if program == "env":
        return all("=" in word for word in run.options.wrapped) and not run.options.has("-i", "-S")
    if program == "set":
        return not args
    return any(re.fullmatch(r"/proc/[^/]+/environ", arg) for arg in args) and program != "ls"


def _expanded_in(run: Run, texts: list[str]) -> list[str]:
    names = []
    for source in (as_written(unknown) for text in texts for unknown in unknowns_in(text)):
        whole = re.fullmatch(_WHOLE_VALUE, source)
        indirect = re.fullmatch(_INDIRECT_VALUE, source)
        if whole:
            names.append(whole[1])
        elif indirect:
            names += filter(known, run.scope.get(indirect[1]) or ())
    return names


def _printed_by_code(run: Run) -> list[str]:
    """Find the variables that a one-liner hands straight to a function that prints."""
    options = run.options
    statements = options.all_of(["-p", "--print", "-pe"])
    for code in (*options.all_of(["-c", "-e", "-E", "--eval", "-r"]), *options.operands[:1]):
        if "env" in code.lower():
            statements += re.findall(_PRINTING, code)
    names = []
    for statement in statements:
        for use in re.finditer(_ENVIRONMENT, statement):
            before, after = statement[: use.start()], statement[use.end() :]
            if not re.search(_HIDES_BEFORE, before) and not re.match(_HIDES_AFTER, after):
                names.append(use["quoted"] or use["dotted"] or EVERY_VARIABLE)
    return names
