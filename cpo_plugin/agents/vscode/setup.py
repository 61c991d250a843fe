"""Sets CPO up in VS Code, which runs the same file of hooks as Copilot's command line."""

from collections.abc import Iterator
from pathlib import Path

from cpo_plugin.agents.copilot.adapter import Copilot
from cpo_plugin.agents.copilot.setup import CopilotSetup
from cpo_plugin.agents.setup.protocol import Check, Plugin, Registration
from cpo_plugin.system.environment import PROCESS

# What Copilot leaves in the home folder, once it has been installed or used in VS Code.
_TRACES = (
    ".vscode*/extensions/github.copilot-chat*",
    ".vscode-server*/data/User/globalStorage/github.copilot-chat",
    ".config/Code*/User/globalStorage/github.copilot-chat",
    "Library/Application Support/Code*/User/globalStorage/github.copilot-chat",
)


class VsCodeSetup(CopilotSetup):
    """`HookFileSetup` and `AgentSetup` describe the methods."""

    def is_installed(self) -> bool:
        return any(any(Path(PROCESS.home).glob(pattern)) for pattern in _TRACES)

    def with_hooks(self, text: str, path: str) -> Registration:
        return CopilotSetup(Copilot(self.host.agent_folders)).with_hooks(text, path)

    def plugin(self, project: str) -> Plugin | None:
        return None

    def examine_switches(self, project: str) -> Iterator[Check]:
        detail = "the hooks are registered, but CPO is untested in VS Code"
        fix = "Ask Copilot there to show a `.env` file. CPO should refuse."
        yield Check("vscode", "warning", detail, fix)
