"""A session's state. Hooks read it freely and commit under a lock, trying again if they read
something that another hook has changed since. So nothing slow ever runs under the lock."""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from cpo_plugin.engine.decision import Decision
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import CpoError

FORMAT_VERSION = 1
KEPT_SECONDS = 30 * 24 * 3600
RECEIPT_SECONDS = 30
# CPO's own bookkeeping sits beside the bundles', under names that no file can have.
SESSION, TURN = "/session", "/turn"

Spaces = dict[str, dict[str, Any]]


class Stored(Struct):
    version: int = FORMAT_VERSION
    bundles: Spaces = {}
    # What a worker decided as it committed, in case it dies before it has answered.
    receipts: dict[str, tuple[float, Decision]] = {}


class Write(Struct):
    space: str
    operation: str
    key: str
    value: Any = None


class Conflict(Exception):
    """Another hook changed what this one had read."""


def location(session_id: str, environment: Environment = PROCESS) -> str:
    return places.store("state", f"{places.file_name(session_id)}.json", environment=environment)


class State:
    """Without `persist`, commits stay in memory, as a dry run needs."""

    def __init__(self, path: str | None = None, persist: bool = False) -> None:
        self._path, self._persist = path, persist
        self._stored: Stored | None = None
        self._read: set[tuple[str, str]] = set()
        self.writes: list[Write] = []

    def reader(self) -> "State":
        """The same state, for a dry run."""
        return State(self._path)

    def get(self, space: str, key: str) -> Any:
        self._read.add((space, key))
        view = {key: self._loaded().bundles.get(space, {}).get(key)}
        for write in self.writes:
            if write.space == space and (write.key == key or write.operation == "clear"):
                _apply(view, write)
        return view.get(key)

    def keys(self, space: str) -> list[str]:
        written = (write.key for write in self.writes if write.space == space)
        return list(dict.fromkeys((*self._loaded().bundles.get(space, {}), *written)))

    def write(self, space: str, operation: str, key: str = "", value: Any = None) -> None:
        self.writes.append(Write(space, operation, key, value))

    def claim(self, space: str, key: str) -> bool:
        """Set a mark at once, for what can't be undone by trying again. False if it was set."""
        claimant = State(self._path, True) if self._persist else self
        if claimant.get(space, key):
            return False
        claimant.write(space, "set", key, True)
        with contextlib.suppress(Conflict):
            if self._persist:
                with claimant.committing():
                    pass
            return True
        return False

    def receipt(self, call_id: str) -> Decision | None:
        receipt = self._loaded().receipts.get(call_id)
        return receipt[1] if receipt else None

    @contextlib.contextmanager
    def committing(self, receipt: tuple[str, Decision] | None = None) -> Iterator[None]:
        """The body runs once the commit is sure to be valid, just before it is written."""
        try:
            if not (self.writes and self._persist and self._path):
                yield
                if self.writes:
                    self._merge(self._loaded())
                return
            files.make_private_folder(os.path.dirname(self._path))
            with files.locked(f"{self._path}.lock"):
                fresh = self._load()
                if any(_at(fresh, *read) != _at(self._loaded(), *read) for read in self._read):
                    raise Conflict
                self._merge(fresh)
                yield
                now = time.time()
                fresh.receipts = {
                    k: r for k, r in fresh.receipts.items() if now - r[0] < RECEIPT_SECONDS
                }
                if receipt:
                    fresh.receipts[receipt[0]] = now, receipt[1]
                body = msgspec.json.encode(fresh)
                if len(body) > files.MAX_FILE_BYTES:
                    raise CpoError("the session's state has outgrown 8 MB. Keep less in it")
                files.write_atomically(self._path, body)
        finally:
            self.writes, self._read = [], set()
            if self._persist:
                self._stored = None

    def _merge(self, stored: Stored) -> None:
        for write in self.writes:
            _apply(stored.bundles.setdefault(write.space, {}), write)

    def _loaded(self) -> Stored:
        if self._stored is None:
            self._stored = self._load()
        return self._stored

    def _load(self) -> Stored:
        """A damaged file counts as empty: refusing would leave the session with no way out."""
        try:
            content = files.read_bytes(self._path) if self._path else None
            stored = msgspec.json.decode(content, type=Stored) if content else Stored()
        except (msgspec.DecodeError, UnicodeError, files.TooLarge):
            return Stored()
        if stored.version > FORMAT_VERSION:
            raise CpoError(f"{self._path} is from a later CPO. Update CPO, or start a new session")
        return stored


def _at(stored: Stored, space: str, key: str) -> Any:
    return stored.bundles.get(space, {}).get(key)


def _apply(values: dict[str, Any], write: Write) -> None:
    old, new = values.get(write.key), write.value
    if write.operation == "clear":
        values.clear()
    elif write.operation == "unset":
        values.pop(write.key, None)
    elif write.operation == "set":
        values[write.key] = new
    elif write.operation == "remove":
        gone = new if isinstance(new, list) else [new]
        values[write.key] = [x for x in (old if isinstance(old, list) else []) if x not in gone]
    elif isinstance(new, int | float):
        values[write.key] = (old if isinstance(old, int | float) else 0) + new
    elif new is not None:
        items = old if isinstance(old, list) else []
        values[write.key] = items + [
            x for x in (new if isinstance(new, list) else [new]) if x not in items
        ]
