"""Asks git what its commits hold, and how HEAD has moved."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo
from cpo_plugin.system import files

# Flags that keep the user's config from changing a diff.
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")
_RAW_DIFF = (*PLAIN_DIFF, "--raw", "--no-abbrev", "-z")
_RAW_ENTRY = r":\d+ \d+ (?P<old>\w+) (?P<new>\w+) \w+\0(?P<name>[^\0]+)\0"
_MAX_SEARCHED_COMMITS = 300
_MAX_REFLOG_ENTRIES = 200
# Past this many names, listing a whole commit is quicker than matching them.
_MAX_PATHSPECS = 100
# Few enough to be read within git's time limit.
_BLOBS_AT_ONCE = 500
_OWN_COMMITS = ("commit:", "commit (amend):", "commit (initial):")
# They name the other side while a merge, a rebase or the like waits on a conflict.
_INCOMING = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^", "refs/stash")


class Runner(Protocol):
    """A `Repo`, or anything else that runs git in one repository."""

    def run(self, *args: str, stdin: bytes = b"") -> bytes: ...


class TreeEntry(NamedTuple):
    """A file or link in a commit or in the index."""

    mode: int
    blob: str


class Move(NamedTuple):
    """One move of HEAD. A `checkout` is any that brings in files: a merge or a rebase too."""

    kind: Literal["commit", "reset", "checkout"]
    # None before a repository's first commit.
    old: str | None
    new: str


def moves_between(repo: Repo, old: str | None, new: str | None, since: float) -> list[Move]:
    """List the moves by which HEAD has come from `old`, where it was at `since`, to `new`."""
    if new is None or new == old:
        return []
    entries = _reflog(repo)
    commits = [commit for commit, _ in entries]
    if old in commits:
        entries = entries[: commits.index(old)]
    elif old is not None or not entries:
        # The reflog is off, or too short. Then only the commit's own time says who made it.
        made = repo.ask("log", "-1", "--no-merges", "--format=%H %ct", new) or ""
        is_own = made.startswith(new) and int(made.split()[1]) >= int(since)
        return [Move("commit" if is_own else "checkout", old, new)]

    moves = []
    for commit, subject in reversed(entries):
        moves.append(Move(_kind_of_move(subject), old, commit))
        old = commit
    return moves


def recent_commits(repo: Repo, most: int) -> list[str]:
    """List the commits at which HEAD has been of late."""
    return list(dict.fromkeys(commit for commit, _ in _reflog(repo)))[:most]


def incoming_commits(repo: Repo) -> list[str]:
    """List the commits that may be the other side of a conflict."""
    return [commit for commit in _object_ids(repo, _INCOMING) if commit]


def names_changed_by(repo: Repo, move: Move) -> list[str]:
    """List the files in which the two commits of a move differ."""
    span = [move.old, move.new] if move.old else ["--root", "--no-commit-id", move.new]
    return repo.ask_list("diff-tree", "-r", "-z", "--name-only", "--no-renames", *span)


def tree_entries(repo: Repo, commit: str, names: list[str]) -> dict[str, TreeEntry]:
    """Look up files in a commit. Those that it lacks are left out. Raises GitError."""
    pathspecs = [f":(literal){name}" for name in names] if len(names) <= _MAX_PATHSPECS else []
    wanted = set(names)
    entries = {}
    for line in os.fsdecode(repo.run("ls-tree", "-r", "-z", commit, "--", *pathspecs)).split("\0"):
        fields, _, name = line.partition("\t")
        if name in wanted:
            mode, kind, blob = fields.split(" ")
            if kind == "blob":
                entries[name] = TreeEntry(int(mode, 8), blob)
    return entries


def blob_sizes(repo: Runner, blobs: list[str]) -> dict[str, int]:
    """Give the size of each of these blobs that the repository has. Raises GitError."""
    answers = repo.run("cat-file", "--batch-check", stdin="\n".join(blobs).encode())
    rows = (line.split() for line in answers.decode().splitlines())
    return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}


def read_blobs(repo: Runner, blobs: Iterable[str]) -> dict[str, bytes]:
    """Read each of these blobs that the repository has. Raises GitError."""
    wanted = list(dict.fromkeys(blobs))
    contents = {}
    for first in range(0, len(wanted), _BLOBS_AT_ONCE):
        questions = "\n".join(wanted[first : first + _BLOBS_AT_ONCE]).encode()
        answers = repo.run("cat-file", "--batch", stdin=questions)
        place = 0
        while place < len(answers):
            end = answers.index(b"\n", place)
            blob, kind, *size = answers[place:end].decode().split()
            place = end + 1
            if kind != "missing":
                contents[blob] = answers[place : place + int(size[0])]
                place += int(size[0]) + 1
    return contents


def file_in(repo: Repo, commit: str | None, name: str) -> bytes | None:
    """Read a file as a commit has it. None if it is absent or too large."""
    if not commit:
        return None
    size = repo.ask("cat-file", "-s", f"{commit}:{name}")
    if size is None or int(size) > files.MAX_FILE_BYTES:
        return None
    return repo.ask_bytes("cat-file", "blob", f"{commit}:{name}")


def blobs_named(repo: Repo, names: list[str], places: list[str]) -> dict[str, set[str]]:
    """Give the blobs that each file has in these commits. The place `:0` is the index."""
    # Git takes the questions a line each.
    asked = [(place, name) for name in names if "\n" not in name for place in places]
    found: dict[str, set[str]] = {name: set() for name in names}
    answers = _object_ids(repo, [f"{place}:{name}" for place, name in asked])
    for (_, name), blob in zip(asked, answers, strict=False):
        if blob:
            found[name].add(blob)
    return found


def committed_blobs(repo: Repo, name: str) -> set[str]:
    """Give the blobs that a file had before or after the latest commits of any branch or tag."""
    return repo.once("committed blobs", lambda: _latest_blobs(repo))[name]


def _latest_blobs(repo: Repo) -> defaultdict[str, set[str]]:
    latest = (f"-{_MAX_SEARCHED_COMMITS}", "--branches", "--tags", "--remotes")
    listing = repo.ask("log", "--root", "--format=", *_RAW_DIFF, *latest, "--") or ""
    return _blobs_in(listing, sides=("old", "new"))


def staged_blobs(repo: Repo) -> defaultdict[str, set[str]] | None:
    """Give the blob of each file whose changes are staged. None if git can't tell."""
    listing = repo.ask("diff", "--cached", *_RAW_DIFF, "--")
    return None if listing is None else _blobs_in(listing, sides=("new",))


