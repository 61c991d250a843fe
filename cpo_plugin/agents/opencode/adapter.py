"""OpenCode, as a Host. Its hooks come from shim.js, which imitates Claude Code's."""

import os
import re
from collections.abc import Iterable
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

from cpo_plugin.agents.claude_style import AgentHook, ClaudeStyleHost
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.opencode.folders import OPENCODE_FOLDERS
from cpo_plugin.agents.opencode.tools import OWN_FIELDS, TOOLS
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import STEERS, TurnPrompt
from cpo_plugin.events.model import Kind
from cpo_plugin.events.typed_actions import Action, Read
from cpo_plugin.system.environment import Environment


class OpenCode(ClaudeStyleHost):
    """`ClaudeStyleHost`, `Host` and `Agent` describe the methods."""

    name = "opencode"
    product = "OpenCode"
    assistant = "OpenCode"
    folders = OPENCODE_FOLDERS
    user_hook_file = "plugins/cpo.js"
    project_hook_file = ".opencode/plugins/cpo.js"
    notes = ("agents", "commands", "skills", "AGENTS.md")
    session_variable = "OPENCODE_SESSION_ID"
    shell_tool = "bash"
    shell_folder_field = "workdir"
    read_tool = "read"
    steers_late = True
    # A plugin can neither ask, nor approve, nor keep a turn from ending.
    hooks: ClassVar = {
        "session.start": AgentHook("SessionStart", STEERS),
        "turn.prompt": AgentHook("UserPromptSubmit", STEERS),
        "tool.call": AgentHook("PreToolUse", f"{STEERS} rewrite"),
        "tool.result": AgentHook("PostToolUse", f"{STEERS} redact"),
        "tool.error": AgentHook("PostToolUse", f"{STEERS} redact"),
        "agent.start": AgentHook("SubagentStart", STEERS),
        "agent.stop": AgentHook("SubagentStop", "message"),
        "turn.end": AgentHook("Stop", "message"),
        "session.end": AgentHook("SessionEnd"),
    }
    tools: ClassVar = TOOLS
    own_fields: ClassVar = OWN_FIELDS

    def note_places(self, environment: Environment) -> list[str]:
        data = environment.get("XDG_DATA_HOME") or f"{environment.home}/.local/share"
        own = super().note_places(environment)
        return [*own, f"{data}/opencode/plans", f"{data}/opencode/tool-output"]

    def kind_of(self, payload: Json, hook: str) -> Kind | None:
        if payload.get("tool_name") == self.shell_tool and payload.get("exit", 0) != 0:
            return KINDS["tool.error"]
        return super().kind_of(payload, hook)

    def normalised(self, payload: Json, environment: Environment) -> Json:
        fields = payload | {"error": payload.get("tool_response")}
        tool = str(payload.get("tool_name"))
        # An MCP tool is named SERVER_TOOL, and both parts may have underscores.
        for server in sorted(payload.get("mcp_servers", ()), key=len):
            prefix = re.sub(r"[^A-Za-z0-9_-]", "_", server) + "_"
            if tool.startswith(prefix) and tool not in TOOLS:
                fields["mcp_server"] = {"name": server, "tool": tool.removeprefix(prefix)}
        return fields

    def decode(self, payload: Json, kind: Kind, project: str, environment: Environment) -> Call:
        call = super().decode(payload, kind, project, environment)
        if kind.name == "turn.prompt":
            call.payload = payload  # for the files that are attached
        return call

    def actions(self, call: Call) -> Iterable[Action]:
        if not isinstance(call.data, TurnPrompt):
            return super().actions(call)
        urls = (call.payload or {}).get("attachments", ())
        paths = [unquote(urlsplit(url).path) for url in urls]
        return [Read(path, via="@") for path in paths if os.path.isfile(path)]

    def result_answer(self, result: Any, feedback: str, kind: Kind) -> Json:
        return {"updatedOutput": self.result_text(result), "additionalContext": feedback}
