"""The adapters, and the choice of one for a payload."""

from cpo_plugin.host.claude.adapter import ClaudeCode
from cpo_plugin.host.decoding import Json
from cpo_plugin.host.protocol import Host
from cpo_plugin.system.environment import Environment

# A policy's examples are written in this agent's tools.
DEFAULT: Host = ClaudeCode()
# In the order in which they are asked. Other agents imitate Claude Code's payloads, so it is last.
HOSTS: list[Host] = [DEFAULT]


def host_for(hook: str, payload: Json, environment: Environment) -> Host:
    """Pick the adapter of the agent that sent a payload."""
    for host in HOSTS:
        if host.recognises(hook, payload, environment):
            return host
    return DEFAULT
