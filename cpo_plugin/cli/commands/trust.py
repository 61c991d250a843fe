"""`cpo trust`: vouch for the project's policy files as they are now, or for a whole source."""

import click

from cpo_plugin.agents import registry
from cpo_plugin.cli import faults, output, trust_preview
from cpo_plugin.cli.editing import pinning
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.config import discovery
from cpo_plugin.config.pinned import store, urls
from cpo_plugin.config.trust.project import needs_trust
from cpo_plugin.config.trust.records import read_records, set_source_trust
from cpo_plugin.language.model import PolicyFile
from cpo_plugin.system import display
from cpo_plugin.system.environment import PROCESS


@click.command("trust")
@click.option("-y", "--yes", is_flag=True, help="Don't ask, even on a terminal.")
@click.option("--show", is_flag=True, help="Change nothing. Exit 1 if a file is not trusted.")
@click.option("--revoke", is_flag=True, help="Withdraw this project's trust, or the source's.")
@click.option("--source", metavar="URL", help="Trust all that it publishes, in every project.")
@output.json_option
def command(yes: bool, show: bool, revoke: bool, source: str | None, as_json: bool) -> None:
    """Let the project's policy files do more than tighten.

    Until then they can't run programs, allow, rewrite or redact, or loosen other layers. After a
    change to what a file means, its trusted checks hold until you trust it again. On a terminal
    it asks first.
    """
    if show and revoke:
        raise output.Misuse("--show changes nothing, so it can't go with --revoke. Choose one.")
    asks = not yes and not as_json and output.is_interactive()
    if source is None:
        _trust_project(asks, show, revoke, as_json)
    else:
        _trust_source(source, asks, show, revoke, as_json)


def _trust_project(asks: bool, show: bool, revoke: bool, as_json: bool) -> None:
    if revoke:
        Workspace().trust.revoke()
    workspace = Workspace()
    added_folders = _files_adding_folders(workspace)
    files = [*filter(needs_trust, workspace.files_in_force), *added_folders]
    is_trusted = {file.path: workspace.trust.covers(file) for file in files}
    differences = trust_preview.differences(workspace)
    is_trusted |= dict.fromkeys(differences, False)
    unlocks = trust_preview.unlocks(workspace)
    for file, folders in added_folders.items():
        if not is_trusted[file.path]:
            unlocks.append(f"{display.short_path(file.path)} counts {', '.join(folders)} as inside")
    if not as_json:
        _show(is_trusted, differences, unlocks)
        faults.show(workspace.rules_if_trusted.faults)

    all_trusted = all(is_trusted.values())
    grants = not show and not revoke and not all_trusted
    if grants and asks:
        click.confirm("Trust these files as they are now?", abort=True)
    # Even if all is trusted: a later change is measured against the files as they are now.
    if is_trusted and not show and not revoke:
        own = [file for file in files if not workspace.trust.covers_whole(file.pin)]
        workspace.trust.grant(own)
        is_trusted = dict.fromkeys(is_trusted, True)

    if as_json:
        reports = [{"file": path, "trusted": trusted} for path, trusted in is_trusted.items()]
        report = {"project": workspace.project, "files": reports, "unlocks": unlocks}
        output.print_json(report | {"differences": differences})
    else:
        output.say(_conclusion(is_trusted, granted=grants, revoked=revoke))
    raise click.exceptions.Exit(show and not all_trusted)


def _trust_source(given: str, asks: bool, show: bool, revoke: bool, as_json: bool) -> None:
    url = urls.canonical(pinning.checked_url(given))
    pins = [pin for pin in Workspace().rules.pins if pin.url == url]
    revisions = [pin.rev for pin in pins if pin.rev]
    if asks and not show and not revoke:
        output.say(f"Whoever can push to {url} could then run programs on this machine.")
        output.say(f"That goes for {', '.join(['its tags', 'its default branch', *revisions])}.")
        click.confirm("Trust it in every project?", abort=True)
    if not show:
        set_source_trust(url, not revoke, revisions, PROCESS)
    is_trusted = url in read_records(PROCESS).sources

    failures = []
    if is_trusted and not show:
        failures = pinning.sync(pins, from_any_branch=True)
        for pin in Workspace().rules.pins:
            store.remember(pin, PROCESS)
    rules = Workspace().rules
    if as_json:
        output.print_json({"source": url, "trusted": is_trusted, "errors": failures})
        raise click.exceptions.Exit(bool(failures) or (show and not is_trusted))
    output.say(f"{url} is {'trusted in every project' if is_trusted else 'not trusted'}.")
    if rules.pins and all(pin.url != url for pin in rules.pins):
        output.say(f"This project pins another URL: {rules.pins[-1].git}", style="warning")
    faults.show_untrusted(rules.untrusted)
    if failures:
        raise output.Failure("\n".join(failures))
    raise click.exceptions.Exit(show and not is_trusted)


def _files_adding_folders(workspace: Workspace) -> dict[PolicyFile, list[str]]:
    """Return the agents' own settings files that need trust, since they widen the project."""
    if "project" not in workspace.folders:
        return {}
    found = {}
    for agent in registry.setups():
        for path, folders in agent.files_adding_folders(workspace.project).items():
            found[discovery.read("settings", "project", path)] = folders
    return found


def _show(is_trusted: dict[str, bool], differences: dict[str, str], unlocks: list[str]) -> None:
    rows = []
    for path, trusted in is_trusted.items():
        rows.append(("trusted" if trusted else "untrusted", display.short_path(path)))
    output.table(rows)
    for difference in differences.values():
        output.verbatim(difference)
    if unlocks:
        output.say("With trust:", style="title")
        for line in unlocks:
            output.say(output.one_line(line), indent=2, hang=2)
    elif not all(is_trusted.values()):
        output.say("These files only tighten, so they are in force already.")


def _conclusion(is_trusted: dict[str, bool], granted: bool, revoked: bool) -> str:
    if revoked and any(is_trusted.values()):
        return (
            "Some trust is shared: with the main checkout, or through a source. Run"
            " `cpo trust --revoke` there, or with --source URL."
        )
    if revoked:
        return "Trust is withdrawn. The project's files can now only tighten."
    if not is_trusted:
        return "This project has no policy files, so there is nothing to trust."
    if granted:
        return f"Trusted {display.count(len(is_trusted), 'file')}."
    if all(is_trusted.values()):
        return "All is trusted."
    return "Read them, then run `cpo trust`."
