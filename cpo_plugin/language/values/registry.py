"""The table of declared values, and the Subject that computes them for one event."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar, get_origin

from msgspec import Struct

from cpo_plugin.events.actions import FileWrite
from cpo_plugin.events.call import Call
from cpo_plugin.events.fields import child
from cpo_plugin.events.model import Event
from cpo_plugin.git.repo import Repo
from cpo_plugin.language.model import Policy
from cpo_plugin.shell.model import Access, Command
from cpo_plugin.undo.model import Limits

# What a value costs to compute. Cheaper tests run first, and so do cheaper policies of a priority.
IN_MEMORY = 0
PARSES = 1
READS_DISK = 2
ASKS_GIT = 3
RUNS_PROGRAM = 4
ASKS_MODEL = 5

# The modules that declare values, by the first part of those values' paths.
MODULES = {
    "call": ("call",),
    "data": ("change",),
    "command": ("command", "command_data", "command_output", "path_forms", "path_zones"),
    "git": ("git", "git_changes", "git_history", "git_refs", "spare"),
    "now": ("now",),
    "path": ("path", "path_advice", "path_data", "path_forms", "path_work", "path_zones"),
    "rules": ("rules",),
    "secrets": ("secret_commits", "secret_files", "secret_posts"),
    "session": ("call",),
}


class PlannedCheckpoint(NamedTuple):
    """The checkpoint that will be taken if the call goes ahead."""

    limits: Limits
    # None until CPO has seen a prompt.
    turn_id: str | None


class Subject(Struct, eq=False):
    """What a policy is tested against: an event, and one of its commands if it looks at those."""

    call: Call
    event: Event
    command: Command | None
    # Values to assume, by path.
    given: Mapping[str, Any] = {}
    # Those in force.
    policies: Sequence[Policy] = ()
    checkpoint: Callable[[], PlannedCheckpoint | None] = lambda: None
    has_questioned: Callable[[Command], bool] = lambda _: False
    _known: dict[str, Any] = {}

    @property
    def place(self) -> str:
        """The event's path, else the command's cwd, else the session's."""
        if self.event.path:
            return self.event.path
        if self.command and self.command.cwd:
            return self.command.cwd
        return self.call.session.cwd

    @property
    def repo(self) -> Repo | None:
        """The repository that the command acts on, or else the one that holds `place`."""
        return self.call.repos.seen_by(self.command, self.place)

    @property
    def access(self) -> Access | None:
        """How a command reaches the event's path."""
        return self.event.access

    @property
    def write(self) -> FileWrite | None:
        """The event's data, if it is a write."""
        return self.event.data if isinstance(self.event.data, FileWrite) else None

    def with_command(self, command: Command) -> "Subject":
        """Return the subject for another command of the same event."""
        return Subject(self.call, self.event, command)

    def get(self, path: str) -> Any:
        """Return the value at a dotted path. Each is computed once."""
        if path not in self._known:
            self._known[path] = self.given[path] if path in self.given else self._compute(path)
        return self._known[path]

    def _compute(self, path: str) -> Any:
        _load_values(path.partition(".")[0])
        if path in _LOADED:
            return _LOADED[path].of(self)
        parent, _, key = path.rpartition(".")
        # An example's `given` may have put other values in the place of the command's.
        if parent == "command.values" and self.command and self.get(parent) is self.command.values:
            return self.command.values_of(key)
        if parent == "env":
            return self.call.environment.get(key)
        if parent:
            return child(self.get(parent), key)
        roots = {
            "data": self.event.data,
            "session": self.call.session,
            "command": self.command,
            "path": self.event.path,
        }
        return roots[path]


class DeclaredValue(Struct):
    """A declared value. Its type is the function's return type, its description the docstring."""

    compute: Callable[..., Any]
    cost: int
    # The names of the function's parameters.
    needs: tuple[str, ...]

    def of(self, subject: Subject) -> Any:
        """Compute the value. If the subject lacks something that it needs, it is empty."""
        arguments = []
        for name in self.needs:
            argument = subject if name == "subject" else getattr(subject, name)
            if argument is None:
                return self._empty()
            arguments.append(argument)
        return self.compute(*arguments)

    def _empty(self) -> Any:
        returns: object = self.compute.__annotations__["return"]
        if get_origin(returns) is list:
            return []
        return False if returns is bool else None


_LOADED: dict[str, DeclaredValue] = {}

F = TypeVar("F", bound=Callable[..., Any])


def value(name: str, cost: int) -> Callable[[F], F]:
    """Declare the decorated function as the value at the path `name`."""

    def declare(compute: F) -> F:
        code = compute.__code__
        _LOADED[name] = DeclaredValue(compute, cost, code.co_varnames[: code.co_argcount])
        return compute

    return declare


@cache
def all_values() -> dict[str, DeclaredValue]:
    """Load every value, and return them by path, in the order of their source."""
    for root in MODULES:
        _load_values(root)
    return dict(sorted(_LOADED.items(), key=lambda item: item[1].compute.__module__))


@cache
def _load_values(root: str) -> None:
    for module in MODULES.get(root, ()):
        importlib.import_module(f"{__package__}.{module}")
