"""What a policy is tried on: an event, or each of its files and commands."""

from collections.abc import Iterable, Iterator, Sequence

from cpo_plugin.engine.round import Round
from cpo_plugin.engine.selection import admits_place, targets
from cpo_plugin.events.call import Call
from cpo_plugin.events.model import KINDS, Event
from cpo_plugin.language.model import Policy
from cpo_plugin.language.values.earlier import commit_steps
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.shell.command_pattern import CommandPattern
from cpo_plugin.shell.model import Command, with_recipes, with_scripts


def subjects_of(policy: Policy, event: Event, round: Round) -> Iterable[Subject]:
    """Return the subjects in this event that the policy's `paths` and `scope` admit."""
    if policy.per_command or _tests_path(policy):
        return _admitted(policy, event, round)
    return [round.subject(event, event.command, policy.folder)]


def commands_of(call: Call, event: Event) -> list[Command]:
    """List the commands that a policy on this event can test."""
    # An event that one command gave rise to has only that command.
    if event.parent is not None and event.name != "shell.exec":
        return [event.command] if event.command else []
    if KINDS[event.name].has_commands and call.script:
        return with_recipes(call.script.commands)
    return []


def _admitted(policy: Policy, event: Event, round: Round) -> Iterator[Subject]:
    call = round.call
    if _tests_path(policy):
        round.view(policy, round.subject(event, event.command, policy.folder)).check_event_path()
    for target in targets(policy, call, event):
        for command in _commands_to_try(policy, call, target):
            subject = round.subject(target, command, policy.folder)
            if admits_place(policy, call, subject.place):
                yield subject


def _commands_to_try(policy: Policy, call: Call, event: Event) -> Sequence[Command | None]:
    """Return the commands to try the policy on. None stands for the event without one."""
    if policy.per_command:
        commands = commands_of(call, event)
        if event.second_look and event.name == "shell.exec":
            commands = [step.command for step in commit_steps(call)]
        if not policy.recipes:
            commands = [command for command in commands if not command.in_recipe]
        # Only a policy that names a program meets `bash x.sh` as `x.sh` too. To one that
        # lists the programs that may run, it would be a new and unlisted one.
        if commands and policy.names_command and not policy.can_allow:
            return with_scripts(commands)
        if commands and policy.command_patterns and not policy.can_allow:
            return [*commands, *_scripts_named_by(policy, commands)]
        if commands:
            return commands
    # Any tool can read or write a file, so a policy on that is tried without a command too.
    comes_from_any_tool = event.parent is not None and event.name != "shell.exec"
    if comes_from_any_tool or not policy.needs_command:
        return [event.command]
    return []


def _tests_path(policy: Policy) -> bool:
    return policy.paths is not None or bool(policy.exclude)


def _scripts_named_by(policy: Policy, commands: Sequence[Command]) -> Iterator[Command]:
    """Yield each script that a command starts, as `bash x.sh` does, if the policy names it."""
    for command in commands:
        for script in with_scripts([command])[1:]:
            if any(CommandPattern(pattern).fits(script) for pattern in policy.command_patterns):
                yield script
