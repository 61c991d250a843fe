"""A dry run's report on the screen: the event tree, the policies tried, the answer."""

import shlex
from typing import Any

from cpo_plugin.cli import output, wording
from cpo_plugin.cli.explaining.dry_run import Json

_SHORT_WORDS = {"unmatched": "no", "undecided": "maybe", "failed": "fail"}
_LEFT_OUT_OF_TREE = ("commands", "redirects", "before", "after", "removed", "toolUseId")


def show(report: Json, verbose: bool) -> None:
    output.say("Events", style="title")
    for event in report["events"]:
        if event["parent"] is None:
            _show_event(event, report["events"], 2)
    output.say("\nPolicies", style="title")
    for account in report.get("policies", ()):
        outcome = "fired" if account["fired"] else "no"
        output.row([(outcome, 5, outcome)], account["id"], 2)
        for line in account["why"]:
            output.say(line, 9, hang=2)
    if not report.get("policies"):
        _show_steps(report["steps"], verbose)
    _show_answer(report)


def _show_event(event: Json, events: list[Json], indent: int) -> None:
    data = event["data"]
    children = [other for other in events if other["parent"] == event["seq"]]
    left_out = (*_LEFT_OUT_OF_TREE, "toolInput") if children else _LEFT_OUT_OF_TREE
    shown = (k for k, v in data.items() if v and k not in left_out)
    fields = " ".join(f"{key}={_field(key, data[key])}" for key in shown)
    output.say(f"#{event['seq']} {event['name']}  {fields}", indent, hang=5)
    for command in data.get("commands", ()):
        via = f"  (via {', '.join(command['via'])})" if command["via"] else ""
        line = shlex.join([command["program"], *command["args"]])
        output.say(f"$ {output.clipped(line + via, indent + 4)}", indent + 2, "quiet")
    for child in children:
        _show_event(child, events, indent + 2)


def _field(key: str, value: Any) -> str:
    return wording.literal(output.short_path(value) if key == "path" else value, 60)


def _show_steps(steps: list[Json], verbose: bool) -> None:
    """One entry for each policy, with those that merely didn't match first."""
    by_policy: dict[str, list[Json]] = {}
    for step in steps:
        by_policy.setdefault(step["policy"], []).append(step)
    unmatched = [name for name, own in by_policy.items() if not any(map(_is_notable, own))]
    if not verbose and (shipped := [n for n in unmatched if by_policy[n][0]["layer"] == "shipped"]):
        bundles = ", ".join(sorted({name.partition("/")[0] for name in shipped}))
        text = f"{output.count(len(shipped), 'shipped policy')} of {bundles}. -v says why."
        output.row([("no", 5, "no")], text, 2)
        by_policy = {name: own for name, own in by_policy.items() if name not in shipped}
    for own in sorted(by_policy.values(), key=lambda own: any(map(_is_notable, own))):
        own = [step for step in own if _is_notable(step)] or own
        outcome: str = own[0]["outcome"]
        outcome = _SHORT_WORDS.get(outcome, outcome)
        seqs = " ".join(dict.fromkeys(f"#{step['seq']}" for step in own))
        observed = ", observed only" if own[0]["observed"] else ""
        output.row([(outcome, 5, outcome)], f"{own[0]['policy']} on {seqs}{observed}", 2)
        effects = [f"{e['effect']}: {e['text']}" for step in own for e in step["effects"]]
        for line in list(dict.fromkeys(effects or (w for s in own for w in s["why"])))[:5]:
            output.say(line, 9, "" if effects else "quiet", hang=2)
    if not steps:
        output.say("No policy is about these events. `--policy ID` says why one isn't.", 2)


def _is_notable(step: Json) -> bool:
    return bool(step["outcome"] != "unmatched")


def _show_answer(report: Json) -> None:
    output.say(f"\nVerdict: {report['verdict']}", style=report["verdict"])
    undecided = dict.fromkeys(s["policy"] for s in report["steps"] if s["outcome"] == "undecided")
    parts = {
        "": report["reason"],
        "To Claude: ": report.get("context"),
        "To the user: ": report.get("message"),
        "New input: ": report.get("updatedInput") and wording.literal(report["updatedInput"], 2000),
        "Let pass: ": "\n".join(report.get("errors", ())),
        "May differ, as a program decides (try --given let.NAME.ok=false): ": ", ".join(undecided),
        "Skipped until you run `cpo trust`: ": "; ".join(report.get("untrusted", ())),
    }
    for label, text in parts.items():
        if text:
            output.say(label + text, 2)
