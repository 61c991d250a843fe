"""The untracked files that `git clean` would delete."""

import os

from cpo_plugin.git import index
from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo, is_true
from cpo_plugin.git.status import status
from cpo_plugin.paths.pure import as_folder, upward, within
from cpo_plugin.shell.git.discarding import discard, scope_for, write_together, write_unknown
from cpo_plugin.shell.git.ledger import EXCLUDED, Ledger
from cpo_plugin.shell.git.repository import repo_of, setting
from cpo_plugin.shell.git.staging import pathspecs
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import Access, Reach
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.tree_walk import reaches
from cpo_plugin.system.files import is_plain_folder


def clean(run: Run) -> None:
    """Record each file and folder that the command deletes."""
    options = run.options
    if options.has("-i", "--interactive"):
        return
    repo = repo_of(run)
    if repo is None:
        discard(run, [], staged_too=False)
        return
    force_count = options.flags.count("-f") + options.flags.count("--force")
    if not force_count and is_true(setting(run, repo, "clean.requireforce") or "true"):
        return

    specs = pathspecs(run, options.operands or ["."])
    try:
        paths = _selected_paths(run, repo, specs)
    except GitError:
        write_unknown(run, repo, scope_for(repo, specs), "delete")
        return
    paths = _still_untracked(run, repo, paths)

    reach = Reach(ignored=options.has("-x", "-X"))
    # It takes a second -f to remove a repository inside this one.
    if force_count < 2:
        paths = [path for path in paths if not _in_other_checkout(run, repo, path)]
        reach.test = lambda path: not _in_other_checkout(run, repo, os.path.dirname(path))
    for path in paths[:MAX_NAMES]:
        run.write(path, "delete", recursive=True, reach=reach if is_plain_folder(path) else None)
    write_together(run, paths[MAX_NAMES:], "delete")


def _selected_paths(run: Run, repo: Repo, specs: list[str]) -> list[str]:
    """List the files and whole folders that the command's options select, as absolute paths."""
    options = run.options
    excludes = [f"--exclude={pattern}" for pattern in options.all_of(["-e", "--exclude"])]
    flags = list(excludes)
    if not options.has("-x") and not _ignore_file_has_gone(run, repo):
        flags.append("--exclude-standard")
    if options.has("-X"):
        flags.append("--ignored")
    paths = _list_untracked(repo, specs, "--directory", *flags)
    if not options.has("-d") and not options.operands:
        return [path for path in paths if not path.endswith("/")]

    folders = [path for path in paths if path.endswith("/")]
    if folders and excludes and not options.has("-X"):
        # A folder in which a pattern spares something goes file by file.
        spared = _list_untracked(repo, specs, "--ignored", *excludes)
        holding = {as_folder(above) for path in spared for above in upward(os.path.dirname(path))}
        opened = tuple(folder for folder in folders if folder in holding)
        if opened:
            files = _list_untracked(repo, specs, *flags)
            paths = sorted(set(paths).difference(opened))
            paths += [path for path in files if path.startswith(opened)]
    return [path.rstrip("/") for path in paths]


def _ignore_file_has_gone(run: Run, repo: Repo) -> bool:
    """Whether earlier commands in the same text have removed the checkout's .gitignore."""
    path = f"{repo.root}/.gitignore"
    if not os.path.exists(path):
        return False
    writes = (it for it in run.analysis.script.effects if isinstance(it, Access))
    deletions = [it for it in writes if it.operation == "delete" and within(path, it.path)]
    return any(it.path == path or (it.recursive and reaches(it, path)) for it in deletions)


def _still_untracked(run: Run, repo: Repo, paths: list[str]) -> list[str]:
    """Leave out the files that earlier commands in the same text have staged."""
    steps = run.analysis.script.git_steps
    if not steps:
        return paths
    pending = Ledger(repo, steps, status(repo).changes).pending
    return [path for path in paths if path not in pending or pending[path].untracked]


def _list_untracked(repo: Repo, specs: list[str], *flags: str) -> list[str]:
    """Ask git for the untracked paths, made absolute. That of a folder ends in a slash."""
    arguments = []
    for spec in specs:
        if spec.startswith(EXCLUDED):
            spec = ":(exclude)" + spec.removeprefix(EXCLUDED)
        arguments.append(spec)
    return index.untracked(repo, arguments, flags)


def _in_other_checkout(run: Run, repo: Repo, path: str) -> bool:
    """Whether `path` is a folder of a repository that lies inside `repo`."""
    if not is_plain_folder(path):
        return False
    holder = run.analysis.repos.of(path)
    return holder is not None and len(holder.root) > len(repo.root)
