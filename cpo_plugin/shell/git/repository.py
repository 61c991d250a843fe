"""The repository that a git command works in, as earlier commands in the same text left it."""

from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import is_root, upward
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.shell.run import Run


def root_of(run: Run) -> str | None:
    """Find the root of the command's checkout, which this text may itself have made."""
    if run.scope.cwd is None:
        return None
    cwd = real_path(run.scope.cwd)
    for folder in upward(cwd):
        if folder in run.analysis.fresh_repos and not is_root(folder):
            return folder
    repo = run.analysis.repos.seen_by(run.command, cwd)
    return repo.root if repo else None


def repo_of(run: Run) -> Repo | None:
    """Find the command's repository. One that this text makes holds no work yet, so it is None."""
    root = root_of(run)
    if root in run.analysis.fresh_repos:
        return None
    return run.analysis.repos.seen_by(run.command, root)


def current_branch(run: Run) -> str | None:
    """Name the branch that the command runs on."""
    switched_to = run.analysis.branches.get(root_of(run) or "")
    if switched_to:
        return switched_to
    repo = repo_of(run)
    return repo.branch if repo else None


def setting(run: Run, repo: Repo, key: str) -> str | None:
    """Read a setting, counting the command's own `-c` and the text's `git config`."""
    return dict(run.command.git_settings).get(key, repo.config.get(key))
