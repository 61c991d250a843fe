"""Programs that take files from one place to another."""

import os
import re

from cpo_plugin.paths.pure import is_absolute, join, within
from cpo_plugin.shell.access import Change
from cpo_plugin.shell.handlers.placing import (
    has_counterpart,
    is_folder,
    keeps_old,
    place,
    sources_and_targets,
)
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

_TERMINAL_NAMES = ("/dev/stdout", "/dev/stderr", "/dev/tty")


def mkdir(run: Run) -> Output:
    """Create each operand as a folder."""
    for name in run.options.operands:
        run.write(name, "create", folder=True)
    return Output()


def copy(run: Run) -> Output:
    """Record `cp`, and remember that each source now has a copy."""
    output = Output()
    recursive = run.options.recursive
    for source, target in sources_and_targets(run):
        content = run.read(source, recursive=recursive)
        if target in _TERMINAL_NAMES:
            output.extend(content)
        place(run, source, target, content)
        origin = run.resolve(source)
        is_left_out = is_folder(run, origin) and not recursive
        if origin and not is_left_out and target != "/dev/null":
            run.analysis.disk.copied.add(origin)
    return output


def ditto(run: Run) -> Output:
    """Record macOS's copier, which puts a folder's contents, not the folder, into the target."""
    sources = run.options.operands[:-1]
    if not all(is_folder(run, run.resolve(source)) for source in sources):
        return copy(run)
    for source in sources:
        content = run.read(source, recursive=True)
        place(run, source, run.options.operands[-1], content)
    return Output()


def install(run: Run) -> Output:
    """Record `install`, which copies files, or with `-d`, makes folders."""
    if run.options.has("-d", "--directory"):
        return mkdir(run)
    return copy(run)


def move(run: Run) -> Output:
    """Record `mv` as a write of each target and a deletion of each source."""
    pairs = sources_and_targets(run)
    operands = run.options.operands
    if len(operands) == 2 and _is_same_entry(run, operands[0], operands[1]):
        return Output()
    _record_emptied_folders(run, pairs)
    for source, target in pairs:
        _move_one(run, source, target)
    return Output()


def _is_same_entry(run: Run, source: str, target: str) -> bool:
    """Tell whether two names are one file. Where case is ignored, `mv Foo foo` loses nothing."""
    first = run.scope.absolute(source)
    second = run.scope.absolute(target)
    if not known(first) or not known(second):
        return False
    disk = run.analysis.disk
    return disk.resolve(first, follow=False) == disk.resolve(second, follow=False)


def _record_emptied_folders(run: Run, pairs: list[tuple[str, str]]) -> None:
    """Count `mv * elsewhere` as a deletion of all that is visible in the folder."""
    sources = {run.scope.absolute(source) for source, _ in pairs}
    for folder, visible in run.analysis.star_matches.items():
        if not visible <= sources:
            continue
        _, target = pairs[0]
        elsewhere = run.resolve(os.path.dirname(target))
        if elsewhere and not within(elsewhere, run.analysis.disk.resolve(folder)):
            reach = Reach(hidden=False)
            run.write(folder, "delete", recursive=True, reach=reach, moved_to=elsewhere)


def _move_one(run: Run, source: str, target: str) -> None:
    disk = run.analysis.disk
    origin = run.resolve(source)
    destination = run.resolve(target)
    written = disk.contents.get(origin or "") or opaque()
    source_reads = run.read(source).reads[:1]
    content = Output(*written.parts, reads=source_reads + written.reads)
    content.is_exact = written.is_exact
    was_fresh = origin is not None and disk.is_fresh(origin)
    place(run, source, target, content, follow=False)

    moved_to = None
    if target != "/dev/null":
        moved_to = destination or target
    has_extension = bool(os.path.splitext(source)[1])
    may_be_folder = is_folder(run, origin) or not has_extension
    deletion = run.write(source, "delete", recursive=may_be_folder, moved_to=moved_to)
    if deletion and origin and destination and not was_fresh:
        disk.moved[destination] = origin


