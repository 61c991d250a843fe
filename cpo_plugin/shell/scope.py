"""The state of one shell process: its folder, variables, functions and options."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from msgspec import Struct

from cpo_plugin.paths.pure import (
    from_folder,
    is_absolute,
    is_windows,
    normalize,
    plain,
    with_slashes,
)
from cpo_plugin.secrets.names import names_secret_setting
from cpo_plugin.shell import limits
from cpo_plugin.shell.analysis import Analysis
from cpo_plugin.shell.model import Command
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.shfmt import InvalidSyntax, Node
from cpo_plugin.shell.unknowns import known, starts_unknown, unknown_text

_AFFECT_PROGRAMS = frozenset(
    {"PATH", "IFS", "ENV", "BASH_ENV", "CDPATH", "PAGER", "EDITOR", "VISUAL", "PS4", "SHELLOPTS"}
    | {"PROMPT_COMMAND", "NODE_OPTIONS", "PYTHONPATH", "PYTHONSTARTUP", "LESSOPEN", "path"}
    | {"HOME", "XDG_CONFIG_HOME", "ZDOTDIR", "NULLCMD", "READNULLCMD", "fpath", "cdpath"}
    | {"BASH_CMDS", "BASH_ALIASES", "EXECIGNORE", "commands", "functions", "aliases"}
)
_AFFECT_PROGRAMS_PREFIXES = ("LD_", "DYLD_", "GIT_", "RIPGREP_")
_USER_NAMES = ("USERNAME",) if is_windows() else ("USER", "LOGNAME")
_ASSIGNED_NAME = r"\b(\w++)\s*+[-+*/]?="


def affects_programs(name: str) -> bool:
    """Whether setting this variable can make a familiar command run other code."""
    return name in _AFFECT_PROGRAMS or name.startswith(_AFFECT_PROGRAMS_PREFIXES)


def without_secret(name: str, value: str) -> str:
    """Hide a value that a file gives to a secret's name, so that it gets into no record."""
    if not names_secret_setting(name) or "/" in value[:2] or not known(value):
        return value
    return unknown_text(f"${name}", filled=True)


def hides_code(text: str) -> bool:
    """Whether the text would run code if it were evaluated as arithmetic or a variable's name."""
    if "[" in text and ("$(" in text or "`" in text):  # as in `a[$(command)]`
        return True
    if "=" not in text:
        return False
    return any(map(affects_programs, re.findall(_ASSIGNED_NAME, text)))


class Interpreter(Struct, kw_only=True):
    """The functions that run nested code.

    Shell is recursive: a word may hold statements, and a program may start a shell. The inner
    parts call the outer ones through this, and so need not import them.
    """

    invoke: Callable[[Scope, list[str], dict[str, str]], Output]
    run_bash: Callable[[Scope, str], Output]
    run_statement: Callable[[Scope, Node], Output]
    run_statements: Callable[[Scope, list[Node]], Output]
    run_powershell: Callable[[Scope, str], Output]


class Function(Struct):
    """A shell function's body, and the text that its positions refer to."""

    body: Node
    source: str


class Trap(Struct, eq=False):
    """The code of a `trap`, and the shell as it was when that was set."""

    code: str
    scope: Scope


