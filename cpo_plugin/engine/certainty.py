"""What a finding is worth when its event is a guess, or only a part of what the tool does."""

from msgspec.structs import replace

from cpo_plugin.engine.decision import Finding
from cpo_plugin.events.actions import AgentSpawn
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import ToolCall
from cpo_plugin.host.claude.tools import TOOLS, is_unknown


def weighed(finding: Finding, call: Call) -> Finding | None:
    """A guess can only ask. Neither a guess nor a part can allow or rewrite the whole call."""
    event, policy = finding.event, finding.policy
    if not isinstance(call.data, ToolCall) or event is None or policy is None:
        return finding
    if event.parent is None and not policy.per_command:
        return finding  # it is about the tool itself
    name = call.data.tool_name
    if is_unknown(name):
        return _as_question(finding, f"CPO doesn't know what the tool {name} does.")
    if isinstance(event.data, AgentSpawn) and event.data.unknown:
        return _as_question(finding, "CPO can't tell whether this skill starts a subagent.")
    is_a_part = name in TOOLS and TOOLS[name].does_more
    if is_a_part and finding.effect in ("allow", "rewrite"):
        return None
    return finding


def _as_question(finding: Finding, doubt: str) -> Finding | None:
    if finding.effect in ("deny", "ask"):
        return replace(finding, effect="ask", text=f"{doubt} This may apply: {finding.text}")
    if finding.effect in ("allow", "rewrite", "steer", "message"):
        return None
    return finding
