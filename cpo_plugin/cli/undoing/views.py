"""How `cpo undo` shows calls and plans, as text and as JSON."""

import difflib
import os
from datetime import UTC, datetime
from typing import Any

from cpo_plugin.cli import output
from cpo_plugin.git.repo import Repos
from cpo_plugin.system.display import count, short_path
from cpo_plugin.system.errors import CpoError, describe
from cpo_plugin.system.files import as_text
from cpo_plugin.undo.copier import read_content
from cpo_plugin.undo.model import Change, Record, Turn
from cpo_plugin.undo.notices import listed
from cpo_plugin.undo.plan import OLDER_THAN_CALL, Plan
from cpo_plugin.undo.steps import CHANGED_SINCE, MAY_BE_OTHERS, Step

_MAX_CALLS_SHOWN = 30
_MAX_DIFFED_BYTES = 2**20


def show_list(records: list[Record], as_json: bool) -> None:
    """Show calls under their turns, with the files that each changed."""
    if as_json:
        calls = [_call(it) | {"files": list(map(_file, it.own_changes))} for it in records]
        output.print_json({"calls": calls})
        return
    if not records:
        output.say("No call has changed files here.")
    turns: dict[Turn | str, list[Record]] = {}
    for record in records:
        turns.setdefault(record.origin.turn or record.origin.id, []).append(record)
    for turn, calls_of_turn in turns.items():
        if isinstance(turn, Turn):
            _show_prompt(turn)
        for record in calls_of_turn:
            _show_call(record, indent=2 if isinstance(turn, Turn) else 0)


def _show_call(record: Record, indent: int) -> None:
    _show_heading(record, indent)
    by_label: dict[str, list[Change]] = {}
    for change in sorted(record.own_changes, key=lambda it: (bool(it.doubt), not it.lost)):
        label = "lost" if change.lost else "changed"
        if change.doubt:
            label += f", perhaps by somebody else ({change.doubt})"
        by_label.setdefault(label, []).append(change)
    for label, changes in by_label.items():
        names = [output.one_line(short_path(change.path)) for change in changes]
        output.say(f"{label}: {listed(names)}", indent=indent + 2, hang=2)


class PlanView:
    """The steps of one undo, before and after they are carried out."""

    def __init__(self, plan: Plan, repos: Repos, diff: bool) -> None:
        self._plan = plan
        self._records = plan.selection.records
        self._repos = repos
        self._planned = {step.path for step in plan.due}
        self._diffs = {step.path: _diff(step, plan) for step in plan.due} if diff else {}

    def show(self) -> None:
        """Show the calls, and what would happen to each file."""
        turns = {record.origin.turn for record in self._records}
        turn = turns.pop()
        if turn and not turns and self._plan.selection.merges:
            _show_prompt(turn)
        calls = [record for record in self._records if record.own_changes] or self._records
        for record in calls[:_MAX_CALLS_SHOWN]:
            _show_heading(record)
        if len(calls) > _MAX_CALLS_SHOWN:
            output.say(f"and {count(len(calls) - _MAX_CALLS_SHOWN, 'more call')}")
        for step in self._plan.steps:
            if step.action != "none":
                _show_step(step)
            if self._diffs.get(step.path):
                output.verbatim(self._diffs[step.path])

    def show_outcome(self, undo_id: str | None) -> None:
        """Say what was done, or how to go on."""
        plan = self._plan
        for step in plan.steps:
            if step.action == "leave" and step.path in self._planned:
                _show_step(step)
        done = sum(step.is_done for step in plan.steps)
        if undo_id:
            way_back = f"`cpo undo {undo_id} --yes` takes that back."
            output.say(f"Put back {count(done, 'file')}. {way_back}")
        elif done:
            output.say(
                f"Put back {count(done, 'file')}. CPO's store can't be written from here, so this"
                " undo has no id of its own. If an agent ran it, `cpo undo --list` shows its call."
            )
        elif plan.due:
            output.say("Nothing was changed. Add --yes to do this.")
        elif plan.is_whole:
            output.say("Everything is already as it was before.")
        self._show_hints()

    def _show_hints(self) -> None:
        if self._plan.selection.lacks_calls:
            output.say("The store has given up some of these calls, so their changes stay.")
        reasons = {step.why.partition(":")[0] for step in self._plan.steps}
        if CHANGED_SINCE in reasons:
            output.say("--force also puts back the files that have changed since.")
        if OLDER_THAN_CALL in reasons:
            output.say("--force also removes the files that are older than the call.")
        if MAY_BE_OTHERS in reasons:
            output.say("To put back what may be somebody else's, name it with --path.")
        heads: dict[bytes, str] = {}
        for record in reversed(self._records):
            heads |= record.heads
        for root, head in heads.items():
            repo = self._repos.of(os.fsdecode(root))
            if repo and repo.root == os.fsdecode(root) and repo.head != head:
                output.say(f"An undo leaves commits and branches. HEAD was at {head[:12]} before.")

    def report(self, undo_id: str | None) -> dict[str, Any]:
        """Return the plan and its outcome as JSON's plain data."""
        steps = self._plan.steps
        files = []
        for step in steps:
            entry = {"path": step.path, "action": step.action, "why": step.why or None}
            if step.path in self._diffs:
                entry["diff"] = self._diffs[step.path]
            files.append(entry)
        return _call(self._records[0]) | {
            "calls": [record.origin.id for record in self._records],
            "lacksCalls": self._plan.selection.lacks_calls,
            "files": files,
            "done": any(step.is_done for step in steps),
            "undoId": undo_id,
        }


