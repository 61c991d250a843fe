"""Notes files as they are now, and copies their contents into the store."""

import hashlib
import os
import stat
import threading
import time
from collections.abc import Callable, Container, Iterable

from cpo_plugin.paths.pure import is_root
from cpo_plugin.paths.spelling import composed, forget_listings, spelled
from cpo_plugin.system import files
from cpo_plugin.system.clock import is_before
from cpo_plugin.undo.model import MEGABYTE, Limits, Version

UNREADABLE = "unreadable"
_NOT_YET = "there was no time to copy it yet"


class Disk:
    """The files at one moment. It remembers what it has seen, and never follows a link."""

    def __init__(self) -> None:
        # The mode of each folder above a file. 0 if it is missing, or is behind a link.
        self._folder_modes: dict[str, int] = {}
        self._facts: dict[str, os.stat_result | None] = {}
        self._has_fresh_listings = False

    def facts(self, path: str) -> os.stat_result | None:
        """Describe the file or link at a path, or return None."""
        if path not in self._facts:
            facts = _lstat(path) if self._folder_mode(path.rpartition("/")[0]) else None
            is_file = facts and (stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode))
            self._facts[path] = facts if is_file else None
        return self._facts[path]

    def look_ahead(self, paths: Iterable[str]) -> threading.Thread:
        """Look at these files in a thread, while git runs. Join it before any other use."""

        def look() -> None:
            for path in paths:
                self.facts(path)

        thread = threading.Thread(target=look, daemon=True)
        thread.start()
        return thread

    def forget(self, path: str) -> None:
        """Look at a file afresh the next time."""
        self._facts.pop(path, None)

    def other_spelling(self, path: str, known_paths: Container[str]) -> str | None:
        """On a disk that ignores case: if this path opens a file of another name, give that.

        A folder's spelling counts only if the file is known by both.
        """
        if self.facts(path) is None:
            return None
        if not self._has_fresh_listings:
            self._has_fresh_listings = True
            forget_listings()
        actual = spelled(path)
        if composed(actual) == composed(path):
            return None
        has_same_name = composed(os.path.basename(actual)) == composed(os.path.basename(path))
        if has_same_name and actual not in known_paths:
            return None
        self._facts[path] = None
        return actual

    def folder_modes(self) -> dict[bytes, int]:
        """Give the mode of each existing folder above the files that were looked at."""
        return {os.fsencode(path): mode for path, mode in self._folder_modes.items() if mode}

    def _folder_mode(self, folder: str) -> int:
        mode = self._folder_modes.get(folder)
        if mode is None:
            parent, _, _ = folder.rpartition("/")
            if is_root(f"{folder}/"):  # which is known here without its last slash
                facts = _lstat(f"{folder}/")
            else:
                facts = _lstat(folder) if self._folder_mode(parent) else None
            mode = facts.st_mode if facts and stat.S_ISDIR(facts.st_mode) else 0
            self._folder_modes[folder] = mode
        return mode


class FileCopier:
    """Copies files for as long as its time and its share of the store last."""

    def __init__(
        self, disk: Disk, keep: Callable[[bytes], str], limits: Limits, share: float, seconds: float
    ) -> None:
        """`keep` takes a content and gives its digest."""
        self.has_read = False
        self._disk = disk
        self._keep = keep
        self._limits = limits
        self._room = limits.total_megabytes * MEGABYTE * share
        self._seconds_left = seconds

    def note(self, path: str, known: Version | None = None) -> Version | None:
        """Return a file's present version. Raises OSError if the store can't be written.

        `known` is its version if it is known to be unchanged. Then it is not read again.
        """
        facts = self._disk.facts(path)
        if facts is None:
            return None
        if facts.st_size > self._limits.file_megabytes * MEGABYTE:
            return version_of(facts, why_not_kept=f"over {self._limits.file_megabytes:g} MB")
        if facts.st_size > self._room:
            why = f"too much for the store's {self._limits.total_megabytes:g} MB"
            return version_of(facts, why_not_kept=why)
        if known and known.digest:
            self._room -= known.size
            return known
        if self._seconds_left <= 0:
            return version_of(facts, why_not_kept=_NOT_YET)
        return self._copy(path, facts)

    def _copy(self, path: str, facts: os.stat_result) -> Version:
        started = time.monotonic()
        try:
            content = read_content(path, facts)
        except OSError:
            return version_of(facts, why_not_kept=UNREADABLE)
        version = version_of(facts, self._keep(content), blob=blob_id(content))
        self.has_read = True
        self._room -= len(content)
        self._seconds_left -= time.monotonic() - started
        return version


def version_of(
    facts: os.stat_result, digest: str = "", why_not_kept: str = "", blob: str = ""
) -> Version:
    """Make the version of a file with these facts."""
    return Version(
        facts.st_mode,
        facts.st_size,
        facts.st_ctime_ns,
        facts.st_ino,
        digest,
        why_not_kept,
        blob=blob,
        modified_ns=facts.st_mtime_ns,
        owner=(facts.st_uid, facts.st_gid),
    )


def is_unchanged(version: Version | None, facts: os.stat_result | None, noted_ns: int) -> bool:
    """Whether a file is surely as it was when it was noted, without reading it."""
    if version is None or facts is None or not version.has_stamp(facts):
        return False
    # A second write within the same tick would leave the stamp as it was.
    return is_before(version.changed_ns, noted_ns) or not version.digest


def read_content(path: str, facts: os.stat_result) -> bytes:
    """Read a file's bytes, or a link's target."""
    if stat.S_ISLNK(facts.st_mode):
        return os.readlink(os.fsencode(path))
    with open(path, "rb") as file:
        return file.read(facts.st_size)


def blob_id(content: bytes, algorithm: str = "sha1") -> str:
    """Return the id that git gives this content."""
    hasher = hashlib.new(algorithm, b"blob %d\0" % len(content), usedforsecurity=False)
    hasher.update(content)
    return hasher.hexdigest()


def possible_blob_ids(content: bytes) -> set[str]:
    """Return the ids that git may have given this content, whatever its settings."""
    forms = {content, content.replace(b"\r\n", b"\n")}
    return {blob_id(form, algorithm) for form in forms for algorithm in ("sha1", "sha256")}


def _lstat(path: str) -> os.stat_result | None:
    try:
        return files.lstat(path)
    except (OSError, ValueError):
        return None
