"""`path.*` values about what git knows of a path, and what would be lost with it."""

import os
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from cpo_plugin.policy.values.git import base_ref
from cpo_plugin.policy.values.git_work import Work, is_leftover, work_at
from cpo_plugin.policy.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.shell.model import Reach

_MAX_LISTED = 20


@value("path.tracked", ASKS_GIT)
def tracked(subject: Subject) -> bool:
    """Whether git tracks it, or anything in it."""
    repo, spec = subject.repo, f":(literal){subject.place}"
    if repo is None:
        return False
    listed = repo.ask("ls-files", "-z", "--", spec)
    if listed is None:  # the last commit can stand in for an index that can't be read
        listed = repo.ask("ls-tree", "HEAD", "--", spec)
    return bool(listed)


@value("path.onDefaultBranch", ASKS_GIT)
def on_default_branch(subject: Subject) -> bool:
    """Whether the default branch has it: the remote's, if there is one."""
    repo = subject.repo
    base = base_ref(subject, repo) if repo else None
    return bool(repo and base and repo.ask("ls-tree", base, "--", f":(literal){subject.place}"))


@value("path.ignored", ASKS_GIT)
def ignored(subject: Subject) -> bool:
    """Whether git ignores it."""
    repo = subject.repo
    # Asked in two steps, since git's own single step needs a readable index.
    matched = repo and repo.ask("check-ignore", "--no-index", "--", subject.place)
    return bool(matched) and not subject.get("path.tracked")


@value("path.dirty", ASKS_GIT)
def dirty(subject: Subject) -> bool:
    """Whether it, or anything in it, is staged, modified or untracked. True if git can't tell."""
    return subject.repo is not None and any(not work.history for work in work_at(subject))


@value("path.uncommitted", ASKS_GIT)
def uncommitted(subject: Subject) -> list[str]:
    """The files here that the event reaches and whose content git could not bring back, from the
    project's root. Ignored files, logs and build leftovers don't count."""
    return _names(subject, (work for work in _at_stake(subject) if not work.doubt))


@value("path.usersWork", ASKS_GIT)
def users_work(subject: Subject) -> list[str]:
    """`path.uncommitted` without the files that were written during this session. For a deletion,
    only untracked files are left out on that ground."""
    certain = (work for work in _at_stake(subject) if not work.doubt)
    return _names(subject, _users_only(subject, certain))


@value("path.unchecked", ASKS_GIT)
def unchecked(subject: Subject) -> str | None:
    """Why git can't tell whether files here that the event reaches hold uncommitted work. Null if
    it can, or if they are only leftovers, ignored files or this session's scratch files."""
    doubtful: Iterator[Work] = (work for work in _at_stake(subject) if work.doubt)
    if getattr(subject.event.data, "via", None) != "git":
        doubtful = _users_only(subject, doubtful)
    return next((work.doubt for work in doubtful), None)


def _names(subject: Subject, found: Iterator[Work]) -> list[str]:
    return [subject.call.relative(work.path) or work.path for work in islice(found, _MAX_LISTED)]


def _users_only(subject: Subject, found: Iterator[Work]) -> Iterator[Work]:
    deletes = getattr(subject.event.data, "operation", None) == "delete"
    session_start = cache(partial(_session_start, subject.call.session.transcript_path))
    for work in found:
        start = session_start()
        if start is None or (deletes and not work.is_new) or _written_at(work) < start:
            yield work


def _written_at(work: Work) -> float:
    # Any git command may touch a .git folder, but this file dates from when it was made.
    first = os.path.join(work.path, "description")
    return os.lstat(first if work.history and os.path.exists(first) else work.path).st_mtime


def _at_stake(subject: Subject) -> Iterator[Work]:
    from cpo_plugin.shell.tree_walk import reaches, would_show

    place, access = subject.place, subject.event.access
    if not os.path.lexists(place) or (access and (access.expendable or access.unknown)):
        return
    call = subject.call
    project = call.outer_root(place) or call.added_root(place) or call.session.project
    root = subject.repo.root if subject.repo else project
    for work in work_at(subject):
        path = work.path
        if not os.path.lexists(path):
            continue
        if (work.is_new or work.unlisted) and is_leftover(path, project if work.history else root):
            continue
        if access is None or work.is_whole:
            yield work
        elif access.recursive and reaches(access, path):
            reach = access.reach or Reach()
            spared = work.is_new and not reach.untracked
            if not spared and (reach.containing is None or would_show(access, path)):
                yield work


def _session_start(transcript: str | None) -> float | None:
    from datetime import datetime

    if not transcript or not os.path.isfile(transcript):
        return None
    try:
        with open(transcript, "rb") as file:
            stamp = re.search(rb'"timestamp":\s*"([^"]+)"', file.read(2**16))
        return datetime.fromisoformat(stamp[1].decode()).timestamp() if stamp else None
    except (OSError, ValueError):
        return None
