"""The tables of the prefilter. Each rules policies out by one thing that they require."""

import re
from collections.abc import Collection, Iterable
from functools import cache, cached_property

from cpo_plugin.engine.round import Round
from cpo_plugin.engine.subjects import commands_of
from cpo_plugin.events.call import Call
from cpo_plugin.events.model import Event
from cpo_plugin.language.model import Glob, Test
from cpo_plugin.language.operators import leaves, listed
from cpo_plugin.paths import gitignore, wildcards
from cpo_plugin.paths.gitignore import literal_prefix
from cpo_plugin.paths.spelling import fold
from cpo_plugin.shell.model import Command, with_scripts
from cpo_plugin.system.clock import Clock, OutOfTime

# A regex slower than this is left to its own policy, whose timeout can name it.
_SEARCH_SECONDS = 0.1

# A set of policies, as an int in which each policy has the bit of its rank.
PolicySet = int
Scalar = str | int | float


class Values:
    """The values of one event. A value of `command` is taken from all its commands together."""

    def __init__(self, round: Round, event: Event) -> None:
        self._round = round
        self._event = event

    @cached_property
    def _commands(self) -> list[Command]:
        return with_scripts(commands_of(self._round.call, self._event))

    def at(self, path: str) -> list[Scalar]:
        """List the texts, numbers and booleans at a dotted path, with lists flattened."""
        scalars = []
        for command in self._commands if path.startswith("command.") else [self._event.command]:
            for leaf in leaves(self._round.subject(self._event, command).get(path)):
                if isinstance(leaf, Scalar):
                    scalars.append(leaf)
        if path == "command.flags":
            for command in self._commands:
                scalars += command.flag_spellings()
        return scalars

    def words_in_any_spelling(self) -> set[Scalar]:
        """Collect each word that a pattern could find in the event's commands."""
        words = set(self.at("command.words"))
        for command in self._commands:
            words.update(*command.other_spellings())
        return words


class PathIndex:
    """The policies with `paths`, by a text that each path that they match must contain."""

    def __init__(self) -> None:
        self._members: PolicySet = 0
        self._by_needle: dict[str, PolicySet] = {}
        # Those that name a fixed place, which the bounded listing of a folder may not get to.
        self._naming_a_place: PolicySet = 0

    def add(self, bit: PolicySet, globs: list[Glob]) -> None:
        """Index a policy by its `paths`."""
        self._members |= bit
        for glob in globs:
            self._by_needle[glob.needle] = self._by_needle.get(glob.needle, 0) | bit
            if gitignore.is_anchored(glob.pattern) and literal_prefix(glob.pattern):
                self._naming_a_place |= bit

    def ruled_out(self, call: Call, event: Event) -> PolicySet:
        """Return the members that can match neither the event's path nor a file inside it."""
        if not self._members:
            return 0
        access = event.access
        if access and access.recursive and access.operation == "delete":
            return 0

        text = fold("/\n".join(name for name in (event.path, event.alias) if name))
        kept = _union([policies for needle, policies in self._by_needle.items() if needle in text])

        if access and access.recursive:
            kept |= self._naming_a_place
            inside = call.files_inside(event.seq, access)
            for needle, policies in self._by_needle.items():
                if inside.holds(needle):
                    kept |= policies
        return self._members & ~kept


class LiteralIndex:
    """The policies that need one value to equal a literal, by each literal that they accept."""

    def __init__(self) -> None:
        self.members: PolicySet = 0
        self._by_literal: dict[Scalar, PolicySet] = {}

    def add(self, bit: PolicySet, literals: list[Scalar]) -> None:
        """Index a policy by the literals that it accepts."""
        self.members |= bit
        for literal in literals:
            self._by_literal[literal] = self._by_literal.get(literal, 0) | bit

    def ruled_out(self, values: list[Scalar]) -> PolicySet:
        """Return the members that accept none of these values."""
        kept = _union(self._by_literal.get(value, 0) for value in values)
        return self.members & ~kept


class ProgramIndex:
    """The policies that need a command to begin in one of some ways."""

    def __init__(self) -> None:
        self.members: PolicySet = 0
        # By a word that the command must have, or "": each program or glob that goes with it.
        self._by_word: dict[Scalar, dict[str, PolicySet]] = {}

    def add(self, bit: PolicySet, starts: list[tuple[str, str]]) -> None:
        """Index a policy by what `facts.required_starts` gives."""
        self.members |= bit
        for program, word in starts:
            programs = self._by_word.setdefault(word, {})
            programs[program] = programs.get(program, 0) | bit

    def ruled_out(self, values: Values) -> PolicySet:
        """Return the members that none of the event's commands can satisfy."""
        programs = {str(program) for program in values.at("command.program")}
        kept = 0
        for word in {"", *values.words_in_any_spelling()}:
            for wanted, policies in self._by_word.get(word, {}).items():
                if _names_one_of(wanted, programs):
                    kept |= policies
        return self.members & ~kept


class RegexIndex:
    """The policies that need a regex, or a piece of text, to be found in a value."""

    def __init__(self) -> None:
        self.members: PolicySet = 0
        # By the value's dotted path: each regex, after the policy that it is for.
        self._regexes: dict[str, list[tuple[PolicySet, str]]] = {}
        # Compiling is slow in a new process, so it waits until nothing else rules a policy out.
        self._compiled = cache(re.compile)

    def add(self, bit: PolicySet, test: Test) -> None:
        """Index a policy by one of its `matches` or `contains` tests."""
        self.members |= bit
        for operand in listed(test.operand):
            pattern = operand if test.operator == "matches" else re.escape(operand)
            self._regexes.setdefault(test.path, []).append((bit, pattern))

    def ruled_out(self, remaining: PolicySet, values: Values, clock: Clock) -> PolicySet:
        """Return the members whose regexes find nothing. If searching is slow, return none."""
        searches = []
        for path, entries in self._regexes.items():
            regexes = [(bit, self._compiled(text)) for bit, text in entries if bit & remaining]
            if regexes:
                searches += [(text, regexes) for text in values.at(path) if isinstance(text, str)]
        kept = 0
        try:
            with clock.limit(_SEARCH_SECONDS):
                for text, regexes in searches:
                    kept |= _union([bit for bit, regex in regexes if regex.search(text)])
        except OutOfTime:
            return 0
        return self.members & ~kept


def _union(sets: Iterable[PolicySet]) -> PolicySet:
    union = 0
    for policies in sets:
        union |= policies
    return union


def _names_one_of(wanted: str, programs: Collection[str]) -> bool:
    if wanted in programs:
        return True
    return "*" in wanted and any(wildcards.matches(wanted, name) for name in programs)
