"""The state of the analysis, and of each shell within it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec import Struct

from cpo_plugin.shell import limits
from cpo_plugin.shell.disk import Disk
from cpo_plugin.shell.model import Access, Dialect, Reach, Script
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.programs import Programs
from cpo_plugin.shell.shfmt import InvalidSyntax, Node
from cpo_plugin.shell.unknowns import known, starts_unknown, unknown_text, unknowns_in
from cpo_plugin.system.files import from_folder
from cpo_plugin.system.git import Repos

# Setting one of these can make a familiar name run other code.
_STEERING = frozenset(
    {"PATH", "IFS", "ENV", "BASH_ENV", "CDPATH", "PAGER", "EDITOR", "VISUAL", "PS4", "SHELLOPTS"}
    | {"PROMPT_COMMAND", "NODE_OPTIONS", "PYTHONPATH", "PYTHONSTARTUP", "LESSOPEN", "path"}
    | {"HOME", "XDG_CONFIG_HOME", "ZDOTDIR", "NULLCMD", "READNULLCMD", "fpath", "cdpath"}
    | {"BASH_CMDS", "BASH_ALIASES", "EXECIGNORE", "commands", "functions", "aliases"}
)
_MAX_UNKNOWN = 20
_STEERING_PREFIXES = ("LD_", "DYLD_", "GIT_", "RIPGREP_")


def affects_programs(name: str) -> bool:
    return name in _STEERING or name.startswith(_STEERING_PREFIXES)


def hides_code(text: str) -> bool:
    """Arithmetic, and builtins that take a variable's name, run the command in `a[$(command)]`."""
    if "[" in text and ("$(" in text or "`" in text):
        return True
    # Arithmetic also evaluates a variable's text, which may be an assignment.
    return "=" in text and any(map(affects_programs, re.findall(r"\b(\w++)\s*+[-+*/]?=", text)))


class Analysis:
    """What all the shells of one text share."""

    def __init__(self, env: Mapping[str, str], repos: Repos, programs: Programs) -> None:
        self.env, self.repos, self.programs = env, repos, programs
        self.dialect: Dialect = "bash"
        self.script = Script()
        self.disk = Disk()
        self.trees: dict[str, tuple[str, list[Node]]] = {}
        self.depth = self.steps = self.expanded = 0
        self.entries_left = limits.MAX_ENTRIES * 4
        # By hole: the files whose content it holds, or the files that it stands for.
        self.carried: dict[str, list[Access]] = {}
        self.selections: dict[str, Reach] = {}
        # By folder: all that its `*` gave.
        self.star_matches: dict[str, set[str]] = {}
        # By the path of a process substitution: what it prints.
        self.pipes: dict[str, Output] = {}
        # What git commands have done: by checkout the branch switched to, and so on.
        self.branches: dict[str, str] = {}
        self.fresh_repos: set[str] = set()
        self.git_settings: dict[str, str] = {}

    @property
    def over_budget(self) -> bool:
        """Whether to stop unrolling loops and following scripts."""
        return (
            self.steps > limits.MAX_FOLLOWED_COMMANDS
            or len(self.trees) > limits.MAX_FOLLOWED_PARSES
        )

    def spend(self, characters: int) -> None:
        self.expanded += characters
        if self.expanded > limits.MAX_EXPANDED_CHARACTERS:
            raise limits.past_limit("variables, loops or wildcards that expand to too much text")

    def mark_incomplete(self) -> None:
        self.script.complete = False

    def bounded(self, items: list[str]) -> Iterator[str]:
        """The items of a loop. When there are too many, one item stands for the rest."""
        for number, item in enumerate(items):
            if number and (self.over_budget or number >= limits.MAX_NAMES):
                self.mark_incomplete()
                yield from self._summarized(items[number:])
                return
            yield item

    def _summarized(self, items: list[str]) -> Iterator[str]:
        """A few names that stand for exactly the same files as many do."""
        yield from list(dict.fromkeys(item for item in items if not known(item)))[:_MAX_UNKNOWN]
        # Names that start in different places share no folder.
        by_start: dict[str, list[str]] = {}
        for path in dict.fromkeys(map(os.path.normpath, filter(known, items))):
            if os.path.basename(path) in ("", ".", "..") or path == self.env.get("HOME"):
                yield path  # too much is at stake for it to pass as a part of some folder
                continue
            start = path[: len(path) - len(re.sub(r"^(?:/|\.\./)+", "", path))]
            by_start.setdefault(start, []).append(path)
        for paths in by_start.values():
            folder = os.path.commonpath([os.path.dirname(path) for path in paths])
            names = frozenset(path[len(folder) :].lstrip("/") for path in paths)
            yield self.selection(folder or ".", "…", Reach(names=names))

    def unknown_from(self, source: str, reads: list[Access], *, filled: bool = False) -> str:
        value = unknown_text(source, filled=filled)
        if reads:
            carried = (*self.carried.get(value, ()), *reads)
            self.carried[value] = list({id(access): access for access in carried}.values())
        return value

    def reads_in(self, texts: Iterable[str]) -> list[Access]:
        if not self.carried:
            return []
        found = (self.carried.get(value, ()) for text in texts for value in unknowns_in(text))
        return list({id(access): access for reads in found for access in reads}.values())

    def selection(self, folder: str, label: str, reach: Reach) -> str:
        """A name that stands for those files below `folder` that can't be listed."""
        value = unknown_text(label, filled=True, serial=len(self.selections) + 1)
        self.selections[value] = reach
        return os.path.join(folder, value)


