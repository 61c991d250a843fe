"""Pairs the policies in force with a call's events, in the order of evaluation."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from cpo_plugin.engine.prefilter import Prefilter
from cpo_plugin.engine.round import Round
from cpo_plugin.events.model import Event
from cpo_plugin.language.model import Policy, Rulebook


class Planned(NamedTuple):
    """One policy to try on one event."""

    policy: Policy
    event: Event
    # Whether the prefilter ruled the pair out. Only a dry run keeps those, to say why they miss.
    left_out: bool


def plan(round: Round) -> list[Planned]:
    """Pair policies with events. A dry run goes through the same prefilter as a hook."""
    rules = round.rules
    # By a policy's rank, which is its index in the rulebook.
    steps: dict[int, list[Planned]] = {}
    for event in round.call.events:
        prefilter = rules.derived(_prefilters)(event.name)
        candidates = set(prefilter.candidates(round, event))
        if round.context.live:
            ranks = candidates
        else:
            ranks = {rank for rank, _ in _policies_on(rules, event.name)}
        for rank in ranks:
            step = Planned(rules.policies[rank], event, rank not in candidates)
            steps.setdefault(rank, []).append(step)
    return [step for rank in sorted(steps) for step in steps[rank]]


def _prefilters(rules: Rulebook) -> Callable[[str], Prefilter]:
    """Return a function that gives the prefilter for a kind of event, and builds each once."""
    return cache(lambda event_name: Prefilter(_policies_on(rules, event_name)))


def _policies_on(rules: Rulebook, event_name: str) -> Iterator[tuple[int, Policy]]:
    """Yield each policy that listens to this kind of event, after its rank."""
    for rank, policy in enumerate(rules.policies):
        if event_name in policy.events:
            yield rank, policy
