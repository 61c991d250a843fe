"""What `enable` and `disable` share: the edit, and an honest account of what came of it."""

from typing import Any

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.editing.settings_editor import SettingsEditor
from cpo_plugin.cli.workspace import Workspace, complete_name
from cpo_plugin.policy.model import Rulebook

names_argument = click.argument(
    "names", nargs=-1, required=True, metavar="NAME...", shell_complete=complete_name
)
user_option = click.option(
    "--user", is_flag=True, help="For all your projects: use ~/.claude, not the project's .claude."
)
_WANTED = {"enable": "on", "disable": "off", "observe": "observed"}


def switch(
    names: tuple[str, ...], to: str, user: bool, as_json: bool, options: dict[str, Any]
) -> None:
    before = Workspace()
    editor = SettingsEditor(before, user)
    for name in names:
        bundle = before.bundle(name)
        editor.switch(name, to)
        for option, value in options.items():
            editor.set_option(bundle.name, option, value)
    trusted = editor.save()
    after = Workspace()
    results = [_result(after, name, _WANTED[to], bool(options) and not trusted) for name in names]
    if as_json:
        output.print_json({"file": editor.file.path, "trusted": trusted, "names": results})
    else:
        output.say(f"Saved {output.short(editor.file.path)}.")
        output.table((r["name"], r["status"], r["note"]) for r in results)
    # Waiting for trust is a step still to take. Anything else means that it can't be had.
    stuck = any(_status(after.rules_if_trusted, name) != _WANTED[to] for name in names)
    raise click.exceptions.Exit(stuck)


def _status(rules: Rulebook, name: str) -> str:
    active = [policy for policy in rules.policies if name in (policy.id, policy.bundle)]
    return "off" if not active else "observed" if all(p.observed for p in active) else "on"


def _result(workspace: Workspace, name: str, wanted: str, options_wait: bool) -> dict[str, str]:
    status, bundle = _status(workspace.rules, name), workspace.bundle(name)
    reasons = {n: why for n, why in bundle.policies.items() if why and name in (n, bundle.name)}
    if options_wait or status != wanted == _status(workspace.rules_if_trusted, name):
        note = "The change waits for `cpo trust`: the project's files hold more than you trusted."
    elif wanted != "off":
        note = " ".join(f"{n} is off: {why}." for n, why in list(reasons.items())[:3])
    else:
        note = ""
    if status != wanted and not note:
        locked = any(p.locked for p in workspace.rules.policies if name in (p.id, p.bundle))
        note = (
            "The managed settings require it. Ask your administrator."
            if locked
            else "Another entry in a cpo.toml outranks this one. See `cpo list NAME`."
        )
    return {"name": name, "status": status, "note": note}
