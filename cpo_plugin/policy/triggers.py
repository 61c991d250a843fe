"""`on`: the events that a policy names, and whether it can ever fire on each."""

import itertools
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import Any

from cpo_plugin.events import KINDS
from cpo_plugin.events.fields import attributes
from cpo_plugin.events.model import Kind
from cpo_plugin.policy.document import Document, Invalid, Key, unknown
from cpo_plugin.policy.effects import EFFECTS
from cpo_plugin.policy.model import Condition, Group, Test
from cpo_plugin.policy.operators import command_words, listed
from cpo_plugin.policy.syntax import PolicyEntry

# The key at fault within the policy, and what is wrong.
Objection = tuple[Key, str]

_FILE_INPUTS = {name.replace("_", ""): name for name in ("file_path", "old_string", "new_string")}


def read_on(
    document: Document, key: Key, entry: PolicyEntry, effects: Collection[str]
) -> list[str]:
    """A named event must suit the policy. A glob stands for those of its events that do."""
    events: list[str] = []
    for pattern in listed(entry.on) or [""]:
        with document.at((*key, "on")):
            objections = {name: _objection(KINDS[name], entry, effects) for name in _named(pattern)}
            suiting = [name for name, objection in objections.items() if not objection]
            events += suiting or objections
            if not suiting:
                place, message = next(filter(None, objections.values()))
                with document.at((*key, *place)):
                    raise Invalid(message)
    return list(dict.fromkeys(events))


def check_against_events(
    document: Document, key: Key, entry: PolicyEntry, events: list[str], when: Group
) -> None:
    """Mistakes that show only once the events and the whole condition are known."""
    tests = list(_required(when))
    _warn_of_idle_events(document, key, entry, tests)
    for test in tests:
        field = test.path.removeprefix("data.toolInput.")
        if match := field != test.path and _FILE_INPUTS.get(field.lower()):
            document.warn(
                (*key, "when"), f'built-in tools call "{field}" "{match}". Use that.', field
            )
        if events == ["mcp.call"] and test.path == "data.tool" and "'mcp__" in repr(test.operand):
            document.warn(
                (*key, "when"),
                'data.tool has no "mcp__server__" in it. Test data.server for that.',
                "mcp__",
            )
    with document.at((*key, "when")):
        commands = [listed(t.operand) for t in tests if t.operator == "is" and not t.operand_path]
        for ones, others in itertools.combinations(commands, 2):
            if not any(itertools.starmap(_overlap, itertools.product(ones, others))):
                cause = "all tests must hold of one command, which can't be both of these."
                raise Invalid(f"{cause} Use a list for either, or test data.commands.program.")
    _check_effect_keys(document, (*key, "then"), entry.then, events)


def _check_effect_keys(
    document: Document, key: Key, then: dict[str, Any], events: list[str]
) -> None:
    """Check the keys of each effect whose table depends on the events."""
    for name, value in then.items():
        if name not in EFFECTS or not isinstance(value, dict):
            continue
        known = EFFECTS[name].known_keys(events)
        for written in value:
            with document.at((*key, name, written)):
                if known is not None and written not in known.names:
                    raise unknown(known.noun, written, known.names)


def _required(condition: Condition) -> Iterator[Test]:
    if isinstance(condition, Test):
        yield condition
    elif condition.mode == "all":
        for member in condition.members:
            yield from _required(member)


def _overlap(one: str, other: str) -> bool:
    pairs = zip(command_words(one), command_words(other), strict=False)
    return all(a == b or "*" in a + b for a, b in pairs)


def _warn_of_idle_events(
    document: Document, key: Key, entry: PolicyEntry, tests: list[Test]
) -> None:
    """With several events named, a test on a field that one of them lacks rules that one out."""
    paths = (test.path for test in tests if test.operand is not False)
    fields = [path.split(".")[1] for path in paths if path.startswith("data.")]
    for name in listed(entry.on):
        for field in fields if name in KINDS else ():
            if field not in attributes(KINDS[name].data):
                cause = f"{name} has no data.{field}, so the policy never fires on it."
                document.warn((*key, "on"), f"{cause} Give it a policy of its own.", name)


def _named(pattern: str) -> list[str]:
    if names := [name for name in KINDS if fnmatchcase(name, pattern)]:
        return names
    for kind in KINDS.values():
        if pattern and kind.hook == pattern:
            raise Invalid(f'unknown event "{pattern}". Did you mean "{kind.name}"?', pattern)
    raise unknown("event", pattern, KINDS)


def _objection(kind: Kind, entry: PolicyEntry, effects: Collection[str]) -> Objection | None:
    event = kind.name
    if kind.unregistered:
        cause = f"CPO stays out of it, since {kind.unregistered}"
        return ("on",), f"{event} never fires: {cause}. Remove it."
    for name in ("paths", "exclude"):
        if getattr(entry, name) and not kind.path_field:
            hint = 'Did you mean on = "file.write"?'
            return (name,), f'{event} has no path for "{name}" to match. {hint}'
    if event == "workspace.file" and entry.on == event and entry.paths is None:
        return ("on",), 'workspace.file fires only for the files in "paths". Name them.'
    if event == "turn.end" and listed(entry.agents) == ["subagent"]:
        return ("agents",), 'a subagent raises no turn.end. Did you mean on = "agent.stop"?'
    if event == "agent.stop" and listed(entry.agents) == ["main"]:
        return ("agents",), 'the main agent raises no agent.stop. Did you mean on = "turn.end"?'
    for name in effects:
        if EFFECTS[name].needs_hook and name not in kind.carries:
            return ("then", name), _cannot_carry(kind, name)
    return None


def _cannot_carry(kind: Kind, effect: str) -> str:
    carriers = ", ".join(other.name for other in KINDS.values() if effect in other.carries)
    alternatives = [name for name in EFFECTS[effect].alternatives if name in kind.carries]
    hint = f'Did you mean "{alternatives[0]}"? ' if alternatives else ""
    return f'{kind.name} can\'t carry "{effect}". {hint}It works on: {carriers}.'
