"""Ruling most policies out at a glance, so that a thousand cost little more than ten.

A set of policies is an int with one bit for each. The screen may let through a policy that won't
match, but never holds back one that would. Whether an untrusted policy gets through must not
depend on a value that is kept from it, or each of its guesses at a secret would get an answer.
"""

import contextlib
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.private_files import PrivateFiles
from cpo_plugin.engine.untrusted import may_be_kept_back, secrets_of_scripts
from cpo_plugin.events.call import Call
from cpo_plugin.events.model import Event
from cpo_plugin.policy.globs import literal_prefix
from cpo_plugin.policy.model import Policy, Test
from cpo_plugin.policy.operators import leaves, listed
from cpo_plugin.policy.path_matching import NAME_VALUES
from cpo_plugin.policy.values import Subject
from cpo_plugin.policy.values.registry import PARSES
from cpo_plugin.shell.model import Command
from cpo_plugin.system.clock import Clock, OutOfTime
from cpo_plugin.system.spelling import fold

# A regex slower than this is left to its own step, whose timeout can name it.
_SEARCH_SECONDS = 0.1


class Screen:
    """For the policies on one event."""

    def __init__(self, ranked: Iterable[tuple[int, Policy]]) -> None:
        self.everyone = 0
        self.untrusted = 0
        # By value path: who needs each literal; under None, who needs any at all.
        self.literals: dict[str, dict[Any, int]] = {}
        self.searches: dict[str, list[tuple[int, Callable[[str], object]]]] = {}
        self.searchers = 0
        self.needles: dict[str, int] = {}
        self.path_bound = 0
        # Who names a place, which a folder's bounded listing may not get to.
        self.place_bound = 0
        for rank, policy in ranked:
            self._add(1 << rank, policy)

    def _add(self, bit: int, policy: Policy) -> None:
        self.everyone |= bit
        tests = [test for test in policy.when.members if isinstance(test, Test) and _is_plain(test)]
        if not policy.trusted:
            self.untrusted |= bit
            tests = [test for test in tests if not may_be_kept_back(test.path)]
        needed = dict(_needed_literals(policy, tests))
        for path, literals in needed.items():
            table = self.literals.setdefault(path, {})
            for literal in (None, *literals):
                table[literal] = table.get(literal, 0) | bit
        if policy.paths is not None:
            self.path_bound |= bit
            for glob in policy.paths:
                self.needles[glob.needle] = self.needles.get(glob.needle, 0) | bit
                if "/" in glob.pattern.rstrip("/") and literal_prefix(glob.pattern):
                    self.place_bound |= bit
        search = next((test for test in tests if test.operator in ("matches", "contains")), None)
        # Compiling is dear in a new process, so only for a policy that nothing else singles out.
        if search and policy.paths is None and "command.words" not in needed:
            self.searchers |= bit
            for text in listed(search.operand):
                regex = re.compile(text if search.operator == "matches" else re.escape(text))
                self.searches.setdefault(search.path, []).append((bit, regex.search))

    def passing(
        self,
        call: Call,
        event: Event,
        commands: Callable[[], list[Command]],
        context: RunContext,
        private: PrivateFiles,
    ) -> Iterator[int]:
        """The ranks of the policies that might match."""
        alive = self.everyone
        if self.path_bound:
            alive &= ~self.path_bound | self._near(call, event)
        # A script's secrets may turn up in any word or path that comes from it.
        unscreened = 0
        if self.untrusted and secrets_of_scripts(call, private):
            unscreened = self.untrusted
            alive &= ~unscreened
        # A folder's event also stands for the files in it, whose values differ.
        if not (event.access and event.access.recursive):
            whole = [Subject(call, event, None, context.given)]
            parts: list[Subject] = []

            def values(path: str) -> list[Any]:
                if path.startswith("command.") and not parts:
                    parts.extend(Subject(call, event, each, context.given) for each in commands())
                subjects = parts if path.startswith("command.") else whole
                return [
                    leaf
                    for subject in subjects
                    for leaf in leaves(subject.get(path))
                    if isinstance(leaf, str | int | float)
                ]

            for path, table in self.literals.items():
                if alive & table[None]:
                    alive &= ~table[None] | _union(table.get(value, 0) for value in values(path))
            if alive & self.searchers:
                alive &= ~self.searchers | self._found(
                    {path: values(path) for path in self.searches}, context.clock
                )
        alive |= unscreened
        while alive:
            lowest = alive & -alive
            alive ^= lowest
            yield lowest.bit_length() - 1

    def _near(self, call: Call, event: Event) -> int:
        access = event.access
        names = [event.path, event.alias, access.alias if access else None]
        if access and access.recursive and access.operation == "delete":
            return self.path_bound
        text = fold("/\n".join(filter(None, names)))
        near = _union([bits for needle, bits in self.needles.items() if needle in text])
        if not access or not access.recursive:
            return near
        inside = call.files_inside(event.seq, access)
        near |= _union([bits for needle, bits in self.needles.items() if inside.holds(needle)])
        return near | self.place_bound

    def _found(self, values: dict[str, list[Any]], clock: Clock) -> int:
        found, deadline = self.searchers, clock.deadline
        with contextlib.suppress(OutOfTime):
            clock.deadline = time.monotonic() + _SEARCH_SECONDS
            found = _union(
                [
                    bit
                    for path, searches in self.searches.items()
                    for text in values[path]
                    if isinstance(text, str)
                    for bit, search in searches
                    if search(text)
                ]
            )
            clock.deadline = math.inf
        clock.deadline = deadline
        return found


def _is_plain(test: Test) -> bool:
    # A path may match in another case, and a monorepo has a project for each policy.
    if test.path in NAME_VALUES or test.path == "session.project":
        return False
    is_ours = test.path == "command" or test.path.startswith(("data.", "command.", "session."))
    return is_ours and test.cost <= PARSES and not test.operand_path


def _needed_literals(policy: Policy, tests: list[Test]) -> Iterator[tuple[str, list[Any]]]:
    if policy.programs is not None:
        yield "command.program", policy.programs
    for test in tests:
        if test.operator in ("eq", "in"):
            yield test.path, listed(test.operand)
        elif test.operator == "is":
            forms = [form.split() for form in listed(test.operand)]
            if all(len(words) > 1 and "*" not in words[-1] for words in forms):
                yield "command.words", [words[-1] for words in forms]


def _union(sets: Iterable[int]) -> int:
    union = 0
    for bits in sets:
        union |= bits
    return union
