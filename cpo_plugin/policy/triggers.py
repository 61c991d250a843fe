"""`on`: the events that a policy names, and whether it can ever fire on each."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from cpo_plugin.events import KINDS
from cpo_plugin.events.fields import attributes
from cpo_plugin.events.model import Kind
from cpo_plugin.policy.document import Document, Invalid, Key, unknown
from cpo_plugin.policy.effects import EFFECTS
from cpo_plugin.policy.model import Group, Test
from cpo_plugin.policy.operators import listed
from cpo_plugin.policy.syntax import PolicyEntry

# The key at fault within the policy, and what is wrong.
Objection = tuple[Key, str]

_INSTEAD = {"ask": "deny", "steer": "message"}
_INSTEAD_FOR_TEXT = {"deny": "replace", "rewrite": "replace", "steer": "append"}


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


def warn_of_idle_events(document: Document, key: Key, entry: PolicyEntry, when: Group) -> None:
    """With several events named, a test on a field that one of them lacks rules that one out."""
    tests = [t for t in when.members if isinstance(t, Test) and t.operand is not False]
    fields = [test.path.split(".")[1] for test in tests if test.path.startswith("data.")]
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
    instead = (_INSTEAD_FOR_TEXT if kind.gate == "text" else _INSTEAD).get(effect)
    hint = f'Did you mean "{instead}"? ' if instead in kind.carries else ""
    return f'{kind.name} can\'t carry "{effect}". {hint}It works on: {carriers}.'
