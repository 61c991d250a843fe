"""Follows a file back through the records of the calls that made it what it is."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from cpo_plugin.undo.model import Record, Version
from cpo_plugin.undo.store import Store

CONFLICT_MARKER = rb"(?m)^(?:<{7}|\|{7}|>{7}) .*"
# How far back to look for the call that made a file.
MAX_RECORDS = 1000


class Lineage(NamedTuple):
    """What some calls have to do with some files. A file that they didn't write is not in it."""

    # Each file's version before the first of the calls. None if that call created it.
    firsts: dict[str, Version | None]
    # The files that the agent itself wrote on the way, rather than a program.
    authored: set[str]
    # The files whose given version the store holds.
    kept: set[str]


def follow_back(store: Store, records: Iterable[Record], identities: dict[str, object]) -> Lineage:
    """Follow the files that have these `Version.identity`s through records, newest first."""
    lineage = Lineage({}, set(), set())
    following = dict(identities)
    # Where each content that these calls replaced or deleted had been.
    places: dict[object, set[str]] = {}
    for record in records:
        if not following:
            break
        changes = [change for change in record.own_changes if not change.doubt]
        for change in changes:
            if change.before:
                places.setdefault(change.before.identity, set()).add(change.path)
        for change in changes:
            path, after = change.path, change.after
            if after is None or following.get(path) != after.identity:
                continue
            if path not in lineage.firsts and store.has(after.digest):
                lineage.kept.add(path)
            was_elsewhere = places.get(after.identity, set()) - {path}
            if was_elsewhere or change.arrived:
                # The call only moved it here, so it is no younger than that.
                lineage.firsts[path] = after
                del following[path]
            elif record.origin.brings_back and not _has_conflict(store, after):
                # It may have come out of a stash. Then the call that wrote it is an earlier one.
                lineage.firsts[path] = after
            else:
                lineage.firsts[path] = change.before
                if change.authored:
                    lineage.authored.add(path)
                if change.before and not change.before.commit:
                    following[path] = change.before.identity
                else:
                    del following[path]
    return lineage


def _has_conflict(store: Store, version: Version) -> bool:
    """Whether git has written two sides into a file. It still has both."""
    return re.search(CONFLICT_MARKER, store.content_of(version) or b"") is not None
