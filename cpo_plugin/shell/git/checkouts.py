"""Which branch a checkout is on, and the checkouts that the text itself makes."""

import os

from cpo_plugin.shell.git.command import root_of
from cpo_plugin.shell.git.discarding import write_together, write_unknown
from cpo_plugin.shell.git.ledger import Ledger
from cpo_plugin.shell.git.queries import current_branch, repo_of
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import unknown_text
from cpo_plugin.system.git_status import work

_DETACHED = "HEAD"


def switch_to(run: Run, name: str | None) -> None:
    root, repo = root_of(run), repo_of(run)
    if not root or not name:
        return
    previous = run.analysis.branches.get(f"{root}:previous")
    run.analysis.branches[f"{root}:previous"] = current_branch(run) or _DETACHED
    if name == "-":
        asked = repo and repo.ask("rev-parse", "--abbrev-ref", "@{-1}")
        name = previous or (asked or "").strip() or unknown_text("-")
    run.analysis.branches[root] = name


def target_branch(run: Run, words: list[str]) -> str | None:
    options = run.options
    made = options.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    if made or not words or words[0] in ("HEAD", "@"):
        return made or (_DETACHED if options.has("--detach", "-d") else None)
    if options.has("-t", "--track"):
        return words[0].partition("/")[2]
    remote = words[0].startswith(("origin/", "upstream/")) or any(c in words[0] for c in "~^")
    return _DETACHED if options.has("--detach", "-d") or remote else words[0]


def _start(run: Run, name: str, branch: str | None) -> None:
    path = run.resolve(name)
    if path and not run.analysis.disk.exists(os.path.join(path, ".git")):
        run.write(name, "create", folder=True)
        run.analysis.disk.make(os.path.join(path, ".git"), folder=True)
        run.analysis.fresh_repos.add(path)
        if branch:
            run.analysis.branches[path] = branch


def clone(run: Run) -> None:
    run.analysis.disk.uncertain = True
    if words := run.options.operands:
        named = os.path.basename(words[0].rstrip("/")).rpartition(":")[2].removesuffix(".git")
        _start(run, words[1] if words[1:] else named, run.options.value("-b", "--branch"))


def init(run: Run) -> None:
    _start(run, (run.options.operands or ["."])[0], run.options.value("-b", "--initial-branch"))


def worktree(run: Run) -> None:
    action, name, revision, *_ = *run.options.operands, "", "", ""
    run.analysis.disk.uncertain = True
    if action == "add" and name:
        _start(run, name, run.options.value("-b", "-B") or revision or os.path.basename(name))
    elif action == "remove" and run.options.has("-f", "--force") and (path := run.resolve(name)):
        repo = run.analysis.repos.of(path)
        if repo is None or repo.root != path:
            return
        found = work(repo)
        if found.problem:
            write_unknown(run, repo, (), "delete")
        pending = Ledger(repo, run.analysis.script.git_steps, found.changes).pending
        lost = [changed.rstrip("/") for changed in pending] + found.submodules
        for changed in lost[:MAX_NAMES]:
            run.write(changed, "delete", recursive=True)
        write_together(run, lost[MAX_NAMES:], "delete")
