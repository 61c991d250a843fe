"""Archivers and compressors."""

import os
from functools import cache

from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.options import parse_options
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run

_MAX_UNPACKED = 32 * 2**20
_MAX_MEMBERS = 5000
_OTHER_FORMATS = (".zst", ".tzst", ".lz", ".lz4", ".lzo", ".Z", ".7z")
_SUFFIXES = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "lzma": ".lzma"}


def tar(run: Run) -> Output:
    args = run.argv[1:]
    if args and args[0].isalpha():  # the old style: `tar czf NAME …`
        letters, args = args[0], args[1:]
        flags = []
        for letter in letters:
            flags += [f"-{letter}", *([args.pop(0)] if letter in "fCTXb" and args else [])]
        args = flags + args
    options = run.options = parse_options("tar", args, run.options.entry, run.analysis.programs)
    run.publish(options)
    if options.has("--to-command", "--checkpoint-action", "-I", "--use-compress-program"):
        run.analysis.mark_incomplete()
    archive, folder = options.value("-f", "--file") or "-", options.value("-C", "--directory") or ""
    if options.has("-c", "--create", "-r", "--append", "-u", "--update"):
        names = [os.path.join(folder, name) for name in _named(run)]
        change = options.has("-c", "--create")
        return _pack(run, archive, names, options.all_of(["--exclude"]), replaces=change)
    stream = run.read(archive)
    if options.has("-O", "--to-stdout"):
        return opaque(stream.reads)
    if options.has("-x", "--extract", "--get"):
        keeps = options.has("-k", "--keep-old-files", "--skip-old-files")
        stripped = options.value("--strip-components") or "0"
        _unpack(run, archive, folder, keeps, int(stripped[:3]) if stripped.isdecimal() else 0)
    return opaque()


def _named(run: Run) -> list[str]:
    """The files that tar is given, as operands or in a list."""
    names = list(run.options.operands)
    for listed in run.options.all_of(["-T", "--files-from"]):
        names += run.analysis.bounded(run.read(listed).lines())
    return names


def zip_files(run: Run) -> Output:
    args = run.argv[1:]
    cut = next((n for n, arg in enumerate(args) if arg in ("-x", "--exclude")), len(args))
    operands = parse_options("zip", args[:cut], run.options.entry, run.analysis.programs).operands
    if not operands:
        return opaque()
    return _pack(run, operands[0], operands[1:], args[cut + 1 :], replaces=False)


def unzip(run: Run) -> Output:
    options = run.options
    for archive in options.operands[:1]:
        stream = run.read(archive)
        if options.has("-p", "-c"):
            return opaque(stream.reads)
        _unpack(run, archive, options.value("-d") or "", not options.has("-o"), 0)
    return opaque()


def _pack(
    run: Run, archive: str, names: list[str], excluded: list[str], *, replaces: bool
) -> Output:
    content = opaque()
    for name in names:
        content.reads += run.read(name, recursive=True, reach=Reach(exclude=excluded)).reads
    if archive != "-":
        adds = not replaces and run.analysis.disk.exists(run.resolve(archive) or "")
        run.write(archive, "append" if adds else "overwrite", content=content)
    for name in names:
        if run.options.has("--remove-files", "-m", "--move"):
            run.write(name, "delete", recursive=True, moved_to=run.resolve(archive) or archive)
        elif not excluded and (path := run.resolve(name)):
            run.analysis.disk.copied.add(path)
    return content if archive == "-" else Output()


def _unpack(run: Run, archive: str, folder: str, keeps_old: bool, stripped: int) -> None:
    disk, destination = run.analysis.disk, run.resolve(folder or ".")
    disk.uncertain = True
    if keeps_old or (destination and not disk.exists(destination)):
        run.write(folder or ".", "create", folder=True)
        return
    source = run.resolve(archive)

    @cache
    def members() -> tuple[set[str], bool]:
        names, complete = _members(source)
        paths = (os.path.normpath(name).lstrip("/").split("/")[stripped:] for name in names)
        return {"/".join(parts) for parts in paths if parts}, complete

    @cache
    def top_folders() -> set[str]:
        return {name.partition("/")[0] for name in members()[0]}

    def is_member(path: str) -> bool:
        name = path[len(destination or "") :].lstrip("/")
        names, complete = members()
        if complete:
            return name in names
        # An archive that starts with one folder keeps to it. Any other may hold any file.
        return len(top_folders()) != 1 or name.partition("/")[0] in top_folders()

    run.write(folder or ".", "overwrite", recursive=True, partial=True, reach=Reach(test=is_member))


def _members(path: str | None) -> tuple[list[str], bool]:
    """The names in an archive, and whether they are all. One that is not there yet has none."""
    import tarfile
    import zipfile

    names: list[str] = []
    if not path or not os.path.isfile(path):
        return names, True
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                return zipped.namelist(), True
        with tarfile.open(path) as archive:
            for member in archive:
                names.append(member.name)
                if len(names) > _MAX_MEMBERS or member.offset_data + member.size > _MAX_UNPACKED:
                    return names, False
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        # Python reads fewer formats than tar does, such as zstd.
        return names, not names and not path.endswith(_OTHER_FORMATS)
    return names, True


def compress(run: Run) -> Output:
    options, program = run.options, run.command.program
    output = opaque(() if options.operands else run.stdin.reads)
    for name in options.operands:
        content = opaque(run.read(name).reads)
        if options.has("-c", "--stdout", "--to-stdout"):
            output.extend(content)
        elif not options.has("-l", "-t", "--list", "--test"):
            unpacks = program not in _SUFFIXES or options.has("-d", "--decompress", "--uncompress")
            target = os.path.splitext(name)[0] if unpacks else name + _SUFFIXES[program]
            forced = options.has("-f", "--force")
            run.write(target, "overwrite" if forced else "create", content=content)
            if not options.has("-k", "--keep"):
                run.write(name, "delete", moved_to=run.resolve(target) or target)
    return output
