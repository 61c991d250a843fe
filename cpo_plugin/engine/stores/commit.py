"""Saves a judgement: first its audit records, then its writes to the state."""

import contextlib
from collections.abc import Callable

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Judgement
from cpo_plugin.engine.gates import sends_back_to_work
from cpo_plugin.engine.on_error import fails_open, own_failure
from cpo_plugin.engine.stores import tally
from cpo_plugin.engine.stores.state import Conflict
from cpo_plugin.events.call import Call
from cpo_plugin.language.findings import Finding
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.system.errors import describe


def commit(
    judgement: Judgement,
    call: Call,
    rules: Rulebook,
    context: RunContext,
    decide_again: Callable[[], None],
) -> None:
    """Save a judgement, or raise Conflict, having saved nothing, if the call must be judged again.

    If the state can't be saved, the judgement gets a new decision that reports the failure.
    """
    receipt = None
    if context.in_worker:
        receipt = (context.call_id, judgement.decision)
    unlogged = judgement.findings + judgement.observed
    written_spaces = {write.space for write in context.state.writes}
    try:
        with context.state.committing(receipt):
            _log(unlogged, judgement, call, rules, context)
            unlogged = []
            with contextlib.suppress(OSError):  # only `cpo report` would miss it
                tally.add_answers(judgement.answers, call.session.project, call.environment)
    except Conflict:
        raise
    except Exception as error:
        failure = _save_failure(error, judgement, call, rules, written_spaces)
        is_repeated_stop = call.kind.keeps_working and getattr(call.data, "stop_hook_active", True)
        if is_repeated_stop:
            # Without the state that counts them, refusals to stop could go on for ever.
            judgement.findings = [_without_blocking(finding) for finding in judgement.findings]
        judgement.findings.append(failure)
        judgement.allowed = False
        decide_again()
        _log([*unlogged, failure], judgement, call, rules, context)


def _save_failure(
    error: Exception, judgement: Judgement, call: Call, rules: Rulebook, written_spaces: set[str]
) -> Finding:
    """Make the finding for state that could not be saved. It refuses only if the loss matters."""
    writer = _first_writer(judgement.findings, written_spaces)
    # An override that isn't marked as used could be used again.
    loss_matters = writer is not None or any(it.effect == "override" for it in judgement.findings)
    lets_through = not loss_matters or fails_open(writer or rules, call.environment)
    text = f"CPO could not save the session's state: {describe(error)}"
    return own_failure(text, call.kind, lets_through, writer)


def _first_writer(findings: list[Finding], written_spaces: set[str]) -> Policy | None:
    """Return the first policy that fired and relies on this commit."""
    for finding in findings:
        policy = finding.policy
        if policy and (policy.once or policy.bundle in written_spaces):
            return policy
    return None


def _without_blocking(finding: Finding) -> Finding:
    """Turn a finding that would keep the agent working into a message for the user."""
    if sends_back_to_work(finding):
        return Finding("message", finding.text, finding.policy)
    return finding


def _log(
    findings: list[Finding], judgement: Judgement, call: Call, rules: Rulebook, context: RunContext
) -> None:
    """Record the findings that belong in the audit log. A failure to write changes no verdict."""
    if not context.live or not findings:
        return
    # Imported late: most calls have no finding, and this would add to the start-up of all.
    from cpo_plugin.engine.stores import audit

    with contextlib.suppress(OSError):  # only `cpo report` would miss it
        tally.add(findings, call.session.project, call.environment)
    logged = [finding for finding in findings if audit.is_logged(finding)]
    records = audit.records_of(logged, call, rules, context.clock)
    if not records:
        return
    for record in records:
        record.call_id = context.call_id
        if record.verdict == "deny":
            record.fingerprint = judgement.fingerprint
    retried_call_id = context.call_id if context.retry else ""
    try:
        audit.append(records, retried_call_id, call.environment)
    except OSError as error:
        judgement.decision.errors.append(f"The audit log could not be written: {describe(error)}")
