"""What shell text would do. Field names reach policies in camelCase."""

from collections.abc import Callable, Container, Iterable
from typing import ClassVar, Literal

from msgspec import Struct
from msgspec.structs import asdict

from cpo_plugin.paths import wildcards
from cpo_plugin.paths.pure import with_slashes
from cpo_plugin.programs.facts import NO_FACTS, Facts
from cpo_plugin.system.errors import CpoError

Dialect = Literal["bash", "powershell"]
Operation = Literal["create", "overwrite", "edit", "append", "delete"]
GitAction = Literal["stage", "unstage", "untrack", "commit", "stash", "unstash"]
# What a filter makes of a text.
Step = Callable[[str], str]

# Stands for the whole environment among the variables that a command prints.
EVERY_VARIABLE = "*"

_HELP_FLAGS = frozenset({"--help", "-help", "-WhatIf"})
# With one of these as its value, a flag such as `--dry-run` is off.
_TURNED_OFF = ("none", "false", "0")


class ShellError(CpoError):
    """The text can't be read as shell, or is past a limit."""


class AgentShell(Struct, kw_only=True, frozen=True):
    """How an agent's shell differs from the user's own. The agent's adapter says so."""

    # Its path or name, if the variable SHELL doesn't give it.
    program: str = ""
    # Set if `grep` may be a shell function that skips files. Given the arguments, the searched
    # folder and a file, it says whether that file is surely skipped.
    grep_skips: Callable[[list[str], str, str], bool] | None = None
    # A regex of the whole texts that the agent turns into a call of its own patch tool.
    intercepted_patches: str | None = None


class CommandFields(Struct, kw_only=True):
    """What policies see of a command. An unknown part keeps its source text, such as `$DIR`."""

    program: str
    # The program word as written, such as `./ls`.
    invoked: str = ""
    args: list[str] = []
    # The arguments that are neither flags nor their values.
    words: list[str] = []
    flags: list[str] = []
    # By flag: the values that it was given.
    values: dict[str, list[str]] = {}
    env: dict[str, str] = {}
    stdin: str | None = None
    piped_from: list[str] = []
    # The programs that start it, outermost first, such as `sudo` and `xargs`.
    via: list[str] = []
    in_script: bool = False
    cwd: str | None = None
    unknown: bool = False
    background: bool = False
    # The branch that earlier commands in the same text have switched to, if any.
    branch: str | None = None
    # It runs on another machine or in a container, so its paths are not ours.
    remote: bool = False
    # That machine or container, as the command that leads there names it.
    host: str | None = None


