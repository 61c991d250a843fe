"""Copilot in VS Code, as a Host. It runs the hooks of Copilot's command line and Claude Code's."""

import re
from typing import ClassVar

from cpo_plugin.agents.claude_style import AgentHook, ClaudeStyleHost
from cpo_plugin.agents.copilot.folders import COPILOT_FOLDERS
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.vscode.tools import SHELL, TOOLS
from cpo_plugin.events.lifecycle import STEERS, ToolResult, ToolUse
from cpo_plugin.events.model import Kind
from cpo_plugin.events.typed_actions import UseMcp
from cpo_plugin.system.environment import Environment

_RUNNING_COMMAND = r"running in terminal with ID|moved to (the )?background|[Cc]ommand timed out"


class VsCode(ClaudeStyleHost):
    """`ClaudeStyleHost`, `Host` and `Agent` describe the methods."""

    name = "vscode"
    product = "VS Code"
    assistant = "Copilot"
    folders = COPILOT_FOLDERS
    user_hook_file = "hooks/cpo.json"
    project_hook_file = ".github/hooks/cpo.json"
    shell_tool = SHELL
    marks_subagents = False
    # There is no `redact`: a blocked result still reaches the model. There is no `allow` either:
    # it is unknown whether that would also approve a second try outside the sandbox.
    hooks: ClassVar = {
        "session.start": AgentHook("SessionStart", STEERS),
        "turn.prompt": AgentHook("UserPromptSubmit", STEERS),
        "tool.call": AgentHook("PreToolUse", f"{STEERS} ask rewrite"),
        "tool.result": AgentHook("PostToolUse", STEERS),
        "agent.start": AgentHook("SubagentStart", STEERS),
        "agent.stop": AgentHook("SubagentStop", STEERS),
        "turn.end": AgentHook("Stop", STEERS),
        "context.compact": AgentHook("PreCompact"),
    }
    tools: ClassVar = TOOLS
    own_fields: ClassVar = {
        "file_path": "filePath",
        "old_string": "oldString",
        "new_string": "newString",
    }

    def recognises(self, hook: str, payload: Json, environment: Environment) -> bool:
        return super().recognises(hook.removeprefix("copilot:"), payload, environment)

    def resembles(self, payload: Json, environment: Environment) -> bool:
        if "COPILOT_PROJECT_DIR" in environment or not isinstance(payload.get("timestamp"), str):
            return False
        # The command line sends no call's id, and gives its transcript a fixed name.
        transcript = str(payload.get("transcript_path", "events.jsonl"))
        return "tool_use_id" in payload or not transcript.endswith("events.jsonl")

    def normalised(self, payload: Json, environment: Environment) -> Json:
        # Its documents and its source differ on this name.
        fields = {"session_id": payload.get("sessionId", "")} | payload
        if fields.get("source") == "new":
            fields["source"] = "startup"
        return fields

    def mcp_call(self, use: ToolUse) -> UseMcp | None:
        named = re.fullmatch(r"mcp_([^_]+)_(.+)", use.tool_name)
        return UseMcp(named[1], named[2], use.tool_input) if named else None

    def runs_in_background(self, fields: Json) -> bool:
        return bool(fields.get("isBackground")) or fields.get("mode") == "async"

    def still_running(self, result: ToolResult) -> bool:
        return re.search(_RUNNING_COMMAND, self.result_text(result.tool_response)) is not None

    def block_answer(self, reason: str, kind: Kind) -> Json:
        answer = super().block_answer(reason, kind)
        if not kind.keeps_working:
            return answer
        return {"hookSpecificOutput": {"hookEventName": self.hook_name(kind), **answer}}
