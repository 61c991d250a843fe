"""`cpo install`: register the hooks in a settings.json, without the plugin."""

import sys
from typing import Any

import click

from cpo_plugin.agents import registry
from cpo_plugin.agents.protocol import Host
from cpo_plugin.agents.setup.protocol import AgentSetup
from cpo_plugin.cli import output, registering
from cpo_plugin.cli.editing.user_files import UserFile
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.system import display, places
from cpo_plugin.system.errors import CpoError


@click.command("install")
@registering.file_options
@output.json_option
def command(as_json: bool, **choice: Any) -> None:
    """Register the hooks in a settings.json, without the plugin.

    The default is your own ~/.claude/settings.json, or with --agent that agent's. `--agent all`
    sets up each agent that it finds. The rest of the file stays as it is. Run it again after moving
    CPO. The events of the hooks module need Claude Code's plugin.
    """
    if sys.platform == "win32":
        raise output.Failure(
            "on Windows CPO runs only as Claude Code's plugin. Install that, or work in WSL"
        )
    project = Workspace().project
    if choice["agent"] == registering.ALL:
        _install_in_all(project, choice, as_json)
        return
    agent = registry.setup_named(choice["agent"])
    plugin = agent.plugin(project)
    if plugin and plugin.enabled:
        raise output.Failure(
            f"the plugin {plugin.name} is enabled, so every hook would run twice. Keep the plugin,"
            f" or first run: {plugin.uninstall_command}"
        )
    result = _install(agent, project, choice)
    if as_json:
        output.print_json(result)
        return
    _tell(agent, project, result)
    output.say(f"Start {agent.host.product} anew. `cpo doctor` checks the result.")


def _install_in_all(project: str, choice: dict[str, Any], as_json: bool) -> None:
    """Set up each agent that is found. One whose file is broken doesn't hold up the others."""
    agents = [agent for agent in registry.setups() if agent.is_installed()]
    if not agents:
        raise output.Failure("no agent was found. Put one on the PATH, or name it with --agent.")
    results: dict[str, dict[str, Any]] = {}
    for agent in agents:
        plugin = agent.plugin(project)
        try:
            if plugin and plugin.enabled:
                results[agent.host.name] = {"plugin": plugin.name}
            else:
                results[agent.host.name] = _install(agent, project, choice)
        except output.Misuse:
            raise
        except (CpoError, output.Failure) as error:
            results[agent.host.name] = {"error": str(error)}

    if as_json:
        output.print_json({"agents": results})
    else:
        for agent in agents:
            _tell(agent, project, results[agent.host.name], f"{agent.host.product}: ")
        output.say("Start each anew. `cpo doctor` checks the result.")
    raise click.exceptions.Exit(any("error" in result for result in results.values()))


def _install(agent: AgentSetup[Host], project: str, choice: dict[str, Any]) -> dict[str, Any]:
    chosen = registering.chosen_file(project, choice, agent.host)
    file = UserFile(chosen or agent.settings_files(project)["user"])
    registration = agent.with_hooks(file.text, file.path)
    changed = registration.text != file.text
    file.save(registration.text)
    return {"file": file.path, "changed": changed, "hooks": registration.hooks}


def _tell(agent: AgentSetup[Host], project: str, result: dict[str, Any], label: str = "") -> None:
    if "error" in result:
        output.say(f"{label}Not set up: {result['error']}", style="error")
        return
    if "plugin" in result:
        output.say(f"{label}It has the plugin {result['plugin']} already.")
        return
    path = result["file"]
    done = "Registered" if result["changed"] else "Already registered:"
    hooks = display.count(len(result["hooks"]), "hook")
    output.say(f"{label}{done} {hooks} in {display.short_path(path)}.")
    by_scope = agent.settings_files(project)
    if path == by_scope["project"] and path != by_scope["user"]:
        own_file = "--local" if "local" in by_scope else f"--agent {agent.host.name}"
        output.say(
            f"They name {places.PLUGIN_ROOT}, so all who share the file need CPO at that path. If"
            f" they don't have it there, let each run `cpo install {own_file}` instead.",
            style="warning",
        )
    if agent.next_step:
        output.say(agent.next_step, style="warning")
