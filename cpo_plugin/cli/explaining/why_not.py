"""Says why one policy did or did not fire on a call, even if it was never tried."""

import os

import msgspec

from cpo_plugin.cli import output, wording
from cpo_plugin.cli.explaining.masking import Masking
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.engine import selection, subjects
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Judgement
from cpo_plugin.engine.judge import judge
from cpo_plugin.events.call import Call
from cpo_plugin.events.model import Event
from cpo_plugin.language.globs import fits
from cpo_plugin.language.model import Glob, Policy
from cpo_plugin.system import display


def account(
    workspace: Workspace,
    name: str,
    call: Call,
    judgement: Judgement,
    context: RunContext,
    masking: Masking,
) -> output.Json:
    """Return the answer to `--policy`. A policy not in force is judged alone, in `context`."""
    bundle = workspace.bundle(name)
    policy = next((each for each in workspace.rules.policies if each.id == name), None)
    if policy:
        why = _reasons(policy, call, judgement)
        if policy.observed:
            why.append("it is only observed, so it logs and doesn't act")
    else:
        why = [f"it is not in force: {bundle.policies[name]}"]
        why += _reasons_if_in_force(workspace, name, call, context, masking)
    fired = any(trace.policy.id == name and trace.outcome == "fired" for trace in judgement.traces)
    return {"id": name, "file": bundle.file, "inForce": bool(policy), "fired": fired, "why": why}


def _reasons_if_in_force(
    workspace: Workspace, name: str, call: Call, context: RunContext, masking: Masking
) -> list[str]:
    """Return what a policy that is off would do, or the errors that keep it from loading."""
    bundle = workspace.bundle(name)
    document = workspace.document(bundle)
    # As untrusted, it reads nothing outside the project.
    rules = workspace.rules_of_one(document, bundle.options, trusted=False)
    if not document.valid:
        return [f"line {error.line}: {error.message}" for error in document.errors]
    policy = next((each for each in rules.policies if each.id == name), None)
    if policy is None:
        return []

    rules.policies = [policy]
    fresh_call = _unjudged_copy(call)
    judgement = masking.in_judgement(judge(fresh_call, rules, context))
    return [f"if it were: {reason}" for reason in _reasons(policy, fresh_call, judgement)]


def _unjudged_copy(call: Call) -> Call:
    """Copy a call without the events that judging it derived."""
    copy = call.at(call.kind, msgspec.structs.replace(call.data))
    # An action event given with --event has no tool from which to derive it again.
    if getattr(call.data, "tool_name", None) == "":
        copy.events = list(call.events)
    return copy


def _reasons(policy: Policy, call: Call, judgement: Judgement) -> list[str]:
    """Return a line or more for each event of the call that the policy is about."""
    events = [event for event in call.events if event.name in policy.events]
    traces = [trace for trace in judgement.traces if trace.policy.id == policy.id]
    if not events and not traces:
        raised = ", ".join(dict.fromkeys(event.name for event in call.events))
        return [f"it is on {', '.join(policy.events)}, and this raises only {raised}"]

    lines = []
    for trace in traces:
        outcome = ["it fires"] if trace.outcome == "fired" else wording.outcome(trace)
        lines += [f"on {trace.event.name} #{trace.event.seq}, {line}" for line in outcome]
    tried = {trace.event.seq for trace in traces}
    for event in events:
        if event.seq not in tried:
            lines.append(f"on {event.name} #{event.seq}, {_why_not_tried(policy, call, event)}")
    return lines


def _why_not_tried(policy: Policy, call: Call, event: Event) -> str:
    """Name the key for which the planner left this policy out."""
    if not selection.admits_agent(policy, event):
        agent = event.session.agent_type or "main"
        return f"agents is {wording.literal(policy.agents)}, and this is {agent}"
    if event.path and not any(selection.targets(policy, call, event)):
        return _why_not_this_path(policy, call, event.path)
    commands = subjects.commands_of(call, event)
    if policy.needs_command and not commands:
        return "it tests a command, and this event has none"
    if policy.scope != "any":
        folders = (command.cwd for command in commands if command.cwd)
        place = event.path or next(folders, call.session.cwd)
        side = "outside" if policy.scope == "project" else "inside"
        return f'scope is "{policy.scope}", and {display.short_path(place)} is {side} the project'
    if getattr(event.data, "applied", False):
        return "it is about a write that is yet to happen, and this one has happened"
    return "it was not tried, since the call could not be read"


def _why_not_this_path(policy: Policy, call: Call, path: str) -> str:
    relative = call.seen_from(policy.folder).relative(path)
    shown = relative or display.short_path(path)
    if fits(policy.exclude, path, relative, os.path.isdir(path)):
        return f"{shown} is left out by exclude {_patterns(policy.exclude)}"
    return f"{shown} doesn't match paths {_patterns(policy.paths or [])}"


def _patterns(globs: list[Glob]) -> str:
    return wording.literal([glob.pattern if glob.include else f"!{glob.pattern}" for glob in globs])
