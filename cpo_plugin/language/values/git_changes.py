"""`git.*` values about what is not committed yet."""

from typing import TYPE_CHECKING

from cpo_plugin.events.from_shell import contents_of
from cpo_plugin.git import history
from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo
from cpo_plugin.git.status import StatusEntry, all_changes, status
from cpo_plugin.language.values.earlier import earlier_writes, replay, writes_and_steps
from cpo_plugin.language.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.paths.pure import join
from cpo_plugin.system.files import as_text, is_plain_file

if TYPE_CHECKING:
    from cpo_plugin.shell.git.ledger import Ledger

_MAX_UNTRACKED_MB = 64
# As git does, take a file for binary if it has a NUL this near its start.
_SNIFFED_BYTES = 8000
# The letters in `git status` for a file with nothing staged.
_NOT_STAGED = " ?"


@value("git.problem", ASKS_GIT)
def problem(repo: Repo) -> str | None:
    """Why git can't tell what is uncommitted, or null if it can. With a problem, a policy that
    reads `git.dirty` or a list of uncommitted files fails, and names it."""
    return status(repo).problem


@value("git.dirty", ASKS_GIT)
def dirty(subject: Subject, repo: Repo) -> bool | None:
    """Whether anything is uncommitted, untracked files included."""
    return bool(ledger(subject, repo).pending)


@value("git.changed", ASKS_GIT)
def changed(subject: Subject, repo: Repo) -> list[str]:
    """Every staged, modified, deleted or untracked file, from the repository's root."""
    pending = ledger(subject, repo).pending.values()
    return [change.path for change in pending]


@value("git.staged", ASKS_GIT)
def staged(subject: Subject, repo: Repo) -> list[str]:
    """The staged files. On `git commit`, all that it would carry, with what the same call writes
    and stages."""
    pending = ledger(subject, repo).pending.values()
    return [change.path for change in pending if change.index not in _NOT_STAGED]


@value("git.untracked", ASKS_GIT)
def untracked(subject: Subject, repo: Repo) -> list[str]:
    """The files that git neither tracks nor ignores."""
    pending = ledger(subject, repo).pending.values()
    return [change.path for change in pending if change.untracked]


@value("git.addedLines", ASKS_GIT)
def added_lines(subject: Subject, repo: Repo) -> list[str]:
    """The uncommitted new lines, untracked files included, each as `path: text`."""
    base, _ = subject.call.made_commits.get(repo.root, ("HEAD", ""))
    added = _lines_added_since(repo, base or "HEAD") + _lines_of_untracked_files(repo)
    writes = [write for write in earlier_writes(subject) if write.text is not None]
    pending = ledger(subject, repo).pending if writes else {}
    for write in writes:
        if write.path in pending:
            added += [f"{pending[write.path].path}: {line}" for line in contents_of(write).added]
    return added


def ledger(subject: Subject, repo: Repo) -> "Ledger":
    """Return the state of the changes when the subject's command acts. Raises GitError."""
    changes = all_changes(repo)
    if repo.root in subject.call.made_commits:
        # On a second look, all is as it was just before the commit.
        move = history.Move("commit", *subject.call.made_commits[repo.root])
        names = history.names_changed_by(repo, move)
        changes = [*changes, *(StatusEntry(name, "M", " ") for name in names)]
    return replay(repo, writes_and_steps(subject), changes)


def _lines_added_since(repo: Repo, commit: str) -> list[str]:
    command = ("diff", *history.PLAIN_DIFF, "-U0", "--no-prefix")
    # Before the first commit there is no HEAD to compare with.
    diff = repo.ask_list(*command, commit, "--") or repo.ask_list(*command, "--cached")
    added = []
    name = ""
    in_header = False
    for line in diff:
        if line.startswith("diff "):
            in_header = True
        elif line.startswith("@@"):
            in_header = False
        elif in_header and line.startswith("+++ "):
            name = line.removeprefix("+++ ").rstrip("\t")
        elif not in_header and line.startswith("+"):
            added.append(f"{name}: {line[1:]}")
    return added


def _lines_of_untracked_files(repo: Repo) -> list[str]:
    added: list[str] = []
    bytes_left = _MAX_UNTRACKED_MB * 2**20
    for change in all_changes(repo):
        path = join(repo.root, change.path)
        if not change.untracked or not is_plain_file(path):
            continue
        with open(path, "rb") as file:
            start = file.read(_SNIFFED_BYTES)
            if b"\0" in start:
                continue
            content = start + file.read(bytes_left)
        bytes_left -= len(content)
        if bytes_left < 0:
            raise GitError(
                f"the untracked files hold over {_MAX_UNTRACKED_MB} MB of text, the most"
                " that git.addedLines reads. Add the large ones to .gitignore"
            )
        added += [f"{change.path}: {line}" for line in as_text(content).splitlines()]
    return added
