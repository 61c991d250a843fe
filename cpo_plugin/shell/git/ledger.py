"""The uncommitted work of a repository, after the git commands seen so far."""

import os

from msgspec import Struct

from cpo_plugin.shell.patterns import is_wild, matches
from cpo_plugin.shell.scope import Analysis
from cpo_plugin.system.files import within
from cpo_plugin.system.git import Change, Repo


class Step(Struct):
    """A command that stages work, or puts it where it can't be lost. Replayed only on demand."""

    repo: Repo
    action: str
    # Absolute paths or patterns. With none, the whole tree.
    paths: list[str] = []
    untracked: bool = False


def covers(paths: list[str], path: str) -> bool:
    """Whether git's pathspecs, made absolute, take in `path`. `!` marks an exclusion."""

    def hit(spec: str) -> bool:
        return within(path, spec) or (is_wild(spec) and matches(spec, path))

    wanted = [spec for spec in paths if spec[0] != "!"]
    excluded = any(hit(spec[1:]) for spec in paths if spec[0] == "!")
    return not excluded and (not wanted or any(map(hit, wanted)))


def pending(analysis: Analysis, repo: Repo) -> dict[str, Change]:
    """By absolute path: the changes that are neither committed nor stashed by now."""
    changes = {os.path.join(repo.root, change.path): change for change in repo.changes}
    stashed: dict[str, Change] = {}
    for step in analysis.git_steps:
        if step.repo is not repo:
            continue
        if step.action == "unstash":
            changes, stashed = changes | stashed, {}
        for path, change in list(changes.items()):
            if not covers(step.paths, path) or (change.untracked and not step.untracked):
                continue
            if step.action == "stage":
                changes[path] = Change(change.path, "A" if change.untracked else "M", " ")
            elif step.action == "unstage" and change.index != " ":
                letters = "??" if change.index == "A" else " M"
                changes[path] = Change(change.path, letters[0], letters[1])
            elif step.action == "stash":
                stashed[path] = changes.pop(path)
            elif step.action == "commit" and change.worktree == " ":
                del changes[path]
    return changes


def is_secured(analysis: Analysis, path: str) -> bool:
    """Whether `path` had uncommitted work, all of which is committed or stashed by now."""
    repo = analysis.repos.of(path)
    if repo is None or within(repo.git_dir, path) or within(path, repo.git_dir):
        return False
    had = any(within(os.path.join(repo.root, change.path), path) for change in repo.changes)
    return had and not any(within(left, path) for left in pending(analysis, repo))