def _show_prompt(turn: Turn) -> None:
    prompt = output.clipped(turn.prompt, len("Turn: ")) or "(before any prompt that CPO saw)"
    output.say(f"Turn: {prompt}", style="title")


def _show_heading(record: Record, indent: int = 0) -> None:
    start = f"{' ' * indent}{record.origin.id}  {_time(record).astimezone():%b %d %H:%M}  "
    output.verbatim(start + output.clipped(record.origin.summary, len(start)))


def _show_step(step: Step) -> None:
    text = short_path(step.path)
    if step.why and step.action == "leave":
        text += f": {step.why}"
    elif step.why:
        text += f", but only a part of the way: {step.why}"
    output.verbatim(f"  {step.action:<8} {output.one_line(text)}")


def _time(record: Record) -> datetime:
    return datetime.fromtimestamp(record.ended_ns / 10**9, UTC)


def _call(record: Record) -> dict[str, Any]:
    origin = record.origin
    return {
        "id": origin.id,
        "time": _time(record).isoformat(timespec="seconds"),
        "session": origin.session,
        "agent": origin.agent or None,
        "project": os.fsdecode(origin.project),
        "call": origin.summary,
        "turn": origin.turn.id if origin.turn else None,
        "prompt": origin.turn.prompt if origin.turn else None,
    }


def _file(change: Change) -> dict[str, Any]:
    operation = "edit"
    if change.before is None:
        operation = "create"
    elif change.after is None:
        operation = "delete"
    why_not_kept = change.before.why_not_kept if change.before else ""
    return {
        "path": change.path,
        "operation": operation,
        "lost": change.lost,
        "whyNotKept": why_not_kept or None,
        "doubt": change.doubt or None,
    }


def _diff(step: Step, plan: Plan) -> str:
    """Return a unified diff from the file as it is to the file as it would be."""
    if step.moved_to:
        return f"(moved back from {output.one_line(short_path(step.moved_to.path))})"
    sizes = [version.size if version else 0 for version in (step.now, step.wanted)]
    binary_or_large = f"(binary or large: {sizes[0]:,} bytes become {sizes[1]:,})"
    if sum(sizes) > _MAX_DIFFED_BYTES:
        return binary_or_large
    facts = plan.disk.facts(step.path)
    try:
        now = read_content(step.path, facts) if facts else b""
        wanted = plan.contents.read(step.wanted.digest) if step.wanted else b""
    except (CpoError, OSError) as error:
        return f"({describe(error)})"
    if b"\0" in now + wanted:
        return binary_or_large
    if now == wanted and step.now and step.wanted:
        return f"(mode {step.now.mode:o} becomes {step.wanted.mode:o})"
    name = output.one_line(short_path(step.path))
    sides = (as_text(now).splitlines(), as_text(wanted).splitlines())
    return "\n".join(difflib.unified_diff(*sides, name, name, lineterm=""))
