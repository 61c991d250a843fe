"""What an effect declares, and what the loader and the engine hand to it at each stage."""

from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct

from cpo_plugin.events.call import Call
from cpo_plugin.events.model import Kind
from cpo_plugin.language.findings import Decision, Finding, Line, Verdict
from cpo_plugin.language.model import Policy
from cpo_plugin.language.operators import texts_in
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.shell.model import Command
from cpo_plugin.system.jobs import Job, JobResult

# The type of an effect's own findings.
FindingT = TypeVar("FindingT", bound=Finding)


class Draft(Struct):
    """The tool's input and result and the event's text, as effects have changed them so far."""

    tool_input: dict[str, Any]
    tool_result: Any
    # Whether the input has changed in this round, so that the call must be judged again.
    input_changed: bool = False
    # The fields of the input that a managed policy has set, which no other may change.
    locked_fields: set[str] = set()
    # The parts of the event's text that have changed, by place.
    replaced: dict[int, str] = {}


class Firing(Protocol):
    """A policy whose condition holds: what `Effect.apply` can read and do."""

    policy: Policy
    subject: Subject

    @property
    def draft(self) -> Draft:
        """The call as earlier policies have left it. Change it only in `Effect.update_draft`."""

    @property
    def matched_commands(self) -> list[Command | None]:
        """The commands that the condition held for: all of them only if the policy can allow."""

    def get(self, path: str) -> Any:
        """Return the value at a dotted path, such as `git.branch`."""

    def text(self, template: str) -> str:
        """Fill a template's placeholders, shortening long values."""

    def report(self, finding: Finding) -> None:
        """Add a finding of any effect, in the name of this policy and event."""

    def write(self, operation: str, key: str, value: Any = None) -> None:
        """Change the bundle's state."""

    def start(self, table: dict[str, Any]) -> JobResult | None:
        """Run the program of a table of `run`, `stdin`, `cwd`, `timeout` and `wait`.

        Return None, having started nothing, in a dry run and for a policy that only observes.
        """

    def start_job(self, job: Job) -> JobResult | None:
        """As `start`, for a ready job. It runs at most once for this policy and call."""


class Reverted(Struct):
    """What came of putting files back."""

    # Why not, for each file that stays as it is.
    failures: dict[str, str]
    # The command that brings back what was replaced.
    way_back: str = ""


class Conclusion(Struct, kw_only=True):
    """A call that all policies have judged: what `Effect.act` can read and do."""

    # With its final input.
    call: Call
    draft: Draft
    # False in a dry run, which must change nothing outside the draft.
    live: bool
    # Runs a job for the policy with this label, at most once for this call.
    start: Callable[[str, Job], JobResult | None]
    # Adds a finding to those that make the decision.
    report: Callable[[Finding], None]
    # Puts files back as they were before the call.
    put_back: Callable[[list[str]], Reverted]


class Merge(Struct):
    """A decision in the making."""

    decision: Decision
    # Texts for the agent. They become the decision's context, cut to fit if need be.
    context: list[Line] = []


class Effect(Generic[FindingT]):
    """One key of `then`. The methods stand in the order in which they are called.

    A subclass's docstring is its description in the reference and the schema.
    """

    name: str
    # The type of the value that a policy gives it.
    takes: Any = str
    # Whether only the events that list it in `carries` can carry it.
    needs_hook = False
    # The effects to suggest, best first, on an event that can't carry it.
    alternatives: tuple[str, ...] = ()
    # Whether it can loosen or redirect, and so needs `cpo trust` in a project.
    needs_trust = False
    # The verdicts that it can give. An effect with any applies again after a rewrite.
    verdicts: tuple[Verdict, ...] = ()
    # Whether its findings go into the audit log.
    audited = False
    starts_programs = False
    changes_input = False
    changes_result = False
    # The only events on which it can act, if it is so limited.
    only_on: tuple[str, ...] = ()
    # Whether it means nothing once the tool has run.
    only_before_call = False
    # Whether it is dropped where the event is only a guess at what a tool does.
    needs_certainty = False
    # Whether, on a stop, it sends the agent back to work. That counts against `maxBlocks`.
    keeps_agent_working = False
    # Whether, on a stop, it is dropped if another policy sends the agent back to work.
    waits_for_stop = False

    # When a policy is loaded.

    def works_on(self, kind: Kind) -> bool:
        """Whether a policy on this event may have this effect."""
        if self.only_on:
            return kind.name in self.only_on
        return not self.needs_hook or self.name in kind.carries

    def is_empty(self, value: Any) -> bool:
        """Whether the value would do nothing, which is a mistake in the policy."""
        return value is False or value in ("", [], {})

    def templates(self, value: Any) -> list[str]:
        """Return the texts in the value that take placeholders, for the loader to check."""
        return texts_in(value)

    def regexes(self, value: Any) -> list[str]:
        """Return the regexes in the value, for the loader to check."""
        return []

    def programs(self, value: Any) -> list[dict[str, Any]]:
        """Return a table, as for `Firing.start`, of each program that the value starts."""
        return []

    # When a policy fires.

    def apply(self, firing: Firing, value: Any) -> None:
        """Report what the policy does. By default, that is the value's text, if it is one."""
        text = firing.text(value) if isinstance(value, str) else ""
        firing.report(Finding(self.name, text))

    def after_failure(self, draft: Draft) -> Finding | None:
        """Return a finding to add to the refusal, if a policy with this effect fails closed."""
        return None

    def update_draft(self, finding: FindingT, draft: Draft) -> None:
        """Change the draft for later policies. Not called for a policy that only observes."""

    def without_hook(self, finding: FindingT, kind: Kind) -> Finding | None:
        """Return what a finding becomes on a hook that doesn't carry it, or None to drop it."""
        return finding

    # When all policies have run.

    def act(self, findings: list[FindingT], conclusion: Conclusion) -> None:
        """Do what had to wait for the verdict. It is called again if the state was stale."""

    def merge(self, findings: list[FindingT], merge: Merge) -> None:
        """Put this effect's findings into the decision, which has its verdict and reason."""
