"""Codex, as a Host."""

import os
import shlex
from collections.abc import Iterable
from typing import Any, ClassVar

from cpo_plugin.agents import file_edits
from cpo_plugin.agents.claude_style import AgentHook, ClaudeStyleHost
from cpo_plugin.agents.codex.folders import CODEX_FOLDERS
from cpo_plugin.agents.decoding import Json, path_in, text_in
from cpo_plugin.agents.tools import Tool, mcp_call_by_name
from cpo_plugin.events.agent import Verb
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import STEERS, ToolCall, ToolUse
from cpo_plugin.events.model import Session
from cpo_plugin.events.typed_actions import Action, Read, Spawn, UseMcp
from cpo_plugin.language.findings import Decision, Verdict
from cpo_plugin.shell.model import AgentShell
from cpo_plugin.system import places
from cpo_plugin.system.environment import Environment

_MAX_HEADER_BYTES = 8192
_NOTHING_TO_WATCH = "update_plan request_user_input tool_search list_agent_models"
# One patch in a here-document, and nothing else but a `cd` before it.
_PATCH_ALONE = (
    r"(cd [\w./-]+ && )?apply_patch <<'(\w+)'\n\*\*\* Begin Patch\n(?:(?!\2$|\2\n).*\n)*+\2\n?"
)


def _patch(call: Call, fields: Json) -> Iterable[Action]:
    return file_edits.of_patch(call, text_in(fields, "command"))


def _view_image(call: Call, fields: Json) -> Iterable[Action]:
    yield Read(path_in(fields, "path"))


def _spawn(call: Call, fields: Json) -> Iterable[Action]:
    agent_type = str(fields.get("agent_type") or "default")
    yield Spawn(agent_type, str(fields.get("message", "")), fields.get("model"), background=True)


class Codex(ClaudeStyleHost):
    """`ClaudeStyleHost`, `Host` and `Agent` describe the methods."""

    name = "codex"
    product = "Codex"
    assistant = "Codex"
    folders = CODEX_FOLDERS
    user_hook_file = "hooks.json"
    project_hook_file = ".codex/hooks.json"
    notes = ("memories", "skills", "prompts", "AGENTS.md")
    session_variable = "CODEX_SESSION_ID"
    yields_without_result = True
    hides_sandbox_exits = True
    missing_actions = ("search",)
    windows_command_key = "commandWindows"  # which it may give to cmd instead of PowerShell
    hooks: ClassVar = {
        "session.start": AgentHook("SessionStart", STEERS),
        "turn.prompt": AgentHook("UserPromptSubmit", STEERS),
        "tool.call": AgentHook("PreToolUse", f"{STEERS} rewrite"),
        "tool.permission": AgentHook("PermissionRequest", "deny allow message"),
        "tool.result": AgentHook("PostToolUse", f"{STEERS} redact"),
        "agent.start": AgentHook("SubagentStart", STEERS),
        "agent.stop": AgentHook("SubagentStop", STEERS),
        "turn.end": AgentHook("Stop", STEERS),
        "context.compact": AgentHook("PreCompact"),
        "context.compacted": AgentHook("PostCompact", "message"),
        "session.end": AgentHook("SessionEnd"),
    }
    tools: ClassVar = {
        "Bash": Tool("command"),
        "apply_patch": Tool("command", _patch),
        "view_image": Tool("path", _view_image),
        "spawn_agent": Tool("message agent_type model", _spawn),
        "collaborationspawn_agent": Tool("task_name message agent_type model", _spawn),
        **dict.fromkeys(_NOTHING_TO_WATCH.split(), Tool()),
    }

    def resembles(self, payload: Json, environment: Environment) -> bool:
        transcript = os.path.basename(str(payload.get("transcript_path")))
        has_turn = "turn_id" in payload and "model" in payload
        return has_turn or transcript.startswith("rollout-")

    def start_folder(self, payload: Json, environment: Environment) -> str | None:
        # A payload's `cwd` is where the command runs. The hook itself starts where Codex did.
        folder = environment.get("PWD")
        return None if folder == places.PLUGIN_ROOT else folder

    def handler_settings(self, event: str, seconds: int) -> Json:
        if event == "session.end":
            return {"timeout": 3}  # Codex allows no more, and warns of a larger one
        if event in ("tool.call", "tool.permission"):
            return {"timeout": seconds, "onFailure": "block"}
        return {"timeout": seconds}

    def describe_shell(self, environment: Environment) -> AgentShell:
        return AgentShell(intercepted_patches=_PATCH_ALONE)

    def attended(self, session: Session, environment: Environment) -> bool:
        # Only the first line of the transcript says that this is `codex exec`.
        try:
            with open(session.transcript_path or "", "rb") as transcript:
                return b'"originator":"codex_exec"' not in transcript.readline(_MAX_HEADER_BYTES)
        except OSError:
            return super().attended(session, environment)

    def mcp_call(self, use: ToolUse) -> UseMcp | None:
        return mcp_call_by_name(use)

    def make_tool_call(self, verb: Verb, subject: str, **details: Any) -> ToolCall:
        if verb == "read":
            return ToolCall(tool_name="Bash", tool_input={"command": shlex.join(["cat", subject])})
        return super().make_tool_call(verb, subject, **details)

    def verdict_fields(self, decision: Decision) -> Json:
        """Codex discards an answer with a key that it doesn't expect, so each is added on need."""
        specific: Json = {}
        if decision.verdict is Verdict.DENY:
            specific["permissionDecision"] = "deny"
            specific["permissionDecisionReason"] = decision.reason
        elif decision.updated_input is not None:
            # A rewrite must say `allow`. That skips neither Codex's approval nor its sandbox.
            specific["permissionDecision"] = "allow"
            specific["updatedInput"] = decision.updated_input
        return specific

    def permission_answer(self, decision: Decision) -> Json:
        answer: Json = {"behavior": decision.verdict}
        if decision.verdict is Verdict.DENY:
            answer["message"] = decision.reason
        return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": answer}}
