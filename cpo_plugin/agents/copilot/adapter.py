"""Copilot, as a Host."""

import re
from typing import Any, ClassVar

from cpo_plugin.agents.claude_style import AgentHook, ClaudeStyleHost
from cpo_plugin.agents.copilot import subagents
from cpo_plugin.agents.copilot.folders import COPILOT_FOLDERS
from cpo_plugin.agents.copilot.tools import CLAUDES_NAMES, OWN_FIELDS, TOOLS, mcp_names
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.protocol import Answer, HookInput, join_lines, json_line
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import STEERS, ToolResult, ToolUse
from cpo_plugin.events.model import Kind
from cpo_plugin.language.findings import Decision, Verdict
from cpo_plugin.system.environment import Environment

# Some events have camelCase fields, however their hook is spelled.
_SNAKE_CASE = {
    "sessionId": "session_id",
    "transcriptPath": "transcript_path",
    "toolName": "tool_name",
    "toolInput": "tool_input",
    "toolArgs": "tool_input",
    "toolResult": "tool_result",
    "permissionSuggestions": "permission_suggestions",
}
_FAILED_COMMAND = r"<shellId: \S+ completed with exit code (?!0>)-?\d+>\s*\Z"
# It was started in the background, outlasted its wait, or was moved there by the user.
_RUNNING_COMMAND = (
    r"<command (started in|with shellId: \S+ (is still running|moved to background)) [^<]*\Z"
)
# Copilot reports the end of a background command or subagent in a prompt of its own.
_NOTIFICATION = "<system_notification>"
# The oldest release known to show a hook's progress lines, and to read the answer after them.
_SHOWS_PROGRESS_SINCE = [1, 0, 102]


