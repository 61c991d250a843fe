"""`cpo list`: what is in force, and from which layer."""

from typing import Any

import click

from cpo_plugin.cli import faults, output, wording
from cpo_plugin.cli.commands.check import show_untrusted
from cpo_plugin.cli.workspace import Workspace, complete_name
from cpo_plugin.policy.effects import EFFECTS
from cpo_plugin.policy.model import Bundle
from cpo_plugin.policy.operators import listed

Json = dict[str, Any]


@click.command("list")
@click.argument("names", nargs=-1, metavar="[BUNDLE]...", shell_complete=complete_name)
@click.option("-v", "--verbose", is_flag=True, help="Every bundle's policies and options.")
@output.json_option
def command(names: tuple[str, ...], verbose: bool, as_json: bool) -> None:
    """Show the bundles, their layers, and which are in force.

    Name a BUNDLE to see its policies and options. Exits 1 if a file is invalid.
    """
    workspace = Workspace()
    rules = workspace.rules
    bundles = [workspace.bundle(name) for name in names] or sorted(
        rules.bundles, key=lambda bundle: bundle.status in ("off", "replaced")
    )
    reports = [_report(workspace, bundle) for bundle in bundles]
    if as_json:
        output.print_json(
            {
                "project": workspace.project,
                "onError": "pass" if rules.fail_open else "deny",
                "bundles": reports,
                "untrusted": rules.untrusted,
                "faults": [faults.as_plain(fault) for fault in rules.faults + rules.warnings],
            }
        )
    else:
        if names or verbose:
            for report in reports:
                _show_bundle(report)
        else:
            _show_overview(reports)
        faults.show(rules.faults + rules.warnings)
        show_untrusted(rules.untrusted)
        total = output.count(len(rules.policies), "policy")
        output.say(f"{total} in force in {output.short(workspace.project)}.")
        if not (names or verbose):
            output.say("`cpo list NAME` shows a bundle's policies. `cpo enable NAME` turns it on.")
    raise click.exceptions.Exit(bool(rules.faults))


def _report(workspace: Workspace, bundle: Bundle) -> Json:
    document = workspace.document(bundle)
    observed = {policy.id for policy in workspace.rules.policies if policy.observed}
    policies = []
    for name, table in zip(document.ids, document.header.policy, strict=True):
        reason, then = bundle.policies.get(name, ""), table.get("then")
        policies.append(
            {
                "id": name,
                "status": "off" if reason else "observed" if name in observed else "on",
                "reason": reason,
                "description": str(table.get("description", "")),
                "on": [str(event) for event in listed(table.get("on"))],
                "effects": [e for e in EFFECTS if isinstance(then, dict) and e in then],
            }
        )
    return {
        "name": bundle.name,
        "layer": bundle.layer,
        "status": bundle.status,
        "file": bundle.file,
        "description": bundle.description,
        "options": bundle.options,
        "policies": policies,
    }


def _show_overview(reports: list[Json]) -> None:
    rows = []
    for report in reports:
        total = len(report["policies"])
        active = sum(policy["status"] != "off" for policy in report["policies"])
        share = f"{active}/{total}" if 0 < active < total else str(total)
        rows.append(
            (report["name"], report["status"], report["layer"], share, report["description"])
        )
    output.table([("BUNDLE", "STATUS", "LAYER", "RULES", "DESCRIPTION"), *rows], widest=16)
    output.say()


def _show_bundle(report: Json) -> None:
    output.say(f"{report['name']}: {report['status']}, {report['layer']} layer", style="title")
    output.say(output.short(report["file"]), 2, "quiet")
    if report["description"]:
        output.say(report["description"], 2)
    for name, value in report["options"].items():
        output.say(f"options.{name} = {wording.literal(value, 400)}", 2, hang=4)
    for policy in report["policies"]:
        does = f"{', '.join(policy['effects'])} on {', '.join(policy['on'])}"
        output.row([(policy["status"], 3, policy["status"])], f"{policy['id']}: {does}", 2)
        for text in (policy["description"], policy["reason"] if report["status"] != "off" else ""):
            if text:
                output.say(text, 7, "quiet")
    output.say()
