"""Finds the uncommitted work at a path, through submodules and nested clones."""

import os
import sys
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from msgspec import Struct

from cpo_plugin.git import index
from cpo_plugin.git.repo import Repo
from cpo_plugin.git.status import Scope, has_own_history, scope_of, work
from cpo_plugin.language.values.earlier import earlier_steps, replay
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths.pure import as_folder, is_marked_as_folder, join, normalize, within
from cpo_plugin.paths.spelling import fold
from cpo_plugin.paths.walk import Walk, names_in
from cpo_plugin.shell.model import GitStep
from cpo_plugin.system.file_kinds import is_leftover
from cpo_plugin.system.files import is_plain_folder

# How far below a deleted folder to look for clones that git ignores.
_CLONE_DEPTH = 3
# Where git lists nothing, what lies past this many files and folders is unknown.
MAX_WALKED_ENTRIES = 20_000
# A call with more events than this reads many files, and asks git about the whole checkout.
_FEW_EVENTS = 3
_WHOLE_CHECKOUT: Scope = ()


class Work(Struct):
    """A file whose content git could not bring back."""

    path: str
    # It is untracked.
    is_new: bool
    # It is the very path that was asked about, in whatever spelling.
    is_whole: bool = False
    # Why it is not certain that anything would be lost.
    doubt: str | None = None
    # Git could not be asked, so it may as well be untracked.
    unlisted: bool = False
    # It is the .git folder of a clone with commits that no remote has.
    history: bool = False


class _Candidate(Struct):
    """A changed file, a submodule or a nested clone."""

    # The path in the form in which it is compared.
    key: str
    path: str
    is_new: bool
    doubt: str | None = None


def work_at(subject: Subject) -> Iterator[Work]:
    """Yield the work at or below the subject's path. Outside a repository, that is every file."""
    place = subject.place
    access = subject.event.access
    repo = subject.repo
    if repo:
        yield from _work_in_repo(subject, repo, place, _scope(subject, repo))
    elif access and access.recursive and not access.unknown:
        yield from _work_on_disk(subject, place, os.path.dirname(place), problem=None)
    elif os.path.isfile(place):
        yield Work(place, is_new=True, is_whole=True)


def is_deletion(subject: Subject) -> bool:
    """Whether the event deletes its path."""
    return getattr(subject.event.data, "operation", None) == "delete"


def _scope(subject: Subject, repo: Repo) -> Scope:
    """Choose the paths to ask git about, so that one question serves all the call's events."""
    written = _scope_of_writes(subject, repo)
    if written is not None:
        folders = written or (repo.root,)
        if any(within(subject.place, folder) for folder in folders):
            return written
    if len(subject.call.events) <= _FEW_EVENTS:
        return scope_of(repo, [subject.place])
    return _WHOLE_CHECKOUT


def _scope_of_writes(subject: Subject, repo: Repo) -> Scope | None:
    """Return the scope of all that the call writes in this checkout, or None if that is nothing."""
    events = subject.call.events

    def find() -> Scope | None:
        written = [event.path for event in events if event.name == "file.write"]
        paths = [path for path in written if path and within(path, repo.root)]
        return scope_of(repo, paths) if paths else None

    return repo.once(("scope", id(events), len(events)), find)


def _work_in_repo(subject: Subject, repo: Repo, place: str, scope: Scope) -> Iterator[Work]:
    """Yield the work that git lists at or below `place`, and that of the clones there."""
    problem = work(repo, scope).problem
    if problem:
        yield from _work_without_git(subject, repo, place, problem)
        return
    if place == repo.root and _is_inner_clone(subject, repo) and has_own_history(repo):
        yield Work(repo.git_dir, is_new=True, history=True)

    place_key = _key_of(repo, place)
    entries = _entries_within(_entries(subject, repo, scope), place_key)
    if is_deletion(subject):
        listed = {entry.path for entry in entries}
        for clone in _clones_below(place, repo.root, _CLONE_DEPTH):
            if clone not in listed:
                entries.append(_Candidate(clone, clone, is_new=True))

    for entry in entries:
        inner = _checkout_at(subject, entry.path)
        if inner:
            yield from _work_in_repo(subject, inner, entry.path, _WHOLE_CHECKOUT)
        else:
            yield Work(entry.path, entry.is_new, is_whole=entry.key == place_key, doubt=entry.doubt)


def _checkout_at(subject: Subject, path: str) -> Repo | None:
    """Return the checkout whose root is this very folder, if there is one."""
    if not is_plain_folder(path):
        return None
    repo = subject.call.repos.of(path)
    if repo and repo.root == path:
        return repo
    return None


