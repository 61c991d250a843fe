"""The doctor's checks on Claude Code: its version, and whether its settings will call CPO."""

import os
from collections.abc import Iterable, Iterator

from cpo_plugin.agents.claude import module, settings, version
from cpo_plugin.agents.claude.registration import hooks_table
from cpo_plugin.agents.claude.version import Version
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.launch import Launch, own_launch
from cpo_plugin.agents.setup import hook_files
from cpo_plugin.agents.setup.protocol import Check, Plugin
from cpo_plugin.events import KINDS
from cpo_plugin.events.fields import child
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.system import places
from cpo_plugin.system.display import short_path
from cpo_plugin.system.errors import CpoError

_REGISTRATION = "registration"


def examine(project: str, rules: Rulebook) -> Iterator[Check]:
    """Yield the checks, for a session started in the working folder."""
    start = places.session_start(os.getcwd())
    release = version.installed()
    needing_module = policies_needing_module(rules.policies)

    yield _check_version(release, needing_module)
    yield from _check_settings_are_valid(project)
    yield from _check_registration(project, release, needing_module)
    if start != project:
        yield from _check_start_in_subfolder(project, start)
    all_on = Check("hooks", "ok", "disableAllHooks is not set")
    yield _hooks_turned_off(project) or _hooks_turned_off(start) or all_on


def policies_needing_module(policies: Iterable[Policy]) -> list[str]:
    """Return the ids of those whose events only the plugin's hooks module raises."""
    return [
        policy.id for policy in policies if all(KINDS[event].in_module for event in policy.events)
    ]


def plugin_switch(project: str) -> Plugin | None:
    """Return CPO's plugin as the strongest file that names it has it."""
    for values in reversed(_settings_by_file(project).values()):
        plugin = hook_files.plugin_in(values, "claude")
        if plugin:
            return plugin
    return None


def runs_without_plugin(project: str) -> bool:
    """Return whether a settings file registers CPO's hooks, and none enables its plugin."""
    plugin = plugin_switch(project)
    if plugin and plugin.enabled:
        return False
    return bool(_launches_by_file(project))


def files_loading_cpo(project: str) -> set[str]:
    """Return the settings files that register CPO's hooks or enable its plugin."""
    found = set()
    for path, values in _settings_by_file(project).items():
        plugin = hook_files.plugin_in(values, "claude")
        if hook_files.launches_in(values) or (plugin and plugin.enabled):
            found.add(path)
    return found


def _settings_by_file(project: str) -> dict[str, Json]:
    """Weakest first. In the home folder the user's file is also the project's, and comes once."""
    return {path: settings.read_if_valid(path) for path in settings.locations(project).values()}


def _launches_by_file(project: str) -> dict[str, dict[str, Launch]]:
    return hook_files.launches_by_file(settings.locations(project).values(), comments=False)


def _check_version(release: Version | None, needing_module: list[str]) -> Check:
    needed = version.spelled(module.MINIMUM_VERSION)
    if release is None:
        fix = f"Put it on the PATH, or see that it is {needed} or newer."
        return Check("claude", "warning", "`claude --version` gave no answer", fix)
    if release >= module.MINIMUM_VERSION:
        return Check("claude", "ok", f"Claude Code {version.spelled(release)}")

    events = ", ".join(kind.name for kind in KINDS.values() if kind.in_module)
    detail = (
        f"Claude Code {version.spelled(release)} is too old for the hooks module, which needs"
        f" {needed}. Command hooks work, but these events never fire: {events}."
    )
    fix = "Run `claude update`."
    if not needing_module:
        return Check("claude", "warning", detail, fix)
    return Check("claude", "fail", f"{detail} That leaves dead: {', '.join(needing_module)}.", fix)


def _check_settings_are_valid(project: str) -> Iterator[Check]:
    for path in dict.fromkeys(settings.locations(project).values()):
        try:
            settings.read(path)
        except CpoError as error:
            yield Check("settings", "fail", str(error), "Claude Code ignores it until you do.")


