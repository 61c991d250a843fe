"""Judges the calls of past sessions again, as dry runs, and counts what would have happened."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from cpo_plugin.agents.claude import payload
from cpo_plugin.agents.claude.tools import WRITE_TOOLS
from cpo_plugin.agents.claude.transcript import RecordedHook, TranscriptReader
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Judgement
from cpo_plugin.engine.judge import judge
from cpo_plugin.engine.stores.state import State
from cpo_plugin.engine.watching import watched_events
from cpo_plugin.events.call import Call
from cpo_plugin.events.derive import derive
from cpo_plugin.events.hook_names import BY_HOOK
from cpo_plugin.events.model import Event
from cpo_plugin.language.findings import Finding
from cpo_plugin.language.model import Rulebook
from cpo_plugin.paths.pure import within
from cpo_plugin.paths.spelling import resolve_links
from cpo_plugin.secrets.records import mask_and_shorten
from cpo_plugin.system import places
from cpo_plugin.system.environment import PROCESS
from cpo_plugin.system.errors import CpoError

MAX_TEXT = 1000
_RECORDED_FIELDS = ("operation", "before", "after", "added", "removed")


class Stopped(Struct):
    """A past call that would be refused or asked about today."""

    transcript: str
    line: int
    time: str
    event: str
    subject: str
    verdict: str
    policies: list[str]
    reason: str
    # Whether only observed policies objected, so that it would still have gone ahead.
    observed: bool


class Replay:
    """Takes the moments of transcripts in order, and keeps the totals."""

    def __init__(self, rules: Rulebook, project: str) -> None:
        self.rules = rules
        self.project = project
        self.calls = 0
        self.unreadable = 0
        # For each policy: on how many calls each effect fired, or it was undecided or failed.
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.stopped: list[Stopped] = []
        self._state_by_session: dict[str, State] = defaultdict(State)
        self._watched = watched_events(rules)

    def take_files(self, paths: list[str], progress: Callable[[int], None]) -> None:
        """Replay whole transcripts. `progress` is told how many more bytes have been read."""
        reader = TranscriptReader(progress)
        for path in paths:
            with open(path, "rb") as file:
                for moment in reader.moments(file):
                    self.take(moment, path)
        self.unreadable += reader.unreadable

    def take(self, moment: RecordedHook, transcript: str) -> None:
        """Judge one recorded hook and, unless it is refused, the tool's result."""
        if moment.payload["hook_event_name"] == "PreToolUse":
            self.calls += 1
        try:
            refused = self._judge(self._call(moment.payload), moment, transcript)
            if moment.outcome and not refused:
                self._judge(self._call(moment.outcome), moment, transcript)
        except (CpoError, ValueError):
            self.unreadable += 1

    def _judge(self, call: Call, moment: RecordedHook, transcript: str) -> bool:
        """Judge a call, add it to the totals, and return whether it is refused."""
        if call.kind.name not in self._watched:
            return False
        given = _recorded_branch(call, moment) | self._recorded_contents(call, moment)
        context = RunContext(state=self._state_by_session[call.session.id], given=given)
        judgement = judge(call, self.rules, context)
        self._count(judgement)
        stopped = _stopped(call, judgement, moment, transcript)
        if stopped:
            self.stopped.append(stopped)
        return judgement.decision.verdict == "deny"

    def _call(self, fields: Json) -> Call:
        cwd = resolve_links(fields["cwd"] or self.project)
        project = self.project
        if not within(cwd, project):
            project = places.find_project(cwd)
        call = payload.to_call(
            fields, BY_HOOK[fields["hook_event_name"]], project, PROCESS, DEFAULT
        )
        call.programs = self.rules.programs
        call.secret_options = self.rules.secret_options
        return call

    def _recorded_contents(self, call: Call, moment: RecordedHook) -> dict[str, Any]:
        """Return a write's values from the tool's result. Today's file has the change already."""
        outcome = moment.outcome
        if not outcome or call.kind.name != "tool.call" or outcome["tool_name"] not in WRITE_TOOLS:
            return {}
        response = outcome.get("tool_response")
        if not isinstance(response, dict) or "originalFile" not in response:
            return {}
        result = self._call(outcome)
        derive(result)
        write = result.events[-1].data
        return {f"data.{name}": getattr(write, name) for name in _RECORDED_FIELDS}

    def _count(self, judgement: Judgement) -> None:
        """Count each policy's outcomes, once a call."""
        outcomes: set[tuple[str, str]] = set()
        for finding in judgement.findings + judgement.observed:
            outcomes.add((finding.label, "failed" if finding.failure else finding.effect))
        for trace in judgement.traces:
            if trace.outcome == "undecided":
                outcomes.add((trace.policy.id, "undecided"))
        for policy, outcome in sorted(outcomes):
            self.counts[policy][outcome] += 1


def _recorded_branch(call: Call, moment: RecordedHook) -> dict[str, Any]:
    """Return the recorded `git.branch`, unless the call moves to another branch or repository."""
    if moment.branch in (None, "", "HEAD"):
        return {}
    try:
        commands = call.script.commands if call.script else []
    except (CpoError, ValueError):
        return {}  # the judgement names the cause
    if any(command.branch for command in commands):
        return {}

    visited = [command.cwd for command in commands]
    path = getattr(call.data, "tool_input", {}).get("file_path")
    if isinstance(path, str):
        visited = [call.resolve(path)]
    session_repo = call.repos.of(call.session.cwd)
    if all(place and call.repos.of(place) is session_repo for place in visited):
        return {"git.branch": moment.branch}
    return {}


def _stopped(
    call: Call, judgement: Judgement, moment: RecordedHook, transcript: str
) -> Stopped | None:
    """Describe the call, if some policy refuses it or asks about it."""
    enforced = _objections(judgement.findings)
    objections = enforced + _objections(judgement.observed)
    if not objections:
        return None
    strictest = min(enforced or objections, key=lambda finding: finding.effect != "deny")
    event = strictest.event or call.events[0]
    return Stopped(
        transcript=transcript,
        line=moment.line,
        time=moment.time,
        event=event.name,
        subject=mask_and_shorten(_subject(call, event), MAX_TEXT, secrets=call.secrets),
        verdict=strictest.effect,
        policies=list(dict.fromkeys(finding.label for finding in objections)),
        reason=mask_and_shorten(strictest.text, MAX_TEXT, secrets=call.secrets),
        observed=not enforced,
    )


def _objections(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.effect in ("deny", "ask")]


def _subject(call: Call, event: Event) -> str:
    """Return what a reader would know the call by: its command, file, URL or prompt."""
    command = getattr(call.data, "tool_input", {}).get("command")
    if command:
        return str(command)
    tool = getattr(call.data, "tool_name", "")
    if event.path:
        return f"{tool} {call.relative(event.path) or event.path}".strip()
    for name in ("url", "prompt"):
        text = getattr(event.data, name, None)
        if text:
            return str(text)
    return tool or event.name
