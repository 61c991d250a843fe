"""Claude Code, as a Host. Most of the work is done by the other modules of this folder.

Some of those are imported late. They need json, glob or mmap, and few calls need them.
"""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import msgspec

from cpo_plugin.agents.claude import answer, examples, module, writes
from cpo_plugin.agents.claude.payload import kind_of, to_call
from cpo_plugin.agents.claude.tools import SHELL_TOOLS, TOOLS, WRITE_TOOLS
from cpo_plugin.agents.claude.watch_list import watch_list
from cpo_plugin.agents.decoding import Json, path_in
from cpo_plugin.agents.protocol import Answer, HookInput, Host
from cpo_plugin.agents.tools import Tool
from cpo_plugin.config.discovery import Found
from cpo_plugin.events.agent import Verb
from cpo_plugin.events.call import Call
from cpo_plugin.events.hook_names import HOOK_NAMES
from cpo_plugin.events.lifecycle import (
    AgentStop,
    SkillShell,
    ToolCall,
    ToolError,
    ToolResult,
    ToolUse,
    TurnPrompt,
)
from cpo_plugin.events.model import Kind, Session
from cpo_plugin.events.typed_actions import Action, Read, Shell
from cpo_plugin.language.findings import Decision
from cpo_plugin.language.model import Rulebook
from cpo_plugin.shell.model import AgentShell
from cpo_plugin.system import process
from cpo_plugin.system.environment import Environment

_SANDBOX_FIELD = "dangerouslyDisableSandbox"
# `@name` or `@"a name"`, at the start, after a space or after CJK punctuation.
_MENTION = r'(?<![^\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|(\S+))'
_CLOSING_PUNCTUATION = r"(?a)(?<=\w)\W+$"


