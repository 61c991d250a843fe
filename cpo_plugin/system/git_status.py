"""What is uncommitted in a checkout, or why that can't be told."""

import os
import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, structs

from cpo_plugin.system.files import within
from cpo_plugin.system.git import GitError, Repo

# Git tries each pathspec on each file, so past this many their folders are asked about instead.
_MAX_PATHSPECS = 50
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")
# In `ls-files -v --stage`: a submodule, or a tag that marks a file which `git status` passes over.
_SPECIAL_ENTRY = rb"\0(?:H 160000|([a-zS]) (\d+)) (\w+) 0\t([^\0]+)"

# Absolute paths. With none, the whole checkout.
Scope = tuple[str, ...]


class Change(Struct, frozen=True):
    """A line of `git status`: the path from the root, and its two status letters."""

    path: str
    index: str
    worktree: str
    # The mark in the index that hides this edit from status, add and stash.
    hidden: Literal["assume-unchanged", "skip-worktree"] | None = None
    # Why the file may in truth be unchanged.
    doubt: str | None = None

    @property
    def untracked(self) -> bool:
        return self.index == "?"


class Status(Struct, frozen=True):
    """With a `problem`, the lists are empty because nothing is known."""

    changes: list[Change] = []
    # The absolute paths of those that are checked out.
    submodules: list[str] = []
    problem: str | None = None


def scope_of(repo: Repo, paths: Iterable[str]) -> Scope:
    """A few paths that take in all of these."""
    found = {path for path in paths if within(path, repo.root)}
    while len(found) > _MAX_PATHSPECS:
        depth = max(path.count("/") for path in found)
        found = {os.path.dirname(path) if path.count("/") == depth else path for path in found}
    return () if repo.root in found else tuple(sorted(found))


def status(repo: Repo, scope: Scope = (), *, untracked: bool = True) -> Status:
    """What `git status` shows. Git reads every file in `scope` whose time stamp has changed."""
    key = "status", scope, untracked
    if key not in repo.memo:
        try:
            found = Status(_changes(repo, scope, untracked))
        except GitError as error:
            found = Status(problem=str(error))
            repo.memo.setdefault(("status", scope, not untracked), found)
        repo.memo[key] = found
    known: Status = repo.memo[key]
    return known


def work(repo: Repo, scope: Scope = (), *, untracked: bool = True) -> Status:
    """`status`, with the edits that it is told to overlook, and the submodules."""
    key = "work", scope, untracked
    if key not in repo.memo:
        found = status(repo, scope, untracked=untracked)
        try:
            if not found.problem:
                hidden, submodules = _special_entries(repo, scope)
                found = Status(found.changes + hidden, submodules)
        except GitError as error:
            found = Status(problem=str(error))
        repo.memo[key] = found
    known: Status = repo.memo[key]
    return known


def submodules_of(repo: Repo) -> list[str]:
    """The absolute paths of the submodules that are checked out. Raises GitError."""
    return _special_entries(repo, ())[1]


def has_own_history(repo: Repo) -> bool:
    """Whether it may hold a commit or a stash that no remote has."""
    local = ("--branches", "--glob=refs/stas[h]")
    if repo.ask("rev-list", "-1", *local, "--not", "--remotes", "--") != "":
        return True
    # A shallow clone of a tag is detached too, and has no remote branch.
    on_no_branch = ("rev-list", "-1", "HEAD", "--not", "--remotes", "--tags", "--")
    return repo.branch is None and repo.ask(*on_no_branch) != ""


def _pathspecs(repo: Repo, scope: Scope) -> list[str]:
    magic = ":(literal,icase)" if repo.ignores_case else ":(literal)"
    return ["--", *(magic + os.path.relpath(path, repo.root) for path in scope)]


def _changes(repo: Repo, scope: Scope, untracked: bool) -> list[Change]:
    output = repo.run(*_STATUS, "-uall" if untracked else "-uno", *_pathspecs(repo, scope))
    lines = os.fsdecode(output).split("\0")
    return _through_filters(repo, [Change(line[3:], line[0], line[1]) for line in lines if line])


def _through_filters(repo: Repo, changes: list[Change]) -> list[Change]:
    """With filters off, git takes a filtered file for modified as soon as it is touched."""
    modified = [change.path for change in changes if change.worktree == "M"]
    if not modified or not repo.filter_keys:
        return changes
    from cpo_plugin.system.git_filters import compare

    unchanged, doubts = compare(repo, modified)
    kept = []
    for change in changes:
        if change.path in unchanged:
            if change.index != " ":
                kept.append(structs.replace(change, worktree=" "))
        elif change.path in doubts and change.index == " ":
            kept.append(structs.replace(change, doubt=doubts[change.path]))
        else:
            kept.append(change)
    return kept


def _special_entries(repo: Repo, scope: Scope) -> tuple[list[Change], list[str]]:
    """The hidden edits and the submodules, which one listing of the index gives."""
    from cpo_plugin.system.git_filters import hash_files

    listing = b"\0" + repo.run("ls-files", "-z", "-v", "--stage", *_pathspecs(repo, scope))
    submodules: list[str] = []
    marked: dict[str, tuple[bytes, str]] = {}
    for tag, mode, blob, raw_name in re.findall(_SPECIAL_ENTRY, listing):
        name = os.fsdecode(raw_name)
        path = os.path.join(repo.root, name)
        if mode in (b"", b"160000"):
            if os.path.exists(os.path.join(path, ".git")):
                submodules.append(path)
        elif mode != b"120000" and os.path.isfile(path):
            marked[name] = tag, blob.decode()
    hashes = hash_files(repo, list(marked))
    hidden = [
        Change(name, " ", "M", "skip-worktree" if tag in b"Ss" else "assume-unchanged")
        for name, (tag, blob) in marked.items()
        if hashes[name] != blob
    ]
    return _through_filters(repo, hidden), submodules
