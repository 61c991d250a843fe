"""Reads a change from git: which files it touches, and their text on both sides."""

import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cpo_plugin.cli.output import Misuse
from cpo_plugin.git import history, index, merging
from cpo_plugin.git.process import NO_LOCKS_OR_FETCHES, GitFailed, config_options, run_git
from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import join
from cpo_plugin.paths.spelling import resolve_links
from cpo_plugin.shell.model import Operation
from cpo_plugin.system import files
from cpo_plugin.system.environment import PROCESS

_NO_OBJECT = frozenset("0")
_FILE_MODES = ("100644", "100755")
_OPERATIONS: dict[str, Operation] = {"A": "create", "D": "delete", "R": "create"}
_DIFF = ("--raw", "-z", "--no-abbrev", "-M", "--no-ext-diff", "--ignore-submodules=none")
_CONFIG = {"core.fsmonitor": "", "diff.relative": "false"}
_BATCH_BYTES = 32 * 2**20
_PARTIAL_CLONE = (
    "this partial clone lacks a file that the scan needs, and CPO fetches none."
    " Clone it without --filter, or run `git fetch --refetch --no-filter`."
)


class DiffEntry(NamedTuple):
    """One changed path, with the ids of its blobs. A side that is no file has none."""

    path: str
    operation: Operation
    old: str = ""
    new: str = ""
    # For each further parent of a merge: its blob where the two forked, and its own.
    merged: tuple[tuple[str, str], ...] = ()

    @property
    def blob_ids(self) -> list[str]:
        """All the blobs that it names."""
        return [id for id in itertools.chain((self.old, self.new), *self.merged) if id]


@dataclass
class FileChange:
    """One changed file. A text is None if that side is absent, binary or too large."""

    path: str
    operation: Operation
    before: str | None = None
    after: str | None = None
    # Why its new text could not be read.
    unread: str = ""


