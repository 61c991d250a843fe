"""`cpo check`: every fault in the policy files at once."""

import os

import click

from cpo_plugin.cli import faults, lint, output
from cpo_plugin.cli.workspace import Workspace, toml_files
from cpo_plugin.policy import layers
from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.examples import read_examples
from cpo_plugin.policy.model import Fault, Source

_MISNAMED = "a file with this name is not loaded. Name it {}."


@click.command("check")
@click.argument("files", nargs=-1, type=click.Path(), metavar="[FILE]...")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@output.json_option
def command(files: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Find every fault in bundles and cpo.toml.

    With no FILE, it checks all the files of the user, project and managed layers, whether they
    are in force or not. It reads examples, but only `cpo test` runs them.
    """
    workspace, found = Workspace(), list[Fault]()
    if files:
        owners = {path: Workspace.holding(path) for path in toml_files(files)}
        checked = [(owner, owner.read(path)) for path, owner in owners.items()]
    else:
        checked = [(workspace, source) for source in workspace.own_files("bundle", "settings")]
        found += workspace.rules_if_trusted.faults + workspace.rules_if_trusted.warnings
    policies = 0
    for owner, source in checked:
        if source.role == "settings":
            found += settings_faults(owner, source)
            if os.path.basename(source.path) != "cpo.toml":
                found.append(Fault(source.path, 1, _MISNAMED.format("cpo.toml"), "warning"))
        else:
            document = checked_bundle(owner, source)
            found += document.faults
            policies += len(document.ids)
    found = faults.in_order(found)
    errors = sum(fault.severity == "error" for fault in found)
    failed = bool(errors or (strict and found))
    in_project = any(source in workspace.own_files(source.role) for _, source in checked)
    untrusted = workspace.rules.untrusted if in_project else []
    if as_json:
        output.print_json(
            {
                "ok": not failed,
                "files": [source.path for _, source in checked],
                "faults": [faults.as_plain(fault) for fault in found],
                "untrusted": untrusted,
            }
        )
    else:
        faults.show(found)
        show_untrusted(untrusted)
        _sum_up(len(checked), policies, errors, len(found) - errors)
    raise click.exceptions.Exit(failed)


def checked_bundle(workspace: Workspace, source: Source) -> BundleDocument:
    document = BundleDocument(source)
    policies = document.compile(workspace.folder_of(source))
    examples = [(policy, list(read_examples(document, policy).values())) for policy in policies]
    if document.valid:
        lint.look_over(document, examples, workspace.folder_of(source))
    if not source.path.endswith(".toml") and os.path.dirname(source.path).endswith("/policies"):
        document.warn((), _MISNAMED.format("*.toml"))
    return document


def settings_faults(workspace: Workspace, source: Source) -> list[Fault]:
    """A cpo.toml means something only beside the bundles that it names."""

    def is_replaced(other: Source) -> bool:
        alike = (other.role, other.layer) == ("settings", source.layer)
        return alike and workspace.folder_of(other) == workspace.folder_of(source)

    others = [other for other in workspace.sources if not is_replaced(other)]
    rules = layers.assemble(workspace.project, [*others, source], assume_trusted=True)
    return [fault for fault in rules.faults + rules.warnings if fault.file == source.path]


def show_untrusted(skipped: list[str]) -> None:
    if skipped:
        output.say("Skipped until you run `cpo trust`:", style="untrusted")
        for text in skipped:
            output.say(text, 2, hang=2)


def _sum_up(files: int, policies: int, errors: int, warnings: int) -> None:
    if not files and not errors:
        output.say("There are no policy files here yet. `cpo init` sets a project up.")
        return
    counts = [output.count(n, noun) for n, noun in ((errors, "error"), (warnings, "warning")) if n]
    scope = f"{output.count(files, 'file')}, {output.count(policies, 'policy')}"
    output.say(f"{scope}: {', '.join(counts) or 'no faults'}.", style="error" if errors else "ok")
