"""The files below a folder that a recursive command really gets to."""

import os
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from cpo_plugin.shell import grep_function
from cpo_plugin.shell.model import Access, Reach, Search
from cpo_plugin.shell.patterns import expand_braces, matches, with_classes
from cpo_plugin.system.files import TooLarge, read_text
from cpo_plugin.system.git import Repos

MAX_ENTRIES = 1000
MAX_FOLDERS = 100
_NAME = attrgetter("name")
_MAX_SEARCHED_BYTES = 32 * 2**20
NOT_OURS = frozenset(
    {".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__", ".tox", ".gradle"}
    | {"vendor", "Pods", "bower_components", ".terraform", ".cache", ".mypy_cache", ".ruff_cache"}
)


def grep_tool_access(path: str, pattern: str, glob: str | None, ignore_case: bool) -> Access:
    """Claude Code's Grep: ripgrep with hidden files on. It splits `glob` at spaces and commas."""
    globs = [
        piece
        for word in (glob or "").split()
        for piece in ([word] if "{" in word else word.split(","))
        if piece
    ]
    return Access(
        path=path,
        via="Grep",
        recursive=os.path.isdir(path),
        shown=True,
        reach=ripgrep_reach(globs, hidden=True, ignored=False),
        search=Search(patterns=[pattern], ignore_case=ignore_case),
    )


def ripgrep_reach(globs: list[str], *, hidden: bool, ignored: bool) -> Reach:
    return Reach(
        include=[glob for glob in globs if not glob.startswith("!")],
        exclude=[glob[1:] for glob in globs if glob.startswith("!")],
        hidden=hidden,
        ignored=ignored,
        include_wins=True,
    )


def files_inside(access: Access) -> Iterator[str]:
    """Existing files, nearest first. The listing is bounded, so a huge tree is seen in part.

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
            named = [os.path.join(access.path, name) for name in sorted(reach.names)]
            folders = [path for path in named if os.path.isdir(path)]
            yield from (path for path in named if _is_acted_on(access, path))
        filters = bool(reach.include or reach.exclude or reach.test or not reach.hidden)
        for path in self.walk(folders, MAX_FOLDERS, MAX_ENTRIES):
            if not filters or reaches(access, path):
                yield path

    def walk(self, start: list[str], folders_left: int, entries_left: int) -> Iterator[str]:
        """The files below these folders, whatever the command's filters say."""
        hidden = self.access.reach is None or self.access.reach.hidden
        folders = deque(start)
        while folders and folders_left > 0 and entries_left > 0:
            folders_left -= 1
            try:
                with os.scandir(folders.popleft()) as found:
                    entries = list(islice(found, entries_left))
            except OSError:
                continue
            entries_left -= len(entries)
            for entry in sorted(entries, key=_NAME):
                if not entry.is_dir(follow_symlinks=False):
                    yield entry.path
                elif entry.name not in NOT_OURS and (hidden or entry.name[0] != "."):
                    folders.append(entry.path)
        self.is_cut_off = bool(folders) or entries_left <= 0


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
    if reach.names is not None and not any(
        "/".join(parts[:count]) in reach.names for count in range(1, len(parts) + 1)
    ):
        return False
    if reach.exclude and any(
        matches_any(reach.exclude, "/".join(parts[:count])) for count in range(1, len(parts) + 1)
    ):
        return False
    if reach.include and not matches_any(reach.include, inner):
        return False
    named = reach.include_wins and reach.include
    if not reach.hidden and not named and any(part.startswith(".") for part in parts):
        return False
    return reach.test is None or reach.test(path)


def would_show(access: Access, path: str) -> bool:
    """False if the tool skips the file as ignored, or is a search that finds nothing in it."""
    reach = access.reach or Reach()
    found = _has_match(access.search, path) and _has_match(reach.containing, path)
    return found and not _skips(reach, access.path, path)


def _has_match(search: Search | None, path: str) -> bool:
    if search is None:
        return True
    try:
        text = read_text(path, _MAX_SEARCHED_BYTES)
        flags = re.MULTILINE | (re.IGNORECASE if search.ignore_case else 0)
        return text is None or any(
            re.search(python_regex(line, search.syntax), text, flags)
            for pattern in search.patterns
            for line in pattern.split("\n")
        )
    except (re.error, TooLarge, OSError, OverflowError):
        return True


def python_regex(pattern: str, syntax: str) -> str:
    if syntax == "fixed":
        return re.escape(pattern)

    def token(match: re.Match[str]) -> str:
        text = match[0]
        if text[0] == "[":
            return "[" + re.sub(r"(?<!\\)([\[&~|])", r"\\\1", with_classes(text[1:]))
        if text in (r"\<", r"\>"):
            return r"\b"
        if syntax == "basic" and text[-1] in "|(){}+?":
            return text[1] if len(text) == 2 else "\\" + text
        return text

    return re.sub(r"\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|[|(){}+?]", token, pattern)


def matches_any(globs: list[str], inner: str) -> bool:
    name = inner.rpartition("/")[2]
    for glob in globs:
        for choice in expand_braces(glob) or ["*"]:
            choice = choice.removeprefix("./").removesuffix("/**").strip("/")
            loose = choice.replace("**/", "*") if "/" in choice.removeprefix("**/") else None
            if matches(loose, inner) if loose else matches(choice.removeprefix("**/"), name):
                return True
    return False


def _skips(reach: Reach, root: str, path: str) -> bool:
    """Whether a tool that follows git's lead passes over the file."""
    if reach.ignore_files:
        return path != root and grep_function.skips(root, path)
    repo = None if (reach.ignored and reach.untracked) or path == root else Repos().of(path)
    if repo is None:
        return False
    if not reach.untracked:
        return not repo.ask("ls-files", "-z", "--", f":(literal){path}")
    # A glob brings an ignored file back, but not one whose folder is ignored.
    asked = os.path.dirname(path) if reach.include_wins and reach.include else path
    ignored = (repo.ask("check-ignore", "--", root, asked) or "").splitlines()
    return bool(ignored) and root not in ignored
