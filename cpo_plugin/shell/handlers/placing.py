"""Where a copy or a move puts its files, and which files that replaces."""

import os

from cpo_plugin.paths.pure import join
from cpo_plugin.shell.access import Change, locate
from cpo_plugin.shell.globs import TooMany, list_folder
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.tree_walk import matches_any
from cpo_plugin.shell.unknowns import unknown_text

# Stands for the files in a folder that can't be listed.
_SOME_FILES = unknown_text("…", filled=True)
_KEEPS_OLD = ("-n", "--no-clobber", "-i", "--interactive", "-b", "--backup", "--ignore-existing")
# By program: the one of those that means something else to it.
_MEANS_OTHERWISE = {"ln": "-n", "rsync": "-i", "scp": "-i"}


def is_folder(run: Run, path: str | None) -> bool:
    """Tell whether a resolved path is known to be a folder by now."""
    return path is not None and run.analysis.disk.is_folder(path)


def keeps_old(run: Run) -> bool:
    """Tell whether a flag keeps the command from losing a file that is in its way."""
    flags = set(_KEEPS_OLD) - {_MEANS_OTHERWISE.get(run.options.entry.name)}
    return run.options.has(*flags) or run.options.value("--update") == "none"


def sources_and_targets(run: Run) -> list[tuple[str, str]]:
    """Pair each source of `cp`, `mv` or `ln` with the name that it gets."""
    options = run.options
    folder = options.value("-t", "--target-directory")
    if folder is not None:
        return _into_folder(options.operands, folder)
    if len(options.operands) < 2:
        return []
    *sources, target = options.operands
    target_is_folder = is_folder(run, run.resolve(target))
    if options.has("-S") and len(sources) == 2 and not target_is_folder:
        del sources[0]  # GNU's -S takes a backup suffix, where BSD's takes nothing
    goes_inside = len(sources) > 1 or target.endswith("/") or target_is_folder
    if goes_inside and not _takes_target_as_name(run, target):
        return _into_folder(sources, target)
    return [(sources[0], target)]


def _takes_target_as_name(run: Run, target: str) -> bool:
    """Tell whether a flag makes the target the new name even if it is a folder."""
    if run.options.has("-T", "--no-target-directory"):
        return True
    if run.options.entry.name != "ln" or not run.options.has("-n", "-h", "--no-dereference"):
        return False
    link = locate(run.scope, target, "", follow=False)  # these flags spare only a link to one
    return link is not None and (os.path.islink(link.path) or link.path in run.analysis.disk.links)


def _into_folder(sources: list[str], folder: str) -> list[tuple[str, str]]:
    pairs = []
    for source in sources:
        name = os.path.basename(source.rstrip("/"))
        pairs.append((source, join(folder, name)))
    return pairs


def place(run: Run, source: str, target: str, content: Output | None, follow: bool = True) -> None:
    """Record that `source` arrives at `target`. Without `follow`, a link there is replaced."""
    origin = run.resolve(source)
    destination = run.resolve(target)
    change: Change = "create" if keeps_old(run) else "overwrite"
    stands_for_many = os.path.basename(target) in run.analysis.selections
    if not is_folder(run, destination) and not stands_for_many:
        run.write(target, change, content=content, folder=is_folder(run, origin), follow=follow)
    elif origin and destination:
        _merge(run, origin, target, destination)
    elif destination:
        run.write(join(target, _SOME_FILES), change)
    else:
        run.write(join(os.path.dirname(target), _SOME_FILES), change)


def _merge(run: Run, origin: str, target: str, destination: str) -> None:
    """Record a folder that is copied over another. It replaces only the files that both have."""
    replaces = _create_missing(run, origin, target, destination)
    if keeps_old(run) or (os.path.isdir(origin) and not replaces):
        return
    reach = Reach(
        exclude=run.options.all_of(["--exclude"]),
        test=lambda path: has_counterpart(path, destination, origin),
    )
    run.write(target, "overwrite", recursive=True, partial=True, reach=reach)


def has_counterpart(path: str, destination: str, origin: str) -> bool:
    """Tell whether `origin` has a file in the place that `path` has in `destination`."""
    return os.path.lexists(origin + path[len(destination) :])


def _create_missing(run: Run, origin: str, target: str, destination: str) -> bool:
    """Record what a merge of two folders adds, and return whether it may replace a file too."""
    excluded = run.options.all_of(["--exclude"])
    replaces = False
    created = 0
    folders = [""]
    for folder in folders:  # grows as it goes
        try:
            entries = list_folder(run.analysis, join(origin, folder))
        except TooMany:
            run.write(join(target, folder, _SOME_FILES), "create")
            return True
        for entry in entries:
            name = join(folder, entry.name)
            if not os.path.lexists(join(destination, name)):
                created += 1
                if created > MAX_NAMES:
                    run.write(join(target, _SOME_FILES), "create")
                    return True
                if not matches_any(excluded, name):
                    run.write(join(target, name), "create", folder=entry.is_dir())
            elif entry.is_dir(follow_symlinks=False) and not matches_any(excluded, name):
                folders.append(name)
            else:
                replaces = True
    return replaces
