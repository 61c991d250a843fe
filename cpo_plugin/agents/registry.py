"""Every agent: its folders, its adapter and its set-up. Nothing else lists them.

Most imports are late so that a hook loads no set-up, and Claude Code's no other adapter.
"""

from functools import cache
from typing import TYPE_CHECKING

from cpo_plugin.agents.claude.adapter import ClaudeCode
from cpo_plugin.agents.codex.folders import CODEX_FOLDERS
from cpo_plugin.agents.copilot.folders import COPILOT_FOLDERS
from cpo_plugin.agents.cursor.folders import CURSOR_FOLDERS
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.gemini.folders import GEMINI_FOLDERS
from cpo_plugin.agents.opencode.folders import OPENCODE_FOLDERS
from cpo_plugin.agents.protocol import Host
from cpo_plugin.system.environment import Environment

if TYPE_CHECKING:
    from cpo_plugin.agents.claude_style import ClaudeStyleHost
    from cpo_plugin.agents.setup.protocol import AgentSetup

FOLDERS = (CODEX_FOLDERS, COPILOT_FOLDERS, GEMINI_FOLDERS, OPENCODE_FOLDERS, CURSOR_FOLDERS)
# A policy's examples are written in this agent's tools.
DEFAULT: Host = ClaudeCode(FOLDERS)


@cache
def others() -> list[Host]:
    """Return the other adapters, in the order in which they are asked."""
    from cpo_plugin.agents.codex.adapter import Codex
    from cpo_plugin.agents.copilot.adapter import Copilot
    from cpo_plugin.agents.cursor.adapter import Cursor
    from cpo_plugin.agents.gemini.adapter import Gemini
    from cpo_plugin.agents.opencode.adapter import OpenCode
    from cpo_plugin.agents.unknown_agent import UnknownAgent
    from cpo_plugin.agents.vscode.adapter import VsCode

    return [
        OpenCode(FOLDERS),
        Cursor(FOLDERS),
        Gemini(FOLDERS),
        Codex(FOLDERS),
        VsCode(FOLDERS),
        Copilot(FOLDERS),
        UnknownAgent(FOLDERS),
    ]


def other_setups() -> "list[AgentSetup[ClaudeStyleHost]]":
    """Return the set-up of each other agent into which CPO can be installed."""
    from cpo_plugin.agents.codex.adapter import Codex
    from cpo_plugin.agents.codex.setup import CodexSetup
    from cpo_plugin.agents.copilot.adapter import Copilot
    from cpo_plugin.agents.copilot.setup import CopilotSetup
    from cpo_plugin.agents.gemini.adapter import Gemini
    from cpo_plugin.agents.gemini.setup import GeminiSetup
    from cpo_plugin.agents.opencode.adapter import OpenCode
    from cpo_plugin.agents.opencode.setup import OpenCodeSetup
    from cpo_plugin.agents.vscode.adapter import VsCode
    from cpo_plugin.agents.vscode.setup import VsCodeSetup

    return [
        CodexSetup(Codex(FOLDERS)),
        CopilotSetup(Copilot(FOLDERS)),
        GeminiSetup(Gemini(FOLDERS)),
        OpenCodeSetup(OpenCode(FOLDERS)),
        VsCodeSetup(VsCode(FOLDERS)),
    ]


def setups() -> "list[AgentSetup[Host]]":
    """Return every set-up, the default agent's first."""
    from cpo_plugin.agents.claude.setup import ClaudeCodeSetup

    return [ClaudeCodeSetup(DEFAULT), *other_setups()]


def setup_named(name: str) -> "AgentSetup[Host]":
    """Return the set-up of the agent with this value of `session.host`."""
    return next(setup for setup in setups() if setup.host.name == name)


def host_for(hook: str, payload: Json, environment: Environment) -> Host:
    """Pick the adapter of the agent that sent a payload."""
    if DEFAULT.recognises(hook, payload, environment):
        return DEFAULT
    for host in others():
        if host.recognises(hook, payload, environment):
            return host
    return DEFAULT


def enclosing_session_id(environment: Environment) -> str | None:
    """Return the id of the session in which this process was started, if its agent says."""
    # An agent that Claude Code has started inherits its variable, so the others go first.
    for host in [*others(), DEFAULT]:
        if session_id := environment.get(host.session_variable):
            return session_id
    return None
