"""Shell code that arrives as an argument, on standard input or in a file."""

import os

from cpo_plugin.shell import access
from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.model import ShellError
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.settings_files import load_settings
from cpo_plugin.shell.unknowns import OPAQUE, known

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")


def shell(run: Run) -> Output:
    args, letters = run.argv[1:], ""
    while args and args[0][:1] in ("-", "+"):
        flag, args = args[0], args[1:]
        if flag in ("-", "--"):
            break
        letters += flag[1:] if flag[0] == "-" and flag[1] != "-" else ""
        takes_value = flag in ("--rcfile", "--init-file") or (flag[1:2] != "-" and flag[-1] in "oO")
        args = args[takes_value:]
    if "n" in letters:
        return Output()
    scope = run.child()
    scope.errexit, scope.traces = "e" in letters, "x" in letters
    scope.zsh = run.command.program == "zsh"
    if "c" in letters:
        scope.name, *scope.arguments = args[1:] or [run.argv[0]]
        return scope.run_code(args[0]) if args else Output()
    if args and "s" not in letters:
        scope.name, *scope.arguments = args
        return _run_file(run, scope, args[0])
    scope.arguments, scope.stdin = args, None
    return _run_stream(run, scope, run.stdin)


def source(run: Run) -> Output:
    if not run.argv[1:]:
        return Output()
    scope, name = run.scope, run.argv[1]
    outer = scope.via, scope.arguments, scope.name, scope.in_file, scope.exited
    scope.via, scope.name = (*scope.via, run.command.program), name
    scope.arguments = run.argv[2:] or scope.arguments
    try:
        return _run_file(run, scope, name, exports=True)
    finally:
        scope.via, scope.arguments, scope.name, scope.in_file, scope.exited = outer


def executable(run: Run) -> Output:
    """A program named by its path, which may be a shell script."""
    path = run.resolve(run.argv[0])
    text = access.file_text(run.scope, path) if path else None
    line = (text or "").partition("\n")[0]
    named = [os.path.basename(word) for word in line.removeprefix("#!").split()]
    if text is None or not (
        set(named) & set(_SHELLS) if line[:2] == "#!" else path and path[-3:] == ".sh"
    ):
        run.analysis.disk.uncertain = True
        return opaque(run.stdin.reads)
    scope = run.child()
    scope.name, *scope.arguments = run.argv
    scope.zsh = "zsh" in named
    return _follow(scope, text)


def evaluate(run: Run) -> Output:
    scope = run.scope
    outer, scope.via = scope.via, (*scope.via, "eval")
    try:
        for file in run.analysis.reads_in(run.argv):
            load_settings(scope, file)
        return scope.run_code(" ".join(run.argv[1:]))
    finally:
        scope.via = outer


def trap(run: Run) -> Output:
    operands = run.options.operands
    if len(operands) < 2 or operands[0] == "-":
        return Output()
    # It runs later, so what it removes is still there for the commands that follow.
    scope, disk = run.scope.fork(), run.analysis.disk
    scope.via = (*scope.via, "trap")
    run.analysis.disk = disk.copy()
    try:
        scope.run_code(operands[0]).show()
    finally:
        run.analysis.disk = disk
    return Output()


def script(run: Run) -> Output:
    """`script FILE COMMAND…` on BSD, `script -c TEXT FILE` on Linux. Both record to the file."""
    output = by_table(run)
    for name in run.options.operands[:1]:
        run.write(name, "append" if run.options.has("-a", "--append") else "overwrite")
    return output


def powershell(run: Run) -> Output:
    lowered = [arg.lower() for arg in run.argv]
    start = next((n for n, arg in enumerate(lowered) if arg in ("-c", "-command")), None)
    if start is None:
        run.analysis.mark_incomplete()
        return opaque()
    return run.child().run_powershell(" ".join(run.argv[start + 1 :]))


def _run_file(run: Run, scope: Scope, name: str, *, exports: bool = False) -> Output:
    stream = run.read(name)
    if name in run.analysis.pipes or name == "/dev/stdin" or not stream.reads:
        return _run_stream(run, scope, stream)
    file = stream.reads[0]
    text = None if file.unknown else access.file_text(scope, file.path)
    if exports and text is not None and _is_settings(file.path):
        return load_settings(scope, file)
    return _follow(scope, text)


def _is_settings(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(".env") or name.endswith(".env") or "secret" in name or "cred" in name


def _run_stream(run: Run, scope: Scope, stream: Output) -> Output:
    text = stream.literal()
    if text is not None and not stream.reads:
        return scope.run_code(text.replace("\0", ""))
    verbatim = len(stream.reads) == len(stream.parts) == 1 and stream.parts[0] != OPAQUE
    if text is None and verbatim and stream.reads[0].via in ("cat", "<"):
        text = access.file_text(scope, stream.reads[0].path)
    if text is None and not stream.reads and OPAQUE not in stream.text():
        text = stream.text()
    return _follow(scope, text)


def _follow(scope: Scope, text: str | None) -> Output:
    """A script file. One that is too big, or not valid, is no reason to refuse the call."""
    analysis = scope.analysis
    if text is None or analysis.over_budget or text in scope.following or not known(text[:1]):
        analysis.mark_incomplete()
        analysis.disk.uncertain = True
        return opaque()
    outer, scope.following, scope.in_file = scope.following, (*scope.following, text), True
    try:
        return scope.run_code(text)
    except ShellError:
        analysis.mark_incomplete()
        return opaque()
    finally:
        scope.following = outer
