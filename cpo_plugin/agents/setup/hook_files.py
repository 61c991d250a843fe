"""Sets CPO up in an agent that keeps hooks in JSON files, laid out as Claude Code's are."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cpo_plugin.agents.claude import settings
from cpo_plugin.agents.claude_style import ClaudeStyleHost
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.json_member import set_member
from cpo_plugin.agents.launch import TIMEOUT_SECONDS, Launch, launch_of, own_launch, stand_aside
from cpo_plugin.agents.setup.protocol import AgentSetup, Check, Plugin, Registration
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system.display import count, short_path
from cpo_plugin.system.errors import CpoError


class HookFileSetup(AgentSetup[ClaudeStyleHost]):
    """`AgentSetup` describes the methods."""

    # Whether its hook files may have comments.
    takes_comments = False

    def with_hooks(self, text: str, path: str) -> Registration:
        table = hooks_table(self.host, own_launch().command)
        new_text = with_table(text, path, table, self.takes_comments)
        return Registration(new_text, list(table))

    def without_hooks(self, text: str, path: str) -> str:
        return with_table(text, path, {}, self.takes_comments)

    def is_set_up(self, project: str) -> bool:
        plugin = self.plugin(project)
        return bool(plugin and plugin.enabled) or bool(self._launches_by_file(project))

    def examine(self, project: str, rules: Rulebook) -> Iterator[Check]:
        by_file = self._launches_by_file(project)
        name = self.host.name
        hooks = sorted({hook.name for hook in self.host.hooks.values()})
        routes = []
        for path, launches in by_file.items():
            fix = f"Run `cpo install --agent {name} --settings {short_path(path)}`."
            routes.append(check_file(name, path, launches, hooks, fix))
        plugin = self.plugin(project)
        if plugin and plugin.enabled:
            routes.append(Check(name, "ok", f"the plugin {plugin.name} is enabled"))
        # One sound route is enough, though a project's file may name a teammate's copy of CPO.
        if any(route.status == "ok" for route in routes):
            routes = [Check(route.name, "ok", route.detail) for route in routes]
        yield from routes
        yield from self.examine_switches(project)

    def examine_switches(self, project: str) -> Iterator[Check]:
        """Check what else can keep this agent from running hooks that are registered."""
        yield from ()

    def how_to_set_up(self, project: str) -> str:
        for path in self.settings_files(project).values():
            try:
                settings.read(path, self.takes_comments)
            except CpoError as error:
                return str(error)
        return super().how_to_set_up(project)

    def _launches_by_file(self, project: str) -> dict[str, dict[str, Launch]]:
        return launches_by_file(self.settings_files(project).values(), self.takes_comments)


def hooks_table(host: ClaudeStyleHost, command: Callable[[str], str]) -> Json:
    """Build the value of "hooks". `command` gives the shell line for a name like `codex:Stop`."""
    table = {}
    for event, hook in host.hooks.items():
        name = f"{host.name}:{hook.name}"
        handler = {"type": "command", "command": command(name)}
        if host.windows_command_key:
            handler[host.windows_command_key] = stand_aside(name)
        table[hook.name] = [{"hooks": [handler | host.handler_settings(event, TIMEOUT_SECONDS)]}]
    return table


def launches_in(values: Json) -> dict[str, Launch]:
    """Find each hook on which these settings start CPO."""
    found = {}
    for hook, groups in values.get("hooks", {}).items():
        for group in groups:
            for handler in handlers(group):
                launch = launch_of(handler, hook)
                if launch:
                    found[hook] = launch
    return found


def with_table(text: str, path: str, table: Json, comments: bool = False) -> str:
    """Replace CPO's hooks in a file's text by `table`. Outside "hooks", no character changes."""
    old = settings.decode(text, path, comments).get("hooks", {})
    new = {}
    for hook in old | table:
        groups = without_cpo(old.get(hook, []), hook) + table.get(hook, [])
        # An empty list stays if the user wrote it.
        if groups or old.get(hook) == []:
            new[hook] = groups
    if new == old:
        return text
    if not text.strip():
        text = "{}\n"
    try:
        return set_member(text, "hooks", new)
    except CpoError as error:
        raise CpoError(f"{path}: {error}") from None


def without_cpo(groups: list[Json], hook: str) -> list[Json]:
    """Take CPO's handlers out of a hook's groups, and drop a group that held nothing else."""
    kept = []
    for group in groups:
        others = [handler for handler in handlers(group) if not launch_of(handler, hook)]
        if others == handlers(group):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return kept


def handlers(group: Json) -> list[Any]:
    """Return the handlers of one group of a hook."""
    found = group.get("hooks")
    return found if isinstance(found, list) else []


def launches_by_file(paths: Iterable[str], comments: bool) -> dict[str, dict[str, Launch]]:
    """Return the files that register CPO's hooks, each with how it starts CPO on each hook."""
    found = {path: launches_in(settings.read_if_valid(path, comments)) for path in paths}
    return {path: launches for path, launches in found.items() if launches}


def check_file(
    name: str, path: str, launches: dict[str, Launch], hooks: list[str], fix: str
) -> Check:
    """Check that a file registers all these hooks, and that what each starts is still there."""
    file = short_path(path)
    for launch in launches.values():
        gone = launch.missing_program()
        if gone:
            return Check(name, "fail", f"{file} names {gone}, which is gone", fix)
    missing = [hook for hook in hooks if hook not in launches]
    if missing:
        return Check(name, "fail", f"{file} lacks the hooks {', '.join(missing)}", fix)
    return Check(name, "ok", f"{count(len(launches), 'hook')} in {file}")


def plugin_in(values: Json, program: str) -> Plugin | None:
    """Return CPO's plugin, if one file's settings turn it on or off in this agent's program."""
    plugins = values.get("enabledPlugins")
    if not isinstance(plugins, dict):
        return None
    names = [name for name in plugins if name.partition("@")[0] == "cpo"]
    if not names:
        return None
    # It may be listed once for each marketplace. One that is on counts.
    name = next((name for name in names if plugins[name]), names[0])
    return Plugin(name, bool(plugins[name]), f"{program} plugin uninstall {name}")


def read_settings(path: str) -> Json:
    """Return the settings in a file that may have comments, or none if it is invalid."""
    return settings.read_if_valid(path, comments=True)
