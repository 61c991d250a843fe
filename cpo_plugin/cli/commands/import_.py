"""`cpo import`: hookify's rules and Claude Code's permission lists, as a bundle."""

import glob
import os
from collections import Counter

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.editing import toml_text
from cpo_plugin.cli.editing.user_files import UserFile
from cpo_plugin.cli.importers import hookify, path_rules, permissions
from cpo_plugin.cli.importers.rule import SCRIPT_RUNNERS, Rule
from cpo_plugin.cli.options import user_option
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.engine.example_runner.runner import run_examples
from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.model import Source
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import within

_USUAL = ("hookify.*.local.md", "settings.json", "settings.local.json")
_ABOUT_OPTIONS = """\
# Claude Code checks the paths of only some programs, and doesn't look inside `sh -c` and the like.
# To be stricter than the originals, add programs, or empty `scripts`."""


@click.command("import")
@click.argument("files", nargs=-1, type=click.Path(exists=True), metavar="[FILE]...")
@click.option("--name", default="imported", metavar="NAME", help="The bundle. Default: imported.")
@click.option("--print", "printing", is_flag=True, help="Print the bundle, and write nothing.")
@user_option
@output.json_option
def command(files: tuple[str, ...], name: str, printing: bool, user: bool, as_json: bool) -> None:
    """Turn hookify rules and permission lists into a bundle.

    A FILE is a hookify rule (.md), a settings.json, or a folder of them; by default the project's
    .claude. The originals stay as they are. Exits 1 if a rule could not be carried over.
    """
    workspace = Workspace()
    _, folder = workspace.editable(user)
    path = f"{folder}/policies/{name}.toml"
    if not printing:
        _check_free(workspace, name, path)
    named = set(map(os.path.abspath, files))
    rules = []
    for file in _inputs(files or (folder,)):
        if user or file in named or not _leads_elsewhere(file):
            rules += _rules_in(file)
        else:
            note = "It is a link to another file. Name that file to import it."
            rules.append(Rule(file, os.path.basename(file), None, note))
    _number_twins(rules)
    for rule in rules:
        _prove(rule)
    carried = [rule for rule in rules if rule.keys]
    text = _bundle(carried)
    if carried and not printing:
        UserFile(path).save(text)
    if as_json:
        written = path if carried and not printing else None
        output.print_json({"file": written, "bundle": text, "rules": list(map(_as_plain, rules))})
    elif printing:
        output.verbatim(text + "".join(f"\n# {line}" for line in _remarks(rules)))
    else:
        _show(rules, sum(len(rule.policies) for rule in carried), path)
    raise click.exceptions.Exit(any(rule.keys is None for rule in rules))


def _check_free(workspace: Workspace, name: str, path: str) -> None:
    if not name or name.startswith((".", "#")) or "/" in name:
        raise output.Misuse(f'"{name}" can\'t name a bundle. Give a plain word.')
    if os.path.lexists(path) or name in workspace.names():
        raise output.Misuse(f'there is a bundle "{name}" already. Give another --name, or --print.')


def _inputs(arguments: tuple[str, ...]) -> list[str]:
    found: list[str] = []
    for path in map(os.path.abspath, arguments):
        if os.path.isfile(path):
            found.append(path)
        else:
            folder = f"{path}/.claude" if os.path.isdir(f"{path}/.claude") else path
            found += (
                f"{folder}/{n}" for p in _USUAL for n in sorted(glob.glob(p, root_dir=folder))
            )
    return list(dict.fromkeys(found))


def _leads_elsewhere(path: str) -> bool:
    """A repository can link a rule's file to a secret, which the report would then quote."""
    project, name = os.path.dirname(os.path.dirname(path)), os.path.basename(path)
    target = os.path.realpath(path)
    return os.path.basename(target) != name or not within(target, os.path.realpath(project))


def _rules_in(path: str) -> list[Rule]:
    try:
        return hookify.rules_in(path) if path.endswith(".md") else permissions.rules_in(path)
    except CpoError as error:
        raise output.Misuse(str(error)) from None


def _number_twins(rules: list[Rule]) -> None:
    """A slug has no underscore, so a numbered id meets no other."""
    seen = Counter[str]()
    for keys in (keys for rule in rules for keys in rule.policies):
        seen[name := keys["id"]] += 1
        keys["id"] = f"{name}_{seen[name]}" if seen[name] > 1 else name


def _bundle(rules: list[Rule]) -> str:
    parts: list[str] = []
    for rule in rules:
        origin = output.one_line(f"# {os.path.basename(rule.file)}: {rule.text}")
        parts += (toml_text.table(f"{origin}\n[[policy]]", keys) for keys in rule.policies)
    body = "\n".join(parts)
    programs = path_rules.PROGRAMS | {"scripts": SCRIPT_RUNNERS}
    options = {name: names.split() for name, names in programs.items() if f"options.{name}" in body}
    head = 'description = "Imported rules"\n\n'
    if options:
        head += toml_text.table(f"{_ABOUT_OPTIONS}\n[options]", options) + "\n"
    return head + body


def _prove(rule: Rule) -> None:
    """A policy that doesn't load, or doesn't fire on its own example, is left out."""
    if rule.keys:
        text = _bundle([rule]).encode(errors="replace")
        document = BundleDocument(Source("bundle", "user", "imported.toml", text))
        failures = [result.failure for result in run_examples(document) if result.failure]
        if problems := [fault.message for fault in document.faults] + failures:
            rule.keys, rule.note = None, f"As a policy it would not work: {problems[0]}"


def _as_plain(rule: Rule) -> dict[str, object]:
    policy = rule.keys["id"] if rule.keys else None
    return {"file": rule.file, "rule": rule.text, "policy": policy, "note": rule.note}


def _remarks(rules: list[Rule]) -> list[str]:
    return [
        output.one_line(f"{'Note' if rule.keys else 'Left out'}: {rule.text}: {rule.note}")
        for rule in rules
        if rule.note
    ]


def _show(rules: list[Rule], carried: int, path: str) -> None:
    for rule in rules:
        status = "ok" if rule.keys else "skipped"
        output.row([(status, 7, status)], output.one_line(rule.text))
        if rule.note:
            output.say(rule.note, 9, "quiet")
    if not carried:
        output.say("There is no rule to carry over, so nothing was written.")
        return
    output.say(f"\nWrote {output.count(carried, 'policy')} to {output.short_path(path)}.")
    output.say("The originals still apply. Try `cpo replay`, then remove them if you like.")
