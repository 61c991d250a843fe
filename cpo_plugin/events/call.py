"""One occurrence of a hook, with the facts that all its events share."""

import copy
import os
from collections.abc import Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from cpo_plugin.events.lifecycle import ToolUse
from cpo_plugin.events.model import KINDS, Data, Event, Kind, Session
from cpo_plugin.shell.model import Access, Dialect, Script
from cpo_plugin.system import places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.files import from_folder, within
from cpo_plugin.system.git import Repos
from cpo_plugin.system.spelling import ignores_case, real_path

if TYPE_CHECKING:
    from cpo_plugin.shell.name_index import NameIndex

SHELL_TOOLS: dict[str, Dialect] = {"Bash": "bash", "Monitor": "bash", "PowerShell": "powershell"}


class Call:
    def __init__(
        self, kind: Kind, session: Session, data: Data, environment: Environment = PROCESS
    ) -> None:
        self.environment = environment
        self.kind, self.session, self.data = kind, session, data
        self.repos = Repos(environment)
        # The programs declared in cpo.toml, as plain data.
        self.programs: Mapping[str, Any] = {}
        self.events: list[Event] = []
        self._listings: dict[int, NameIndex] = {}
        self.is_folder = cache(os.path.isdir)
        self.ignores_case = cache(ignores_case)
        self.real_path = cache(real_path)
        self._relative: dict[str, str | None] = {}
        # Set only in what `seen_from` gives.
        self._original: Call | None = None
        self._views: dict[str, Call] = {}
        self.add(kind.name, data, None)

    def add(self, name: str, data: Data, parent: Event | None, **origin: Any) -> Event:
        field = KINDS[name].path_field
        path = getattr(data, field) if field else None
        event = Event(
            name,
            len(self.events),
            parent.seq if parent else None,
            self.kind.hook,
            self.session,
            data,
            (self.resolve(path) if parent is None else path) if path else None,
            **origin,
        )
        self.events.append(event)
        return event

    def with_input(self, tool_input: dict[str, Any]) -> "Call":
        """The same tool call, as it would be with another input."""
        call = Call(
            self.kind,
            self.session,
            msgspec.structs.replace(self.data, tool_input=tool_input),
            self.environment,
        )
        call.repos, call.programs = self.repos, self.programs
        return call

    def seen_from(self, folder: str | None) -> "Call":
        """This call and its events, for a policy of an outer folder, which is then the project."""
        if folder is None or folder == self.session.project:
            return self
        if folder not in self._views:
            view = self._views[folder] = copy.copy(self)
            view.session = msgspec.structs.replace(self.session, project=folder)
            view._original = self._original or self
            view._relative, view._views = {}, {}
        return self._views[folder]

    @cached_property
    def project_folders(self) -> list[str]:
        """The session's project, then the folders above it whose policies apply too."""
        return places.project_folders((self._original or self).session.project, self.environment)

    @cached_property
    def added_folders(self) -> list[str]:
        from cpo_plugin.host.claude import added_folders

        return added_folders.of((self._original or self).session)

    def added_root(self, path: str) -> str | None:
        """The folder added to the session that holds `path`."""
        return next((folder for folder in self.added_folders if within(path, folder)), None)

    def outer_root(self, path: str) -> str | None:
        """As `project_root`, but for the whole of a monorepo."""
        return self.seen_from(self.project_folders[-1]).project_root(path)

    @property
    def tool_use(self) -> ToolUse:
        if not isinstance(self.data, ToolUse):
            raise TypeError(f"{self.kind.name} is not about a tool")
        return self.data

    @cached_property
    def shell_text(self) -> str | None:
        if isinstance(self.data, ToolUse) and self.data.tool_name in SHELL_TOOLS:
            text = self.data.tool_input.get("command")
            return None if text is None else msgspec.convert(text, str)
        return None

    @cached_property
    def script(self) -> Script | None:
        if self.shell_text is None:
            return None
        if self._original:
            return self._original.script
        from cpo_plugin.shell.analyze import analyze
        from cpo_plugin.shell.programs import Program

        return analyze(
            self.shell_text,
            cwd=self.session.cwd,
            env=self.environment,
            repos=self.repos,
            dialect=SHELL_TOOLS[self.tool_use.tool_name],
            programs={name: msgspec.convert(row, Program) for name, row in self.programs.items()},
        )

    def files_inside(self, seq: int, access: Access) -> "NameIndex":
        """The files that a recursive event reaches, listed once for all policies."""
        from cpo_plugin.shell.name_index import NameIndex

        if seq not in self._listings:
            self._listings[seq] = NameIndex(access, self.repos)
        return self._listings[seq]

    def absolute(self, path: str) -> str:
        return from_folder(self.session.cwd, self.environment.expand_user(path))

    def resolve(self, path: str) -> str:
        return real_path(self.absolute(path))

    def project_root(self, path: str) -> str | None:
        """The project's folder that holds `path`: its own, or its twin in another worktree."""
        project = self.session.project
        own, other = self.repos.of(project), self.repos.of(path)
        if own and other and own is not other and own.common_dir == other.common_dir:
            project = other.root + project.removeprefix(own.root)
        return project if within(path, project) else None

    def relative(self, path: str) -> str | None:
        """`path` from the project's root, or None if it lies outside."""
        if path not in self._relative:
            root = self.project_root(path)
            self._relative[path] = None if root is None else path[len(root) :].lstrip("/")
        return self._relative[path]
