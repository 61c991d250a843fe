"""`git.*`: facts of the repository that the path or the command is in. Null outside one.

They count what earlier commands in the same shell text do: a switch, an add, a commit, a stash.
"""

import os
from typing import TYPE_CHECKING

from cpo_plugin.policy.values.registry import ASKS_GIT, READS_DISK, Subject, value
from cpo_plugin.shell.model import Command, GitStep
from cpo_plugin.system.files import as_text, read_text
from cpo_plugin.system.git import GitError, Repo
from cpo_plugin.system.git_status import Change, status

if TYPE_CHECKING:
    from cpo_plugin.shell.git.ledger import Ledger

_USUAL_DEFAULTS = ("main", "master", "trunk")
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")
_MAX_NEW_BYTES = 64 * 2**20
# As git does, take a file for binary if it has a NUL this near its start.
_SNIFFED_BYTES = 8000


def earlier_commands(subject: Subject) -> list[Command]:
    """The commands of the same text that are still to run, and come before the subject's."""
    call = subject.call
    has_run = call.kind.name in ("tool.result", "tool.error")
    commands = call.script.commands if subject.command and not has_run and call.script else []
    return commands[: next((n for n, c in enumerate(commands) if c is subject.command), 0)]


def ledger(subject: Subject, repo: Repo) -> "Ledger":
    """Raises GitError if git can't tell what is uncommitted."""
    from cpo_plugin.shell.git.ledger import Ledger

    return Ledger(repo, earlier_steps(subject), _changes(repo))


def _changes(repo: Repo) -> list[Change]:
    found = status(repo)
    if found.problem:
        raise GitError(found.problem)
    return found.changes


def earlier_steps(subject: Subject) -> list[GitStep]:
    """What the same text stages, commits or stashes before the subject's command acts."""
    script = subject.call.script if subject.command else None
    has_run = subject.call.kind.name in ("tool.result", "tool.error")
    if script is None or has_run or not script.git_steps:
        return []
    before = set(map(id, earlier_commands(subject)))
    commits = subject.command is not None and subject.command.words[:1] == ["commit"]
    return [
        step
        for step in script.git_steps
        if id(step.command) in before
        or (commits and step.command is subject.command and step.action == "stage")
    ]


def lines(repo: Repo, *args: str) -> list[str]:
    separator = "\0" if "-z" in args else "\n"
    return [line for line in (repo.ask(*args) or "").split(separator) if line]


@value("git.root", READS_DISK)
def root(subject: Subject) -> str | None:
    """The folder of the checkout."""
    return subject.repo.root if subject.repo else None


@value("git.branch", READS_DISK)
def branch(subject: Subject) -> str | None:
    """The branch, counting a switch earlier in the same shell text. Null if HEAD is detached."""
    if subject.command and subject.command.branch:
        return None if subject.command.branch == "HEAD" else subject.command.branch
    return subject.repo.branch if subject.repo else None


@value("git.defaultBranch", ASKS_GIT)
def default_branch(subject: Subject) -> str | None:
    """The remote's default branch; failing that, whichever of main, master and trunk exists."""
    repo = subject.repo
    if repo is None:
        return None
    head = read_text(os.path.join(repo.common_dir, "refs/remotes/origin/HEAD")) or ""
    if head.startswith("ref: refs/remotes/origin/"):
        return head.strip().removeprefix("ref: refs/remotes/origin/")
    for target in lines(repo, "for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD"):
        return target.split("/", 3)[-1]
    places = [f"refs/{kind}/{name}" for name in _USUAL_DEFAULTS for kind in ("heads", "remotes/*")]
    names = {ref.rpartition("/")[2] for ref in lines(repo, "for-each-ref", *places)} | {repo.branch}
    return next((name for name in _USUAL_DEFAULTS if name in names), None)


@value("git.upstream", ASKS_GIT)
def upstream(subject: Subject) -> str | None:
    """The branch that this one tracks, such as origin/main."""
    config, name = subject.repo.config if subject.repo else {}, subject.get("git.branch")
    remote, merge = config.get(f"branch.{name}.remote"), config.get(f"branch.{name}.merge")
    return f"{remote}/{merge.removeprefix('refs/heads/')}" if remote and merge else None


@value("git.head", ASKS_GIT)
def head(subject: Subject) -> str | None:
    """The last commit, as its short hash and subject."""
    found = lines(subject.repo, "rev-list", "-1", "--oneline", "HEAD", "--") if subject.repo else []
    return found[0] if found else None


@value("git.problem", ASKS_GIT)
def problem(subject: Subject) -> str | None:
    """Why git can't tell what is uncommitted, or null if it can. With a problem, a policy that
    reads `git.dirty` or a list of uncommitted files fails, and names it."""
    return status(subject.repo).problem if subject.repo else None


@value("git.dirty", ASKS_GIT)
def dirty(subject: Subject) -> bool | None:
    """Whether anything is uncommitted, untracked files included."""
    return bool(changed(subject)) if subject.repo else None


@value("git.changed", ASKS_GIT)
def changed(subject: Subject) -> list[str]:
    """Every staged, modified, deleted or untracked file, from the repository's root."""
    changes = ledger(subject, subject.repo).pending.values() if subject.repo else ()
    return [change.path for change in changes]


