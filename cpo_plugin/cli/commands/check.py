"""`cpo check`: every fault in the policy files at once."""

import os
from dataclasses import dataclass, field

import click
from msgspec.structs import replace

from cpo_plugin.cli import checking, faults, monorepo, output
from cpo_plugin.cli.options import recursive_option
from cpo_plugin.cli.workspace import Workspace, toml_files
from cpo_plugin.config.discovery import SETTINGS_NAMES
from cpo_plugin.config.pinned import resolving
from cpo_plugin.language.bundle import BundleDocument
from cpo_plugin.language.model import Fault, PolicyFile
from cpo_plugin.system import display


@click.command("check")
@click.argument("files", nargs=-1, type=click.Path(), metavar="[FILE]...")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@recursive_option
@output.json_option
def command(files: tuple[str, ...], strict: bool, recursive: bool, as_json: bool) -> None:
    """Find every fault in bundles and cpo.toml.

    With no FILE, it checks all the files of the user, project and managed layers, whether they
    are in force or not. It reads examples, but only `cpo test` runs them. To accept a warning,
    put `# cpo: accept` at the end of its line.
    """
    workspace = Workspace()
    checked = _check(workspace, files)
    if recursive:
        for inner, file in monorepo.inner_files(workspace.project, "bundle", "settings"):
            checked.add(inner, file)
    # A hook only warns of a missing pin, since a refusal would not fetch it.
    missing = [resolving.missing(pin) for pin in workspace.rules.pins if not pin.is_fetched]
    found = faults.in_order(
        replace(fault, severity="error") if fault in missing else fault for fault in checked.faults
    )
    failed = any(strict or fault.severity == "error" for fault in found)

    untrusted: list[str] = []
    if not files or any(file in workspace.own_files(file.role) for file in checked.files):
        untrusted = workspace.rules.untrusted

    notes = _agent_notes(workspace, checked)
    if not files and not recursive:
        notes += monorepo.notes_on_left_out(workspace.project, "check")

    if as_json:
        report = {
            "ok": not failed,
            "files": [file.path for file in checked.files],
            "faults": [faults.as_plain(fault) for fault in found],
            "untrusted": untrusted,
            "notes": notes,
        }
        output.print_json(report)
    else:
        faults.show(found)
        faults.show_untrusted(untrusted)
        for note in notes:
            output.say(f"Note: {note}")
        _show_summary(checked, found)
    raise click.exceptions.Exit(failed)


@dataclass
class _Checked:
    """The files checked so far, and what was found in them."""

    files: list[PolicyFile] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    policy_count: int = 0

    def add(self, workspace: Workspace, file: PolicyFile) -> None:
        """Check one more file."""
        self.files.append(file)
        if file.role == "settings":
            self.faults += checking.settings_faults(workspace, file)
            if os.path.basename(file.path) not in SETTINGS_NAMES:
                message = checking.MISNAMED.format("cpo.toml")
                self.faults.append(Fault(file.path, 1, message, "warning"))
            for bundle in workspace.files_in_force:
                if bundle.pin and bundle.pin.file == file.path:
                    self.policy_count += len(BundleDocument(bundle).ids)
        else:
            document = checking.checked_bundle(workspace, file)
            self.faults += document.faults
            self.policy_count += len(document.ids)


def _check(workspace: Workspace, files: tuple[str, ...]) -> _Checked:
    """Check the named files, each in its own project, or else all of this project's."""
    checked = _Checked()
    if files:
        for path in toml_files(files):
            owner = Workspace.holding(path)
            checked.add(owner, owner.read(path))
    else:
        checked.faults += workspace.rules_if_trusted.faults + workspace.rules_if_trusted.warnings
        for file in workspace.own_files("bundle", "settings"):
            checked.add(workspace, file)
    return checked


def _agent_notes(workspace: Workspace, checked: _Checked) -> list[str]:
    """Say what other agents do differently, where that is no fault of a checked file."""
    files = {file.path for file in checked.files}
    ids_by_limit: dict[str, list[str]] = {}
    for policy in workspace.rules_if_trusted.policies:
        for limit in checking.agent_limits(workspace, policy):
            # A checked file has a warning for each loss. Of shipped policies, only losses matter.
            if limit.is_lost != (policy.file in files):
                ids_by_limit.setdefault(limit.text, []).append(policy.id)
    return [f"{text}: {', '.join(ids)}." for text, ids in ids_by_limit.items()]


def _show_summary(checked: _Checked, found: list[Fault]) -> None:
    errors = sum(fault.severity == "error" for fault in found)
    warnings = len(found) - errors
    if not checked.files and not errors:
        output.say("There are no policy files here yet. `cpo init` sets a project up.")
        return
    counts = []
    if errors:
        counts.append(display.count(errors, "error"))
    if warnings:
        counts.append(display.count(warnings, "warning"))
    result = ", ".join(counts) or "no faults"
    files = display.count(len(checked.files), "file")
    policies = display.count(checked.policy_count, "policy")
    output.say(f"{files}, {policies}: {result}.", style="error" if errors else "ok")
