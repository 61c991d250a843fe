"""Programs whose output can be worked out without running them."""

import os
import re

from cpo_plugin.shell.escapes import c_escapes
from cpo_plugin.shell.limits import MAX_CHARACTERS
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import OPAQUE, known


def _printed(run: Run, text: str) -> Output:
    return Output(text, reads=run.analysis.reads_in(run.argv))


def echo(run: Run) -> Output:
    args, flags = run.argv[1:], ""
    while args and len(args[0]) > 1 and args[0][0] == "-" and not args[0][1:].strip("neE"):
        flags, args = flags + args[0], args[1:]
    text = " ".join(args)
    return _printed(run, (c_escapes(text) if "e" in flags else text) + "\n" * ("n" not in flags))


def printf(run: Run) -> Output:
    args = run.argv[1:]
    if args and args[0].startswith("-v") and args[0] != "-v":
        args = ["-v", args[0][2:], *args[1:]]
    variable = args[1] if args[:1] == ["-v"] and args[1:] else None
    args = args[2:] if variable else args
    template, *args = (args[1:] if args[:1] == ["--"] else args) or [""]
    pieces = re.split(r"(%[-+ #\d.*]*[a-zA-Z%])", template)
    text, used = "", 0
    while True:
        for number, piece in enumerate(pieces):
            if number % 2 == 0 or piece == "%%":
                text += c_escapes(piece) if number % 2 == 0 else "%"
                continue
            value, used = "".join(args[used : used + 1]), used + 1
            text += {"%s": value, "%b": c_escapes(value)}.get(piece, OPAQUE)
        if not 0 < used < len(args) or len(text) > MAX_CHARACTERS:
            break
    if variable:
        run.scope.set(variable.partition("[")[0], text)
        return Output()
    return _printed(run, text)


def pwd(run: Run) -> Output:
    cwd = run.scope.cwd
    if cwd is None:
        return opaque()
    return Output((os.path.realpath(cwd) if run.options.has("-P") else cwd) + "\n")


def dirname(run: Run) -> Output:
    names = [name.rstrip("/") or "/" for name in run.options.operands]
    if not all(known(os.path.basename(name)) for name in names):
        return opaque()
    return Output(*((os.path.dirname(name) or ".") + "\n" for name in names))


def basename(run: Run) -> Output:
    name, suffix, *_ = *run.options.operands, "", ""
    name = os.path.basename(name.rstrip("/")) or name[:1]
    if run.options.flags or not known(name + suffix):
        return opaque()
    return Output((name.removesuffix(suffix) or name) + "\n")


def realpath(run: Run) -> Output:
    resolves = "readlink" not in run.command.program or run.options.has("-f", "-e", "-m")
    if not resolves or any(flag.startswith("--rel") for flag in run.options.flags):
        return opaque()
    return Output(lambda: "".join((run.resolve(n) or OPAQUE) + "\n" for n in run.options.operands))


def mktemp(run: Run) -> Output:
    """The name keeps its Xs: which letters replace them makes no difference."""
    options, disk = run.options, run.analysis.disk
    name = (options.operands or ["tmp.XXXXXXXXXX"])[0]
    folder = options.value("-p", "--tmpdir")
    if folder is None and (not options.operands or options.has("-t", "--tmpdir")):
        folder = (run.scope.get("TMPDIR") or ["/tmp"])[0]
    name = os.path.join(folder or "", name + (options.value("--suffix") or ""))
    while (path := run.resolve(name)) and disk.exists(path):
        name += "X"
    if path:
        disk.make(path, folder=options.has("-d", "--directory"))
    return Output(name + "\n")


def printenv(run: Run) -> Output:
    names = run.options.operands or list(run.env)
    return opaque(run.analysis.reads_in(run.env.get(name, "") for name in names))


def ls(run: Run) -> Output:
    def names() -> list[str] | None:
        from cpo_plugin.shell.globs import TooMany, list_folder

        options, operands = run.options, run.options.operands or ["."]
        paths = [run.scope.absolute(name) for name in operands]
        plain = {"-1", "-a", "-A", "-d", "-t", "-r", "-S"}.issuperset(options.flags)
        if not plain or run.scope.remote or not all(map(known, paths)):
            return None
        if options.has("-d") or not any(map(os.path.isdir, paths)):
            return operands
        if len(paths) > 1:
            return None
        try:
            entries = list_folder(run.analysis, paths[0])
        except TooMany:
            return None
        hidden = options.has("-a", "-A")
        return [entry.name for entry in entries if hidden or not entry.name.startswith(".")]

    return listing(names)
