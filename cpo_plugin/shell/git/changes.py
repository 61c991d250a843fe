"""Subcommands that overwrite or delete working files."""

import os
from collections.abc import Callable

from cpo_plugin.shell.git.checkouts import clone, init, switch_to, target_branch, worktree
from cpo_plugin.shell.git.ledger import covers
from cpo_plugin.shell.git.queries import repo_of
from cpo_plugin.shell.git.staging import add, commit, is_path, note, pathspecs, pending, stash
from cpo_plugin.shell.holes import hole, known
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.run import Run
from cpo_plugin.system.git import Change

_TRACKED = Reach(ignored=False, untracked=False)


def _discard(run: Run, names: list[str], *, staged_too: bool) -> None:
    """Each file whose uncommitted changes would be overwritten."""
    repo = repo_of(run)
    if repo is None:
        if run.scope.cwd is None:
            run.write(hole("*", filled=True), "overwrite", recursive=True)
        return
    specs = pathspecs(run, names)
    lost = [
        path
        for path, change in pending(run, repo).items()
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


def _checkout(run: Run) -> None:
    options, words = run.options, run.options.operands
    cut = options.dashes
    if cut is None:
        cut = 0 if words and not options.has("-b", "-B") and is_path(run, words[0]) else 1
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
    switch_to(run, target_branch(run, run.options.operands))


def _restore_command(run: Run) -> None:
    options = run.options
    staged, source = options.has("-S", "--staged"), options.value("-s", "--source")
    if staged and not options.has("-W", "--worktree"):
        note(run, "unstage", options.operands)
    elif options.operands and not options.has("-p", "--patch"):
        _restore(run, options.operands, source, staged_too=staged)


def _reset(run: Run) -> None:
    if run.options.has("--hard"):
        _discard(run, [], staged_too=True)
    elif not run.options.has("--soft", "--keep", "--merge"):
        note(run, "unstage", [name for name in run.options.operands if is_path(run, name)])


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
    unforced = "clean.requireforce=false" in map(str.lower, run.command.values.get("-c", []))
    forced = unforced or options.has("-f", "--force")
    if not forced and repo.config.get("clean.requireforce") != "false":
        return
    flags = [f"--exclude={pattern}" for pattern in options.all_of(["-e", "--exclude"])]
    flags += [] if options.has("-x") else ["--exclude-standard"]
    flags += ["--ignored"] if options.has("-X") else []
    specs = pathspecs(run, options.operands or ["."])
    paths = [spec if spec[0] != "!" else f":(exclude){spec[1:]}" for spec in specs]
    listed = repo.ask("ls-files", "-z", "--others", "--directory", *flags, "--", *paths) or ""
    reach = None if options.has("-x", "-X") else Reach(ignored=False)
    kept = pending(run, repo) if run.analysis.script.git_steps else {}
    for name in list(filter(None, listed.split("\0")))[:MAX_NAMES]:
        path = os.path.join(repo.root, name.rstrip("/"))
        wanted = not name.endswith("/") or options.has("-d") or options.operands
        if wanted and (path not in kept or kept[path].untracked):
            run.write(path, "delete", recursive=True, reach=reach if name[-1] == "/" else None)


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
    "add": add,
    "commit": commit,
    "stash": stash,
    "clone": clone,
    "init": init,
    "worktree": worktree,
    "apply": _apply,
    "am": _apply,
    "config": _config,
    **dict.fromkeys(("pull", "merge", "rebase", "cherry-pick", "submodule"), _integrate),
}
