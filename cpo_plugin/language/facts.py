"""Facts about a policy that hold whatever the call.

The compiler stores each on the `Policy`, so that a hook walks a condition only to evaluate it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from cpo_plugin.events import KINDS
from cpo_plugin.language.effects.registry import EFFECTS
from cpo_plugin.language.let_forms.base import Table
from cpo_plugin.language.model import Condition, Group, Test, root_of
from cpo_plugin.language.operators import listed
from cpo_plugin.language.templates import placeholders
from cpo_plugin.paths.pure import join, within
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.shell.command_pattern import CommandPattern
from cpo_plugin.system.environment import Environment

_EQUALITY = ("eq", "in")
# The value and the operator of each test whose operand begins with a program's name.
_PROGRAM_TESTS = (("command", "is"), ("command.program", "eq"), ("command.program", "in"))
_COMMAND_NAMES = ("command", "command.program", "command.text")


def all_tests(condition: Condition) -> Iterator[Test]:
    """Yield every test in the condition."""
    return _tests_under(condition, ("all", "any", "not", "every"))


def positive_tests(condition: Condition) -> Iterator[Test]:
    """Yield the tests that stand under no `not`."""
    return _tests_under(condition, ("all", "any", "every"))


def required_tests(condition: Condition) -> Iterator[Test]:
    """Yield the tests that must each pass for the condition to hold."""
    return _tests_under(condition, ("all",))


def _tests_under(condition: Condition, modes: tuple[str, ...]) -> Iterator[Test]:
    if isinstance(condition, Test):
        yield condition
    elif condition.mode in modes:
        for member in condition.members:
            yield from _tests_under(member, modes)


def per_command(roots: set[str], scope: str) -> bool:
    """Whether the policy is evaluated once for each command of a shell text."""
    return "command" in roots or "git" in roots or scope != "any"


def needs_command(condition: Condition) -> bool:
    """Whether each alternative of the condition tests `command`. A test under `not` counts."""
    if isinstance(condition, Test):
        return root_of(condition.path) == "command"
    members = map(needs_command, condition.members)
    if condition.mode == "all":
        return any(members)
    return all(members)


def names_command(condition: Condition) -> bool:
    """Whether the condition holds only for a command that it names."""
    return _requires(condition, lambda test: test.path in _COMMAND_NAMES)


def _requires(condition: Condition, is_wanted: Callable[[Test], bool]) -> bool:
    """Whether the condition can hold only if one of the wanted tests passes."""
    return _only_literals(condition, lambda test: [] if is_wanted(test) else None) is not None


def command_patterns(condition: Condition) -> list[str]:
    """Return the commands that the condition asks for by name, such as "git push"."""
    patterns = []
    for test in positive_tests(condition):
        if (test.path, test.operator) == ("command", "is"):
            patterns += listed(test.operand)
    return patterns


def operand_words(condition: Condition) -> list[str]:
    """Return the words of the texts that the condition asks for."""
    words = []
    for test in positive_tests(condition):
        for operand in listed(test.operand):
            if isinstance(operand, str):
                words += operand.split()
    return words


def tested_values(condition: Condition, reads: list[str]) -> list[str]:
    """Return the values that the condition may depend on.

    A test of a `let` may depend on any of `reads`, the values that the whole policy mentions.
    """
    paths = []
    for test in all_tests(condition):
        if test.path.startswith("let."):
            paths += reads
        else:
            paths.append(test.path)
        if test.operand_path:
            paths.append(test.operand_path)
    return list(dict.fromkeys(paths))


def pinned_values(when: Group) -> list[str]:
    """Return the values that a test at the top of the condition compares for equality."""
    tests = [member for member in when.members if isinstance(member, Test)]
    return [test.path for test in tests if test.operator in _EQUALITY]


def required_starts(condition: Condition) -> list[tuple[str, str]] | None:
    """Return how a command must begin for the condition to hold, or None if any might do.

    Each way is a program or a glob, and a word that the command must have, or "".
    """

    def starts_in(test: Test) -> list[tuple[str, str]] | None:
        if (test.path, test.operator) not in _PROGRAM_TESTS or test.operand_path:
            return None
        if test.path == "command.program":
            return [(program, "") for program in listed(test.operand)]
        starts = []
        for pattern in listed(test.operand):
            program, *words = CommandPattern(pattern).start
            plain_words = [word for word in words if "*" not in word]
            starts.append((program, plain_words[-1] if plain_words else ""))
        return starts

    return _only_literals(condition, starts_in)


def required_names(condition: Condition, events: list[str]) -> dict[str, list[Any]]:
    """Return, by event, the only tools, skills or the like for which the condition can hold.

    An event is left out if any name might do.
    """
    names_by_event = {}
    for event in events:
        kind = KINDS[event]
        paths = [f"data.{kind.named_by}"]
        if kind.has_commands:
            paths.append("data.toolName")
        names = _only_literals(condition, partial(_literals_at, paths))
        if names is not None:
            names_by_event[event] = names
    return names_by_event


def _literals_at(paths: list[str], test: Test) -> list[Any] | None:
    """Return what the test requires one of `paths` to equal, or None if it is another test."""
    if test.path in paths and test.operator in _EQUALITY and not test.operand_path:
        return listed(test.operand)
    return None


def _only_literals(
    condition: Condition, literals_in: Callable[[Test], list[Any] | None]
) -> list[Any] | None:
    """Combine the literals that each test requires into those that the whole condition requires.

    None, from a test or as the result, means that there is no such limit.
    """
    if isinstance(condition, Test):
        return literals_in(condition)
    members = [_only_literals(member, literals_in) for member in condition.members]
    limits = [literals for literals in members if literals is not None]
    if condition.mode == "all" and limits:
        return limits[0]
    if condition.mode == "any" and len(limits) == len(members):
        return list(chain.from_iterable(limits))
    return None


def sees_applied(events: list[str], when: Condition, effects: Collection[str]) -> bool:
    """Whether the policy can match a file that a shell has already written."""
    if "file.written" in events:
        return True
    comes_too_late = all(EFFECTS[name].only_before_call for name in effects)
    if "file.write" not in events or comes_too_late:
        return False
    return not _requires(when, _rules_out_applied)


def _rules_out_applied(test: Test) -> bool:
    return (test.path, test.operator) == ("data.applied", "eq") and test.operand is False


def is_switched_off(when: Condition, options: Mapping[str, Any]) -> bool:
    """Whether the condition requires an option to be true that is false, or the reverse."""
    for test in required_tests(when):
        root, _, name = test.path.partition(".")
        is_switch = root == "options" and test.operator == "eq" and isinstance(test.operand, bool)
        if is_switch and options.get(name) is (not test.operand):
            return True
    return False


def programs_started(lets: dict[str, Table], then: dict[str, Any]) -> list[Table]:
    """Return a table of `run`, `timeout` and so on for each program that a policy may start."""
    programs = [let for let in lets.values() if "run" in let]
    for name, value in then.items():
        programs += EFFECTS[name].programs(value)
    return programs


def model_questions(lets: Collection[Table]) -> list[Table]:
    """Return the `let`s that ask a model."""
    return [let for let in lets if "judge" in let]


def needs_trust(
    effects: Collection[str],
    lets: Collection[Table],
    roots: set[str],
    project: str,
    environment: Environment,
) -> list[str]:
    """Return each reason why the policy needs `cpo trust` in a project, such as "uses run"."""
    reasons = [f"uses {name}" for name in effects if EFFECTS[name].needs_trust]
    if any("run" in let for let in lets):
        reasons.append("uses run")
    if model_questions(lets):
        reasons.append("asks a model")
    if "env" in roots:
        reasons.append("reads env")
    files = [let["file"] for let in lets if let.get("file")]
    if not all(_stays_inside(file, project, environment) for file in files):
        reasons.append("may read a file outside the project")
    return list(dict.fromkeys(reasons))


def _stays_inside(template: str, project: str, environment: Environment) -> bool:
    """Whether a file's name begins inside the project, as `tests/test_{path.stem}.py` does.

    The engine checks again once the placeholders are filled in.
    """
    fixed = template
    if placeholders(template):
        fixed = template.partition("{")[0]
    if not fixed:
        return False
    path = join(project, environment.expand_user(fixed.replace("\0", "")))
    return within(real_path(path), project)
