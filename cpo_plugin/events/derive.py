"""Action events from a lifecycle event."""

import os
import re
from collections.abc import Callable
from typing import Any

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
from cpo_plugin.events.contents import Contents, Text, apply_edits
from cpo_plugin.events.from_shell import derive_shell, host_of
from cpo_plugin.events.lifecycle import SkillShell, ToolCall, ToolResult, TurnPrompt
from cpo_plugin.events.model import Data
from cpo_plugin.shell.model import Operation
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import read_text

Input = dict[str, Any]

WRITE_TOOLS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}
_MENTION = r'(?<!\S)@(?:"([^"]+)"|(\S+))'


def derive(call: Call) -> None:
    data = call.data
    if isinstance(data, ToolCall | SkillShell):
        if call.script is not None:
            derive_shell(call, call.script, data)
        elif data.tool_name.startswith("mcp__"):
            server, _, tool = data.tool_name.removeprefix("mcp__").partition("__")
            _add(call, "mcp.call", McpCall(server=server, tool=tool, input=data.tool_input))
        elif deriver := _DERIVERS.get(data.tool_name):
            deriver(call, data.tool_name, data.tool_input)
    elif isinstance(data, ToolResult) and data.tool_name in WRITE_TOOLS:
        _written(call, data)
    elif isinstance(data, TurnPrompt) and data.typed and "@" in data.prompt:
        _mentions(call, data.prompt)


def _add(call: Call, name: str, data: Data, given: str | None = None, **origin: Any) -> None:
    event = call.add(name, data, call.events[0], **origin)
    if given and (alias := os.path.normpath(call.absolute(given))) != event.path:
        event.alias = alias


def _path(tool: str, fields: Input, key: str) -> str:
    path = fields.get(key)
    if not isinstance(path, str) or not path or "\0" in path:
        raise CpoError(f"the {tool} call has no usable `{key}`")
    return path


def _contents(tool: str, fields: Input, before: Callable[[], Text]) -> Contents:
    if tool == "Write":
        return Contents(before, lambda _: str(fields.get("content", "")))
    if tool == "NotebookEdit":
        from cpo_plugin.events.notebook import NotebookContents

        return NotebookContents(before(), fields)
    edits = fields.get("edits", [fields])
    old, new = (
        "\n".join(str(e.get(key, "")) for e in edits) for key in ("old_string", "new_string")
    )
    return Contents(before, lambda text: apply_edits(text(), edits), (old, new))


def _write(call: Call, tool: str, fields: Input) -> None:
    given = _path(tool, fields, WRITE_TOOLS[tool])
    path = call.resolve(given)
    operation: Operation = "overwrite" if tool == "Write" else "edit"
    if not os.path.exists(path) and (tool == "Write" or fields.get("old_string") == ""):
        operation = "create"
    data = FileWrite(
        path=path,
        operation=operation,
        via=tool,
        _contents=lambda: _contents(tool, fields, lambda: read_text(path)),
    )
    _add(call, "file.write", data, given)


def _written(call: Call, result: ToolResult) -> None:
    tool, fields = result.tool_name, result.tool_input
    response = result.tool_response if isinstance(result.tool_response, dict) else {}
    given = _path(tool, fields, WRITE_TOOLS[tool])
    path = call.resolve(given)
    before = response.get("originalFile", response.get("original_file"))
    operation: Operation = "overwrite" if tool == "Write" else "edit"
    if response.get("type") == "create" or (not before and fields.get("old_string") == ""):
        operation = "create"

    def contents() -> Contents:
        known = _contents(tool, fields, lambda: before)
        if known.after is None:
            _ = known.added, known.removed  # settled from the edit itself, not the whole file
            known.after = read_text(path)
        return known

    data = FileWritten(path=path, operation=operation, via=tool, applied=True, _contents=contents)
    _add(call, "file.written", data, given)


def _read(call: Call, tool: str, fields: Input) -> None:
    given = _path(tool, fields, "file_path")
    offset, limit = fields.get("offset"), fields.get("limit")
    data = FileRead(path=call.resolve(given), via=tool, offset=offset, limit=limit)
    _add(call, "file.read", data, given)


def _search(call: Call, tool: str, fields: Input) -> None:
    given = _path(tool, fields, "path") if fields.get("path") else "."
    path, pattern, glob = call.resolve(given), str(fields.get("pattern", "")), fields.get("glob")
    _add(call, "search", Search(tool=tool, pattern=pattern, path=path, glob=glob), given)
    if tool == "Grep" and fields.get("output_mode") == "content":
        from cpo_plugin.shell.inside import grep_tool_access

        access = grep_tool_access(path, pattern, glob, bool(fields.get("-i")))
        data = FileRead(path=path, via=tool, recursive=access.recursive)
        _add(call, "file.read", data, given, access=access)


def _spawn(call: Call, tool: str, fields: Input) -> None:
    data = AgentSpawn(
        type=str(fields.get("subagent_type") or "general-purpose"),
        prompt=str(fields.get("prompt", "")),
        model=fields.get("model"),
        background=bool(fields.get("run_in_background")),
    )
    _add(call, "agent.spawn", data)


def _fetch(call: Call, tool: str, fields: Input) -> None:
    url = fields.get("url")
    host = host_of(str(url)) if url else None
    _add(call, "net.fetch", NetFetch(tool=tool, url=url, host=host, query=fields.get("query")))


def _mentions(call: Call, prompt: str) -> None:
    """Only a name that exists is a file: `@someone` and `@decorator` are not."""
    for quoted, bare in dict.fromkeys(re.findall(_MENTION, prompt.replace("\0", " "))):
        names = (quoted or bare, bare.partition("#L")[0], bare.rstrip(".,;:!?)]}'\"`"))
        for name in names:
            if name and os.path.isfile(call.absolute(name)):
                _add(call, "file.read", FileRead(path=call.resolve(name), via="@"), name)
                break


_DERIVERS: dict[str, Callable[[Call, str, Input], None]] = {
    **dict.fromkeys(WRITE_TOOLS, _write),
    "Read": _read,
    "Grep": _search,
    "Glob": _search,
    "Agent": _spawn,
    "Task": _spawn,
    "WebFetch": _fetch,
    "WebSearch": _fetch,
}
