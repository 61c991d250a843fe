"""What the steps of one evaluation share."""

from collections.abc import Callable, Hashable
from functools import cached_property, partial

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Outcome, Trace
from cpo_plugin.engine.file_changes import planned_checkpoint
from cpo_plugin.engine.stores.state import SESSION
from cpo_plugin.engine.untrusted.private_files import PrivateFiles
from cpo_plugin.engine.untrusted.view import RUN_TRUST, HeldBack, UntrustedView, View
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import ToolError
from cpo_plugin.events.model import Event
from cpo_plugin.language.effects.base import Draft
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.shell.model import Command
from cpo_plugin.system.jobs import Job, JobResult


class Round:
    """One pass of the policies over a call, and its results so far. A rewrite starts another."""

    def __init__(
        self, call: Call, rules: Rulebook, context: RunContext, is_guarded: Callable[[str], bool]
    ) -> None:
        """`is_guarded` says whether a trusted policy would object to a file's being read."""
        call.secret_options = rules.secret_options
        self.call = call
        self.rules = rules
        self.context = context
        result = getattr(call.data, "tool_response", None)
        if isinstance(call.data, ToolError):
            result = call.data.error
        self.draft = Draft(getattr(call.data, "tool_input", {}), result)
        self.findings: list[Finding] = []
        # What observed policies would have done.
        self.observed: list[Finding] = []
        self.traces: list[Trace] = []
        # By policy: what it fired on.
        self.fired_on: dict[str, list[Subject]] = {}
        self._is_guarded = is_guarded
        self._effects_run = 0
        # By the event's number, the command's identity and the policy's folder.
        self._subjects: dict[tuple[int, int, str | None], Subject] = {}

    def subject(self, event: Event, command: Command | None, folder: str | None = None) -> Subject:
        """Return a subject. Policies and the prefilter share it, and so its values."""
        key = (event.seq, id(command), folder)
        if key not in self._subjects:
            call = self.call.seen_from(folder)
            given = self.context.given
            checkpoint = partial(planned_checkpoint, call, self.findings, self.context)
            self._subjects[key] = Subject(
                call, event, command, given, self.rules.policies, checkpoint, self.has_questioned
            )
        return self._subjects[key]

    def run_check(self, job: Job) -> JobResult | None:
        """Run a `let`'s program. Its result serves until an effect may have changed the files."""
        return self.context.run_once(job, self._effects_run)

    def run_effect(self, owner: Hashable, job: Job) -> JobResult | None:
        """Run an effect's program, once for each owner: a policy, or a policy and a path."""
        self._effects_run += 1
        return self.context.run_once(job, owner)

    @cached_property
    def private_files(self) -> PrivateFiles:
        """The files whose text an untrusted policy may not see."""
        outermost = self.call.seen_from(self.call.project_folders[-1])
        return PrivateFiles(outermost, self._is_guarded)

    def view(self, policy: Policy, subject: Subject) -> View:
        """Return what a policy may see of a subject. Its values and files all come through this."""
        if policy.trusted:
            return View(subject)
        report = partial(self._report_held_back, policy)
        return UntrustedView(subject, self.rules, self.private_files, report)

    def has_questioned(self, command: Command) -> bool:
        """Whether a policy has asked about this command, or has refused it."""
        labels = {finding.label for finding in self.findings if finding.verdict >= Verdict.ASK}
        subjects = [subject for label in labels for subject in self.fired_on.get(label, [])]
        return any(subject.command is command for subject in subjects)

    def trace(self, policy: Policy, event: Event, outcome: Outcome, note: str = "") -> None:
        """In a dry run, record how a policy fared."""
        if not self.context.live:
            self.traces.append(Trace(policy, event, outcome, note=note))

    def hold_back(self, policy: Policy, event: Event, held: HeldBack) -> None:
        """Record that a policy was not tried, because it may not see something."""
        self.trace(policy, event, "cut", f"it may not see {held}. {held.way_out}")
        self._report_held_back(policy, str(held), held.way_out)

    def _report_held_back(self, policy: Policy, what: str, way_out: str = RUN_TRUST) -> None:
        """Tell the user what a policy did not see, once a session. Where no hook can, log it."""
        text = f"CPO kept {policy.id} from seeing {what}, so it may not have acted. {way_out}"
        key = f"held back {policy.id}"
        if "message" not in self.call.carries:
            self.findings.append(Finding("error", text, policy))
        elif not self.context.state.get(SESSION, key):
            self.context.state.write(SESSION, "set", key, True)
            self.findings.append(Finding("message", text, policy))