class Git:
    """The repository around a folder.

    It keeps the user's GIT_ variables, since `git commit -a` names its index in one.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        root = self.ask("rev-parse", "--show-toplevel")
        if not root:
            raise Misuse("this is no git checkout that git can read. Name the files to scan.")
        self.root = resolve_links(root)

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        """Return git's output, or raise Misuse with its complaint."""
        try:
            return run_git(
                self._folder,
                args,
                options=config_options(_CONFIG),
                variables={**os.environ, **NO_LOCKS_OR_FETCHES},
                stdin=stdin,
                timeout=math.inf,
                may_prompt=True,
            )
        except GitFailed as error:
            if b"lazy fetching disabled" in error.complaint or b"promisor" in error.complaint:
                raise Misuse(_PARTIAL_CLONE) from None
            complaint = files.as_text(error.complaint).strip()
            raise Misuse(f"`git {args[0]}` failed: {complaint}") from None

    def ask(self, *args: str) -> str:
        """Return git's answer, or "" if it has none."""
        try:
            return os.fsdecode(self.run(*args)).removesuffix("\n")
        except Misuse:
            return ""

    def commit(self, revision: str) -> str:
        """Return the commit that a revision names."""
        commit = self.ask("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        if not commit:
            raise Misuse(f'git knows no commit "{revision}". {self._how_to_fetch()}')
        return commit

    def files_here(self) -> list[str]:
        """List the files in the folder and below it, but for links and those that are ignored."""
        paths = dict.fromkeys(index.unignored_files(Repo(self.root), index.literal(self._folder)))
        return [path for path in paths if files.is_plain_file(path)]

    def staged(self) -> list[DiffEntry]:
        """List what the next commit would change. Of a merge, what no parent has."""
        merge_head = join(self._folder, self.ask("rev-parse", "--git-path", "MERGE_HEAD"))
        others = (files.read_text(merge_head) or "").split()
        # As it runs the pre-merge-commit hook, git names the other sides only in variables.
        others = others or re.findall(r"\bGITHEAD_(\w+)", " ".join(os.environ))
        if others:
            return self._new_to_all(["HEAD", *others], "--cached")
        return self._entries("diff", "--cached", *_DIFF)

    def since(self, base: str, head: str) -> list[DiffEntry]:
        """List what `head` has changed since it branched from `base`."""
        commits = (self.commit(base), self.commit(head))
        fork = self.ask("merge-base", *commits)
        if not fork:
            raise Misuse(f'{head} shares no commit with "{base}". {self._how_to_fetch()}')
        return self._entries("diff", *_DIFF, fork, commits[1])

    def pushed(self, head: str, remote: str, old_tip: str | None) -> list[DiffEntry]:
        """List what a push brings that the remote lacks. Of a first push, that is every file."""
        commit = self.commit(head)
        known = [f"--remotes={remote}", *filter(None, [old_tip])]
        listing = self.run("rev-list", "--boundary", commit, "--not", *known, "--").decode()
        if not listing:  # the remote has it all, on another branch
            return self.since(old_tip or head, head)
        parents = re.findall(r"-(\w+)", listing)
        if not parents:
            return self._new_to_all([self._empty_tree()], commit)
        return self._new_to_all(self.ask("merge-base", "--independent", *parents).split(), commit)

    def each_commit(self, *revisions: str) -> Iterator[tuple[str, list[DiffEntry]]]:
        """Yield each of these commits, the oldest first, with what it changed by itself."""
        listing = self.run("rev-list", "--reverse", "--parents", *revisions, "--").decode()
        for commit, *parents in map(str.split, listing.splitlines()):
            yield commit, self._new_to_all(parents or [self._empty_tree()], commit)

    def _new_to_all(self, parents: list[str], target: str) -> list[DiffEntry]:
        """List the paths in which `target`, a commit or `--cached`, differs from every parent."""

        def differences(parent: str) -> dict[str, DiffEntry]:
            return {entry.path: entry for entry in self._entries("diff", *_DIFF, parent, target)}

        entries = differences(parents[0])
        for other in parents[1:]:
            from_other = differences(other)
            from_fork = differences(self.ask("merge-base", parents[0], other) or self._empty_tree())
            entries = {path: entry for path, entry in entries.items() if path in from_other}
            for path, entry in entries.items():
                at_fork = from_fork[path].old if path in from_fork else entry.new
                sides = (*entry.merged, (at_fork, from_other[path].old))
                entries[path] = entry._replace(merged=sides)
        return list(entries.values())

    def _empty_tree(self) -> str:
        return self.ask("hash-object", "-t", "tree", "--stdin")

    def with_texts(self, entries: list[DiffEntry]) -> Iterator[FileChange]:
        """Yield each change with its texts, which are read a batch at a time."""
        sizes = history.blob_sizes(self, [id for entry in entries for id in entry.blob_ids])
        too_large = {id for id, size in sizes.items() if size > files.MAX_FILE_BYTES}
        totals = itertools.accumulate(
            sum(sizes.get(id, 0) for id in set(entry.blob_ids) - too_large) for entry in entries
        )
        numbered = zip(totals, entries, strict=True)
        for _, group in itertools.groupby(numbered, lambda pair: pair[0] // _BATCH_BYTES):
            batch = [entry for _, entry in group]
            blobs = self.blobs({id for entry in batch for id in entry.blob_ids} - too_large)
            for entry in batch:
                change = FileChange(f"{self.root}/{entry.path}", entry.operation)
                change.before = _as_text(_content_before(entry, blobs))
                if entry.new:
                    _set_after(change, blobs.get(entry.new))
                yield change

    def blobs(self, ids: set[str]) -> dict[str, bytes]:
        """Return the content of each blob."""
        blobs = history.read_blobs(self, ids)
        if ids - blobs.keys():
            raise Misuse(_PARTIAL_CLONE)
        return blobs

    def _entries(self, *args: str) -> list[DiffEntry]:
        fields = iter(os.fsdecode(self.run(*args)).split("\0")[:-1])
        entries = []
        for facts in fields:
            old_mode, new_mode, old, new, status = facts.removeprefix(":").split()
            path = next(fields)
            if status == "U":
                raise Misuse(f"{path} has a merge conflict. Resolve it and `git add` it first.")
            old = old if old_mode in _FILE_MODES else ""
            new = new if new_mode in _FILE_MODES and set(new) != _NO_OBJECT else ""
            if status.startswith("R"):
                # The new name gets the old text, so that only the edited lines count as added.
                entries.append(DiffEntry(path, "delete"))
                path = next(fields)
            entries.append(DiffEntry(path, _OPERATIONS.get(status[0], "edit"), old, new))
        return entries

    def _how_to_fetch(self) -> str:
        if self.ask("rev-parse", "--is-shallow-repository") == "true":
            return "This clone is shallow: fetch its history, as with `git fetch --unshallow`."
        return "Check the name, or fetch it."


def as_if_new(paths: Iterable[str]) -> Iterator[FileChange]:
    """Yield each file of the working copy as though a change had created it."""
    for path in paths:
        change = FileChange(path, "create")
        try:
            _set_after(change, files.read_bytes(path) or b"")
        except files.TooLarge:
            _set_after(change, None)
        yield change


def _content_before(entry: DiffEntry, blobs: dict[str, bytes]) -> bytes | None:
    """Return a file's old content. In a merge it has the lines of every side, so none is new."""
    content = blobs.get(entry.old)
    for at_fork, other in entry.merged:
        if other in blobs:
            sides = (blobs.get(at_fork, b""), content or b"", blobs[other])
            content = merging.merged(*sides, PROCESS, "--union") or content
    return content


def _set_after(change: FileChange, content: bytes | None) -> None:
    change.after = _as_text(content)
    if content is None:
        change.unread = f"over {files.MAX_FILE_BYTES >> 20} MB"
    elif change.after is None:
        change.unread = "binary"


def _as_text(content: bytes | None) -> str | None:
    if content is None or b"\0" in content[:8000]:  # git's own test for a binary file
        return None
    return files.as_text(content)
