"""A session's state, in one JSON file that parallel hooks share.

A hook reads without a lock and collects its writes. It then commits them under the lock, and starts
again if something that it read has changed. So nothing slow ever runs under the lock.
"""

import contextlib
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from cpo_plugin.engine.stores import session_files
from cpo_plugin.engine.stores.session_files import SessionFile, SessionRecord
from cpo_plugin.language.findings import Decision
from cpo_plugin.language.operators import listed
from cpo_plugin.system.environment import PROCESS, Environment

RECEIPT_SECONDS = 30

# Each bundle has a space of keys under its own name. CPO's two have names that no file can have.
SESSION = "/session"
TURN = "/turn"

Spaces = dict[str, dict[str, Any]]


class Receipt(NamedTuple):
    """What a worker decided as it committed, kept in case it dies before it has answered."""

    time: float
    decision: Decision


class Stored(SessionRecord):
    """The content of a state file."""

    bundles: Spaces = {}
    # By the call's id.
    receipts: dict[str, Receipt] = {}

    def value(self, space: str, key: str) -> Any:
        """Return a stored value, or None."""
        return self.bundles.get(space, {}).get(key)


class StateWrite(Struct):
    """One change to the state. `operation` is set, unset, add, remove or clear."""

    space: str
    operation: str
    key: str
    value: Any = None

    def apply_to(self, values: dict[str, Any]) -> None:
        """Make this change to the values of a space."""
        if self.operation == "clear":
            values.clear()
        elif self.operation == "unset":
            values.pop(self.key, None)
        elif self.operation == "set":
            values[self.key] = self.value
        elif self.operation == "remove":
            values[self.key] = _without(values.get(self.key), self.value)
        elif self.value is not None:
            values[self.key] = _plus(values.get(self.key), self.value)


class Conflict(Exception):
    """Another hook changed what this one had read."""


def file_of(session_id: str, environment: Environment = PROCESS) -> SessionFile[Stored]:
    """Return a session's state file."""
    return session_files.of_session(Stored, session_id, "", environment)


class State:
    """One call's view of the state: what is stored, with the call's own writes on top."""

    def __init__(self, file: SessionFile[Stored] | None = None, persist: bool = False) -> None:
        """Without `persist`, commits stay in memory, as a dry run needs."""
        self._file = file
        self._persist = persist
        self._stored: Stored | None = None
        # The space and key of each value that was read since the last commit.
        self._reads: set[tuple[str, str]] = set()
        self.writes: list[StateWrite] = []

    def reader(self) -> "State":
        """Return a fresh view of the same file, for a dry run."""
        return State(self._file)

    def get(self, space: str, key: str) -> Any:
        """Return a value as it will be after the writes so far, or None."""
        self._reads.add((space, key))
        values = {key: self._snapshot().value(space, key)}
        for write in self.writes:
            if write.space == space and (write.key == key or write.operation == "clear"):
                write.apply_to(values)
        return values.get(key)

    def keys(self, space: str) -> list[str]:
        """List the keys of a space that are stored or have been written to."""
        stored = self._snapshot().bundles.get(space, {})
        written = [write.key for write in self.writes if write.space == space]
        return list(dict.fromkeys([*stored, *written]))

    def write(self, space: str, operation: str, key: str = "", value: Any = None) -> None:
        """Queue a change for the next commit."""
        self.writes.append(StateWrite(space, operation, key, value))

    def claim(self, space: str, key: str) -> bool:
        """Set a flag at once, and return whether this call was the first to.

        It guards what starting again could not undo, such as running a program.
        """
        view = State(self._file, persist=True) if self._persist else self
        if view.get(space, key):
            return False
        view.write(space, "set", key, True)
        if not self._persist:
            return True
        try:
            with view.committing():
                return True
        except Conflict:
            return False

    def receipt(self, call_id: str) -> Decision | None:
        """Return the decision that a worker committed for this call, if it got that far."""
        receipt = self._snapshot().receipts.get(call_id)
        if receipt is None:
            return None
        return receipt.decision

    @contextlib.contextmanager
    def committing(self, receipt: tuple[str, Decision] | None = None) -> Iterator[None]:
        """Commit the queued writes, or raise Conflict. `receipt` is a call's id and decision.

        The block runs once the commit is sure to be valid, just before it is saved.
        """
        try:
            if self.writes and self._persist and self._file:
                with self._saving(self._file, receipt):
                    yield
            else:
                yield
                if self.writes:
                    self._apply_writes(self._snapshot())
        finally:
            self.writes = []
            self._reads = set()
            if self._persist:
                self._stored = None

    @contextlib.contextmanager
    def _saving(
        self, file: SessionFile[Stored], receipt: tuple[str, Decision] | None
    ) -> Iterator[None]:
        """Under the lock: check the reads, run the block, and save the writes."""
        with file.editing() as latest:
            for space, key in self._reads:
                if latest.value(space, key) != self._snapshot().value(space, key):
                    raise Conflict
            self._apply_writes(latest)
            yield
            _drop_old_receipts(latest)
            if receipt:
                call_id, decision = receipt
                latest.receipts[call_id] = Receipt(time.time(), decision)

    def _apply_writes(self, stored: Stored) -> None:
        for write in self.writes:
            write.apply_to(stored.bundles.setdefault(write.space, {}))

    def _snapshot(self) -> Stored:
        """Return the file as it was when this call first read it."""
        if self._stored is None:
            self._stored = self._file.read() if self._file else Stored()
        return self._stored


def _drop_old_receipts(stored: Stored) -> None:
    cutoff = time.time() - RECEIPT_SECONDS
    for call_id, receipt in list(stored.receipts.items()):
        if receipt.time <= cutoff:
            del stored.receipts[call_id]


def _plus(old: Any, added: Any) -> Any:
    """Add a number to a counter, or else new items to a list. An old value of another type goes."""
    if isinstance(added, int | float):
        total = old if isinstance(old, int | float) else 0
        return total + added
    items = old if isinstance(old, list) else []
    return items + [item for item in listed(added) if item not in items]


def _without(old: Any, removed: Any) -> list[Any]:
    """Remove one item, or several, from a list."""
    if not isinstance(old, list):
        return []
    unwanted = listed(removed)
    return [item for item in old if item not in unwanted]
