"""The files below a folder that a recursive command really gets to."""

import os
import re
from collections.abc import Iterator
from itertools import accumulate

from cpo_plugin.git import index
from cpo_plugin.git.repo import Repos
from cpo_plugin.paths.pure import join
from cpo_plugin.paths.walk import Walk
from cpo_plugin.shell.model import Access, Reach, Search
from cpo_plugin.shell.patterns import brace_words, matches, regexes_of
from cpo_plugin.system.dependency_folders import NEVER_SEARCHED
from cpo_plugin.system.files import TooLarge, read_text

MAX_ENTRIES = 1000
MAX_FOLDERS = 100
_MAX_SEARCHED_BYTES = 32 * 2**20


def files_inside(access: Access) -> Iterator[str]:
    """Yield the existing files that an access reaches, nearest first. Of a huge tree, only a part.

    It asks git nothing: `would_show` rules out ignored files, for the few that a rule names.
    """
    yield from Listing(access)


class Listing:
    """A bounded walk of the files that an access reaches. Afterwards it tells if it was cut off."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.is_cut_off = False

    def __iter__(self) -> Iterator[str]:
        access = self.access
        if not access.recursive or access.unknown:
            return
        reach = access.reach or Reach()
        folders = [access.path]
        if reach.names is not None:
            named = [join(access.path, name) for name in sorted(reach.names)]
            folders = [path for path in named if os.path.isdir(path)]
            yield from (path for path in named if _is_acted_on(access, path))
        has_filters = bool(reach.include or reach.exclude or reach.test or not reach.hidden)
        walk = walk_for(access, folders)
        for path in walk.files():
            if not has_filters or reaches(access, path):
                yield path
        self.is_cut_off = walk.is_cut_off


def walk_for(access: Access, folders: list[str], budgets: int = 1) -> Walk:
    """Walk these folders whatever the command's filters say, with so many of the usual budget."""
    hidden = access.reach is None or access.reach.hidden

    def is_skipped(folder: str) -> bool:
        name = os.path.basename(folder)
        return name in NEVER_SEARCHED or (name.startswith(".") and not hidden)

    return Walk(
        *folders,
        skip=is_skipped,
        max_entries=budgets * MAX_ENTRIES,
        max_folders=budgets * MAX_FOLDERS,
    )


def _is_acted_on(access: Access, path: str) -> bool:
    """Whether the access does anything to a file that it names, which need not exist."""
    if os.path.isdir(path):
        return False
    if access.operation == "create":
        return not os.path.lexists(path)
    return access.operation in ("overwrite", "append") or os.path.lexists(path)


def reaches(access: Access, path: str) -> bool:
    """Whether the command's own filters admit `path`, which lies below `access.path`."""
    reach = access.reach
    if reach is None:
        return True
    inner = path[len(access.path) :].lstrip("/")
    parts = inner.split("/")
    if reach.names is not None and reach.names.isdisjoint(_with_parents(parts)):
        return False
    if reach.exclude and any(matches_any(reach.exclude, name) for name in _with_parents(parts)):
        return False
    if reach.include and not matches_any(reach.include, inner):
        return False
    reaches_hidden = reach.hidden or _includes_by_name(reach)
    if not reaches_hidden and any(part.startswith(".") for part in parts):
        return False
    return reach.test is None or reach.test(path)


def _with_parents(parts: list[str]) -> Iterator[str]:
    """Yield `a`, `a/b` and `a/b/c` for the parts of `a/b/c`."""
    return accumulate(parts, "{}/{}".format)


def _includes_by_name(reach: Reach) -> bool:
    """Whether the command has globs that bring back hidden and ignored files."""
    return reach.include_wins and bool(reach.include)


def matches_any(globs: list[str], inner: str) -> bool:
    """Whether a path, taken from the searched folder, matches one of a tool's globs."""
    for glob in globs:
        choices = brace_words(glob) or ["*"]
        if any(_matches_glob(choice, inner) for choice in choices):
            return True
    return False


def _matches_glob(glob: str, inner: str) -> bool:
    """Match a glob with a slash against the whole path, and any other against the last name."""
    glob = glob.removeprefix("./").removesuffix("/**").strip("/")
    at_any_depth = glob.removeprefix("**/")
    if "/" in at_any_depth:
        return matches(glob.replace("**/", "*"), inner)
    return matches(at_any_depth, inner.rpartition("/")[2])


def would_show(access: Access, path: str) -> bool:
    """Whether the command would print any of the file: it is not ignored, and a search matches."""
    reach = access.reach or Reach()
    if not _has_match(access.search, path) or not _has_match(reach.containing, path):
        return False
    return not _is_ignored(reach, access.path, path)


def _has_match(search: Search | None, path: str) -> bool:
    """Whether the search may find something in the file. In doubt, it may."""
    if search is None:
        return True
    try:
        text = read_text(path, _MAX_SEARCHED_BYTES)
        return text is None or any(regex.search(text) for regex in regexes_of(search))
    except (re.error, TooLarge, OSError, OverflowError):
        return True


def _is_ignored(reach: Reach, root: str, path: str) -> bool:
    """Whether a search of `root` skips the file because git ignores it or does not track it."""
    if path == root:
        return False
    if reach.skips:
        return reach.skips(root, path)
    if reach.ignored and reach.untracked:
        return False
    repo = Repos().of(path)
    if repo is None:
        return False
    if not reach.untracked:
        return not index.tracks(repo, path)
    if _includes_by_name(reach):  # a glob brings back a file, but not its ignored folder
        path = os.path.dirname(path)
    ignored = index.ignored_among(repo, [root, path])
    return bool(ignored) and root not in ignored
