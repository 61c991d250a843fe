"""One call, judged without side effects, as a report of plain data."""

import contextlib
from typing import Any

import msgspec

from cpo_plugin.cli import wording
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Finding, Trace
from cpo_plugin.engine.judge import Judgement, judge
from cpo_plugin.events import KINDS
from cpo_plugin.events.actions import FileWrite
from cpo_plugin.events.call import Call
from cpo_plugin.events.fields import attributes, child, plain
from cpo_plugin.events.lifecycle import ToolCall
from cpo_plugin.events.model import Event
from cpo_plugin.host.claude.answer import render
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import as_text
from cpo_plugin.system.text import MASK

Json = dict[str, Any]
_FILE_TEXT = ("data.before", "data.after", "data.removed")


def report(call: Call, judgement: Judgement, guards: Rulebook) -> Json:
    """Claude may run this, so it shows no text of a file that `guards` would not let it read."""
    decision, answer = judgement.decision, render(judgement.decision, call.kind)
    hidden = {e.path for e in call.events if _is_private(call, e, guards)}
    findings = judgement.findings + judgement.observed
    return {
        "verdict": decision.verdict,
        "reason": decision.reason,
        "context": decision.context,
        "message": decision.message,
        "updatedInput": decision.updated_input,
        "errors": decision.errors,
        "events": [_event(event, event.path in hidden) for event in call.events],
        "steps": [_step(t, findings, t.event.path in hidden) for t in judgement.traces],
        "answer": {
            "status": answer.status,
            "stdout": as_text(answer.stdout),
            "stderr": as_text(answer.stderr),
        },
    }


def _is_private(call: Call, event: Event, guards: Rulebook) -> bool:
    if not isinstance(event.data, FileWrite):
        return False
    read = ToolCall(tool_name="Read", tool_input={"file_path": event.path})
    findings = judge(Call(KINDS["tool.call"], call.session, read), guards, RunContext()).findings
    return any(f.effect in ("deny", "ask") and not f.failure for f in findings)


def _event(event: Event, private: bool) -> Json:
    data: Json = dict.fromkeys(attributes(type(event.data)))
    for name in data:
        with contextlib.suppress(CpoError, OSError):  # a file too large or not ours to read
            data[name] = plain(child(event.data, name))
    if private and data.get("before"):
        data |= {"before": MASK, "removed": [MASK] if data["removed"] else []}
        if data["after"] and data["operation"] != "overwrite":
            data |= {"after": MASK, "added": [MASK]}
    return {
        "name": event.name,
        "seq": event.seq,
        "parent": event.parent,
        "hook": event.hook,
        "session": plain(event.session),
        "data": data,
    }


def _step(trace: Trace, findings: list[Finding], private: bool) -> Json:
    if private:
        masked = [
            (test, MASK if any(path in wording.condition(test) for path in _FILE_TEXT) else value)
            for test, value in trace.misses
        ]
        trace = msgspec.structs.replace(trace, misses=masked)
    own = [f for f in findings if f.policy is trace.policy and f.event is trace.event]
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
