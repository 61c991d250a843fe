"""Running the planned steps of one call, each under its own time limit."""

import math
import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Finding, Outcome, Trace
from cpo_plugin.engine.on_error import fails_open
from cpo_plugin.engine.plan import (
    admits_agent,
    admits_place,
    commands_of,
    plan,
    targets,
)
from cpo_plugin.engine.private_files import PrivateFiles
from cpo_plugin.engine.step import NeedsProgram, Step
from cpo_plugin.engine.stores.state import SESSION, TURN
from cpo_plugin.engine.untrusted import RUN_TRUST, HeldBack, secrets_of_scripts
from cpo_plugin.events.actions import FileRead
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import ToolCall
from cpo_plugin.events.model import KINDS, Event
from cpo_plugin.policy.effects import EFFECTS, VERDICTS, mask_result
from cpo_plugin.policy.model import Policy, Rulebook
from cpo_plugin.policy.values import Subject
from cpo_plugin.shell.model import Command
from cpo_plugin.system import process
from cpo_plugin.system.clock import OutOfTime
from cpo_plugin.system.errors import describe
from cpo_plugin.system.process import Job, Ran

HOOK_SECONDS = 870  # under the timeout in hooks.json, past which the host would go ahead


class History:
    """What must not happen twice when a call is evaluated again, after a conflict or a rewrite."""

    def __init__(self) -> None:
        self.ran: dict[tuple[Job, object], Ran | Exception] = {}
        self.claims: dict[str, bool] = {}


