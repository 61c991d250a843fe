"""Cursor, as a Host. It runs the hooks in Claude Code's settings, with payloads of its own."""

from collections.abc import Iterable
from typing import ClassVar

import msgspec

from cpo_plugin.agents import file_edits
from cpo_plugin.agents.claude_style import AgentHook, ClaudeStyleHost
from cpo_plugin.agents.cursor.folders import CURSOR_FOLDERS
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.protocol import join_lines
from cpo_plugin.agents.tools import Tool
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import STEERS, ToolUse
from cpo_plugin.events.model import Kind
from cpo_plugin.events.typed_actions import Action, Delete, Edit, Find, Read, Shell, Spawn, Write
from cpo_plugin.language.findings import Decision, Verdict
from cpo_plugin.system.environment import Environment

_MCP_PREFIX = "MCP:"
# The file tools' inputs are not documented, so any of these may name the file.
_PATH_FIELDS = ("file_path", "path", "target_file")


def _paths(fields: Json) -> list[str]:
    given = [fields.get(key) for key in _PATH_FIELDS]
    return [path for path in given if isinstance(path, str) and path and "\0" not in path]


def _read(call: Call, fields: Json) -> Iterable[Action]:
    return [Read(path) for path in _paths(fields)]


def _write(call: Call, fields: Json) -> Iterable[Action]:
    content = fields.get("content", fields.get("contents"))
    for path in _paths(fields):
        if isinstance(content, str):
            yield Write(path, content)
        elif "new_string" in fields:
            old = str(fields.get("old_string", ""))
            yield file_edits.of_replacement(path, old, str(fields["new_string"]))
        else:
            yield Edit(path, may_create=True)


def _delete(call: Call, fields: Json) -> Iterable[Action]:
    return [Delete(path) for path in _paths(fields)]


def _search(call: Call, fields: Json) -> Iterable[Action]:
    return [Find(path, str(fields.get("pattern", ""))) for path in _paths(fields) or ["."]]


def _spawn(call: Call, fields: Json) -> Iterable[Action]:
    yield Spawn(str(fields.get("subagent_type", "")), str(fields.get("prompt", "")))


class Cursor(ClaudeStyleHost):
    """`ClaudeStyleHost`, `Host` and `Agent` describe the methods."""

    name = "cursor"
    product = "Cursor"
    assistant = "Cursor"
    folders = CURSOR_FOLDERS
    user_hook_file = "hooks.json"
    project_hook_file = ".cursor/hooks.json"
    shell_tool = "Shell"
    marks_subagents = False
    steers_late = True
    prompts_itself = True
    hooks: ClassVar = {
        "session.start": AgentHook("sessionStart", "deny steer"),
        "turn.prompt": AgentHook("beforeSubmitPrompt", "deny"),
        "tool.call": AgentHook("preToolUse", "deny steer rewrite"),
        "tool.result": AgentHook("postToolUse", "deny steer"),
        "agent.stop": AgentHook("subagentStop", "deny steer"),
        "turn.end": AgentHook("stop", STEERS),
        "context.compact": AgentHook("preCompact"),
        "session.end": AgentHook("sessionEnd"),
    }
    tools: ClassVar = {
        "Shell": Tool("command cwd timeout"),
        "Read": Tool("", _read),
        "Write": Tool("", _write),
        "Delete": Tool("", _delete),
        "Grep": Tool("", _search),
        "Task": Tool("", _spawn),
    }

    def resembles(self, payload: Json, environment: Environment) -> bool:
        return "cursor_version" in payload or {"conversation_id", "workspace_roots"} <= set(payload)

    def start_folder(self, payload: Json, environment: Environment) -> str | None:
        match payload.get("workspace_roots"):
            case [str(first), *_]:
                return environment.get("CURSOR_PROJECT_DIR") or first
        return environment.get("CURSOR_PROJECT_DIR")

    def kind_of(self, payload: Json, hook: str) -> Kind | None:
        if payload.get("hook_event_name") == "beforeShellExecution":
            return KINDS["tool.call"]
        return super().kind_of(payload, hook)

    def normalised(self, payload: Json, environment: Environment) -> Json:
        fields = dict(payload)
        fields["session_id"] = payload.get("conversation_id", "")
        fields["cwd"] = payload.get("cwd") or self.start_folder(payload, environment) or ""
        fields["tool_response"] = payload.get("tool_output")
        if payload.get("hook_event_name") == "beforeShellExecution":
            fields["tool_name"] = "Shell"
            fields["tool_input"] = {"command": payload.get("command")}
        tool = str(payload.get("tool_name"))
        if tool.startswith(_MCP_PREFIX):
            server = str(payload.get("mcp_server_name", ""))
            fields["mcp_server"] = {"name": server, "tool": tool.removeprefix(_MCP_PREFIX)}
        return fields

    def shell(self, use: ToolUse) -> Shell | None:
        shell = super().shell(use)
        if shell:
            shell.cwd = msgspec.convert(use.tool_input.get("cwd"), str | None) or None
        return shell

    def tool_answer(self, decision: Decision) -> Json:
        if decision.verdict is Verdict.DENY:
            reason = join_lines(decision.reason, decision.context)
            # Its command line gives the model only `user_message`.
            shown = join_lines(reason, decision.message)
            return {"permission": "deny", "user_message": shown, "agent_message": reason}
        if decision.updated_input is None:
            return {}
        return {"updated_input": decision.updated_input}

    def context_answer(self, text: str, kind: Kind) -> Json:
        return {"additional_context": text}

    def block_answer(self, reason: str, kind: Kind) -> Json:
        if kind.name == "turn.prompt":
            return {"continue": False, "user_message": reason}
        return {"followup_message": reason}
