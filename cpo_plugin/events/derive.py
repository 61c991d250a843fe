"""Action events from a lifecycle event."""

import contextlib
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
from cpo_plugin.events.contents import Contents, Text, file_text
from cpo_plugin.events.edits import UnknownEdit, apply_edits
from cpo_plugin.events.from_shell import derive_shell, host_of
from cpo_plugin.events.lifecycle import SkillShell, ToolCall, ToolResult, ToolUse, TurnPrompt
from cpo_plugin.events.model import Data
from cpo_plugin.host.claude.tools import TOOLS, is_unknown
from cpo_plugin.shell.model import Operation, ShellError
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.spelling import spelled

Input = dict[str, Any]

WRITE_TOOLS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}
_MENTION = r'(?<![^\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|(\S+))'


def derive(call: Call) -> None:
    data = call.data
    if isinstance(data, ToolCall | SkillShell):
        if call.script is not None:
            derive_shell(call, call.script, data)
        elif data.tool_name.startswith("mcp__"):
            server, _, tool = data.tool_name.removeprefix("mcp__").partition("__")
            _add(call, "mcp.call", McpCall(server=server, tool=tool, input=data.tool_input))
        elif is_unknown(data.tool_name):
            _unknown(call, data.tool_name, data.tool_input)
        elif data.tool_name in TOOLS:
            _named_reads(call, data.tool_name, data.tool_input)
            if deriver := _DERIVERS.get(data.tool_name):
                deriver(call, data.tool_name, data.tool_input)
    elif isinstance(data, ToolResult) and data.tool_name in WRITE_TOOLS:
        _written(call, data)
    elif isinstance(data, TurnPrompt) and data.typed and "@" in data.prompt:
        _mentions(call, data.prompt)


def _add(call: Call, name: str, data: Data, given: str | None = None, **origin: Any) -> None:
    event = call.add(name, data, call.events[0], **origin)
    if given and (alias := spelled(os.path.normpath(call.absolute(given)))) != event.path:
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
        _contents=lambda: _contents(tool, fields, lambda: file_text(path)),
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
        with contextlib.suppress(UnknownEdit):
            is_whole = before is not None or operation == "create"
            if is_whole and known.after is not None and not response.get("userModified"):
                return known
        # The host leaves out a large file's old text, and the user may have changed the edit.
        fragments = _patch_sides(response) or known.fragments
        return Contents(lambda: before, lambda _: file_text(path), fragments)

    data = FileWritten(path=path, operation=operation, via=tool, applied=True, _contents=contents)
    _add(call, "file.written", data, given)


def _patch_sides(response: Input) -> tuple[str, str] | None:
    """The lines that the host says it took out and put in."""
    lines = [line for hunk in response.get("structuredPatch") or () for line in hunk["lines"]]
    if not lines:
        return None
    old = "".join(f"{line[1:]}\n" for line in lines if line.startswith("-"))
    new = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
    return old, new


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
        from cpo_plugin.shell.tree_walk import grep_tool_access

        if fields.get("multiline"):
            pattern = f"(?s){pattern}"
        access = grep_tool_access(path, pattern, glob, bool(fields.get("-i")))
        data = FileRead(path=path, via=tool, recursive=access.recursive)
        _add(call, "file.read", data, given, access=access)


def _spawn(call: Call, tool: str, fields: Input) -> None:
    data = AgentSpawn(
        type=str(fields.get("subagent_type") or "general-purpose"),
        prompt=str(fields.get("prompt", "")),
        model=fields.get("model"),
        background=fields.get("run_in_background") is not False,
    )
    _add(call, "agent.spawn", data)


def _fetch(call: Call, tool: str, fields: Input) -> None:
    url = fields.get("url")
    host = host_of(str(url)) if url else None
    _add(call, "net.fetch", NetFetch(tool=tool, url=url, host=host, query=fields.get("query")))


def _named_reads(call: Call, tool: str, fields: Input) -> None:
    for key in TOOLS[tool].reads:
        value = fields.get(key) or []
        for item in value if isinstance(value, list) else [value]:
            _read(call, tool, {"file_path": item})


def _unseen_write(call: Call, tool: str, given: str) -> None:
    """A write whose new text is not in the call."""
    path = call.resolve(given)
    data = FileWrite(
        path=path,
        operation="edit" if os.path.exists(path) else "create",
        via=tool,
        _contents=lambda: Contents(lambda: file_text(path), lambda _: None),
    )
    _add(call, "file.write", data, given)


