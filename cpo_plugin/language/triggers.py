"""Reads `on`, and checks that the policy can fire on each event that it names."""

import itertools
from collections.abc import Collection, Iterable
from typing import NamedTuple

from cpo_plugin.events import KINDS
from cpo_plugin.events.hook_names import BY_HOOK
from cpo_plugin.events.model import Kind
from cpo_plugin.language.document import Document, Invalid, closest, unknown
from cpo_plugin.language.effects.registry import EFFECTS
from cpo_plugin.language.effects.rewrite import INPUT_FIELDS
from cpo_plugin.language.facts import required_tests
from cpo_plugin.language.line_numbers import Key
from cpo_plugin.language.model import Group, Test
from cpo_plugin.language.operators import listed
from cpo_plugin.language.syntax import PolicyEntry
from cpo_plugin.language.vocabulary import Vocabulary
from cpo_plugin.paths import wildcards
from cpo_plugin.shell.command_pattern import CommandPattern

# Fields of a tool's input that people write in camel case, as they do CPO's own values.
_SNAKE_CASE_INPUTS = {"filepath": "file_path", "oldstring": "old_string", "newstring": "new_string"}


class _Mismatch(NamedTuple):
    """Why a policy can't fire on an event."""

    # The key to change, within the policy.
    key: Key
    message: str


def read_on(
    document: Document, key: Key, entry: PolicyEntry, effects: Collection[str]
) -> list[str]:
    """Return the policy's events.

    An event that is named must suit the policy. A glob stands for those of its events that do.
    """
    events: list[str] = []
    # An empty list draws the error for an unknown event.
    for pattern in listed(entry.on) or [""]:
        with document.at((*key, "on")):
            named = _events_named(pattern)
            mismatches = {name: _mismatch(KINDS[name], entry, effects) for name in named}
            suitable = [name for name in named if mismatches[name] is None]
            first_mismatch = mismatches[named[0]]
            if first_mismatch and not suitable:
                document.error((*key, *first_mismatch.key), first_mismatch.message)
            # After an error the events are kept, so that the rest of the policy is checked too.
            events += suitable or named
    return list(dict.fromkeys(events))


def check_against_events(
    document: Document, key: Key, entry: PolicyEntry, events: list[str], when: Group
) -> None:
    """Report the mistakes that show only once the events and the whole condition are known."""
    tests = list(required_tests(when))
    _warn_of_events_ruled_out(document, (*key, "on"), listed(entry.on), tests)
    for test in tests:
        _warn_of_wrong_spelling(document, (*key, "when"), events, test)
    with document.at((*key, "when")):
        _check_commands_agree(tests)
    if isinstance(entry.then.get("rewrite"), dict):
        _check_rewritten_fields(document, (*key, "then", "rewrite"), entry.then["rewrite"], events)


def _events_named(pattern: str) -> list[str]:
    """Return the events that a name or a glob stands for. Raises Invalid if there is none."""
    names = [name for name in KINDS if wildcards.matches(pattern, name)]
    if names:
        return names
    if pattern in BY_HOOK:
        event = BY_HOOK[pattern].name
        raise Invalid(f'unknown event "{pattern}". Did you mean "{event}"?', pattern)
    if pattern[:1].isupper() and not closest(pattern, KINDS):
        fix = "For a tool, use shell.exec, file.write, file.read, or tool.call with data.toolName."
        raise Invalid(f'unknown event "{pattern}". {fix}', pattern)
    raise unknown("event", pattern, KINDS)


