"""Running the planned policies on one call, each under its own time limit."""

import time

from msgspec.structs import asdict

from cpo_plugin.engine import matching, once
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Trace, strictest
from cpo_plugin.engine.on_error import fails_open
from cpo_plugin.engine.plan import Planned, plan
from cpo_plugin.engine.round import Round
from cpo_plugin.engine.selection import admits_agent
from cpo_plugin.engine.step import NeedsProgram, Step
from cpo_plugin.engine.stores.state import SESSION
from cpo_plugin.engine.subjects import subjects_of
from cpo_plugin.engine.untrusted.view import HeldBack
from cpo_plugin.events.actions import AFTER, FileRead
from cpo_plugin.events.call import Call
from cpo_plugin.events.model import Event
from cpo_plugin.language import effects
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.system.clock import OutOfTime
from cpo_plugin.system.errors import describe

HOOK_SECONDS = 870  # under the timeout in hooks.json, past which the host would go ahead
OWN_WORK_SECONDS = 20  # for each piece of work that is no one policy's


class Evaluation:
    """Runs one round of policies on a call. The results are in `round`."""

    def __init__(
        self,
        call: Call,
        rules: Rulebook,
        context: RunContext,
        earlier: "Evaluation | None" = None,
    ) -> None:
        """`earlier` is the round before a rewrite.

        A policy that fired there may give its verdict again, but doesn't repeat its other effects.
        """
        self.round = Round(call, rules, context, self._is_guarded)
        # The policies with `stopOnFirst` that have refused.
        self._stoppers: list[Policy] = []
        self._fired_earlier = earlier.fired if earlier else set()
        # The ids of the policies that have fired, in this round or an earlier one.
        self.fired: set[str] = set(self._fired_earlier)
        if earlier is not None:
            self.round.draft.locked_fields = set(earlier.round.draft.locked_fields)

    def run(self) -> None:
        """Try each policy on each event that the plan pairs it with."""
        round = self.round
        with round.context.clock.limit(OWN_WORK_SECONDS):
            if round.call.kind.name in AFTER:
                self._keep_track()
            pairs = plan(round)
        for pair in pairs:
            if self._is_due(pair.policy, pair.event):
                self._run_pair(pair)

    def _keep_track(self) -> None:
        """Bring each `let` that follows the agent's changes up to date with a finished call."""
        state = self.round.context.state
        for policy in self.round.rules.derived(_tracking_policies):
            # Late: few policies have such a `let`, and its forms would slow a hook's start.
            from cpo_plugin.language.let_forms.changed import keep_track, state_key

            for table in policy.tracks:
                stored = state.get(SESSION, state_key(table)) or {}
                track = asdict(keep_track(table, stored, self.round.call.seen_from(policy.folder)))
                if track != stored:
                    state.write(SESSION, "set", state_key(table), track)

    def _is_due(self, policy: Policy, event: Event) -> bool:
        """Whether to try the policy, given the agent and what earlier policies did."""
        if policy.agents is not None and not admits_agent(policy, event):
            return False
        if event.second_look and policy.id not in event.second_look.policies:
            return False
        if event.in_recipe and not policy.recipes:
            return False
        if not policy.sees_applied and _is_applied_write(event):
            return False
        is_rewritten = self.round.draft.input_changed
        if is_rewritten and effects.changes_input(policy.then) and not policy.observed:
            return False  # it meets the new input in the next round
        for stopper in self._stoppers:
            if _stops(stopper, policy):
                self.round.trace(policy, event, "cut", f"{stopper.id} refused first")
                return False
        return True

    def _run_pair(self, pair: Planned) -> None:
        """Try one policy on one event. If it fails, nothing that it found or wrote is kept."""
        clock = self.round.context.clock
        findings = self.round.findings
        writes = self.round.context.state.writes
        first_finding = len(findings)
        first_write = len(writes)
        hook_time_left = clock.started + HOOK_SECONDS - time.monotonic()
        try:
            with clock.limit(min(pair.policy.timeout, hook_time_left)):
                self._try(pair)
        except (Exception, OutOfTime) as error:
            del findings[first_finding:], writes[first_write:]
            self._report_failure(pair.policy, pair.event, error)

        if pair.left_out:
            # A hook would not have tried it, so only its trace stays.
            del findings[first_finding:], writes[first_write:]
        if len(findings) == first_finding:
            return
        if pair.policy.observed:
            self.round.observed += findings[first_finding:]
            del findings[first_finding:]
            if self._bundle_acts(pair.policy.bundle):
                del writes[first_write:]
        else:
            self._update_draft(pair.policy, findings[first_finding:])

    def _try(self, pair: Planned) -> None:
        """Fire the policy if it matches one of the event's subjects."""
        policy, event, left_out = pair
        matched: list[Step] = []
        missed: list[Step] = []
        for subject in subjects_of(policy, event, self.round):
            is_first = not matched and not missed
            if is_first and policy.once and self._is_spent(policy):
                self.round.trace(policy, event, "spent", f"it has fired once this {policy.once}")
                return
            step = Step(self.round, policy, subject)
            if not self._holds(step):
                missed.append(step)
                continue
            if self._is_excused(step):
                continue
            matched.append(step)
            # One match is enough to fire, but an `allow` covers only the commands that it matched.
            if not policy.can_allow:
                break

        if matched and left_out:
            note = "it matches, but CPO ruled it out. Report this fault"
            self.round.trace(policy, event, "cut", note)
        elif matched:
            self._fire(matched)
        elif missed and not self.round.context.live:
            misses = [step.miss for step in missed if step.miss]
            self.round.traces.append(Trace(policy, event, "unmatched", misses))

    def _is_spent(self, policy: Policy) -> bool:
        """Whether a `once` policy has fired, on this call or an earlier one."""
        return policy.id in self.fired or once.is_spent(policy, self.round)

    def _holds(self, step: Step) -> bool:
        """Whether the condition holds. A policy held back from one file still meets the others."""
        try:
            return matching.holds(step)
        except HeldBack as held:
            self.round.hold_back(step.policy, step.subject.event, held)
            return False

    def _is_excused(self, step: Step) -> bool:
        """Whether an exception covers what the policy has matched. If so, that is recorded."""
        if not self.round.rules.exceptions:
            return False
        # Imported late: most projects have no exception.
        from cpo_plugin.engine.exceptions import excuses

        if not excuses(self.round.rules.exceptions, step.policy, step.subject):
            return False
        step.report(Finding("exception", "An exception in a cpo.toml covers this."))
        self.round.trace(step.policy, step.subject.event, "cut", "an exception covers it")
        return True

    def _fire(self, matched: list[Step]) -> None:
        """Apply a policy's effects, with the values of the first subject that it matched."""
        step = matched[0]
        policy = step.policy
        if policy.once and not once.spend(policy, self.round):
            return
        step.matched_commands = [each.subject.command for each in matched]
        is_repeat = policy.id in self._fired_earlier or step.subject.event.second_look
        for name, value in policy.then.items():
            effect = effects.named(name)
            if effect.verdicts or not is_repeat:
                effect.apply(step, value)
        self.fired.add(policy.id)
        self.round.fired_on.setdefault(policy.id, []).append(step.subject)
        self.round.trace(policy, step.subject.event, "fired")

    def _update_draft(self, policy: Policy, findings: list[Finding]) -> None:
        """Let a policy's findings bear on the policies after it."""
        for finding in findings:
            effects.effect_of(finding).update_draft(finding, self.round.draft)
        if policy.stop_on_first and strictest(findings) is Verdict.DENY:
            self._stoppers.append(policy)

    def _bundle_acts(self, bundle: str) -> bool:
        """Whether a policy of the bundle does more than observe, and so could act on its state."""
        policies = self.round.rules.policies
        return any(policy.bundle == bundle and not policy.observed for policy in policies)

    def _report_failure(self, policy: Policy, event: Event, error: BaseException) -> None:
        """Turn an error into a refusal, or into a line on stderr if the policy fails open."""
        round = self.round
        if isinstance(error, HeldBack):
            round.hold_back(policy, event, error)
            return
        if isinstance(error, NeedsProgram):
            round.trace(policy, event, "undecided", f"{error}, and a dry run starts nothing")
            return

        if isinstance(error, OutOfTime):
            cause = f"it timed out after {policy.timeout:g} s"
        else:
            cause = describe(error)
        round.trace(policy, event, "failed", cause)
        text = f"The policy {policy.id} in {policy.file} failed: {cause}"
        if fails_open(policy, round.context.environment):
            round.findings.append(Finding("error", text, policy, event, failure=True))
            return

        round.findings.append(Finding("deny", text, policy, event, failure=True))
        for name in policy.then:
            fallback = effects.named(name).after_failure(round.draft)
            if fallback is not None:
                fallback.policy = policy
                fallback.event = event
                round.findings.append(fallback)

    def _is_guarded(self, path: str) -> bool:
        """Whether a trusted policy would refuse, or ask about, reading this file."""
        call = self.round.call.reading(path)
        call.add("file.read", FileRead(path=path, via=call.tool_use.tool_name), call.events[0])

        context = RunContext(environment=self.round.context.environment)
        findings = run_round(call, self.round.rules.derived(_read_guards), context).findings
        # A guard that failed open might have objected.
        return strictest(findings) >= Verdict.ASK or any(f.effect == "error" for f in findings)