def stashed_blobs(repo: Repo, stash: str) -> dict[str, set[str]] | None:
    """Give the blobs of a stash's changed, staged and untracked files. None if git can't tell."""
    commits = repo.ask_list("rev-parse", "--revs-only", stash, f"{stash}^@")
    if len(commits) < 3:
        return None
    working, base, staged, *untracked = commits
    spans = [(base, working), (base, staged), *(("--root", commit) for commit in untracked)]
    listings = [repo.ask("diff-tree", "-r", *_RAW_DIFF, *span) for span in spans]
    if None in listings:
        return None
    return _blobs_in("".join(filter(None, listings)), sides=("new",))


def is_merged_by_content(repo: Repo, tip: str, target: str) -> bool:
    """Whether `target` has a branch's changes under other commits: squashed, or rebased."""
    base = (repo.ask("merge-base", target, tip) or "").strip()
    if not base:
        return False
    if repo.ask("rev-list", "-1", "--cherry-pick", "--right-only", f"{target}...{tip}", "--") == "":
        return True
    names = names_changed_by(repo, Move("commit", base, tip))
    some_paths = [f":(literal){name}" for name in names[:_MAX_PATHSPECS]]
    since_fork = (f"-{_MAX_SEARCHED_COMMITS}", f"{base}..{target}", "--", *some_paths)
    try:
        whole = _patch_ids(repo, "diff", base, tip)
        landed = _patch_ids(repo, "log", "--format=commit %H", "--full-diff", *since_fork)
    except GitError:
        return False
    return bool(whole & landed)


def _patch_ids(repo: Repo, command: str, *args: str) -> set[bytes]:
    # Without context, a patch is the same whatever others have changed nearby.
    patches = repo.run(command, *PLAIN_DIFF, "--binary", "--unified=0", *args)
    return {
        line.split()[0] for line in repo.run("patch-id", "--stable", stdin=patches).splitlines()
    }


def _blobs_in(raw_diff: str, sides: tuple[str, ...]) -> defaultdict[str, set[str]]:
    blobs: defaultdict[str, set[str]] = defaultdict(set)
    for entry in re.finditer(_RAW_ENTRY, raw_diff):
        # An id of zeros stands for a missing file.
        blobs[entry["name"]] |= {entry[side] for side in sides if entry[side].strip("0")}
    return blobs


def _object_ids(repo: Repo, revisions: Iterable[str]) -> list[str | None]:
    questions = os.fsencode("".join(f"{revision}\n" for revision in revisions))
    try:
        answers = repo.run("cat-file", "--batch-check=%(objectname)", stdin=questions)
    except GitError:
        return []
    return [line.decode() if line.isalnum() else None for line in answers.split(b"\n")[:-1]]


def _reflog(repo: Repo) -> list[tuple[str, str]]:
    """List where HEAD has moved to and why, newest first."""
    lines = repo.ask_list("log", "-g", f"-{_MAX_REFLOG_ENTRIES}", "--format=%H %gs", "HEAD", "--")
    entries = (line.partition(" ") for line in lines)
    return [(commit, subject) for commit, _, subject in entries]


def _kind_of_move(subject: str) -> Literal["commit", "reset", "checkout"]:
    if subject.startswith(_OWN_COMMITS):
        return "commit"
    if subject.startswith("reset:"):
        return "reset"
    return "checkout"
