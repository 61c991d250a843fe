"""What the events and the engine may ask about the agent behind a call.

`agents.protocol.Host` adds what only a hook needs, and each agent's adapter implements both.
"""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from cpo_plugin.events.typed_actions import Action, Shell
from cpo_plugin.shell.model import AgentShell
from cpo_plugin.system import places
from cpo_plugin.system.environment import Environment

if TYPE_CHECKING:
    from cpo_plugin.events.call import Call
    from cpo_plugin.events.lifecycle import ToolCall, ToolResult, ToolUse
    from cpo_plugin.events.model import Event, Kind, Session
    from cpo_plugin.system.jobs import JobResult

# How well a tool call's actions describe it: wholly, only in part, or as a guess from its input.
Coverage = Literal["whole", "part", "guess"]
# The tools that every agent has, by the names that a policy's examples use for them.
Verb = Literal["shell", "write", "edit", "read", "fetch"]


class ScriptEffect(NamedTuple):
    """One effect in a hook script's answer."""

    name: str
    text: str = ""
    # The new fields of a `rewrite`, or the new result of a `redact`.
    value: Any = None


class ScriptRun(NamedTuple):
    """What one run of a hook script is given, and how to read its answer."""

    stdin: str
    variables: dict[str, str]
    read_answer: "Callable[[JobResult], list[ScriptEffect]]"


class AgentFolders(NamedTuple):
    """Where an agent keeps its settings. The `self` bundle's lists are generated from these."""

    name: str
    user_folder: Callable[[Environment], str]
    # What decides whether it runs CPO's hooks: globs from the user's folder and from a project,
    # and the administrator's folders.
    user_settings: tuple[str, ...]
    project_settings: str
    managed_folders: tuple[str, ...]


class Agent(ABC):
    """The source of calls. A method that is not abstract suits an agent without that feature."""

    # The value of `session.host`.
    name: str
    # For messages: the program that the user starts, and the one who works in it.
    product: str
    assistant: str
    # Whether a command may go on in the background with no hook to say so.
    yields_without_result = False
    # Whether it may report the session's end while a command is still running.
    ends_sessions_early = False

    def __init__(self, agent_folders: Sequence[AgentFolders]) -> None:
        # Those of all agents but Claude Code, since one agent's call may touch another's files.
        self.agent_folders = agent_folders

    @abstractmethod
    def actions(self, call: "Call") -> Iterable[Action]:
        """Say what the call is about to do, or has just done. Raises CpoError on bad input."""

    @abstractmethod
    def shell(self, use: "ToolUse") -> Shell | None:
        """Give the shell text that a tool call runs. Asked before and after it has run."""

    @abstractmethod
    def make_tool_call(self, verb: Verb, subject: str, **details: Any) -> "ToolCall":
        """Make the tool call by which this agent does `verb` to a command, a path or a URL.

        The details are `background` for shell, `content` for write, and `old` and `new` for edit.
        """

    def make_tool_result(
        self, use: "ToolUse", output: Any, project: str, environment: Environment
    ) -> Any:
        """Make the response that the tool would give, for an example with this `output`."""
        return output

    def describe_shell(self, environment: Environment) -> AgentShell:
        """Say how the shell in which it runs commands differs from the user's own."""
        return AgentShell()

    def result_text(self, result: Any) -> str:
        """Give a tool's result as the text that the model reads."""
        return str(result)

    def still_running(self, result: "ToolResult") -> bool:
        """Whether the result of a shell call says that its command goes on in the background."""
        return False

    def may_leave_sandbox(self, call: "Call") -> bool:
        """Whether approving the call may lift the sandbox. If so, no `allow` holds."""
        return False

    def user_command(self, arguments: str, environment: Environment) -> str:
        """Spell `cpo ARGUMENTS` so that it works as the user of this agent types it."""
        # Imported late: few calls end in a notice.
        import shlex
        import shutil

        if not shutil.which("cpo", path=environment.get("PATH")):
            # A plugin or a clone has it in bin/, and a Python package beside its interpreter.
            for folder in (f"{places.PLUGIN_ROOT}/bin", os.path.dirname(sys.executable)):
                if program := shutil.which("cpo", path=folder):
                    return f"{shlex.quote(program)} {arguments}"
        return f"cpo {arguments}"

    def model_command(self, model: str, environment: Environment) -> list[str]:
        """Give a program that answers the prompt on its stdin on the user's login, if there is one.

        It must have no tools and no hooks. An empty `model` stands for a quick one.
        """
        return []

    @abstractmethod
    def script_runs(self, call: "Call", event: "Event", matcher: str) -> list[ScriptRun]:
        """Describe how a hook script with this matcher is run on the call."""

    def hook_name(self, kind: "Kind") -> str:
        """Name the hook that raises a lifecycle event. Empty if there is none."""
        return ""

    def carries(self, kind: "Kind") -> frozenset[str]:
        """List the effects that an answer to this event can carry.

        Without `ask`, the engine refuses instead, and offers the user a one-time code.
        """
        return kind.carries

    def coverage(self, use: "ToolUse") -> Coverage:
        """Say how well `actions` describes this tool call."""
        return "whole"

    def via(self, use: "ToolUse", usual: str) -> str:
        """Give `data.via` for a file tool. `usual` is the name that policies have for its kind."""
        return use.tool_name

    def ignores(self, call: "Call") -> bool:
        """Whether the call is the agent's own housekeeping, which no policy should meet."""
        return False

    def added_folders(self, session: "Session", environment: Environment) -> list[str]:
        """List the folders that the user has added to the session."""
        return []

    def remember_folder(self, session: "Session", folder: str, environment: Environment) -> None:
        """Note a folder that was just added, for `added_folders`."""
        return

    def note_places(self, environment: Environment) -> list[str]:
        """List the files and folders outside the project that hold its plans, memory and skills."""
        return []

    def attended(self, session: "Session", environment: Environment) -> bool:
        """Whether somebody can answer a question. Without a sign of its own, only CI says no."""
        return environment.get("CI") not in ("true", "1")

    def started_at(self, session: "Session", environment: Environment) -> float | None:
        """Give the time at which the session began, if that is known."""
        return None


class NoAgent(Agent):
    """Stands in for an agent where a call comes from no hook, and its events are added directly.

    `speaker` is the agent in whose terms a tool call or a hook script's input is spelled.
    """

    name = "cpo"
    product = "CPO"
    assistant = "the agent"

    def __init__(self, speaker: Agent) -> None:
        super().__init__(speaker.agent_folders)
        self._speaker = speaker

    def actions(self, call: "Call") -> Iterable[Action]:
        return ()

    def shell(self, use: "ToolUse") -> Shell | None:
        return None

    def make_tool_call(self, verb: Verb, subject: str, **details: Any) -> "ToolCall":
        return self._speaker.make_tool_call(verb, subject, **details)

    def script_runs(self, call: "Call", event: "Event", matcher: str) -> list[ScriptRun]:
        return self._speaker.script_runs(call, event, matcher)
