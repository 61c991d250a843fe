"""Merging what the policies found into one decision."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from cpo_plugin.engine.context_limit import MAX_CONTEXT, fit
from cpo_plugin.engine.stores.tally import Answers
from cpo_plugin.events.model import Event, Kind
from cpo_plugin.language.effects import effect_of, group_by_effect
from cpo_plugin.language.effects.base import Merge
from cpo_plugin.language.findings import Decision, Finding, Line, Verdict, joined
from cpo_plugin.language.model import Condition, Policy
from cpo_plugin.system.text import printable, shorten

# spent: its `once` was used up. undecided: a dry run needed a program. cut: it was not tried.
Outcome = Literal["fired", "unmatched", "failed", "spent", "undecided", "cut"]

_MAX_LABELS_LENGTH = 500


class Miss(NamedTuple):
    """The part of a condition that did not hold, and the value that it saw."""

    condition: Condition
    value: Any


class Trace(Struct):
    """How one policy fared on one event."""

    policy: Policy
    event: Event
    outcome: Outcome
    # One for each command that was tried.
    misses: list[Miss] = []
    note: str = ""


class Judgement(Struct):
    """A decision, and all that led to it."""

    decision: Decision
    findings: list[Finding] = []
    # What observed policies would have done.
    observed: list[Finding] = []
    # Only a dry run keeps these.
    traces: list[Trace] = []
    # Of a refused call that the user may let through.
    fingerprint: str = ""
    # Whether the `allow`s cover the whole call.
    allowed: bool = False
    # Whether a question has been turned into a refusal.
    could_not_ask: bool = False
    # The questions that are put to the user, and those that got a yes.
    answers: Answers = field(default_factory=Answers)


def strictest(findings: list[Finding]) -> Verdict:
    """Return the strictest verdict that any of the findings gives."""
    return max((finding.verdict for finding in findings), default=Verdict.PASS)


def carried(finding: Finding, kind: Kind) -> Finding | None:
    """Return a finding as this hook can carry it, or None if it can't.

    An action event also arises on hooks that can do less than its usual one.
    """
    if finding.effect in kind.carries:
        return finding
    return effect_of(finding).without_hook(finding, kind)


def decide(
    findings: list[Finding],
    allowed: bool,
    reason_is_context: bool = False,
    assistant: str = "the agent",
    mask: Callable[[str], str] = str,
) -> Decision:
    """Merge findings into a decision.

    `allowed` says whether the `allow`s cover the whole call. With `reason_is_context`, the hook
    sends a refusal's reason as context, so the reason takes a share of that room.
    `assistant` is what a notice to the user calls the agent. `mask` hides the secrets in a text.
    """
    verdict = strictest(findings)
    if verdict <= Verdict.ALLOW:
        verdict = Verdict.ALLOW if allowed else Verdict.PASS
    decision = Decision(verdict, failed=any(finding.failure for finding in findings))
    if verdict is not Verdict.PASS:
        deciding = [finding for finding in findings if finding.verdict is verdict]
        decision.reason = joined(deciding, labelled=True)

    merge = Merge(decision)
    for effect, own_findings in group_by_effect(findings).items():
        effect.merge(own_findings, merge)
    # These may quote a command, a file or what a policy's program printed. They are masked before
    # any is cut, since half a secret would not be recognised.
    decision.reason = mask(decision.reason)
    decision.message = mask(decision.message)
    decision.errors = [mask(error) for error in decision.errors]
    context = [Line(line.label, mask(line.text)) for line in merge.context]
    _set_context(decision, context, reason_is_context, assistant)
    return decision


def _set_context(
    decision: Decision, lines: list[Line], reason_is_context: bool, assistant: str
) -> None:
    """Fit the texts for the agent into one answer, and tell the user whose text was cut."""
    texts = [line.text for line in lines]
    if reason_is_context and decision.reason:
        decision.reason, *fitted = fit([decision.reason, *texts])
    else:
        fitted = fit(texts)
    decision.context = "\n".join(fitted)

    whole = set(fitted)
    cut_labels = dict.fromkeys(line.label for line in lines if line.text not in whole)
    if cut_labels:
        labels = shorten(", ".join(cut_labels), _MAX_LABELS_LENGTH)
        notice = (
            f"CPO: {assistant} got only part of the `steer` text of {labels}. "
            f"One answer holds {MAX_CONTEXT:,} characters in all. Shorten the texts."
        )
        decision.message = f"{decision.message}\n{printable(notice)}".lstrip("\n")