class Command(CommandFields, kw_only=True):
    """One program run, with what CPO itself needs to know of it."""

    seen_as: ClassVar = CommandFields

    # Places in `words` of those that may be a flag's value, since the program is not known.
    maybe_values: list[int] = []
    # What the tables say of it, and its words as they spell them.
    facts: Facts = NO_FACTS
    canonical_words: list[str] = []
    # Whether all that follows its first operand may be taken for a file.
    takes_files: bool = False
    # The nearest commands before it in a pipeline, and the nearest that must succeed for it to run.
    upstream: "tuple[Command, ...]" = ()
    after: "tuple[Command, ...]" = ()
    # Whether the whole text can succeed though this command fails.
    status_hidden: bool = False
    # For `bash x.sh a`: the same run, as `x.sh a`.
    script: "Command | None" = None
    # For a task runner: the commands of its recipes. Those are marked.
    recipe: "tuple[Command, ...]" = ()
    in_recipe: bool = False
    # What it prints, and what others have printed that is among its arguments.
    printout: "Printout | None" = None
    fed_by: "tuple[Printed, ...]" = ()
    # The variables whose values its message holds.
    message_variables: tuple[str, ...] = ()
    # The files whose content is piped or redirected into it.
    input_files: tuple[str, ...] = ()
    # What `docker run -e` and its like set for it, each as NAME=value.
    passed_variables: tuple[str, ...] = ()
    # The files of another machine that it replaces or edits. They give no Access.
    remote_overwrites: tuple[str, ...] = ()
    # For git: what earlier `git config`s and its own `-c`s set, in order. Keys are in lower case.
    git_settings: tuple[tuple[str, str], ...] = ()

    # Its words

    def operands(self) -> list[str]:
        """Return the words after its subcommand."""
        return self.canonical_words[self.facts.depth :]

    def other_spellings(self) -> list[list[str]]:
        """List the other ways to write its words."""
        spellings = self.facts.word_spellings(self.canonical_words)
        return [words for words in spellings if words != self.words]

    def begins_with(self, words: list[str], surely: bool = False) -> bool:
        """Whether the program and its leading words fit these globs.

        Unless `surely`, the other spellings count too, and a word that may be a flag's value is
        skipped, so that `tool --env prod deploy` begins with `tool deploy`. So is another task:
        `make build deploy` begins with `make deploy`.
        """
        if surely:
            return _begin_with([self.program, *self.words], words, [])
        skippable = range(len(self.words)) if self.facts.takes_tasks else self.maybe_values
        if _begin_with([self.program, *self.words], words, skippable):
            return True
        return any(_begin_with([self.program, *it], words, []) for it in self.other_spellings())

    def is_git(self, *words: str) -> bool:
        """Whether it is git, and its words begin with these."""
        return self.program == "git" and tuple(self.words[: len(words)]) == words

    # Its flags

    def has_flag(self, *flags: str) -> bool:
        """Whether it has any of these flags, as they are written."""
        return any(flag in self.flags for flag in flags)

    def long_names(self, flag: str) -> tuple[str, ...]:
        """Return the long flags that `flag` stands for here, or else the flag itself."""
        return self.facts.long_names(flag)

    def long_flags(self) -> set[str]:
        """Return its flags, under their long names."""
        return self.facts.in_long_form(self.flags)

    def flag_spellings(self) -> list[str]:
        """List its flags in every spelling."""
        return self.facts.flag_spellings(self.flags)

    def values_of(self, *flags: str) -> list[str] | None:
        """Return the values of these flags, in any spelling. None if there is none."""
        wanted = self.facts.in_long_form(flags)
        given = [flag for flag in self.values if wanted.intersection(self.long_names(flag))]
        if not given:
            return None
        return [value for flag in given for value in self.values[flag]]

    # What it changes

    def is_dry_run(self) -> bool:
        """Whether it only prints its help, its version or what it would do."""
        return self.rehearses() or self._only_describes_itself()

    def rehearses(self) -> bool:
        """Whether it has a flag with which, by its table, it only says what it would do."""
        if not self.facts.dry_run_flags:
            return False
        for flag in self.facts.dry_run_flags & self.own_flags():
            values = self.values_of(flag) or []
            if not any(value.lower() in _TURNED_OFF for value in values):
                return True
        return False

    def _only_describes_itself(self) -> bool:
        if self.takes_files:
            # BSD's programs take all that follows an operand for files: `rm a --help` deletes `a`.
            return self.args[:1] in (["--help"], ["--version"])
        flags = self.own_flags()
        if flags & (_HELP_FLAGS | self.facts.help_flags):
            return True
        if self.facts.help_words.intersection(self.words[-1:]):
            return True
        # With a value, as in `gem install x --version 2`, it picks a version.
        if "--version" in flags and self.flags[-1] == self.args[-1]:
            return "--version" in self.long_names(self.flags[-1])
        return False

    def own_flags(self) -> set[str]:
        """Return its long flags, less those that it only hands on, as `just build -n` does."""
        operands = self.operands()
        if not self.facts.passes_arguments or not operands or operands[0] not in self.args:
            return self.long_flags()
        before = self.args[: self.args.index(operands[0])]
        return self.facts.in_long_form(flag for flag in self.flags if flag in before)

    def only_reads(self) -> bool:
        """Whether it is known to change nothing, but for what a script that it is given does."""
        return self.facts.only_reads(self.flags, self.operands())

    def side_effect_flags(self) -> set[str]:
        """Return its flags that start a program, or write a file that no effect shows."""
        return self.facts.side_effect_flags.intersection([*self.flags, *self.args])

    def keeps_files(self) -> bool:
        """Whether it surely changes no working file, beyond the effects that are reported."""
        if "/" in with_slashes(self.invoked) or self.side_effect_flags():
            return False
        return self.facts.keeps_files or self.only_reads()


def _begin_with(words: list[str], globs: list[str], skippable: Container[int]) -> bool:
    """Whether a program and its words begin with these globs. `skippable` counts from the words."""
    matched = 0
    for place, word in enumerate(words, start=-1):
        wanted = globs[matched]
        if word == wanted or ("*" in wanted and wildcards.matches(wanted, word)):
            matched += 1
            if matched == len(globs):
                return True
        elif place not in skippable:
            return False
    return False


def hide_status(commands: list[Command]) -> None:
    """Note that a failure of these commands would not fail the text."""
    for command in commands:
        command.status_hidden = True
        if command.script:
            command.script.status_hidden = True


def with_scripts(commands: Iterable[Command]) -> list[Command]:
    """Return the commands, each followed by the script that it runs, if it runs one."""
    found = []
    for command in commands:
        found.append(command)
        if command.script:
            found.append(command.script)
    return found


def with_recipes(commands: Iterable[Command]) -> list[Command]:
    """Return the commands, each followed by those of its recipes."""
    found = []
    for command in commands:
        found.append(command)
        if command.recipe:
            found += with_recipes(command.recipe)
    return found


class Redirect(Struct, kw_only=True):
    """One redirection, such as `2> errors.log`."""

    op: str
    fd: int | None = None
    target: str


class Search(Struct, kw_only=True):
    """A search, which shows only the lines that match one of `patterns`."""

    patterns: list[str]
    syntax: Literal["basic", "extended", "fixed"] = "extended"
    ignore_case: bool = False
    # How many lines it shows before and after each match.
    before: int = 0
    after: int = 0


