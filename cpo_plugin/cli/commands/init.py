"""`cpo init`: set a project up, and propose the bundles that fit it."""

import os

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.commands.check import show_untrusted
from cpo_plugin.cli.editing import toml_text
from cpo_plugin.cli.editing.settings_editor import SettingsEditor
from cpo_plugin.cli.proposals import Proposal, Survey
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.system import places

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
    if "project" not in workspace.folders or workspace.project == os.path.realpath(places.home()):
        raise output.Misuse("this is your home folder. Run `cpo init` in a project.")
    editor = SettingsEditor(workspace, user=False, start=_NEW_FILE)
    is_new = editor.file.content is None
    proposals = [p for p in Survey(workspace.project).proposals() if _is_open(workspace, editor, p)]
    asking = output.is_interactive() and not (yes or dry_run or as_json)
    accepted = []
    for proposal in proposals:
        if not as_json:
            _show(workspace, proposal)
        if not dry_run and (yes or (asking and click.confirm("  Enable it?", default=True))):
            accepted.append(proposal.bundle)
            editor.switch(proposal.bundle, "enable")
        if is_new or proposal.bundle in accepted:
            for name, value in proposal.options.items():
                if not editor.has_option(proposal.bundle, name):
                    editor.set_option(proposal.bundle, name, value)
    writes = not dry_run and (is_new or bool(accepted))
    if writes:
        editor.save()
    if not dry_run:
        os.makedirs(f"{workspace.folders['project']}/policies", exist_ok=True)
    untrusted = Workspace().rules.untrusted
    if as_json:
        file = editor.file.path
        output.print_json(
            {"file": file, "written": writes, "proposals": proposals, "enabled": accepted}
            | {"untrusted": untrusted}
        )
        return
    if not proposals:
        output.say("No further bundle suggests itself here. `cpo list` shows them all.")
    output.say(f"{'Wrote' if writes else 'Did not write'} {output.short(editor.file.path)}.")
    show_untrusted(untrusted)
    _show_next(
        [p.bundle for p in proposals if p.bundle not in accepted], accepted, is_new and writes
    )


def _is_open(workspace: Workspace, editor: SettingsEditor, proposal: Proposal) -> bool:
    """Not yet decided by anyone, and still the shipped bundle of that name."""
    bundle = workspace.bundle(proposal.bundle)
    chosen = bundle.status != "off" or any("disabled in" in r for r in bundle.policies.values())
    named = [each for each in workspace.rules.bundles if each.name == bundle.name]
    return len(named) == 1 and not chosen and not editor.mentions(bundle.name)


def _show(workspace: Workspace, proposal: Proposal) -> None:
    output.say(f"{proposal.bundle}: {proposal.because}", style="title", hang=2)
    output.say(workspace.bundle(proposal.bundle).description, 2)
    for name, value in proposal.options.items():
        output.say(f"{name} = {toml_text.value(value)}", 2, "quiet", hang=2)


def _show_next(waiting: list[str], accepted: list[str], options_saved: bool) -> None:
    if accepted:
        output.say(f"Enabled: {', '.join(accepted)}.", style="ok")
    if waiting:
        line = f"cpo enable {' '.join(waiting)}" if options_saved else "cpo init --yes"
        output.say(f"Proposed, and still off. To turn them on: {line}", hang=2)
    output.say("Your own rules go in .claude/policies/*.toml. Or tell Claude: /cpo:rule SENTENCE")
