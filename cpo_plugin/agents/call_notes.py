"""What an adapter keeps from before a tool call until after it.

Most agents' results don't say what a file held before, and some can't take a `steer` in advance.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator

import msgspec

from cpo_plugin.engine.stores import session_files
from cpo_plugin.engine.stores.session_files import SessionFile, SessionRecord
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents, file_text
from cpo_plugin.events.typed_actions import Action, Delete, Edit, Move, RecordedChange, Write
from cpo_plugin.shell.model import Operation
from cpo_plugin.system.errors import CpoError

MAX_KEPT_CHARACTERS = 16 * 2**20


class Note(SessionRecord):
    """The note on one tool call."""

    # The text of each file that it writes, by path. None if the file was absent.
    texts: dict[bytes, str | None] = {}
    # For the agent, along with the tool's result.
    context: str = ""


def file_of(call: Call) -> SessionFile[Note]:
    """Return the file of a call's note. Without an id, a call is known by its input."""
    use = call.tool_use
    identity = use.tool_use_id or [use.tool_name, use.tool_input]
    encoded = msgspec.json.encode(identity, order="sorted")
    return session_files.of_call(Note, call.session.id, encoded, call.environment)


def take(call: Call, actions: Iterable[Action], context: str) -> None:
    """Note the files that these actions will write, and the context that has to wait."""
    note = Note(context=context)
    room = MAX_KEPT_CHARACTERS
    for path in _written_paths(call, actions):
        with contextlib.suppress(OSError, CpoError):  # then its old text is unknown
            text = file_text(path)
            room -= len(text or "")
            if room >= 0:
                note.texts[os.fsencode(path)] = text
    if note.texts or note.context:
        file_of(call).write(note)


def read(call: Call) -> Note:
    """Return a call's note, or an empty one."""
    with contextlib.suppress(OSError, CpoError):
        return file_of(call).read()
    return Note()


def finished(call: Call, planned: Iterable[Action]) -> Iterator[RecordedChange]:
    """Turn the writes of a call that has just succeeded into the changes that it made."""
    note = read(call)
    for action in planned:
        if isinstance(action, Delete | Move):
            yield _change(call, note, action.path, "delete", None)
        if isinstance(action, Write):
            yield _change(call, note, action.path, "overwrite", ("", action.content))
        elif isinstance(action, Edit):
            fragments = action.editor(lambda: None).fragments
            yield _change(call, note, action.path, "edit", fragments)
        elif isinstance(action, Move):
            fragments = action.editor(lambda: None).fragments if action.editor else ("", "")
            yield _change(call, note, action.destination, "overwrite", fragments)


def _change(
    call: Call, note: Note, given: str, operation: Operation, fragments: tuple[str, str] | None
) -> RecordedChange:
    path = call.resolve(given)
    before = note.texts.get(os.fsencode(path))
    was_absent = before is None and os.fsencode(path) in note.texts
    deleted = operation == "delete"
    if was_absent and not deleted:
        operation = "create"
    contents = Contents(lambda: before, lambda _: file_text(path), fragments, deleted)
    return RecordedChange(given, operation, lambda: contents)


def _written_paths(call: Call, actions: Iterable[Action]) -> Iterator[str]:
    for action in actions:
        if isinstance(action, Write | Edit | Delete | Move):
            yield call.resolve(action.path)
        if isinstance(action, Move):
            yield call.resolve(action.destination)
