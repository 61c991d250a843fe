"""A policy's `examples`, run as dry runs in a scratch project."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Container, Iterator
from typing import Any

from msgspec import Struct

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.example_runner.calls import call_for
from cpo_plugin.engine.judge import Judgement, judge
from cpo_plugin.engine.stores.state import State
from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.effects import EFFECTS, VERDICTS
from cpo_plugin.policy.examples import flatten, read_examples
from cpo_plugin.policy.model import Policy, Rulebook
from cpo_plugin.policy.syntax import Example
from cpo_plugin.system.confinement import confined_to
from cpo_plugin.system.errors import CpoError, describe
from cpo_plugin.system.files import within


class Result(Struct):
    policy: str
    file: str
    line: int
    example: dict[str, Any]
    # Empty if the example holds.
    failure: str = ""
    # The last step's judgement, to show why it failed.
    judgement: Judgement | None = None
    events: list[str] = []


def run_examples(
    document: BundleDocument,
    programs: dict[str, Any] | None = None,
    only: Container[str] | None = None,
) -> Iterator[Result]:
    """The bundle has its own options, whatever a cpo.toml says. Faults go to `document.faults`,
    and a bundle with errors runs nothing."""
    with _scratch() as project:
        policies = document.compile(project)
        examples = [(policy, read_examples(document, policy)) for policy in policies]
        if not document.valid:
            return
        # A project's examples may be a stranger's, and their failures are printed.
        bounds = os.path.dirname(project) if document.source.layer == "project" else None
        for policy, numbered in examples:
            if only is not None and policy.id not in only:
                continue
            for number, example in numbered.items():
                key = ("policy", policy.index, "examples", number)
                written = document.header.policy[policy.index]["examples"][number]
                result = Result(policy.id, document.source.path, document.line(key), written)
                try:
                    with _emptied(project), confined_to(bounds):
                        _run(
                            result,
                            example,
                            policy,
                            _rules(document, policies, policy, example, project, programs),
                            project,
                        )
                except (
                    CpoError,
                    OSError,
                    ValueError,
                    subprocess.SubprocessError,
                ) as error:
                    result.failure = describe(error)
                yield result


def _rules(
    document: BundleDocument,
    policies: list[Policy],
    policy: Policy,
    example: Example,
    project: str,
    programs: dict[str, Any] | None,
) -> Rulebook:
    options = document.header.options | example.given.get("options", {})
    if "options" in example.given:
        changed = BundleDocument(document.source)
        policies = changed.compile(project, options)
        if not changed.valid:
            raise CpoError(f"with these options: {changed.faults[0].message}")
    chosen = [other for other in policies if example.steps or other.id == policy.id]
    chosen.sort(key=lambda other: other.order)
    return Rulebook(policies=chosen, options={document.name: options}, programs=programs or {})


def _run(result: Result, example: Example, policy: Policy, rules: Rulebook, project: str) -> None:
    state = State()
    steps = example.steps or [example]
    if example.steps:
        _set_up(example, state, policy, project)
    for number, step in enumerate(steps, 1):
        _set_up(step, state, policy, project)
        given = flatten(example.given) | flatten(step.given)
        given = {
            path: value
            for path, value in given.items()
            if not path.startswith(("state.", "options."))
        }
        call = call_for(step, policy.events, project, given, in_sequence=bool(example.steps))
        result.judgement = judge(call, rules, RunContext(state=state, given=given))
        result.events = [event.name for event in call.events]
        wanted = step if step.expect or number < len(steps) else example
        if failure := _mismatch(wanted, policy, result.judgement):
            result.failure = f"step {number}: {failure}" if example.steps else failure
            return


def _mismatch(example: Example, policy: Policy, judgement: Judgement) -> str:
    for trace in judgement.traces:
        if trace.outcome == "undecided":
            return (
                f"{trace.policy.id} can't be judged: {trace.note}. Add given.let.NAME.ok or .output"
            )
    if failed := next((finding for finding in judgement.findings if finding.failure), None):
        return failed.text
    own = [
        finding
        for finding in judgement.findings
        if finding.policy and finding.policy.id == policy.id
    ]
    fired = {finding.effect for finding in own}
    if judgement.decision.verdict != "allow":
        fired.discard("allow")
    got = [name for name in EFFECTS if name in fired]
    holds = {None: True, "nothing": not fired, "pass": fired.isdisjoint(VERDICTS)}
    if not holds.get(example.expect, example.expect in fired):
        return f"expected {example.expect}, got {' and '.join(got) or 'pass'}"
    said = "\n".join(finding.said for finding in own)
    if example.says and example.says not in said:
        return f"expected it to say {example.says!r}, but it said {said!r}"
    return ""


def _set_up(example: Example, state: State, policy: Policy, project: str) -> None:
    for key, value in example.given.get("state", {}).items():
        state.write(policy.bundle, "set", key, value)
    if example.committed:
        _write(example.committed, project)
        identity = ("-c", "user.name=cpo", "-c", "user.email=cpo@example.com")
        for args in (
            ("init", "--initial-branch=main", "--template="),
            ("add", "."),
            (*identity, "commit", "--allow-empty", "-m", "Example"),
        ):
            subprocess.run(["git", *args], cwd=project, capture_output=True, check=True)
    _write(example.files, project)


def _write(contents: dict[str, str], project: str) -> None:
    """A bundle may come from a stranger, so it writes only scratch files, and no git config."""
    for name, text in contents.items():
        path = os.path.realpath(os.path.join(project, os.path.expanduser(name)))
        parts = path.lower().split("/")
        if not within(path, os.path.dirname(project)) or ".git" in parts:
            raise CpoError(f"an example can't create {name}. Use a path in the project or under ~/")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(text)


@contextlib.contextmanager
def _scratch() -> Iterator[str]:
    """A project in a home of its own, in an environment that holds nothing of the user's."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="cpo-") as folder:
        home = os.path.join(os.path.realpath(folder), "home")
        os.environ.clear()
        os.environ.update(
            HOME=home,
            PATH=saved.get("PATH", os.defpath),
            GIT_CONFIG_NOSYSTEM="1",
            GIT_CONFIG_GLOBAL=os.devnull,
        )
        try:
            yield os.path.join(home, "project")
        finally:
            os.environ.clear()
            os.environ.update(saved)


@contextlib.contextmanager
def _emptied(project: str) -> Iterator[None]:
    os.makedirs(project)
    try:
        yield
    finally:
        shutil.rmtree(os.path.dirname(project))