class Copilot(ClaudeStyleHost):
    """`ClaudeStyleHost`, `Host` and `Agent` describe the methods."""

    name = "copilot"
    product = "Copilot"
    assistant = "Copilot"
    folders = COPILOT_FOLDERS
    user_hook_file = "hooks/cpo.json"
    project_hook_file = ".github/hooks/cpo.json"
    notes = ("session-state", "agents", "skills", "copilot-instructions.md")
    session_variable = "COPILOT_AGENT_SESSION_ID"
    ends_sessions_early = True
    prompts_itself = True
    hooks: ClassVar = {
        "session.start": AgentHook("SessionStart", STEERS),
        "turn.prompt": AgentHook("UserPromptSubmit", STEERS),
        "tool.call": AgentHook("PreToolUse", f"{STEERS} ask allow rewrite"),
        "tool.permission": AgentHook("PermissionRequest", "deny allow message"),
        "tool.result": AgentHook("PostToolUse", f"{STEERS} redact"),
        "tool.error": AgentHook("PostToolUseFailure", f"{STEERS} redact"),
        "agent.start": AgentHook("SubagentStart", STEERS),
        "agent.stop": AgentHook("SubagentStop", STEERS),
        "turn.end": AgentHook("Stop", STEERS),
        "context.compact": AgentHook("PreCompact"),
        "session.notify": AgentHook("Notification"),
        "session.end": AgentHook("SessionEnd"),
    }
    tools: ClassVar = TOOLS
    own_fields: ClassVar = OWN_FIELDS

    def resembles(self, payload: Json, environment: Environment) -> bool:
        if "COPILOT_PROJECT_DIR" in environment:  # only its hooks get this
            return "timestamp" in payload or not payload
        has_claudes_fields = "transcript_path" in payload or "tool_use_id" in payload
        return "timestamp" in payload and ("COPILOT_CLI" in environment or not has_claudes_fields)

    def start_folder(self, payload: Json, environment: Environment) -> str | None:
        return environment.get("COPILOT_PROJECT_DIR")

    def kind_of(self, payload: Json, hook: str) -> Kind | None:
        kind = super().kind_of(payload, hook)
        if kind is None:
            return None
        if kind.name in ("turn.prompt", "turn.end") and payload.get("parent_agent_id"):
            return None  # a subagent raises these too, but the turn is not its own
        if kind.name == "tool.result" and payload.get("tool_name") == "Bash":
            # Copilot counts a failed command as a success. Its status ends the text.
            ending = self.result_text(payload.get("tool_result"))[-200:]
            if re.search(_FAILED_COMMAND, ending):
                return KINDS["tool.error"]
        return kind

    def normalised(self, payload: Json, environment: Environment) -> Json:
        fields = {_SNAKE_CASE.get(key, key): value for key, value in payload.items()}
        # A subagent has a session of its own, but shares its parent's state.
        if parent := fields.get("parent_agent_id"):
            fields["session_id"] = subagents.session_of(str(parent), environment)
        if _NOTIFICATION in str(fields.get("prompt")):
            fields["source"] = "system"
        if fields.get("source") == "new":
            fields["source"] = "startup"
        if "tool_result" in fields:
            fields["tool_response"] = fields["tool_result"]
            fields["error"] = self.result_text(fields["tool_result"])
        tool = fields.get("tool_name")
        if isinstance(tool, str):
            fields["tool_name"] = CLAUDES_NAMES.get(tool, tool)
            if "-" in tool:
                fields["mcp_server"] = mcp_names(tool, environment)
        return fields

    def answer_early(self, hook_input: HookInput) -> Answer | None:
        if hook_input.kind.name == "agent.start":
            fields = self.normalised(hook_input.payload, hook_input.environment)
            agent_id = str(fields.get("agent_id"))
            subagents.remember(agent_id, str(fields.get("session_id")), hook_input.environment)
        return super().answer_early(hook_input)

    def runs_in_background(self, fields: Json) -> bool:
        return fields.get("mode") == "async" or bool(fields.get("detach"))

    def may_leave_sandbox(self, call: Call) -> bool:
        is_tool = isinstance(call.data, ToolUse)
        return is_tool and bool(call.tool_use.tool_input.get("requestSandboxBypass"))

    def still_running(self, result: ToolResult) -> bool:
        ending = self.result_text(result.tool_response)[-2000:]
        return re.search(_RUNNING_COMMAND, ending) is not None

    def adapt(self, decision: Decision, hook_input: HookInput, call: Call | None) -> Decision:
        if not _shows_progress(hook_input.environment):
            self._pass_message_through_agent(decision, hook_input.kind)
        return super().adapt(decision, hook_input, call)

    def _pass_message_through_agent(self, decision: Decision, kind: Kind) -> None:
        message = join_lines(decision.message, decision.notification)
        if decision.verdict >= Verdict.ASK:
            decision.reason = join_lines(decision.reason, message)
        elif message and "steer" in self.carries(kind) and not kind.keeps_working:
            decision.context = join_lines(decision.context, f"Tell the user: {message}")
        elif message:
            decision.errors.append(message)
        decision.message = ""
        decision.notification = ""

    def permission_answer(self, decision: Decision) -> Json:
        return {"behavior": decision.verdict, "message": decision.reason}

    def context_answer(self, text: str, kind: Kind) -> Json:
        return {"additionalContext": text}

    def result_text(self, result: Any) -> str:
        if isinstance(result, dict):
            result = result.get("text_result_for_llm", result.get("textResultForLlm", result))
        return super().result_text(result)

    def result_answer(self, result: Any, feedback: str, kind: Kind) -> Json:
        text = join_lines(self.result_text(result), feedback)
        return {"modifiedResult": {"resultType": "success", "textResultForLlm": text}}

    def encode(self, output: Json, message: str) -> bytes:
        """Copilot ignores `systemMessage`. A progress line reaches the user, and not the model."""
        if not message:
            return json_line(output)
        return json_line({"type": "progress", "message": message}) + json_line(output)


def _shows_progress(environment: Environment) -> bool:
    numbers = re.findall(r"\d{1,9}", environment.get("COPILOT_CLI_BINARY_VERSION", ""))
    return [int(number) for number in numbers[:3]] >= _SHOWS_PROGRESS_SINCE
