"""Subcommands that overwrite or delete working files."""

import os
from collections.abc import Callable

from cpo_plugin.paths.pure import join
from cpo_plugin.shell.git import checkouts, staging
from cpo_plugin.shell.git.cleaning import clean
from cpo_plugin.shell.git.discarding import (
    discard,
    discard_resolutions,
    discard_staged,
    overwrite_untracked,
)
from cpo_plugin.shell.git.submodules import submodule
from cpo_plugin.shell.handlers.copies import move
from cpo_plugin.shell.handlers.patches import apply_patch
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.patterns import is_wild
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

_TRACKED = Reach(ignored=False, untracked=False)


def _restore_files(run: Run, names: list[str], source: str | None, *, staged_too: bool) -> None:
    """Record that files are put back as they are in `source`, or else in the index."""
    discard(run, names, staged_too=staged_too)
    if source in (None, "HEAD", "@"):
        return
    # Another revision changes unmodified files too.
    for name in names:
        if not known(name) or name.startswith(":"):
            continue
        written = run.write(name, "edit", recursive=True, reach=_TRACKED)
        if written and written.recursive:
            written.partial = True


def _checkout(run: Run) -> None:
    """Follow `git checkout`, which restores files if it names any, and otherwise switches."""
    first_path = _first_path_of_checkout(run)
    revisions = run.options.operands[:first_path]
    names = run.options.operands[first_path:]
    if not names:
        _switch(run)
    elif not run.options.has("-p", "--patch"):
        source = revisions[0] if revisions else None
        _restore_files(run, names, source or None, staged_too=bool(revisions))


def _first_path_of_checkout(run: Run) -> int:
    """Find where the paths begin among the operands of `git checkout`."""
    options = run.options
    if options.dashes is not None:
        return options.dashes
    if not options.operands or options.has("-b", "-B"):
        return 1
    return 0 if staging.is_path(run, options.operands[0]) else 1


def _switch(run: Run) -> None:
    if run.options.has("-f", "--force", "--discard-changes"):
        discard(run, [], staged_too=True)
        overwrite_untracked(run, run.options.operands)
    run.analysis.disk.uncertain = True
    checkouts.switch_to(run, checkouts.target_branch(run))


def _restore(run: Run) -> None:
    options = run.options
    staged = _is_on(options.flags, "-S", "--staged")
    if staged and not _is_on(options.flags, "-W", "--worktree"):
        staging.record_step(run, "unstage", options.operands)
    elif options.operands and not options.has("-p", "--patch"):
        source = options.value("-s", "--source")
        _restore_files(run, options.operands, source, staged_too=staged)


def _is_on(flags: list[str], short: str, long: str) -> bool:
    """Whether a flag is given, and no later `--no-` form takes it back."""
    forms = (short, long, f"--no-{long[2:]}")
    return [flag for flag in flags if flag in forms][-1:] in ([short], [long])


def _reset(run: Run) -> None:
    options = run.options
    if options.has("--hard"):
        discard(run, [], staged_too=True)
        overwrite_untracked(run, options.operands)
    elif options.has("--merge"):
        discard_staged(run)
    elif not options.has("--soft", "--keep"):
        names = [name for name in options.operands if staging.is_path(run, name)]
        staging.record_step(run, "unstage", names)


def _read_tree(run: Run) -> None:
    if run.options.has("--reset") and run.options.has("-u"):
        discard(run, [], staged_too=True)


def _checkout_index(run: Run) -> None:
    if run.options.has("-f", "--force") and not run.options.has("--prefix"):
        discard(run, run.options.operands, staged_too=False)


def _remove(run: Run) -> None:
    options = run.options
    if options.has("--cached"):
        staging.record_step(run, "untrack", options.operands)
        return
    forced = options.has("-f", "--force")
    for name in options.operands:
        if forced and is_wild(name):
            discard(run, [name], staged_too=True)
        path = run.resolve(name)
        if path and os.path.isfile(join(path, ".git")):
            # A submodule goes whole, with its untracked files, and needs no -r.
            deleted = run.write(name, "delete", recursive=True)
        else:
            deleted = run.write(name, "delete", recursive=options.has("-r"), reach=_TRACKED)
        if deleted is None:
            continue
        deleted.partial = deleted.recursive
        if not forced:
            # git then refuses to remove a file with uncommitted changes.
            deleted.expendable = True


def _apply(run: Run) -> None:
    """Follow `git apply` and `git am`."""
    options = run.options
    discard_resolutions(run)
    if options.has("--check", "--stat", "--numstat", "--cached", "--abort", "--continue"):
        return
    strip = options.value("-p") or "1"
    for source in options.operands or ["-"]:
        apply_patch(run, source, strip)


def _integrate(run: Run) -> None:
    """Note that any file may change. git refuses to overwrite uncommitted work on the way."""
    run.analysis.disk.uncertain = True
    discard_resolutions(run)


CHANGES: dict[str, Callable[[Run], object]] = {
    "add": staging.add,
    "am": _apply,
    "apply": _apply,
    "checkout": _checkout,
    "checkout-index": _checkout_index,
    "cherry-pick": _integrate,
    "clean": clean,
    "clone": checkouts.clone,
    "commit": staging.commit,
    "init": checkouts.init,
    "merge": _integrate,
    "mv": move,
    "pull": _integrate,
    "read-tree": _read_tree,
    "rebase": _integrate,
    "reset": _reset,
    "restore": _restore,
    "revert": _integrate,
    "rm": _remove,
    "stash": staging.stash,
    "submodule": submodule,
    "switch": _switch,
    "worktree": checkouts.worktree,
}