class Scope:
    """One shell process."""

    def __init__(self, analysis: Analysis, interpreter: Interpreter, cwd: str | None) -> None:
        self.analysis = analysis
        self.interpreter = interpreter
        # The text that is being walked.
        self.source = ""

        # None if it is unknown.
        self.cwd = cwd
        # After `cd "$DIR"`: where the shell is if the variable is empty.
        self.cwd_if_empty: str | None = None
        # After a `cd` that must fail: where the shell really still is.
        self.cwd_after_failed_cd: str | None = None
        # The stack of `pushd`.
        self.folders: tuple[str | None, ...] = ()

        # Every variable is an array, as in bash.
        self.variables: dict[str, list[str]] = {}
        self.exported: frozenset[str] = frozenset()
        # `$0`, and `$@` if that is known.
        self.name = unknown_text("$0", filled=True)
        self.arguments: list[str] | None = None
        self.functions: dict[str, Function] = {}
        # The functions that are running, and the outer values of the last one's local variables.
        self.calling: tuple[str, ...] = ()
        self.shadowed: dict[str, list[str] | None] = {}

        self.stdin: Output | None = None
        # The programs that started this shell, and those before it in a pipeline.
        self.via: tuple[str, ...] = ()
        self.piped_from: tuple[str, ...] = ()
        # The nearest commands before it in a pipeline, and the nearest that must have succeeded.
        self.upstream: tuple[Command, ...] = ()
        self.succeeded: tuple[Command, ...] = ()
        self.pipefail = False
        self.background = False
        self.exited = False
        # By signal. Forks share it, so it is replaced and never changed.
        self.traps: dict[str, Trap] = {}
        # Paths that a test such as `[ ! -f x ]` has shown not to exist on this branch.
        self.absent: frozenset[str] = frozenset()
        # Whether the code comes from a file, and the texts of the files that are being walked.
        self.in_file = False
        self.following: tuple[str, ...] = ()

        # It runs on another machine or in a container.
        self.remote = False
        self.host: str | None = None
        self.passed_variables: tuple[str, ...] = ()
        # In a container: its working folder, and the folders of ours that it sees, by its names.
        self.remote_cwd = ""
        self.mounts: dict[str, str] = {}

        self.zsh = "zsh" in (analysis.agent_shell.program or analysis.env.get("SHELL", ""))
        # `set -e`, `set -x`, `shopt -s dotglob`, and wildcards that ignore case, as Windows's do.
        self.errexit = False
        self.traces = False
        self.dotglob = False
        self.nocaseglob = False
        # Whether a recursive deletion goes through Windows's junctions.
        self.follows_junctions = True

    @property
    def may_be_zsh(self) -> bool:
        """Whether to read zsh's own forms. The agent's shell may be zsh though nothing says so."""
        return self.zsh or not self.via

    def invoke(self, argv: list[str], env: dict[str, str]) -> Output:
        """Run one program in this shell."""
        return self.interpreter.invoke(self, argv, env)

    def run_code(self, text: str) -> Output:
        """Run nested shell text in this shell.

        Unreadable text is an error only if it is wholly known, local, and not from a file.
        """
        try:
            return self.interpreter.run_bash(self, text)
        except InvalidSyntax:
            if known(text) and not self.remote and not self.in_file:
                raise
            self.analysis.mark_incomplete()
            return opaque()

    def run_powershell(self, text: str) -> Output:
        """Run PowerShell text in this shell."""
        return self.interpreter.run_powershell(self, text)

    def fork(self) -> Scope:
        """Make a copy, for a subshell or for one branch of a condition."""
        copy = Scope.__new__(Scope)
        copy.become(self)
        copy.variables = dict(self.variables)
        copy.functions = dict(self.functions)
        return copy

    def become(self, other: Scope) -> None:
        """Take over all the state of `other`."""
        self.__dict__.update(other.__dict__)

    def child(self, program: str, env: Mapping[str, str]) -> Scope:
        """Make the shell of a program that this one starts."""
        child = self.fork()
        child.variables = {name: [value] for name, value in env.items()}
        child.exported = frozenset(env)
        child.functions = {}
        child.arguments = None
        child.folders = ()
        child.errexit = False
        child.pipefail = False
        child.dotglob = False
        child.nocaseglob = False
        child.exited = False
        child.traps = {}
        child.zsh = False
        child.via = (*self.via, program)
        return child

    def use_windows_wildcards(self) -> None:
        """Match names as PowerShell and cmd do."""
        self.dotglob = True
        self.nocaseglob = is_windows()

    def sparing_junctions(self) -> Scope:
        """Make the shell for a command that removes a junction and leaves its target alone."""
        scope = self.fork()
        scope.follows_junctions = False
        return scope

    def note_success(self, commands: list[Command]) -> None:
        """Note that what follows runs only if these succeed, as far as their status shows."""
        counting = [command for command in commands if not command.status_hidden]
        self.succeeded = (*self.succeeded, *counting)[-limits.MAX_RELATED_COMMANDS :]

    def assuming(self, condition: Output, answer: bool) -> Scope:
        """Make the shell on the branch where `condition` gave `answer`."""
        branch = self.fork()
        if answer in condition.absent_if:
            branch.absent |= {condition.absent_if[answer]}
        return branch

    def merge(self, other: Scope) -> None:
        """Keep only what holds whichever of the two branches was taken."""
        if other.exited:
            return
        if self.exited:
            self.become(other)
            return
        for name in self.variables.keys() | other.variables.keys():
            ours = self.variables.get(name)
            theirs = other.variables.get(name)
            if ours != theirs:
                self.variables[name] = [self._either_value(name, ours or [], theirs or [])]
        if self.cwd != other.cwd:
            self.cwd = None
        if self.arguments != other.arguments:
            self.arguments = None
        self.functions |= other.functions
        self.traps = self.traps | other.traps
        self.exported |= other.exported
        self.absent &= other.absent

    def _either_value(self, name: str, ours: list[str], theirs: list[str]) -> str:
        """Make the unknown for a variable on which two branches disagree."""
        values = ours + theirs
        set_in_both = bool(ours) and bool(theirs)
        filled = set_in_both and all(value != "" and known(value) for value in values)
        reads = self.analysis.reads_in(values)
        return self.analysis.unknown_from(f"${name}", reads, filled=filled)

    def get(self, name: str) -> list[str] | None:
        """Look up a variable. None if the text does not set it and the environment doesn't tell."""
        if name in self.variables:
            return self.variables[name]
        if self.remote or name == "OLDPWD":
            return None
        if name == "PWD":
            return None if self.cwd is None else [self.cwd]
        value = self.analysis.home if name == "HOME" else self.analysis.env.get(name)
        if value is None and name == "TMPDIR":
            return ["/tmp"]
        # Only paths and user names are taken from the environment, so no token ends up in a log.
        if value and (is_absolute(plain(value)) or name in _USER_NAMES):
            return [with_slashes(value)]
        return None

    def set(self, name: str, *values: str) -> None:
        """Assign a variable."""
        if self.is_seen_by_programs(name) or any(map(hides_code, values)):
            self.analysis.mark_incomplete()
        self.variables[name] = list(values)

    def set_unknown(self, name: str, *, filled: bool = False) -> None:
        """Assign a variable a value that can't be known."""
        self.set(name, unknown_text(f"${name}", filled=filled))

    def is_seen_by_programs(self, name: str) -> bool:
        """Whether setting a variable can change what programs do. They see all inherited ones."""
        return affects_programs(name) or (name != "_" and name in self.analysis.env)

    def environment(self) -> dict[str, str]:
        """Give the variables that the text itself has exported."""
        names = sorted(self.exported)
        return {name: "".join(self.variables[name][:1]) for name in names if name in self.variables}

    @property
    def home(self) -> str:
        """The folder that `~` stands for."""
        values = self.get("HOME")
        if not values:
            return unknown_text("~", filled=True)
        return values[0]

    def absolute(self, path: str) -> str:
        """Give `path` from the root, or from an unknown if its start can't be known."""
        if starts_unknown(path):
            return path
        return from_folder(self.cwd or unknown_text("$PWD", filled=True), path)

    def folder(self, path: str) -> str | None:
        """Give the working folder after a change to `path`, if that can be known."""
        path = self.absolute(path)
        if self.remote or not known(path):
            return None
        return normalize(path)
