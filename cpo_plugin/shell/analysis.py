"""The state that all the shells of one text share."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct, field

from cpo_plugin.git.repo import Repos
from cpo_plugin.paths.pure import (
    common_folder,
    from_root,
    is_windows,
    join,
    normalize,
    plain,
    with_slashes,
)
from cpo_plugin.programs.lookup import Programs
from cpo_plugin.shell import limits
from cpo_plugin.shell.disk import Disk
from cpo_plugin.shell.model import Access, AgentShell, Dialect, Reach, Script
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import known, unknown_text, unknowns_in

_MAX_UNKNOWN_ITEMS = 20
# What a word costs beyond its characters.
_COST_PER_WORD = 40


class Tree(Struct):
    """Parsed statements, and the text that their positions refer to."""

    source: str
    statements: list[Node]


class Analysis(Struct, eq=False):
    """The script that is being built, the disk as it would be by now, and the budgets."""

    env: Mapping[str, str]
    repos: Repos
    programs: Programs
    dialect: Dialect
    agent_shell: AgentShell
    # The whole text that is analysed.
    text: str
    script: Script = field(default_factory=Script)
    disk: Disk = field(default_factory=Disk)
    # By text: all that has been parsed.
    trees: dict[str, Tree] = {}

    parses: int = 0
    depth: int = 0
    recipe_depth: int = 0
    # Whether a limit has kept a task runner's recipes from being followed to their end.
    recipes_are_cut: bool = False
    steps: int = 0
    expanded_characters: int = 0
    entries_left: int = limits.MAX_ENTRIES * 4

    # By unknown: the files whose content it holds.
    carried: dict[str, list[Access]] = {}
    # By unknown: the files that it stands for. See `selection`.
    selections: dict[str, Reach] = {}
    # By folder: the paths that its `*` expanded to.
    star_matches: dict[str, set[str]] = {}
    # By the path of a process substitution: what it prints.
    pipes: dict[str, Output] = {}

    # By checkout: the branch that the text has switched to.
    branches: dict[str, str] = {}
    # The repositories that the text itself has made.
    fresh_repos: set[str] = set()
    # By machine, where None is this one: what the text has set with `git config`.
    git_settings: dict[str | None, list[tuple[str, str]]] = {}

    @property
    def over_budget(self) -> bool:
        """Whether to stop unrolling loops and following scripts."""
        return self.steps > limits.MAX_FOLLOWED_COMMANDS or self.parses > limits.MAX_FOLLOWED_PARSES

    def spend(self, characters: int) -> None:
        """Count expanded text, and refuse the command once there is too much."""
        self.expanded_characters += characters
        if self.expanded_characters > limits.MAX_EXPANDED_CHARACTERS:
            raise limits.past_limit("variables, loops or wildcards that expand to too much text")

    def spend_on_words(self, words: list[str]) -> None:
        """Count these words as expanded text."""
        self.spend(sum(map(len, words)) + _COST_PER_WORD * len(words))

    def mark_incomplete(self) -> None:
        """Note that some code that would run could not be followed."""
        self.script.complete = False

    def cuts_recipes(self, is_past_limit: bool = True) -> bool:
        """Note and return whether a limit keeps some of a runner's recipes from being followed."""
        if is_past_limit:
            self.recipes_are_cut = True
            self.mark_incomplete()
        return is_past_limit

    def bounded(self, items: list[str]) -> Iterator[str]:
        """Yield the items of a loop. Once there are too many, a few stand for the rest."""
        for number, item in enumerate(items):
            if number > 0 and (self.over_budget or number >= limits.MAX_NAMES):
                self.mark_incomplete()
                yield from self._summarize(items[number:])
                return
            yield item

    @property
    def home(self) -> str:
        """The home folder that the environment names, or "" if it names none."""
        named = self.env.get("HOME", "")
        if is_windows():
            return with_slashes(plain(named or self.env.get("USERPROFILE", "")))
        return named

    def _summarize(self, items: list[str]) -> Iterator[str]:
        """Yield a few names that stand for exactly the same files as many do."""
        unknown_items = dict.fromkeys(item for item in items if not known(item))
        yield from list(unknown_items)[:_MAX_UNKNOWN_ITEMS]
        known_paths = dict.fromkeys(normalize(item) for item in items if known(item))
        # Paths that start in different places, such as `/` and `../`, share no folder.
        by_start: dict[str, list[str]] = {}
        for path in known_paths:
            if os.path.basename(path) in ("", ".", "..") or path == self.home:
                yield path  # a root, a parent or the home folder is always judged by itself
                continue
            rest = re.sub(r"^(?:\.\./)+", "", from_root(path).lstrip("/"))
            by_start.setdefault(path.removesuffix(rest), []).append(path)
        for paths in by_start.values():
            folder = common_folder([os.path.dirname(path) for path in paths])
            names = frozenset(path[len(folder) :].lstrip("/") for path in paths)
            yield self.selection(folder or ".", "…", Reach(names=names))

    def unknown_from(self, source: str, reads: list[Access], *, filled: bool = False) -> str:
        """Make an unknown that holds the content of `reads`, so that printing it shows them."""
        value = unknown_text(source, filled=filled)
        if reads:
            self.carried[value] = distinct([*self.carried.get(value, ()), *reads])
        return value

    def reads_in(self, texts: Iterable[str]) -> list[Access]:
        """List the files whose content the unknowns in these texts hold."""
        if not self.carried:
            return []
        reads: list[Access] = []
        for text in texts:
            for unknown in unknowns_in(text):
                reads += self.carried.get(unknown, ())
        return distinct(reads)

    def selection(self, folder: str, label: str, reach: Reach) -> str:
        """Make one name that stands for files below `folder` which can't be listed."""
        value = unknown_text(label, filled=True, serial=len(self.selections) + 1)
        self.selections[value] = reach
        return join(folder, value)


def distinct(reads: Iterable[Access]) -> list[Access]:
    """List each of these objects once. Two reads that merely look alike both stay."""
    by_identity = {id(access): access for access in reads}
    return list(by_identity.values())