def _clones_below(folder: str, root: str, depth: int) -> Iterator[str]:
    """Yield the clones in a folder. Git lists none in an ignored folder, yet their work is real."""
    if depth == 0 or is_leftover(folder, root):
        return
    for name in names_in(folder):
        path = join(folder, name)
        if name == ".git" or not os.path.isdir(path) or is_leftover(path, root):
            continue
        if os.path.exists(join(path, ".git")):
            yield path
        else:
            yield from _clones_below(path, root, depth - 1)


def _is_inner_clone(subject: Subject, repo: Repo) -> bool:
    """Whether a checkout other than the project's keeps its history in its own folder.

    A submodule's or a worktree's history lies elsewhere, and outlives its folder.
    """
    return within(repo.git_dir, repo.root) and not within(subject.call.session.project, repo.root)


def _entries(subject: Subject, repo: Repo, scope: Scope) -> list[_Candidate]:
    """Return all entries in the scope, sorted, so that each of many targets can bisect them."""
    steps = earlier_steps(subject)
    key = ("entries", scope, tuple(map(id, steps)))
    return repo.once(key, lambda: _entries_after(steps, repo, scope))


def _entries_after(steps: list[GitStep], repo: Repo, scope: Scope) -> list[_Candidate]:
    """Return the submodules, and what is still uncommitted once these steps have run."""
    found = work(repo, scope)
    pending = replay(repo, steps, found.changes).pending
    # No stash or commit saves what is in a nested clone, which git lists as a folder.
    for change in found.changes:
        if is_marked_as_folder(change.path):
            pending[join(repo.root, change.path)] = change

    by_path = {
        path: _Candidate(_key_of(repo, path), path, is_new=False) for path in found.submodules
    }
    for listed_path, change in pending.items():
        path = normalize(listed_path)
        by_path[path] = _Candidate(_key_of(repo, path), path, change.untracked, change.doubt)
    return sorted(by_path.values(), key=attrgetter("key", "path"))


def _entries_within(entries: list[_Candidate], place_key: str) -> list[_Candidate]:
    """Return the entry for a path and those below it: tracked files first, as git lists them."""

    def between(low: str, high: str) -> list[_Candidate]:
        start = bisect_left(entries, low, key=attrgetter("key"))
        end = bisect_left(entries, high, key=attrgetter("key"))
        return entries[start:end]

    itself = between(place_key, place_key + "\0")
    prefix = as_folder(place_key)
    below = between(prefix, prefix + chr(sys.maxunicode))
    return sorted(itself + below, key=attrgetter("is_new"))


def _key_of(repo: Repo, path: str) -> str:
    """Return a path in the form for comparing, as the index may spell it unlike the disk."""
    if repo.ignores_case:
        return fold(path)
    return path


def _work_without_git(subject: Subject, repo: Repo, place: str, problem: str) -> Iterator[Work]:
    """Yield every file as doubtful work, unless git can still say that the place is ignored."""
    if index.matches_ignore_rule(repo, place):
        return
    if is_plain_folder(place):
        yield from _work_on_disk(subject, place, repo.root, problem)
    else:
        yield Work(place, is_new=False, is_whole=True, doubt=problem, unlisted=True)


def _work_on_disk(subject: Subject, place: str, root: str, problem: str | None) -> Iterator[Work]:
    """Yield every file in a folder that git does not list, and the work in the clones below it.

    `problem` is why git could not list it, or None outside a repository.
    """
    git_failed = problem is not None

    def is_skipped(folder: str) -> bool:
        return is_leftover(folder, root) or os.path.basename(folder) == ".git"

    if is_skipped(place):
        return
    entries_left = MAX_WALKED_ENTRIES
    for folder in Walk(place, skip=is_skipped):
        if folder.path != place and folder.holds(".git"):
            inner = _checkout_at(subject, folder.path)
            if inner:
                folder.subfolders.clear()
                yield from _work_in_repo(subject, inner, folder.path, _WHOLE_CHECKOUT)
                continue
        for path in folder.paths(folder.files):
            yield Work(path, is_new=not git_failed, doubt=problem, unlisted=git_failed)
        # Counted here, so that even a huge folder is looked at whole.
        entries_left -= folder.size()
        if entries_left < 0:
            doubt = problem or f"it holds over {MAX_WALKED_ENTRIES:,} files that git does not list"
            yield Work(place, is_new=False, is_whole=True, doubt=doubt, unlisted=True)
            return
