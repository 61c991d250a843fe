"""`command.*` values beyond the fields of the parsed command."""

import shlex

from cpo_plugin.policy.values.registry import PARSES, Subject, value


@value("command.text", PARSES)
def text(subject: Subject) -> str | None:
    """The program and its arguments, as one line of shell."""
    command = subject.command
    return shlex.join([command.program, *command.args]) if command else None
