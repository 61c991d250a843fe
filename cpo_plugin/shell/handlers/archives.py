"""Archivers and compressors."""

import os

from cpo_plugin.paths.pure import join
from cpo_plugin.shell.git.discarding import discard
from cpo_plugin.shell.handlers.archive_members import members_test
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.options import parse_options, split_before
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run

_TAR_LETTERS_WITH_VALUE = "fCTXb"
_TAR_STARTS_PROGRAM = ("--to-command", "--checkpoint-action", "-I", "--use-compress-program")
# What each compressor adds to a name. The other programs of their row only decompress.
_SUFFIXES = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "lzma": ".lzma"}


def tar(run: Run) -> Output:
    """Record tar's packing, listing or unpacking."""
    args = _with_dashes(run.argv[1:])
    options = parse_options("tar", args, run.options.entry, run.analysis.programs)
    run.options = options
    run.publish(options)
    if options.has(*_TAR_STARTS_PROGRAM):
        run.analysis.mark_incomplete()
    archive = options.value("-f", "--file") or "-"
    folder = options.value("-C", "--directory") or ""

    creates = options.has("-c", "--create")
    if creates or options.has("-r", "--append", "-u", "--update"):
        names = [join(folder, name) for name in _tar_inputs(run)]
        return _pack(run, archive, names, options.all_of(["--exclude"]), replaces=creates)

    content = run.read(archive)
    if options.has("-O", "--to-stdout"):
        return opaque(content.reads)
    if options.has("-x", "--extract", "--get"):
        keeps_old = options.has("-k", "--keep-old-files", "--skip-old-files")
        given = options.value("--strip-components") or ""
        strip = int(given[:3]) if given.isdecimal() else 0
        _unpack(run, archive, folder or ".", keeps_old=keeps_old, strip=strip)
        if archive == "-" and run.resolve(folder or ".") and not keeps_old and not strip:
            _unpack_commit(run, folder)
    return opaque()


def _unpack_commit(run: Run, folder: str) -> None:
    """Record what `git archive REVISION PATH… | tar -x` replaces, as a checkout would."""
    for source in run.scope.upstream:
        if source.begins_with(["git", "archive"]) and "--prefix" not in source.flags:
            paths = source.words[2:] or ["."]
            discard(run, [join(folder, path) for path in paths], staged_too=True)


def _with_dashes(args: list[str]) -> list[str]:
    """Rewrite tar's old style, `czf NAME`, as `-c -z -f NAME`."""
    if not args or not args[0].isalpha():
        return args
    letters, *rest = args
    flags = []
    for letter in letters:
        flags.append(f"-{letter}")
        if letter in _TAR_LETTERS_WITH_VALUE and rest:
            flags.append(rest.pop(0))
    return flags + rest


def _tar_inputs(run: Run) -> list[str]:
    """List the files that tar is given, as operands or in a file of names."""
    names = list(run.options.operands)
    for list_file in run.options.all_of(["-T", "--files-from"]):
        names += run.analysis.bounded(run.read(list_file).lines())
    return names


def zip_files(run: Run) -> Output:
    """Record `zip ARCHIVE FILE… [-x PATTERN…]`."""
    args, exclusion = split_before(run.argv[1:], ("-x", "--exclude"))
    operands = parse_options("zip", args, run.options.entry, run.analysis.programs).operands
    if not operands:
        return opaque()
    return _pack(run, operands[0], operands[1:], exclusion[1:], replaces=False)


def unzip(run: Run) -> Output:
    """Record `unzip`, which replaces files unasked only with `-o`."""
    options = run.options
    if not options.operands:
        return opaque()
    archive = options.operands[0]
    content = run.read(archive)
    if options.has("-p", "-c"):
        return opaque(content.reads)
    _unpack(run, archive, options.value("-d") or ".", keeps_old=not options.has("-o"))
    return opaque()


def _pack(
    run: Run, archive: str, names: list[str], excluded: list[str], *, replaces: bool
) -> Output:
    """Record files going into an archive. Unless it `replaces` an old one, it adds to it."""
    content = opaque()
    for name in names:
        content.reads += run.read(name, recursive=True, reach=Reach(exclude=excluded)).reads
    if archive == "-":
        output = content
    else:
        output = Output()
        if not replaces and run.analysis.disk.exists(run.resolve(archive) or ""):
            run.write(archive, "append", content=content)
        else:
            run.write(archive, "overwrite", content=content)

    removing_flags = ["--remove-files"] if run.options.entry.name == "tar" else ["-m", "--move"]
    if run.options.has(*removing_flags):
        for name in names:
            run.write(name, "delete", recursive=True, moved_to=run.resolve(archive) or archive)
    elif not excluded and archive != "/dev/null":
        paths = [run.resolve(name) for name in names]
        run.analysis.disk.copied.update(path for path in paths if path)
    return output


def _unpack(run: Run, archive: str, folder: str, *, keeps_old: bool, strip: int = 0) -> None:
    """Record an archive's files arriving in a folder."""
    disk = run.analysis.disk
    destination = run.resolve(folder)
    disk.uncertain = True
    if keeps_old or (destination and not disk.exists(destination)):
        run.write(folder, "create", folder=True)
        return
    reach = Reach(test=members_test(run.resolve(archive), destination or "", strip))
    run.write(folder, "overwrite", recursive=True, partial=True, reach=reach)


def compress(run: Run) -> Output:
    """Record gzip and its like, which replace each file with a compressed or restored one."""
    options = run.options
    if not options.operands:
        return opaque(run.stdin.reads)
    output = opaque()
    for name in options.operands:
        content = opaque(run.read(name).reads)
        if options.has("-c", "--stdout", "--to-stdout"):
            output.extend(content)
        elif not options.has("-l", "-t", "--list", "--test"):
            _replace_file(run, name, content)
    return output


def _replace_file(run: Run, name: str, content: Output) -> None:
    """Record the file that a compressor makes from `name`, and the end of the old one."""
    options = run.options
    suffix = _SUFFIXES.get(run.command.program)
    if suffix is None or options.has("-d", "--decompress", "--uncompress"):
        target = os.path.splitext(name)[0]
    else:
        target = name + suffix
    if options.has("-f", "--force"):
        run.write(target, "overwrite", content=content)
    else:
        run.write(target, "create", content=content)
    if not options.has("-k", "--keep"):
        run.write(name, "delete", moved_to=run.resolve(target) or target)
