"""What the policies found, and the one decision that follows. Plain data: `host` renders it."""

from typing import Any, Literal

from msgspec import Struct

from cpo_plugin.engine.context_limit import MAX_CONTEXT, fit
from cpo_plugin.events.model import Event, Kind
from cpo_plugin.policy.model import Condition, Policy
from cpo_plugin.system.text import printable, shorten

Verdict = Literal["deny", "ask", "allow", "pass"]
Outcome = Literal["fired", "unmatched", "failed", "spent", "undecided", "cut"]

MAX_LINES_PER_POLICY = 10


class Finding(Struct):
    """One effect that fired. Without a policy, it is CPO's own."""

    effect: str
    text: str
    policy: Policy | None = None
    event: Event | None = None
    detail: Any = None
    # Set if it stands for a failure rather than for a rule that matched.
    failure: bool = False

    @property
    def label(self) -> str:
        return self.policy.id if self.policy else "cpo"


class Trace(Struct):
    """How one planned step went."""

    policy: Policy
    event: Event
    outcome: Outcome
    # For each command tried: the test that failed, and the value it saw.
    misses: list[tuple[Condition, Any]] = []
    note: str = ""


class Decision(Struct, omit_defaults=True):
    verdict: Verdict = "pass"
    reason: str = ""
    context: str = ""
    message: str = ""
    updated_input: dict[str, Any] | None = None
    updated_output: Any = None
    notification: str = ""
    watch_paths: list[str] = []
    # For an event with a text: the parts that `replace` changed, by place, and what to add.
    replaced: dict[int, str] = {}
    appended: str = ""
    # Whether anything failed, let pass or not.
    failed: bool = False
    # Failures that were let pass.
    errors: list[str] = []


class Judgement(Struct):
    decision: Decision
    findings: list[Finding] = []
    # What observed policies would have done.
    observed: list[Finding] = []
    # Only a dry run keeps these.
    traces: list[Trace] = []
    # Of a refused call that the user may let through.
    fingerprint: str = ""

    def has(self, effect: str) -> bool:
        return any(finding.effect == effect for finding in self.findings)


def carried(finding: Finding, kind: Kind) -> Finding | None:
    """An action event also arises on hooks that can do less than its usual one."""
    effect, text = finding.effect, finding.text
    if effect in kind.carries or effect not in ("ask", "allow", "steer", "rewrite"):
        return finding
    if effect == "ask":
        effect = "message" if kind.name in ("tool.result", "tool.error") else "deny"
    elif effect == "rewrite" and "ask" in kind.carries:
        effect, text = "deny", f"This command must be rewritten, which a skill's can't be: {text}"
    else:
        return None
    return Finding(effect, text, finding.policy, finding.event)


def decide(findings: list[Finding], allowed: bool, reason_is_context: bool = False) -> Decision:
    """`allowed` says whether the `allow`s cover the whole call. With `reason_is_context`, the hook
    sends a refusal's reason as context, so it takes a share of that room."""
    present = {finding.effect for finding in findings}
    decision = Decision(
        message=_join(findings, "message", labelled=False),
        # Those that reached the desktop need not ring the terminal too.
        notification=_join([f for f in findings if not f.detail], "notify", labelled=False),
        errors=[printable(f"{f.text} [{f.label}]") for f in findings if f.effect == "error"],
    )
    decision.failed = any(finding.failure for finding in findings)
    if "append" in present:
        texts = (finding.text.strip() for finding in findings if finding.effect == "append")
        decision.appended = printable("\n\n".join(filter(None, texts)))
    if "deny" in present:
        decision.verdict = "deny"
    elif "ask" in present:
        decision.verdict = "ask"
    elif allowed:
        decision.verdict = "allow"
    decision.reason = _join(findings, decision.verdict, labelled=True)
    _set_context(decision, _texts(findings, "steer", labelled=False), reason_is_context)
    return decision


def _set_context(decision: Decision, steers: list[tuple[str, str]], with_reason: bool) -> None:
    """Fit the steers into one answer, and tell the user whose text was cut."""
    reasons = [decision.reason] if with_reason and decision.reason else []
    fitted = fit(reasons + [text for _, text in steers])
    if reasons:
        decision.reason = fitted.pop(0)
    decision.context = "\n".join(fitted)
    whole = set(fitted)
    if cut := list(dict.fromkeys(label for label, text in steers if text not in whole)):
        notice = (
            f"CPO: Claude got only part of the `steer` text of {shorten(', '.join(cut), 500)}. "
            f"One answer holds {MAX_CONTEXT:,} characters in all. Shorten the texts."
        )
        decision.message = f"{decision.message}\n{printable(notice)}".lstrip("\n")


def _join(findings: list[Finding], effect: str, labelled: bool) -> str:
    return "\n".join(text for _, text in _texts(findings, effect, labelled))


def _texts(findings: list[Finding], effect: str, labelled: bool) -> list[tuple[str, str]]:
    """The distinct texts of one effect, each after its policy's label."""
    texts: dict[str, dict[str, None]] = {}
    for finding in findings:
        if finding.effect == effect:
            texts.setdefault(finding.label, {})[finding.text.strip()] = None
    lines = []
    for label, distinct in texts.items():
        shown = list(distinct)[:MAX_LINES_PER_POLICY]
        if len(distinct) > len(shown):
            shown.append(f"And {len(distinct) - len(shown)} more like these.")
        lines += [(label, f"{text} [{label}]".lstrip() if labelled else text) for text in shown]
    return [(label, printable(text)) for label, text in lines if text]
