"""`git.*` values that say which repository and branch the path or the command is in.

All `git.*` values are null or empty outside a repository. They count what earlier commands in the
same shell text do: a switch, a write, an add, a commit, a stash.
"""

from cpo_plugin.git.repo import Repo
from cpo_plugin.language.values.registry import ASKS_GIT, PARSES, READS_DISK, Subject, value
from cpo_plugin.paths.pure import join
from cpo_plugin.shell.model import Command
from cpo_plugin.system.files import read_text

_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk")
_MAKES_NO_BRANCH = {
    *("--delete", "--list", "--all", "--remotes", "--contains", "--no-contains", "--merged"),
    *("--no-merged", "--set-upstream-to", "--unset-upstream", "--edit-description"),
}
_POINTS_AT_ORIGIN = "ref: refs/remotes/origin/"


@value("git.root", READS_DISK)
def root(repo: Repo) -> str | None:
    """The folder of the checkout."""
    return repo.root


@value("git.branch", READS_DISK)
def branch(subject: Subject) -> str | None:
    """The branch, counting a switch earlier in the same shell text. Null if HEAD is detached."""
    command = subject.command
    if command and command.branch == "HEAD":
        return None
    if command and command.branch:
        return command.branch
    repo = subject.repo
    if repo is None:
        return None
    return repo.branch


@value("git.newBranches", PARSES)
def new_branches(command: Command) -> list[str]:
    """The names that the command gives to branches: by `switch -c`, `checkout -b`, `worktree add
    -b`, or `branch`, also as it renames or copies one."""
    if command.program != "git" or not command.words:
        return []
    verb, *names = command.words
    if verb in ("switch", "checkout", "worktree"):
        # Before the subcommand, `-c` and `-C` are git's own flags.
        args = command.args[command.args.index(verb) :] if verb in command.args else command.args
        given = command.values_of("-b", "-B", "-c", "-C", "--orphan") or []
        return [name for name in given if any(arg.endswith(name) for arg in args)]
    if verb != "branch":
        return []
    flags = command.long_flags()
    if flags & {"--move", "--copy", "-M"}:
        return names[-1:]
    return [] if flags & _MAKES_NO_BRANCH else names[:1]


@value("git.defaultBranch", ASKS_GIT)
def default_branch(repo: Repo) -> str | None:
    """The remote's default branch; failing that, whichever of main, master and trunk exists."""
    # Reading the usual file spares starting git.
    origin_head = read_text(join(repo.common_dir, "refs/remotes/origin/HEAD")) or ""
    if origin_head.startswith(_POINTS_AT_ORIGIN):
        return origin_head.strip().removeprefix(_POINTS_AT_ORIGIN)
    remote_heads = repo.ask_list("for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD")
    if remote_heads:
        # refs/remotes/REMOTE/BRANCH
        return remote_heads[0].split("/", 3)[-1]
    return _first_usual_branch(repo)


@value("git.upstream", ASKS_GIT)
def upstream(subject: Subject, repo: Repo) -> str | None:
    """The branch that this one tracks, such as origin/main."""
    section = f"branch.{subject.get('git.branch')}"
    remote = repo.config.get(f"{section}.remote")
    merge = repo.config.get(f"{section}.merge")
    if not remote or not merge:
        return None
    return f"{remote}/{merge.removeprefix('refs/heads/')}"


@value("git.head", ASKS_GIT)
def head(repo: Repo) -> str | None:
    """The last commit, as its short hash and subject."""
    commits = repo.ask_list("rev-list", "-1", "--oneline", "HEAD", "--")
    return next(iter(commits), None)


def _first_usual_branch(repo: Repo) -> str | None:
    """Return the first of the usual default branches that exists, here or on a remote."""
    patterns = []
    for name in _USUAL_DEFAULT_BRANCHES:
        patterns += [f"refs/heads/{name}", f"refs/remotes/*/{name}"]
    existing = {ref.rpartition("/")[2] for ref in repo.ask_list("for-each-ref", *patterns)}
    for name in _USUAL_DEFAULT_BRANCHES:
        # A branch with no commit yet has no ref.
        if name in existing or name == repo.branch:
            return name
    return None
