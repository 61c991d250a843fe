"""`path.keepCommand`: how to set work aside, in the state that its repository is in."""

import os
import shlex
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from cpo_plugin.events.call import Call
from cpo_plugin.git.repo import Repo
from cpo_plugin.git.status import work
from cpo_plugin.language.values.path_work import work_at_stake
from cpo_plugin.language.values.registry import ASKS_GIT, PlannedCheckpoint, Subject, value
from cpo_plugin.paths.pure import common_folder, join, relative, within

# Past this many files, the folder that holds them all is stashed.
_MAX_NAMED = 10
# A stash would make git forget what these say that it is in the middle of.
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")


@value("path.keepCommand", ASKS_GIT)
def keep_command(subject: Subject) -> str:
    """Shell text that sets aside the `path.atStake` of all that the call deletes or overwrites. It
    stashes where git can, and else renames."""
    return _keep_command(subject.call, subject.checkpoint())


@lru_cache(1)
def _keep_command(call: Call, checkpoint: PlannedCheckpoint | None) -> str:
    to_stash: dict[Repo, list[str]] = {}
    to_rename = []
    for subject in _discards(call, checkpoint):
        by_git = subject.get("data.via") == "git"
        for found in islice(work_at_stake(subject, sessions_too=by_git), _MAX_NAMED + 1):
            repo = call.repos.of(found.path)
            if repo and not within(repo.git_dir, subject.place) and _can_stash(repo, found.path):
                to_stash.setdefault(repo, []).append(found.path)
            else:
                to_rename.append(subject.place)

    commands = [_stash(call, repo, paths) for repo, paths in to_stash.items()]
    commands += [_rename(call, path) for path in dict.fromkeys(to_rename)]
    return " && ".join(shlex.join(command) for command in commands[:_MAX_NAMED])


def _discards(call: Call, checkpoint: PlannedCheckpoint | None) -> Iterator[Subject]:
    """Yield a subject for each event in which the call deletes or overwrites something."""
    for event in call.events:
        is_move = event.access is not None and event.access.moved_to is not None
        if getattr(event.data, "operation", None) in ("overwrite", "delete") and not is_move:
            yield Subject(call, event, event.command, checkpoint=lambda: checkpoint)


def _can_stash(repo: Repo, path: str) -> bool:
    """Whether `git stash` would work now, and would take this file."""
    if repo.head is None or any(os.path.exists(join(repo.git_dir, it)) for it in _UNFINISHED):
        return False
    for change in work(repo, untracked=False).changes:
        is_hidden = change.hidden is not None and join(repo.root, change.path) == path
        # In the second column, `A` is a file added with `--intent-to-add`, or a conflict.
        if is_hidden or "U" in (change.index, change.worktree) or change.worktree == "A":
            return False
    return True


def _stash(call: Call, repo: Repo, paths: list[str]) -> list[str]:
    folder = call.working_folder
    git = ["git"]
    if call.repos.of(folder) is not repo:
        folder = repo.root
        git += ["-C", relative(folder, call.working_folder)]
    if len(paths) > _MAX_NAMED:
        paths = [common_folder(paths)]
    names = dict.fromkeys(relative(path, folder) for path in paths)
    return [*git, "stash", "push", "-u", "--", *names]


def _rename(call: Call, path: str) -> list[str]:
    name = relative(path, call.working_folder)
    new_name = f"{name}.kept"
    while os.path.lexists(join(call.working_folder, new_name)):
        new_name += "_"
    return ["mv", "--", name, new_name]
