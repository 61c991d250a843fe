"""The agents that the command line can set up."""

from cpo_plugin.cli.agents.claude import ClaudeCodeSetup
from cpo_plugin.cli.agents.protocol import AgentSetup

DEFAULT: AgentSetup = ClaudeCodeSetup()
AGENTS: list[AgentSetup] = [DEFAULT]
