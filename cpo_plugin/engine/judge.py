"""The pipeline for one call: derive its events, evaluate, act, decide, commit."""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cpo_plugin.engine import commits, file_changes, gates, questions, turns, unattended, upkeep
from cpo_plugin.engine.certainty import downgrade_if_guessed
from cpo_plugin.engine.context import JUDGING_VARIABLE, RunContext
from cpo_plugin.engine.decision import Judgement, carried, decide, strictest
from cpo_plugin.engine.evaluate import OWN_WORK_SECONDS, Evaluation
from cpo_plugin.engine.invalid_config import findings_for
from cpo_plugin.engine.on_error import fails_open, own_failure
from cpo_plugin.engine.round import Round
from cpo_plugin.engine.stores.commit import commit
from cpo_plugin.engine.stores.state import Conflict
from cpo_plugin.engine.watch_paths import watch_paths
from cpo_plugin.events.actions import AFTER, BEFORE
from cpo_plugin.events.call import Call
from cpo_plugin.events.derive import derive
from cpo_plugin.language import effects
from cpo_plugin.language.effects.base import Conclusion, Reverted
from cpo_plugin.language.findings import Decision, Finding, Verdict
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system.clock import OutOfTime
from cpo_plugin.system.errors import describe

if TYPE_CHECKING:
    from cpo_plugin.engine.post_call import PostCallChanges


MAX_REWRITES = 10


def judge(call: Call, rules: Rulebook, context: RunContext) -> Judgement:
    """Judge one call by the rules, adding its action events to `call.events`.

    Call it from the main thread, which its timer needs.
    """
    if context.retry:
        workers_decision = context.state.receipt(context.call_id)
        if workers_decision is not None:
            return Judgement(workers_decision)
    if call.agent.ignores(call) or _is_judges_own_turn(call):
        return Judgement(Decision())
    call.programs = rules.programs
    call.secret_options = rules.secret_options
    with context.clock.running():
        return Pipeline(call, rules, context).run()


