"""What a checkpoint must know of the files that `git status` calls clean.

Most have exactly the bytes of their blobs, so git can give them back. The others, which a filter
or a line-end setting converts, are copied, and listed in a table. All this is worked out again
only when the index changes.
"""

import os
import stat
import time
from collections.abc import Container

import msgspec
from msgspec.structs import replace

from cpo_plugin.git import filters, history
from cpo_plugin.git.listing import IndexEntry, index_entries
from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo
from cpo_plugin.system import files
from cpo_plugin.system.clock import is_before
from cpo_plugin.system.errors import CpoError
from cpo_plugin.undo.copier import Disk, FileCopier, is_unchanged
from cpo_plugin.undo.model import Checkout, Limits, Version
from cpo_plugin.undo.store import Store

# In a larger checkout, looking at every file after each commit would be felt.
MAX_CHECKED_FILES = 100_000
_COPY_SECONDS = 1.0
_SHARE_OF_STORE = 1 / 8

# By each file's name from the checkout's root.
Table = dict[bytes, Version]


def index_stamp(repo: Repo) -> tuple[int, int]:
    """Give what changes whenever git writes a checkout's index."""
    try:
        facts = files.lstat(f"{repo.git_dir}/index")
    except OSError:
        return (0, 1)
    return (facts.st_ctime_ns, facts.st_ino)


def carry_over(earlier: Checkout, checkout: Checkout) -> None:
    """Give a checkout what was known of its index before."""
    checkout.index_stamp = earlier.index_stamp
    checkout.indexed_ns = earlier.indexed_ns
    checkout.hidden = earlier.hidden
    checkout.converted = earlier.converted


class IndexScan:
    """Finds a checkout's hidden and converted files anew."""

    def __init__(self, repo: Repo, store: Store, limits: Limits | None) -> None:
        """Without `limits` there is no checkpoint, so nothing is copied."""
        self._repo = repo
        self._store = store
        self._limits = limits
        self._disk = Disk()

    def run(self, checkout: Checkout, dirty: Container[str], were_dirty: Container[str]) -> None:
        """Bring up to date what `checkout` says of the index. Both containers hold paths."""
        stamp = index_stamp(self._repo)
        started_ns = time.time_ns()
        try:
            entries = index_entries(self._repo)
            hidden = [entry.name for entry in entries if entry.is_hidden]
            checkout.hidden = [os.fsencode(it) for it in hidden if os.path.lexists(self._path(it))]
            clean = [it for it in entries if not it.is_hidden and self._path(it.name) not in dirty]
            checkout.converted = self._find_converted(checkout, clean, were_dirty)
        except GitError:
            checkout.converted = None
        checkout.index_stamp = stamp
        checkout.indexed_ns = started_ns

    def _path(self, name: str) -> str:
        return f"{self._repo.root}/{name}"

    def _find_converted(
        self, checkout: Checkout, entries: list[IndexEntry], were_dirty: Container[str]
    ) -> str | None:
        if self._limits is None or len(entries) > MAX_CHECKED_FILES:
            return None
        earlier = table_of(checkout, self._store)
        sizes = {}
        for entry in entries:
            path = self._path(entry.name)
            try:
                facts = files.lstat(path)
            except OSError:
                continue
            is_same_as_blob = (
                earlier is not None
                and is_before(facts.st_ctime_ns, checkout.indexed_ns)
                and path not in were_dirty
                and not (earlier and os.fsencode(entry.name) in earlier)
            )
            if stat.S_ISREG(facts.st_mode) and not is_same_as_blob:
                sizes[entry] = facts.st_size
        if not sizes:
            return ""

        # A conversion of line ends always shows in the size. A filter need not.
        filtered = filters.filtered_files(self._repo, [entry.name for entry in sizes])
        blob_sizes = history.blob_sizes(self._repo, [entry.blob for entry in sizes])
        converted = [
            entry
            for entry, size in sizes.items()
            if entry.name in filtered or blob_sizes.get(entry.blob) != size
        ]
        # Other line ends can mostly be made again from the blob, so those files come last.
        converted.sort(key=lambda entry: (entry.name not in filtered, sizes[entry]))
        table = self._copy([entry.name for entry in converted], earlier or {}, checkout.indexed_ns)
        return self._store.keep(msgspec.msgpack.encode(table)) if table else ""

    def _copy(self, names: list[str], earlier: Table, earlier_ns: int) -> Table:
        limits = self._limits or Limits()
        copier = FileCopier(self._disk, self._store.keep, limits, _SHARE_OF_STORE, _COPY_SECONDS)
        table = {}
        for name in names:
            path = self._path(name)
            known = earlier.get(os.fsencode(name))
            if not is_unchanged(known, self._disk.facts(path), earlier_ns):
                known = None
            version = copier.note(path, known)
            if version:
                table[os.fsencode(name)] = version
        return table


def table_of(checkout: Checkout, store: Store) -> Table | None:
    """Read a checkout's table of converted files. None if it is not known which they are."""
    if not checkout.converted:
        return None if checkout.converted is None else {}
    try:
        return msgspec.msgpack.decode(store.content(checkout.converted), type=Table)
    except CpoError:
        return None


def clean_versions(
    checkout: Checkout, commit: str, entries: dict[str, history.TreeEntry], store: Store
) -> dict[str, Version]:
    """Give the version that each file had while it was clean at a commit, by its name."""
    table = table_of(checkout, store)
    versions = {}
    for name, entry in entries.items():
        converted = table.get(os.fsencode(name)) if table else None
        if converted and commit == checkout.head:
            versions[name] = replace(converted, commit=commit)
        elif stat.S_ISLNK(entry.mode) or (table is not None and not converted):
            versions[name] = Version(entry.mode, commit=commit, blob=entry.blob)
        else:
            versions[name] = Version(entry.mode, commit=commit)
    return versions
