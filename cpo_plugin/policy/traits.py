"""What can be told of a policy without running it."""

import os
from collections.abc import Collection

from cpo_plugin.policy.effects import EFFECTS
from cpo_plugin.policy.model import Condition, Test
from cpo_plugin.policy.operators import command_words, listed
from cpo_plugin.policy.syntax import Let
from cpo_plugin.policy.templates import placeholders
from cpo_plugin.system.files import within

_NAME_A_PROGRAM = (("command", "is"), ("command.program", "eq"), ("command.program", "in"))


def needs_command(condition: Condition) -> bool:
    if isinstance(condition, Test):
        return condition.path.partition(".")[0] == "command"
    parts = map(needs_command, condition.members)
    return any(parts) if condition.mode == "all" else all(parts)


def required_programs(condition: Condition) -> list[str] | None:
    if isinstance(condition, Test):
        if (condition.path, condition.operator) not in _NAME_A_PROGRAM or condition.operand_path:
            return None
        programs = [word for form in listed(condition.operand) for word in command_words(form)[:1]]
        return None if any("*" in program for program in programs) else programs
    parts = [required_programs(member) for member in condition.members]
    known = [part for part in parts if part is not None]
    if condition.mode == "all" and known:
        return known[0]
    if condition.mode == "any" and len(known) == len(parts):
        return [program for part in known for program in part]
    return None


def sees_applied(events: list[str], when: Condition, effects: Collection[str]) -> bool:
    """An `allow` or a `rewrite` comes too late once a file is written."""
    in_time = not set(effects) <= {"allow", "rewrite"}
    return "file.written" in events or (
        "file.write" in events and in_time and _admits_applied(when)
    )


def _admits_applied(condition: Condition) -> bool:
    if isinstance(condition, Test):
        return (
            condition.path != "data.applied"
            or condition.operand is not False
            or condition.operator != "eq"
        )
    parts = map(_admits_applied, condition.members)
    return condition.mode == "not" or (all(parts) if condition.mode == "all" else any(parts))


def powers(
    effects: Collection[str], lets: Collection[Let], roots: set[str], project: str
) -> list[str]:
    """What in it needs `cpo trust` in a project."""
    found = [f"uses {name}" for name in effects if EFFECTS[name].needs_trust]
    if any(let.run for let in lets):
        found.append("uses run")
    if "env" in roots:
        found.append("reads env")
    if not all(_stays_inside(let.file, project) for let in lets if let.file):
        found.append("may read a file outside the project")
    return list(dict.fromkeys(found))


def _stays_inside(file: str, project: str) -> bool:
    """`tests/test_{path.stem}.py` does. The engine checks again once it is filled in."""
    fixed = file.partition("{")[0] if placeholders(file) else file
    path = os.path.join(project, os.path.expanduser(fixed.replace("\0", "")))
    return bool(fixed) and within(os.path.realpath(path), project)
