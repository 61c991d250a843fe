"""One command, as its handler sees it."""

from typing import Any

from msgspec import Struct

from cpo_plugin.shell import access
from cpo_plugin.shell.analysis import Analysis
from cpo_plugin.shell.model import Access, Command
from cpo_plugin.shell.options import Options
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import as_written


class Run(Struct, eq=False):
    """A program's arguments, the shell that starts it, and the means to record its effects.

    `argv`, `env` and `options` may hold unknowns. `command` is what policies get, and there each
    unknown is as it was written.
    """

    scope: Scope
    argv: list[str]
    env: dict[str, str]
    options: Options
    command: Command

    @property
    def analysis(self) -> Analysis:
        """The state that all the shells of the text share."""
        return self.scope.analysis

    @property
    def stdin(self) -> Output:
        """What the command is given to read."""
        return self.scope.stdin or opaque()

    def publish(self, options: Options) -> None:
        """Give policies these options as the command's words, flags and values."""
        command = self.command
        command.words = list(map(as_written, options.words))
        programs = self.analysis.programs
        command.facts, command.canonical_words = programs.facts(command.program, command.words)
        row = options.entry.row
        command.takes_files = row.operands is not None or row.flags_before_files
        command.maybe_values = options.maybe_values
        command.flags = list(map(as_written, options.flags))
        command.values = {
            as_written(flag): list(map(as_written, values))
            for flag, values in options.values.items()
        }

    def move_to(self, folder: str | None) -> None:
        """Work in another folder, as with `git -C`, or in an unknown one. The shell stays."""
        if folder is not None:
            folder = self.scope.folder(folder)
        self.scope = self.scope.fork()
        self.scope.cwd = folder
        self.command.cwd = folder

    def child(self, *, has_input: bool = True) -> Scope:
        """Make the shell for a command that this program starts, by default with its input."""
        scope = self.scope.child(self.command.program, self.env)
        if not has_input:
            scope.stdin = None
        return scope

    def read(self, name: str, **facts: Any) -> Output:
        """Record that the command reads a file. `facts` are the options of `access.read`."""
        return access.read(self.scope, name, self.command.program, self.command, **facts)

    def write(self, name: str, change: access.Change, **facts: Any) -> Access | None:
        """Record that the command changes a file. `facts` are the options of `access.write`."""
        return access.write(self.scope, name, change, self.command.program, self.command, **facts)

    def resolve(self, name: str) -> str | None:
        """Give the real path of `name`, if it is one known file or folder."""
        found = access.locate(self.scope, name, "")
        if found is None or found.unknown or found.partial:
            return None
        return found.path