def _check_registration(
    project: str, release: Version | None, needing_module: list[str]
) -> Iterator[Check]:
    """Check that either the plugin or settings files run the hooks, and not both."""
    plugin = plugin_switch(project)
    launches_by_file = _launches_by_file(project)

    if plugin and plugin.enabled and launches_by_file:
        first_file = next(iter(launches_by_file))
        detail = f"the plugin and {short_path(first_file)} both run every hook"
        yield Check(_REGISTRATION, "fail", detail, "Run `cpo uninstall`, which leaves the plugin.")
    elif plugin and plugin.enabled:
        yield _check_enabled_plugin(plugin)
    elif launches_by_file:
        for path, launches in launches_by_file.items():
            yield _check_hooks_in_file(path, launches, release)
        if needing_module:
            detail = f"only the plugin has the hooks module. Dead: {', '.join(needing_module)}"
            fix = "Run `cpo uninstall` and install the plugin."
            yield Check(_REGISTRATION, "fail", detail, fix)
    elif plugin:
        fix = f"Run `claude plugin enable {plugin.name}`."
        yield Check(_REGISTRATION, "fail", f"the plugin {plugin.name} is disabled", fix)
    elif places.data().rstrip("/").endswith("/cpo-inline"):
        detail = "the plugin is loaded only in sessions started with --plugin-dir"
        fix = "Install the plugin, to have it in every session."
        yield Check(_REGISTRATION, "warning", detail, fix)
    else:
        detail = "no settings file enables the plugin or registers the hooks"
        yield Check(_REGISTRATION, "fail", detail, "Install the plugin, or run `cpo install`.")


def _check_enabled_plugin(plugin: Plugin) -> Check:
    """Claude Code runs a plugin from the folder that it came from, and is silent if it can't."""
    name = plugin.name.partition("@")[2]
    known = settings.read_if_valid(f"{places.config_dir()}/plugins/known_marketplaces.json")
    source = child(known.get(name), "source")
    folder = str(child(source, "path"))
    if child(source, "source") != "directory" or os.path.isdir(folder):
        return Check(_REGISTRATION, "ok", f"the plugin {plugin.name} is enabled")
    detail = f"the plugin {plugin.name} runs from {short_path(folder)}, which is gone"
    fix = f"Put it back, or run `claude plugin marketplace remove {name}` and install it again."
    return Check(_REGISTRATION, "fail", detail, fix)


def _check_hooks_in_file(path: str, launches: dict[str, Launch], release: Version | None) -> Check:
    """Check that a settings file registers every hook, and that each starts this CPO."""
    file = short_path(path)
    fix = f"Run `cpo install --settings {file}`."
    expected = [hook for hook in hooks_table() if version.knows(release, hook)]
    check = hook_files.check_file(_REGISTRATION, path, launches, expected, fix)
    others = set(launches.values()) - {own_launch()}
    if check.status == "ok" and others:
        detail = f"{file} runs another CPO or Python, not checked here: {others.pop().root}"
        return Check(_REGISTRATION, "warning", detail, fix)
    return check


def _check_start_in_subfolder(project: str, start: str) -> Iterator[Check]:
    """Claude Code reads a shared settings.json only in the very folder where it starts."""
    shared = settings.locations(project)["project"]
    if files_loading_cpo(project) | files_loading_cpo(start) == {shared}:
        detail = (
            f"only {short_path(shared)} loads CPO,"
            f" so a session started in {short_path(start)} has none"
        )
        fix = f"Start Claude Code in {short_path(project)}, or install CPO for your user."
        yield Check("subfolder", "fail", detail, fix)


def _hooks_turned_off(folder: str) -> Check | None:
    """Return a failed check if a setting keeps CPO's hooks from running in this folder."""
    by_file = _settings_by_file(folder)
    setters = [path for path, values in by_file.items() if "disableAllHooks" in values]
    if setters and by_file[setters[-1]]["disableAllHooks"] is True:
        detail = f"disableAllHooks is set in {short_path(setters[-1])}, so no policy is enforced"
        return Check("hooks", "fail", detail, "Remove that key, and start Claude Code anew.")

    managed = by_file.get(settings.locations(folder)["managed"], {})
    names_cpo = hook_files.launches_in(managed) or hook_files.plugin_in(managed, "claude")
    if managed.get("allowManagedHooksOnly") is True and not names_cpo:
        fix = "Ask your administrator to enable CPO in the managed settings."
        return Check("hooks", "fail", "allowManagedHooksOnly shuts CPO's hooks out", fix)
    return None
