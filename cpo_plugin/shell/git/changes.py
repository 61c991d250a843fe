"""Subcommands that change working files, the index or the branch."""

import os
from collections.abc import Callable

from cpo_plugin.shell.git.command import root_of
from cpo_plugin.shell.git.ledger import Ledger, covers
from cpo_plugin.shell.git.queries import current_branch, repo_of
from cpo_plugin.shell.holes import hole, known
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import GitAction, GitStep, Reach
from cpo_plugin.shell.run import Run
from cpo_plugin.system.git import Change, Repo

_DETACHED = "HEAD"
_TRACKED = Reach(ignored=False, untracked=False)


def _pathspecs(run: Run, names: list[str]) -> list[str]:
    """Absolute. An unknown name might be any file, so it stands for its whole folder."""
    specs = []
    for name in names:
        mark = ""
        for magic in (":!", ":^", ":(exclude)"):
            if name.startswith(magic):
                mark, name = "!", name.removeprefix(magic)
        if name.startswith((":/", ":(top)")):
            name = f"{root_of(run)}/{name.removeprefix(':(top)').removeprefix(':/')}"
        while not known(name):
            name = os.path.dirname(name)
        if known(path := run.scope.absolute(name or ".")):
            specs.append(mark + run.analysis.disk.resolve(path, follow=False))
    return specs


def _note(run: Run, action: GitAction, names: list[str], *, untracked: bool = False) -> None:
    if repo := repo_of(run):
        step = GitStep(run.command, repo.root, action, _pathspecs(run, names), untracked)
        run.analysis.script.git_steps.append(step)


def _pending(run: Run, repo: Repo) -> dict[str, Change]:
    return Ledger(repo, run.analysis.script.git_steps).pending


def _discard(run: Run, names: list[str], *, staged_too: bool) -> None:
    """Each file whose uncommitted changes would be overwritten."""
    repo = repo_of(run)
    if repo is None:
        if run.scope.cwd is None:
            run.write(hole("*", filled=True), "overwrite", recursive=True)
        return
    specs = _pathspecs(run, names)
    lost = [
        path
        for path, change in _pending(run, repo).items()
        if not change.untracked and covers(specs, path)
        if (staged_too or change.worktree != " ") and not _in_conflict(change)
    ]
    for path in lost[:MAX_NAMES]:
        run.write(path, "overwrite", follow=False)


def _in_conflict(change: Change) -> bool:
    """Git can make a conflict again, and picking a side is the usual way to settle one."""
    letters = change.index + change.worktree
    return "U" in letters or letters in ("AA", "DD")


def _restore(run: Run, names: list[str], source: str | None, *, staged_too: bool) -> None:
    _discard(run, names, staged_too=staged_too)
    if source not in (None, "HEAD", "@"):
        for name in names:
            if known(name) and not name.startswith(":"):
                written = run.write(name, "edit", recursive=True, reach=_TRACKED)
                if written and written.recursive:
                    written.partial = True


def _switch_to(run: Run, name: str | None) -> None:
    root, repo = root_of(run), repo_of(run)
    if not root or not name or name in ("HEAD", "@"):
        return
    previous = run.analysis.branches.get(f"{root}:previous")
    run.analysis.branches[f"{root}:previous"] = current_branch(run) or _DETACHED
    if name == "-":
        asked = repo and repo.ask("rev-parse", "--abbrev-ref", "@{-1}")
        name = previous or (asked or "").strip() or hole("-")
    run.analysis.branches[root] = name


def _target_branch(run: Run, words: list[str]) -> str | None:
    options = run.options
    made = options.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    if made or not words:
        return made or (_DETACHED if options.has("--detach", "-d") else None)
    if options.has("-t", "--track"):
        return words[0].partition("/")[2]
    remote = words[0].startswith(("origin/", "upstream/")) or any(c in words[0] for c in "~^")
    return _DETACHED if options.has("--detach", "-d") or remote else words[0]


