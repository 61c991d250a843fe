"""Lists all that a work tree holds beyond its commit, for a checkpoint.

Unlike `status`, it runs no filter to rule out false changes. A checkpoint wants a file's bytes, so
a file that differs from its blob only before filtering is worth listing.
"""

import os
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from cpo_plugin.git.history import TreeEntry
from cpo_plugin.git.repo import Repo

_STATUS = (
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--ignore-submodules=all",
    "--untracked-files=normal",
    "--ignored=matching",
)
_HEAD_HEADER = "# branch.oid "
# The number of fields before the name, in the line of a changed file and of an unmerged one.
_CHANGED_FIELDS = 8
_UNMERGED_FIELDS = 10


class Listing(Struct):
    """Names from the checkout's root. A folder that is listed as a whole ends with a slash."""

    head: str | None = None
    # Each changed file, and its mode and blob in HEAD. The mode is 0 if HEAD has none, and the
    # entry is None for a file in conflict.
    changed: dict[str, TreeEntry | None] = {}
    # Those of the changed files that are missing. Git lists no folder that has taken their place.
    missing: list[str] = []
    untracked: list[str] = []
    ignored: list[str] = []
    # What the index has of the files where neither HEAD nor the work tree has the same.
    only_staged: dict[str, TreeEntry] = {}
    has_conflicts: bool = False


class IndexEntry(NamedTuple):
    """A file in the index."""

    name: str
    blob: str
    # Whether it is marked assume-unchanged or skip-worktree, so that status never lists it.
    is_hidden: bool


def listing(repo: Repo, passed_over: Iterable[str] = ()) -> Listing:
    """Run `git status` once for a call, without the folders in `passed_over`. Raises GitError."""
    pathspecs = tuple(f":(exclude,literal){name}" for name in passed_over)
    args = (*_STATUS, "--", *pathspecs)
    return repo.once(args, lambda: _parse(os.fsdecode(repo.run(*args))))


def index_entries(repo: Repo) -> list[IndexEntry]:
    """List the files in the index. Raises GitError."""
    entries = []
    for line in os.fsdecode(repo.run("ls-files", "-z", "-v", "--stage")).split("\0")[:-1]:
        fields, _, name = line.partition("\t")
        tag, _, blob, _ = fields.split(" ")
        entries.append(IndexEntry(name, blob, tag == "S" or tag.islower()))
    return entries


def _parse(output: str) -> Listing:
    found = Listing()
    for line in output.split("\0")[:-1]:
        kind = line[0]
        if kind == "1":
            _add_changed(found, line)
        elif kind == "u":
            found.changed[line.split(" ", _UNMERGED_FIELDS)[-1]] = None
            found.has_conflicts = True
        elif kind == "?":
            found.untracked.append(line[2:])
        elif kind == "!":
            found.ignored.append(line[2:])
        elif line.startswith(_HEAD_HEADER) and "(initial)" not in line:
            found.head = line.removeprefix(_HEAD_HEADER)
    return found


def _add_changed(found: Listing, line: str) -> None:
    _, letters, _, mode, index_mode, _, blob, index_blob, name = line.split(" ", _CHANGED_FIELDS)
    found.changed[name] = TreeEntry(int(mode, 8), blob)
    staged, unstaged = letters[0], letters[1]
    if unstaged == "D":
        found.missing.append(name)
    if staged not in ".D" and unstaged != ".":
        found.only_staged[name] = TreeEntry(int(index_mode, 8), index_blob)
