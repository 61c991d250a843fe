"""What a policy is tried on: an event, or each of its files and commands."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from cpo_plugin.engine.file_changes import planned_checkpoint
from cpo_plugin.engine.plan import commands_of
from cpo_plugin.engine.round import Round
from cpo_plugin.engine.selection import admits_place, targets
from cpo_plugin.events.model import Event
from cpo_plugin.language.model import Policy
from cpo_plugin.language.values.earlier import commit_steps
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.shell.command_pattern import CommandPattern
from cpo_plugin.shell.model import Command, with_scripts


class Subjects:
    """The subjects of one round. Policies share them, so that each value is computed once."""

    def __init__(self, round: Round) -> None:
        self._round = round
        # By the event's number, the command's identity and the policy's folder.
        self._made: dict[tuple[int, int, str | None], Subject] = {}

    def of(self, policy: Policy, event: Event) -> Iterable[Subject]:
        """Return the subjects in this event that the policy's `paths` and `scope` admit."""
        if policy.per_command or _tests_path(policy):
            return self._admitted(policy, event)
        return [self._subject(policy, event, event.command)]

    def _admitted(self, policy: Policy, event: Event) -> Iterator[Subject]:
        call = self._round.call
        if _tests_path(policy):
            self._round.view(policy, self._subject(policy, event, event.command)).check_event_path()
        for target in targets(policy, call, event):
            for command in self._commands(policy, target):
                subject = self._subject(policy, target, command)
                if admits_place(policy, call, subject.place):
                    yield subject

    def _commands(self, policy: Policy, event: Event) -> Sequence[Command | None]:
        """Return the commands to try the policy on. None stands for the event without one."""
        if policy.per_command:
            commands = commands_of(self._round.call, event)
            if event.second_look and event.name == "shell.exec":
                commands = [step.command for step in commit_steps(self._round.call)]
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

    def _subject(self, policy: Policy, event: Event, command: Command | None) -> Subject:
        key = (event.seq, id(command), policy.folder)
        if key not in self._made:
            round = self._round
            call = round.call.seen_from(policy.folder)
            given = round.context.given
            checkpoint = partial(planned_checkpoint, call, round.findings, round.context)
            self._made[key] = Subject(
                call, event, command, given, round.rules.policies, checkpoint, round.has_questioned
            )
        return self._made[key]


def _tests_path(policy: Policy) -> bool:
    return policy.paths is not None or bool(policy.exclude)


def _scripts_named_by(policy: Policy, commands: Sequence[Command]) -> Iterator[Command]:
    """Yield each script that a command starts, as `bash x.sh` does, if the policy names it."""
    for command in commands:
        for script in with_scripts([command])[1:]:
            if any(CommandPattern(pattern).fits(script) for pattern in policy.command_patterns):
                yield script
