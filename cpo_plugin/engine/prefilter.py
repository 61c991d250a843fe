"""Rules most policies out by table look-ups, so that a thousand cost little more than ten.

The prefilter may keep a policy that won't match, but never drops one that would. Whether it keeps
an untrusted policy must not depend on a value that is withheld from that policy, or each of the
policy's guesses at a secret would get an answer.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.private_files import PrivateFiles
from cpo_plugin.engine.script_secrets import secrets_of_scripts
from cpo_plugin.engine.untrusted import may_be_kept_back
from cpo_plugin.events.call import Call
from cpo_plugin.events.model import Event
from cpo_plugin.policy.globs import literal_prefix
from cpo_plugin.policy.model import Glob, Policy, Test
from cpo_plugin.policy.operators import command_words, leaves, listed
from cpo_plugin.policy.path_matching import NAME_VALUES
from cpo_plugin.policy.values import Subject
from cpo_plugin.policy.values.registry import PARSES
from cpo_plugin.shell.model import Command, with_scripts
from cpo_plugin.system.clock import Clock, OutOfTime
from cpo_plugin.system.spelling import fold

# A regex slower than this is left to its own policy, whose timeout can name it.
_SEARCH_SECONDS = 0.1

# A set of policies, as an int in which each policy has the bit of its rank.
PolicySet = int
Scalar = str | int | float


class Prefilter:
    """Finds, among the policies on one kind of event, those that might match an event."""

    def __init__(self, ranked: Iterable[tuple[int, Policy]]) -> None:
        """Index the policies. Each comes after its rank, which is its index in the rulebook."""
        self._all: PolicySet = 0
        self._untrusted: PolicySet = 0
        self._by_path = _PathIndex()
        # By the dotted path of the value that is tested.
        self._by_literal: dict[str, _LiteralIndex] = {}
        self._by_regex = _RegexIndex()
        for rank, policy in ranked:
            self._add(1 << rank, policy)

    def candidates(
        self,
        call: Call,
        event: Event,
        commands: Callable[[], list[Command]],
        context: RunContext,
        private: PrivateFiles,
    ) -> Iterator[int]:
        """Yield the ranks of the policies that might match. `commands` is called only if needed."""
        remaining = self._all & ~self._by_path.ruled_out(call, event)

        # A script's secrets may turn up in any word or path, so don't test those for the untrusted.
        exempt: PolicySet = 0
        if self._untrusted and secrets_of_scripts(call, private):
            exempt = self._untrusted
            remaining &= ~exempt

        # A folder's event also stands for the files in it, whose values differ.
        is_recursive = event.access is not None and event.access.recursive
        if not is_recursive:
            values = _Values(call, event, commands, context.given)
            remaining = self._narrow_by_values(remaining, values, context.clock)
        return _ranks(remaining | exempt)

    def _narrow_by_values(self, remaining: PolicySet, values: "_Values", clock: Clock) -> PolicySet:
        """Apply the indexes of values. A value is worked out only if a policy still needs it."""
        for path, index in self._by_literal.items():
            if remaining & index.members:
                remaining &= ~index.ruled_out(values.at(path))
        if remaining & self._by_regex.members:
            remaining &= ~self._by_regex.ruled_out(remaining, values, clock)
        return remaining

    def _add(self, bit: PolicySet, policy: Policy) -> None:
        self._all |= bit
        if not policy.trusted:
            self._untrusted |= bit
        if policy.paths is not None:
            self._by_path.add(bit, policy.paths)

        tests = _indexable_tests(policy)
        required = _required_literals(policy, tests)
        for path, literals in required.items():
            self._by_literal.setdefault(path, _LiteralIndex()).add(bit, literals)

        # Compiling is slow in a new process, so do it only for a policy that nothing else narrows.
        searches = [test for test in tests if test.operator in ("matches", "contains")]
        if searches and policy.paths is None and "command.words" not in required:
            self._by_regex.add(bit, searches[0])


class _Values:
    """The values of one event. A value of `command` is taken from all its commands together."""

    def __init__(
        self, call: Call, event: Event, commands: Callable[[], list[Command]], given: dict[str, Any]
    ) -> None:
        self._call = call
        self._event = event
        self._commands = commands
        self._given = given
        self._event_subjects = [Subject(call, event, None, given)]
        self._command_subjects: list[Subject] | None = None

    def at(self, path: str) -> list[Scalar]:
        """List the texts, numbers and booleans at a dotted path, with lists flattened."""
        scalars = []
        for subject in self._subjects_for(path):
            for leaf in leaves(subject.get(path)):
                if isinstance(leaf, Scalar):
                    scalars.append(leaf)
        return scalars

    def _subjects_for(self, path: str) -> list[Subject]:
        if not path.startswith("command."):
            return self._event_subjects
        if self._command_subjects is None:
            self._command_subjects = [
                Subject(self._call, self._event, command, self._given)
                for command in with_scripts(self._commands())
            ]
        return self._command_subjects


class _PathIndex:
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
            if "/" in glob.pattern.rstrip("/") and literal_prefix(glob.pattern):
                self._naming_a_place |= bit

    def ruled_out(self, call: Call, event: Event) -> PolicySet:
        """Return the members that can match neither the event's path nor a file inside it."""
        if not self._members:
            return 0
        access = event.access
        if access and access.recursive and access.operation == "delete":
            return 0

        names = [event.path, event.alias]
        if access:
            names.append(access.alias)
        text = fold("/\n".join(name for name in names if name))
        kept = _union([policies for needle, policies in self._by_needle.items() if needle in text])

        if access and access.recursive:
            kept |= self._naming_a_place
            inside = call.files_inside(event.seq, access)
            for needle, policies in self._by_needle.items():
                if inside.holds(needle):
                    kept |= policies
        return self._members & ~kept


