"""Picks the changes that an undo is about."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from cpo_plugin.paths.pure import within
from cpo_plugin.paths.spelling import fold
from cpo_plugin.undo import databases
from cpo_plugin.undo.model import Change, Record


class Selection(NamedTuple):
    """What the user has asked to have undone."""

    # Oldest first.
    records: list[Record]
    # The id that the user gave, if any.
    named_id: str | None = None
    # Only these files and folders, if there are any.
    paths: tuple[str, ...] = ()
    only_lost: bool = False
    # Whether files that have changed since go back too.
    force: bool = False
    # Whether the calls' part of a file that somebody else has changed too is taken out of it.
    merges: bool = False
    # Whether the store has given up the records of some of the calls that were asked for.
    lacks_calls: bool = False

    @property
    def room_megabytes(self) -> float:
        """How much of the store may hold what the undo replaces."""
        return self.records[-1].limits.total_megabytes / 2

    def changes(self) -> list[Change]:
        """List the chosen changes, oldest first. A doubt stays only on those that nobody named."""
        return [change for record in self.records for change in self._changes_of(record)]

    def covers(self, change: Change) -> bool:
        """Whether the paths include a change. One that is not the call's needs its own path."""
        if change.is_aside:
            return change.path in self.paths
        return not self.paths or any(within(change.path, path) for path in self.paths)

    def _changes_of(self, record: Record) -> Iterator[Change]:
        chosen = [
            it for it in record.changes if self.covers(it) and (it.lost or not self.only_lost)
        ]
        # What belongs with them: a database's other files, and the place a file was moved from.
        units = {fold(databases.main_file(change.path)) for change in chosen}
        moved = {change.after.identity for change in chosen if change.after and change.after.size}
        paths = {change.stored_path for change in chosen}
        is_named = record.origin.id == self.named_id or bool(self.paths)
        for change in record.changes:
            is_source = change.before and not change.after and change.before.identity in moved
            belongs = is_source or fold(databases.main_file(change.path)) in units
            if change.stored_path in paths or (belongs and not change.is_aside):
                yield replace(change, doubt="") if is_named else change
