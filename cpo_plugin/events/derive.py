"""Turns the typed actions of a call into action events."""

import os
from collections.abc import Callable
from typing import assert_never

from msgspec.structs import asdict

from cpo_plugin.events import typed_actions as typed
from cpo_plugin.events.actions import (
    AgentSpawn,
    FileRead,
    FileWrite,
    FileWritten,
    McpCall,
    NetFetch,
    Search,
)
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents, file_text
from cpo_plugin.events.from_shell import derive_shell, host_of
from cpo_plugin.events.model import Data
from cpo_plugin.events.writing import is_rename
from cpo_plugin.paths.pure import normalize
from cpo_plugin.paths.spelling import spelled
from cpo_plugin.shell.model import Access, Operation


def derive(call: Call) -> None:
    """Add an event to `call.events` for each thing that the call does."""
    for action in call.agent.actions(call):
        _derive_action(call, action)


def _derive_action(call: Call, action: typed.Action) -> None:
    match action:
        case typed.Shell():
            derive_shell(call, action)
        case typed.Write():
            _write(call, action)
        case typed.Edit():
            _edit(call, action)
        case typed.Delete():
            _delete(call, action.path)
        case typed.Move():
            _move(call, action)
        case typed.RecordedChange():
            _change(call, action)
        case typed.Read():
            _read(call, action)
        case typed.ReadMatches():
            _read_matches(call, action)
        case typed.Find():
            _find(call, action)
        case typed.UseWeb():
            _fetch(call, action)
        case typed.UseMcp():
            call.add("mcp.call", McpCall(**asdict(action)), call.events[0])
        case typed.Spawn():
            call.add("agent.spawn", AgentSpawn(**asdict(action)), call.events[0])
        case _:
            assert_never(action)


def _write(call: Call, write: typed.Write) -> None:
    path = call.resolve(write.path)

    def contents() -> Contents:
        return Contents(lambda: file_text(path), lambda _: write.content)

    _add_write(call, write.path, path, _create_or_overwrite(path), contents)


def _edit(call: Call, edit: typed.Edit) -> None:
    path = call.resolve(edit.path)
    operation: Operation = "edit"
    if edit.may_create and not os.path.exists(path):
        operation = "create"
    _add_write(call, edit.path, path, operation, lambda: edit.editor(lambda: file_text(path)))


def _delete(call: Call, given: str, moved_to: str | None = None) -> None:
    path = call.resolve(given)

    def contents() -> Contents:
        return Contents(lambda: file_text(path), lambda _: None, deleted=True)

    via = call.tool_use.tool_name
    data = FileWrite(path=path, operation="delete", via=via, _contents=contents)
    access = None
    if moved_to:
        access = Access(path=path, operation="delete", via=via, moved_to=moved_to)
    _add_about_path(call, "file.write", data, given, access)


def _move(call: Call, move: typed.Move) -> None:
    """Raise the deletion of the source, then the writing of the destination."""
    source = call.resolve(move.path)
    destination = call.resolve(move.destination)

    def contents() -> Contents:
        is_new = not os.path.exists(destination)
        old = source if is_new and is_rename(call, source, destination) else destination
        if move.editor is None:
            return Contents(lambda: file_text(old), lambda _: file_text(source))
        edited = move.editor(lambda: file_text(source))
        return Contents(lambda: file_text(old), lambda _: edited.after, edited.fragments)

    _delete(call, move.path, moved_to=destination)
    _add_write(call, move.destination, destination, _create_or_overwrite(destination), contents)


def _change(call: Call, change: typed.RecordedChange) -> None:
    data = FileWritten(
        path=call.resolve(change.path),
        operation=change.operation,
        via=_writer(call, change.operation),
        applied=True,
        _contents=change.contents,
    )
    _add_about_path(call, "file.written", data, change.path)


def _read(call: Call, read: typed.Read) -> None:
    via = read.via or call.agent.via(call.tool_use, "Read")
    data = FileRead(path=call.resolve(read.path), via=via, offset=read.offset, limit=read.limit)
    _add_about_path(call, "file.read", data, read.path)


def _read_matches(call: Call, read: typed.ReadMatches) -> None:
    path = call.resolve(read.path)
    access = Access(
        path=path,
        via=call.agent.via(call.tool_use, "Grep"),
        recursive=os.path.isdir(path),
        shown=True,
        reach=read.reach,
        search=read.search,
    )
    data = FileRead(path=path, via=access.via, recursive=access.recursive)
    _add_about_path(call, "file.read", data, read.path, access)


def _find(call: Call, find: typed.Find) -> None:
    tool = call.tool_use.tool_name
    data = Search(tool=tool, pattern=find.pattern, path=call.resolve(find.path), glob=find.glob)
    _add_about_path(call, "search", data, find.path)


def _fetch(call: Call, fetch: typed.UseWeb) -> None:
    data = NetFetch(tool=call.tool_use.tool_name, url=fetch.url, query=fetch.query)
    if fetch.url:
        data.host = host_of(str(fetch.url))
    call.add("net.fetch", data, call.events[0])


def _writer(call: Call, operation: Operation) -> str:
    if operation == "delete":
        return call.tool_use.tool_name
    return call.agent.via(call.tool_use, "Edit" if operation == "edit" else "Write")


def _create_or_overwrite(path: str) -> Operation:
    return "overwrite" if os.path.exists(path) else "create"


def _add_write(
    call: Call, given: str, path: str, operation: Operation, contents: Callable[[], Contents]
) -> None:
    via = _writer(call, operation)
    data = FileWrite(path=path, operation=operation, via=via, _contents=contents)
    _add_about_path(call, "file.write", data, given)


def _add_about_path(
    call: Call, name: str, data: Data, given: str, access: Access | None = None
) -> None:
    """Add an event. If the path was `given` through a symlink, policies match that name too."""
    event = call.add(name, data, call.events[0], access=access)
    alias = spelled(normalize(call.absolute(given)))
    if alias != event.path:
        event.alias = alias
