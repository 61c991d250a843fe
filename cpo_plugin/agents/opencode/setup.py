"""Sets CPO up in OpenCode, as a plugin file of its own."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from cpo_plugin.agents.claude_style import ClaudeStyleHost
from cpo_plugin.agents.launch import NOT_ON_WINDOWS, TIMEOUT_SECONDS, own_launch
from cpo_plugin.agents.setup.protocol import AgentSetup, Check, Registration
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system import files, process
from cpo_plugin.system.display import short_path
from cpo_plugin.system.errors import CpoError

_FOLDER = Path(__file__).parent
_FIRST_WORDS = "// CPO's plugin for OpenCode."
_LOADED = "The shim of CPO is loaded."
_ANSWER_SECONDS = 60


class OpenCodeSetup(AgentSetup[ClaudeStyleHost]):
    """`AgentSetup` describes the methods."""

    def with_hooks(self, text: str, path: str) -> Registration:
        if text and not text.startswith(_FIRST_WORDS):
            raise CpoError(f"{short_path(path)} is not CPO's file. Move it away first")
        launch = own_launch()
        settings = {
            "shim": str(_FOLDER / "shim.js"),
            "launcher": launch.script,
            "python": launch.python,
            "seconds": TIMEOUT_SECONDS,
            "notOnWindows": NOT_ON_WINDOWS,
        }
        loader = (_FOLDER / "loader.js").read_text("utf-8")
        hooks = dict.fromkeys(hook.name for hook in self.host.hooks.values())
        return Registration(loader.replace("SETTINGS", json.dumps(settings, indent=2)), list(hooks))

    def without_hooks(self, text: str, path: str) -> str:
        return "" if text.startswith(_FIRST_WORDS) else text

    def is_left_empty(self, path: str, text: str) -> bool:
        return not text

    def is_set_up(self, project: str) -> bool:
        return bool(self._files(project))

    def examine(self, project: str, rules: Rulebook) -> Iterator[Check]:
        """Start OpenCode, since nothing else shows that it loads the plugin."""
        file = short_path(self._files(project)[0])
        try:
            finished = process.run(
                ["opencode", "debug", "config"],
                variables=os.environ | {"CPO_DOCTOR": _LOADED},
                cwd=project,
                timeout=_ANSWER_SECONDS,
                until=lambda output: _LOADED.encode() in output,
            )
        except CpoError:
            detail = f"`opencode` gave no answer, so it is unknown whether it loads {file}"
            yield Check("opencode", "warning", detail, "Put `opencode` on the PATH.")
            return
        if _LOADED.encode() in finished.output:
            yield Check("opencode", "ok", f"OpenCode loads {file}")
        else:
            fix = "Run `cpo install --agent opencode`, and see that OPENCODE_PURE is not set."
            yield Check("opencode", "fail", f"OpenCode fails to load {file}", fix)

    def _files(self, project: str) -> list[str]:
        paths = self.settings_files(project).values()
        return [path for path in paths if (files.read_text(path) or "").startswith(_FIRST_WORDS)]
