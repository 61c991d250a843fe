"""Runs a bundle's `examples` as dry runs, and compares what happens with what they expect."""

from collections.abc import Container, Iterator
from typing import Any

from msgspec import Struct

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Judgement
from cpo_plugin.engine.example_runner.calls import call_for
from cpo_plugin.engine.example_runner.scratch import Scratch, temporary_scratch
from cpo_plugin.engine.judge import judge
from cpo_plugin.engine.stores.state import State
from cpo_plugin.events.actions import ShellExec
from cpo_plugin.events.agent import Agent
from cpo_plugin.language.bundle import BundleDocument
from cpo_plugin.language.effects.registry import EFFECTS, VERDICTS
from cpo_plugin.language.examples import flatten, read_examples
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.language.syntax import Example
from cpo_plugin.shell.model import Command
from cpo_plugin.system.confinement import confined_to
from cpo_plugin.system.errors import CpoError, describe


class Result(Struct):
    """How one example went."""

    policy: str
    file: str = ""
    line: int = 0
    # As it is written in the bundle.
    example: dict[str, Any] = {}
    # Empty if the example holds.
    failure: str = ""
    # The last step's judgement and events, to show why it failed.
    judgement: Judgement | None = None
    events: list[str] = []
    # The last step's shell commands, and what the policy said to it.
    commands: list[Command] = []
    said: str = ""

    @property
    def is_undecided(self) -> bool:
        """Whether the verdict hangs on a program or a model, which no example starts."""
        traces = self.judgement.traces if self.judgement else []
        return any(trace.outcome == "undecided" for trace in traces)


def run_examples(
    document: BundleDocument,
    agent: Agent,
    programs: dict[str, Any] | None = None,
    only: Container[str] | None = None,
) -> Iterator[Result]:
    """Run the examples of a bundle, or of `only` the policies with these ids, as `agent`'s calls.

    The bundle has its own options, whatever a cpo.toml says. Faults go to `document.faults`, and a
    bundle with errors runs nothing.
    """
    with temporary_scratch() as scratch:
        runner = Runner(document, agent, programs or {}, scratch)
        examples = [read_examples(document, policy) for policy in runner.policies]
        if not document.valid:
            return
        for policy, numbered in zip(runner.policies, examples, strict=True):
            if only is None or policy.id in only:
                for number, example in numbered.items():
                    result = runner.run(policy.id, example)
                    result.file = document.file.path
                    result.line = document.line(("policy", policy.index, "examples", number))
                    result.example = document.header.policy[policy.index]["examples"][number]
                    yield result


