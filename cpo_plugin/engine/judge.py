"""The pipeline for one call: derive, plan, evaluate, decide, commit."""

import contextlib
import math
import time
from collections.abc import Iterator
from functools import partial

from cpo_plugin.engine import notify, shell_writes, upkeep
from cpo_plugin.engine.certainty import weighed
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Decision, Finding, Judgement, carried, decide
from cpo_plugin.engine.evaluate import Evaluation, History
from cpo_plugin.engine.gates import within_max_blocks, without_early_notice
from cpo_plugin.engine.invalid_config import findings_for
from cpo_plugin.engine.on_error import fails_open, own_failure
from cpo_plugin.engine.stores.commit import commit
from cpo_plugin.engine.stores.state import Conflict
from cpo_plugin.engine.watching import watch_paths
from cpo_plugin.events.actions import AFTER, BEFORE
from cpo_plugin.events.call import Call
from cpo_plugin.events.derive import derive
from cpo_plugin.events.lifecycle import AgentStop
from cpo_plugin.events.module import Editable
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.system.clock import OutOfTime
from cpo_plugin.system.errors import describe

__all__ = ["Judgement", "judge"]

MAX_REWRITES = 10
OWN_WORK_SECONDS = 20


def judge(call: Call, rules: Rulebook, context: RunContext) -> Judgement:
    """Needs the main thread, for its timer. Action events are added to `call.events`."""
    if context.retry and (decided := context.state.receipt(context.call_id)):
        return Judgement(decided)
    if isinstance(call.data, AgentStop) and call.data.agent_type == "":
        return Judgement(Decision())
    call.programs = rules.programs
    with context.clock.running():
        return _Trial(call, rules, context).run()


class _Trial:
    def __init__(self, call: Call, rules: Rulebook, context: RunContext) -> None:
        self.call, self.rules, self.context = call, rules, context
        self.history = History()

    def run(self) -> Judgement:
        call, failures = self.call, list[Finding]()
        with self._own_work(failures):
            derive(call)
            if call.kind.name in AFTER:
                shell_writes.derive_after(call, self.rules, self.context)
        if self.context.live and call.kind.name == "workspace.directory" and call.events[0].path:
            from cpo_plugin.host.claude import added_folders

            with self._own_work(failures):
                added_folders.remember(call.session.id, call.events[0].path)
        if self.context.live and call.kind.name == "session.start":
            upkeep.prune(call.session.id)
        if self.context.live:
            upkeep.drop_snapshots(call)
        while True:
            judgement = self._attempt(list(failures))
            with contextlib.suppress(Conflict):
                commit(judgement, call, self.rules, self.context)
                return judgement

    @contextlib.contextmanager
    def _own_work(self, findings: list[Finding]) -> Iterator[None]:
        """Work that is no one policy's. If it fails, the call is refused with the cause."""
        clock = self.context.clock
        clock.deadline = time.monotonic() + OWN_WORK_SECONDS
        try:
            yield
        except (Exception, OutOfTime) as error:
            late = isinstance(error, OutOfTime)
            cause = f"it took over {OWN_WORK_SECONDS} s" if late else describe(error)
            text = f"CPO could not check this: {cause}"
            findings.append(own_failure(text, self.call.kind, fails_open(self.rules)))
        finally:
            clock.deadline = math.inf

    def _attempt(self, findings: list[Finding]) -> Judgement:
        call, rules, context = self.call, self.rules, self.context
        result = Judgement(Decision(), findings)
        with self._own_work(findings):
            findings += upkeep.begin(call, context.state)
            findings += upkeep.notices(call, rules, context.state) if context.live else []
        if rules.faults:
            with self._own_work(findings):
                findings += findings_for(call, rules)
        last, allowed = self._evaluate(result)
        if call.kind.keeps_working:
            result.findings = without_early_notice(within_max_blocks(findings, call, context.state))
        for finding in result.findings:
            if finding.effect == "notify" and context.live:
                start = partial(last.start, effect_of=finding.label)
                finding.detail = notify.desktop(finding.text, start)
        if context.live and call.kind.name in BEFORE:
            self._prepare_to_run(result, last.call)
        replaced = self._replaced(call.data, result) if isinstance(call.data, Editable) else {}
        watched: list[str] = []
        if call.kind.name == "session.start":
            watched, messages = watch_paths(call, rules)
            result.findings += messages
        reason_is_context = call.kind.gate == "context"
        decision = result.decision = decide(result.findings, allowed, reason_is_context)
        decision.replaced = replaced
        decision.watch_paths = watched
        if last.call is not call and decision.verdict != "deny":
            decision.updated_input = last.tool_input
        if result.has("redact"):
            decision.updated_output = last.tool_result
        return result

    def _replaced(self, data: Editable, result: Judgement) -> dict[int, str]:
        from cpo_plugin.engine.editing import replaced

        with self._own_work(result.findings):
            return replaced(data.parts(), result.findings)
        return {}

    def _evaluate(self, result: Judgement) -> tuple[Evaluation, bool]:
        """Again after each rewrite. Gives the last round, and whether the call is allowed."""
        call, evaluation, allowed = self.call, None, False
        for _ in range(MAX_REWRITES + 1):
            evaluation = Evaluation(call, self.rules, self.context, self.history, evaluation)
            with self._own_work(result.findings):
                evaluation.run()
            found = [f for finding in evaluation.findings if (f := weighed(finding, call))]
            found = [f for finding in found if (f := carried(finding, call.kind))]
            result.findings += found
            result.observed += evaluation.observed
            result.traces += evaluation.traces
            allowed = allowed or self._allows(call, found, result)
            rewriters = [finding.policy for finding in found if finding.effect == "rewrite"]
            unchanged = evaluation.tool_input == getattr(call.data, "tool_input", {})
            if not rewriters or unchanged or any(finding.effect == "deny" for finding in found):
                # A check that failed, even one let pass, might have refused.
                return evaluation, allowed and not any(f.failure for f in result.findings)
            # An `allow` of the old input holds for the new only if it came with the rewrite.
            allowed = allowed and all(policy and "allow" in policy.then for policy in rewriters)
            call = call.with_input(evaluation.tool_input)
            with self._own_work(result.findings):
                derive(call)
        text = f"This call was rewritten over {MAX_REWRITES} times. Merge the policies that do so."
        result.findings.append(Finding("deny", text, failure=True))
        return Evaluation(self.call, self.rules, self.context, self.history), False

    def _allows(self, call: Call, found: list[Finding], result: Judgement) -> bool:
        if result.has("allow") and not self.rules.faults:
            from cpo_plugin.engine.allowing import covered, was_questioned

            with self._own_work(result.findings):
                return covered(call, found) and not was_questioned(call, self.rules, self.context)
        return False

    def _prepare_to_run(self, result: Judgement, final: Call) -> None:
        if result.has("deny"):
            from cpo_plugin.engine import overrides

            overrides.honour_or_offer(result, self.call, self.rules, self.context.state)
        if not result.has("deny"):
            with self._own_work(result.findings):
                shell_writes.note_before(final, self.rules)
