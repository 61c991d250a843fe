"""One occurrence of a hook, or one change to check, with the facts that all its events share."""

import copy
import os
from collections.abc import Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from cpo_plugin.events.agent import Agent, Coverage
from cpo_plugin.events.lifecycle import ToolError, ToolResult, ToolUse
from cpo_plugin.events.model import KINDS, Data, Event, Kind, Session
from cpo_plugin.events.typed_actions import Shell
from cpo_plugin.git.repo import Repos
from cpo_plugin.paths.pure import from_folder, within
from cpo_plugin.paths.spelling import ignores_case, real_path
from cpo_plugin.shell.model import Access, Command, Script
from cpo_plugin.system import places
from cpo_plugin.system.environment import Environment

if TYPE_CHECKING:
    from cpo_plugin.secrets.known import Secrets
    from cpo_plugin.shell.name_index import NameIndex


class Call:
    """A lifecycle event and the action events derived from it, in `events`."""

    def __init__(
        self,
        kind: Kind,
        session: Session,
        data: Data,
        environment: Environment,
        agent: Agent,
    ) -> None:
        self.agent = agent
        if not session.host:
            session = msgspec.structs.replace(session, host=self.agent.name)
        self.kind = kind
        self.session = session
        self.data = data
        self.environment = environment
        self.hook = self.agent.hook_name(kind)
        # The effects that this agent's answer to this event can carry.
        self.carries = self.agent.carries(kind)
        self.repos = Repos(environment)
        # The programs declared in cpo.toml, as plain data.
        self.programs: Mapping[str, Any] = {}
        # The options that say what is secret.
        self.secret_options: Mapping[str, Any] = {}
        self.events: list[Event] = []
        # The hook's input as it came, if that is in the form that hook scripts expect.
        self.payload: dict[str, Any] | None = None
        # The call as the agent made it, if this one is a rewrite of it.
        self.before_rewrites: Call | None = None
        # For a second look at a finished call: by root, HEAD before and after its commits.
        self.made_commits: dict[str, tuple[str | None, str]] = {}

        # Many policies ask the same of the disk, so the answers last as long as the call.
        self.is_folder = cache(os.path.isdir)
        self.ignores_case = cache(ignores_case)
        self.real_path = cache(real_path)
        self._listings: dict[int, NameIndex] = {}
        self._relative_paths: dict[tuple[str, str], str | None] = {}

        # `seen_from` makes views of a call. They share its caches, and only they have an original.
        self.original: Call | None = None
        self._views: dict[str, Call] = {}

        self.add(kind.name, data, None)

    def add(
        self,
        name: str,
        data: Data,
        parent: Event | None,
        command: Command | None = None,
        access: Access | None = None,
    ) -> Event:
        """Add an event. The path of a derived event must be resolved already."""
        event = Event(name, len(self.events), None, self.hook, self.session, data)
        event.command = command
        event.access = access
        event.alias = access.alias if access else None
        path_field = KINDS[name].path_field
        if path_field:
            event.path = getattr(data, path_field) or None
        if parent is not None:
            event.parent = parent.seq
        elif event.path:
            event.path = self.resolve(event.path)
        self.events.append(event)
        return event

    # Related calls

    def at(self, kind: Kind, data: Data) -> "Call":
        """Make another call of the same agent and session. Its events are not yet derived."""
        call = Call(kind, self.session, data, self.environment, self.agent)
        call.repos = self.repos
        call.programs = self.programs
        call.secret_options = self.secret_options
        return call

    def with_input(self, tool_input: dict[str, Any]) -> "Call":
        """Make the same tool call with another input, which the agent's adapter reads afresh."""
        call = self.at(self.kind, msgspec.structs.replace(self.data, tool_input=tool_input))
        call.before_rewrites = self.before_rewrites or self
        return call

    def reading(self, path: str) -> "Call":
        """Make the call by which the agent would read a file."""
        return self.at(KINDS["tool.call"], self.agent.make_tool_call("read", path))

    def seen_from(self, folder: str | None) -> "Call":
        """View this call as a policy of an outer folder does, with that folder as the project."""
        if folder is None or folder == self.session.project:
            return self
        if folder not in self._views:
            view = copy.copy(self)
            view.session = msgspec.structs.replace(self.session, project=folder)
            view.original = self.original or self
            self._views[folder] = view
        return self._views[folder]

    # The tool

    @property
    def tool_use(self) -> ToolUse:
        """The data of a call that is about a tool."""
        if not isinstance(self.data, ToolUse):
            raise TypeError(f"{self.kind.name} is not about a tool")
        return self.data

    @cached_property
    def coverage(self) -> Coverage:
        """How well the action events describe the call."""
        if isinstance(self.data, ToolUse):
            return self.agent.coverage(self.data)
        return "whole"

    @cached_property
    def shell(self) -> Shell | None:
        """The shell action, if the call has one."""
        if isinstance(self.data, ToolUse):
            return self.agent.shell(self.data)
        return None

    @property
    def shell_text(self) -> str | None:
        """The text of the shell action."""
        return self.shell.text if self.shell else None

    @property
    def still_running(self) -> bool:
        """Whether a command goes on in the background, although this is its result."""
        if not isinstance(self.data, ToolResult) or self.shell is None:
            return False
        return self.agent.still_running(self.data)

    @property
    def duration_ms(self) -> int | None:
        """How long a finished tool ran, without any permission prompt, if the agent says."""
        if isinstance(self.data, ToolResult | ToolError) and self.data.duration_ms is not None:
            return round(self.data.duration_ms)
        return None

    @property
    def working_folder(self) -> str:
        """The folder in which the tool runs."""
        return self._folder_of(self.shell)

    @cached_property
    def script(self) -> Script | None:
        """The analysis of the shell action. Raises ShellError if its text can't be parsed."""
        if self.shell is None:
            return None
        if self.original:
            return self.original.script
        return self._analyze(self.shell)

    def set_shell(self, shell: Shell) -> Script:
        """Take this as the call's shell action, provided that it can be parsed."""
        if shell != self.shell or self.script is None:
            self.script = self._analyze(shell)
            self.shell = shell
        return self.script

    def _folder_of(self, shell: Shell | None) -> str:
        if shell and shell.cwd:
            return self.resolve(shell.cwd)
        return self.session.cwd

    def _analyze(self, shell: Shell) -> Script:
        # Imported late: the analysis is a large package, and many hooks have no shell text.
        from cpo_plugin.programs.format import Program
        from cpo_plugin.shell.analyze import analyze

        return analyze(
            shell.text,
            cwd=self._folder_of(shell),
            env=self.environment,
            repos=self.repos,
            dialect=shell.dialect,
            agent_shell=self.agent.describe_shell(self.environment),
            programs={name: msgspec.convert(row, Program) for name, row in self.programs.items()},
        )

    def files_inside(self, seq: int, access: Access) -> "NameIndex":
        """List the files that a recursive event reaches, once for all policies."""
        from cpo_plugin.shell.name_index import NameIndex  # late, as the analysis is

        if seq not in self._listings:
            self._listings[seq] = NameIndex(access, self.repos)
        return self._listings[seq]

    # The session

    @property
    def _own_session(self) -> Session:
        """The session as the agent reported it, even in a view."""
        return (self.original or self).session

    @cached_property
    def attended(self) -> bool:
        """Whether somebody can answer a question. CPO_ATTENDED outranks the agent's own signs."""
        stated = self.environment.get("CPO_ATTENDED")
        if stated in ("0", "1"):
            return stated == "1"
        return self.agent.attended(self.session, self.environment)

    @cached_property
    def started_at(self) -> float | None:
        """The time at which the session began, if that is known."""
        return self.agent.started_at(self.session, self.environment)

    @cached_property
    def project_folders(self) -> list[str]:
        """The session's project, then the folders above it whose policies apply too."""
        return places.project_folders(self._own_session.project, self.environment)

    @cached_property
    def added_folders(self) -> list[str]:
        """The folders that the user has added to the session. They count as inside the project."""
        return self.agent.added_folders(self._own_session, self.environment)

    @cached_property
    def secrets(self) -> "Secrets":
        """What is secret in and around the project, for a monorepo all of it."""
        # Imported late: before a harmless call, nothing asks.
        from cpo_plugin.secrets.files import Names, shipped_options
        from cpo_plugin.secrets.known import Secrets

        names = msgspec.convert(self.secret_options or shipped_options(), Names)
        project = self.project_folders[-1]
        return Secrets(names, project, self.session.cwd, self.environment, self.repos)

    # Paths

    def absolute(self, path: str) -> str:
        """Make a path absolute, from the session's folder."""
        return from_folder(self.session.cwd, self.environment.expand_user(path))

    def resolve(self, path: str) -> str:
        """Make a path absolute, and follow its symlinks."""
        return real_path(self.absolute(path))

    def relative(self, path: str) -> str | None:
        """Give `path` from the project's root, or None if it lies outside."""
        key = (self.session.project, path)
        if key not in self._relative_paths:
            root = self.project_root(path)
            self._relative_paths[key] = None if root is None else path[len(root) :].lstrip("/")
        return self._relative_paths[key]

    def project_root(self, path: str) -> str | None:
        """Find the project's folder that holds `path`: its own, or its twin in another worktree."""
        project = self.session.project
        own = self.repos.of(project)
        other = self.repos.of(path)
        if own and other and own is not other and own.common_dir == other.common_dir:
            project = other.root + project.removeprefix(own.root)
        return project if within(path, project) else None

    def outer_root(self, path: str) -> str | None:
        """As `project_root`, but for the whole of a monorepo."""
        return self.seen_from(self.project_folders[-1]).project_root(path)

    def added_root(self, path: str) -> str | None:
        """Find the added folder that holds `path`."""
        for folder in self.added_folders:
            if within(path, folder):
                return folder
        return None