class Runner:
    """Runs the examples of one bundle, each with a fresh scratch home."""

    def __init__(
        self,
        document: BundleDocument,
        agent: Agent,
        programs: dict[str, Any],
        scratch: Scratch,
        project: str | None = None,
        trusted: bool = True,
    ) -> None:
        """`project` is a real one to run them in. Their own files still go to the scratch one."""
        self._document = document
        self._agent = agent
        self._programs = programs
        self._scratch = scratch
        self._project = project or scratch.project
        self._trusted = trusted
        self.policies = document.compile(self._project, environment=scratch.environment)

    def run(self, policy_id: str, example: Example) -> Result:
        """Run an example of one of the policies."""
        policy = next(policy for policy in self.policies if policy.id == policy_id)
        result = Result(policy_id)
        # A project's examples may be a stranger's, and their failures are printed.
        # In a real project, it is the policy's want of trust that keeps secrets from them.
        is_scratch = self._project == self._scratch.project
        bounds = (
            self._scratch.home if is_scratch and self._document.file.layer == "project" else None
        )
        try:
            with self._scratch.fresh(), confined_to(bounds):
                self._run_steps(policy, example, result)
        except (CpoError, OSError, ValueError) as error:
            result.failure = describe(error)
        return result

    def _run_steps(self, policy: Policy, example: Example, result: Result) -> None:
        """Judge each step until one fails, and fill in `result`. A plain example is one step."""
        rules = self._rules_for(policy, example)
        project = self._project
        environment = self._scratch.environment
        state = State()
        in_sequence = bool(example.steps)
        if in_sequence:
            self._set_up(example, policy, state)

        steps = example.steps or [example]
        for number, step in enumerate(steps, 1):
            self._set_up(step, policy, state)
            given = _assumed_values(example) | _assumed_values(step)
            call = call_for(
                step, self._agent, policy.events, project, given, in_sequence, environment
            )
            context = RunContext(state=state, given=given, environment=environment)
            result.judgement = judge(call, rules, context)
            result.events = [event.name for event in call.events]
            shells = [event.data for event in call.events if isinstance(event.data, ShellExec)]
            result.commands = shells[0].commands if shells else []
            own = [finding for finding in result.judgement.findings if finding.label == policy.id]
            result.said = "\n".join(finding.said for finding in own)

            # A last step that expects nothing itself answers to the example as a whole.
            is_last = number == len(steps)
            expectation = example if is_last and not step.expect else step
            failure = _mismatch(expectation, result.judgement, own)
            if failure:
                result.failure = f"step {number}: {failure}" if in_sequence else failure
                return

    def _rules_for(self, policy: Policy, example: Example) -> Rulebook:
        """Put in force the example's own policy, or for a sequence the whole bundle."""
        options = self._document.header.options
        policies = self.policies
        if "options" in example.given:
            options = options | example.given["options"]
            policies = self._compile_with(options)
        if not example.steps:
            policies = [other for other in policies if other.id == policy.id]
        for other in policies:
            other.trusted = self._trusted
        return Rulebook(
            policies=sorted(policies, key=lambda other: other.order),
            options={self._document.name: options},
            programs=self._programs,
        )

    def _compile_with(self, options: dict[str, Any]) -> list[Policy]:
        """Compile the bundle again with other options, leaving the original free of faults."""
        document = BundleDocument(self._document.file)
        policies = document.compile(self._project, options, self._scratch.environment)
        if not document.valid:
            raise CpoError(f"with these options: {document.faults[0].message}")
        return policies

    def _set_up(self, example: Example, policy: Policy, state: State) -> None:
        """Create the state and the files that an example or a step starts from."""
        for key, value in example.given.get("state", {}).items():
            state.write(policy.bundle, "set", key, value)
        if example.committed:
            self._scratch.commit(example.committed)
        self._scratch.write(example.files)


def _assumed_values(example: Example) -> dict[str, Any]:
    """Return `given` by dotted path, without the state and options, which are really set up."""
    given = flatten(example.given)
    return {path: given[path] for path in given if not path.startswith(("state.", "options."))}


def _mismatch(example: Example, judgement: Judgement, findings: list[Finding]) -> str:
    """Say how a policy's `findings` fall short of `expect` and `says`. Empty if they don't."""
    for trace in judgement.traces:
        if trace.outcome == "undecided":
            hint = "Add given.let.NAME.ok or .output, or .yes for a judge"
            return f"{trace.policy.id} can't be judged: {trace.note}. {hint}"
    for finding in judgement.findings:
        if finding.failure:
            return finding.text

    fired = {finding.effect for finding in findings}
    if judgement.decision.verdict is not Verdict.ALLOW:
        # An `allow` counts only if it covers the whole call.
        fired.discard("allow")
    if not _is_as_expected(example.expect, fired):
        got = " and ".join(name for name in EFFECTS if name in fired)
        return f"expected {example.expect}, got {got or 'pass'}"

    said = "\n".join(finding.said for finding in findings)
    if example.says and example.says not in said:
        return f"expected it to say {example.says!r}, but it said {said!r}"
    return ""


def _is_as_expected(expect: str | None, fired: set[str]) -> bool:
    """Whether the effects that fired satisfy an example's `expect`."""
    if expect is None:
        return True
    if expect == "nothing":
        return not fired
    if expect == "pass":
        return fired.isdisjoint(VERDICTS)
    return expect in fired
