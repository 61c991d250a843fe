"""A gate that can't be satisfied must not keep Claude working for ever."""

from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.stores.state import TURN, State
from cpo_plugin.events.call import Call

KEEP_WORKING = ("deny", "steer")


def within_max_blocks(findings: list[Finding], call: Call, state: State) -> list[Finding]:
    """Count each policy's refusal, and past its limit tell the user instead."""
    agent = call.session.agent_id or getattr(call.data, "teammate_name", None) or ""
    spent: dict[str, bool] = {}
    kept = []
    for finding in findings:
        policy = finding.policy
        if policy and finding.effect in KEEP_WORKING:
            if policy.id not in spent:
                key = f"{call.session.prompt_id} blocks {call.kind.name} {agent} {policy.id}"
                spent[policy.id] = (state.get(TURN, key) or 0) >= policy.max_blocks
                if not spent[policy.id]:
                    state.write(TURN, "add", key, 1)
            if spent[policy.id]:
                gave_up = f"CPO gave up after {policy.max_blocks} refusals this turn."
                text = f"{gave_up} Still failing: {finding.text} [{policy.id}]"
                finding = Finding("message", text, policy, finding.event)
        kept.append(finding)
    return kept


def without_early_notice(findings: list[Finding]) -> list[Finding]:
    """While a gate sends Claude back to work, it has not stopped: only that gate may notify."""
    gates = {finding.label for finding in findings if finding.effect in ("deny", "steer")}
    return [f for f in findings if f.effect != "notify" or not gates or f.label in gates]
