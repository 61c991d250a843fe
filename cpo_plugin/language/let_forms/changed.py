"""`let.NAME.changed`: the files that the agent has changed, perhaps since some command passed.

The engine calls `keep_track` after each tool call, whichever event the policy itself is on.
"""

import json
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from cpo_plugin.events import writing
from cpo_plugin.events.call import Call
from cpo_plugin.language.let_forms.base import Form, FormKey, LetScope, Table
from cpo_plugin.language.operators import OPERATORS, listed
from cpo_plugin.language.values.earlier import earlier_writes
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.shell.model import Command, with_recipes, with_scripts

# Enough to name in a message. More would only make the session's state large.
_MAX_FILES = 1000


class Track(Struct):
    """What the session's state holds for one such `let`."""

    files: list[str] = []
    # Why the latest run of the command did not count, if it didn't.
    remark: str = ""


class Changed(Form):
    """Lists the changed files that still wait for a command."""

    name = "changed"
    keys = (
        FormKey(
            "changed",
            str | list[str] | None,
            "Patterns, as in paths. Gives the project's files among them that the agent has changed"
            " in this session, by any tool.",
        ),
        FormKey(
            "since",
            str | list[str] | None,
            "With changed: command patterns. Only the changes count that were made since one of"
            " these commands last succeeded.",
            required=False,
        ),
    )
    gives = list[str]

    def reads(self, table: Table) -> list[str]:
        return []  # braces belong to its patterns

    def compute(self, scope: LetScope, name: str, table: Table) -> list[str]:
        subject = scope.subject
        track = Track(**scope.recall(state_key(table)) or {})
        writes = [it for it in earlier_writes(subject) if not it.unknown]
        runs = _runs(subject.call, table, subject.get("command.after") if subject.command else [])
        if runs:
            track = Track()
            writes = [it for it in writes if _comes_after(subject.call, it.command, runs[-1])]
        files = _with_more(track.files, subject.call, table, [write.path for write in writes])
        if files and track.remark:
            scope.remark(track.remark)
        return files


def state_key(table: Table) -> str:
    """Return the key of a `let`'s track. Equal ones share it."""
    return f"changed {json.dumps(table, sort_keys=True)}"


def keep_track(table: Table, stored: dict[str, Any], call: Call) -> Track:
    """Return the track as a finished tool call leaves it."""
    track = Track(**stored)
    written = [event for event in call.events if event.name == "file.written"]
    for run in _runs(call, table, with_scripts(with_recipes(writing.commands_of(call)))):
        doubt = _doubt(call, run)
        if doubt:
            track.remark = f"The last run of `{run.program}` didn't count, since {doubt}."
        else:
            track = Track()
            # What the command itself wrote, as a formatter does, calls for no further run.
            written = [event for event in written if _comes_after(call, event.command, run)]
    track.files = _with_more(track.files, call, table, [event.path or "" for event in written])
    return track


def _runs(call: Call, table: Table, commands: list[Command]) -> list[Command]:
    """Return those of the commands that `since` names."""
    is_named = OPERATORS["is"].check(listed(table.get("since")))
    return [it for it in commands if is_named(it, call) and not it.is_dry_run() and not it.remote]


def _doubt(call: Call, run: Command) -> str:
    """Say why it is not known that the command succeeded. Empty if it is."""
    if call.kind.name == "tool.error":
        return "the call failed"
    if run.background or call.still_running or (call.shell and call.shell.background):
        return "it ran in the background"
    if Subject(call, call.events[0], run).get("command.statusHidden"):
        return "a `|`, `;` or `||` after it hid its exit status. Run it alone, or join it with `&&`"
    return ""


def _comes_after(call: Call, command: Command | None, run: Command) -> bool:
    order = [id(it) for it in with_scripts(with_recipes(writing.commands_of(call)))]
    return id(run) in order and id(command) in order[order.index(id(run)) + 1 :]


def _with_more(files: list[str], call: Call, table: Table, paths: Iterable[str]) -> list[str]:
    """Add those of the absolute paths that `changed` covers, from the project's root."""
    is_covered = OPERATORS["fits"].check(table["changed"])
    names = [call.relative(path) for path in paths if is_covered(path, call)]
    return list(dict.fromkeys([*files, *filter(None, names)]))[:_MAX_FILES]