def _mismatch(kind: Kind, entry: PolicyEntry, effects: Collection[str]) -> _Mismatch | None:
    """Return the first reason why the policy can't fire on this event, if there is one."""
    event = kind.name
    if kind.unregistered:
        cause = f"CPO stays out of it, since {kind.unregistered}"
        return _Mismatch(("on",), f"{event} never fires: {cause}. Remove it.")

    for name, globs in (("paths", entry.paths), ("exclude", entry.exclude)):
        if globs and not kind.path_field:
            hint = 'Did you mean on = "file.write"?'
            return _Mismatch((name,), f'{event} has no path for "{name}" to match. {hint}')
    if event == "workspace.file" and entry.on == event and entry.paths is None:
        return _Mismatch(("on",), 'workspace.file fires only for the files in "paths". Name them.')

    agents = listed(entry.agents)
    if event == "turn.end" and agents == ["subagent"]:
        message = 'a subagent raises no turn.end. Did you mean on = "agent.stop"?'
        return _Mismatch(("agents",), message)
    if event == "agent.stop" and agents == ["main"]:
        message = 'the main agent raises no agent.stop. Did you mean on = "turn.end"?'
        return _Mismatch(("agents",), message)

    for name in effects:
        if not EFFECTS[name].works_on(kind):
            return _Mismatch(("then", name), _cannot_carry(kind, name))
    return None


def _cannot_carry(kind: Kind, effect: str) -> str:
    """Word the error for an effect that an event can't carry."""
    message = f'{kind.name} can\'t carry "{effect}".'
    alternatives = [name for name in EFFECTS[effect].alternatives if name in kind.carries]
    if alternatives:
        message += f' Did you mean "{alternatives[0]}"?'
    carriers = [other.name for other in KINDS.values() if EFFECTS[effect].works_on(other)]
    return f"{message} It works on: {', '.join(carriers)}."


def _warn_of_events_ruled_out(
    document: Document, key: Key, written: list[str], tests: list[Test]
) -> None:
    """Warn of each event named in `on` that lacks a field which the condition requires."""
    fields = []
    for test in tests:
        # A test such as `exists = false` may well be meant for an event without the field.
        if test.path.startswith("data.") and test.operand is not False:
            fields.append(test.path.split(".")[1])
    for event in written:
        if event not in KINDS:
            continue
        for field in fields:
            if field not in _data_fields(event):
                cause = f"{event} has no data.{field}, so the policy never fires on it."
                document.warn(key, f"{cause} Give it a policy of its own.", event)


def _data_fields(event: str) -> Collection[str]:
    return Vocabulary([event], {}, {}).roots["data"].fields


def _warn_of_wrong_spelling(document: Document, key: Key, events: list[str], test: Test) -> None:
    """Warn of a tool's field or name that is spelt as the event never spells it."""
    if test.path.startswith("data.toolInput."):
        field = test.path.removeprefix("data.toolInput.")
        proper = _SNAKE_CASE_INPUTS.get(field.lower())
        if proper:
            document.warn(key, f'built-in tools call "{field}" "{proper}". Use that.', field)
    if events == ["mcp.call"] and test.path == "data.tool":
        texts = [item for item in listed(test.operand) if isinstance(item, str)]
        if any(text.startswith("mcp__") for text in texts):
            message = 'data.tool has no "mcp__server__" in it. Test data.server for that.'
            document.warn(key, message, "mcp__")


def _check_commands_agree(tests: list[Test]) -> None:
    """Raise Invalid if two tests require commands that no one command can both be."""
    commands = [test for test in tests if test.path == "command" and test.operator == "is"]
    commands = [test for test in commands if not test.operand_path]
    for one, other in itertools.combinations(commands, 2):
        pairs = itertools.product(listed(one.operand), listed(other.operand))
        if not any(_can_both_match(first, second) for first, second in pairs):
            cause = "all tests must hold of one command, which can't be both of these."
            raise Invalid(f"{cause} Use a list for either, or test data.commands.program.")


def _can_both_match(one: str, other: str) -> bool:
    """Whether one command can fit two patterns, as `git push` fits "git" and "git push"."""
    pairs = zip(CommandPattern(one).start, CommandPattern(other).start, strict=False)
    for word, other_word in pairs:
        has_wildcard = "*" in word or "*" in other_word
        if word != other_word and not has_wildcard:
            return False
    return True


def _check_rewritten_fields(
    document: Document, key: Key, fields: Iterable[str], events: list[str]
) -> None:
    """Check the fields that a `rewrite` sets, if the tools behind all the events are known."""
    if not all(event in INPUT_FIELDS for event in events):
        return
    known = [name for event in events for name in INPUT_FIELDS[event].split()]
    for field in fields:
        with document.at((*key, field)):
            if field not in known:
                raise unknown("field of the tool's input", field, known)
