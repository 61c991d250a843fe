"""The files below a folder that a recursive command really gets to."""

import os
import re
from collections import deque
from collections.abc import Iterator

from cpo_plugin.shell.model import Access, Reach, Search
from cpo_plugin.shell.patterns import expand_braces, matches, with_classes
from cpo_plugin.system.files import TooLarge, read_text
from cpo_plugin.system.git import Repos

MAX_ENTRIES = 2000
MAX_FOLDERS = 150
_MAX_SEARCHED_BYTES = 2**18
_NOT_OURS = frozenset(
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
    """Existing files, nearest first. The listing is bounded, so a huge tree is seen in part."""
    if not access.recursive or access.unknown:
        return
    reach, root = access.reach or Reach(), access.path
    skipped = _Ignored(root, reach)
    folders, entries_left = deque([root]), MAX_ENTRIES
    for _ in range(MAX_FOLDERS):
        if not folders or entries_left <= 0:
            return
        try:
            with os.scandir(folders.popleft()) as found:
                entries = [entry for entry, _ in zip(found, range(entries_left), strict=False)]
        except OSError:
            continue
        entries_left -= len(entries)
        for entry in sorted(entries, key=lambda entry: entry.name):
            inner = entry.path[len(root) :].lstrip("/")
            if entry.is_dir(follow_symlinks=False):
                closed = entry.name in _NOT_OURS or (entry.name[0] == "." and not reach.hidden)
                if not closed and not _any(reach.exclude, inner) and not skipped(entry.path + "/"):
                    folders.append(entry.path)
            elif reaches(access, entry.path):
                named = reach.include_wins and reach.include
                if named or not skipped(entry.path):
                    yield entry.path


def reaches(access: Access, path: str) -> bool:
    """Whether the command's own filters admit `path`, which lies below `access.path`."""
    reach = access.reach
    if reach is None:
        return True
    inner = path[len(access.path) :].lstrip("/")
    parts = inner.split("/")
    if reach.exclude and any(
        _any(reach.exclude, "/".join(parts[:count])) for count in range(1, len(parts) + 1)
    ):
        return False
    if reach.include and not _any(reach.include, inner):
        return False
    named = reach.include_wins and reach.include
    if not reach.hidden and not named and any(part.startswith(".") for part in parts):
        return False
    return reach.test is None or reach.test(path)


def would_show(access: Access, path: str) -> bool:
    """False only if the access is a search that surely finds nothing in the file."""
    search = access.search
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


def _any(globs: list[str], inner: str) -> bool:
    name = inner.rpartition("/")[2]
    for glob in globs:
        for choice in expand_braces(glob) or ["*"]:
            choice = choice.removeprefix("./").removesuffix("/**").strip("/")
            loose = choice.replace("**/", "*") if "/" in choice.removeprefix("**/") else None
            if matches(loose, inner) if loose else matches(choice.removeprefix("**/"), name):
                return True
    return False


class _Ignored:
    """Whether a tool that follows git's lead skips a path. Git is asked once, when needed."""

    def __init__(self, root: str, reach: Reach) -> None:
        self.root, self.reach = root, reach
        self.paths: set[str] | None = set() if reach.ignored and reach.untracked else None

    def __call__(self, path: str) -> bool:
        if self.paths is None:
            self.paths = set()
            if repo := Repos().of(self.root):
                only = ("--ignored", "--exclude-standard") if self.reach.untracked else ()
                args = ("ls-files", "-z", "--others", "--directory", *only, "--", self.root)
                names = (repo.ask(*args) or "").split("\0")
                self.paths = {os.path.join(repo.root, name) for name in names if name}
        return path in self.paths
