"""`cpo init`: set a project up, and propose the bundles that fit it."""

import os

import click

from cpo_plugin.cli import faults, output
from cpo_plugin.cli.editing import toml_text
from cpo_plugin.cli.editing.settings_editor import SettingsEditor
from cpo_plugin.cli.proposals import BundleProposer, Proposal
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.paths.spelling import resolve_links
from cpo_plugin.system import display
from cpo_plugin.system.environment import PROCESS

_NEW_FILE = """\
# Which of CPO's bundles are in force here. `cpo list` shows them all.
enable = []
"""


@click.command("init")
@click.option("-y", "--yes", is_flag=True, help="Enable all that is proposed.")
@click.option("--dry-run", is_flag=True, help="Only propose; write nothing.")
@output.json_option
def command(yes: bool, dry_run: bool, as_json: bool) -> None:
    """Set this project up, and propose the bundles that fit it.

    It looks at lock files, the test runner, formatters and the default branch. On a terminal it
    asks about each bundle. Elsewhere it fills in their options and leaves them off, unless you
    give --yes. It never changes what a cpo.toml says already.
    """
    workspace = Workspace()
    if "project" not in workspace.folders or workspace.project == resolve_links(PROCESS.home):
        raise output.Misuse("this is your home folder. Run `cpo init` in a project.")
    editor = SettingsEditor(workspace, user=False, start=_NEW_FILE)
    is_new = editor.file.content is None
    proposals = BundleProposer(workspace.project).proposals()
    proposals = [each for each in proposals if _is_undecided(workspace, editor, each.bundle)]

    enabled = []
    for proposal in proposals:
        if not as_json:
            _show_proposal(workspace, proposal)
        if not dry_run and _is_accepted(yes, as_json):
            enabled.append(proposal.bundle)
            editor.switch(proposal.bundle, "enable")
        if is_new or proposal.bundle in enabled:
            _add_missing_options(editor, proposal)

    written = False
    if not dry_run:
        if is_new or enabled:
            editor.save()
            written = True
        os.makedirs(f"{workspace.folders['project']}/policies", exist_ok=True)

    untrusted = Workspace().rules.untrusted
    if as_json:
        report = {
            "file": editor.file.path,
            "written": written,
            "proposals": proposals,
            "enabled": enabled,
            "untrusted": untrusted,
        }
        output.print_json(report)
    else:
        _show_result(proposals, editor.file.path, written)
        faults.show_untrusted(untrusted)
        _show_next_steps(proposals, enabled, options_saved=is_new and written)


def _is_undecided(workspace: Workspace, editor: SettingsEditor, name: str) -> bool:
    """Return whether nobody has enabled, disabled or replaced this shipped bundle."""
    bundle = workspace.bundle(name)
    if bundle.layer != "shipped" or bundle.status != "off" or editor.mentions(bundle.name):
        return False
    if any("disabled in" in reason for reason in bundle.policies.values()):
        return False
    namesakes = [other for other in workspace.rules.bundles if other.name == bundle.name]
    return len(namesakes) == 1


def _is_accepted(yes: bool, as_json: bool) -> bool:
    """Return whether to enable the bundle just proposed. Ask, if somebody can answer."""
    if yes:
        return True
    if as_json or not output.is_interactive():
        return False
    return click.confirm("  Enable it?", default=True)


def _add_missing_options(editor: SettingsEditor, proposal: Proposal) -> None:
    for name, value in proposal.options.items():
        if editor.option(proposal.bundle, name) is None:
            editor.set_option(proposal.bundle, name, value)


def _show_proposal(workspace: Workspace, proposal: Proposal) -> None:
    output.say(f"{proposal.bundle}: {proposal.because}", style="title", hang=2)
    output.say(workspace.bundle(proposal.bundle).description, indent=2)
    for name, value in proposal.options.items():
        output.say(f"{name} = {toml_text.value(value)}", indent=2, style="quiet", hang=2)


def _show_result(proposals: list[Proposal], path: str, written: bool) -> None:
    if not proposals:
        output.say("No further bundle suggests itself here. `cpo list` shows them all.")
    if written:
        output.say(f"Wrote {display.short_path(path)}.")
    else:
        output.say(f"Did not write {display.short_path(path)}.")


def _show_next_steps(proposals: list[Proposal], enabled: list[str], options_saved: bool) -> None:
    if enabled:
        output.say(f"Enabled: {', '.join(enabled)}.", style="ok")
    still_off = [proposal.bundle for proposal in proposals if proposal.bundle not in enabled]
    if still_off:
        how = "cpo init --yes"
        if options_saved:
            how = f"cpo enable {' '.join(still_off)}"
        output.say(f"Proposed, and still off. To turn them on: {how}", hang=2)
    output.say("Your own rules go in .claude/policies/*.toml. Or tell Claude: /cpo:rule SENTENCE")
