"""What the agents whose hooks imitate Claude Code's have in common.

A subclass gives its tables, puts a payload into Claude Code's field names, and words its answers.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import msgspec

from cpo_plugin.agents import call_notes
from cpo_plugin.agents.claude import examples
from cpo_plugin.agents.claude.payload import to_call
from cpo_plugin.agents.decoding import Json, plain_path_in
from cpo_plugin.agents.protocol import Answer, HookInput, Host, error_lines, join_lines, json_line
from cpo_plugin.agents.repeats import Repeats
from cpo_plugin.events import KINDS
from cpo_plugin.events.agent import AgentFolders, Verb
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import ToolCall, ToolPermission, ToolResult, ToolUse
from cpo_plugin.events.model import Kind, Session
from cpo_plugin.events.typed_actions import Action, FileAction, Shell, UseMcp
from cpo_plugin.language.findings import Decision, Verdict
from cpo_plugin.paths.pure import join, normalize
from cpo_plugin.system import places
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.errors import CpoError

_AFTER_A_TOOL = ("tool.result", "tool.error")
# An agent that was started from Claude Code inherits these, but they say nothing about it.
_CLAUDES_VARIABLES = ("CLAUDE_PID", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SHELL")


class AgentHook(NamedTuple):
    """An agent's hook for one lifecycle event."""

    name: str
    # The effects that its answer can carry, separated by spaces.
    carries: str = ""


