"""What a policy is looking at, and how a dotted path becomes a value."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec import Struct

from cpo_plugin.events.call import Call
from cpo_plugin.events.fields import child
from cpo_plugin.events.model import Event
from cpo_plugin.policy.model import Policy
from cpo_plugin.shell.model import Command
from cpo_plugin.system.git import Repo

# Costs order a policy's tests, and the policies of one priority.
IN_MEMORY, PARSES, READS_DISK, ASKS_GIT, RUNS_PROGRAM = range(5)


class Subject:
    """An event, and one of its commands if the policy looks at those. Values are computed once."""

    __slots__ = ("call", "command", "event", "known", "policies")

    def __init__(
        self,
        call: Call,
        event: Event,
        command: Command | None,
        given: Mapping[str, Any],
        policies: Sequence[Policy] = (),
    ) -> None:
        self.call, self.event, self.command = call, event, command
        self.known, self.policies = dict(given), policies

    @property
    def place(self) -> str:
        """The path, else the command's cwd, else the session's."""
        return self.event.path or (self.command and self.command.cwd) or self.call.session.cwd

    @property
    def repo(self) -> Repo | None:
        return self.call.repos.seen_by(self.command, self.place)

    def get(self, path: str) -> Any:
        if path not in self.known:
            self.known[path] = self._compute(path)
        return self.known[path]

    def _compute(self, path: str) -> Any:
        if path in VALUES:
            return VALUES[path].compute(self)
        parent, _, key = path.rpartition(".")
        if parent == "env":
            return self.call.environment.get(key)
        if parent:
            return child(self.get(parent), key)
        event = self.event
        return {
            "data": event.data,
            "session": self.call.session,
            "command": self.command,
            "path": event.path,
        }[path]


class Value(Struct):
    """Its type is the function's return type, and its description the docstring."""

    compute: Callable[[Subject], Any]
    cost: int


VALUES: dict[str, Value] = {}

F = TypeVar("F", bound=Callable[[Subject], Any])


def value(name: str, cost: int) -> Callable[[F], F]:
    def declare(compute: F) -> F:
        VALUES[name] = Value(compute, cost)
        return compute

    return declare
