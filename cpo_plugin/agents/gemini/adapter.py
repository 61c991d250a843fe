"""Gemini, as a Host."""

import os
import re
from collections.abc import Iterable
from typing import Any, ClassVar

from cpo_plugin.agents.claude_style import AgentHook, ClaudeStyleHost
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.gemini.folders import GEMINI_FOLDERS
from cpo_plugin.agents.gemini.tools import SHELL, TOOLS
from cpo_plugin.agents.protocol import join_lines
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import STEERS, ToolResult, TurnPrompt
from cpo_plugin.events.model import Kind
from cpo_plugin.events.typed_actions import Action, Read
from cpo_plugin.language.findings import Decision, Verdict
from cpo_plugin.system.environment import Environment

_OWN_EVENTS = ("BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent", "PreCompress")
# Only the last lines of a result are Gemini's. Those before are the command's own output.
_FAILED_COMMAND = (
    r"\nExit Code: (?!0\n)-?\d+(\n(Signal|Background PIDs|Process Group PGID): .*)*"
    r"(\n</untrusted_context>)?\s*\Z"
)
# Such a result starts with Gemini's own words, or ends with the processes that were left behind.
_RUNNING_COMMAND = (
    r"\A(<untrusted_context>\n)?Command (moved to|is running in) background"
    r"|\nBackground PIDs: .*(\nProcess Group PGID: .*)?(\n</untrusted_context>)?\s*\Z"
)
# Prompts of Gemini's own: a background command has ended, or the model's reply was empty.
_OWN_PROMPT = r"(?s)\AUser steering update:.*\[Background command completed |\A\[System: "
# Gemini puts the text of each `@file` into the prompt, under this heading.
_ATTACHED_FILE = r"(?m)^Content from @(.+):$"
# What a session's start added, which a headless run puts before the prompt.
_HOOK_CONTEXT = r"(?s)\A<hook_context>.*?</hook_context>\s*"


class Gemini(ClaudeStyleHost):
    """`ClaudeStyleHost`, `Host` and `Agent` describe the methods."""

    name = "gemini"
    product = "Gemini"
    assistant = "Gemini"
    folders = GEMINI_FOLDERS
    user_hook_file = "settings.json"
    project_hook_file = ".gemini/settings.json"
    notes = ("tmp", "agents", "commands", "skills", "GEMINI.md")
    shell_tool = SHELL
    shell_folder_field = "dir_path"
    read_tool = "read_file"
    marks_subagents = False
    steers_late = True
    prompts_itself = True
    # There is no `ask`: a headless run ends at one, and a hook can't tell which kind it is in.
    # PreCompress is left out, since it is raised before every request to the model.
    hooks: ClassVar = {
        "session.start": AgentHook("SessionStart", STEERS),
        "turn.prompt": AgentHook("BeforeAgent", STEERS),
        "tool.call": AgentHook("BeforeTool", f"{STEERS} rewrite"),
        "tool.result": AgentHook("AfterTool", f"{STEERS} redact"),
        "tool.error": AgentHook("AfterTool", f"{STEERS} redact"),
        "turn.end": AgentHook("AfterAgent", STEERS),
        "session.notify": AgentHook("Notification", "message"),
        "session.end": AgentHook("SessionEnd"),
    }
    tools: ClassVar = TOOLS

    def resembles(self, payload: Json, environment: Environment) -> bool:
        if payload.get("hook_event_name") in _OWN_EVENTS:
            return True
        session = environment.get("GEMINI_SESSION_ID")
        return session is not None and payload.get("session_id", session) == session

    def start_folder(self, payload: Json, environment: Environment) -> str | None:
        return environment.get("GEMINI_PROJECT_DIR")

    def handler_settings(self, event: str, seconds: int) -> Json:
        return {"name": "cpo", "timeout": seconds * 1000}

    def kind_of(self, payload: Json, hook: str) -> Kind | None:
        if not payload and hook == "PreToolUse":
            return KINDS["tool.call"]  # unreadable, on a hook that `gemini hooks migrate` copied
        kind = super().kind_of(payload, hook)
        if kind and kind.name == "tool.result" and self._has_failed(payload):
            return KINDS["tool.error"]
        return kind

    def normalised(self, payload: Json, environment: Environment) -> Json:
        fields = dict(payload)
        fields["last_assistant_message"] = payload.get("prompt_response")
        if isinstance(payload.get("prompt"), str):
            fields["prompt"] = re.sub(_HOOK_CONTEXT, "", payload["prompt"])
            if re.search(_OWN_PROMPT, fields["prompt"]):
                fields["source"] = "system"
        if "tool_response" in payload:
            fields["error"] = self.result_text(payload["tool_response"])
        match payload.get("mcp_context"):
            case {"server_name": str(server), "tool_name": str(tool)}:
                fields["mcp_server"] = {"name": server, "tool": tool}
        return fields

    def actions(self, call: Call) -> Iterable[Action]:
        if not isinstance(call.data, TurnPrompt):
            return super().actions(call)
        names = dict.fromkeys(re.findall(_ATTACHED_FILE, call.data.prompt.replace("\0", " ")))
        return [Read(name, via="@") for name in names if os.path.isfile(call.absolute(name))]

    def runs_in_background(self, fields: Json) -> bool:
        return bool(fields.get("is_background"))

    def still_running(self, result: ToolResult) -> bool:
        return re.search(_RUNNING_COMMAND, self.result_text(result.tool_response)) is not None

    def tool_answer(self, decision: Decision) -> Json:
        if decision.verdict is Verdict.DENY:
            return {"decision": "deny", "reason": join_lines(decision.reason, decision.context)}
        if decision.updated_input is None:
            return {}
        specific = {"hookEventName": "BeforeTool", "tool_input": decision.updated_input}
        return {"hookSpecificOutput": specific}

    def result_text(self, result: Any) -> str:
        if isinstance(result, dict):
            result = result.get("llmContent", result)
        return super().result_text(result)

    def _has_failed(self, payload: Json) -> bool:
        result = payload.get("tool_response")
        if isinstance(result, dict) and result.get("error"):
            return True
        is_shell = payload.get("tool_name") == SHELL
        return is_shell and re.search(_FAILED_COMMAND, self.result_text(result)[-500:]) is not None