class Pipeline:
    """The steps of judging one call, in the order in which they run."""

    def __init__(self, call: Call, rules: Rulebook, context: RunContext) -> None:
        self._call = call
        self._rules = rules
        self._context = context
        # What the current attempt has found.
        self._judgement = Judgement(Decision())
        # What a finished call has changed, if any policy needs to know.
        self._post_call: PostCallChanges | None = None
        self._unended_findings: list[Finding] | None = None

    def run(self) -> Judgement:
        """Judge and commit. If a parallel hook changed the state meanwhile, judge again."""
        self._derive_events()
        if self._context.live:
            self._prune_stores()
        early_failures = self._judgement.findings
        while True:
            self._judgement = Judgement(Decision(), list(early_failures))
            last_round = self._attempt()
            self._decide(last_round)
            decide_again = partial(self._decide, last_round)
            with contextlib.suppress(Conflict):
                commit(self._judgement, self._call, self._rules, self._context, decide_again)
                return self._judgement

    def _attempt(self) -> Round:
        """Gather the findings from the state as it is now. Return the last round."""
        call, rules, context = self._call, self._rules, self._context
        findings = self._judgement.findings
        is_about_to_run = context.live and call.kind.name in BEFORE

        self._add_own_findings()
        last_round = self._evaluate()
        if call.kind.keeps_working:
            findings[:] = gates.within_max_blocks(findings, call, context.state)
            findings[:] = gates.without_early_notice(findings)
        if is_about_to_run and self._is_refused():
            # Late: only a refusal needs it, and it brings in hmac and the audit log.
            from cpo_plugin.engine import overrides

            overrides.honour_or_offer(self._judgement, call, rules, context.state)
        if context.live:
            with self._own_work():
                self._follow_questions(last_round)
        self._let_effects_act(last_round)
        with self._own_work():
            commits.note(last_round.call, rules, last_round.findings, context.state)
        if is_about_to_run and not self._is_refused():
            with self._own_work():
                findings += file_changes.note_before(last_round.call, rules, findings, context)
        if self._post_call:
            with self._own_work():
                programs_ran = effects.starts_programs(finding.effect for finding in findings)
                findings += self._post_call.close(programs_ran)
        if context.live:
            self._settle_unended()
        if context.live and call.kind.name == "session.start":
            # After the programs: a fork that took the call over would not know what had gone.
            with self._own_work():
                file_changes.expire(call, context)
        findings += file_changes.tell_given_up(call, context)
        return last_round

    def _follow_questions(self, last_round: Round) -> None:
        """Do this hook's part for questions: before a call, after it, or at the turn's end."""
        call = self._call
        state = self._context.state
        findings = self._judgement.findings
        verdict = strictest(findings)
        if call.kind.name in BEFORE and verdict >= Verdict.ASK:
            asked = questions.asked_in(last_round)
            if strictest(last_round.findings) is Verdict.ASK:  # else no exception would be enough
                findings[:0] = questions.offers(asked, last_round)
            if verdict is Verdict.ASK:
                questions.await_answer(asked, call, state)
                self._judgement.answers.asked = asked
            elif not call.attended:
                unattended.note_held_back(findings, call, self._rules, self._context)
        elif call.kind.name in AFTER:
            self._judgement.answers.approved = questions.take_approved(call, state)
        elif call.kind.name == "turn.end" and not any(map(gates.sends_back_to_work, findings)):
            findings += unattended.list_held_back(call, state)

    def _settle_unended(self) -> None:
        """Settle the session's other calls once, after this call's own changes are on record."""
        if self._unended_findings is None:
            self._unended_findings = []
            with self._own_work():
                self._unended_findings = file_changes.settle_unended(self._call, self._context)
        self._judgement.findings += self._unended_findings

    def _derive_events(self) -> None:
        with self._own_work():
            turns.recall(self._call, self._rules, self._context.state)
            derive(self._call)
            if self._call.kind.name in AFTER:
                self._post_call = file_changes.after(self._call, self._rules, self._context)
            commits.add_events(self._call, self._context.state)

    def _prune_stores(self) -> None:
        """Remember a folder that was added to the session, and remove expired state."""
        call = self._call
        if call.kind.name == "workspace.directory" and call.events[0].path:
            with self._own_work():
                call.agent.remember_folder(call.session, call.events[0].path, call.environment)
        if call.kind.name == "session.start":
            upkeep.prune(call.session.id, call.environment)
        upkeep.drop_notes(call)

    def _add_own_findings(self) -> None:
        """Add what CPO itself has to say: redeemed override codes, notices and invalid files."""
        findings = self._judgement.findings
        state = self._context.state
        with self._own_work():
            findings += upkeep.begin(self._call, state)
            turns.note(self._call, self._rules, state)
            if self._context.live:
                findings += upkeep.notices(self._call, self._rules, state)
        if self._rules.faults:
            with self._own_work():
                findings += findings_for(self._call, self._rules)

    def _evaluate(self) -> Round:
        """Run the policies, and again after each rewrite. Return the last round."""
        call = self._call
        judgement = self._judgement
        evaluation = None
        for _ in range(MAX_REWRITES + 1):
            evaluation = Evaluation(call, self._rules, self._context, evaluation)
            with self._reporting_failure():  # each policy has a limit of its own
                evaluation.run()
            found = self._collect(evaluation.round)
            if not judgement.allowed:
                judgement.allowed = self._is_covered(call, found)

            rewrites = [finding for finding in found if effects.effect_of(finding).changes_input]
            new_input = evaluation.round.draft.tool_input
            is_unchanged = new_input == getattr(call.data, "tool_input", {})
            if not rewrites or is_unchanged or strictest(found) is Verdict.DENY:
                # A check that failed, even one that failed open, might have refused.
                if any(finding.failure for finding in judgement.findings):
                    judgement.allowed = False
                return evaluation.round

            # An `allow` of the old input holds for the new only if it came with the rewrite.
            if not all(_comes_with_allow(rewrite) for rewrite in rewrites):
                judgement.allowed = False
            call = call.with_input(new_input)
            with self._own_work():
                derive(call)

        text = f"This call was rewritten over {MAX_REWRITES} times. Merge the policies that do so."
        judgement.findings.append(Finding("deny", text, failure=True))
        judgement.allowed = False
        return Evaluation(self._call, self._rules, self._context).round

    def _collect(self, round: Round) -> list[Finding]:
        """Add a round's results to the judgement. Return the findings that count on this hook."""
        # This agent's hook may carry less than the event usually can.
        kind = replace(round.call.kind, carries=round.call.carries)
        found = []
        for finding in round.findings:
            if finding.verdict is Verdict.ALLOW and not _comes_with_allow(finding):
                continue  # a hook script whose policy has lost its trust may still refuse
            kept = downgrade_if_guessed(finding, round.call)
            if kept is not None and kept.verdict is Verdict.ASK and self._cannot_ask():
                kept = unattended.as_refusal(kept)
                self._judgement.could_not_ask = True
            if kept is not None:
                kept = carried(kept, kind)
            if kept is not None:
                found.append(kept)
        self._judgement.findings += found
        self._judgement.observed += round.observed
        self._judgement.traces += round.traces
        return found

    def _cannot_ask(self) -> bool:
        """Whether a question about a call that is about to run would reach nobody."""
        call = self._call
        if not self._context.live or call.kind.name not in BEFORE:
            return False
        return "ask" not in call.carries or not call.attended

    def _is_covered(self, call: Call, found: list[Finding]) -> bool:
        """Whether a round's `allow`s cover the whole call."""
        if self._rules.faults or all(finding.verdict is not Verdict.ALLOW for finding in found):
            return False
        # Late: few calls are allowed.
        from cpo_plugin.engine.allowing import covered, was_questioned

        is_covered = False
        with self._own_work():
            is_covered = covered(call, found)
        if not is_covered:
            return False
        with self._reporting_failure():  # it runs policies, which have their own limits
            return not was_questioned(call, self._rules, self._context, found)
        return False

    def _let_effects_act(self, last_round: Round) -> None:
        """Let each effect do what had to wait for the verdict, or for the tool to have run."""
        conclusion = Conclusion(
            call=last_round.call,
            draft=last_round.draft,
            live=self._context.live,
            start=last_round.run_effect,
            report=self._judgement.findings.append,
            put_back=self._put_back,
        )
        for effect, findings in effects.group_by_effect(self._judgement.findings).items():
            with self._own_work():
                effect.act(findings, conclusion)

    def _put_back(self, paths: list[str]) -> Reverted:
        if self._post_call is None:
            return Reverted(dict.fromkeys(paths, "it has no copy from before the call"))
        return self._post_call.put_back(paths)

    def _decide(self, last_round: Round) -> None:
        judgement = self._judgement
        watched: list[str] = []
        if self._call.kind.name == "session.start":
            watched, messages = watch_paths(self._call, self._rules)
            judgement.findings += messages

        assistant = self._call.agent.assistant
        reason_is_context = self._call.kind.gate == "context"
        decision = decide(
            judgement.findings, judgement.allowed, reason_is_context, assistant, self._mask
        )
        is_only_questioned = strictest(last_round.findings) is Verdict.ASK
        if judgement.could_not_ask and is_only_questioned and decision.verdict is Verdict.DENY:
            decision.reason += f"\n{unattended.how_to_go_on(self._call)}"
        decision.watch_paths = watched
        decision.replaced = last_round.draft.replaced
        was_rewritten = last_round.call is not self._call
        if was_rewritten and decision.verdict is not Verdict.DENY:
            decision.updated_input = last_round.draft.tool_input
        judgement.decision = decision

    def _mask(self, text: str) -> str:
        # The usual answer has no text, and must not pay for loading the secrets.
        return self._call.secrets.mask(text) if text else ""

    def _is_refused(self) -> bool:
        return strictest(self._judgement.findings) is Verdict.DENY

    @contextlib.contextmanager
    def _own_work(self) -> Iterator[None]:
        """Do work that is no one policy's, under a time limit."""
        with self._reporting_failure(), self._context.clock.limit(OWN_WORK_SECONDS):
            yield

    @contextlib.contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        """If the block fails, add the cause to the findings and go on."""
        try:
            yield
        except OutOfTime:
            self._report_failure(f"it took over {OWN_WORK_SECONDS} s")
        except Exception as error:
            self._report_failure(describe(error))

    def _report_failure(self, cause: str) -> None:
        text = f"CPO could not check this: {cause}"
        is_open = fails_open(self._rules, self._context.environment)
        self._judgement.findings.append(own_failure(text, self._call.kind, is_open))


def _is_judges_own_turn(call: Call) -> bool:
    """Whether a model that answers a `judge` only gets its prompt or ends. Tools stay guarded."""
    is_talk = call.kind.name in ("session.start", "turn.prompt", "turn.end", "session.end")
    return is_talk and JUDGING_VARIABLE in call.environment


def _comes_with_allow(finding: Finding) -> bool:
    return finding.policy is not None and finding.policy.can_allow