class Interpreter(Struct):
    """The ways to run nested code."""

    invoke: Callable[[Scope, list[str], dict[str, str]], Output]
    run_bash: Callable[[Scope, str], Output]
    run_powershell: Callable[[Scope, str], Output]


class Scope:
    """One shell process."""

    def __init__(self, analysis: Analysis, interpreter: Interpreter, cwd: str | None) -> None:
        self.interpreter = interpreter
        self.analysis, self.cwd = analysis, cwd
        self.source = ""
        # Every variable is an array, as in bash.
        self.variables: dict[str, list[str]] = {}
        self.exported: frozenset[str] = frozenset()
        self.functions: dict[str, tuple[Node, str]] = {}
        self.calling: tuple[str, ...] = ()
        self.shadowed: dict[str, list[str] | None] = {}
        self.arguments: list[str] | None = None
        self.name = unknown_text("$0", filled=True)
        self.folders: tuple[str | None, ...] = ()
        self.stdin: Output | None = None
        self.via: tuple[str, ...] = ()
        self.piped_from: tuple[str, ...] = ()
        # Paths that a test such as `[ ! -f x ]` has shown not to exist on this branch.
        self.absent: frozenset[str] = frozenset()
        # In a container: its working folder, and the folders of ours that it sees, by its names.
        self.remote_cwd = ""
        self.mounts: dict[str, str] = {}
        # After `cd "$DIR"`: where the shell is if the variable is empty.
        self.cwd_if_empty: str | None = None
        # After a `cd` that must fail: where the shell really still is.
        self.cwd_after_failed_cd: str | None = None
        self.background = self.remote = self.exited = self.errexit = self.dotglob = False
        # The texts of the script files that are being walked.
        self.following: tuple[str, ...] = ()
        self.in_file = self.traces = False
        self.zsh = "zsh" in (analysis.env.get("CLAUDE_CODE_SHELL") or analysis.env.get("SHELL", ""))

    @property
    def may_be_zsh(self) -> bool:
        """Whether a form that is only of use in zsh is read so. The tool's shell is a guess."""
        return self.zsh or not self.via

    def invoke(self, argv: list[str], env: dict[str, str]) -> Output:
        return self.interpreter.invoke(self, argv, env)

    def run_code(self, text: str) -> Output:
        try:
            return self.interpreter.run_bash(self, text)
        except InvalidSyntax:
            if known(text) and not self.remote and not self.in_file:
                raise
            self.analysis.mark_incomplete()
            return opaque()

    def run_powershell(self, text: str) -> Output:
        return self.interpreter.run_powershell(self, text)

    def fork(self) -> Scope:
        twin = Scope.__new__(Scope)
        twin.__dict__.update(self.__dict__)
        twin.variables, twin.functions = dict(self.variables), dict(self.functions)
        return twin

    def child(self, program: str, env: Mapping[str, str]) -> Scope:
        """The shell of a program that this one starts."""
        child = self.fork()
        child.variables = {name: [value] for name, value in env.items()}
        child.exported = frozenset(env)
        child.functions, child.arguments, child.folders = {}, None, ()
        child.errexit = child.dotglob = child.exited = child.zsh = False
        child.via = (*self.via, program)
        return child

    def merge(self, other: Scope) -> None:
        """Keep what holds whichever of the two branches was taken."""
        if self.exited and not other.exited:
            self.__dict__.update(other.__dict__)
        elif not other.exited:
            for name in self.variables.keys() | other.variables.keys():
                ours, theirs = self.variables.get(name), other.variables.get(name)
                if ours != theirs:
                    reads = self.analysis.reads_in((ours or []) + (theirs or []))
                    filled = bool(ours and theirs and all(map(_filled, ours + theirs)))
                    self.variables[name] = [
                        self.analysis.unknown_from(f"${name}", reads, filled=filled)
                    ]
            self.cwd = self.cwd if self.cwd == other.cwd else None
            self.arguments = self.arguments if self.arguments == other.arguments else None
            self.functions |= other.functions
            self.exported |= other.exported
            self.absent &= other.absent

    def get(self, name: str) -> list[str] | None:
        """None if the text does not set it and the environment does not tell."""
        if name in self.variables:
            return self.variables[name]
        if self.remote:
            return None
        if name == "PWD":
            return None if self.cwd is None else [self.cwd]
        value = self.analysis.env.get(name)
        # Only paths are taken from the environment, so that no token ends up in a log.
        if value and name != "OLDPWD" and (value[0] == "/" or name in ("USER", "LOGNAME")):
            return [value]
        return ["/tmp"] if name == "TMPDIR" and value is None else None

    def steered_by(self, name: str) -> bool:
        """Whether setting it can change what programs do. They see all that we inherited."""
        return affects_programs(name) or (name != "_" and name in self.analysis.env)

    def set(self, name: str, *values: str) -> None:
        if self.steered_by(name) or any(map(hides_code, values)):
            self.analysis.mark_incomplete()
        self.variables[name] = list(values)

    def environment(self) -> dict[str, str]:
        """The variables that the text itself has exported."""
        names = sorted(self.exported)
        return {name: "".join(self.variables[name][:1]) for name in names if name in self.variables}

    @property
    def home(self) -> str:
        return (self.get("HOME") or [unknown_text("~", filled=True)])[0]

    def absolute(self, path: str) -> str:
        """`path` from the root, or from a hole if its start can't be known."""
        if starts_unknown(path):
            return path
        return from_folder(self.cwd or unknown_text("$PWD", filled=True), path)

    def folder(self, path: str) -> str | None:
        """The cwd after a change to `path`."""
        path = self.absolute(path)
        return os.path.normpath(path) if known(path) and not self.remote else None


def _filled(value: str) -> bool:
    return bool(value) and known(value)
