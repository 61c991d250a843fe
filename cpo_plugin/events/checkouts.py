"""What git can tell of the files that were clean before a command and have changed since."""

import os
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from cpo_plugin.system import files
from cpo_plugin.system.git import Repo, Repos
from cpo_plugin.system.git_status import status
from cpo_plugin.system.spelling import real_path

_OWN_COMMIT = rb"(?m)^(\w+) (\w+) [^\t\n]*\tcommit(?: \((?:amend|initial)\))?:"


class Mark(Struct, array_like=True):
    """Where a checkout's history stood."""

    head: str | None
    reflog_size: int


def involved(repos: Repos, folders: Iterable[str | None]) -> list[Repo]:
    """The checkouts that hold these folders, and their submodules."""
    found = {repo.root: repo for repo in map(repos.of, folders) if repo}
    waiting = list(found.values())
    while waiting:
        root = waiting.pop().root
        declared = files.read_text(f"{root}/.gitmodules") or ""
        for name in re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", declared):
            inner = repos.of(real_path(os.path.join(root, name.strip('"'))))
            if inner and inner.root not in found:
                waiting.append(found.setdefault(inner.root, inner))
    return list(found.values())


def nested(repos: Repos, outer: list[Repo]) -> list[Repo]:
    """Git lists a repository inside another as one untracked folder."""
    folders = (
        f"{repo.root}/{c.path[:-1]}"
        for repo in outer
        for c in status(repo).changes
        if c.path[-1] == "/"
    )
    return [repo for repo in map(repos.of, folders) if repo]


def mark(repo: Repo) -> Mark:
    log = _reflog(repo)
    return Mark(repo.head, os.path.getsize(log) if os.path.isfile(log) else 0)


def changed_since(repo: Repo, mark: Mark) -> dict[str, str | None]:
    """Each file that is dirty now or was committed since, and a commit that has its old text
    (None if it is new). What a checkout, a pull or a rebase brought in is no one's writing."""
    found: dict[str, str | None] = {}
    for old, new in _own_commits(repo, mark):
        span = (old, new) if old else ("--root", "--no-commit-id", new)
        listing = repo.ask("diff-tree", "-r", "-z", "--name-status", "--no-renames", *span) or ""
        fields = listing.split("\0")
        for letter, name in zip(fields[::2], fields[1::2], strict=False):
            found.setdefault(name, None if letter == "A" else old)
    for change in status(repo).changes:
        is_new = change.index in "?A" or change.worktree == "A"
        found.setdefault(change.path, None if is_new else repo.head)
    return found


def blob(repo: Repo, commit: str | None, name: str) -> bytes | None:
    size = repo.ask("cat-file", "-s", f"{commit}:{name}") if commit else None
    small = size is not None and int(size) <= files.MAX_FILE_BYTES
    return repo.ask_bytes("cat-file", "blob", f"{commit}:{name}") if small else None


def _reflog(repo: Repo) -> str:
    return f"{repo.git_dir}/logs/HEAD"


def _own_commits(repo: Repo, mark: Mark) -> Iterator[tuple[str | None, str]]:
    """Without a reflog, all that HEAD has gained counts."""
    if not os.path.isfile(_reflog(repo)):
        if repo.head and repo.head != mark.head:
            yield mark.head, repo.head
        return
    with open(_reflog(repo), "rb") as log:
        log.seek(mark.reflog_size)
        for old, new in re.findall(_OWN_COMMIT, log.read()):
            yield old.decode() if old.strip(b"0") else None, new.decode()
