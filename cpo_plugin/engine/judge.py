"""The pipeline for one call: derive, plan, evaluate, decide, commit."""

import contextlib
import math
import time
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from cpo_plugin.engine import upkeep
from cpo_plugin.engine.broken import fails_open, findings_for
from cpo_plugin.engine.decision import Decision, Finding, Trace, carried, decide
from cpo_plugin.engine.evaluate import Evaluation, History
from cpo_plugin.engine.means import Means, asked_to_fail_open
from cpo_plugin.engine.plan import admits_path
from cpo_plugin.engine.state import TURN, Conflict
from cpo_plugin.engine.watching import watch_paths, write_watchers
from cpo_plugin.events import KINDS
from cpo_plugin.events.actions import AFTER, BEFORE
from cpo_plugin.events.call import Call
from cpo_plugin.events.derive import derive
from cpo_plugin.events.lifecycle import AgentStop, ToolCall, ToolPermission, ToolUse
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.system import files
from cpo_plugin.system.clock import OutOfTime
from cpo_plugin.system.errors import describe

MAX_REWRITES = 5
OWN_WORK_SECONDS = 20
_STATE_EFFECTS = ("set", "add", "unset")


class Judgement(Struct):
    decision: Decision
    findings: list[Finding] = []
    # What observed policies would have done.
    observed: list[Finding] = []
    # Only a dry run keeps these.
    traces: list[Trace] = []


def judge(call: Call, rules: Rulebook, means: Means) -> Judgement:
    """Needs the main thread, for its timer. Action events are added to `call.events`."""
    if means.retry and (decided := means.state.receipt(means.call_id)):
        return Judgement(decided)
    if isinstance(call.data, AgentStop) and call.data.agent_type == "":
        return Judgement(Decision())
    call.programs = rules.programs
    with means.clock.running():
        return _Trial(call, rules, means).run()


