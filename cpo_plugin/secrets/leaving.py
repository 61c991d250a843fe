"""Finds the secrets in what commits add."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from cpo_plugin.git import history, index
from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import below, join, within
from cpo_plugin.secrets import contents
from cpo_plugin.secrets.files import is_fixture
from cpo_plugin.secrets.known import Secrets, Source
from cpo_plugin.secrets.shapes import is_placeholder
from cpo_plugin.system import files

MAX_COMMITS = 2000
_MAX_REMOTE_TIPS = 10
_PATCH = (*history.PLAIN_DIFF, "-M", "-U0", "--no-prefix", "--full-index")
# For all the files that git shows no lines of, in one commit or push. The small ones come first.
_MAX_BINARY_BYTES = 8 * 2**20
_LOG_SECONDS = 20
_MANUAL_ENDINGS = (".md", ".mdx", ".rst", ".adoc")
_MARKED_AS_MADE_UP = ("gitleaks:allow", "pragma: allowlist secret")
# A binary file's text holds this. It stands for all of one that is too large to read.
_BINARY = "\0"


class Addition(NamedTuple):
    """The lines that a change adds to one file, or with no `name`, a commit's message."""

    name: str
    text: str
    is_new: bool = False
    commit: str = ""
    # Git's id for the file, if it is binary or marked as such.
    blob: str = ""


class Leak(NamedTuple):
    """One secret in an addition."""

    addition: Addition
    # Words for it that don't give it away.
    what: str
    # If this text is on the remote, so is the secret.
    evidence: str

    def __str__(self) -> str:
        place = self.addition.name or "the message"
        if self.addition.commit:
            place += f" in commit {self.addition.commit}"
        return f"{place}: {self.what}"


def in_diff(repo: Repo, *arguments: str) -> Iterator[Addition]:
    """Yield what `git diff` with these arguments adds. Raises GitError."""
    patch = repo.run("diff", *_PATCH, *arguments, "--")
    return _with_binary_files(repo, list(_in_patch(patch.decode(errors="replace"), "")))


def in_commits(repo: Repo, *revisions: str) -> Iterator[Addition]:
    """Yield what each of these commits adds, the oldest first. Raises GitError."""
    flags = ("--cc", "--root", "--reverse", "--topo-order", f"--max-count={MAX_COMMITS}")
    arguments = ("-p", *_PATCH, *flags, "--format=%n%x01%h %B%x02", *revisions, "--")
    log = repo.run("log", *arguments, seconds=_LOG_SECONDS)
    additions = []
    for record in log.decode(errors="replace").split("\n\x01")[1:]:
        heading, _, patch = record.partition("\x02")
        commit, _, message = heading.partition(" ")
        additions += [Addition("", message, commit=commit), *_in_patch(patch, commit)]
    return _with_binary_files(repo, additions)


def _with_binary_files(repo: Repo, additions: list[Addition]) -> Iterator[Addition]:
    """Give each binary file its whole content: a database or a bundle may hold a secret too."""
    blobs = [addition.blob for addition in additions if addition.blob]
    sizes = history.blob_sizes(repo, blobs) if blobs else {}
    by_size = sorted(sizes, key=lambda blob: sizes[blob])
    totals = zip(by_size, accumulate(sizes[blob] for blob in by_size), strict=True)
    read = history.read_blobs(repo, [blob for blob, total in totals if total <= _MAX_BINARY_BYTES])
    for addition in additions:
        content = read.get(addition.blob)
        yield addition._replace(text=files.as_text(content)) if content else addition


def _in_patch(patch: str, commit: str) -> Iterator[Addition]:
    for part in f"\n{patch}".split("\ndiff --")[1:]:
        header, _, hunks = part.partition("\n@@")
        is_new = "\nnew file mode" in header
        binary = re.search(r"\.\.(\w+).*\nBinary files .* and (.*) differ", header)
        name = re.search(r"\n\+\+\+ (.*)", header)
        if binary:
            yield Addition(binary[2].strip('"'), _BINARY, is_new, commit, binary[1])
        elif name:
            # A merge has a column for each parent, and its own lines are new to both.
            marks = "++" if header.startswith("cc ") else "+"
            lines = [line[len(marks) :] for line in hunks.split("\n") if line.startswith(marks)]
            yield Addition(name[1].strip('"\t'), "\n".join(lines), is_new, commit)


