"""One command, as its handler sees it."""

from typing import Any

from cpo_plugin.shell import access
from cpo_plugin.shell.model import Access, Command
from cpo_plugin.shell.options import Options
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import as_written


class Run:
    """`argv`, `env` and `options` keep their holes. `command` is what policies get."""

    __slots__ = ("analysis", "argv", "command", "env", "options", "scope")

    def __init__(
        self, scope: Scope, argv: list[str], env: dict[str, str], options: Options, command: Command
    ) -> None:
        self.scope, self.analysis = scope, scope.analysis
        self.argv, self.env, self.options, self.command = argv, env, options, command

    @property
    def stdin(self) -> Output:
        return self.scope.stdin or opaque()

    def publish(self, options: Options) -> None:
        command = self.command
        command.words = list(map(as_written, options.words))
        command._maybe_values = options.maybe_values
        command.flags = list(map(as_written, options.flags))
        command.values = {
            as_written(flag): list(map(as_written, values))
            for flag, values in options.values.items()
        }

    def move_to(self, folder: str | None) -> None:
        """Work in another folder, as with `git -C`. The shell itself stays."""
        self.scope = self.scope.fork()
        self.scope.cwd = self.command.cwd = None if folder is None else self.scope.folder(folder)

    def child(self) -> Scope:
        return self.scope.child(self.command.program, self.env)

    def read(self, name: str, **facts: Any) -> Output:
        return access.read(self.scope, name, self.command.program, self.command, **facts)

    def write(self, name: str, change: access.Change, **facts: Any) -> Access | None:
        return access.write(self.scope, name, change, self.command.program, self.command, **facts)

    def resolve(self, name: str) -> str | None:
        """The real path of `name`, if it is known."""
        found = access.locate(self.scope, name, "")
        return found.path if found and not found.unknown and not found.partial else None
