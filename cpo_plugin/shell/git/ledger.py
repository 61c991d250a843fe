"""The uncommitted work of a repository, after the git commands seen so far."""

import os
from collections.abc import Iterable

from cpo_plugin.shell.model import GitStep
from cpo_plugin.shell.patterns import is_wild, matches
from cpo_plugin.system.files import within
from cpo_plugin.system.git import Repo
from cpo_plugin.system.git_status import Change


def covers(paths: list[str], path: str) -> bool:
    """Whether git's pathspecs, made absolute, take in `path`. `!` marks an exclusion."""

    def hit(spec: str) -> bool:
        return within(path, spec) or (is_wild(spec) and matches(spec, path))

    wanted = [spec for spec in paths if spec[0] != "!"]
    excluded = any(hit(spec[1:]) for spec in paths if spec[0] == "!")
    return not excluded and (not wanted or any(map(hit, wanted)))


class Ledger:
    """Changes are keyed by absolute path."""

    def __init__(self, repo: Repo, steps: Iterable[GitStep], changes: list[Change]) -> None:
        self.pending = {os.path.join(repo.root, change.path): change for change in changes}
        self.committed: list[Change] = []
        self.stashes: list[dict[str, Change]] = []
        for step in steps:
            if step.root == repo.root:
                self._apply(step)

    def _apply(self, step: GitStep) -> None:
        if step.action == "unstash":
            self.pending |= self.stashes.pop() if self.stashes else {}
            return
        stashed = {}
        for path, change in list(self.pending.items()):
            if change.hidden or (change.untracked and not step.untracked):
                continue
            if not covers(step.paths, path):
                continue
            if step.action == "stage":
                letter = change.index if change.index not in " ?" else change.worktree
                self.pending[path] = Change(change.path, letter.replace("?", "A"), " ")
            elif step.action == "unstage" and change.index != " ":
                index, worktree = ("?", "?") if change.index == "A" else (" ", "M")
                self.pending[path] = Change(change.path, index, worktree)
            elif step.action == "stash":
                stashed[path] = self.pending.pop(path)
            elif step.action == "commit" and change.index != " ":
                self.committed.append(self.pending.pop(path))
                if change.worktree != " ":
                    self.pending[path] = Change(change.path, " ", change.worktree)
        if stashed:
            self.stashes.append(stashed)