def _is_path(run: Run, name: str) -> bool:
    """Without `--`, git takes a word for a revision if it can."""
    if not known(name):
        return "/" in name or name in ("", hole("…", filled=True))
    path, repo = run.resolve(name), repo_of(run)
    if not (any(char in name for char in "*?:") or (path and os.path.lexists(path))):
        return False
    return not repo or repo.ask("rev-parse", "-q", "--verify", name + "^{commit}") is None


def _checkout(run: Run) -> None:
    options, words = run.options, run.options.operands
    cut = options.dashes
    if cut is None:
        cut = 0 if words and not options.has("-b", "-B") and _is_path(run, words[0]) else 1
    revision, names = words[:cut], words[cut:]
    if names:
        if not options.has("-p", "--patch"):
            _restore(run, names, "".join(revision[:1]) or None, staged_too=bool(revision))
        return
    _switch(run)


def _switch(run: Run) -> None:
    if run.options.has("-f", "--force", "--discard-changes"):
        _discard(run, [], staged_too=True)
    run.analysis.disk.uncertain = True
    _switch_to(run, _target_branch(run, run.options.operands))


def _restore_command(run: Run) -> None:
    options = run.options
    staged, source = options.has("-S", "--staged"), options.value("-s", "--source")
    if staged and not options.has("-W", "--worktree"):
        _note(run, "unstage", options.operands)
    elif options.operands and not options.has("-p", "--patch"):
        _restore(run, options.operands, source, staged_too=staged)


def _reset(run: Run) -> None:
    if run.options.has("--hard"):
        _discard(run, [], staged_too=True)
    elif not run.options.has("--soft", "--keep", "--merge"):
        _note(run, "unstage", [name for name in run.options.operands if _is_path(run, name)])


def _read_tree(run: Run) -> None:
    if run.options.has("--reset") and run.options.has("-u"):
        _discard(run, [], staged_too=True)


def _checkout_index(run: Run) -> None:
    if run.options.has("-f", "--force") and not run.options.has("--prefix"):
        _discard(run, run.options.operands, staged_too=False)


def _clean(run: Run) -> None:
    options, repo = run.options, repo_of(run)
    if options.has("-n", "--dry-run", "-i", "--interactive"):
        return
    if repo is None:
        _discard(run, [], staged_too=False)
        return
    if not options.has("-f", "--force") and repo.config.get("clean.requireforce") != "false":
        return
    flags = [f"--exclude={pattern}" for pattern in options.all_of(["-e", "--exclude"])]
    flags += [] if options.has("-x") else ["--exclude-standard"]
    flags += ["--ignored"] if options.has("-X") else []
    specs = _pathspecs(run, options.operands or ["."])
    paths = [spec if spec[0] != "!" else f":(exclude){spec[1:]}" for spec in specs]
    listed = repo.ask("ls-files", "-z", "--others", "--directory", *flags, "--", *paths) or ""
    ignored = {False: Reach(ignored=False), True: None}[options.has("-x", "-X")]
    kept = _pending(run, repo) if run.analysis.script.git_steps else {}
    for name in list(filter(None, listed.split("\0")))[:MAX_NAMES]:
        path = os.path.join(repo.root, name.rstrip("/"))
        wanted = not name.endswith("/") or options.has("-d") or options.operands
        if wanted and (path not in kept or kept[path].untracked):
            run.write(path, "delete", recursive=True, reach=ignored if name[-1] == "/" else None)


def _remove(run: Run) -> None:
    options = run.options
    if options.has("--cached", "-n", "--dry-run"):
        return
    for name in options.operands:
        gone = run.write(name, "delete", recursive=options.has("-r"), reach=_TRACKED)
        if gone:
            # Unless forced, git refuses to remove a file with uncommitted changes.
            gone.expendable |= not options.has("-f", "--force")
            gone.partial = gone.recursive


def _move(run: Run) -> None:
    from cpo_plugin.shell.handlers.copies import move

    if not run.options.has("-n", "--dry-run"):
        move(run)


