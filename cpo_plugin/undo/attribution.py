"""Says whose each change is: the call's, perhaps the call's, or somebody else's."""

import os
from typing import NamedTuple

from cpo_plugin.paths.pure import upward, within
from cpo_plugin.system import files, open_files, places
from cpo_plugin.system.clock import is_before
from cpo_plugin.undo import databases
from cpo_plugin.undo.changes import Comparison
from cpo_plugin.undo.model import SECOND_NS, Change, FileKind, Record, Snapshot, is_same
from cpo_plugin.undo.store import load, names_in

NO_END = "the call never reported its end"
IN_BACKGROUND = "the call ran in the background"
_AFTER_A_QUESTION = "it may have changed while the call waited for your answer"
_BESIDE_ANOTHER = "another session's call ran at the same time"
_IN_USE = "a running program has it open"

# After this long, a call that has no result has been declined or its session killed.
_LONGEST_CALL_NS = 600 * SECOND_NS
# A command that nobody has heard of for this long is taken to have ended.
_LONGEST_SILENCE_NS = 3600 * SECOND_NS
_FAR_FUTURE_NS = 2**62


class Run(NamedTuple):
    """When a call ran, as far as that is known."""

    # None where the agent doesn't say. The call may then have waited for the user first.
    started_ns: int | None
    ended_ns: int = _FAR_FUTURE_NS
    # Why even a change within that time may be somebody else's.
    doubt: str = ""


def unended(snapshot: Snapshot) -> Run:
    """Describe the run of a call that has no result, or has gone on in the background."""
    doubt = IN_BACKGROUND if snapshot.background_since_ns else NO_END
    return Run(snapshot.taken_ns, snapshot.taken_ns + _LONGEST_SILENCE_NS, doubt)


def attribute(comparison: Comparison, run: Run) -> None:
    """Drop the changes that are not the call's, and mark those that may not be."""
    if not comparison.changes:
        return
    others = _OtherCalls(comparison)
    for path, change in list(comparison.changes.items()):
        others.take_out_theirs(change)
        if is_same(change.before, change.after):
            del comparison.changes[path]
            continue
        _mark(change, comparison.snapshot, run, others)
        # Nothing is lost by forgetting somebody else's change that replaced no copy.
        if change.is_aside and not (change.before and change.before.digest):
            del comparison.changes[path]


def _mark(change: Change, snapshot: Snapshot, run: Run, others: "_OtherCalls") -> None:
    path = change.path
    if _is_of_no_interest(change, snapshot):
        change.is_aside = True
        return
    if snapshot.intent_for(path) and not run.doubt:
        return
    changed_ns = _changed_ns(change, snapshot)
    is_early = run.started_ns is not None and is_before(changed_ns, run.started_ns)
    # Of a file that has gone, only the latest possible time is known.
    is_late = change.after is not None and changed_ns > run.ended_ns
    if is_early or is_late or others.are_known_to_write(path):
        change.is_aside = True
    elif run.doubt:
        change.doubt = run.doubt
    elif run.started_ns is None and snapshot.was_asked:
        change.doubt = _AFTER_A_QUESTION
    elif others.may_have_made(change, changed_ns):
        change.doubt = _BESIDE_ANOTHER
    elif change.after and any(map(open_files.is_locked, databases.unit_of(path))):
        change.doubt = _IN_USE


def _is_of_no_interest(change: Change, snapshot: Snapshot) -> bool:
    """Whether it is build output that was made again or not kept, or a file nobody wanted."""
    before = change.before
    if before is None:
        return False
    if snapshot.kind_of(change.path) is FileKind.OUTPUT:
        return change.after is not None or not before.digest
    return not (before.digest or before.why_not_kept or before.commit)


def _changed_ns(change: Change, snapshot: Snapshot) -> int:
    """Give the time of a change, or else the latest time at which it can have been made."""
    if change.after and not is_before(change.after.changed_ns, snapshot.taken_ns):
        return change.after.changed_ns
    # The file has gone, or has come with a folder. Either leaves its time on a folder above.
    for folder in upward(os.path.dirname(change.path)):
        try:
            changed_ns = files.lstat(folder).st_ctime_ns
        except OSError:
            continue
        if not is_before(changed_ns, snapshot.taken_ns):
            return changed_ns
        # Some mounts keep no such time, and what lies around the project changes for other reasons.
        if not any(within(os.path.dirname(folder), os.fsdecode(root)) for root in snapshot.roots):
            break
    return _FAR_FUTURE_NS


class _OtherCalls:
    """The calls that have ended since the snapshot, and those of other sessions that still run."""

    def __init__(self, comparison: Comparison) -> None:
        snapshot = comparison.snapshot
        store = comparison.store
        self._taken_ns = snapshot.taken_ns
        # By path, oldest first.
        self._recorded: dict[bytes, list[tuple[Record, Change]]] = {}
        for record in reversed(list(store.newest_records(snapshot.taken_ns))):
            if record.origin.id != snapshot.origin.id:
                self._add_record(record)
        own_prefix = places.file_name(snapshot.origin.session) + "-"
        names = [name for name in names_in(store.running) if not name.startswith(own_prefix)]
        loaded = (load(f"{store.running}/{name}", Snapshot) for name in names)
        recent_ns = comparison.look.taken_ns - _LONGEST_CALL_NS
        self._running = [
            other
            for other in loaded
            if other and other.limits and other.taken_ns > recent_ns
            if not other.background_since_ns and not store.record(other.origin.id)
        ]

    def _add_record(self, record: Record) -> None:
        for change in record.own_changes:
            self._recorded.setdefault(change.stored_path, []).append((record, change))

    def take_out_theirs(self, change: Change) -> None:
        """Shorten a change by what other calls did to the file first, and did to it last."""
        later = []
        # By this time a call had found the file changed by somebody else.
        changed_by_ns = _FAR_FUTURE_NS
        for record, other in self._recorded.get(change.stored_path, []):
            if other.doubt:
                continue
            # After that a file may get its first content again, as from an undo.
            if record.started_ns < changed_by_ns and is_same(other.before, change.before):
                change.before = other.after
                continue
            later.append(other)
            if record.started_ns > self._taken_ns:
                changed_by_ns = min(changed_by_ns, record.settled_ns)
        for other in reversed(later):
            # A call that began earlier may have an older version. Then this is the only copy.
            before = other.before
            is_older = before and before.inode and is_before(before.changed_ns, self._taken_ns)
            if is_same(other.after, change.after) and not is_older:
                change.after = before

    def are_known_to_write(self, path: str) -> bool:
        """Whether another session's running call names this file."""
        return any(other.intent_for(path) for other in self._running)

    def may_have_made(self, change: Change, changed_ns: int) -> bool:
        """Whether another session's program could write there when the change was made."""
        for _, other in self._recorded.get(change.stored_path, []):
            if other.doubt == _BESIDE_ANOTHER and is_same(other.after, change.after):
                return True
        return any(
            within(change.path, os.fsdecode(root)) and not is_before(changed_ns, other.taken_ns)
            for other in self._running
            for root in other.roots
        )