@value("git.staged", ASKS_GIT)
def staged(subject: Subject) -> list[str]:
    """The staged files. On `git commit`, also those that its `-a` or its paths would add."""
    changes = ledger(subject, subject.repo).pending.values() if subject.repo else ()
    return [change.path for change in changes if change.index not in " ?"]


@value("git.untracked", ASKS_GIT)
def untracked(subject: Subject) -> list[str]:
    """The files that git neither tracks nor ignores."""
    changes = ledger(subject, subject.repo).pending.values() if subject.repo else ()
    return [change.path for change in changes if change.untracked]


@value("git.addedLines", ASKS_GIT)
def added_lines(subject: Subject) -> list[str]:
    """The uncommitted new lines, untracked files included, each as `path: text`."""
    repo, found = subject.repo, []
    if repo is None:
        return []
    name, in_header = "", False
    flags = (*_PLAIN_DIFF, "-U0", "--no-prefix")
    for line in lines(repo, "diff", *flags, "HEAD", "--") or lines(
        repo, "diff", *flags, "--cached"
    ):
        if line.startswith(("diff ", "@@")):
            in_header = line.startswith("diff ")
        elif in_header and line.startswith("+++ "):
            name = line[4:].rstrip("\t")
        elif not in_header and line.startswith("+"):
            found.append(f"{name}: {line[1:]}")
    return found + _untracked_lines(repo)


def _untracked_lines(repo: Repo) -> list[str]:
    found: list[str] = []
    room = _MAX_NEW_BYTES
    for change in _changes(repo):
        path = os.path.join(repo.root, change.path)
        if not change.untracked or os.path.islink(path) or not os.path.isfile(path):
            continue
        with open(path, "rb") as file:
            start = file.read(_SNIFFED_BYTES)
            if b"\0" in start:
                continue
            content = start + file.read(room)
        room -= len(content)
        if room < 0:
            raise GitError(
                f"the untracked files hold over {_MAX_NEW_BYTES // 2**20} MB of text, the most"
                " that git.addedLines reads. Add the large ones to .gitignore"
            )
        found += [f"{change.path}: {line}" for line in as_text(content).splitlines()]
    return found


def _tip(subject: Subject, repo: Repo) -> str:
    name = subject.command.branch if subject.command else None
    exists = name and repo.ask("rev-parse", "-q", "--verify", f"refs/heads/{name}")
    return f"refs/heads/{name}" if exists else "HEAD"


def base_ref(subject: Subject, repo: Repo) -> str | None:
    name = subject.get("git.defaultBranch")
    refs = (f"refs/remotes/origin/{name}", f"refs/heads/{name}") if name else ()
    found = next((ref for ref in refs if repo.ask("rev-parse", "-q", "--verify", ref)), None)
    if found is None:
        repo.check_readable()
    return found


@value("git.changedSinceBase", ASKS_GIT)
def changed_since_base(subject: Subject) -> list[str]:
    """The files that this branch's commits have changed since it left the default branch."""
    repo = subject.repo
    if repo is None:
        return []
    base = base_ref(subject, repo)
    committed = ledger(subject, repo).committed if earlier_steps(subject) else []
    coming = [change.path for change in committed]
    done = _changed_between(repo, base, _tip(subject, repo)) if base else []
    return list(dict.fromkeys(done + coming))


def _changed_between(repo: Repo, base: str, tip: str) -> list[str]:
    diff = ("diff", *_PLAIN_DIFF, "--name-only", "-z")
    since_fork = (*diff, f"{base}...{tip}", "--")
    if repo.ask(*since_fork) is not None:
        return lines(repo, *since_fork)
    # A shallow clone may lack the commit where the two parted. Then every difference counts.
    return lines(repo, *diff, base, tip, "--")


@value("git.commitsSinceBase", ASKS_GIT)
def commits_since_base(subject: Subject) -> list[str]:
    """This branch's commits that the default branch lacks, each as its short hash and subject."""
    repo = subject.repo
    base = base_ref(subject, repo) if repo else None
    if repo is None or base is None:
        return []
    return lines(repo, "rev-list", "--oneline", f"{base}..{_tip(subject, repo)}", "--")


@value("git.unpushed", ASKS_GIT)
def unpushed(subject: Subject) -> list[str]:
    """This branch's commits that no remote has, each as its short hash and subject."""
    repo = subject.repo
    if repo is None:
        return []
    if not lines(repo, "for-each-ref", "--count=1", "refs/remotes"):
        repo.check_readable()
        return []
    args = ("--oneline", _tip(subject, repo), "--not", "--remotes", "--")
    return lines(repo, "rev-list", *args)


@value("git.stashes", ASKS_GIT)
def stashes(subject: Subject) -> int | None:
    """How many stashes there are, less those that earlier commands in the same text apply."""
    repo = subject.repo
    if repo is None:
        return None
    count = len(lines(repo, "rev-list", "--walk-reflogs", "refs/stash", "--"))
    if count == 0:  # git may have failed, and its log of stashes can still be counted
        count = (read_text(os.path.join(repo.common_dir, "logs/refs/stash")) or "").count("\n")
    earlier = [c.words for c in earlier_commands(subject) if c.words[:1] == ["stash"]]
    if not earlier:
        return count
    applied = [words[1:2] in (["apply"], ["pop"]) for words in earlier]
    made = applied.count(False)
    if not status(repo).problem:
        made = len(ledger(subject, repo).stashes)
    return max(0, count + made - max(0, sum(applied) - applied.count(False)))
