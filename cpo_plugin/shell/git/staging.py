"""Pathspecs, and the subcommands that stage work or put it somewhere safe."""

import os

from cpo_plugin.shell.git.ledger import EXCLUDED
from cpo_plugin.shell.git.repository import repo_of, root_of
from cpo_plugin.shell.model import GitAction, GitStep
from cpo_plugin.shell.output import ITEM, NO_ITEM
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known


def pathspecs(run: Run, names: list[str]) -> list[str]:
    """Make pathspecs absolute, for `ledger.covers`. Those that can't be are left out."""
    specs = [_absolute_pathspec(run, name) for name in names]
    return [spec for spec in specs if spec is not None]


def _absolute_pathspec(run: Run, name: str) -> str | None:
    mark = ""
    for prefix in (":!", ":^", ":(exclude)"):
        if name.startswith(prefix):
            mark = EXCLUDED
            name = name.removeprefix(prefix)
    if name.startswith(":(") and not name.startswith(":(top)"):
        # Other magic, such as icase or glob, is taken to include any file and to exclude none.
        magic = name.partition(")")[0]
        if mark or "exclude" in magic:
            return None
        name = ":/" if "top" in magic else "."
    if name.startswith((":/", ":(top)")):
        from_root = name.removeprefix(":(top)").removeprefix(":/")
        name = f"{root_of(run)}/{from_root}"
    if NO_ITEM in name:
        name = os.devnull
    # An unknown name might be any file, so it stands for its whole folder.
    while not known(name):
        name = os.path.dirname(name)
    path = run.scope.absolute(name or ".")
    if not known(path):
        return None
    return mark + run.analysis.disk.resolve(path, follow=False)


def is_path(run: Run, name: str) -> bool:
    """Whether git takes a word for a path. Without `--`, it takes it for a revision if it can."""
    if not known(name):
        return "/" in name or name in (ITEM, NO_ITEM)
    path = run.resolve(name)
    exists = path is not None and os.path.lexists(path)
    is_pattern = any(character in name for character in "*?:")
    if not exists and not is_pattern:
        return False
    repo = repo_of(run)
    if repo is None:
        return True
    return repo.ask("rev-parse", "-q", "--verify", name + "^{commit}") is None


def record_step(run: Run, action: GitAction, names: list[str], *, untracked: bool = False) -> None:
    """Record a step for the ledger. With `untracked`, it takes in untracked files too."""
    repo = repo_of(run)
    if repo:
        step = GitStep(run.command, repo.root, action, pathspecs(run, names), untracked)
        run.analysis.script.git_steps.append(step)


def add(run: Run) -> None:
    """Follow `git add`."""
    options = run.options
    if options.has("-p", "--patch", "-N") or run.command.unknown:
        return
    if options.has("-f", "--force"):  # an ignored file that is committed gets published
        for name in options.operands:
            run.read(name, recursive=True).show(sent=True)
    tracked_only = options.has("-u", "--update")
    if options.operands or tracked_only or options.has("-A", "--all"):
        record_step(run, "stage", options.operands, untracked=not tracked_only)


def commit(run: Run) -> None:
    """Follow `git commit`, which first stages what `-a` or its paths name."""
    options = run.options
    if not all(known(name) for name in options.operands):
        return
    if options.has("-a", "--all") or options.operands:
        record_step(run, "stage", options.operands)
    record_step(run, "commit", options.operands)


def stash(run: Run) -> None:
    """Follow `git stash`, whose action is `push` unless one stands before `--`."""
    options = run.options
    if options.operands and options.dashes != 0:
        action, *names = options.operands
    else:
        action = "push"
        names = options.operands
    if action in ("pop", "apply"):
        record_step(run, "unstash", [])
    elif action in ("push", "save") and not options.has("-p", "--patch", "-S", "--staged"):
        if action == "save":
            names = []  # its words are a message
        untracked = options.has("-u", "--include-untracked", "-a", "--all")
        record_step(run, "stash", names, untracked=untracked)