def remote_tips(repo: Repo, remote: str = "") -> list[str]:
    """List the latest commits of one remote's branches, or of all remotes'."""
    flags = ("--sort=-committerdate", f"--count={_MAX_REMOTE_TIPS}", "--format=%(objectname)")
    tips = (repo.ask("for-each-ref", *flags, f"refs/remotes/{remote}") or "").split()
    upstream = repo.ask("rev-parse", "--symbolic-full-name", "@{upstream}") or ""
    if upstream.startswith(f"refs/remotes/{remote}"):
        tips.append(upstream.strip())
    return list(dict.fromkeys(tips))


def without_published(leaks: Iterable[Leak], repo: Repo, revisions: list[str]) -> list[Leak]:
    """Leave out the secrets that any of these revisions holds already."""
    leaks = list(leaks)
    wanted = "\n".join({leak.evidence for leak in leaks if leak.evidence})
    if not wanted or not revisions:
        return leaks
    try:
        # On stdin, since other users can see a process's arguments.
        flags = ("-F", "-h", "-a", "-o", "--no-color", "-f", "-")
        found = repo.run("grep", *flags, *revisions, "--", stdin=wanted.encode(errors="replace"))
    except GitError:  # it also fails when it finds none
        return leaks
    lines = found.decode(errors="replace")
    return [leak for leak in leaks if not leak.evidence or leak.evidence not in lines]


def leaks_in(addition: Addition, secrets: Secrets, repo: Repo | None, root: str) -> Iterator[Leak]:
    """Yield the secrets that an addition holds. Its name starts from `root`."""
    text = addition.text
    path = join(root, addition.name)
    may_be_made_up = is_fixture(addition.name) and not secrets.finder.is_declared(path)
    if addition.name and not may_be_made_up and secrets.is_named(path):
        yield from _in_file_of_secrets(addition, path)
    for found in secrets.find(text):
        start, end = found.span
        evidence = _longest_line(text[start:end])
        sources = [it for it in found.sources if it.path != path and not _is_made_up(it, repo)]
        if sources:
            yield Leak(addition, describe(sources[0], root), evidence)
        elif may_be_made_up or _is_marked(text, start) or _is_example(addition.name, text, start):
            continue
        elif found.has_shape:
            yield Leak(addition, "a token or a private key", evidence)


def _in_file_of_secrets(addition: Addition, path: str) -> Iterator[Leak]:
    text = addition.text
    for entry in contents.secrets_in(path, text):
        if is_placeholder(entry.value[:100]) or _is_marked(text, entry.span[0]):
            continue
        is_unique = entry.searched or _BINARY in text
        evidence = entry.value if is_unique else _line_at(text, entry.span[0])
        if addition.is_new:
            yield Leak(addition, "a new file of secrets", _longest_line(evidence))
        elif entry.name and entry.searched:
            yield Leak(addition, f"the value of {entry.name}", _longest_line(evidence))


def _is_made_up(source: Source, repo: Repo | None) -> bool:
    """Whether a value comes from a fixture that is meant to be committed."""
    if repo is None or not within(source.path, repo.root):
        return False
    is_fixtures = is_fixture(below(source.path, repo.root))
    return is_fixtures and not index.matches_ignore_rule(repo, source.path)


def describe(source: Source, root: str) -> str:
    """Say which secret a known value is."""
    if not source.path:
        return f"the value of ${source.name}"
    file = below(source.path, root) if within(source.path, root) else os.path.basename(source.path)
    return f"{source.name or 'a secret'} from {file}"


def _is_example(name: str, text: str, start: int) -> bool:
    """Whether a manual shows a key or a JWT. Anyone can make one, unlike a service's token."""
    return name.endswith(_MANUAL_ENDINGS) and text.startswith(("eyJ", "-----BEGIN"), start)


def _is_marked(text: str, position: int) -> bool:
    return any(mark in _line_at(text, position) for mark in _MARKED_AS_MADE_UP)


def _line_at(text: str, position: int) -> str:
    end = text.find("\n", position)
    return text[text.rfind("\n", 0, position) + 1 : end if end >= 0 else None]


def _longest_line(text: str) -> str:
    """Pick the line by which to know a secret. A key's first lines are those of any other key."""
    if _BINARY in text:
        return ""
    return max(reversed(text.split("\n")), key=len).strip()
