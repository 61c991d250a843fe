"""Asks which files a checkout tracks, has not added or ignores, and what they would be staged as.

A path is absolute, and a name is from the root.
"""

import os
import re
from collections.abc import Collection, Iterable
from typing import Literal

from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import join, relative

FileState = Literal["tracked", "untracked", "ignored"]


def literal(path: str) -> str:
    """Return the pathspec for this very path, whatever wildcards its name holds."""
    return f":(literal){path}"


def tracks(repo: Repo, path: str, *, in_any_case: bool = False) -> bool | None:
    """Whether the index has the path, or anything below it. None if git can't tell."""
    pathspec = literal(path)
    if in_any_case:
        pathspec = f":(literal,icase){relative(path, repo.root)}"
    listing = repo.ask("ls-files", "-z", "--", pathspec)
    if listing is None:
        return None
    return bool(listing)


def state_of(repo: Repo, path: str) -> FileState:
    """Say how git regards a file. One that it doesn't list, for any reason, counts as ignored."""
    flags = ("-t", "--cached", "--others", "--exclude-standard")
    entry = repo.ask("ls-files", "-z", *flags, "--", literal(path))
    if not entry:
        return "ignored"
    # Any other tag marks a new file, or one whose local changes are kept out of git on purpose.
    if entry.startswith("H"):
        return "tracked"
    return "untracked"


def unignored_files(repo: Repo, *pathspecs: str) -> list[str]:
    """List the files that are tracked, or else not ignored. Empty if git can't tell."""
    flags = ("--cached", "--others", "--exclude-standard")
    return _paths(repo, repo.ask("ls-files", "-z", *flags, "--", *pathspecs) or "")


def outline(repo: Repo, folder: str) -> list[str]:
    """List all files below a folder, ignored ones too. Empty if git can't tell.

    A folder in which nothing is tracked stands for its files, and ends in a slash.
    """
    flags = ("--cached", "--others", "--directory")
    return _paths(repo, repo.ask("ls-files", "-z", *flags, "--", literal(folder)) or "")


def untracked(repo: Repo, pathspecs: Iterable[str], flags: Iterable[str]) -> list[str]:
    """List what is not tracked, as these flags of `ls-files` narrow it. Raises GitError."""
    listing = repo.run("ls-files", "-z", "--others", *flags, "--", *pathspecs)
    return _paths(repo, os.fsdecode(listing))


def conflict_sides(repo: Repo) -> dict[str, set[str]]:
    """Return the blobs of each conflicted file's sides, by its name from the root.

    A file that has been staged since counts too. Raises GitError.
    """
    sides: dict[str, set[str]] = {}
    for flag in ("--unmerged", "--resolve-undo"):
        listing = os.fsdecode(repo.run("ls-files", "-z", flag))
        for blob_id, name in re.findall(r"\d+ (\w+) \d\t([^\0]+)", listing):
            sides.setdefault(name, set()).add(blob_id)
    return sides


def matches_ignore_rule(repo: Repo, path: str) -> bool:
    """Whether a rule would ignore the path if it were not tracked. This needs no readable index."""
    return bool(repo.ask("check-ignore", "--no-index", "--", path))


def ignored_among(repo: Repo, paths: Iterable[str]) -> list[str]:
    """Return those of the paths that git ignores. Empty if git can't tell."""
    try:
        listing = repo.run("check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(paths)))
    except GitError:  # it also fails when it ignores none of them
        return []
    return _paths(repo, os.fsdecode(listing))


def hash_files(repo: Repo, names: list[str], filters: Collection[str] = ()) -> dict[str, str]:
    """Return the id of the blob that each working file would become, with only `filters` on."""
    if not names:
        return {}
    lines = b"".join(_quote(name) + b"\n" for name in names)
    output = repo.run("hash-object", "--stdin-paths", stdin=lines, filters=filters)
    return dict(zip(names, output.decode().split(), strict=True))


def _quote(name: str) -> bytes:
    """Quote a file's name as git does, so that any name fits on one line."""
    escaped = re.sub(rb'[\n\r"\\]', lambda match: b"\\%03o" % ord(match[0]), os.fsencode(name))
    return b'"' + escaped + b'"'


def _paths(repo: Repo, listing: str) -> list[str]:
    return [join(repo.root, name) for name in listing.split("\0") if name]