class _Trial:
    def __init__(self, call: Call, rules: Rulebook, means: Means) -> None:
        self.call, self.rules, self.means = call, rules, means
        self.history = History()
        self.failures: list[Finding] = []
        self.fingerprint = ""

    def run(self) -> Judgement:
        call = self.call
        self._guarded(lambda: self._derive(call))
        from_deriving = self.failures
        while True:
            self.failures = list(from_deriving)
            judgement = self._attempt()
            with contextlib.suppress(Conflict):
                self._commit(judgement)
                break
        if self.means.live:
            self._tidy()
        return judgement

    def _guarded(self, work: Callable[[], object]) -> None:
        """Run work that is no one policy's. If it fails, the call is refused with the cause."""
        clock = self.means.clock
        try:
            clock.deadline = time.monotonic() + OWN_WORK_SECONDS
            work()
        except (Exception, OutOfTime) as error:
            clock.deadline = math.inf
            cause = (
                f"it took over {OWN_WORK_SECONDS} s"
                if isinstance(error, OutOfTime)
                else describe(error)
            )
            self.failures.append(
                self._failure(f"CPO could not check this: {cause}", fails_open(self.rules))
            )
        finally:
            clock.deadline = math.inf

    def _failure(self, text: str, passes: bool, about: Finding | None = None) -> Finding:
        """CPO's own trouble never holds up a prompt or a stop."""
        kind = self.call.kind
        blocks = not (kind.keeps_working or kind.name in ("turn.prompt", "turn.expand"))
        effect = "error" if passes else "deny" if blocks else "message"
        return Finding(effect, text, about.policy if about else None, failure=True)

    def _derive(self, call: Call) -> None:
        derive(call)
        if (
            call.kind.name in AFTER
            and write_watchers(self.rules)
            and call.script
            and isinstance(call.data, ToolUse)
        ):
            from cpo_plugin.events import snapshot

            snapshot.derive_changes(call, call.script, call.data, self._is_watched)

    def _is_watched(self, path: str) -> bool:
        return any(admits_path(policy, self.call, path) for policy in write_watchers(self.rules))

    def _attempt(self) -> Judgement:
        call, rules, means = self.call, self.rules, self.means
        result = Judgement(Decision())
        own: list[Finding] = []
        self._guarded(lambda: own.extend(upkeep.begin(call, means.state)))
        if rules.faults:
            self._guarded(lambda: own.extend(findings_for(call, rules)))
        if means.live:
            self._guarded(lambda: own.extend(upkeep.notices(call, rules, means.state)))
        last, allowed = self._evaluate(result)
        result.findings = own + result.findings
        if call.kind.keeps_working:
            result.findings = self._within_max_blocks(result.findings)
        if means.live and call.kind.name in BEFORE:
            self._prepare_to_run(result, last.call)
        result.findings += self.failures
        decision = result.decision = decide(result.findings, allowed)
        if last.call is not call and decision.verdict != "deny":
            decision.updated_input = last.tool_input
        if any(finding.effect == "redact" for finding in result.findings):
            decision.updated_output = last.tool_result
        if any(finding.effect == "notify" and finding.detail for finding in result.findings):
            decision.notification = ""
        if call.kind.name == "session.start":
            decision.watch_paths = watch_paths(call, rules)
        return result

    def _evaluate(self, result: Judgement) -> tuple[Evaluation, bool]:
        """Again after each rewrite. Gives the last round, and whether the call is allowed."""
        call, evaluation, allowed = self.call, None, False
        for _ in range(MAX_REWRITES + 1):
            evaluation = Evaluation(call, self.rules, self.means, self.history, evaluation)
            self._guarded(evaluation.run)
            found = [f for finding in evaluation.findings if (f := carried(finding, call.kind))]
            result.findings += found
            result.observed += evaluation.observed
            result.traces += evaluation.traces
            allowed = self._allowed(call, found) or allowed
            rewriters = [finding.policy for finding in found if finding.effect == "rewrite"]
            unchanged = evaluation.tool_input == getattr(call.data, "tool_input", {})
            if not rewriters or unchanged or any(finding.effect == "deny" for finding in found):
                return evaluation, allowed
            # An `allow` of the old input holds for the new only if it came with the rewrite.
            allowed = allowed and all(policy and "allow" in policy.then for policy in rewriters)
            call = call.with_input(evaluation.tool_input)
            self._guarded(partial(derive, call))
        text = (
            f"Policies have rewritten this call more than {MAX_REWRITES} times. Merge their"
            " rewrites."
        )
        result.findings.append(Finding("deny", text, failure=True))
        return Evaluation(self.call, self.rules, self.means, self.history), False

    def _allowed(self, call: Call, findings: list[Finding]) -> bool:
        if self.failures or self.rules.faults or not any(f.effect == "allow" for f in findings):
            return False
        from cpo_plugin.engine.allowing import covered

        # A check that failed, even one let pass, might have refused.
        if any(finding.failure for finding in findings):
            return False
        verdicts: list[bool] = []
        self._guarded(
            lambda: verdicts.append(covered(call, findings) and not self._was_questioned(call))
        )
        return any(verdicts)

    def _was_questioned(self, call: Call) -> bool:
        """No `allow` may answer a permission prompt that a policy asked for."""
        if not isinstance(call.data, ToolPermission):
            return False
        use = ToolCall(tool_name=call.data.tool_name, tool_input=call.data.tool_input)
        earlier = Call(KINDS["tool.call"], call.session, use)
        earlier.programs = call.programs
        derive(earlier)
        dry = Evaluation(
            earlier,
            self.rules,
            Means(state=self.means.state.reader(), clock=self.means.clock),
            History(),
        )
        dry.run()
        doubtful = (t.policy for t in dry.traces if t.outcome in ("undecided", "spent"))
        return any(f.effect in ("ask", "deny") for f in dry.findings) or any(
            "ask" in p.then for p in doubtful
        )

    def _within_max_blocks(self, findings: list[Finding]) -> list[Finding]:
        """A gate that can't be satisfied must not keep Claude working for ever."""
        state, session = self.means.state, self.call.session
        worker = session.agent_id or getattr(self.call.data, "teammate_name", None) or ""
        spent: dict[str, bool] = {}
        kept = []
        for finding in findings:
            policy = finding.policy
            if policy and finding.effect in ("deny", "steer"):
                if policy.id not in spent:
                    key = f"{session.prompt_id} blocks {self.call.kind.name} {worker} {policy.id}"
                    spent[policy.id] = (state.get(TURN, key) or 0) >= policy.max_blocks
                    if not spent[policy.id]:
                        state.write(TURN, "add", key, 1)
                if spent[policy.id]:
                    text = (
                        f"CPO gave up after {policy.max_blocks} refusals this turn. Still"
                        f" failing: {finding.text} [{policy.id}]"
                    )
                    finding = Finding("message", text, policy, finding.event)
            kept.append(finding)
        return kept

    def _prepare_to_run(self, result: Judgement, final: Call) -> None:
        """Offer or honour a one-time pass; note the working tree if a shell will run."""
        if not any(finding.effect == "deny" for finding in result.findings + self.failures):
            self._guarded(lambda: self._take_snapshot(final))
        refusals = [
            finding for finding in result.findings + self.failures if finding.effect == "deny"
        ]
        locked = any(f.policy.locked if f.policy else self.rules.locked for f in refusals)
        if not refusals or locked or self.rules.faults:
            return
        from cpo_plugin.engine import passes

        with contextlib.suppress(Exception):  # with no key to sign with, the refusal just stands
            self.fingerprint = passes.fingerprint(self.call)
            if passes.spend(self.fingerprint, self.means.state):
                result.findings = [
                    _overridden(finding) for finding in result.findings + self.failures
                ]
                self.failures = []
                self._take_snapshot(final)
            else:
                code = passes.code_for(self.fingerprint, self.means.state)
                result.findings.append(
                    Finding(
                        "message",
                        f"CPO refused a call. To let it through once, reply: cpo allow {code}",
                    )
                )

    def _take_snapshot(self, call: Call) -> None:
        if write_watchers(self.rules) and call.script and isinstance(call.data, ToolUse):
            from cpo_plugin.events import snapshot

            snapshot.take(call, call.script, self._is_watched, snapshot.location(call, call.data))

    def _commit(self, judgement: Judgement) -> None:
        means = self.means
        receipt = (means.call_id, judgement.decision) if means.in_worker else None
        logged = False
        try:
            with means.state.committing(receipt):
                self._log(judgement.findings + judgement.observed, judgement.decision)
                logged = True
        except Conflict:
            raise
        except Exception as error:
            self._survive_lost_state(judgement, error, logged)

    def _survive_lost_state(self, judgement: Judgement, error: Exception, logged: bool) -> None:
        """Uncounted refusals could go on for ever, and an unspent pass could be used again."""
        findings, text = (
            judgement.findings,
            f"CPO could not save the session's state: {describe(error)}",
        )
        writer = next(
            (f for f in findings if f.policy and (f.effect in _STATE_EFFECTS or f.policy.once)),
            None,
        )
        policy = writer.policy if writer else None
        passes = fails_open(self.rules)
        if policy:
            passes = policy.fail_open or (asked_to_fail_open() and not policy.locked)
        essential = writer or any(finding.effect == "override" for finding in findings)
        failure = self._failure(text, passes or not essential, writer)
        if self.call.kind.keeps_working and getattr(self.call.data, "stop_hook_active", True):
            findings = [
                Finding("message", f.text, f.policy) if f.effect in ("deny", "steer") else f
                for f in findings
            ]
        old = judgement.decision
        new = judgement.decision = decide([*findings, failure], False)
        new.updated_output, new.watch_paths = old.updated_output, old.watch_paths
        new.updated_input = None if new.verdict == "deny" else old.updated_input
        self._log([failure] if logged else [*findings, failure], new)

    def _log(self, findings: list[Finding], decision: Decision) -> None:
        """A log that can't be written changes no verdict."""
        if not (self.means.live and findings):
            return
        from cpo_plugin.engine import audit

        worthy = [
            f for f in findings if f.effect in audit.LOGGED or (f.policy and f.policy.observed)
        ]
        records = [audit.record_of(finding, self.call, self.rules) for finding in worthy]
        for record in records:
            record.call_id = self.means.call_id
            record.fingerprint = self.fingerprint if record.verdict == "deny" else ""
        try:
            if records:
                audit.append(records, self.means.call_id if self.means.retry else "")
        except OSError as error:
            decision.errors.append(f"The audit log could not be written: {describe(error)}")

    def _tidy(self) -> None:
        call = self.call
        if call.kind.name == "session.start":
            upkeep.prune(call.session.id)
        elif (
            call.kind.name in AFTER
            and write_watchers(self.rules)
            and isinstance(call.data, ToolUse)
        ):
            from cpo_plugin.events import snapshot

            # A worker may yet die before it answers, and the retry would need the snapshot.
            path = snapshot.location(call, call.data)
            self.means.afterwards.append(lambda: files.remove(path))


def _overridden(finding: Finding) -> Finding:
    return (
        Finding("override", finding.text, finding.policy, finding.event)
        if finding.effect == "deny"
        else finding
    )
