"""Rules most policies out by table look-ups, so that a thousand cost little more than ten.

The prefilter may keep a policy that won't match, but never drops one that would. Whether it keeps
an untrusted policy must not depend on a value that is withheld from that policy, or each of the
policy's guesses at a secret would get an answer.
"""

from collections.abc import Iterable, Iterator

from cpo_plugin.engine.prefilter_indexes import (
    LiteralIndex,
    PathIndex,
    PolicySet,
    ProgramIndex,
    RegexIndex,
    Values,
)
from cpo_plugin.engine.round import Round
from cpo_plugin.engine.untrusted.view import may_be_held_back
from cpo_plugin.events.model import Event
from cpo_plugin.language.model import Policy, Test
from cpo_plugin.language.operators import listed
from cpo_plugin.language.path_matching import NAME_VALUES
from cpo_plugin.language.values.registry import PARSES
from cpo_plugin.system.clock import Clock


class Prefilter:
    """Finds, among the policies on one kind of event, those that might match an event."""

    def __init__(self, ranked: Iterable[tuple[int, Policy]]) -> None:
        """Index the policies. Each comes after its rank, which is its index in the rulebook."""
        self._all: PolicySet = 0
        self._untrusted: PolicySet = 0
        self._by_path = PathIndex()
        self._by_program = ProgramIndex()
        # By the dotted path of the value that is tested.
        self._by_literal: dict[str, LiteralIndex] = {}
        self._by_regex = RegexIndex()
        for rank, policy in ranked:
            self._add(1 << rank, policy)

    def candidates(self, round: Round, event: Event) -> Iterator[int]:
        """Yield the ranks of the policies that might match."""
        remaining = self._all & ~self._by_path.ruled_out(round.call, event)

        # A script's secrets may turn up in any word or path, so don't test those for the untrusted.
        exempt: PolicySet = 0
        if self._untrusted and round.private_files.script_secrets:
            exempt = self._untrusted
            remaining &= ~exempt

        # A folder's event also stands for the files in it, whose values differ.
        is_recursive = event.access is not None and event.access.recursive
        if not is_recursive:
            remaining = self._narrow_by_values(remaining, Values(round, event), round.context.clock)
        return _ranks(remaining | exempt)

    def _narrow_by_values(self, remaining: PolicySet, values: Values, clock: Clock) -> PolicySet:
        """Apply the indexes of values. A value is worked out only if a policy still needs it."""
        if remaining & self._by_program.members:
            remaining &= ~self._by_program.ruled_out(values)
        for path, index in self._by_literal.items():
            if remaining & index.members:
                remaining &= ~index.ruled_out(values.at(path))
        if remaining & self._by_regex.members:
            remaining &= ~self._by_regex.ruled_out(remaining, values, clock)
        return remaining

    def _add(self, bit: PolicySet, policy: Policy) -> None:
        self._all |= bit
        tests = _indexable_tests(policy)
        if not policy.trusted:
            self._untrusted |= bit
            tests = [test for test in tests if not may_be_held_back(test.path)]

        if policy.paths is not None:
            self._by_path.add(bit, policy.paths)

        if policy.starts is not None:
            self._by_program.add(bit, policy.starts)

        for test in tests:
            if test.operator in ("eq", "in"):
                index = self._by_literal.setdefault(test.path, LiteralIndex())
                index.add(bit, listed(test.operand))

        # Compiling is slow in a new process, so do it only for a policy that nothing else narrows.
        searches = [test for test in tests if test.operator in ("matches", "contains")]
        needs_a_word = policy.starts is not None and all(word for _, word in policy.starts)
        if searches and policy.paths is None and not needs_a_word:
            self._by_regex.add(bit, searches[0])


def _indexable_tests(policy: Policy) -> list[Test]:
    """List the tests that must each hold for the policy to match, and that an index can apply."""
    tests = [member for member in policy.when.members if isinstance(member, Test)]
    return [test for test in tests if _is_indexable(test)]


def _is_indexable(test: Test) -> bool:
    """Whether a test compares a cheap value, the same for every policy, with a fixed operand."""
    if test.operand_path or test.cost > PARSES:
        return False
    # A path may match in another case, and a monorepo has a project for each policy.
    if test.path in NAME_VALUES or test.path == "session.project":
        return False
    return test.path.startswith(("data.", "command.", "session."))


def _ranks(policies: PolicySet) -> Iterator[int]:
    """Yield the rank of each policy in a set, lowest first."""
    while policies:
        lowest_bit = policies & -policies
        policies ^= lowest_bit
        yield lowest_bit.bit_length() - 1
