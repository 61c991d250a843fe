"""Records the files whose uncommitted changes a git command would throw away."""

import os

from cpo_plugin.git.repo import Repo, is_true
from cpo_plugin.git.status import Scope, Status, StatusEntry, scope_of, work
from cpo_plugin.paths.pure import common_folder, join, upward, within
from cpo_plugin.shell import access
from cpo_plugin.shell.git.conflicts import resolved_by_hand
from cpo_plugin.shell.git.ledger import EXCLUDED, Ledger, covers
from cpo_plugin.shell.git.repository import repo_of, setting
from cpo_plugin.shell.git.staging import pathspecs
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.patterns import is_wild
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known, unknown_text


def discard(run: Run, names: list[str], *, staged_too: bool) -> None:
    """Overwrite each changed file among `names`, or with none, in the whole checkout."""
    repo = repo_of(run)
    if repo:
        specs = pathspecs(run, names)
        discard_in(run, repo, specs, staged_too=staged_too, recurse=_recurses(run, repo))
    elif run.scope.cwd is None:
        run.write(unknown_text("*", filled=True), "overwrite", recursive=True)


def discard_in(run: Run, repo: Repo, specs: list[str], *, staged_too: bool, recurse: bool) -> None:
    """Overwrite the changed files that `specs` cover, and with `recurse`, those in submodules."""
    scope = scope_for(repo, specs)
    found = _tracked_work(run, repo, scope)
    if found.problem:
        write_unknown(run, repo, scope, "overwrite")
        return
    pending = Ledger(repo, run.analysis.script.git_steps, found.changes).pending
    lost = [
        path
        for path, change in pending.items()
        if covers(specs, path) and _is_overwritten(repo, change, staged_too)
    ]
    _overwrite(run, lost)
    if not recurse:
        return
    for path in found.submodules:
        submodule = run.analysis.repos.of(path) if covers(specs, path) else None
        if submodule:
            discard_in(run, submodule, [], staged_too=True, recurse=True)


def discard_staged(run: Run) -> None:
    """Overwrite what `reset --merge` drops. That is someone's work only if no merge staged it."""
    repo = repo_of(run)
    if repo is None or _is_merging(repo):
        return
    found = _tracked_work(run, repo, ())
    if found.problem:
        write_unknown(run, repo, (), "overwrite")
    if any(_is_conflict(change) for change in found.changes):
        return
    pending = Ledger(repo, run.analysis.script.git_steps, found.changes).pending
    # git refuses to go on if a staged file has been edited since.
    staged = [path for path, change in pending.items() if change.worktree == " "]
    _overwrite(run, staged)


def discard_resolutions(run: Run) -> None:
    """Overwrite what was resolved by hand, as giving up a merge or a rebase does."""
    repo = repo_of(run)
    if repo and run.options.has("--abort", "--skip"):
        _overwrite(run, sorted(resolved_by_hand(repo)))


def overwrite_untracked(run: Run, revisions: list[str]) -> None:
    """Overwrite the untracked files that a forced move to a revision replaces with its own."""
    repo = repo_of(run)
    if repo is None or not revisions:
        return
    revision = revisions[0]
    if revision in ("HEAD", "@") or not known(revision):
        return
    if _tracked_work(run, repo, ()).problem:  # `discard` has recorded the tree as unknown
        return
    only_in_revision = ("--cached", "--name-only", "-z", "--diff-filter=D", "--end-of-options")
    # A failure means that git knows no such revision yet.
    names = repo.ask_list("diff-index", *only_in_revision, revision, "--")
    paths = [join(repo.root, name) for name in names]
    _overwrite(run, [path for path in paths if os.path.isfile(path)])


def scope_for(repo: Repo, specs: list[str]) -> Scope:
    """Find the part of the checkout that these pathspecs can reach."""
    paths = []
    for spec in specs:
        if spec.startswith(EXCLUDED):
            continue
        while is_wild(spec) and within(os.path.dirname(spec), repo.root):
            spec = os.path.dirname(spec)
        paths.append(spec)
    return scope_of(repo, paths)


def write_unknown(run: Run, repo: Repo, scope: Scope, operation: access.Change) -> None:
    """Record that any file in the scope may be meant, since git can't list them."""
    reach = Reach(ignored=False, test=lambda path: "/.git/" not in path)
    for path in scope or (repo.root,):
        written = run.write(path, operation, recursive=True, reach=reach, follow=False)
        if written and written.recursive:
            written.partial = True


def write_together(run: Run, paths: list[str], operation: access.Change) -> None:
    """Record one access for many paths, which costs less to judge and leaves none out."""
    if not paths:
        return
    listed = set(paths)
    folder = common_folder([os.path.dirname(path) for path in paths])
    reach = Reach(test=lambda path: not listed.isdisjoint(upward(path)))
    run.write(folder, operation, recursive=True, partial=True, reach=reach)


def _overwrite(run: Run, paths: list[str]) -> None:
    for path in paths[:MAX_NAMES]:
        run.write(path, "overwrite", follow=False)
    write_together(run, paths[MAX_NAMES:], "overwrite")


def _tracked_work(run: Run, repo: Repo, scope: Scope) -> Status:
    """List the changes. Untracked files are slow to list, and matter only once staged."""
    steps = run.analysis.script.git_steps
    stages_new_files = any(step.action == "stage" and step.untracked for step in steps)
    return work(repo, scope, untracked=stages_new_files)


def _is_merging(repo: Repo) -> bool:
    marks = ("MERGE_HEAD", "MERGE_MSG", "SQUASH_MSG")
    return any(os.path.exists(join(repo.git_dir, mark)) for mark in marks)


def _recurses(run: Run, repo: Repo) -> bool:
    """Whether the command goes on into submodules."""
    if run.options.has("--no-recurse-submodules"):
        return False
    if run.options.has("--recurse-submodules"):
        return True
    has_submodules = os.path.exists(join(repo.root, ".gitmodules"))
    return has_submodules and is_true(setting(run, repo, "submodule.recurse"))


def _is_overwritten(repo: Repo, change: StatusEntry, staged_too: bool) -> bool:
    """Whether restoring the file loses this change."""
    if change.untracked or change.hidden == "skip-worktree":
        return False
    # git can make a conflict again, and picking a side is the usual way to settle one.
    if _is_conflict(change):
        return f"{repo.root}/{change.path}" in resolved_by_hand(repo)
    return staged_too or change.worktree != " "


def _is_conflict(change: StatusEntry) -> bool:
    letters = change.index + change.worktree
    return "U" in letters or letters in ("AA", "DD")
