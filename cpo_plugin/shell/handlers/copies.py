"""Programs that take files from one place to another."""

import os
import re

from cpo_plugin.shell.access import Change
from cpo_plugin.shell.globs import TooMany, list_folder
from cpo_plugin.shell.limits import MAX_NAMES
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.tree_walk import matches_any
from cpo_plugin.shell.unknowns import known, unknown_text
from cpo_plugin.system.files import within

_SOME_FILES = unknown_text("…", filled=True)
_KEEPS_OLD = ("-n", "--no-clobber", "-i", "--interactive", "-b", "--backup", "--ignore-existing")


def mkdir(run: Run) -> Output:
    for name in run.options.operands:
        run.write(name, "create", folder=True)
    return Output()


def _pairs(run: Run) -> list[tuple[str, str]]:
    """Each source, with the name that it gets."""
    options, operands = run.options, run.options.operands
    folder = options.value("-t", "--target-directory")
    if folder is None:
        if len(operands) < 2:
            return []
        *operands, target = operands
        path = run.resolve(target)
        if options.has("-S") and len(operands) == 2 and not _is_folder(run, path):
            del operands[0]  # GNU's -S takes a backup suffix, where BSD's takes nothing
        into = len(operands) > 1 or target.endswith("/") or _is_folder(run, path)
        plain = options.has("-T", "--no-target-directory")
        if not into or plain or (options.entry.name == "ln" and options.has("-n", "-h")):
            return [(operands[0], target)]
        folder = target
    return [(name, os.path.join(folder, os.path.basename(name.rstrip("/")))) for name in operands]


def _is_folder(run: Run, path: str | None) -> bool:
    return path is not None and run.analysis.disk.is_folder(path)


def _keeps_old(run: Run) -> bool:
    return run.options.has(*_KEEPS_OLD) or run.options.value("--update") == "none"


def _create_new(run: Run, origin: str, target: str, destination: str) -> bool:
    """Record what a merge of two folders adds, and return whether it may replace a file too."""
    replaces, created = False, 0
    folders = [""]
    for folder in folders:  # grows as it goes
        try:
            entries = list_folder(run.analysis, os.path.join(origin, folder))
        except TooMany:
            run.write(os.path.join(target, folder, _SOME_FILES), "create")
            replaces = True
            break
        for entry in entries:
            name = os.path.join(folder, entry.name)
            if not os.path.lexists(os.path.join(destination, name)):
                created += 1
                if created > MAX_NAMES:
                    run.write(os.path.join(target, _SOME_FILES), "create")
                    return True
                if not _is_excluded(run, name):
                    run.write(os.path.join(target, name), "create", folder=entry.is_dir())
            elif entry.is_dir(follow_symlinks=False) and not _is_excluded(run, name):
                folders.append(name)
            else:
                replaces = True
    return replaces


def _is_excluded(run: Run, name: str) -> bool:
    return matches_any(run.options.all_of(["--exclude"]), name)


def _place(run: Run, source: str, target: str, content: Output | None, **facts: object) -> None:
    """A folder copied over another replaces only the files that both have."""
    origin, destination = run.resolve(source), run.resolve(target)
    change: Change = "create" if _keeps_old(run) else "overwrite"
    merges = _is_folder(run, destination) or os.path.basename(target) in run.analysis.selections
    if not merges:
        run.write(target, change, content=content, folder=_is_folder(run, origin), **facts)
    elif origin and destination:
        replaces = _create_new(run, origin, target, destination)
        if change == "create" or (os.path.isdir(origin) and not replaces):
            return
        reach = Reach(
            exclude=run.options.all_of(["--exclude"]),
            test=lambda path: os.path.lexists(origin + path[len(destination) :]),
        )
        run.write(target, "overwrite", recursive=True, partial=True, reach=reach)
    else:
        folder = target if destination else os.path.dirname(target)
        run.write(os.path.join(folder, _SOME_FILES), change)


def copy(run: Run) -> Output:
    output = Output()
    recursive = run.options.has(*run.options.entry.row.recursive_flags)
    for source, target in _pairs(run):
        content = run.read(source, recursive=recursive)
        if target in ("/dev/stdout", "/dev/stderr", "/dev/tty"):
            output.extend(content)
        _place(run, source, target, content)
        if origin := run.resolve(source):
            run.analysis.disk.copied.add(origin)
    return output


def ditto(run: Run) -> Output:
    """macOS's copier, which puts a folder's contents, not the folder, into the target."""
    *sources, target = run.options.operands or [""]
    if not all(_is_folder(run, run.resolve(source)) for source in sources):
        return copy(run)
    for source in sources:
        _place(run, source, target, run.read(source, recursive=True))
    return Output()


def install(run: Run) -> Output:
    return mkdir(run) if run.options.has("-d", "--directory") else copy(run)


