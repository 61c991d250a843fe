"""`git.*` values about a branch's commits, and about stashes."""

from cpo_plugin.git.history import PLAIN_DIFF
from cpo_plugin.git.repo import Repo
from cpo_plugin.git.status import status
from cpo_plugin.language.values.earlier import earlier_git, earlier_steps
from cpo_plugin.language.values.git_changes import ledger
from cpo_plugin.language.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.paths.pure import join
from cpo_plugin.system.files import read_text


@value("git.changedSinceBase", ASKS_GIT)
def changed_since_base(subject: Subject, repo: Repo) -> list[str]:
    """The files that this branch's commits have changed since it left the default branch."""
    paths = []
    base = base_ref(subject, repo)
    if base:
        paths += _changed_between(repo, base, _tip(subject, repo))
    if earlier_steps(subject):
        paths += [change.path for change in ledger(subject, repo).committed]
    return list(dict.fromkeys(paths))


@value("git.commitsSinceBase", ASKS_GIT)
def commits_since_base(subject: Subject, repo: Repo) -> list[str]:
    """This branch's commits that the default branch lacks, each as its short hash and subject."""
    base = base_ref(subject, repo)
    if base is None:
        return []
    return repo.ask_list("rev-list", "--oneline", f"{base}..{_tip(subject, repo)}", "--")


@value("git.unpushed", ASKS_GIT)
def unpushed(subject: Subject, repo: Repo) -> list[str]:
    """This branch's commits that no remote has, each as its short hash and subject."""
    if not repo.ask_list("for-each-ref", "--count=1", "refs/remotes"):
        repo.check_readable()
        return []
    return repo.ask_list("rev-list", "--oneline", _tip(subject, repo), "--not", "--remotes", "--")


@value("git.stashes", ASKS_GIT)
def stashes(subject: Subject, repo: Repo) -> int | None:
    """How many stashes there are, less those that earlier commands in the same text apply."""
    count = _count_stashes(repo)
    earlier = earlier_git(subject, "stash")
    if not earlier:
        return count

    applying = sum(command.words[1:2] in (["apply"], ["pop"]) for command in earlier)
    stashing = len(earlier) - applying
    # A stash that is made and applied in the same text leaves the older ones alone.
    older_applied = max(0, applying - stashing)
    made = stashing
    if not status(repo).problem:
        made = len(ledger(subject, repo).stashes)
    return max(0, count + made - older_applied)


def base_ref(subject: Subject, repo: Repo) -> str | None:
    """Return the ref of the default branch: origin's if there is one, else the local one."""
    name = subject.get("git.defaultBranch")
    if name:
        for ref in (f"refs/remotes/origin/{name}", f"refs/heads/{name}"):
            if _ref_exists(repo, ref):
                return ref
    # Finding none may also mean that git can't read the repository.
    repo.check_readable()
    return None


def _tip(subject: Subject, repo: Repo) -> str:
    """Return the ref of the branch that the command will run on."""
    command = subject.command
    if command and command.branch:
        ref = f"refs/heads/{command.branch}"
        if _ref_exists(repo, ref):
            return ref
    return "HEAD"


def _ref_exists(repo: Repo, ref: str) -> bool:
    return bool(repo.ask("rev-parse", "-q", "--verify", ref))


def _changed_between(repo: Repo, base: str, tip: str) -> list[str]:
    diff = ("diff", *PLAIN_DIFF, "--name-only", "-z")
    since_fork = (*diff, f"{base}...{tip}", "--")
    if repo.ask(*since_fork) is not None:
        return repo.ask_list(*since_fork)
    # A shallow clone may lack the commit where the two parted. Then every difference counts.
    return repo.ask_list(*diff, base, tip, "--")


def _count_stashes(repo: Repo) -> int:
    listed = repo.ask_list("rev-list", "--walk-reflogs", "refs/stash", "--")
    if listed:
        return len(listed)
    # git may have failed, and its log of stashes can still be counted.
    log = read_text(join(repo.common_dir, "logs/refs/stash")) or ""
    return log.count("\n")