class ClaudeStyleHost(Host):
    """The base of such an agent's adapter."""

    folders: ClassVar[AgentFolders]
    # The files that register its hooks, from the user's folder and from a project.
    user_hook_file: ClassVar[str]
    project_hook_file: ClassVar[str]
    # What holds its plans, memory and skills in the user's folder.
    notes: ClassVar[tuple[str, ...]] = ()
    hooks: ClassVar[dict[str, AgentHook]]
    # The tool that runs the `command` in its input.
    shell_tool = "Bash"
    # The field of that input that may name the command's folder.
    shell_folder_field: str | None = None
    read_tool = "Read"
    # The key of a hook's registration that replaces its command on Windows.
    windows_command_key: str | None = None
    # Its name for each input field that Claude Code, and so a `rewrite`, names otherwise.
    own_fields: ClassVar[dict[str, str]] = {}
    # The action events that its tools can't raise.
    missing_actions: ClassVar[tuple[str, ...]] = ()
    # Whether its payloads say which calls are a subagent's.
    marks_subagents = True
    # Whether a prompt to leave its sandbox reaches a hook looking like any other.
    hides_sandbox_exits = False
    # Whether a `steer` before a tool has to wait for the tool's result.
    steers_late = False
    # Whether the reason of a refused stop comes back as a prompt.
    prompts_itself = False

    # What a subclass provides

    def resembles(self, payload: Json, environment: Environment) -> bool:
        """Whether it sent a payload to a hook that was not registered in its name."""
        return False

    def start_folder(self, payload: Json, environment: Environment) -> str | None:
        """Return the folder in which the session began, if the agent says."""
        return None

    def normalised(self, payload: Json, environment: Environment) -> Json:
        """Return the payload under Claude Code's field names. A tool's input keeps its own."""
        return payload

    def runs_in_background(self, fields: Json) -> bool:
        """Whether this input of the shell tool leaves its command running."""
        return False

    def handler_settings(self, event: str, seconds: int) -> Json:
        """Return the keys of a hook's registration, besides its command."""
        return {"timeout": seconds}

    def mcp_call(self, use: ToolUse) -> UseMcp | None:
        """Return the action of an MCP tool's call. `normalised` names it in `mcp_server`."""
        if not use.mcp_server:
            return None
        return UseMcp(use.mcp_server["name"], use.mcp_server["tool"], use.tool_input)

    def tool_answer(self, decision: Decision) -> Json:
        """Word the answer before a tool runs."""
        specific = self.verdict_fields(decision)
        if decision.context:
            specific["additionalContext"] = decision.context
        if not specific:
            return {}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **specific}}

    def verdict_fields(self, decision: Decision) -> Json:
        """Return the keys of that answer that give the verdict and the rewritten input."""
        specific: Json = {}
        if decision.verdict is not Verdict.PASS:
            specific["permissionDecision"] = decision.verdict
            specific["permissionDecisionReason"] = decision.reason
        if decision.updated_input is not None:
            specific["updatedInput"] = decision.updated_input
        return specific

    def permission_answer(self, decision: Decision) -> Json:
        """Word the answer to a permission prompt."""
        return {}

    def context_answer(self, text: str, kind: Kind) -> Json:
        """Word an answer that adds a text to the model's context."""
        specific = {"hookEventName": self.hook_name(kind), "additionalContext": text}
        return {"hookSpecificOutput": specific}

    def block_answer(self, reason: str, kind: Kind) -> Json:
        """Word an answer that drops a prompt, or sends the agent back to work."""
        return {"decision": "block", "reason": reason}

    def result_answer(self, result: Any, feedback: str, kind: Kind) -> Json:
        """Word an answer that replaces a tool's result."""
        return self.block_answer(join_lines(self.result_text(result), feedback), kind)

    def encode(self, output: Json, message: str) -> bytes:
        """Encode an answer, with a message for the user."""
        if message:
            output = output | {"systemMessage": message}
        return json_line(output)

    # Host

    def recognises(self, hook: str, payload: Json, environment: Environment) -> bool:
        if ":" in hook:
            return hook.startswith(f"{self.name}:")
        return self.resembles(payload, environment)

    def settings_files(self, project: str, environment: Environment) -> dict[str, str]:
        return {
            "user": join(self.folders.user_folder(environment), self.user_hook_file),
            "project": join(project, self.project_hook_file),
        }

    def own_environment(self, payload: Json, environment: Environment) -> Environment:
        variables = {k: v for k, v in environment.items() if k not in _CLAUDES_VARIABLES}
        start = self.start_folder(payload, environment) or payload.get("cwd") or os.sep
        return Environment(variables | {places.SESSION_START_VARIABLE: str(start)})

    def kind_of(self, payload: Json, hook: str) -> Kind | None:
        name = payload.get("hook_event_name") or hook.rpartition(":")[2]
        for event, own in self.hooks.items():
            if own.name == name:
                return KINDS[event]
        return None

    def decode(self, payload: Json, kind: Kind, project: str, environment: Environment) -> Call:
        fields = self.normalised(payload, environment)
        if issubclass(kind.data, ToolUse) and not isinstance(fields.get("tool_input", {}), dict):
            fields = fields | {"tool_input": {"input": fields["tool_input"]}}  # a free-form tool
        elif issubclass(kind.data, ToolUse) and fields.get("tool_name") in self.tools:
            # The tool ignores a field under Claude Code's name, which must not hide its own.
            given = fields.get("tool_input", {})
            own = {k: v for k, v in given.items() if self.own_fields.get(k) not in given}
            fields = fields | {"tool_input": own}
        return to_call(fields, kind, project, environment, self)

    def own_input(self, use: ToolUse) -> Json:
        fields = dict(use.tool_input)
        if use.tool_name not in self.tools or "input" in fields:
            return fields
        for claudes, own in self.own_fields.items():
            if claudes in fields and own in self.tools[use.tool_name].fields.split():
                fields[own] = fields.pop(claudes)
        return fields

    def answer_early(self, hook_input: HookInput) -> Answer | None:
        repeats = self._repeats(hook_input)
        if hook_input.kind.name == "session.start":
            repeats.note_start()
        plugin = hook_input.environment.get("CLAUDE_PLUGIN_ROOT", "")
        route = f"{hook_input.hook} {places.PLUGIN_ROOT} {plugin}"
        if repeats.came_by_another_route(hook_input.payload, route):
            return Answer()
        may_be_echo = self.prompts_itself and hook_input.kind.name == "turn.prompt"
        if may_be_echo and repeats.is_stop_reason(str(hook_input.payload.get("prompt", ""))):
            return Answer()
        return None

    def adapt(self, decision: Decision, hook_input: HookInput, call: Call | None) -> Decision:
        event = hook_input.kind.name
        if event == "tool.call" and call and decision.verdict is not Verdict.DENY:
            self._before_tool(decision, call)
        elif event in _AFTER_A_TOOL:
            self._after_tool(decision, hook_input, call)
        elif event == "turn.end" and self.prompts_itself and _feedback(decision):
            self._repeats(hook_input).note_refused_stop(_feedback(decision))
        return decision

    def render(self, decision: Decision, kind: Kind) -> Answer:
        message = join_lines(decision.message, decision.notification)
        output = self._output(decision, kind)
        if output is None:
            message = join_lines(decision.reason, message)
        return Answer(self.encode(output or {}, message), error_lines(decision))

    # Agent

    def started_at(self, session: Session, environment: Environment) -> float | None:
        return Repeats(self.name, session.id, environment).started_at()

    def hook_name(self, kind: Kind) -> str:
        hook = self.hooks.get(kind.name)
        return hook.name if hook else ""

    def carries(self, kind: Kind) -> frozenset[str]:
        hook = self.hooks.get(kind.name)
        return kind.carries.intersection(hook.carries.split() if hook else ())

    def actions(self, call: Call) -> Iterable[Action]:
        if isinstance(call.data, ToolCall):
            planned = list(self.planned(call))
            return [*_meant_for_home(call, planned), *planned]
        if isinstance(call.data, ToolResult) and call.coverage == "whole" and not call.shell:
            return call_notes.finished(call, self.planned(call))
        return ()

    def shell(self, use: ToolUse) -> Shell | None:
        if use.tool_name != self.shell_tool:
            return None
        fields = use.tool_input
        shell = Shell(msgspec.convert(fields.get("command"), str))
        shell.background = self.runs_in_background(fields)
        if self.shell_folder_field and fields.get(self.shell_folder_field):
            shell.cwd = plain_path_in(fields, self.shell_folder_field)
        return shell

    def note_places(self, environment: Environment) -> list[str]:
        return [join(self.folders.user_folder(environment), name) for name in self.notes]

    def result_text(self, result: Any) -> str:
        return result if isinstance(result, str) else msgspec.json.encode(result).decode()

    def may_leave_sandbox(self, call: Call) -> bool:
        is_prompt = isinstance(call.data, ToolPermission)
        # An MCP server goes on running where it did.
        return self.hides_sandbox_exits and is_prompt and not self.mcp_call(call.tool_use)

    def via(self, use: ToolUse, usual: str) -> str:
        return usual if use.tool_name in self.tools else use.tool_name

    def make_tool_call(self, verb: Verb, subject: str, **details: Any) -> ToolCall:
        use = examples.tool_call(verb, subject, details)
        if verb == "read":
            use = ToolCall(tool_name=self.read_tool, tool_input=use.tool_input)
        return ToolCall(tool_name=use.tool_name, tool_input=self.own_input(use))

    # The steps

    def _repeats(self, hook_input: HookInput) -> Repeats:
        session = self.normalised(hook_input.payload, hook_input.environment).get("session_id")
        return Repeats(self.name, str(session), hook_input.environment)

    def _before_tool(self, decision: Decision, call: Call) -> None:
        if decision.updated_input is not None:
            self._fit_rewrite(decision, call)
            call = call.with_input(decision.updated_input)
        waiting = decision.context if self.steers_late else ""
        try:
            planned = list(self.planned(call)) if call.coverage == "whole" else []
            call_notes.take(call, planned, waiting)
        except (OSError, CpoError):
            decision.message = join_lines(decision.message, waiting)

    def _fit_rewrite(self, decision: Decision, call: Call) -> None:
        """Keep the rewritten fields that the tool takes, and tell the user of the others."""
        use = call.tool_use
        rewritten = self.own_input(msgspec.structs.replace(use, tool_input=decision.updated_input))
        foreign = []
        if use.tool_name in self.tools:
            taken = [*use.tool_input, *self.tools[use.tool_name].fields.split()]
            foreign = [field for field in rewritten if field not in taken]
        decision.updated_input = {k: v for k, v in rewritten.items() if k not in foreign}
        if foreign:
            notice = (
                f"CPO could not rewrite `{', '.join(foreign)}`, since {self.product}'s"
                f" {use.tool_name} has no such field."
            )
            decision.message = join_lines(decision.message, notice)

    def _after_tool(self, decision: Decision, hook_input: HookInput, call: Call | None) -> None:
        with contextlib.suppress(CpoError):
            call = call or self.decode(
                hook_input.payload, hook_input.kind, "/", hook_input.environment
            )
            if self.steers_late:
                decision.context = join_lines(call_notes.read(call).context, decision.context)
            hook_input.afterwards.append(call_notes.file_of(call).remove)

    def _output(self, decision: Decision, kind: Kind) -> Json | None:
        """Word a decision. None if this hook's answer can tell the agent nothing."""
        feedback = _feedback(decision)
        if kind.name == "tool.call":
            return self.tool_answer(decision)
        if kind.name == "tool.permission":
            return self.permission_answer(decision) if decision.verdict != "pass" else {}
        if decision.updated_output is not None:
            return self.result_answer(decision.updated_output, feedback, kind)
        if not feedback:
            return {}
        if kind.name == "turn.prompt" and decision.verdict is Verdict.DENY:
            return self.block_answer(decision.reason, kind)
        if "steer" not in self.carries(kind):
            return None
        if kind.keeps_working:
            return self.block_answer(feedback, kind)
        # After a tool, a block would hide its result, so a refusal goes as context too.
        return self.context_answer(feedback, kind)


def _meant_for_home(call: Call, actions: list[Action]) -> Iterator[Action]:
    """Where a tool takes `~` for a folder's name, what the model meant by it is judged too."""
    folder = join(call.session.cwd, "~/")
    for action in actions:
        if isinstance(action, FileAction):
            path = normalize(call.absolute(action.path)) + "/"
            if path.startswith(folder):
                meant = normalize(f"~/{path.removeprefix(folder)}")
                yield msgspec.structs.replace(action, path=meant)


def _feedback(decision: Decision) -> str:
    return join_lines(decision.reason, decision.context)
