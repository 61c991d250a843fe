"""Reads Claude Code's settings.json files, and changes CPO's hooks in them."""

import json
import os
import shlex
from typing import Any, NamedTuple

import msgspec

from cpo_plugin.host.claude.registration import while_present
from cpo_plugin.host.json_member import set_member
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import CpoError

Json = dict[str, Any]

_LAUNCHER = "/hooks/launch.sh"


class Launch(NamedTuple):
    """How a settings.json starts CPO. Without a python, the launcher keeps its own runtime."""

    root: str
    python: str | None

    def argv(self, hook: str) -> list[str]:
        """Give the launcher's arguments for a hook."""
        argv = ["/bin/sh", self.root + _LAUNCHER, hook]
        if self.python:
            argv.append(self.python)
        return argv

    def command(self, hook: str) -> str:
        """Give the shell line to register for a hook."""
        launcher = shlex.quote(self.root + _LAUNCHER)
        return while_present(launcher, f"exec {shlex.join(self.argv(hook))}")


def locations(project: str, environment: Environment = PROCESS) -> dict[str, str]:
    """Name the settings file of each scope, weakest first."""
    return {
        "user": os.path.join(places.config_dir(environment), "settings.json"),
        "project": os.path.join(project, ".claude/settings.json"),
        "local": os.path.join(project, ".claude/settings.local.json"),
        "managed": os.path.join(places.managed_dir(environment), "managed-settings.json"),
    }


def read(path: str) -> Json:
    """Read a settings file. A missing one is empty."""
    return decode(files.read_text(path) or "", path)


def decode(text: str, path: str) -> Json:
    """Parse a settings file's text. Raises CpoError if it or its hooks are malformed."""
    try:
        settings = msgspec.convert(json.loads(text.strip() or "{}"), Json)
        msgspec.convert(settings.get("hooks", {}), dict[str, list[Json]])
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("`$[", "`hooks[")
        raise CpoError(f"{path} is not a valid settings file: {cause}. Mend it first.") from None
    return settings


def plugin_switch(settings: Json) -> tuple[str, bool] | None:
    """Give the name under which these settings switch the plugin, and whether it is on."""
    plugins = settings.get("enabledPlugins")
    if not isinstance(plugins, dict):
        return None
    # It may be listed once for each marketplace. One that is on counts.
    names = [name for name in plugins if name.partition("@")[0] == "cpo"]
    for name in names:
        if plugins[name]:
            return name, True
    return (names[0], False) if names else None


def launches(settings: Json) -> dict[str, Launch]:
    """Find each hook on which these settings start CPO."""
    found = {}
    for hook, groups in settings.get("hooks", {}).items():
        for group in groups:
            for handler in _handlers(group):
                launch = _launch_of(handler, hook)
                if launch:
                    found[hook] = launch
    return found


def with_hooks(text: str, path: str, table: Json) -> str:
    """Replace CPO's hooks in a file's text by `table`. Outside "hooks", no character changes."""
    old = decode(text, path).get("hooks", {})
    new = {}
    for hook in old | table:
        groups = _without_cpo(old.get(hook, []), hook) + table.get(hook, [])
        # An empty list stays if the user wrote it.
        if groups or old.get(hook) == []:
            new[hook] = groups
    if new == old:
        return text
    if not text.strip():
        text = "{}\n"
    return set_member(text, "hooks", new)


def _without_cpo(groups: list[Json], hook: str) -> list[Json]:
    """Take CPO's handlers out of a hook's groups, and drop a group that held nothing else."""
    kept = []
    for group in groups:
        others = [handler for handler in _handlers(group) if not _launch_of(handler, hook)]
        if others == _handlers(group):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return kept


def _handlers(group: Json) -> list[Any]:
    handlers = group.get("hooks")
    return handlers if isinstance(handlers, list) else []


def _launch_of(handler: Any, hook: str) -> Launch | None:
    """Read back what `Launch.command` wrote. None for anyone else's handler."""
    try:
        words = shlex.split(str(handler["command"]))
    except (ValueError, TypeError, KeyError):
        return None
    # Release 0.1.0 wrote no test for the launcher before the `exec`.
    if words[:2] == ["test", "-r"] and "exec" in words:
        words = words[words.index("exec") :]
    if words[:2] != ["exec", "/bin/sh"] or len(words) not in (4, 5):
        return None
    script, named_hook, *python = words[2:]
    if named_hook != hook or not script.endswith(_LAUNCHER):
        return None
    return Launch(script.removesuffix(_LAUNCHER), python[0] if python else None)
