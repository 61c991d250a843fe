"""The owner-only folder that holds file contents, snapshots and records."""

import contextlib
import hashlib
import os
import zlib
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from cpo_plugin.paths import walk
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.errors import CpoError
from cpo_plugin.undo import version_1
from cpo_plugin.undo.model import FORMAT_VERSION, Forgotten, Record, Snapshot, Version

Stored = TypeVar("Stored", Snapshot, Record, Forgotten)

# What a small file really takes on disk.
BLOCK_BYTES = 4096
NO_LONGER_KEPT = "its copy is no longer in the store"


class Store:
    """Every file in it appears whole or not at all. Reading needs no lock, and writes nothing."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.root = places.store("undo", environment=environment)
        # Each content once, by its SHA-256.
        self.contents = f"{self.root}/contents"
        # The snapshots of calls that have no result yet, or go on in the background.
        self.running = places.running_calls(environment)
        # Release 0.2 left the snapshot of each project's last call here, to be compared later.
        self.ended = f"{self.root}/ended"
        # Each project's last snapshot, which spares reading a file that has not changed.
        self.latest = f"{self.root}/latest"
        self.records = f"{self.root}/records"
        # A number of bytes on each line. They add up to the store's size, or more.
        self.usage = f"{self.root}/usage"
        # Takes up room, which an undo frees when the disk is full.
        self.reserve = f"{self.root}/reserve"
        self.forgotten = f"{self.root}/forgotten"
        self.lock = f"{self.root}/lock"
        self._added = 0

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep a sweep from removing contents that nothing refers to yet. Raises OSError."""
        places.make_folder(self.root, self.environment)
        with files.locked(self.lock, shared=True):
            try:
                yield
            finally:
                self._count_added()

    def _count_added(self) -> None:
        if self._added:
            with contextlib.suppress(OSError):  # a full disk has been reported already
                files.append_lines(self.usage, b"%d\n" % self._added)
            self._added = 0

    # Contents

    def has(self, digest: str) -> bool:
        """Whether a content is stored."""
        return bool(digest) and os.path.exists(f"{self.contents}/{digest}")

    def keep(self, content: bytes) -> str:
        """Store a content unless it is there already, and return its digest."""
        digest = digest_of(content)
        if not self.has(digest):
            # Compressed, it also can't turn up in an agent's search of the folder.
            self._write(f"{self.contents}/{digest}", zlib.compress(content, 1))
        return digest

    def content(self, digest: str) -> bytes:
        """Return a stored content, or raise CpoError."""
        try:
            with open(f"{self.contents}/{digest}", "rb") as file:
                content = zlib.decompress(file.read())
        except (OSError, zlib.error):
            raise CpoError(NO_LONGER_KEPT) from None
        if digest_of(content) != digest:
            raise CpoError("its copy in the store is damaged")
        return content

    def content_of(self, version: Version | None) -> bytes | None:
        """Return a version's content, if it is stored."""
        with contextlib.suppress(CpoError):
            return self.content(version.digest) if version and version.digest else None
        return None

    # Snapshots and records

    def save(self, path: str, item: Snapshot | Record | Forgotten) -> None:
        """Store an item at this path."""
        item.version = FORMAT_VERSION
        self._write(path, msgspec.msgpack.encode(item), counts=isinstance(item, Record))

    def _write(self, path: str, data: bytes, counts: bool = True) -> None:
        files.make_private_folder(os.path.dirname(path))
        files.write_atomically(path, data)
        if counts:
            self._added += len(data) + BLOCK_BYTES

    def latest_of(self, project: bytes) -> str:
        """Give the path of a project's last snapshot."""
        return f"{self.latest}/{project_key(project)}"

    def add_record(self, record: Record) -> None:
        """Store a record, in the place of any earlier one of the same call."""
        path = f"{self.records}/{record.ended_ns:020}-{record.origin.id}"
        earlier = self._record_paths(record.origin.id)
        self.save(path, record)
        for other in earlier:
            if other != path:
                files.remove(other)

    def record(self, call_id: str) -> Record | None:
        """Return the record with this id."""
        paths = self._record_paths(call_id)
        return load(paths[-1], Record) if paths else None

    def newest_records(self, since_ns: int = 0) -> Iterator[Record]:
        """Yield the records of the calls that ended at or after a time, newest first."""
        for name in reversed(names_in(self.records)):
            if name < f"{since_ns:020}":
                return
            record = load(f"{self.records}/{name}", Record)
            if record:
                yield record

    def _record_paths(self, call_id: str) -> list[str]:
        names = [name for name in names_in(self.records) if name.endswith(f"-{call_id}")]
        return [f"{self.records}/{name}" for name in names]


def load(path: str, kind: type[Stored]) -> Stored | None:
    """Read a stored item. None if it is missing, damaged or of a later format."""
    try:
        with open(path, "rb") as file:
            stored = file.read()
        item = msgspec.msgpack.decode(stored, type=kind)
        if item.version == 1 and not isinstance(item, Forgotten):
            version_1.migrate(item, stored)
    except (OSError, msgspec.DecodeError):
        return None
    return item if item.version <= FORMAT_VERSION else None


def names_in(folder: str) -> list[str]:
    """List a folder of the store in order, without the files that are still being written."""
    return [name for name in walk.names_in(folder) if not name.endswith(".tmp")]


def digest_of(content: bytes) -> str:
    """Return the name under which a content is stored."""
    return hashlib.sha256(content).hexdigest()


def project_key(project: bytes) -> str:
    """Return the name under which a project's snapshots are filed."""
    return digest_of(project)[:16]
