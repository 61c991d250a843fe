"""The untracked files that `git clean` would delete."""

import os

from cpo_plugin.shell.git.discarding import (
    discard,
    scope_for,
    setting,
    write_together,
    write_unknown,
)
from cpo_plugin.shell.git.ledger import Ledger
from cpo_plugin.shell.git.queries import repo_of
from cpo_plugin.shell.git.staging import pathspecs
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.run import Run
from cpo_plugin.system.git import GitError, Repo, is_true
from cpo_plugin.system.git_status import status


def clean(run: Run) -> None:
    options, repo = run.options, repo_of(run)
    if options.has("-n", "--dry-run", "-i", "--interactive"):
        return
    if repo is None:
        discard(run, [], staged_too=False)
        return
    force = options.flags.count("-f") + options.flags.count("--force")
    if not force and is_true(setting(run, repo, "clean.requireforce") or "true"):
        return
    specs = pathspecs(run, options.operands or ["."])
    try:
        doomed = _candidates(run, repo, specs)
    except GitError:
        write_unknown(run, repo, scope_for(repo, specs), "delete")
        return
    if steps := run.analysis.script.git_steps:
        pending = Ledger(repo, steps, status(repo).changes).pending
        doomed = [path for path in doomed if path not in pending or pending[path].untracked]
    reach = Reach(ignored=options.has("-x", "-X"))
    # It takes a second -f to remove a repository inside this one.
    if force < 2:
        doomed = [path for path in doomed if not _in_other_checkout(run, repo, path)]
        reach.test = lambda path: not _in_other_checkout(run, repo, os.path.dirname(path))
    for path in doomed[:MAX_NAMES]:
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        run.write(path, "delete", recursive=True, reach=reach if is_folder else None)
    write_together(run, doomed[MAX_NAMES:], "delete")


def _candidates(run: Run, repo: Repo, specs: list[str]) -> list[str]:
    """The absolute paths of the files and whole folders that the command's options select."""
    options = run.options
    patterns = [f"--exclude={pattern}" for pattern in options.all_of(["-e", "--exclude"])]
    flags = list(patterns)
    if not options.has("-x"):
        flags.append("--exclude-standard")
    if options.has("-X"):
        flags.append("--ignored")
    names = _untracked(repo, specs, "--directory", *flags)
    folders = tuple(name for name in names if name.endswith("/"))
    if not options.has("-d") and not options.operands:
        return [name for name in names if not name.endswith("/")]
    if folders and patterns and not options.has("-X"):
        # A folder in which a pattern spares something goes file by file.
        kept = _ancestors(_untracked(repo, specs, "--ignored", *patterns))
        opened = tuple(folder for folder in folders if folder in kept)
        if opened:
            names = sorted(set(names).difference(opened))
            names += [name for name in _untracked(repo, specs, *flags) if name.startswith(opened)]
    return [name.rstrip("/") for name in names]


def _ancestors(paths: list[str]) -> set[str]:
    """Every folder above these paths, with a slash at its end."""
    found: set[str] = set()
    for path in paths:
        folder = os.path.dirname(path)
        while folder + "/" not in found:
            found.add(folder + "/")
            folder = os.path.dirname(folder)
    return found


def _untracked(repo: Repo, specs: list[str], *flags: str) -> list[str]:
    """Absolute paths. That of a folder ends in a slash."""
    paths = [spec if spec[0] != "!" else f":(exclude){spec[1:]}" for spec in specs]
    listed = repo.run("ls-files", "-z", "--others", *flags, "--", *paths)
    return [os.path.join(repo.root, name) for name in os.fsdecode(listed).split("\0") if name]


def _in_other_checkout(run: Run, repo: Repo, path: str) -> bool:
    if not os.path.isdir(path) or os.path.islink(path):
        return False
    holder = run.analysis.repos.of(path)
    return holder is not None and len(holder.root) > len(repo.root)
