"""Past sessions, judged again as dry runs, and the tally of what would have happened."""

import os
from collections import Counter, defaultdict
from typing import Any

from msgspec import Struct

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.judge import Judgement, judge
from cpo_plugin.engine.stores.state import State
from cpo_plugin.engine.watching import watched_events
from cpo_plugin.events.call import Call
from cpo_plugin.events.derive import derive
from cpo_plugin.host.claude import payload
from cpo_plugin.host.claude.tools import WRITE_TOOLS
from cpo_plugin.host.claude.transcript import Json, Moment
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.system import places
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import within
from cpo_plugin.system.text import mask_and_shorten

MAX_TEXT = 1000
_RECORDED_FIELDS = ("operation", "before", "after", "added", "removed")


class Stopped(Struct):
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
    def __init__(self, rules: Rulebook, project: str) -> None:
        self.rules, self.project = rules, project
        self.calls = self.unreadable = 0
        # For each policy: on how many calls each effect fired, or it was undecided or failed.
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.stopped: list[Stopped] = []
        self._states: dict[str, State] = defaultdict(State)
        self._watched = watched_events(rules)

    def take(self, moment: Moment, transcript: str) -> None:
        self.calls += moment.payload["hook_event_name"] == "PreToolUse"
        try:
            for fields in filter(None, (moment.payload, moment.outcome)):
                call = self._call(fields)
                if call.kind.name in self._watched:
                    given = self._branch(call, moment) | self._contents(call, moment)
                    context = RunContext(state=self._states[call.session.id], given=given)
                    judgement = judge(call, self.rules, context)
                    self._tally(call, judgement, moment, transcript)
                    if judgement.decision.verdict == "deny":
                        break  # a refused call has no result
        except (CpoError, ValueError):
            self.unreadable += 1

    def _call(self, fields: Json) -> Call:
        cwd = os.path.realpath(fields["cwd"] or self.project)
        project = self.project if within(cwd, self.project) else places.find_project(cwd)
        call = payload.to_call(fields, payload.BY_HOOK[fields["hook_event_name"]], project)
        call.programs = self.rules.programs
        return call

    def _branch(self, call: Call, moment: Moment) -> dict[str, Any]:
        """The recorded branch, unless the call moves to another branch or repository."""
        if moment.branch in (None, "", "HEAD"):
            return {}
        try:
            commands = call.script.commands if call.script else []
        except (CpoError, ValueError):
            return {}  # the judgement names the cause
        path = getattr(call.data, "tool_input", {}).get("file_path")
        visited = [call.resolve(path)] if isinstance(path, str) else [c.cwd for c in commands]
        own = call.repos.of(call.session.cwd)
        stays = all(place and call.repos.of(place) is own for place in visited)
        return (
            {"git.branch": moment.branch} if stays and not any(c.branch for c in commands) else {}
        )

    def _contents(self, call: Call, moment: Moment) -> dict[str, Any]:
        """A file tool's result records the file as it was. Today's file has the change already."""
        outcome = moment.outcome or {}
        response = outcome.get("tool_response")
        recorded = isinstance(response, dict) and "originalFile" in response
        if not (recorded and call.kind.name == "tool.call" and outcome["tool_name"] in WRITE_TOOLS):
            return {}
        derive(result := self._call(outcome))
        return {f"data.{name}": getattr(result.events[-1].data, name) for name in _RECORDED_FIELDS}

    def _tally(self, call: Call, judgement: Judgement, moment: Moment, transcript: str) -> None:
        findings = judgement.findings + judgement.observed
        marks = {(f.label, "failed" if f.failure else f.effect) for f in findings}
        marks |= {(t.policy.id, t.outcome) for t in judgement.traces if t.outcome == "undecided"}
        for policy, mark in sorted(marks):
            self.counts[policy][mark] += 1
        objections = [finding for finding in findings if finding.effect in ("deny", "ask")]
        acting = [finding for finding in objections if finding not in judgement.observed]
        if not objections:
            return
        first = min(acting or objections, key=lambda finding: finding.effect != "deny")
        event = first.event or call.events[0]
        about = (getattr(event.data, name, None) for name in ("url", "prompt"))
        tool = getattr(call.data, "tool_name", "")
        text = moment.payload.get("tool_input", {}).get("command")
        path = event.path and f"{tool} {call.relative(event.path) or event.path}".strip()
        self.stopped.append(
            Stopped(
                transcript,
                moment.line,
                moment.time,
                event.name,
                _masked(str(text or path or next(filter(None, about), tool) or event.name)),
                first.effect,
                list(dict.fromkeys(finding.label for finding in objections)),
                _masked(first.text),
                not acting,
            )
        )


def _masked(text: str) -> str:
    return mask_and_shorten(text, MAX_TEXT)
