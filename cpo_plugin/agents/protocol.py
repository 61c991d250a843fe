"""What an agent's adapter must provide."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import msgspec
from msgspec import Struct

from cpo_plugin.agents.decoding import Json, paths_in
from cpo_plugin.agents.tools import Tool, mcp_call_by_name
from cpo_plugin.agents.unknown_tool import guess_actions
from cpo_plugin.config.discovery import Found
from cpo_plugin.events.agent import Agent, Coverage, ScriptRun
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import ToolUse
from cpo_plugin.events.model import Event, Kind
from cpo_plugin.events.typed_actions import Action, Read, UseMcp
from cpo_plugin.language.findings import Decision
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system import places
from cpo_plugin.system.environment import Environment


class Answer(Struct):
    """What a hook's process prints, and the status with which it exits."""

    stdout: bytes = b""
    stderr: bytes = b""
    status: int = 0


class HookInput(Struct):
    """One hook, as the agent launched it."""

    # The name under which it was registered.
    hook: str
    payload: Json
    kind: Kind
    environment: Environment
    # Cleaning up, to be done once the answer is out.
    afterwards: list[Callable[[], None]]


class Host(Agent):
    """An agent that runs CPO from its hooks.

    `Agent` has the questions that the engine asks during a call, such as its typed actions and the
    effects that it can carry. These are the steps before and after. `hook` is always the name
    under which the launcher was registered: `PreToolUse` for Claude Code, and as in
    `codex:PreToolUse` for another agent.
    """

    # For an agent whose unwatched hooks are passed over: the name, which is no hook's, under which
    # its side of CPO asks for `watch_list`. The other agents need every hook, to keep their notes.
    watch_query: str | None = None
    # The variable that names the session to the commands that the agent runs, if there is one.
    session_variable = ""
    tools: ClassVar[dict[str, Tool]]

    @abstractmethod
    def recognises(self, hook: str, payload: Json, environment: Environment) -> bool:
        """Whether this agent sent the payload, which is empty if it could not be parsed."""

    @abstractmethod
    def kind_of(self, payload: Json, hook: str) -> Kind | None:
        """Name the lifecycle event. None for a hook that CPO has never heard of."""

    @abstractmethod
    def decode(self, payload: Json, kind: Kind, project: str, environment: Environment) -> Call:
        """Make the call, with this adapter as its agent. Raises CpoError on bad input."""

    @abstractmethod
    def render(self, decision: Decision, kind: Kind) -> Answer:
        """Put a decision into the form that this event's hook takes."""

    @abstractmethod
    def settings_files(self, project: str, environment: Environment) -> dict[str, str]:
        """Name the files that can register the agent's hooks, by scope and weakest first."""

    def project(self, payload: Json, environment: Environment) -> str:
        """Find the session's project, whose policies apply."""
        return places.find_project(str(payload.get("cwd") or os.sep), environment)

    def planned(self, call: Call) -> Iterator[Action]:
        """Say what a call of any tool is about to do."""
        use = call.tool_use
        if call.shell is not None:
            yield call.shell
        elif mcp_call := self.mcp_call(use):
            yield mcp_call
        elif tool := self.tools.get(use.tool_name):
            fields = self.own_input(use)
            for key in tool.reads:
                yield from map(Read, paths_in(fields, key))
            yield from tool.actions(call, fields)
        else:
            yield from guess_actions(use.tool_input)

    def coverage(self, use: ToolUse) -> Coverage:
        if tool := self.tools.get(use.tool_name):
            return "part" if tool.does_more else "whole"
        return "whole" if self.mcp_call(use) else "guess"

    def mcp_call(self, use: ToolUse) -> UseMcp | None:
        """Return the action of an MCP tool's call."""
        return mcp_call_by_name(use)

    def own_input(self, use: ToolUse) -> Json:
        """Return a tool's input under its own field names. A `rewrite` sets Claude Code's."""
        return use.tool_input

    def script_runs(self, call: Call, event: Event, matcher: str) -> list[ScriptRun]:
        """Hook scripts are written for Claude Code, whichever agent calls."""
        from cpo_plugin.agents.claude import script_input  # late: few policies run one

        return script_input.script_runs(call, event, matcher)

    def own_environment(self, payload: Json, environment: Environment) -> Environment:
        """Give the variables with which to judge, so that they name this agent's session."""
        return environment

    def answer_early(self, hook_input: HookInput) -> Answer | None:
        """Answer a hook that is not to be judged, such as a repeat. None for any other."""
        return None

    def adapt(self, decision: Decision, hook_input: HookInput, call: Call | None) -> Decision:
        """Fit a decision to the agent. There is no call if no policy watches this hook."""
        return decision

    def watch_list(self, rules: Rulebook, found: Found, environment: Environment) -> bytes:
        """Answer a launch under the name in `watch_query`."""
        return b""


def join_lines(*texts: str) -> str:
    """Join the texts that are not empty."""
    return "\n".join(filter(None, texts))


def json_line(output: Json) -> bytes:
    """Encode an object as one line. An empty one is no output at all."""
    return msgspec.json.encode(output) + b"\n" if output else b""


def error_lines(decision: Decision) -> bytes:
    """Encode, for stderr, the failures that a decision lets pass."""
    return "".join(f"cpo: {error}\n" for error in decision.errors).encode(errors="replace")