class _LiteralIndex:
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


class _RegexIndex:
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

    def ruled_out(self, remaining: PolicySet, values: _Values, clock: Clock) -> PolicySet:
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


def _indexable_tests(policy: Policy) -> list[Test]:
    """List the tests that must each hold for the policy to match, and that an index can apply."""
    tests = [member for member in policy.when.members if isinstance(member, Test)]
    if not policy.trusted:
        tests = [test for test in tests if not may_be_kept_back(test.path)]
    return [test for test in tests if _is_indexable(test)]


def _is_indexable(test: Test) -> bool:
    """Whether a test compares a cheap value, the same for every policy, with a fixed operand."""
    if test.operand_path or test.cost > PARSES:
        return False
    # A path may match in another case, and a monorepo has a project for each policy.
    if test.path in NAME_VALUES or test.path == "session.project":
        return False
    return test.path == "command" or test.path.startswith(("data.", "command.", "session."))


def _required_literals(policy: Policy, tests: list[Test]) -> dict[str, list[Any]]:
    """Return, by dotted path, literals of which the value must equal one for a match."""
    required: dict[str, list[Any]] = {}
    if policy.programs is not None:
        required["command.program"] = policy.programs
    for test in tests:
        if test.operator in ("eq", "in"):
            required[test.path] = listed(test.operand)
        elif test.operator == "is" and test.path == "command":
            # For "git push", the command's words must include "push".
            forms = [command_words(form) for form in listed(test.operand)]
            if all(len(words) > 1 and "*" not in words[-1] for words in forms):
                required["command.words"] = [words[-1] for words in forms]
    return required


def _union(sets: Iterable[PolicySet]) -> PolicySet:
    union = 0
    for policies in sets:
        union |= policies
    return union


def _ranks(policies: PolicySet) -> Iterator[int]:
    """Yield the rank of each policy in a set, lowest first."""
    while policies:
        lowest_bit = policies & -policies
        policies ^= lowest_bit
        yield lowest_bit.bit_length() - 1
