"""Turns the judgement of one call into the report that `cpo explain --json` prints."""

import contextlib

from cpo_plugin.agents.protocol import Host
from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.cli import wording
from cpo_plugin.cli.explaining.masking import Masking
from cpo_plugin.cli.output import Json
from cpo_plugin.engine.decision import Judgement, Trace
from cpo_plugin.events.call import Call
from cpo_plugin.events.fields import attributes, child, plain
from cpo_plugin.events.model import Event
from cpo_plugin.language.findings import Finding
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import as_text


def report(call: Call, judgement: Judgement, masking: Masking) -> Json:
    """Return the verdict, the events, each policy's steps and the hook's answer."""
    decision = judgement.decision
    host = call.agent if isinstance(call.agent, Host) else DEFAULT
    answer = host.render(decision, call.kind)
    findings = judgement.findings + judgement.observed
    events = [_event(event, masking) for event in call.events]
    steps = [_step(trace, findings) for trace in judgement.traces]
    return {
        "verdict": decision.verdict,
        "reason": decision.reason,
        "context": decision.context,
        "message": decision.message,
        "updatedInput": decision.updated_input,
        "errors": decision.errors,
        "events": events,
        "steps": steps,
        "answer": {
            "status": answer.status,
            "stdout": as_text(answer.stdout),
            "stderr": as_text(answer.stderr),
        },
    }


def _event(event: Event, masking: Masking) -> Json:
    data: Json = dict.fromkeys(attributes(type(event.data)))
    for name in data:
        with contextlib.suppress(CpoError, OSError):  # a file too large or not ours to read
            data[name] = plain(child(event.data, name))
    return {
        "name": event.name,
        "seq": event.seq,
        "parent": event.parent,
        "hook": event.hook,
        "session": plain(event.session),
        "data": masking.in_event_data(data),
    }


def _step(trace: Trace, findings: list[Finding]) -> Json:
    """Describe how one policy fared on one event."""
    own = [each for each in findings if each.policy is trace.policy and each.event is trace.event]
    return {
        "policy": trace.policy.id,
        "layer": trace.policy.layer,
        "event": trace.event.name,
        "seq": trace.event.seq,
        "outcome": trace.outcome,
        "observed": trace.policy.observed,
        "effects": [{"effect": finding.effect, "text": finding.text} for finding in own],
        "misses": [
            {"test": wording.condition(test), "saw": wording.seen(value)}
            for test, value in trace.misses
        ],
        "why": [] if trace.outcome == "fired" else wording.outcome(trace),
    }
