"""Which branch a checkout is on, and the checkouts that the text itself makes or removes."""

import os

from cpo_plugin.git.status import work
from cpo_plugin.paths.pure import join
from cpo_plugin.shell.git.discarding import discard, write_together, write_unknown
from cpo_plugin.shell.git.ledger import Ledger
from cpo_plugin.shell.git.repository import current_branch, repo_of, root_of
from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.junctions import delete_through_junctions
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import unknown_text

_DETACHED = "HEAD"


def switch_to(run: Run, name: str | None) -> None:
    """Remember the branch that later commands run on. `-` is the one before this."""
    root = root_of(run)
    if not root or not name:
        return
    branches = run.analysis.branches
    previous_key = f"{root}:previous"
    if name == "-":
        name = branches.get(previous_key) or _previous_branch(run)
    branches[previous_key] = current_branch(run) or _DETACHED
    branches[root] = name


def _previous_branch(run: Run) -> str:
    """Ask git which branch was checked out before the current one."""
    repo = repo_of(run)
    answer = repo.ask("rev-parse", "--abbrev-ref", "@{-1}") if repo else None
    if answer and answer.strip():
        return answer.strip()
    return unknown_text("-")


def target_branch(run: Run) -> str | None:
    """Name the branch that `git switch` or `git checkout` ends on, or None if it stays."""
    options = run.options
    created = options.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    if created:
        return created
    detaches = options.has("--detach", "-d")
    target = options.operand(0, "HEAD")
    if target in ("HEAD", "@"):
        return _DETACHED if detaches else None
    if options.has("-t", "--track"):
        _remote, _, branch = target.partition("/")
        return branch
    is_remote = target.startswith(("origin/", "upstream/"))
    is_ancestor = "~" in target or "^" in target
    if detaches or is_remote or is_ancestor:
        return _DETACHED
    return target


def pull_request(run: Run) -> Output:
    """Follow `gh pr checkout`, which resets the branch and its files if it is forced."""
    if run.options.has("-f", "--force"):
        discard(run, [], staged_too=True)
    return by_table(run)


def clone(run: Run) -> None:
    """Follow `git clone`, whose folder is by default named after the URL."""
    run.analysis.disk.uncertain = True
    options = run.options
    if not options.operands:
        return
    last_part = os.path.basename(options.operands[0].rstrip("/"))
    default_folder = last_part.rpartition(":")[2].removesuffix(".git")
    _create_checkout(run, options.operand(1, default_folder), options.value("-b", "--branch"))


def init(run: Run) -> None:
    """Follow `git init`."""
    options = run.options
    _create_checkout(run, options.operand(0, "."), options.value("-b", "--initial-branch"))


def worktree(run: Run) -> None:
    """Follow `git worktree add`, and `remove` when it is forced past uncommitted work."""
    run.analysis.disk.uncertain = True
    options = run.options
    action = options.operand(0, "")
    name = options.operand(1, "")
    if action == "add" and name:
        branch = options.value("-b", "-B") or options.operand(2, "") or os.path.basename(name)
        _create_checkout(run, name, branch)
    elif action == "remove" and (root := run.resolve(name)):
        if options.has("-f", "--force"):
            _delete_work_in(run, root)
        delete_through_junctions(run, root)


def _create_checkout(run: Run, name: str, branch: str | None) -> None:
    """Record a new checkout in the folder `name`, unless one is there."""
    path = run.resolve(name)
    if not path:
        return
    git_dir = join(path, ".git")
    if run.analysis.disk.exists(git_dir):
        return
    run.write(name, "create", folder=True)
    run.analysis.disk.make(git_dir, folder=True)
    run.analysis.fresh_repos.add(path)
    if branch:
        run.analysis.branches[path] = branch


def _delete_work_in(run: Run, root: str | None) -> None:
    """Record the deletion of the uncommitted work in the checkout at `root`."""
    repo = run.analysis.repos.of(root)
    if repo is None or repo.root != root:
        return
    found = work(repo)
    if found.problem:
        write_unknown(run, repo, (), "delete")
    pending = Ledger(repo, run.analysis.script.git_steps, found.changes).pending
    lost = [path.rstrip("/") for path in pending] + found.submodules
    for path in lost[:MAX_NAMES]:
        run.write(path, "delete", recursive=True)
    write_together(run, lost[MAX_NAMES:], "delete")
