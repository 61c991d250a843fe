"""`cpo uninstall`: take CPO's hooks out of settings files."""

from typing import Any

import click

from cpo_plugin.cli import output, registering
from cpo_plugin.cli.editing.user_files import UserFile
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.host.claude import settings


@click.command("uninstall")
@registering.file_options
@output.json_option
def command(as_json: bool, **choice: Any) -> None:
    """Take out the hooks that `cpo install` registered.

    By default from the user's and the project's settings files. Other hooks, your policies, trust
    and the audit log stay.
    """
    project = Workspace().project
    usual = [path for scope, path in settings.locations(project).items() if scope != "managed"]
    chosen = registering.chosen_file(project, choice)
    files = [UserFile(path) for path in dict.fromkeys([chosen] if chosen else usual)]
    edits = [(file, settings.with_hooks(file.text, file.path, {})) for file in files]
    changed = [(file, text) for file, text in edits if text != file.text]
    for file, text in changed:
        file.save(text)
    if as_json:
        output.print_json({"files": [file.path for file, _ in changed]})
        return
    for file, _ in changed:
        output.say(f"Removed CPO's hooks from {output.short_path(file.path)}.")
    if not changed:
        output.say("No settings file registers CPO's hooks, so nothing changed.")
    if (plugin := registering.plugin_switch(project)) and plugin[1]:
        output.say(f"The plugin is still on. To remove it: claude plugin uninstall {plugin[0]}")