def move(run: Run) -> Output:
    disk, pairs = run.analysis.disk, _pairs(run)
    if len(run.options.operands) == 2 and _is_same_entry(run, *run.options.operands):
        return Output()
    sources = {run.scope.absolute(source) for source, _ in pairs}
    for folder, visible in run.analysis.star_matches.items():
        away = visible <= sources and run.resolve(os.path.dirname(pairs[0][1]))
        if away and not within(away, disk.resolve(folder)):  # `mv * elsewhere` empties the folder
            run.write(folder, "delete", recursive=True, reach=Reach(hidden=False), moved_to=away)
    for source, target in pairs:
        origin, destination = run.resolve(source), run.resolve(target)
        content = disk.contents.get(origin or "") or opaque()
        content = Output(*content.parts, reads=[*run.read(source).reads[:1], *content.reads])
        fresh = origin is not None and disk.is_fresh(origin)
        _place(run, source, target, content, follow=False)
        vanishes = target == "/dev/null"
        moved_to = None if vanishes else destination or target
        is_tree = _is_folder(run, origin) or not os.path.splitext(source)[1]
        gone = run.write(source, "delete", recursive=is_tree, moved_to=moved_to)
        if gone and origin and destination and not fresh:
            disk.moved[destination] = origin
    return Output()


def _is_same_entry(run: Run, source: str, target: str) -> bool:
    """Where case is ignored, `mv Foo foo` only respells a name, and loses nothing."""
    paths = [run.scope.absolute(name) for name in (source, target)]
    if not all(map(known, paths)):
        return False
    first, second = (run.analysis.disk.resolve(path, follow=False) for path in paths)
    return first == second


def link(run: Run) -> Output:
    operands, symbolic = run.options.operands, run.options.has("-s", "--symbolic")
    pairs = [(operands[0], os.path.basename(operands[0]))] if len(operands) == 1 else _pairs(run)
    for source, target in pairs:
        forced = run.options.has("-f", "--force") and not _keeps_old(run)
        # Replacing a link loses no content.
        relinks = known(path := run.scope.absolute(target)) and os.path.islink(path)
        made = run.write(target, "overwrite" if forced else "create", follow=False)
        if made and not made.unknown and known(source):
            made.expendable |= relinks
            folder = os.path.dirname(made.path) if symbolic else run.scope.cwd or "/"
            run.analysis.disk.links[made.path] = os.path.join(folder, source)
            run.analysis.disk.contents.pop(made.path, None)
    return Output()


def _is_remote(name: str) -> bool:
    return re.match(r"[^/]+:", name) is not None


def sync(run: Run) -> Output:
    """rsync, scp and cloud copies: either side may be on another machine."""
    options, row = run.options, run.options.entry.row
    if len(options.operands) < 2:
        return opaque()
    *sources, target = options.operands
    recursive = row.recursive or options.has(*row.recursive_flags)
    excluded = options.all_of(["--exclude"])
    for source in sources:
        local = not _is_remote(source)
        content = (
            run.read(source, recursive=recursive, reach=Reach(exclude=excluded)) if local else None
        )
        if local and options.has("--remove-source-files"):
            run.write(source, "delete", recursive=True, moved_to=target)
        if _is_remote(target) or target == "-":
            for read in content.reads if content else ():
                # A deployment sends a whole tree on purpose. A secret by name is another matter.
                read.shown = not read.recursive
            continue
        spills = source.endswith(("/", "/.")) or source == "." or options.entry.name == "aws s3 cp"
        spills = spills and not os.path.isfile(run.resolve(source) or "")
        into = target.endswith("/") or len(sources) > 1 or _is_folder(run, run.resolve(target))
        name = os.path.basename(source.rpartition(":")[2])
        destination = os.path.join(target, name) if into and not spills else target
        if any(flag.startswith("--del") for flag in options.flags):
            _mirror(run, run.resolve(source) if local else None, destination, excluded)
        _place(run, source, destination, content)
    return opaque()


def _mirror(run: Run, origin: str | None, target: str, excluded: list[str]) -> None:
    destination = run.resolve(target) or ""

    def is_extra(path: str) -> bool:
        return origin is None or not os.path.lexists(origin + path[len(destination) :])

    reach = Reach(exclude=[] if run.options.has("--delete-excluded") else excluded, test=is_extra)
    run.write(target + "/", "delete", recursive=True, partial=True, reach=reach)


def dd(run: Run) -> Output:
    settings = {key: value for key, _, value in (arg.partition("=") for arg in run.argv[1:])}
    content = opaque((run.read(settings["if"]) if "if" in settings else run.stdin).reads)
    if settings.get("of", "/dev/stdout") == "/dev/stdout":
        return content
    in_place = "notrunc" in settings.get("conv", "")
    run.write(settings["of"], "edit" if in_place else "overwrite", content=content)
    return Output()
