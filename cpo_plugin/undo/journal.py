"""Follows each call from its snapshot to its record, which is settled when the call ends.

A command that goes on in the background gets a second snapshot, and a second record. Those are
brought up to date after each later call, and at the end of each turn.
"""

import os
import zlib
from collections.abc import Callable, Container, Iterator

import msgspec
from msgspec.structs import replace

from cpo_plugin.events.call import Call
from cpo_plugin.git.repo import Repos
from cpo_plugin.system import places
from cpo_plugin.undo import attribution
from cpo_plugin.undo.changes import Comparison
from cpo_plugin.undo.model import (
    Change,
    Limits,
    Origin,
    Record,
    Snapshot,
    is_same,
    new_id,
    new_record,
)
from cpo_plugin.undo.store import Store, load, names_in

SUBAGENT = ".subagent"
BACKGROUND = ".background"


def location(call: Call, store: Store) -> str:
    """Give the path of a call's snapshot, which is the same before and after it runs."""
    use = call.tool_use
    call_id = use.tool_use_id
    if not call_id:
        # Some agents give no id. Then the input tells parallel calls apart.
        identity = msgspec.json.encode(call.shell_text or use.tool_input, order="sorted")
        call_id = str(zlib.crc32(identity))
    name = places.file_name(f"{call.session.id}-{call_id}")
    if call.session.agent_id:
        name += SUBAGENT
    return f"{store.running}/{name}"


def settle(comparison: Comparison, ended_ns: int, put_back: Container[str] = ()) -> Record | None:
    """Store the record of a call that has its result. A file that was put back is no loss."""
    changes = list(comparison.changes.values())
    _mark_losses(comparison, [change for change in changes if change.path not in put_back])
    if any(checkout.only_staged for checkout in comparison.snapshot.checkouts.values()):
        from cpo_plugin.undo.staged import dropped_from_index  # late, as `losses` is

        changes += dropped_from_index(comparison)
    if not changes:
        return None
    record = _record(comparison, changes, ended_ns)
    comparison.store.add_record(record)
    return record


def record_of(comparison: Comparison, ended_ns: int) -> Record:
    """Make the record of a call as it stands, without storing it."""
    changes = [replace(change) for change in comparison.changes.values()]
    _mark_losses(comparison, changes)
    return _record(comparison, changes, ended_ns)


def follow(comparison: Comparison) -> None:
    """Go on watching, from the files as they are now, for a command that is still running."""
    snapshot = comparison.snapshot
    if not snapshot.background_since_ns:
        origin = replace(snapshot.origin, id=new_id())
        snapshot = replace(snapshot, origin=origin, background_since_ns=snapshot.taken_ns)
    look = comparison.look
    look.read_indexes(anew=True)
    # A file that git has whole again, or that never came to be, needs no note.
    for path in [path for path in look.versions if path not in look.survey.files]:
        if os.fsencode(path) not in snapshot.intents:
            del look.versions[path]
    look.note_all([], lambda _: True)
    name = places.file_name(f"{snapshot.origin.session}-{snapshot.origin.id}") + BACKGROUND
    comparison.store.save(f"{comparison.store.running}/{name}", look.as_snapshot(snapshot))


def newest_first(paths: list[str]) -> list[str]:
    """Order snapshots by when their calls began."""

    def began_ns(path: str) -> int:
        snapshot = load(path, Snapshot)
        return (snapshot.background_since_ns or snapshot.taken_ns) if snapshot else 0

    return sorted(paths, key=began_ns, reverse=True) if len(paths) > 1 else paths


def settle_unended(
    path: str, store: Store, repos: Repos, seen: Container[str] = ()
) -> tuple[Comparison, Record] | None:
    """Record what has changed since the snapshot of a call that has not ended, or not said so.

    The files in `seen` have just been put down to another such call. The record that is returned
    has only the changes that are new.
    """
    snapshot = load(path, Snapshot)
    if snapshot is None or snapshot.limits is None or _has_ended(snapshot, store):
        return None
    comparison = Comparison(snapshot, store, repos)
    record = _unended_record(comparison, attribution.unended(snapshot), seen)
    if record.changes:
        store.add_record(_added_to(store.record(record.origin.id), record))
    return comparison, record


def provisional_records(
    store: Store, repos: Repos, is_wanted: Callable[[Origin], bool]
) -> Iterator[Record]:
    """Yield a record for each call that has not ended, as things stand. Nothing is written."""
    for folder in (store.ended, store.running):
        for name in names_in(folder):
            snapshot = load(f"{folder}/{name}", Snapshot)
            if snapshot is None or snapshot.limits is None or not is_wanted(snapshot.origin):
                continue
            earlier = store.record(snapshot.origin.id)
            run = attribution.unended(snapshot)
            if folder == store.ended:
                run = attribution.Run(snapshot.taken_ns, int(name.rpartition("-")[2]))
            elif _has_ended(snapshot, store):
                continue
            record = _unended_record(Comparison(snapshot, store, repos, copies=False), run, ())
            if not run.doubt:
                record.ended_ns = run.ended_ns
                recorded = {change.stored_path for change in earlier.changes} if earlier else ()
                record.changes = [it for it in record.changes if it.stored_path not in recorded]
            # One without changes still has its id, by which an undo of it may be repeated.
            if record.changes or earlier is None:
                yield _added_to(earlier, record)


def _has_ended(snapshot: Snapshot, store: Store) -> bool:
    """Whether a hook has settled the call, and has yet to remove its snapshot, or was killed."""
    record = store.record(snapshot.origin.id)
    return record is not None and record.version > 1 and record.ended_ns > snapshot.taken_ns


def _unended_record(comparison: Comparison, run: attribution.Run, seen: Container[str]) -> Record:
    attribution.attribute(comparison, run)
    changes = [change for path, change in comparison.changes.items() if path not in seen]
    _mark_losses(comparison, changes)
    snapshot = comparison.snapshot
    return _record(comparison, changes, snapshot.background_since_ns or snapshot.taken_ns)


def _added_to(earlier: Record | None, record: Record) -> Record:
    """Join a call's record with what it had before. A file goes back to its first version,
    unless a later one was lost."""
    if earlier is None:
        return record
    changes = {change.stored_path: change for change in earlier.changes}
    for change in record.changes:
        old = changes.get(change.stored_path)
        if old and not change.lost and (old.lost or is_same(old.after, change.before)):
            change = replace(old, after=change.after)
        changes[change.stored_path] = change
    folder_modes = earlier.folder_modes | record.folder_modes
    return replace(record, changes=list(changes.values()), folder_modes=folder_modes)


def _mark_losses(comparison: Comparison, changes: list[Change]) -> None:
    suspects = [it for it in changes if it.before and not it.before.commit and not it.is_aside]
    if suspects and comparison.snapshot.origin.kind == "call":
        # Imported late: many calls change only clean and new files.
        from cpo_plugin.undo.losses import mark_losses

        mark_losses(comparison, suspects)


def _record(comparison: Comparison, changes: list[Change], ended_ns: int) -> Record:
    snapshot = comparison.snapshot
    limits = snapshot.limits or Limits()
    record = new_record(snapshot.origin, changes, snapshot.folder_modes, limits, snapshot.taken_ns)
    heads = {root: it.head for root, it in snapshot.checkouts.items() if it.head}
    return replace(record, ended_ns=ended_ns, heads=heads)
