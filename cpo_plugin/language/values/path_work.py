"""`path.*` values about what git knows of a path, and what would be lost with it."""

import os
from collections.abc import Iterator
from itertools import islice

from cpo_plugin.git import index
from cpo_plugin.git.repo import Repo
from cpo_plugin.language.values.git_history import base_ref
from cpo_plugin.language.values.git_work import Work, is_deletion, work_at
from cpo_plugin.language.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.language.values.spare import is_spare
from cpo_plugin.paths.pure import join
from cpo_plugin.shell.model import Access, Reach
from cpo_plugin.system.file_kinds import is_leftover

_MAX_LISTED = 20


@value("path.tracked", ASKS_GIT)
def tracked(subject: Subject, repo: Repo) -> bool:
    """Whether git tracks it, or anything in it."""
    is_tracked = index.tracks(repo, subject.place)
    if is_tracked is None:
        # The last commit can stand in for an index that can't be read.
        return _is_in_commit(repo, "HEAD", subject.place)
    return is_tracked


@value("path.onDefaultBranch", ASKS_GIT)
def on_default_branch(subject: Subject, repo: Repo) -> bool:
    """Whether the default branch has it: the remote's, if there is one."""
    base = base_ref(subject, repo)
    if base is None:
        return False
    return _is_in_commit(repo, base, subject.place)


@value("path.ignored", ASKS_GIT)
def ignored(subject: Subject, repo: Repo) -> bool:
    """Whether git ignores it."""
    # Asked in two steps, since git's own single step needs a readable index.
    return index.matches_ignore_rule(repo, subject.place) and not subject.get("path.tracked")


@value("path.dirty", ASKS_GIT)
def dirty(subject: Subject, repo: Repo) -> bool:
    """Whether it, or anything in it, is staged, modified or untracked. True if git can't tell."""
    return any(not work.history for work in work_at(subject))


@value("path.uncommitted", ASKS_GIT)
def uncommitted(subject: Subject) -> list[str]:
    """The files here that the event reaches and whose content git could not bring back, from the
    project's root. Ignored files, logs and build leftovers don't count."""
    certain = (work for work in work_at_risk(subject) if not work.doubt)
    return _first_names(subject, certain)


@value("path.atStake", ASKS_GIT)
def at_stake(subject: Subject) -> list[str]:
    """`path.uncommitted` without what a recent commit holds, and without what the agent wrote since
    the user's last prompt, if the call's checkpoint will keep that."""
    return _first_names(subject, work_at_stake(subject, sessions_too=True))


@value("path.usersWork", ASKS_GIT)
def users_work(subject: Subject) -> list[str]:
    """`path.atStake` without the files that were written during this session. For a deletion,
    only untracked files are left out on that ground."""
    return _first_names(subject, work_at_stake(subject, sessions_too=False))


def work_at_stake(subject: Subject, sessions_too: bool) -> Iterator[Work]:
    """Yield the work that the event would surely destroy, and that can't be spared."""
    certain: Iterator[Work] = (work for work in work_at_risk(subject) if not work.doubt)
    if not sessions_too:
        certain = _without_sessions_own(subject, certain)
    return (work for work in certain if not is_spare(subject, work.path))


@value("path.unchecked", ASKS_GIT)
def unchecked(subject: Subject) -> str | None:
    """Why git can't tell whether files here that the event reaches hold uncommitted work. Null if
    it can, or if they are only leftovers, ignored files or this session's scratch files."""
    doubtful: Iterator[Work] = (work for work in work_at_risk(subject) if work.doubt)
    if getattr(subject.event.data, "via", None) != "git":
        doubtful = _without_sessions_own(subject, doubtful)
    return next((work.doubt for work in doubtful), None)


def _is_in_commit(repo: Repo, commit: str, path: str) -> bool:
    return bool(repo.ask("ls-tree", commit, "--", index.literal(path)))


def _first_names(subject: Subject, found: Iterator[Work]) -> list[str]:
    """Name the first few files, from the project's root where they lie in it."""
    return [subject.call.relative(work.path) or work.path for work in islice(found, _MAX_LISTED)]


def work_at_risk(subject: Subject) -> Iterator[Work]:
    """Yield the uncommitted work that the event reaches, without leftovers."""
    place = subject.place
    access = subject.event.access
    if not os.path.lexists(place):
        return
    if access and (access.expendable or access.unknown):
        return
    call = subject.call
    project = call.outer_root(place) or call.added_root(place) or call.session.project
    repo = subject.repo
    for work in work_at(subject):
        if not os.path.lexists(work.path):
            continue
        # A clone's history is a leftover if the whole clone lies in a leftover of the project.
        root = repo.root if repo and not work.history else project
        may_be_untracked = work.is_new or work.unlisted
        if may_be_untracked and is_leftover(work.path, root):
            continue
        if access is None or work.is_whole or _reaches_inside(access, work):
            yield work


def _reaches_inside(access: Access, work: Work) -> bool:
    """Whether an access to a folder gets to this file in it."""
    # Imported late: it is slow to load, and most calls touch no folder.
    from cpo_plugin.shell.tree_walk import reaches, would_show

    if not access.recursive or not reaches(access, work.path):
        return False
    reach = access.reach or Reach()
    if work.is_new and not reach.untracked:
        return False
    return reach.containing is None or would_show(access, work.path)


def _without_sessions_own(subject: Subject, found: Iterator[Work]) -> Iterator[Work]:
    """Leave out what was written during this session. A deletion of a tracked file stays in."""
    for work in found:
        start = subject.call.started_at
        deletes_tracked_file = is_deletion(subject) and not work.is_new
        if start is None or deletes_tracked_file or _written_at(work) < start:
            yield work


def _written_at(work: Work) -> float:
    if work.history:
        # Any git command may touch a .git folder, but this file dates from when it was made.
        description = join(work.path, "description")
        if os.path.exists(description):
            return os.lstat(description).st_mtime
    return os.lstat(work.path).st_mtime
