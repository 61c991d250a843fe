"""Reads settings files in the layout of Claude Code's, and changes CPO's hooks in them."""

import json
from typing import Any

import msgspec

from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.json_member import set_member, without_comments
from cpo_plugin.agents.launch import Launch, launch_of
from cpo_plugin.paths.pure import join
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import CpoError


def locations(project: str, environment: Environment = PROCESS) -> dict[str, str]:
    """Name the settings file of each scope, weakest first."""
    return {
        "user": join(places.config_dir(environment), "settings.json"),
        "project": join(project, ".claude/settings.json"),
        "local": join(project, ".claude/settings.local.json"),
        "managed": join(places.managed_dir(environment), "managed-settings.json"),
    }


def read(path: str, comments: bool = False) -> Json:
    """Read a settings file. A missing one is empty. `comments` says whether it may have any."""
    return decode(files.read_text(path) or "", path, comments)


def read_if_valid(path: str, comments: bool = False) -> Json:
    """As `read`, but an invalid or unreadable file is empty too, as it is to the agent."""
    try:
        return read(path, comments)
    except (CpoError, OSError):
        return {}


def decode(text: str, path: str, comments: bool = False) -> Json:
    """Parse a settings file's text. Raises CpoError if it or its hooks are malformed."""
    plain = without_comments(text) if comments else text
    try:
        settings = msgspec.convert(json.loads(plain.strip() or "{}"), Json)
        msgspec.convert(settings.get("hooks", {}), dict[str, list[Json]])
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("`$[", "`hooks[")
        raise CpoError(f"{path} is not a valid settings file: {cause}. Mend it first.") from None
    return settings


def launches(settings: Json) -> dict[str, Launch]:
    """Find each hook on which these settings start CPO."""
    found = {}
    for hook, groups in settings.get("hooks", {}).items():
        for group in groups:
            for handler in handlers(group):
                launch = launch_of(handler, hook)
                if launch:
                    found[hook] = launch
    return found


def with_hooks(text: str, path: str, table: Json, comments: bool = False) -> str:
    """Replace CPO's hooks in a file's text by `table`. Outside "hooks", no character changes."""
    old = decode(text, path, comments).get("hooks", {})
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