class Evaluation:
    def __init__(
        self,
        call: Call,
        rules: Rulebook,
        context: RunContext,
        history: History,
        earlier: "Evaluation | None" = None,
    ) -> None:
        """After `earlier` on the input before a rewrite, what fired there gives only verdicts."""
        self.call, self.rules, self.context, self.history = call, rules, context, history
        self.findings: list[Finding] = []
        self.observed: list[Finding] = []
        self.traces: list[Trace] = []
        self.tool_input: dict[str, Any] = getattr(call.data, "tool_input", {})
        self.tool_result: Any = getattr(call.data, "tool_response", None)
        self.fired: set[str] = set()
        self._repeated: set[str] = earlier.fired | earlier._repeated if earlier else set()
        # Fields that a managed policy has rewritten, which no other may change again.
        self._settled: set[str] = set(earlier._settled) if earlier else set()
        self._rewritten = False
        self._subjects: dict[tuple[int, int, str | None], Subject] = {}
        self._effects_run = 0

    def run(self) -> None:
        clock = self.context.clock
        last_moment = clock.started + HOOK_SECONDS
        stoppers: list[Policy] = []
        for policy, event, left_out in plan(
            self.call, self.rules, self.context, self.private_files
        ):
            if policy.agents is not None and not admits_agent(policy, event):
                continue
            if (
                not policy.sees_applied
                and event.name == "file.write"
                and getattr(event.data, "applied", False)
            ):
                continue
            if self._rewritten and "rewrite" in policy.then and not policy.observed:
                continue  # it meets the new input in the next round
            if stoppers and any(_cuts(stopper, policy) for stopper in stoppers):
                self._trace(policy, event, "cut", f"{stoppers[0].id} refused first")
                continue
            found, written = len(self.findings), len(self.context.state.writes)
            try:
                clock.deadline = min(time.monotonic() + policy.timeout, last_moment)
                self._step(policy, event, left_out)
                clock.deadline = math.inf
            except (Exception, OutOfTime) as error:
                clock.deadline = math.inf
                del self.findings[found:], self.context.state.writes[written:]
                self._fail(policy, event, error)
            if left_out:
                # A hook would not have tried it, so only its trace stays.
                del self.findings[found:], self.context.state.writes[written:]
            if len(self.findings) > found and self._settle(policy, found, written):
                stoppers.append(policy)

    def _step(self, policy: Policy, event: Event, left_out: bool) -> None:
        allows = "allow" in policy.then
        matched: list[Step] = []
        tried: list[Step] = []
        for subject in self._subjects_for(policy, event):
            step = Step(self, policy, subject)
            if not tried and policy.once and self._spent(policy):
                return self._trace(policy, event, "spent", f"it has fired once this {policy.once}")
            tried.append(step)
            if self._holds(step):
                matched.append(step)
                if not allows:
                    break
        if matched and left_out:
            self._trace(policy, event, "cut", "it matches, but CPO ruled it out. Report this fault")
        elif matched:
            self._fire(matched)
        elif tried and not self.context.live:
            self.traces.append(Trace(policy, event, "unmatched", [s.miss for s in tried if s.miss]))
        return None

    def _holds(self, step: Step) -> bool:
        """A policy that is held back from one file still meets the others."""
        try:
            return step.holds()
        except HeldBack as held:
            self._hold_back(step.policy, step.subject.event, held)
            return False

    def _hold_back(self, policy: Policy, event: Event, held: HeldBack) -> None:
        self._trace(policy, event, "cut", f"it may not see {held}. {held.way_out}")
        self.report_held_back(policy, str(held), held.way_out)

    def report_held_back(self, policy: Policy, what: str, way_out: str = RUN_TRUST) -> None:
        """Tell the user, once a session for each policy. Where no hook can, the log says it."""
        text = f"CPO kept {policy.id} from seeing {what}, so it may not have acted. {way_out}"
        key = f"held back {policy.id}"
        if "message" not in self.call.kind.carries:
            self.findings.append(Finding("error", text, policy))
        elif not self.context.state.get(SESSION, key):
            self.context.state.write(SESSION, "set", key, True)
            self.findings.append(Finding("message", text, policy))

    @cached_property
    def private_files(self) -> PrivateFiles:
        outermost = self.call.seen_from(self.call.project_folders[-1])
        return PrivateFiles(outermost, self._guards_against_reading)

    def _guards_against_reading(self, path: str) -> bool:
        """Whether a trusted policy would refuse, or ask about, reading this file."""
        read = ToolCall(tool_name="Read", tool_input={"file_path": path})
        call = Call(KINDS["tool.call"], self.call.session, read)
        call.repos = self.call.repos
        call.add("file.read", FileRead(path=path, via="Read"), call.events[0])
        trial = Evaluation(call, self.rules.derived(_read_guards), RunContext(), History())
        trial.run()
        return any(finding.effect in ("deny", "ask", "error") for finding in trial.findings)

    def _subjects_for(self, policy: Policy, event: Event) -> list[Subject] | Iterator[Subject]:
        if not (policy.per_command or policy.paths is not None or policy.exclude):
            return [self._subject(policy, event, event.command)]
        return self._admitted(policy, event)

    def _admitted(self, policy: Policy, event: Event) -> Iterator[Subject]:
        tests_path = policy.paths is not None or bool(policy.exclude)
        if tests_path and not policy.trusted and self._has_secret_name(event):
            self._hold_back(policy, event, HeldBack("a path made of a script's secret"))
            return
        for target in targets(policy, self.call, event):
            commands: list[Command | None] = (
                [*commands_of(self.call, target)] if policy.per_command else []
            )
            from_any_tool = target.parent is not None and target.name != "shell.exec"
            if not commands and (from_any_tool or not policy.needs_command):
                commands = [target.command]
            for command in commands:
                subject = self._subject(policy, target, command)
                if admits_place(policy, self.call, subject.place):
                    yield subject

    def _has_secret_name(self, event: Event) -> bool:
        """Whether the event's path holds a secret, at which `paths` could then guess."""
        if event.path is None:
            return False
        secrets = secrets_of_scripts(self.call, self.private_files)
        return any(secret in event.path for secret in secrets)

    def _subject(self, policy: Policy, event: Event, command: Command | None) -> Subject:
        key = event.seq, id(command), policy.folder
        if key not in self._subjects:
            given, policies = self.context.given, self.rules.policies
            call = self.call.seen_from(policy.folder)
            self._subjects[key] = Subject(call, event, command, given, policies)
        return self._subjects[key]

    def _mark(self, policy: Policy) -> tuple[str, str]:
        if policy.once == "turn":
            return TURN, f"{self.call.session.prompt_id} once {policy.id}"
        return SESSION, f"once {policy.id}"

    def _spent(self, policy: Policy) -> bool:
        if policy.id in self.fired or policy.id in self._repeated:
            return True
        return not self.history.claims.get(policy.id) and bool(
            self.context.state.get(*self._mark(policy))
        )

    def _fire(self, matched: list[Step]) -> None:
        step, state = matched[0], self.context.state
        policy = step.policy
        if policy.once and "run" in policy.then and self.context.live and not policy.observed:
            self.context.before_programs()
            if policy.id not in self.history.claims:
                self.history.claims[policy.id] = state.claim(*self._mark(policy))
            if not self.history.claims[policy.id]:
                return
        elif policy.once:
            space, key = self._mark(policy)
            state.write(space, "set", key, True)
        for name, value in policy.then.items():
            if policy.id not in self._repeated or name in VERDICTS:
                EFFECTS[name].apply(step, value)
                if name == "allow":
                    self.findings[-1].detail = [each.subject.command for each in matched]
        self.fired.add(policy.id)
        self._trace(policy, step.subject.event, "fired")

    def _settle(self, policy: Policy, found: int, written: int) -> bool:
        """Let a step's findings take hold. True if it ends the run."""
        fresh = self.findings[found:]
        if policy.observed:
            self.observed += fresh
            del self.findings[found:]
            # State is private to the bundle, so it can't act if the whole bundle only observes.
            if any(
                other.bundle == policy.bundle and not other.observed
                for other in self.rules.policies
            ):
                del self.context.state.writes[written:]
            return False
        for finding in fresh:
            if finding.effect == "redact":
                self.tool_result = finding.detail
            elif finding.effect == "rewrite" and self._may_rewrite(finding):
                self._rewrite(policy, finding.detail)
        return policy.stop_on_first and any(finding.effect == "deny" for finding in fresh)

    def _rewrite(self, policy: Policy, changes: dict[str, Any]) -> None:
        if policy.locked:
            self._settled.update(changes)
        free = {k: v for k, v in changes.items() if policy.locked or k not in self._settled}
        self._rewritten = self.tool_input | free != self.tool_input
        self.tool_input = self.tool_input | free

    def _may_rewrite(self, finding: Finding) -> bool:
        """A file rule's `content` or `file_path` means nothing to the shell that also raises it."""
        from_shell = finding.event is not None and finding.event.command is not None
        return not from_shell or "command" in finding.detail

    def _fail(self, policy: Policy, event: Event, error: BaseException) -> None:
        if isinstance(error, HeldBack):
            return self._hold_back(policy, event, error)
        if isinstance(error, NeedsProgram):
            return self._trace(policy, event, "undecided", f"{error}, and a dry run starts nothing")
        cause = (
            f"it timed out after {policy.timeout:g} s"
            if isinstance(error, OutOfTime)
            else describe(error)
        )
        self._trace(policy, event, "failed", cause)
        passes = fails_open(policy)
        text = f"The policy {policy.id} in {policy.file} failed: {cause}"
        self.findings.append(
            Finding("error" if passes else "deny", text, policy, event, failure=True)
        )
        if "redact" in policy.then and not passes:
            # A refusal doesn't hide a result, and what was to be masked is unknown: mask it all.
            blank = mask_result(self.tool_result, re.compile(r"(?s).+"))
            self.findings.append(Finding("redact", "", policy, event, blank))
        return None

    def _trace(self, policy: Policy, event: Event, outcome: Outcome, note: str = "") -> None:
        if not self.context.live:
            self.traces.append(Trace(policy, event, outcome, note=note))

    def start(self, job: Job, effect_of: object) -> Ran | None:
        """A check's result serves until an effect has run, which may have changed the files."""
        if not self.context.live:
            return None
        self.context.before_programs()
        key = job, effect_of or self._effects_run
        self._effects_run += bool(effect_of)
        if key not in self.history.ran:
            try:
                self.history.ran[key] = process.run(job)
            except Exception as error:
                self.history.ran[key] = error
        result = self.history.ran[key]
        if isinstance(result, Exception):
            raise result
        return result


def _read_guards(rules: Rulebook) -> Rulebook:
    guards = [
        policy
        for policy in rules.policies
        if policy.trusted and "file.read" in policy.events and {"deny", "ask"} & set(policy.then)
    ]
    return Rulebook(policies=guards, options=rules.options)


def _cuts(stopper: Policy, other: Policy) -> bool:
    """Masking is never cut short: a refusal after the fact still shows Claude the result."""
    if "redact" in other.then or (other.locked and not stopper.locked):
        return False
    return stopper.trusted or other.layer == stopper.layer