class Reach(Struct, kw_only=True):
    """Which files below a folder a recursive command gets to."""

    include: list[str] = []
    exclude: list[str] = []
    # Whether it gets to dotfiles, to files that git ignores, and to files that git does not track.
    hidden: bool = True
    ignored: bool = True
    untracked: bool = True
    # As in ripgrep: a file that `include` names is reached even if hidden or ignored.
    include_wins: bool = False
    # Given the searched folder and a file: whether the program's own rules skip that file.
    skips: Callable[[str, str], bool] | None = None
    # Only these, and what lies below them, as paths from the folder.
    names: frozenset[str] | None = None
    # A further test of an absolute path, such as a `find` expression.
    test: Callable[[str], bool] | None = None
    # Only the files that hold a match, as `grep -l` lists them. Too costly to try on a listing.
    containing: Search | None = None


def ripgrep_reach(globs: list[str], *, hidden: bool, ignored: bool) -> Reach:
    """Describe what ripgrep reaches with these globs, of which those with `!` exclude."""
    return Reach(
        include=[glob for glob in globs if not glob.startswith("!")],
        exclude=[glob[1:] for glob in globs if glob.startswith("!")],
        hidden=hidden,
        ignored=ignored,
        include_wins=True,
    )


class Access(Struct, kw_only=True):
    """A file that the text reads (`operation` is None) or changes."""

    # Absolute, with `..` and symlinks resolved. If `unknown`, those parts are left as written.
    path: str
    # The path before symlinks were resolved, if that differs.
    alias: str | None = None
    operation: Operation | None = None
    # The program or redirection that does it.
    via: str
    command: Command | None = None
    recursive: bool = False
    unknown: bool = False
    # The literal text written or appended, where the text itself says so.
    text: str | None = None
    # The content read reaches the command's output or leaves the machine.
    shown: bool = False
    # It is uploaded or posted.
    sent: bool = False
    # For each time that it is shown: the filters that it has passed through by then.
    views: list[tuple[Step, ...]] = []
    # For a write: the reads whose content goes into it.
    sources: "list[Access]" = []
    # For an edit: the filters that make the new text of the old, if they are known.
    edits: tuple[Step, ...] | None = None
    reach: Reach | None = None
    search: Search | None = None
    # Only some of the files below `path` are meant, and not the folder itself.
    partial: bool = False
    # Earlier commands in the same text made the file or copied it.
    expendable: bool = False
    moved_to: str | None = None
    # It is deleted so that nothing can bring it back, as `shred` does.
    shreds: bool = False
    # What an `unknown` path comes to if its variables are empty.
    if_empty: str | None = None

    def show(self, *, sent: bool = False) -> None:
        """Note that what was read reaches the agent, or with `sent`, another machine."""
        whole, steps = self.origin()
        whole.shown = True
        whole.sent |= sent
        whole.views.append(steps)

    def origin(self) -> "tuple[Access, tuple[Step, ...]]":
        """Return the read of the whole file, and the filters that have made this of it."""
        return self, ()

    def through(self, step: Step) -> "Access":
        """Return what stands for this read once it has passed through a filter."""
        whole, steps = self.origin()
        return Excerpt(**asdict(whole), whole=whole, steps=(*steps, step))


class Excerpt(Access, kw_only=True):
    """Stands among an output's reads for what filters have left of a file. It is no event."""

    whole: Access
    steps: tuple[Step, ...]

    def origin(self) -> tuple[Access, tuple[Step, ...]]:
        return self.whole, self.steps


class Printout(Struct):
    """What becomes of a command's own text."""

    # The environment variables whose values are in it.
    variables: list[str]
    # The searches that it has passed through, each with whether that was inverted.
    filters: list[tuple[Search, bool]] = []
    on_screen: bool = False


class Printed(Access, kw_only=True):
    """Stands among an output's reads for a command's own text. It is no file and no event."""

    printout: Printout

    def show(self, *, sent: bool = False) -> None:
        # One variable in a request is a key in use. The whole environment is a leak.
        if sent and EVERY_VARIABLE in self.printout.variables:
            self.printout.on_screen = True

    def through(self, step: Step) -> Access:
        return self


class Fetch(Struct, kw_only=True):
    """A URL that a command contacts."""

    url: str
    command: Command


class GitStep(Struct):
    """A command that stages work, or puts it where it can't be lost."""

    command: Command
    root: str
    action: GitAction
    # Absolute paths or patterns. With none, the whole tree.
    paths: list[str] = []
    untracked: bool = False
    # The commands that run only if it fails, as `b` does in `a || b`.
    fallbacks: list[Command] = []


class Script(Struct, kw_only=True):
    """All that one shell text would do."""

    commands: list[Command] = []
    redirects: list[Redirect] = []
    # In the order in which the shell would get to them.
    effects: list[Access | Fetch] = []
    # Those of the task runners' recipes.
    recipe_effects: list[Access | Fetch] = []
    git_steps: list[GitStep] = []
    # False if some code that would run could not be followed.
    complete: bool = True
