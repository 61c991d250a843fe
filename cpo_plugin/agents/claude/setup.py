"""Sets CPO up in Claude Code."""

import os
from collections.abc import Iterator

from cpo_plugin.agents.claude import added_folders, checks, version
from cpo_plugin.agents.claude.registration import hooks_table
from cpo_plugin.agents.launch import own_launch
from cpo_plugin.agents.protocol import Host
from cpo_plugin.agents.setup.hook_files import with_table
from cpo_plugin.agents.setup.protocol import AgentSetup, Check, Plugin, Registration
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system import places
from cpo_plugin.system.environment import PROCESS


class ClaudeCodeSetup(AgentSetup[Host]):
    """`AgentSetup` describes the methods."""

    def is_installed(self) -> bool:
        # Its folder proves nothing, since CPO keeps its own files there.
        folder = PROCESS.get("CLAUDE_CONFIG_DIR") or PROCESS.home
        return super().is_installed() or os.path.exists(f"{folder}/.claude.json")

    def how_to_set_up(self, project: str) -> str:
        return "Install the plugin, or run `cpo install`."

    def with_hooks(self, text: str, path: str) -> Registration:
        release = version.installed()
        every_hook = hooks_table(own_launch().command)
        known = {hook: entry for hook, entry in every_hook.items() if version.knows(release, hook)}
        return Registration(with_table(text, path, known), list(known))

    def without_hooks(self, text: str, path: str) -> str:
        return with_table(text, path, {})

    def examine(self, project: str, rules: Rulebook) -> Iterator[Check]:
        return checks.examine(project, rules)

    def is_set_up(self, project: str) -> bool:
        return bool(checks.files_loading_cpo(project))

    def plugin(self, project: str) -> Plugin | None:
        return checks.plugin_switch(project)

    def files_adding_folders(self, project: str) -> dict[str, list[str]]:
        found = {}
        for folder in places.project_folders(project):
            paths = self.settings_files(folder)
            for path in (paths["project"], paths["local"]):
                folders = added_folders.named_in(path)
                if folders:
                    found[path] = folders
        return found
