"""`cpo install`: register the hooks in a settings.json, without the plugin."""

from typing import Any

import click

from cpo_plugin.cli import output, registering
from cpo_plugin.cli.editing.user_files import UserFile
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.host.claude import settings, version
from cpo_plugin.host.claude.registration import hooks_table


@click.command("install")
@registering.file_options
@output.json_option
def command(as_json: bool, **choice: Any) -> None:
    """Register the hooks in a settings.json, without the plugin.

    The default is your own ~/.claude/settings.json. The rest of the file stays as it is. Run it
    again after moving CPO. The events of the hooks module need the plugin.
    """
    project = Workspace().project
    locations, launch = settings.locations(project), registering.own_launch()
    path = registering.chosen_file(project, choice) or locations["user"]
    if (plugin := registering.plugin_switch(project)) and plugin[1]:
        raise output.Failure(
            f"the plugin {plugin[0]} is enabled, so every hook would run twice. Keep the plugin,"
            f" or first run: claude plugin uninstall {plugin[0]}"
        )
    host, file = version.installed(), UserFile(path)
    table = {h: row for h, row in hooks_table(launch.command).items() if version.knows(host, h)}
    text = settings.with_hooks(file.text, path, table)
    changed = text != file.text
    file.save(text)
    if as_json:
        output.print_json({"file": path, "changed": changed, "hooks": list(table)})
        return
    done = "Registered" if changed else "Already registered:"
    output.say(f"{done} {output.count(len(table), 'hook')} in {output.short_path(path)}.")
    if path == locations["project"] != locations["user"]:
        output.say(
            f"They name {launch.root}, so all who share the file need CPO at that path. If they"
            " don't have it there, let each run `cpo install --local` instead.",
            style="warning",
        )
    output.say("Start Claude Code anew. `cpo doctor` checks the result.")
