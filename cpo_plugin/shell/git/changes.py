"""Subcommands that overwrite or delete working files."""

import os
from collections.abc import Callable

from cpo_plugin.shell.git.checkouts import clone, init, switch_to, target_branch, worktree
from cpo_plugin.shell.git.discarding import (
    discard,
    overwrite_untracked,
    scope_for,
    setting,
    write_together,
    write_unknown,
)
from cpo_plugin.shell.git.ledger import Ledger
from cpo_plugin.shell.git.queries import repo_of
from cpo_plugin.shell.git.staging import add, commit, is_path, note, pathspecs, stash
from cpo_plugin.shell.git.submodules import submodule
from cpo_plugin.shell.holes import known
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.patterns import is_wild
from cpo_plugin.shell.run import Run
from cpo_plugin.system.git import Repo, is_true
from cpo_plugin.system.git_status import status

_TRACKED = Reach(ignored=False, untracked=False)


def _restore(run: Run, names: list[str], source: str | None, *, staged_too: bool) -> None:
    discard(run, names, staged_too=staged_too)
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
        discard(run, [], staged_too=True)
        overwrite_untracked(run, run.options.operands)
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
        discard(run, [], staged_too=True)
        overwrite_untracked(run, run.options.operands)
    elif not run.options.has("--soft", "--keep", "--merge"):
        note(run, "unstage", [name for name in run.options.operands if is_path(run, name)])


def _read_tree(run: Run) -> None:
    if run.options.has("--reset") and run.options.has("-u"):
        discard(run, [], staged_too=True)


def _checkout_index(run: Run) -> None:
    if run.options.has("-f", "--force") and not run.options.has("--prefix"):
        discard(run, run.options.operands, staged_too=False)


def _clean(run: Run) -> None:
    options, repo = run.options, repo_of(run)
    if options.has("-n", "--dry-run", "-i", "--interactive"):
        return
    if repo is None:
        discard(run, [], staged_too=False)
        return
    force = options.flags.count("-f") + options.flags.count("--force")
    if not force and is_true(setting(run, repo, "clean.requireforce") or "true"):
        return
    flags = [f"--exclude={pattern}" for pattern in options.all_of(["-e", "--exclude"])]
    flags += [] if options.has("-x") else ["--exclude-standard"]
    flags += ["--ignored"] if options.has("-X") else []
    specs = pathspecs(run, options.operands or ["."])
    paths = [spec if spec[0] != "!" else f":(exclude){spec[1:]}" for spec in specs]
    listed = repo.ask("ls-files", "-z", "--others", "--directory", *flags, "--", *paths)
    if listed is None:
        write_unknown(run, repo, scope_for(repo, specs), "delete")
        return
    steps = run.analysis.script.git_steps
    pending = Ledger(repo, steps, status(repo).changes).pending if steps else {}
    doomed = []
    for name in filter(None, listed.split("\0")):
        path = os.path.join(repo.root, name.rstrip("/"))
        if name.endswith("/") and not (options.has("-d") or options.operands):
            continue
        # It takes a second -f to remove a repository inside this one.
        if name.endswith("/") and force < 2 and _in_other_checkout(run, repo, path):
            continue
        if path not in pending or pending[path].untracked:
            doomed.append(path)
    reach = Reach(ignored=options.has("-x", "-X"))
    if force < 2:
        reach.test = lambda path: not _in_other_checkout(run, repo, os.path.dirname(path))
    for path in doomed[:MAX_NAMES]:
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        run.write(path, "delete", recursive=True, reach=reach if is_folder else None)
    write_together(run, doomed[MAX_NAMES:], "delete")


def _in_other_checkout(run: Run, repo: Repo, folder: str) -> bool:
    holder = run.analysis.repos.of(folder)
    return holder is not None and len(holder.root) > len(repo.root)


def _remove(run: Run) -> None:
    options = run.options
    if options.has("--cached", "-n", "--dry-run"):
        return
    for name in options.operands:
        if is_wild(name) and options.has("-f", "--force"):
            discard(run, [name], staged_too=True)
        path = run.resolve(name)
        if path and os.path.isfile(os.path.join(path, ".git")):
            # A submodule goes whole, with its untracked files, and needs no -r.
            gone = run.write(name, "delete", recursive=True)
        else:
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
        discard(run, [word for word in feeder.words[1:] if word != "HEAD"], staged_too=False)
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
    "submodule": submodule,
    **dict.fromkeys(("pull", "merge", "rebase", "cherry-pick"), _integrate),
}
