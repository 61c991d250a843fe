"""What `cpo enable` and `cpo disable` share: edit cpo.toml, then report what came of it."""

from collections.abc import Sequence
from typing import Any

import click

from cpo_plugin.agents.claude import checks
from cpo_plugin.cli import assignments, output
from cpo_plugin.cli.editing import toml_text
from cpo_plugin.cli.editing.settings_editor import SettingsEditor
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.language.document import unknown
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.language.operators import listed
from cpo_plugin.system import display
from cpo_plugin.system.text import shorten

# The status that a name should have once it is in each list of cpo.toml.
_WANTED_STATUS = {"enable": "on", "disable": "off", "observe": "observed"}
_MAX_REASONS = 3
_MAX_DROPPED_LENGTH = 200


def switch(
    names: tuple[str, ...],
    to: str,
    user: bool,
    local: bool,
    as_json: bool,
    options: dict[str, Any],
    list_changes: Sequence[tuple[str, str]] = (),
) -> None:
    """Put the names in the list `to`, set their bundles' options, report, and exit.

    Each of `list_changes` is "add" or "remove", and an OPTION=ITEM.
    """
    before = Workspace()
    editor = SettingsEditor(before, user, local=local)
    meant = {name: name if user else _nearest(before.rules, name) for name in names}
    for name in names:
        _require_file(before, meant[name])
        editor.switch(name, to)
        for option, value in options.items():
            editor.set_option(name.partition("/")[0], option, value)
        for verb, assignment in list_changes:
            _change_list(editor, name, verb, assignment)
    trusted = editor.save(strict=bool(options or list_changes))

    after = Workspace()
    wanted = _WANTED_STATUS[to]
    options_need_trust = bool(options or list_changes) and not trusted
    results = []
    for name in meant.values():
        note = _note(after, name, wanted, options_need_trust)
        note = note or _note_on_dropped_items(before, name, options)
        results.append({"name": name, "status": _status(after.rules, name), "note": note})

    if as_json:
        output.print_json({"file": editor.file.path, "trusted": trusted, "names": results})
    else:
        output.say(f"Saved {display.short_path(editor.file.path)}.")
        output.table((result["name"], result["status"], result["note"]) for result in results)

    # A change that only waits for `cpo trust` is no failure.
    failed = any(_status(after.rules_if_trusted, name) != wanted for name in meant.values())
    raise click.exceptions.Exit(failed)


def _change_list(editor: SettingsEditor, name: str, verb: str, assignment: str) -> None:
    """Add the item of an OPTION=ITEM to a list option, or remove it."""
    [(option, given)] = assignments.parse([assignment]).items()
    options = editor.workspace.bundle(name).options
    if option not in options:
        raise unknown(f"option of {name}:", option, options)
    items = options[option]
    if not isinstance(items, list):
        raise output.Misuse(f"{option} is no list. Use --set.")
    if not isinstance(given, str | list | dict) and all(isinstance(item, str) for item in items):
        given = assignment.partition("=")[2]  # such as 8080, in a list of texts
    for item in listed(given):
        editor.change_list(name.partition("/")[0], option, verb, item)


def _note_on_dropped_items(before: Workspace, name: str, options: dict[str, Any]) -> str:
    """Name what a list that was set as a whole has lost."""
    notes = []
    for option, value in options.items():
        old = before.bundle(name).options.get(option)
        if isinstance(old, list) and isinstance(value, list):
            dropped = [toml_text.value(item) for item in old if item not in value]
            if dropped:
                shown = shorten(", ".join(dropped), _MAX_DROPPED_LENGTH)
                notes.append(f"{option} no longer has {shown}. To keep a list's items, use --add.")
    return " ".join(notes)


def _nearest(rules: Rulebook, name: str) -> str:
    """Return what a name means in the project's cpo.toml, if several folders have that bundle."""
    bundle_name, slash, policy_id = name.partition("/")
    for bundle in reversed(rules.bundles):
        renamed = bundle.name + slash + policy_id
        if bundle.name.startswith(f"{bundle_name}@") and (not slash or renamed in bundle.policies):
            return renamed
    return name


def _require_file(workspace: Workspace, name: str) -> None:
    """Raise if there is no such bundle or policy, or if it lives on only as it was trusted."""
    bundle = workspace.bundle(name)
    if all(source.path != bundle.file for source in workspace.files_in_force):
        raise output.Misuse(
            f"the file of {bundle.name} is gone. `cpo trust` lets its rules go too."
        )


def _policies_named(rules: Rulebook, name: str) -> list[Policy]:
    return [policy for policy in rules.policies if name in (policy.id, policy.bundle)]


def _status(rules: Rulebook, name: str) -> str:
    policies = _policies_named(rules, name)
    if not policies:
        return "off"
    if all(policy.observed for policy in policies):
        return "observed"
    return "on"


def _note(workspace: Workspace, name: str, wanted: str, options_need_trust: bool) -> str:
    """Say why the edit has not had its whole effect. Return "" if it has."""
    took_effect = _status(workspace.rules, name) == wanted
    trust_would_help = not took_effect and _status(workspace.rules_if_trusted, name) == wanted
    if options_need_trust or trust_would_help:
        return "The change waits for `cpo trust`: the project's files hold more than you trusted."
    if wanted != "off":
        reasons = _reasons_for_being_off(workspace, name)
        if reasons:
            return " ".join(reasons[:_MAX_REASONS])
    if took_effect:
        return _note_on_missing_module(workspace, name)
    if any(policy.locked for policy in _policies_named(workspace.rules, name)):
        return "The managed settings require it. Ask your administrator."
    return f"Another entry in a cpo.toml outranks this one. See `cpo list {name}`."


def _note_on_missing_module(workspace: Workspace, name: str) -> str:
    dead = checks.policies_needing_module(_policies_named(workspace.rules, name))
    if not dead or not checks.runs_without_plugin(workspace.project):
        return ""
    return (
        f"{', '.join(dead)} can't fire, since only the plugin has the hooks module."
        " Run `cpo uninstall` and install the plugin."
    )


def _reasons_for_being_off(workspace: Workspace, name: str) -> list[str]:
    bundle = workspace.bundle(name)
    return [
        f"{policy_id} is off: {reason}."
        for policy_id, reason in bundle.policies.items()
        if reason and name in (policy_id, bundle.name)
    ]