def _add(run: Run) -> None:
    options = run.options
    if options.has("-n", "--dry-run", "-p", "--patch", "-N") or run.command.unknown:
        return
    if options.has("-f", "--force"):  # an ignored file that is committed gets published
        for name in options.operands:
            run.read(name).show()
    if options.operands or options.has("-A", "--all", "-u", "--update"):
        _note(run, "stage", options.operands, untracked=not options.has("-u", "--update"))


def _commit(run: Run) -> None:
    options = run.options
    if not options.has("--dry-run") and all(map(known, options.operands)):
        if options.has("-a", "--all") or options.operands:
            _note(run, "stage", options.operands)
        _note(run, "commit", options.operands)


def _stash(run: Run) -> None:
    options = run.options
    action, *names = options.operands if options.operands and options.dashes != 0 else ["push"]
    names = options.operands if options.dashes == 0 else names
    if action in ("pop", "apply"):
        _note(run, "unstash", [])
    elif action in ("push", "save") and not options.has("-p", "--patch", "-S", "--staged"):
        untracked = options.has("-u", "--include-untracked", "-a", "--all")
        _note(run, "stash", names if action == "push" else [], untracked=untracked)


def _start(run: Run, name: str, branch: str | None) -> None:
    path = run.resolve(name)
    if path and not run.analysis.disk.exists(os.path.join(path, ".git")):
        run.write(name, "create", folder=True)
        run.analysis.disk.make(os.path.join(path, ".git"), folder=True)
        run.analysis.fresh_repos.add(path)
        if branch:
            run.analysis.branches[path] = branch


def _clone(run: Run) -> None:
    run.analysis.disk.uncertain = True
    if words := run.options.operands:
        named = os.path.basename(words[0].rstrip("/")).rpartition(":")[2].removesuffix(".git")
        _start(run, words[1] if words[1:] else named, run.options.value("-b", "--branch"))


def _init(run: Run) -> None:
    _start(run, (run.options.operands or ["."])[0], run.options.value("-b", "--initial-branch"))


def _worktree(run: Run) -> None:
    action, name, revision, *_ = *run.options.operands, "", "", ""
    run.analysis.disk.uncertain = True
    if action == "add" and name:
        _start(run, name, run.options.value("-b", "-B") or revision or os.path.basename(name))
    elif action == "remove" and run.options.has("-f", "--force") and (path := run.resolve(name)):
        repo = run.analysis.repos.of(path)
        for changed in list(_pending(run, repo) if repo and repo.root == path else ()):
            run.write(changed, "delete")


def _apply(run: Run) -> None:
    from cpo_plugin.shell.handlers.patches import apply_patch

    if run.options.has("--check", "--stat", "--numstat", "--cached", "--abort", "--continue"):
        return
    feeder = run.analysis.script.commands[-2:][0]
    if run.options.has("-R", "--reverse") and run.scope.stdin and feeder.words[:1] == ["diff"]:
        _discard(run, [word for word in feeder.words[1:] if word != "HEAD"], staged_too=False)
    for source in run.options.operands or ["-"]:
        apply_patch(run, source, run.options.value("-p") or "1")


def _config(run: Run) -> None:
    words = [word for word in run.options.operands if word != "set"]
    if len(words) == 2:
        run.analysis.git_settings[words[0].lower()] = words[1]


def _integrate(run: Run) -> None:
    run.analysis.disk.uncertain = True


CHANGES: dict[str, Callable[[Run], None]] = {
    "checkout": _checkout,
    "switch": _switch,
    "restore": _restore_command,
    "reset": _reset,
    "read-tree": _read_tree,
    "checkout-index": _checkout_index,
    "clean": _clean,
    "rm": _remove,
    "mv": _move,
    "add": _add,
    "commit": _commit,
    "stash": _stash,
    "clone": _clone,
    "init": _init,
    "worktree": _worktree,
    "apply": _apply,
    "am": _apply,
    "config": _config,
    **dict.fromkeys(("pull", "merge", "rebase", "cherry-pick", "submodule"), _integrate),
}
