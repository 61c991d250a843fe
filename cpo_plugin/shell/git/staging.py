"""Pathspecs, and the subcommands that stage work or put it somewhere safe."""

import os

from cpo_plugin.shell.git.command import root_of
from cpo_plugin.shell.git.queries import repo_of
from cpo_plugin.shell.model import GitAction, GitStep
from cpo_plugin.shell.output import ITEM, NO_ITEM
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known


def pathspecs(run: Run, names: list[str]) -> list[str]:
    """Absolute. An unknown name might be any file, so it stands for its whole folder."""
    specs = []
    for name in names:
        mark = ""
        for magic in (":!", ":^", ":(exclude)"):
            if name.startswith(magic):
                mark, name = "!", name.removeprefix(magic)
        if name.startswith(":(") and not name.startswith(":(top)"):
            # Other magic, such as icase or glob, is taken to reach any file.
            if mark or "exclude" in name.partition(")")[0]:
                continue
            name = ":/" if "top" in name.partition(")")[0] else "."
        if name.startswith((":/", ":(top)")):
            name = f"{root_of(run)}/{name.removeprefix(':(top)').removeprefix(':/')}"
        name = os.devnull if NO_ITEM in name else name
        while not known(name):
            name = os.path.dirname(name)
        if known(path := run.scope.absolute(name or ".")):
            specs.append(mark + run.analysis.disk.resolve(path, follow=False))
    return specs


def is_path(run: Run, name: str) -> bool:
    """Without `--`, git takes a word for a revision if it can."""
    if not known(name):
        return "/" in name or name in (ITEM, NO_ITEM)
    path, repo = run.resolve(name), repo_of(run)
    if not (any(char in name for char in "*?:") or (path and os.path.lexists(path))):
        return False
    return not repo or repo.ask("rev-parse", "-q", "--verify", name + "^{commit}") is None


def note(run: Run, action: GitAction, names: list[str], *, untracked: bool = False) -> None:
    if repo := repo_of(run):
        step = GitStep(run.command, repo.root, action, pathspecs(run, names), untracked)
        run.analysis.script.git_steps.append(step)


def add(run: Run) -> None:
    options = run.options
    if options.has("-n", "--dry-run", "-p", "--patch", "-N") or run.command.unknown:
        return
    if options.has("-f", "--force"):  # an ignored file that is committed gets published
        for name in options.operands:
            run.read(name).show()
    if options.operands or options.has("-A", "--all", "-u", "--update"):
        note(run, "stage", options.operands, untracked=not options.has("-u", "--update"))


def commit(run: Run) -> None:
    options = run.options
    if not options.has("--dry-run") and all(map(known, options.operands)):
        if options.has("-a", "--all") or options.operands:
            note(run, "stage", options.operands)
        note(run, "commit", options.operands)


def stash(run: Run) -> None:
    options = run.options
    action, *names = options.operands if options.operands and options.dashes != 0 else ["push"]
    names = options.operands if options.dashes == 0 else names
    if action in ("pop", "apply"):
        note(run, "unstash", [])
    elif action in ("push", "save") and not options.has("-p", "--patch", "-S", "--staged"):
        untracked = options.has("-u", "--include-untracked", "-a", "--all")
        note(run, "stash", names if action == "push" else [], untracked=untracked)
