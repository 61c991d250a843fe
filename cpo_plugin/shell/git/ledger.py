"""The uncommitted work of a repository, after the git commands seen so far."""

import os
from collections.abc import Iterable

from cpo_plugin.git import index
from cpo_plugin.git.repo import Repo
from cpo_plugin.git.status import StatusEntry
from cpo_plugin.paths.pure import below, join, within
from cpo_plugin.shell.model import Access, GitStep
from cpo_plugin.shell.patterns import is_wild, matches
from cpo_plugin.shell.tree_walk import files_inside

# Stands before an absolute pathspec that leaves files out.
EXCLUDED = "!"


def covers(paths: list[str], path: str) -> bool:
    """Whether these absolute pathspecs take in `path`. With none to include, all paths are in."""
    included = []
    for spec in paths:
        if not spec.startswith(EXCLUDED):
            included.append(spec)
        elif _fits(spec.removeprefix(EXCLUDED), path):
            return False
    return not included or any(_fits(spec, path) for spec in included)


def _fits(spec: str, path: str) -> bool:
    if within(path, spec):
        return True
    return is_wild(spec) and matches(spec, path)


class Ledger:
    """Plays a text's writes and git steps over the changes that git reports now.

    A change has the two letters of `git status --short`: one for the index, one for the work tree.
    """

    def __init__(
        self, repo: Repo, steps: Iterable[Access | GitStep], changes: list[StatusEntry]
    ) -> None:
        self._repo = repo
        # What is still uncommitted, by absolute path.
        self.pending = {join(repo.root, change.path): change for change in changes}
        self.committed: list[StatusEntry] = []
        self.stashes: list[dict[str, StatusEntry]] = []
        for step in steps:
            if isinstance(step, Access):
                self._write(step)
            elif step.root == repo.root:
                self._apply(step)

    def _write(self, write: Access) -> None:
        """Count a write of one file, or a deletion. `git rm` and `git mv` stage theirs."""
        command = write.command
        is_by_git = command is not None and write.via == "git"
        if command and is_by_git and command.words[:1] not in (["rm"], ["mv"]):
            return  # it brings back what git has, which is no new work
        if not within(write.path, self._repo.root) or within(write.path, self._repo.git_dir):
            return
        paths = []
        if write.operation == "delete":
            paths = self._delete(write)
            paths += self._move_folder(write, paths)
        elif write.via != "mkdir":
            paths = self._change(write.path)
        if is_by_git:
            self._stage({path: self.pending[path] for path in paths if path in self.pending})

    def _change(self, path: str) -> list[str]:
        name = below(path, self._repo.root)
        known = self.pending.get(path)
        if os.path.isdir(path) or (known and known.untracked):
            return []
        if known or index.tracks(self._repo, path):
            self.pending[path] = StatusEntry(name, known.index if known else " ", "M")
        elif not index.ignored_among(self._repo, [path]):
            self.pending[path] = StatusEntry(name, "?", "?")
        return [path]

    def _move_folder(self, deletion: Access, files: list[str]) -> list[str]:
        """Put a moved folder's files in the place of its new name."""
        destination = deletion.moved_to
        if not destination or not os.path.isdir(deletion.path):
            return []
        if not within(destination, self._repo.root):
            return []
        self.pending.pop(destination, None)
        moved = [join(destination, below(path, deletion.path)) for path in files]
        # Asking git about each file of a large folder would take too long.
        ignored = set(index.ignored_among(self._repo, moved))
        for path in moved:
            if path not in ignored:
                self.pending[path] = StatusEntry(below(path, self._repo.root), "?", "?")
        return moved

    def _delete(self, write: Access) -> list[str]:
        paths = list(files_inside(write)) if os.path.isdir(write.path) else [write.path]
        tracked = set(self._repo.ask_list("ls-files", "-z", "--", index.literal(write.path)))
        for path in paths:
            name = below(path, self._repo.root)
            self.pending.pop(path, None)
            if name in tracked:
                self.pending[path] = StatusEntry(name, " ", "D")
        return paths

    def _apply(self, step: GitStep) -> None:
        match step.action:
            case "stage":
                self._stage(self._reached_by(step))
            case "unstage":
                self._unstage(self._reached_by(step))
            case "untrack":
                for path, change in self._reached_by(step).items():
                    self.pending[path] = StatusEntry(change.path, "?", "?")
            case "commit":
                self._commit(self._reached_by(step))
            case "stash":
                self._stash(self._reached_by(step))
            case "unstash" if self.stashes:
                self.pending.update(self.stashes.pop())
            case "unstash" if "pop" in step.command.words:
                self._pop_earlier_stash(step)

    def _pop_earlier_stash(self, step: GitStep) -> None:
        """Add the files of a stash from before the text, which is gone afterwards."""
        stash = "".join(step.command.words[2:3]) or "0"
        if stash.isdigit():
            stash = f"stash@{{{stash}}}"
        flags = ("-r", "-z", "--name-only", "--end-of-options")
        for name in self._repo.ask_list("diff-tree", *flags, f"{stash}^", stash, "--"):
            self.pending.setdefault(join(self._repo.root, name), StatusEntry(name, " ", "M"))

    def _reached_by(self, step: GitStep) -> dict[str, StatusEntry]:
        """Select the pending changes that a step acts on."""
        reached = {}
        for path, change in self.pending.items():
            if change.hidden:
                continue
            if change.untracked and not step.untracked:
                continue
            if covers(step.paths, path):
                reached[path] = change
        return reached

    def _stage(self, changes: dict[str, StatusEntry]) -> None:
        for path, change in changes.items():
            letter = change.worktree if change.index in " ?" else change.index
            self.pending[path] = StatusEntry(change.path, letter.replace("?", "A"), " ")

    def _unstage(self, changes: dict[str, StatusEntry]) -> None:
        for path, change in changes.items():
            if change.index == "A":
                self.pending[path] = StatusEntry(change.path, "?", "?")
            elif change.index != " ":
                self.pending[path] = StatusEntry(change.path, " ", "M")

    def _commit(self, changes: dict[str, StatusEntry]) -> None:
        for path, change in changes.items():
            if change.index == " ":
                continue
            self.committed.append(self.pending.pop(path))
            if change.worktree != " ":
                self.pending[path] = StatusEntry(change.path, " ", change.worktree)

    def _stash(self, changes: dict[str, StatusEntry]) -> None:
        for path in changes:
            del self.pending[path]
        if changes:
            self.stashes.append(changes)
