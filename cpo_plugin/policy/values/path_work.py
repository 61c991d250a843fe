"""`path.*` values about what git knows of a path, and what would be lost with it."""

import os
import re
from collections.abc import Iterator

from cpo_plugin.policy.values.git import base_ref, ledger
from cpo_plugin.policy.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.shell.model import Reach
from cpo_plugin.system.files import within

# Leftovers that are no one's work, even where a .gitignore forgets them.
_LEFTOVERS = (
    r"(?:^|/)(?:node_modules|__pycache__|\.venv|venv|\.tox|\.nox|\.\w+_cache|\.cache|[^/]+\.egg-info"
    r"|build|dist|target|out|coverage|htmlcov|\.next|\.nuxt|\.turbo|\.gradle|\.terraform|tmp)/"
    r"|(?:\.(?:py[co]|o|class|log|tmp|bak|orig|rej|swp|pid|out|tsbuildinfo|DS_Store|coverage)|~)$"
)
_MAX_LISTED = 20


@value("path.tracked", ASKS_GIT)
def tracked(subject: Subject) -> bool:
    """Whether git tracks it, or anything in it."""
    repo = subject.repo
    return bool(repo and repo.ask("ls-files", "-z", "--", f":(literal){subject.place}"))


@value("path.onDefaultBranch", ASKS_GIT)
def on_default_branch(subject: Subject) -> bool:
    """Whether the default branch has it: the remote's, if there is one."""
    repo = subject.repo
    base = base_ref(subject, repo) if repo else None
    return bool(repo and base and repo.ask("ls-tree", base, "--", f":(literal){subject.place}"))


@value("path.ignored", ASKS_GIT)
def ignored(subject: Subject) -> bool:
    """Whether git ignores it."""
    return bool(subject.repo and subject.repo.ask("check-ignore", "--", subject.place))


@value("path.dirty", ASKS_GIT)
def dirty(subject: Subject) -> bool:
    """Whether it, or anything in it, is staged, modified or untracked."""
    repo = subject.repo
    return bool(repo) and any(within(path, subject.place) for path, _ in _changes(subject))


@value("path.uncommitted", ASKS_GIT)
def uncommitted(subject: Subject) -> list[str]:
    """The files here that the event reaches and whose content git could not bring back, from the
    project's root. Ignored files, logs and build leftovers don't count."""
    return _names(subject, (path for path, _ in _at_stake(subject)))


@value("path.usersWork", ASKS_GIT)
def users_work(subject: Subject) -> list[str]:
    """`path.uncommitted` without the files that were written during this session. For a deletion,
    only untracked files are left out on that ground."""
    deletes = getattr(subject.event.data, "operation", None) == "delete"
    found = list(_at_stake(subject))
    start = _session_start(subject.call.session.transcript_path) if found else None
    kept = (
        path
        for path, is_new in found
        if start is None or (deletes and not is_new) or os.lstat(path).st_mtime < start
    )
    return _names(subject, kept)


def _names(subject: Subject, paths: Iterator[str]) -> list[str]:
    listed = zip(paths, range(_MAX_LISTED), strict=False)
    return [subject.call.relative(path) or path for path, _ in listed]


def _changes(subject: Subject) -> list[tuple[str, bool]]:
    """Each changed file, and whether it is untracked."""
    pending = ledger(subject, subject.repo).pending if subject.repo else {}
    return [(path.rstrip("/"), change.untracked) for path, change in pending.items()]


def _at_stake(subject: Subject) -> Iterator[tuple[str, bool]]:
    from cpo_plugin.shell.inside import files_inside, reaches, would_show

    place, access, repo = subject.place, subject.event.access, subject.repo
    if not os.path.lexists(place) or (access and (access.expendable or access.unknown)):
        return
    if repo:
        candidates = _changes(subject)
    elif access and access.recursive:
        candidates = [(path, True) for path in files_inside(access)]
    else:
        candidates = [(place, True)] if os.path.isfile(place) else []
    root = repo.root if repo else subject.call.session.project
    for path, is_new in candidates:
        if not within(path, place) or not os.path.lexists(path):
            continue
        if is_new and (os.path.islink(path) or re.search(_LEFTOVERS, path.removeprefix(root))):
            continue
        if access is None or path == place:
            yield path, is_new
        elif access.recursive and reaches(access, path):
            reach = access.reach or Reach()
            spared = is_new and not reach.untracked
            if not spared and (reach.containing is None or would_show(access, path)):
                yield path, is_new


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
