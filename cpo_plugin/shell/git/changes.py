"""Subcommands that overwrite or delete working files."""

import os
from collections.abc import Callable

from cpo_plugin.shell.git.checkouts import clone, init, switch_to, target_branch, worktree
from cpo_plugin.shell.git.cleaning import clean
from cpo_plugin.shell.git.discarding import (
    discard,
    discard_staged,
    overwrite_untracked,
)
from cpo_plugin.shell.git.staging import add, commit, is_path, note, stash
from cpo_plugin.shell.git.submodules import submodule
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.patterns import is_wild
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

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
    elif run.options.has("--merge"):
        discard_staged(run)
    elif not run.options.has("--soft", "--keep"):
        note(run, "unstage", [name for name in run.options.operands if is_path(run, name)])


def _read_tree(run: Run) -> None:
    if run.options.has("--reset") and run.options.has("-u"):
        discard(run, [], staged_too=True)


def _checkout_index(run: Run) -> None:
    if run.options.has("-f", "--force") and not run.options.has("--prefix"):
        discard(run, run.options.operands, staged_too=False)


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
    "clean": clean,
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
