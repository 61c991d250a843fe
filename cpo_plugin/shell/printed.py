"""Follows what a command prints: whether it reaches the agent, and which variables it holds."""

import re

from cpo_plugin.shell.model import EVERY_VARIABLE, Printed, Printout
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import OPAQUE, as_written, known, unknowns_in

# An expansion that gives the whole value. A length, a short slice and `${NAME:+set}` don't.
_WHOLE_VALUE = r"\$(?:env:)?\{?([A-Za-z_]\w*)(?:\}|:?[-=?].*|[#%/^,].*)?"
_INDIRECT_VALUE = r"\$\{(?:!|\(P\))(\w+)(?::?-.*)?\}"
_DECLARING = ("export", "declare", "typeset")


def follow(run: Run, output: Output) -> None:
    """Put a token into a command's output, which pipes and variables then carry as they do
    files."""
    variables = _variables(run)
    is_own_text = output.parts == [OPAQUE] and not output.reads
    starts_others = run.analysis.script.commands[-1] is not run.command
    if variables or (is_own_text and not starts_others):
        command = run.command
        printout = command.printout = Printout(list(map(as_written, variables)))
        token = Printed(
            path="", via=command.program, unknown=True, command=command, printout=printout
        )
        output.reads = [*output.reads, token]
    if run.command.unknown:
        reads = run.analysis.reads_in(run.argv)
        run.command.fed_by = tuple(read for read in reads if isinstance(read, Printed))
        # As in `gh issue create --body "$(cat notes)"`.
        message = run.options.all_of(run.command.facts.message_flags)
        if run.command.words[:1] != ["secret"]:  # the body of `gh secret set` is meant to be one
            Output(reads=run.analysis.reads_in(message)).show(sent=True)
            run.command.message_variables = tuple(_expanded_in(run, message))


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
