"""The uncommitted work at a path, through submodules and nested clones."""

import os
from bisect import bisect_left
from collections.abc import Iterator

from msgspec import Struct

from cpo_plugin.policy.values.git import earlier_steps
from cpo_plugin.policy.values.registry import Subject
from cpo_plugin.system.files import within
from cpo_plugin.system.git import Repo
from cpo_plugin.system.git_status import Scope, has_own_history, scope_of, work
from cpo_plugin.system.spelling import fold


class Work(Struct):
    """A file whose content git could not bring back."""

    path: str
    is_new: bool
    # It is the very path that was asked about, in whatever spelling.
    is_whole: bool = False
    # Why it is not certain that anything would be lost.
    doubt: str | None = None
    # Git could not be asked, so it may as well be untracked.
    unlisted: bool = False
    # It is the .git folder of a clone with commits that no remote has.
    history: bool = False


def work_at(subject: Subject) -> Iterator[Work]:
    """All at or below the subject's path. Outside a repository, every file is such work."""
    from cpo_plugin.shell.inside import files_inside

    place, access, repo = subject.place, subject.event.access, subject.repo
    if repo:
        yield from _work_in(subject, repo, place, _scope(subject, repo))
    elif access and access.recursive:
        yield from (Work(path, True) for path in files_inside(access))
    elif os.path.isfile(place):
        yield Work(place, True, is_whole=True)


def _scope(subject: Subject, repo: Repo) -> Scope:
    """All the call's paths in this checkout, so that one question to git serves them all."""
    events = subject.call.events
    key = "scope", id(events), len(events)
    if key not in repo.memo:
        written = (event.path for event in events if event.name == "file.write" and event.path)
        paths = [path for path in written if within(path, repo.root)]
        repo.memo[key] = scope_of(repo, paths) if paths else None
    shared: Scope | None = repo.memo[key]
    if shared is not None and any(within(subject.place, path) for path in shared or [repo.root]):
        return shared
    # For a read, or the files inside a folder that is read, one answer for the whole checkout.
    return scope_of(repo, [subject.place]) if len(events) <= 3 else ()


def _work_in(subject: Subject, repo: Repo, place: str, scope: Scope) -> Iterator[Work]:
    found = work(repo, scope)
    if found.problem:
        yield from _unlisted(repo, place, found.problem)
        return
    if place == repo.root and _is_inner_clone(subject, repo) and has_own_history(repo):
        yield Work(repo.git_dir, True, history=True)
    wanted = _comparable(repo, place)
    for key, path, is_new, doubt in _entries_within(_entries(subject, repo, scope), wanted):
        inner = subject.call.repos.of(path) if os.path.isdir(path) else None
        if inner and inner.root == path and not os.path.islink(path):
            yield from _work_in(subject, inner, path, ())
        else:
            yield Work(path, is_new, is_whole=key == wanted, doubt=doubt)


def _is_inner_clone(subject: Subject, repo: Repo) -> bool:
    """A submodule's or a worktree's history lies elsewhere, and outlives its folder."""
    return within(repo.git_dir, repo.root) and not within(subject.call.session.project, repo.root)


# A comparable form of the path, the path, whether it is untracked, and any doubt.
_Entry = tuple[str, str, bool, str | None]


def _entries(subject: Subject, repo: Repo, scope: Scope) -> list[_Entry]:
    """Sorted, so that each of many targets finds its own by bisection."""
    from cpo_plugin.shell.git.ledger import Ledger

    steps = earlier_steps(subject)
    key = "entries", scope, tuple(map(id, steps))
    if key not in repo.memo:
        found = work(repo, scope)
        pending = Ledger(repo, steps, found.changes).pending
        facts: dict[str, tuple[bool, str | None]] = dict.fromkeys(found.submodules, (False, None))
        for path, change in pending.items():
            facts[path.rstrip("/")] = change.untracked, change.doubt
        repo.memo[key] = sorted((_comparable(repo, path), path, *facts[path]) for path in facts)
    entries: list[_Entry] = repo.memo[key]
    return entries


def _entries_within(entries: list[_Entry], folder: str) -> list[_Entry]:
    def between(low: str, high: str) -> list[_Entry]:
        return entries[bisect_left(entries, (low,)) : bisect_left(entries, (high,))]

    # "0" is the character after "/".
    stem = folder.rstrip("/")
    found = between(folder, folder + "\0") + between(stem + "/", stem + "0")
    # Tracked files first, as git lists them.
    return sorted(found, key=lambda entry: entry[2])


def _comparable(repo: Repo, path: str) -> str:
    """The index may spell a name otherwise than the disk does."""
    return fold(path) if repo.ignores_case else path


def _unlisted(repo: Repo, place: str, problem: str) -> Iterator[Work]:
    """Any file may hold work, unless git can still say that it is ignored."""
    if repo.ask("check-ignore", "--no-index", "--", place):
        return
    if not os.path.isdir(place) or os.path.islink(place):
        yield Work(place, False, is_whole=True, doubt=problem, unlisted=True)
        return
    for folder, subfolders, names in os.walk(place):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        for name in names:
            yield Work(os.path.join(folder, name), False, doubt=problem, unlisted=True)