def _as_shell(call: Call, text: str) -> None:
    """Raise the events of shell text that stands for this call."""
    use = ToolUse(tool_name="Bash", tool_input={"command": text})
    twin = Call(call.kind, call.session, use)
    twin.repos, twin.programs = call.repos, call.programs
    if script := twin.script:
        call.shell_text, call.script = text, script
        derive_shell(call, script, use)


def _socket(call: Call, tool: str, fields: Input) -> None:
    if isinstance(socket := fields.get("ws"), dict):
        _fetch(call, tool, socket)


def _artifact(call: Call, tool: str, fields: Input) -> None:
    if fields.get("out_dir"):
        folder = _path(tool, fields, "out_dir")
        _unseen_write(call, tool, f"{folder}/{fields.get('asset_id', 'asset')}")


def _schedule(call: Call, tool: str, fields: Input) -> None:
    if fields.get("durable"):
        _unseen_write(call, tool, f"{call.session.project}/.claude/scheduled_tasks.json")


def _resources(call: Call, tool: str, fields: Input) -> None:
    action = "read_resource" if tool == "ReadMcpResourceTool" else "list_resources"
    if server := fields.get("server"):
        _add(call, "mcp.call", McpCall(server=str(server), tool=action, input=fields))
    uri = str(fields.get("uri", ""))
    if action == "read_resource" and uri.startswith("file:///"):
        from urllib.parse import unquote

        _read(call, tool, {"file_path": unquote(uri.removeprefix("file://"))})


def _workflow(call: Call, tool: str, fields: Input) -> None:
    from cpo_plugin.events import spawns

    script = fields.get("script")
    if fields.get("scriptPath"):
        script = file_text(call.resolve(fields["scriptPath"]))
    elif script is None:
        script = spawns.workflow_script(call.session, str(fields.get("name")))
    for spawn in spawns.in_workflow(script):
        _add(call, "agent.spawn", spawn)


def _skill(call: Call, tool: str, fields: Input) -> None:
    from cpo_plugin.events import spawns

    name, args = str(fields.get("skill", "")), str(fields.get("args", ""))
    for spawn in spawns.in_skill(call.session, name, args):
        _add(call, "agent.spawn", spawn)


def _trigger(call: Call, tool: str, fields: Input) -> None:
    if fields.get("action") in ("create", "create_webhook_trigger", "update", "run"):
        prompt = str(fields.get("body", ""))
        _add(call, "agent.spawn", AgentSpawn(type="remote", prompt=prompt, background=True))


def _exit_worktree(call: Call, tool: str, fields: Input) -> None:
    """Without `discard_changes`, the host itself refuses to lose files or commits."""
    if fields.get("action") == "remove" and fields.get("discard_changes"):
        from cpo_plugin.events.worktree_exit import removal_commands

        if text := removal_commands(call):
            _as_shell(call, text)


def _unknown(call: Call, tool: str, fields: Input) -> None:
    """Raise all that the input allows for. engine/certainty.py lets such guesses only ask."""
    from cpo_plugin.events.unknown_tool import subjects

    commands = []
    for role, text in dict.fromkeys(subjects(fields)):
        if role == "command":
            commands.append(text)
        elif role == "url":
            _fetch(call, tool, {"url": text})
        else:
            _read(call, tool, {"file_path": text})
            _unseen_write(call, tool, text)
    if commands:
        with contextlib.suppress(ShellError):  # then it is some other kind of command
            _as_shell(call, "\n".join(commands))


def _mentions(call: Call, prompt: str) -> None:
    """Only a name that exists is a file: `@someone` and `@decorator` are not."""
    for quoted, bare in dict.fromkeys(re.findall(_MENTION, prompt.replace("\0", " "))):
        names = (
            quoted or bare,
            (quoted or bare).partition("#")[0],
            re.sub(r"(?a)(?<=\w)\W+$", "", bare),
        )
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
    "Monitor": _socket,
    "Artifact": _artifact,
    "CronCreate": _schedule,
    "ListMcpResourcesTool": _resources,
    "ReadMcpResourceTool": _resources,
    "ReadMcpResourceDirTool": _resources,
    "Workflow": _workflow,
    "Skill": _skill,
    "RemoteTrigger": _trigger,
    "ExitWorktree": _exit_worktree,
}
