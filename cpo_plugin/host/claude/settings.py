"""Claude Code's settings.json files: reading them, and changing their hooks and nothing else."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from cpo_plugin.host.claude.registration import while_present
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import CpoError

Json = dict[str, Any]

_LAUNCHER = "/hooks/launch.sh"
_GAP = re.compile(r"[\s,:]*")


class Launch(NamedTuple):
    """How a settings.json starts CPO. Without a python, the launcher keeps its own runtime."""

    root: str
    python: str | None

    def argv(self, hook: str) -> list[str]:
        return ["/bin/sh", self.root + _LAUNCHER, hook, *filter(None, [self.python])]

    def command(self, hook: str) -> str:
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
    return decode(files.read_text(path) or "", path)


def decode(text: str, path: str) -> Json:
    try:
        settings = msgspec.convert(json.loads(text.strip() or "{}"), Json)
        msgspec.convert(settings.get("hooks", {}), dict[str, list[Json]])
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("`$[", "`hooks[")
        raise CpoError(f"{path} is not a valid settings file: {cause}. Mend it first.") from None
    return settings


def plugin_switch(settings: Json) -> tuple[str, bool] | None:
    """The name under which this file turns the plugin on or off, if it does."""
    plugins = settings.get("enabledPlugins")
    items = plugins.items() if isinstance(plugins, dict) else ()
    ours = [(name, bool(on)) for name, on in items if name.partition("@")[0] == "cpo"]
    return max(ours, key=lambda pair: pair[1], default=None)


def launches(settings: Json) -> dict[str, Launch]:
    """Each hook on which these settings start CPO."""
    return {
        hook: launch
        for hook, groups in settings.get("hooks", {}).items()
        for group in groups
        for handler in _handlers(group)
        if (launch := _launch_of(handler, hook))
    }


def _handlers(group: Json) -> list[Any]:
    handlers = group.get("hooks")
    return handlers if isinstance(handlers, list) else []


def _launch_of(handler: Any, hook: str) -> Launch | None:
    try:
        words = shlex.split(str(handler["command"]))
    except (ValueError, TypeError, KeyError):
        return None
    # Release 0.1.0 wrote no test for the launcher before the `exec`.
    if words[:2] == ["test", "-r"] and "exec" in words:
        words = words[words.index("exec") :]
    match words:
        case ["exec", "/bin/sh", script, named, *python] if named == hook and len(python) < 2:
            ours = script.endswith(_LAUNCHER)
            return (
                Launch(script.removesuffix(_LAUNCHER), next(iter(python), None)) if ours else None
            )
    return None


def with_hooks(text: str, path: str, table: Json) -> str:
    """`text` with CPO's hooks replaced by `table`. Outside "hooks", no character changes."""
    old = decode(text, path).get("hooks", {})
    new = {}
    for hook in old | table:
        kept = [g for group in old.get(hook, []) if (g := _without_ours(group, hook)) is not None]
        if (groups := kept + table.get(hook, [])) or old.get(hook) == []:
            new[hook] = groups
    return text if new == old else _spliced(text if text.strip() else "{}\n", new)


def _without_ours(group: Json, hook: str) -> Json | None:
    others = [handler for handler in _handlers(group) if not _launch_of(handler, hook)]
    if others == _handlers(group):
        return group
    return group | {"hooks": others} if others else None


def _spliced(text: str, hooks: Json) -> str:
    members = list(_members(text))
    opening, closing = text.index("{") + 1, text.rindex("}")
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    value = json.dumps(hooks, indent=indent, ensure_ascii=False).replace("\n", f"\n{indent}")
    member = f'"hooks": {value}'
    # Of two members with one name, the last counts.
    at = max((n for n, (key, _, _) in enumerate(members) if key == "hooks"), default=None)
    if at is None:
        end = members[-1][2] if members else opening
        if members:
            return f"{text[:end]},\n{indent}{member}{text[end:]}"
        return f"{text[:end]}\n{indent}{member}\n{text[closing:]}"
    _, start, end = members[at]
    if hooks or sum(key == "hooks" for key, _, _ in members) > 1:
        return text[:start] + member + text[end:]
    if at:
        return text[: members[at - 1][2]] + text[end:]
    return text[:start] + text[members[1][1] :] if members[1:] else text[:opening] + text[closing:]


def _members(text: str) -> Iterator[tuple[str, int, int]]:
    """Each top-level key of valid JSON, with where its member starts and ends."""
    decoder, end = json.JSONDecoder(), text.index("{") + 1

    def past_gap(index: int) -> int:
        return gap.end() if (gap := _GAP.match(text, index)) else index

    while text[start := past_gap(end)] != "}":
        key, end = decoder.raw_decode(text, start)
        _, end = decoder.raw_decode(text, past_gap(end))
        yield key, start, end
