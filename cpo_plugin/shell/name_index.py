"""Finding the files that a rule names in a folder of any size."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from cpo_plugin.shell.model import Access
from cpo_plugin.shell.tree_walk import MAX_ENTRIES, MAX_FOLDERS, NOT_OURS, Listing, reaches
from cpo_plugin.system.files import read_text, within
from cpo_plugin.system.git import Repos
from cpo_plugin.system.spelling import fold

# How many times larger the second walk may be than the first.
_MORE = 10
_LIST_ALL = ("ls-files", "-z", "--cached", "--others", "--directory", "--")


class NameIndex:
    """The files that an access reaches, to be searched by a piece of their path."""

    def __init__(self, access: Access, repos: Repos) -> None:
        self._access, self._repos = access, repos
        listing = Listing(access)
        self._nearest = _Paths(list(listing))
        self._is_cut_off = listing.is_cut_off

    def holds(self, needle: str) -> bool:
        """A quick test. If it is false, `holding` gives nothing for the needle."""
        if needle in self._nearest.folded:
            return True
        return self._is_cut_off and needle in self._all.folded

    def holding(self, needles: Iterable[str]) -> Iterator[str]:
        """The paths that hold one of these folded texts, nearest first. They may repeat."""
        needles = sorted(needles)
        for needle in needles:
            yield from self._nearest.holding(needle)
        if not self._is_cut_off:
            return
        for needle in needles:
            reached = (path for path in self._all.holding(needle) if reaches(self._access, path))
            yield from islice(reached, MAX_ENTRIES)

    @cached_property
    def _all(self) -> "_Paths":
        return _Paths(_all_files_below(self._access, self._repos))


class _Paths:
    """Most paths hold no needle, which one search of them all shows."""

    def __init__(self, paths: list[str]) -> None:
        self._paths = paths
        self.folded = fold("\0".join(paths)) + "\0"

    def holding(self, needle: str) -> Iterator[str]:
        start = number = 0
        while number < len(self._paths) and (found := self.folded.find(needle, start)) >= 0:
            number += self.folded.count("\0", start, found)
            yield self._paths[number]
            start = self.folded.index("\0", found) + 1
            number += 1


def _all_files_below(access: Access, repos: Repos) -> list[str]:
    """A fuller listing, without the command's filters, for when `Listing` was cut off.

    Git lists every folder that holds a tracked file. The others get a larger, but bounded walk.
    """
    files, folders = [], [access.path]
    repo = repos.of(access.path)
    answer = repo and repo.ask(*_LIST_ALL, f":(literal){access.path}")
    if repo and answer:
        paths = [f"{repo.root}/{name}" for name in answer.split("\0") if name]
        files = [path for path in paths if path[-1] != "/"]
        folders = [path[:-1] for path in paths if path[-1] == "/"]
        folders = [path for path in folders if os.path.basename(path) not in NOT_OURS]
        # For a path inside an untracked folder, git names that folder.
        folders = [max(path, access.path, key=len) for path in folders]
        folders += _submodules(repo.root, access.path)
    return [*files, *Listing(access).walk(folders, _MORE * MAX_FOLDERS, _MORE * MAX_ENTRIES)]


def _submodules(root: str, folder: str) -> list[str]:
    """Those below `folder`. Git lists each as if it were a file."""
    declared = re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", read_text(f"{root}/.gitmodules") or "")
    paths = (os.path.normpath(os.path.join(root, name)) for name in declared)
    return [path for path in paths if within(path, folder)]