def link(run: Run) -> Output:
    """Record `ln`, so that later paths through the link lead to its source."""
    operands = run.options.operands
    if len(operands) == 1:
        _link_one(run, operands[0], os.path.basename(operands[0]))
    else:
        for source, target in sources_and_targets(run):
            _link_one(run, source, target)
    return Output()


def _link_one(run: Run, source: str, target: str) -> None:
    change: Change = "create"
    if run.options.has("-f", "--force") and not keeps_old(run):
        change = "overwrite"
    path = run.scope.absolute(target)
    replaces_link = known(path) and os.path.islink(path)
    made = run.write(target, change, follow=False)
    if made is None or made.unknown or not known(source):
        return
    if replaces_link:  # which loses no content
        made.expendable = True
    if run.options.has("-s", "--symbolic"):
        start = os.path.dirname(made.path)
    else:
        start = run.scope.cwd or "/"
    disk = run.analysis.disk
    disk.links[made.path] = join(start, source)
    disk.contents.pop(made.path, None)


def sync(run: Run) -> Output:
    """Record rsync, scp and cloud copies, where either side may be on another machine."""
    operands = run.options.operands
    for source in operands[:-1]:
        _sync_one(run, source, operands[-1])
    return opaque()


def _sync_one(run: Run, source: str, target: str) -> None:
    options = run.options
    content = None
    if not _is_remote(source):
        reach = Reach(exclude=options.all_of(["--exclude"]))
        content = run.read(source, recursive=options.recursive, reach=reach)
        if options.has("--remove-source-files"):
            run.write(source, "delete", recursive=True, moved_to=target)
    if _is_remote(target) or target == "-":
        if content is not None:
            _mark_sent(content)
        return
    destination = _sync_destination(run, source, target)
    if any(flag == "--del" or flag.startswith("--delete") for flag in options.flags):
        _delete_extra_files(run, source, destination)
    place(run, source, destination, content)


def _is_remote(name: str) -> bool:
    """Tell whether a name has a host or a scheme in front, as `host:path` and `s3://…` do."""
    return not is_absolute(name) and re.match(r"[^/]+:", name) is not None


def _mark_sent(content: Output) -> None:
    """Mark single files as shown. A whole tree is sent on purpose, as in a deployment."""
    for read in content.reads:
        if not read.recursive:
            read.show()


def _sync_destination(run: Run, source: str, target: str) -> str:
    """Find the name that `source` gets: the target itself, or a name inside it."""
    is_contents = source.endswith(("/", "/.")) or source == "."
    if is_contents or run.options.entry.name == "aws s3 cp":
        is_file = os.path.isfile(run.resolve(source) or "")
        if not is_file:
            return target
    has_several_sources = len(run.options.operands) > 2
    if target.endswith("/") or has_several_sources or is_folder(run, run.resolve(target)):
        path = source.rpartition(":")[2]
        return join(target, os.path.basename(path))
    return target


def _delete_extra_files(run: Run, source: str, target: str) -> None:
    """Record `--delete`, which removes from the target whatever the source lacks."""
    origin = None
    if not _is_remote(source):
        origin = run.resolve(source)
    destination = run.resolve(target) or ""

    def is_extra(path: str) -> bool:
        return origin is None or not has_counterpart(path, destination, origin)

    reach = Reach(test=is_extra)
    if not run.options.has("--delete-excluded"):
        reach.exclude = run.options.all_of(["--exclude"])
    run.write(target + "/", "delete", recursive=True, partial=True, reach=reach)


def dd(run: Run) -> Output:
    """Record `dd`, whose arguments are settings such as `if=FILE`."""
    settings = {}
    for arg in run.argv[1:]:
        key, _, value = arg.partition("=")
        settings[key] = value
    received = run.stdin
    if "if" in settings:
        received = run.read(settings["if"])
    content = opaque(received.reads)
    target = settings.get("of", "/dev/stdout")
    if target == "/dev/stdout":
        return content
    if "notrunc" in settings.get("conv", ""):
        run.write(target, "edit", content=content)
    else:
        run.write(target, "overwrite", content=content)
    return Output()
