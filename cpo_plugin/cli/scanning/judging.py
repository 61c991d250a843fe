"""Tries the policies on one changed file, and works out which lines are to blame."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.cli.scanning.changes import FileChange
from cpo_plugin.cli.scanning.rules import Project
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.evaluate import run_round
from cpo_plugin.events import KINDS
from cpo_plugin.events.actions import FileWrite, FileWritten
from cpo_plugin.events.agent import NoAgent
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents
from cpo_plugin.events.lifecycle import ToolCall
from cpo_plugin.events.model import Session
from cpo_plugin.git.repo import Repos
from cpo_plugin.language import facts
from cpo_plugin.language.code_patterns import Code
from cpo_plugin.language.findings import Finding
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.language.operators import code_tests
from cpo_plugin.secrets.records import mask_secrets
from cpo_plugin.system.environment import Environment

Level = Literal["error", "warning", "note"]
MAX_LINES_PER_POLICY = 50
_LEVELS: dict[str, Level] = {
    "deny": "error",
    "revert": "error",
    "ask": "warning",
    "error": "warning",
    "steer": "note",
    "message": "note",
}
_LINE_VALUES = ("data.added", "data.addedBlocks")

Lines = dict[int, str]


class Problem(NamedTuple):
    """One thing that a policy has to say of one line."""

    path: str
    line: int
    policy: str
    level: Level
    effect: str
    message: str


class Judge:
    """Judges the files of one scan. It writes no state and no audit record."""

    def __init__(self, environment: Environment, max_lines: int = MAX_LINES_PER_POLICY) -> None:
        """`max_lines` is how many lines of a file to blame for one policy."""
        self._max_lines = max_lines
        self._environment = environment
        self._repos = Repos(environment)
        self._alone: dict[int, Rulebook] = {}

    def problems(self, project: Project, change: FileChange) -> Iterator[Problem]:
        """Yield what the policies find in a file, line by line."""
        contents = _contents(change)
        by_policy: dict[int, list[Finding]] = {}
        for finding in self._findings(project.folder, project.rules, change, contents):
            by_policy.setdefault(id(finding.policy), []).append(finding)
        for findings in by_policy.values():
            for line, found in self._blame(project, change, contents, findings):
                # Of a policy that refuses and steers, the refusal says enough.
                finding = min(found, key=lambda each: list(_LEVELS).index(each.effect))
                yield self._problem(change, line, finding)

    def _problem(self, change: FileChange, line: int, finding: Finding) -> Problem:
        level = _LEVELS[finding.effect]
        if finding.policy and finding.policy.observed:
            level = "note"
        message = mask_secrets(finding.text.strip(), change.after or "")
        return Problem(change.path, line, finding.label, level, finding.effect, message)

    def _findings(
        self, folder: str, rules: Rulebook, change: FileChange, contents: Contents
    ) -> list[Finding]:
        session = Session(cwd=folder, project=folder)
        use = ToolCall(tool_name="scan", tool_input={})
        call = Call(KINDS["tool.call"], session, use, self._environment, NoAgent(DEFAULT))
        call.repos = self._repos
        for name, kind in (("file.write", FileWrite), ("file.written", FileWritten)):
            data = kind(
                path=change.path,
                operation=change.operation,
                via="scan",
                applied=kind is FileWritten,
                _contents=lambda: contents,
            )
            call.add(name, data, call.events[0])
        context = RunContext(live=True, environment=self._environment)
        with context.clock.running():
            round = run_round(call, rules, context)
        found = round.findings + round.observed
        for finding in found:
            finding.text = call.secrets.mask(finding.text)
        return [finding for finding in found if finding.effect in _LEVELS]

    def _blame(
        self, project: Project, change: FileChange, contents: Contents, findings: list[Finding]
    ) -> list[tuple[int, list[Finding]]]:
        """Pair the lines to blame with their findings. The first added one stands for the file."""
        policy = findings[0].policy
        added = contents.numbered_additions or {}
        whole_file = [(min(added, default=1), findings)]
        if policy is None or findings[0].failure or not added:
            return whole_file
        code_lines = _lines_of_code(policy, change)
        if code_lines:
            return [(line, findings) for line in code_lines[: self._max_lines]]
        starts_programs = facts.programs_started(policy.lets, policy.then)
        if starts_programs or not any(path.startswith(_LINE_VALUES) for path in policy.reads):
            return whole_file

        alone = self._alone.setdefault(id(policy), replace(project.rules, policies=[policy]))

        def findings_for(lines: Lines) -> list[Finding]:
            return self._findings(project.folder, alone, change, _contents(change, lines))

        if findings_for({}):
            return whole_file
        return _by_halving(added, findings, findings_for, self._max_lines)


def _by_halving(
    added: Lines,
    findings: list[Finding],
    findings_for: Callable[[Lines], list[Finding]],
    limit: int,
) -> list[tuple[int, list[Finding]]]:
    """Find the lines that fire a policy by themselves, whatever its condition is."""
    blamed: list[tuple[int, list[Finding]]] = []
    to_search = [(list(added.items()), findings)]
    while to_search and len(blamed) < limit:
        lines, found = to_search.pop()
        middle = len(lines) // 2
        halves = [lines[middle:], lines[:middle]] if middle else []
        firing = [(half, own) for half in halves if (own := findings_for(dict(half)))]
        if firing:
            to_search += firing
            continue
        # It takes several lines, so find the last one at which they can start.
        starts = range(1, len(lines))
        skipped = bisect_left(starts, True, key=partial(_finds_nothing_from, lines, findings_for))
        blamed.append((lines[skipped][0], found))
    return blamed


def _finds_nothing_from(
    lines: list[tuple[int, str]], findings_for: Callable[[Lines], list[Finding]], start: int
) -> bool:
    return not findings_for(dict(lines[start:]))


def _lines_of_code(policy: Policy, change: FileChange) -> list[int]:
    lines = set()
    for test in facts.positive_tests(policy.when):
        if test.operator == "code":
            code = Code(change.path, change.before or "", change.after or "")
            code.adds(code_tests(test.operand))
            lines |= {number for number, _ in code.found}
    return sorted(lines)


def _contents(change: FileChange, only: Lines | None = None) -> Contents:
    """Return the two sides of a change. With `only`, no other lines count as added."""
    is_deleted = change.operation == "delete"
    contents = Contents(lambda: change.before, lambda _: change.after, deleted=is_deleted)
    if only is not None:
        contents.added = list(only.values())
        contents.numbered_additions = only
    return contents
