"""The uncommitted work at a path, through submodules and nested clones."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator

from msgspec import Struct

from cpo_plugin.policy.values.git import earlier_steps
from cpo_plugin.policy.values.registry import Subject
from cpo_plugin.system.files import within
from cpo_plugin.system.git import Repo
from cpo_plugin.system.git_status import Scope, has_own_history, scope_of, work
from cpo_plugin.system.spelling import fold

# Leftovers that are no one's work, even where a .gitignore forgets them.
_LEFTOVERS = (
    r"(?:^|/)(?:node_modules|__pycache__|\.venv|venv|\.tox|\.nox|\.\w+_cache|\.cache|[^/]+\.egg-info"
    r"|build|dist|target|out|coverage|htmlcov|\.next|\.nuxt|\.turbo|\.gradle|\.terraform|tmp)/"
    r"|(?:\.(?:py[co]|o|class|log|tmp|bak|orig|rej|swp|pid|out|tsbuildinfo|DS_Store|coverage)|~)$"
)
# How far below a deleted folder to look for clones that git ignores.
_CLONE_DEPTH = 3
# Where git lists nothing, what lies past this many files and folders is unknown.
MAX_WALKED_ENTRIES = 20_000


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
    place, access, repo = subject.place, subject.event.access, subject.repo
    if repo:
        yield from _work_in(subject, repo, place, _scope(subject, repo))
    elif access and access.recursive and not access.unknown:
        yield from _walk(subject, place, os.path.dirname(place), None)
    elif os.path.isfile(place):
        yield Work(place, True, is_whole=True)


def is_leftover(path: str, root: str) -> bool:
    if os.path.islink(path):
        return True
    name = path.removeprefix(root) + "/" * os.path.isdir(path)
    return re.search(_LEFTOVERS, name) is not None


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
        yield from _unlisted(subject, repo, place, found.problem)
        return
    if place == repo.root and _is_inner_clone(subject, repo) and has_own_history(repo):
        yield Work(repo.git_dir, True, history=True)
    wanted = _comparable(repo, place)
    entries = _entries_within(_entries(subject, repo, scope), wanted)
    if getattr(subject.event.data, "operation", None) == "delete":
        listed = {entry[1] for entry in entries}
        clones = _clones_below(place, repo.root, _CLONE_DEPTH)
        entries += [(path, path, True, None) for path in clones if path not in listed]
    for key, path, is_new, doubt in entries:
        inner = subject.call.repos.of(path) if os.path.isdir(path) else None
        if inner and inner.root == path and not os.path.islink(path):
            yield from _work_in(subject, inner, path, ())
        else:
            yield Work(path, is_new, is_whole=key == wanted, doubt=doubt)


def _clones_below(folder: str, root: str, depth: int) -> Iterator[str]:
    """Git does not list a clone in an ignored folder, yet its work is as real."""
    if depth == 0 or is_leftover(folder, root):
        return
    _, subfolders, _ = next(os.walk(folder), ("", [], []))
    for name in subfolders:
        path = os.path.join(folder, name)
        if name == ".git" or is_leftover(path, root):
            continue
        if os.path.exists(os.path.join(path, ".git")):
            yield path
        else:
            yield from _clones_below(path, root, depth - 1)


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
        # No stash or commit saves what is in a nested clone, which git lists as a folder.
        for change in found.changes:
            if change.path.endswith("/"):
                pending[os.path.join(repo.root, change.path)] = change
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


def _unlisted(subject: Subject, repo: Repo, place: str, problem: str) -> Iterator[Work]:
    """Any file may hold work, unless git can still say that it is ignored."""
    if repo.ask("check-ignore", "--no-index", "--", place):
        return
    if not os.path.isdir(place) or os.path.islink(place):
        yield Work(place, False, is_whole=True, doubt=problem, unlisted=True)
        return
    yield from _walk(subject, place, repo.root, problem)


def _walk(subject: Subject, place: str, root: str, problem: str | None) -> Iterator[Work]:
    """Every file in a folder that git does not list, and the work in the clones below it."""
    entries_left = MAX_WALKED_ENTRIES
    for folder, subfolders, names in os.walk(place):
        if is_leftover(folder, root) or os.path.basename(folder) == ".git":
            subfolders.clear()
            continue
        inner = subject.call.repos.of(folder) if ".git" in subfolders + names else None
        if inner and inner.root == folder and folder != place:
            subfolders.clear()
            yield from _work_in(subject, inner, folder, ())
            continue
        for name in sorted(names):
            path = os.path.join(folder, name)
            yield Work(path, problem is None, doubt=problem, unlisted=problem is not None)
        entries_left -= len(subfolders) + len(names)
        if entries_left < 0:
            doubt = f"it holds over {MAX_WALKED_ENTRIES:,} files that git does not list"
            yield Work(place, False, is_whole=True, doubt=problem or doubt, unlisted=True)
            return
