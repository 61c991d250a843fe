"""Lists what is uncommitted in a checkout, or says why that is unknown."""

import os
import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, structs

from cpo_plugin.git.index import hash_files
from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import join, relative, within

# Git tries each pathspec on each file, so past this many their folders are asked about instead.
_MAX_PATHSPECS = 50
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")

# An entry of `git ls-files -z -v --stage` that is a submodule, or whose tag marks a file that
# `git status` skips. A plain submodule leaves the groups for the tag and the mode empty.
_SPECIAL_ENTRY = rb"\0(?:H 160000|([a-zS]) (\d+)) (\w+) 0\t([^\0]+)"
_SUBMODULE_MODES = (b"", b"160000")
_SYMLINK_MODE = b"120000"
_SKIP_WORKTREE_TAGS = (b"S", b"s")

# The absolute paths to ask about. An empty scope is the whole checkout.
Scope = tuple[str, ...]
# A mark in the index that hides a file's edits from status, add and stash.
HidingMark = Literal["assume-unchanged", "skip-worktree"]


class StatusEntry(Struct, frozen=True):
    """A line of `git status`: the path from the root, and its two status letters."""

    path: str
    index: str
    worktree: str
    hidden: HidingMark | None = None
    # Why the file may in truth be unchanged.
    doubt: str | None = None

    @property
    def untracked(self) -> bool:
        """Whether the file is new to git."""
        return self.index == "?"


class Status(Struct, frozen=True):
    """A checkout's changes. With a `problem`, the lists are empty because nothing is known."""

    changes: list[StatusEntry] = []
    # The absolute paths of the submodules that are checked out.
    submodules: list[str] = []
    problem: str | None = None


def scope_of(repo: Repo, paths: Iterable[str]) -> Scope:
    """Return a small scope that covers all of `paths`."""
    scope = {path for path in paths if within(path, repo.root)}
    while len(scope) > _MAX_PATHSPECS:
        depth = max(path.count("/") for path in scope)
        deepest = {path for path in scope if path.count("/") == depth}
        scope -= deepest
        scope |= {os.path.dirname(path) for path in deepest}
    if repo.root in scope:
        return ()
    return tuple(sorted(scope))


def status(repo: Repo, scope: Scope = (), *, untracked: bool = True) -> Status:
    """Return what `git status` shows. Git reads each file in `scope` whose time stamp is new."""
    return repo.once(("status", scope, untracked), lambda: _find_status(repo, scope, untracked))


def all_changes(repo: Repo) -> list[StatusEntry]:
    """Return the changes in the whole checkout's `status`. Raises GitError if git can't tell."""
    found = status(repo)
    if found.problem:
        raise GitError(found.problem)
    return found.changes


def work(repo: Repo, scope: Scope = (), *, untracked: bool = True) -> Status:
    """Return all uncommitted work: `status`, the edits that the index hides, and the submodules."""
    return repo.once(("work", scope, untracked), lambda: _find_work(repo, scope, untracked))


def submodules_of(repo: Repo) -> list[str]:
    """Return the absolute paths of the submodules that are checked out. Raises GitError."""
    return _hidden_from_status(repo, ()).submodules


def has_own_history(repo: Repo) -> bool:
    """Whether the repository may hold a commit or a stash that no remote has."""
    # Without a wildcard in it, git would read the glob as a folder of refs.
    local_refs = ("--branches", "--glob=refs/stas[h]")
    if repo.ask("rev-list", "-1", *local_refs, "--not", "--remotes", "--") != "":
        return True
    if repo.branch is not None:
        return False
    # Tags count as published: a shallow clone of a tag is detached too, and has no remote branch.
    return repo.ask("rev-list", "-1", "HEAD", "--not", "--remotes", "--tags", "--") != ""


def _find_status(repo: Repo, scope: Scope, untracked: bool) -> Status:
    try:
        return Status(_changes(repo, scope, untracked))
    except GitError as error:
        failed = Status(problem=str(error))
        # The other form of the question would fail too, perhaps after another long wait.
        repo.once(("status", scope, not untracked), lambda: failed)
        return failed


def _find_work(repo: Repo, scope: Scope, untracked: bool) -> Status:
    shown = status(repo, scope, untracked=untracked)
    if shown.problem:
        return shown
    try:
        hidden = _hidden_from_status(repo, scope)
    except GitError as error:
        return Status(problem=str(error))
    return Status(shown.changes + hidden.changes, hidden.submodules)


def _pathspecs(repo: Repo, scope: Scope) -> list[str]:
    """Return the arguments that limit a git command to `scope`."""
    magic = ":(literal,icase)" if repo.ignores_case else ":(literal)"
    return ["--", *(magic + relative(path, repo.root) for path in scope)]


def _changes(repo: Repo, scope: Scope, untracked: bool) -> list[StatusEntry]:
    """Run `git status` and parse its lines."""
    untracked_flag = "-uall" if untracked else "-uno"
    output = repo.run(*_STATUS, untracked_flag, *_pathspecs(repo, scope))
    lines = os.fsdecode(output).split("\0")
    changes = [
        StatusEntry(path=line[3:], index=line[0], worktree=line[1]) for line in lines if line
    ]
    return _correct_for_filters(repo, changes)


def _correct_for_filters(repo: Repo, changes: list[StatusEntry]) -> list[StatusEntry]:
    """Drop false changes. With filters off, git calls a filtered file modified once touched."""
    modified = [change.path for change in changes if change.worktree == "M"]
    if not modified or not repo.filter_keys:
        return changes
    from cpo_plugin.git.filters import compare  # late: few repositories have a filter

    comparison = compare(repo, modified)
    corrected = []
    for change in changes:
        is_staged = change.index != " "
        if change.path in comparison.unchanged:
            if is_staged:
                corrected.append(structs.replace(change, worktree=" "))
        elif change.path in comparison.doubts and not is_staged:
            corrected.append(structs.replace(change, doubt=comparison.doubts[change.path]))
        else:
            corrected.append(change)
    return corrected


def _hidden_from_status(repo: Repo, scope: Scope) -> Status:
    """Find the hidden edits and the submodules, both from one listing of the index."""
    listing = repo.run("ls-files", "-z", "-v", "--stage", *_pathspecs(repo, scope))
    submodules = []
    marked = {}
    for tag, mode, blob_id, raw_name in re.findall(_SPECIAL_ENTRY, b"\0" + listing):
        name = os.fsdecode(raw_name)
        path = join(repo.root, name)
        if mode in _SUBMODULE_MODES:
            if os.path.exists(join(path, ".git")):
                submodules.append(path)
        elif mode != _SYMLINK_MODE and os.path.isfile(path):
            marked[name] = (tag, blob_id.decode())
    hashes = hash_files(repo, list(marked))
    edits = []
    for name, (tag, blob_id) in marked.items():
        mark: HidingMark = "skip-worktree" if tag in _SKIP_WORKTREE_TAGS else "assume-unchanged"
        if hashes[name] != blob_id:
            edits.append(StatusEntry(name, index=" ", worktree="M", hidden=mark))
    return Status(_correct_for_filters(repo, edits), submodules)
