"""Finds and reads settings files in the layout of Claude Code's."""

import json

import msgspec

from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.json_member import without_comments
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
