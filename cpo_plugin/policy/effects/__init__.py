"""The effects of `then`. Each is declared, checked, run and merged in one module here.

To add one, subclass `Effect` in a new module and give it a place in `_IN_ORDER`.
"""

from collections.abc import Iterable
from typing import Any

from cpo_plugin.policy.effects import (
    notify,
    own,
    prompt_text,
    redact,
    rewrite,
    run,
    state,
    texts,
    verdicts,
)
from cpo_plugin.policy.effects.base import Effect, Firing
from cpo_plugin.policy.effects.redact import mask_result
from cpo_plugin.policy.findings import Finding, Verdict
from cpo_plugin.policy.model import Rulebook

__all__ = [
    "AUDITED",
    "EFFECTS",
    "VERDICTS",
    "Effect",
    "Firing",
    "can_give",
    "changes_input",
    "changes_result",
    "effect_of",
    "group_by_effect",
    "in_force",
    "mask_result",
    "starts_programs",
]

# A policy's effects apply in this order, whatever their order in its file.
_IN_ORDER: tuple[Effect[Any], ...] = (
    run.RunProgram(),
    state.Set(),
    state.Add(),
    state.Remove(),
    state.Unset(),
    verdicts.Deny(),
    verdicts.Ask(),
    verdicts.Allow(),
    texts.Steer(),
    texts.Message(),
    notify.Notify(),
    texts.Log(),
    redact.Redact(),
    rewrite.Rewrite(),
    prompt_text.Append(),
    prompt_text.Replace(),
)

# What a policy can write, by name.
EFFECTS: dict[str, Effect[Any]] = {effect.name: effect for effect in _IN_ORDER}
# What only CPO itself reports.
_OWN: dict[str, Effect[Any]] = {effect.name: effect for effect in (own.Error(), own.Override())}

# The effects that give a verdict. A policy has at most one of them.
VERDICTS = tuple(name for name, effect in EFFECTS.items() if effect.verdicts)
# The effects whose findings go into the audit log.
AUDITED = tuple(name for name, effect in (EFFECTS | _OWN).items() if effect.audited)


def effect_of(finding: Finding) -> Effect[Any]:
    """Return the declaration of a finding's effect."""
    return EFFECTS.get(finding.effect) or _OWN[finding.effect]


def group_by_effect(findings: Iterable[Finding]) -> dict[Effect[Any], list[Finding]]:
    """Sort findings by their effect, keeping their order."""
    groups: dict[Effect[Any], list[Finding]] = {}
    for finding in findings:
        groups.setdefault(effect_of(finding), []).append(finding)
    return groups


def in_force(rules: Rulebook) -> list[Effect[Any]]:
    """Return the effects that the policies use, leaving out policies that only observe."""
    used: set[str] = set()
    for policy in rules.policies:
        if not policy.observed:
            used.update(policy.then)
    return [effect for name, effect in EFFECTS.items() if name in used]


def can_give(then: Iterable[str], verdict: Verdict) -> bool:
    """Whether one of these effects can give this verdict."""
    for name in then:  # noqa: SIM110 (asked for each policy, and a generator costs twice as much)
        if verdict in EFFECTS[name].verdicts:
            return True
    return False


def changes_input(then: Iterable[str]) -> bool:
    """Whether one of these effects can change the tool's input."""
    return any(EFFECTS[name].changes_input for name in then)


def changes_result(then: Iterable[str]) -> bool:
    """Whether one of these effects can change the tool's result."""
    return any(EFFECTS[name].changes_result for name in then)


def starts_programs(then: Iterable[str]) -> bool:
    """Whether one of these effects starts a program."""
    return any(EFFECTS[name].starts_programs for name in then)
