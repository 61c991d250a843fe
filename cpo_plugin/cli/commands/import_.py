"""`cpo import`: hookify's rules and Claude Code's permission lists and hooks, as a bundle."""

import os

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.editing.user_files import UserFile
from cpo_plugin.cli.importers import bundle_text, discovery
from cpo_plugin.cli.importers.rule import Rule
from cpo_plugin.cli.options import user_option
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.system import display


@click.command("import")
@click.argument("files", nargs=-1, type=click.Path(exists=True), metavar="[FILE]...")
@click.option("--name", default="imported", metavar="NAME", help="The bundle. Default: imported.")
@click.option("--print", "printing", is_flag=True, help="Print the bundle, and write nothing.")
@user_option
@output.json_option
def command(files: tuple[str, ...], name: str, printing: bool, user: bool, as_json: bool) -> None:
    """Turn hookify rules, permission lists and hooks into a bundle.

    A FILE is a hookify rule (.md), a settings.json, or a folder of them; by default the project's
    .claude. The originals stay as they are. Exits 1 if a rule could not be carried over.
    """
    workspace = Workspace()
    _, folder = workspace.editable(user)
    path = f"{folder}/policies/{name}.toml"
    if not printing:
        _require_free_name(workspace, name, path)

    rules = discovery.find_rules(files or [folder], follow_links=user)
    bundle_text.make_ids_unique(rules)
    for rule in rules:
        bundle_text.leave_out_if_broken(rule)
    text = bundle_text.render(rules)

    written = None
    if not printing and any(rule.policies for rule in rules):
        UserFile(path).save(text)
        written = path

    if as_json:
        reports = [_as_plain(rule) for rule in rules]
        output.print_json(
            {"file": written, "bundle": text, "rules": reports, "next": _about_hooks(rules)}
        )
    elif printing:
        output.verbatim(text + _notes_as_comments(rules))
    else:
        _show(rules, written)
    raise click.exceptions.Exit(not all(rule.policies or rule.needs_no_policy for rule in rules))


def _require_free_name(workspace: Workspace, name: str, path: str) -> None:
    if not name or name.startswith((".", "#")) or "/" in name:
        raise output.Misuse(f'"{name}" can\'t name a bundle. Give a plain word.')
    if os.path.lexists(path) or name in workspace.names():
        raise output.Misuse(f'there is a bundle "{name}" already. Give another --name, or --print.')


def _as_plain(rule: Rule) -> output.Json:
    policy = rule.policies[0]["id"] if rule.policies else None
    return {"file": rule.file, "rule": rule.text, "policy": policy, "note": rule.note}


def _notes_as_comments(rules: list[Rule]) -> str:
    comments = ""
    for rule in rules:
        if rule.note:
            label = "Note" if rule.policies else "Left out"
            comments += "\n# " + output.one_line(f"{label}: {rule.text}: {rule.note}")
    if _about_hooks(rules):
        comments += f"\n# {_about_hooks(rules)}"
    return comments


def _about_hooks(rules: list[Rule]) -> str:
    """Say what the user must still do about the hooks that were carried over, if any were."""
    signs = {"then.hook", "let.blocked"}
    paths = [rule.file for rule in rules for keys in rule.policies if signs & set(keys)]
    if not paths:
        return ""
    files = output.one_line(", ".join(display.short_path(path) for path in dict.fromkeys(paths)))
    return (
        "In a project, the hooks run once you have run `cpo trust`. Then remove those entries"
        f' from "hooks" in {files}, or Claude Code will run each of them twice.'
    )


def _show(rules: list[Rule], written: str | None) -> None:
    for rule in rules:
        status = "ok" if rule.policies else "skipped"
        output.row([output.status_cell(status, 7)], output.one_line(rule.text))
        if rule.note:
            output.say(rule.note, indent=9, style="quiet")
    if written is None:
        output.say("There is no rule to carry over, so nothing was written.")
        return
    policies = display.count(sum(len(rule.policies) for rule in rules), "policy")
    output.say(f"\nWrote {policies} to {display.short_path(written)}.")
    output.say("The originals still apply. Try `cpo replay`, then remove them if you like.")
    if _about_hooks(rules):
        output.say(_about_hooks(rules), style="warning")