def run_round(call: Call, rules: Rulebook, context: RunContext) -> Round:
    """Run one round on a call that is not really being made, and return its results."""
    evaluation = Evaluation(call, rules, context)
    evaluation.run()
    return evaluation.round


def _tracking_policies(rules: Rulebook) -> list[Policy]:
    return [policy for policy in rules.policies if policy.watches_written and policy.tracks]


def _is_applied_write(event: Event) -> bool:
    """Whether the event is a write that a shell command has made already."""
    return event.name == "file.write" and getattr(event.data, "applied", False)


def _stops(stopper: Policy, other: Policy) -> bool:
    """Whether a `stopOnFirst` policy's refusal keeps another policy from running."""
    if effects.changes_result(other.then):
        return False  # a refusal after the fact still shows the agent the result
    if other.locked and not stopper.locked:
        return False
    return stopper.trusted or other.layer == stopper.layer


def _read_guards(rules: Rulebook) -> Rulebook:
    """Return a rulebook of only the trusted policies that can object to a read."""
    guards = []
    for policy in rules.policies:
        can_deny = effects.can_give(policy.then, Verdict.DENY)
        can_ask = effects.can_give(policy.then, Verdict.ASK)
        if policy.trusted and "file.read" in policy.events and (can_deny or can_ask):
            guards.append(policy)
    return Rulebook(policies=guards, options=rules.options, exceptions=rules.exceptions)
