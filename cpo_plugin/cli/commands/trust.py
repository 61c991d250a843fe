"""`cpo trust`: vouch for the project's policy files as they are now."""

import shlex
import sys

import click

from cpo_plugin.cli import faults, output, wording
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.host.claude import added_folders, settings
from cpo_plugin.policy import sources, trust
from cpo_plugin.policy.examples import flatten
from cpo_plugin.policy.facts import programs_started
from cpo_plugin.policy.model import Policy, Source
from cpo_plugin.policy.settings import SettingsDocument
from cpo_plugin.system import places


@click.command("trust")
@click.option("-y", "--yes", is_flag=True, help="Don't ask, even on a terminal.")
@click.option("--show", is_flag=True, help="Change nothing. Exit 1 if a file is not trusted.")
@click.option("--revoke", is_flag=True, help="Withdraw this project's trust.")
@output.json_option
def command(yes: bool, show: bool, revoke: bool, as_json: bool) -> None:
    """Let the project's policy files do more than tighten.

    Until then they can't run programs, allow, rewrite or redact, or loosen other layers. Trust is
    by content, so an edit lapses it. On a terminal it asks first.
    """
    if show and revoke:
        raise output.Misuse("--show changes nothing, so it can't go with --revoke. Choose one.")
    workspace = Workspace()
    if revoke:
        trust.record(workspace.project, [])
    own = [s for s in workspace.own_files("bundle", "settings") if s.layer == "project"]
    widening = _settings_that_add_folders(workspace)
    own += widening
    records = trust.stored()
    states = {source.path: trust.is_trusted(records, workspace.project, source) for source in own}
    unlocks, broken = _unlocks(workspace), workspace.rules_if_trusted.faults
    for source, folders in widening.items():
        if not states[source.path]:
            unlocks.append(
                f"{output.short_path(source.path)} counts {', '.join(folders)} as inside"
            )
    acts = not (show or revoke or all(states.values()))
    if not as_json:
        _show(states, unlocks)
        faults.show(broken)
    if acts:
        if not (yes or as_json) and output.is_interactive():
            click.confirm("Trust these files as they are now?", abort=True)
        trust.record(workspace.project, own)
        states = dict.fromkeys(states, True)
    if as_json:
        files = [{"file": path, "trusted": trusted} for path, trusted in states.items()]
        output.print_json({"project": workspace.project, "files": files, "unlocks": unlocks})
    else:
        output.say(_conclusion(states, acts, revoke))
    raise click.exceptions.Exit(show and not all(states.values()))


def _settings_that_add_folders(workspace: Workspace) -> dict[Source, list[str]]:
    """Claude Code's own settings files in the project, if they name `additionalDirectories`."""
    if "project" not in workspace.folders:
        return {}
    paths = [
        settings.locations(folder)[scope]
        for folder in places.project_folders(workspace.project)
        for scope in ("project", "local")
    ]
    named = {path: added_folders.named_in(path) for path in paths}
    return {sources.read("settings", "project", path): named[path] for path in paths if named[path]}


def _unlocks(workspace: Workspace) -> list[str]:
    """What trust changes, in enough detail to judge it: the very programs and settings."""
    now = {(policy.id, policy.file): policy for policy in workspace.rules.policies}
    records, lines = trust.stored(), list[str]()
    for source in workspace.own_files("settings"):
        if not trust.is_trusted(records, workspace.project, source):
            data = SettingsDocument(source).data
            said = ((key, wording.literal(v, sys.maxsize)) for key, v in flatten(data).items())
            lines += [f"cpo.toml sets {key} = {text}" for key, text in said]
    for policy in workspace.rules_if_trusted.policies:
        known = now.get((policy.id, policy.file))
        if known is None or (known.then, known.lets) != (policy.then, policy.lets):
            lines += _powers(policy)
    covered = ("cpo.toml ", *(line.split()[0] + " " for line in lines))
    return lines + [text for text in workspace.rules.untrusted if not text.startswith(covered)]


def _powers(policy: Policy) -> list[str]:
    if policy.layer != "project":
        return [f"{policy.id} ({policy.layer}) {power}" for power in policy.needs_trust]
    tables = programs_started(policy.lets, policy.then)
    programs = [f"runs `{shlex.join(table['run'])}`" for table in tables if table["run"]]
    choices = (choice for let in policy.lets.values() for choice in let.get("first", ()))
    values = [wording.literal(choice["value"], sys.maxsize) for choice in choices]
    if programs and values:
        programs.append(f"chooses among {', '.join(values)}")
    others = [power for power in policy.needs_trust if power != "uses run"]
    return [f"{policy.id} {text} on {', '.join(policy.events)}" for text in programs + others]


def _show(states: dict[str, bool], unlocks: list[str]) -> None:
    output.table(
        ("trusted" if ok else "untrusted", output.short_path(p)) for p, ok in states.items()
    )
    if unlocks:
        output.say("With trust:", style="title")
        for line in unlocks:
            output.say(output.one_line(line), 2, hang=2)
    elif not all(states.values()):
        output.say("These files only tighten, so they are in force already.")


def _conclusion(states: dict[str, bool], acted: bool, revoked: bool) -> str:
    if revoked and any(states.values()):
        return "This worktree shares its main checkout's trust. Run `cpo trust --revoke` there."
    if revoked:
        return "Trust is withdrawn. The project's files can now only tighten."
    if not states:
        return "This project has no policy files, so there is nothing to trust."
    if acted:
        return f"Trusted {output.count(len(states), 'file')}. An edit lapses that file's trust."
    return "All is trusted." if all(states.values()) else "Read them, then run `cpo trust`."
