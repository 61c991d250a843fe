"""Why one policy did or did not fire on a call, even if it was never tried."""

import os
from typing import Any

import msgspec

from cpo_plugin.cli import output, wording
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.engine import plan
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.judge import Judgement, judge
from cpo_plugin.events.call import Call
from cpo_plugin.events.model import Event
from cpo_plugin.policy.globs import fits
from cpo_plugin.policy.model import Policy, Rulebook


def account(
    workspace: Workspace, name: str, call: Call, judgement: Judgement, context: RunContext
) -> dict[str, Any]:
    """A policy that is not in force gets a trial of its own, with `means`."""
    bundle, rules = workspace.bundle(name), workspace.rules
    policy = next((each for each in rules.policies if each.id == name), None)
    why = []
    if policy:
        why = _reasons(policy, call, judgement)
        why += ["it is only observed, so it logs and doesn't act"] * policy.observed
    else:
        why.append(f"it is not in force: {bundle.policies[name]}")
        document = workspace.document(bundle)
        policies = document.compile(workspace.folder_of(document.source), bundle.options)
        why += [f"line {f.line}: {f.message}" for f in document.faults if f.severity == "error"]
        for dormant in (each for each in policies if each.id == name and document.valid):
            dormant.folder = workspace.folder_of(document.source)
            dormant.trusted = False  # so that it reads nothing outside the project
            alone = Rulebook(
                policies=[dormant], options={bundle.name: bundle.options}, programs=rules.programs
            )
            again = _repeat(call)
            reasons = _reasons(dormant, again, judge(again, alone, context))
            why += [f"if it were: {reason}" for reason in reasons]
    fired = any(t.policy.id == name and t.outcome == "fired" for t in judgement.traces)
    return {"id": name, "file": bundle.file, "inForce": bool(policy), "fired": fired, "why": why}


def _repeat(call: Call) -> Call:
    """Judging derives a call's events anew, except one that was given directly."""
    again = Call(call.kind, call.session, msgspec.structs.replace(call.data))
    if not getattr(call.data, "tool_name", True):
        again.events = list(call.events)
    return again


def _reasons(policy: Policy, call: Call, judgement: Judgement) -> list[str]:
    events = [event for event in call.events if event.name in policy.events]
    traces = [trace for trace in judgement.traces if trace.policy.id == policy.id]
    if not events and not traces:
        raised = ", ".join(dict.fromkeys(event.name for event in call.events))
        return [f"it is on {', '.join(policy.events)}, and this raises only {raised}"]
    lines = []
    for trace in traces:
        said = ["it fires"] if trace.outcome == "fired" else wording.outcome(trace)
        lines += [f"on {trace.event.name} #{trace.event.seq}, {line}" for line in said]
    for event in events:
        if all(trace.event.seq != event.seq for trace in traces):
            lines.append(f"on {event.name} #{event.seq}, {_not_planned(policy, call, event)}")
    return lines


def _not_planned(policy: Policy, call: Call, event: Event) -> str:
    if not plan.admits_agent(policy, event):
        agent = event.session.agent_type or "main"
        return f"agents is {wording.literal(policy.agents)}, and this is {agent}"
    if event.path and not any(plan.targets(policy, call, event)):
        relative = call.seen_from(policy.folder).relative(event.path)
        excluded = fits(policy.exclude, event.path, relative, os.path.isdir(event.path))
        globs = policy.exclude if excluded else policy.paths or []
        patterns = wording.literal([("" if g.include else "!") + g.pattern for g in globs])
        verb = "is left out by exclude" if excluded else "doesn't match paths"
        return f"{relative or output.short_path(event.path)} {verb} {patterns}"
    commands = plan.commands_of(call, event)
    if policy.needs_command and not commands:
        return "it tests a command, and this event has none"
    if policy.scope != "any":
        place = event.path or next((c.cwd for c in commands if c.cwd), call.session.cwd)
        side = "outside" if policy.scope == "project" else "inside"
        return f'scope is "{policy.scope}", and {output.short_path(place)} is {side} the project'
    if getattr(event.data, "applied", False):
        return "it is about a write that is yet to happen, and this one has happened"
    return "it was not tried, since the call could not be read"