class ClaudeCode(Host):
    """The adapter for Claude Code. `Host` and `Agent` describe its methods."""

    name = "claude"
    product = "Claude Code"
    assistant = "Claude"
    # The hooks module asks under this name which of its events are watched.
    watch_query: str | None = "module.watch"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    # An example's made-up call has no name.
    tools: ClassVar = TOOLS | {"": Tool()}

    def recognises(self, hook: str, payload: Json, environment: Environment) -> bool:
        """Only where that is certain. It also gets each payload that no other adapter claims."""
        session = environment.get(self.session_variable)
        is_its_session = session is not None and payload.get("session_id") == session
        has_its_event = payload.get("hook_event_name") == hook and "timestamp" not in payload
        is_from_module = "." in hook
        return is_from_module or (is_its_session and has_its_event)

    def kind_of(self, payload: Json, hook: str) -> Kind | None:
        return kind_of(payload, hook)

    def decode(self, payload: Json, kind: Kind, project: str, environment: Environment) -> Call:
        call = to_call(payload, kind, project, environment, self)
        call.payload = payload
        return call

    def adapt(self, decision: Decision, hook_input: HookInput, call: Call | None) -> Decision:
        if call and isinstance(call.data, ToolError) and decision.updated_output is not None:
            module.leave_masked_error(call, decision.updated_output)
            decision.updated_output = None
        return decision

    def render(self, decision: Decision, kind: Kind) -> Answer:
        return answer.render(decision, kind)

    def settings_files(self, project: str, environment: Environment) -> dict[str, str]:
        from cpo_plugin.agents.claude import settings

        return settings.locations(project, environment)

    def watch_list(self, rules: Rulebook, found: Found, environment: Environment) -> bytes:
        return watch_list(rules, found, environment)

    def actions(self, call: Call) -> Iterable[Action]:
        data = call.data
        if isinstance(data, ToolCall | SkillShell):
            yield from self.planned(call)
        elif isinstance(data, ToolResult) and data.tool_name in WRITE_TOOLS:
            path = path_in(data.tool_input, WRITE_TOOLS[data.tool_name])
            yield writes.finished(call, path, data)
        elif isinstance(data, TurnPrompt) and data.typed and "@" in data.prompt:
            yield from _mentioned_files(call, data.prompt)

    def shell(self, use: ToolUse) -> Shell | None:
        fields = use.tool_input
        if use.tool_name not in SHELL_TOOLS or fields.get("command") is None:
            return None
        shell = Shell(msgspec.convert(fields["command"], str), SHELL_TOOLS[use.tool_name])
        shell.background = use.tool_name == "Monitor" or bool(fields.get("run_in_background"))
        if fields.get(_SANDBOX_FIELD):
            shell.sandbox_field = _SANDBOX_FIELD
        return shell

    def describe_shell(self, environment: Environment) -> AgentShell:
        def grep_skips(args: list[str], folder: str, path: str) -> bool:
            from cpo_plugin.agents.claude import grep_function

            return grep_function.skips(environment.get("CLAUDE_PID", ""), args, folder, path)

        return AgentShell(program=environment.get("CLAUDE_CODE_SHELL", ""), grep_skips=grep_skips)

    def make_tool_call(self, verb: Verb, subject: str, **details: Any) -> ToolCall:
        return examples.tool_call(verb, subject, details)

    def make_tool_result(
        self, use: ToolUse, output: Any, project: str, environment: Environment
    ) -> Any:
        return examples.tool_response(use, output, project, environment)

    def still_running(self, result: ToolResult) -> bool:
        response = result.tool_response
        has_task = isinstance(response, dict) and bool(response.get("backgroundTaskId"))
        return has_task or result.tool_name == "Monitor"

    def user_command(self, arguments: str, environment: Environment) -> str:
        # `!` runs a line in Claude Code's shell, which has each plugin's bin/ on its PATH.
        if "CLAUDE_PLUGIN_ROOT" in environment:
            return f"! cpo {arguments}"
        return f"! {super().user_command(arguments, environment)}"

    def model_command(self, model: str, environment: Environment) -> list[str]:
        program = environment.get("CLAUDE_CODE_EXECPATH") or environment.which("claude")
        if not program:
            return []
        # Unlike --bare, --safe-mode keeps a subscription's login.
        alone = ["--safe-mode", "--tools=", "--strict-mcp-config", "--no-session-persistence"]
        role = "--system-prompt=You answer yes-or-no questions, in JSON."
        return [program, "--print", *alone, role, f"--model={model or 'haiku'}"]

    def hook_name(self, kind: Kind) -> str:
        return HOOK_NAMES.get(kind.name, "")

    def ignores(self, call: Call) -> bool:
        # The subagent that compacts the context has no type.
        return isinstance(call.data, AgentStop) and call.data.agent_type == ""

    def added_folders(self, session: Session, environment: Environment) -> list[str]:
        from cpo_plugin.agents.claude import added_folders

        return added_folders.of(session, environment)

    def remember_folder(self, session: Session, folder: str, environment: Environment) -> None:
        from cpo_plugin.agents.claude import added_folders

        added_folders.remember(session.id, folder, environment)

    def attended(self, session: Session, environment: Environment) -> bool:
        if session.permission_mode == "dontAsk":
            return False
        if environment.get("CLAUDE_CODE_SESSION_ATTENDED") != "0":
            return True
        # It says 0 under an SDK too, though that may pass each question on to a person.
        arguments = process.command_line(environment.get("CLAUDE_PID", ""))
        return b"--permission-prompt-tool" in arguments

    def started_at(self, session: Session, environment: Environment) -> float | None:
        from cpo_plugin.agents.claude import transcript

        return transcript.started_at(session.transcript_path)


def _mentioned_files(call: Call, prompt: str) -> Iterator[Action]:
    """Read each `@file`. Only a name that exists is a file: `@someone` and `@decorator` are not."""
    for quoted, bare in dict.fromkeys(re.findall(_MENTION, prompt.replace("\0", " "))):
        whole = quoted or bare
        without_lines = whole.partition("#")[0]
        without_punctuation = re.sub(_CLOSING_PUNCTUATION, "", bare)
        for name in (whole, without_lines, without_punctuation):
            if name and os.path.isfile(call.absolute(name)):
                yield Read(name, via="@")
                break
