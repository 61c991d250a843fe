"""`cpo trust`: vouch for the project's policy files as they are now."""

import click

from cpo_plugin.cli import faults, output, trust_preview
from cpo_plugin.cli.agents.registry import AGENTS
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.policy import sources, trust
from cpo_plugin.policy.model import Source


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

    added_folders = _files_adding_folders(workspace)
    files = [each for each in workspace.own_files("bundle", "settings") if each.layer == "project"]
    files += added_folders
    records = trust.stored()
    is_trusted = {file.path: trust.is_trusted(records, workspace.project, file) for file in files}
    unlocks = trust_preview.unlocks(workspace)
    for file, folders in added_folders.items():
        if not is_trusted[file.path]:
            unlocks.append(f"{output.short_path(file.path)} counts {', '.join(folders)} as inside")
    if not as_json:
        _show(is_trusted, unlocks)
        faults.show(workspace.rules_if_trusted.faults)

    all_trusted = all(is_trusted.values())
    grants = not show and not revoke and not all_trusted
    if grants:
        if not yes and not as_json and output.is_interactive():
            click.confirm("Trust these files as they are now?", abort=True)
        trust.record(workspace.project, files)
        is_trusted = dict.fromkeys(is_trusted, True)

    if as_json:
        reports = [{"file": path, "trusted": trusted} for path, trusted in is_trusted.items()]
        output.print_json({"project": workspace.project, "files": reports, "unlocks": unlocks})
    else:
        output.say(_conclusion(is_trusted, granted=grants, revoked=revoke))
    raise click.exceptions.Exit(show and not all_trusted)


def _files_adding_folders(workspace: Workspace) -> dict[Source, list[str]]:
    """Return the agents' own settings files that need trust, since they widen the project."""
    if "project" not in workspace.folders:
        return {}
    found = {}
    for agent in AGENTS:
        for path, folders in agent.files_adding_folders(workspace.project).items():
            found[sources.read("settings", "project", path)] = folders
    return found


def _show(is_trusted: dict[str, bool], unlocks: list[str]) -> None:
    rows = []
    for path, trusted in is_trusted.items():
        rows.append(("trusted" if trusted else "untrusted", output.short_path(path)))
    output.table(rows)
    if unlocks:
        output.say("With trust:", style="title")
        for line in unlocks:
            output.say(output.one_line(line), indent=2, hang=2)
    elif not all(is_trusted.values()):
        output.say("These files only tighten, so they are in force already.")


def _conclusion(is_trusted: dict[str, bool], granted: bool, revoked: bool) -> str:
    if revoked and any(is_trusted.values()):
        return "This worktree shares its main checkout's trust. Run `cpo trust --revoke` there."
    if revoked:
        return "Trust is withdrawn. The project's files can now only tighten."
    if not is_trusted:
        return "This project has no policy files, so there is nothing to trust."
    if granted:
        return f"Trusted {output.count(len(is_trusted), 'file')}. An edit lapses that file's trust."
    if all(is_trusted.values()):
        return "All is trusted."
    return "Read them, then run `cpo trust`."
