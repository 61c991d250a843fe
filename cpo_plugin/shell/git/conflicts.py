"""Finds the conflicts that somebody has resolved by hand, which git could not make again."""

import math
import os
import re

from cpo_plugin.git import index
from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo
from cpo_plugin.system import files

# Git writes this file just after the conflicted ones.
_MERGE_MESSAGE = "MERGE_MSG"
_SECONDS_TO_MERGE = 2


def resolved_by_hand(repo: Repo) -> set[str]:
    """Return the conflicted files, staged since or not, that are neither side nor git's own
    text."""
    return repo.once("resolved", lambda: _find(repo))


def _find(repo: Repo) -> set[str]:
    try:
        sides = index.conflict_sides(repo)
        edited = [name for name in sides if _was_edited(repo, f"{repo.root}/{name}")]
        hashes = index.hash_files(repo, edited)
    except GitError:  # the status has failed too, and the whole tree counts as unknown
        return set()
    return {f"{repo.root}/{name}" for name in edited if hashes[name] not in sides[name]}


def _was_edited(repo: Repo, path: str) -> bool:
    """Whether a file has lost its conflict markers, or has been saved since the merge."""
    try:
        content = files.read_bytes(path)
    except (files.TooLarge, OSError):
        return False
    if content is None:
        return False
    message = f"{repo.git_dir}/{_MERGE_MESSAGE}"
    merged_at = os.path.getmtime(message) if os.path.exists(message) else math.inf
    if os.path.getmtime(path) > merged_at + _SECONDS_TO_MERGE:
        return True
    return re.search(rb"(?m)^<{7}", content) is None
