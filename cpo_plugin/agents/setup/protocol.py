"""What the command line needs from an agent, beyond the `Host` that answers its hooks."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct

from cpo_plugin.agents.protocol import Host
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system.environment import PROCESS

Adapter = TypeVar("Adapter", bound=Host, covariant=True)
Status = Literal["ok", "warning", "fail"]


class Check(Struct):
    """One line of the doctor's report. Unless it is ok, `fix` says what to do."""

    name: str
    status: Status
    detail: str
    fix: str = ""


class Registration(NamedTuple):
    """A settings file's new text, and the hooks that it registers for CPO."""

    text: str
    hooks: list[str]


class Plugin(NamedTuple):
    """CPO installed as the agent's plugin, and the command line that removes it."""

    name: str
    enabled: bool
    uninstall_command: str


class AgentSetup(ABC, Generic[Adapter]):
    """How CPO is installed into one agent, and how that is checked."""

    # What the user still has to do after `cpo install`, besides starting the agent anew.
    next_step = ""

    def __init__(self, host: Adapter) -> None:
        self.host = host

    def settings_files(self, project: str) -> dict[str, str]:
        """Return the files that can register hooks, by scope and weakest first."""
        return self.host.settings_files(project, PROCESS)

    def is_installed(self) -> bool:
        """Whether the agent is on this machine. An app or an editor's copy is not on the PATH."""
        name = self.host.name
        folders = [each for each in self.host.agent_folders if each.name == name]
        has_folder = any(os.path.isdir(each.user_folder(PROCESS)) for each in folders)
        return has_folder or PROCESS.which(name) is not None

    @abstractmethod
    def with_hooks(self, text: str, path: str) -> Registration:
        """Return the file's text with CPO's hooks in it, and nothing else changed."""

    @abstractmethod
    def without_hooks(self, text: str, path: str) -> str:
        """Return the file's text without CPO's hooks, and nothing else changed."""

    @abstractmethod
    def examine(self, project: str, rules: Rulebook) -> Iterator[Check]:
        """Check that the agent will call CPO in this project."""

    @abstractmethod
    def is_set_up(self, project: str) -> bool:
        """Whether the agent's settings enable CPO's plugin or register its hooks."""

    def how_to_set_up(self, project: str) -> str:
        """Say what the user should do if `is_set_up` is false."""
        return f"Run `cpo install --agent {self.host.name}`."

    def is_left_empty(self, path: str, text: str) -> bool:
        """Whether this is a file of CPO's own, which has no use once its text is this."""
        return False

    def plugin(self, project: str) -> Plugin | None:
        """Return CPO's plugin, if the agent's settings name it."""
        return None

    def files_adding_folders(self, project: str) -> dict[str, list[str]]:
        """Return the project's settings files that widen the project, each with its folders."""
        return {}
