"""`cpo add`: pin a git repository of bundles, and fetch it."""

import re

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.editing import pinning
from cpo_plugin.cli.editing.settings_editor import SettingsEditor
from cpo_plugin.cli.options import local_option, user_option
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.config.pinned import urls


@click.command("add")
@click.argument("url")
@click.option("--rev", default="", help="A tag, branch or commit. Default: the default branch.")
@click.option("--name", help="Its bundles are named NAME.BUNDLE. Default: the URL's last part.")
@user_option
@local_option
@output.json_option
def command(url: str, rev: str, name: str | None, user: bool, local: bool, as_json: bool) -> None:
    """Use the bundles in a git repository's policies/ folder.

    It pins the commit in cpo.toml, so nothing changes until `cpo update`. The bundles can only
    tighten until you trust them.
    """
    url = pinning.checked_url(url)
    name = name or urls.default_name(url)
    if not re.fullmatch("[A-Za-z0-9_-]+", name):
        raise output.Misuse("a source's name has only letters, digits, - and _. Choose another.")

    workspace = Workspace()
    editor = SettingsEditor(workspace, user, local=local)
    if any((pin.file, pin.name) == (editor.file.path, name) for pin in workspace.rules.pins):
        fix = f"Run `cpo update {name}`, or give this one another --name."
        raise output.Misuse(f'there is a source "{name}" already. {fix}')
    editor.pin(name, url, rev, pinning.fetch(name, url, rev))
    editor.save()
    pinning.report([pinning.change(None, editor.file.path, name)], as_json)
