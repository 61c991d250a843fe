"""Whether a policy's `when` holds. Each condition is compiled once, into nested functions."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from cpo_plugin.engine.decision import Miss
from cpo_plugin.engine.step import OWN_ROOTS, Step
from cpo_plugin.events.fields import child
from cpo_plugin.language.model import Condition, Group, Test
from cpo_plugin.language.operators import OPERATORS, Check, listed
from cpo_plugin.language.path_matching import NAME_VALUES, passes_in_any_case
from cpo_plugin.language.values.earlier import (
    COMMIT_VALUES,
    is_decided_afterwards,
    judges_commits,
)
from cpo_plugin.system.text import MASK

Predicate = Callable[[Step], bool]

_LISTS_OF_LINES = (
    "data.added",
    "data.addedBlocks",
    "data.codeLines",
    "data.removed",
    "git.addedLines",
)


def holds(step: Step) -> bool:
    """Whether the step's policy matches its subject. If not, `step.miss` says why."""
    # Kept beside the policy's fields, where the cache on disk doesn't see it.
    compiled: dict[str, Predicate] = step.policy.__dict__
    if "holds" not in compiled:
        compiled["holds"] = _compile(step.policy.when)
    return compiled["holds"](step)


def _compile(condition: Condition, negated: bool = False) -> Predicate:
    if isinstance(condition, Test):
        return _unless_too_early(condition, _CompiledTest(condition).holds, negated)
    if condition.mode == "every":
        return _unless_too_early(condition, _every_item(condition), negated)
    negated ^= condition.mode == "not"
    members = [_compile(member, negated) for member in condition.members]
    if condition.mode == "all":
        return _all_of(members)
    if condition.mode == "any":
        return _any_of(members)
    return _negation(condition, _all_of(members))


def _unless_too_early(condition: Condition, predicate: Predicate, negated: bool) -> Predicate:
    """Keep a policy from firing for what a commit lacks, while the call may still supply it."""
    if not condition.path.startswith(COMMIT_VALUES):
        return predicate
    asks_for_absence = isinstance(condition, Group) or (
        condition.operand in (False, 0) or condition.operator in ("lt", "le")
    )
    if asks_for_absence == negated:
        return predicate

    def holds_for_sure(step: Step) -> bool:
        outcome = predicate(step)
        can_wait = judges_commits(step.policy) and condition.path not in step.subject.given
        if outcome != negated and can_wait and is_decided_afterwards(step.subject):
            return negated
        return outcome

    return holds_for_sure


def _all_of(members: list[Predicate]) -> Predicate:
    if len(members) == 1:
        return members[0]

    def all_hold(step: Step) -> bool:
        for member in members:  # noqa: SIM110 (a generator costs twice as much)
            if not member(step):
                return False
        return True

    return all_hold


def _any_of(members: list[Predicate]) -> Predicate:
    def any_holds(step: Step) -> bool:
        return any(member(step) for member in members)

    return any_holds


def _negation(group: Group, inner: Predicate) -> Predicate:
    def does_not_hold(step: Step) -> bool:
        if not inner(step):
            return True
        test = _first_test(group)
        seen = MASK if test.operator == "secret" else step.get(test.path)
        step.miss = Miss(group, seen)
        return False

    return does_not_hold


def _every_item(group: Group) -> Predicate:
    passes = _item_check(Group("all", group.members), group.path)

    def all_pass(step: Step) -> bool:
        value = step.get_whole(group.path)
        items = list(value.values()) if isinstance(value, dict) else listed(value)
        if value is not None and all(passes(step, item) for item in items):
            return True
        step.miss = Miss(group, MASK if _first_test(group).operator == "secret" else value)
        return False

    return all_pass


def _item_check(condition: Condition, list_path: str) -> Callable[[Step, Any], bool]:
    """Compile a condition on the list at `list_path` into one on a single item."""
    if isinstance(condition, Test):
        test = _CompiledTest(condition)
        keys = condition.path.removeprefix(list_path).split(".")[1:]
        return lambda step, item: test.passes(step, reduce(child, keys, item))
    if condition.mode == "every":
        keys = condition.path.removeprefix(list_path).split(".")[1:]
        inner = _item_check(Group("all", condition.members), condition.path)
        return lambda step, item: all(
            inner(step, each) for each in listed(reduce(child, keys, item))
        )
    members = [_item_check(member, list_path) for member in condition.members]
    combine = any if condition.mode == "any" else all
    negated = condition.mode == "not"
    return lambda step, item: combine(member(step, item) for member in members) != negated


def _first_test(condition: Condition) -> Test:
    while not isinstance(condition, Test):
        condition = condition.members[0]
    return condition


class _CompiledTest:
    """One test, with all that can be worked out before it meets a value."""

    def __init__(self, test: Test) -> None:
        self._test = test
        self._operator = OPERATORS[test.operator]
        self._if_unset = _value_if_unset(test)
        self._joins_lines = test.operator == "containsAll" and test.path in _LISTS_OF_LINES
        self._names_a_flag = test.path == "command.flags" and test.operator in ("eq", "in")
        # Built on first use, since a regex that is never tried need not be compiled.
        self._check: Check | None = None
        is_own = test.path.startswith(OWN_ROOTS)
        self._tests_for_secret = test.operator == "secret" and not is_own
        # Most values need nothing of what `Step.get` adds to the view, so skip it for speed.
        self._is_plain = not is_own and not test.path.startswith("git.")

    def holds(self, step: Step) -> bool:
        test = self._test
        subject = step.subject
        if self._tests_for_secret:
            value = step.get_for_secret_test(test.path)
        elif self._is_plain:
            value = step.view.get(test.path)
        else:
            value = step.get_whole(test.path)

        if self._joins_lines and isinstance(value, list):
            value = "\n".join(value)
        check = self._check or self._build_check(step)
        if check(self._if_unset if value is None else value, subject.call):
            return True
        if self._names_a_flag and subject.command and value:
            if check(subject.command.facts.flag_spellings(value), subject.call):
                return True
        elif test.path in NAME_VALUES:
            operand = step.get(test.operand_path) if test.operand_path else test.operand
            if passes_in_any_case(subject, test.operator, operand, value):
                return True

        if not step.round.context.live:  # only a dry run says why a policy missed
            step.miss = Miss(test, MASK if test.operator == "secret" else value)
        return False

    def passes(self, step: Step, value: Any) -> bool:
        """Whether this value passes, in the place of the one at the test's path."""
        check = self._check or self._build_check(step)
        return check(value, step.subject.call)

    def _build_check(self, step: Step) -> Check:
        """Build the check, and keep it unless its operand is another value, which can change."""
        if self._test.operand_path:
            return self._operator.check(step.get_whole(self._test.operand_path))
        self._check = self._operator.check(self._test.operand)
        return self._check


def _value_if_unset(test: Test) -> bool | int | None:
    """Return what state that was never written counts as: a flag is false, and a counter is 0."""
    if not test.path.startswith("state.") or test.operator == "exists":
        return None
    if test.operand is False:
        return False
    if OPERATORS[test.operator].on == "number" or test.operand == 0:
        return 0
    return None
