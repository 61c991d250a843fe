"""The agents that the command line can set up."""

from cpo_plugin.cli.agents.claude import ClaudeCodeSetup
from cpo_plugin.cli.agents.codex import CodexSetup
from cpo_plugin.cli.agents.copilot import CopilotSetup
from cpo_plugin.cli.agents.gemini import GeminiSetup
from cpo_plugin.cli.agents.hook_files import HookFileSetup
from cpo_plugin.cli.agents.protocol import AgentSetup

DEFAULT: AgentSetup = ClaudeCodeSetup()
OTHERS: list[HookFileSetup] = [CodexSetup(), CopilotSetup(), GeminiSetup()]
AGENTS: list[AgentSetup] = [DEFAULT, *OTHERS]


def named(name: str) -> AgentSetup:
    """Return the agent with this value of `session.host`."""
    return next(agent for agent in AGENTS if agent.host.name == name)
