"""Making a judgement last: its audit records, then its state writes."""

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Finding, Judgement, decide
from cpo_plugin.engine.gates import KEEP_WORKING
from cpo_plugin.engine.on_error import fails_open, own_failure
from cpo_plugin.engine.stores.state import Conflict
from cpo_plugin.events.call import Call
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.system.errors import describe


def commit(judgement: Judgement, call: Call, rules: Rulebook, context: RunContext) -> None:
    """Raises Conflict, having written nothing, if the call must be evaluated again."""
    receipt = (context.call_id, judgement.decision) if context.in_worker else None
    unlogged = judgement.findings + judgement.observed
    writers = {write.space for write in context.state.writes}
    try:
        with context.state.committing(receipt):
            _log(unlogged, judgement, call, rules, context)
            unlogged = []
    except Conflict:
        raise
    except Exception as error:
        failure = _go_on_without_state(judgement, call, rules, writers, error)
        _log([*unlogged, failure], judgement, call, rules, context)


def _go_on_without_state(
    judgement: Judgement, call: Call, rules: Rulebook, writers: set[str], error: Exception
) -> Finding:
    """Uncounted refusals could go on for ever, and an unspent pass could be used again."""
    findings, old = judgement.findings, judgement.decision
    fired = (finding.policy for finding in findings if finding.policy)
    writer = next((policy for policy in fired if policy.bundle in writers or policy.once), None)
    matters = writer or any(finding.effect == "override" for finding in findings)
    text = f"CPO could not save the session's state: {describe(error)}"
    failure = own_failure(text, call.kind, fails_open(writer or rules) or not matters, writer)
    if call.kind.keeps_working and getattr(call.data, "stop_hook_active", True):
        findings = [
            Finding("message", f.text, f.policy) if f.effect in KEEP_WORKING else f
            for f in findings
        ]
    new = judgement.decision = decide([*findings, failure], allowed=False)
    new.updated_output, new.watch_paths = old.updated_output, old.watch_paths
    new.replaced = old.replaced
    new.updated_input = None if new.verdict == "deny" else old.updated_input
    return failure


def _log(
    findings: list[Finding], judgement: Judgement, call: Call, rules: Rulebook, context: RunContext
) -> None:
    """A log that can't be written changes no verdict."""
    if not (context.live and findings):
        return
    from cpo_plugin.engine.stores import audit

    worthy = [f for f in findings if f.effect in audit.LOGGED or (f.policy and f.policy.observed)]
    records = audit.records_of(worthy, call, rules, context.clock)
    for record in records:
        record.call_id = context.call_id
        record.fingerprint = judgement.fingerprint if record.verdict == "deny" else ""
    try:
        if records:
            audit.append(records, context.call_id if context.retry else "", call.environment)
    except OSError as error:
        judgement.decision.errors.append(f"The audit log could not be written: {describe(error)}")
