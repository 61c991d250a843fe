"""Sets CPO up in Copilot."""

import os
import sys
from collections.abc import Iterator

from cpo_plugin.agents.claude import settings
from cpo_plugin.agents.copilot.folders import home
from cpo_plugin.agents.json_member import set_member
from cpo_plugin.agents.setup.hook_files import HookFileSetup, plugin_in, read_settings
from cpo_plugin.agents.setup.protocol import Check, Plugin, Registration
from cpo_plugin.paths.pure import within
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.system import places
from cpo_plugin.system.display import short_path
from cpo_plugin.system.environment import PROCESS

_EMPTY = {"version": 1}


class CopilotSetup(HookFileSetup):
    """`HookFileSetup` and `AgentSetup` describe the methods."""

    def with_hooks(self, text: str, path: str) -> Registration:
        registration = super().with_hooks(text, path)
        if "version" in settings.decode(registration.text, path):
            return registration
        return registration._replace(text=set_member(registration.text, "version", 1))

    def is_left_empty(self, path: str, text: str) -> bool:
        return path.endswith("/hooks/cpo.json") and settings.decode(text, path) == _EMPTY

    def plugin(self, project: str) -> Plugin | None:
        return plugin_in(read_settings(f"{home(PROCESS)}/settings.json"), "copilot")

    def examine_switches(self, project: str) -> Iterator[Check]:
        paths = [f"{home(PROCESS)}/settings.json"]
        yield from _examine_sandbox(paths[0])
        for folder in (".github/copilot", ".claude"):
            paths += [f"{project}/{folder}/settings{end}" for end in (".json", ".local.json")]
        for path in paths:
            if read_settings(path).get("disableAllHooks") is True:
                detail = f"disableAllHooks is set in {short_path(path)}, so no policy is enforced"
                yield Check("copilot", "fail", detail, "Remove that key, and start Copilot anew.")


def _examine_sandbox(path: str) -> Iterator[Check]:
    """Copilot runs hooks inside its sandbox, where they see only what it grants."""
    sandbox = read_settings(path).get("sandbox")
    if not isinstance(sandbox, dict) or not sandbox.get("enabled"):
        return
    granted = sandbox.get("userPolicy", {}).get("filesystem", {})
    writable = granted.get("readwritePaths", [])
    readable = granted.get("readonlyPaths", []) + writable
    runtime = os.path.dirname(os.path.dirname(sys.executable))
    to_read = [places.PLUGIN_ROOT, runtime, sys.base_prefix]
    to_read += [f"{places.config_dir()}/{name}" for name in ("cpo.toml", "policies")]
    missing = {
        "readonlyPaths": _not_among(to_read, [*readable, "/usr", places.store()]),
        "readwritePaths": _not_among([places.store()], writable),
    }
    steps = [f"{', '.join(folders)} to {key}" for key, folders in missing.items() if folders]
    if steps:
        detail = "Copilot runs hooks inside its sandbox, which hides CPO's files"
        fix = (
            f"Under sandbox.userPolicy.filesystem in {short_path(path)}, add {' and '.join(steps)}."
            " Its commands can then reach them too."
        )
        yield Check("copilot", "fail", detail, fix)


def _not_among(needed: list[str], granted: list[str]) -> list[str]:
    folders = [real_path(os.path.expanduser(folder)) for folder in granted]
    unique = dict.fromkeys(map(real_path, needed))
    return [path for path in unique if not any(within(path, folder) for folder in folders)]
