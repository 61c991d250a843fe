"""The doctor's checks on Claude Code's side: its release, and whether it will call CPO."""

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from cpo_plugin.cli import registering
from cpo_plugin.cli.output import count, short_path
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.events import KINDS
from cpo_plugin.host.claude import module, settings, version
from cpo_plugin.host.claude.registration import hooks_table
from cpo_plugin.host.claude.settings import Json, Launch
from cpo_plugin.system import places
from cpo_plugin.system.errors import CpoError


class Check(Struct):
    name: str
    status: Literal["ok", "warning", "fail"]
    detail: str
    fix: str = ""


def examine(workspace: Workspace) -> Iterator[Check]:
    project, host = workspace.project, version.installed()
    in_module = [
        policy.id
        for policy in workspace.rules.policies
        if all(KINDS[event].in_module for event in policy.events)
    ]
    yield _release(host, in_module)
    for path in dict.fromkeys(settings.locations(project).values()):
        try:
            settings.read(path)
        except CpoError as error:
            yield Check("settings", "fail", str(error), "Claude Code ignores it until you do.")
    yield from _registration(project, host, in_module)
    start = places.session_start(os.getcwd())
    if start != project:
        yield from _from_subfolder(project, start)
    switches = [_off_switches(folder) for folder in dict.fromkeys((project, start))]
    yield next((check for check in switches if check.status != "ok"), switches[0])


def _from_subfolder(project: str, start: str) -> Iterator[Check]:
    """Claude Code reads a shared settings.json only in the very folder where it starts."""
    shared = settings.locations(project)["project"]
    every = registering.readable_settings(project) | registering.readable_settings(start)
    loading = [
        path
        for path, values in every.items()
        if settings.launches(values) or (settings.plugin_switch(values) or ("", False))[1]
    ]
    if loading == [shared]:
        detail = (
            f"only {short_path(shared)} loads CPO,"
            f" so a session started in {short_path(start)} has none"
        )
        fix = f"Start Claude Code in {short_path(project)}, or install CPO for your user."
        yield Check("subfolder", "fail", detail, fix)


def _release(host: version.Version | None, in_module: list[str]) -> Check:
    needed = version.spelled(module.MINIMUM_VERSION)
    if host is None:
        fix = f"Put it on the PATH, or see that it is {needed} or newer."
        return Check("claude", "warning", "`claude --version` gave no answer", fix)
    if host >= module.MINIMUM_VERSION:
        return Check("claude", "ok", f"Claude Code {version.spelled(host)}")
    events = ", ".join(kind.name for kind in KINDS.values() if kind.in_module)
    detail = (
        f"Claude Code {version.spelled(host)} is too old for the hooks module, which needs"
        f" {needed}. Command hooks work, but these events never fire: {events}."
    )
    detail += f" That leaves dead: {', '.join(in_module)}." if in_module else ""
    return Check("claude", "fail" if in_module else "warning", detail, "Run `claude update`.")


def _registration(
    project: str, host: version.Version | None, in_module: list[str]
) -> Iterator[Check]:
    name, plugin = "registration", registering.plugin_switch(project)
    found = {p: settings.launches(s) for p, s in registering.readable_settings(project).items()}
    registered = {path: launches for path, launches in found.items() if launches}
    if plugin and plugin[1] and registered:
        detail = f"the plugin and {short_path(next(iter(registered)))} both run every hook"
        yield Check(name, "fail", detail, "Run `cpo uninstall`, which leaves the plugin.")
    elif plugin and plugin[1]:
        yield Check(name, "ok", f"the plugin {plugin[0]} is enabled")
    elif registered:
        yield from (_in_settings(path, launches, host) for path, launches in registered.items())
        if in_module:
            detail = f"only the plugin has the hooks module. Dead: {', '.join(in_module)}"
            yield Check(name, "fail", detail, "Run `cpo uninstall` and install the plugin.")
    elif plugin:
        fix = f"Run `claude plugin enable {plugin[0]}`."
        yield Check(name, "fail", f"the plugin {plugin[0]} is disabled", fix)
    elif places.data().rstrip("/").endswith("/cpo-inline"):
        detail = "the plugin is loaded only in sessions started with --plugin-dir"
        yield Check(name, "warning", detail, "Install the plugin, to have it in every session.")
    else:
        detail = "no settings file enables the plugin or registers the hooks"
        fix = "Install the plugin, or run `cpo install`."
        yield Check(name, "fail", detail, fix)


def _in_settings(path: str, launches: dict[str, Launch], host: version.Version | None) -> Check:
    name, fix = "registration", f"Run `cpo install --settings {short_path(path)}`."
    named = (part for launch in launches.values() for part in (launch.argv("")[1], launch.python))
    if gone := [part for part in named if part and not os.path.exists(part)]:
        return Check(name, "fail", f"{short_path(path)} names {gone[0]}, which is gone", fix)
    if lacking := [h for h in hooks_table() if h not in launches and version.knows(host, h)]:
        return Check(name, "fail", f"{short_path(path)} lacks the hooks {', '.join(lacking)}", fix)
    if others := set(launches.values()) - {registering.own_launch()}:
        detail = (
            f"{short_path(path)} runs another CPO or Python, not checked here: {others.pop().root}"
        )
        return Check(name, "warning", detail, fix)
    return Check(name, "ok", f"{count(len(launches), 'hook')} in {short_path(path)}")


def _off_switches(project: str) -> Check:
    every: dict[str, Json] = registering.readable_settings(project)
    setters = [path for path, values in every.items() if "disableAllHooks" in values]
    if setters and every[setters[-1]]["disableAllHooks"] is True:
        detail = f"disableAllHooks is set in {short_path(setters[-1])}, so no policy is enforced"
        return Check("hooks", "fail", detail, "Remove that key, and start Claude Code anew.")
    managed = every.get(settings.locations(project)["managed"], {})
    ours = settings.launches(managed) or settings.plugin_switch(managed)
    if managed.get("allowManagedHooksOnly") is True and not ours:
        fix = "Ask your administrator to enable CPO in the managed settings."
        return Check("hooks", "fail", "allowManagedHooksOnly shuts CPO's hooks out", fix)
    return Check("hooks", "ok", "disableAllHooks is not set")
