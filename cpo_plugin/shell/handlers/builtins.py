"""Builtins that change the shell's own state."""

import os

from cpo_plugin.shell.conditions import judge_test
from cpo_plugin.shell.model import Access
from cpo_plugin.shell.output import NO_ITEM, Output
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import emptied, known, unknown_text


def nothing(run: Run) -> Output:
    output = Output()
    if len(run.argv) == 1 or run.argv[1] == "-p":  # a bare `export` lists the variables
        listed = run.command.program not in ("true", ":", "false")
        output.reads = _variable_reads(run.scope) if listed else []
    return output


def _variable_reads(scope: Scope) -> list[Access]:
    return scope.analysis.reads_in(value for values in scope.variables.values() for value in values)


def redefine(run: Run) -> Output:
    run.analysis.mark_incomplete()
    return Output()


def leave(run: Run) -> Output:
    run.scope.exited = True
    return Output()


def change_folder(run: Run) -> Output:
    scope, disk, operands = run.scope, run.analysis.disk, run.options.operands
    before, pushes = scope.cwd, run.command.program == "pushd"
    target = operands[0] if operands else unknown_text("$OLDPWD") if pushes else scope.home
    if target == "-":
        target = (scope.variables.get("OLDPWD") or [unknown_text("$OLDPWD")])[0]
    if scope.remote:
        scope.remote_cwd = os.path.join(scope.remote_cwd, target)
    if pushes:
        scope.folders = (*scope.folders, before)
    scope.variables["OLDPWD"] = [before or unknown_text("$OLDPWD")]
    scope.variables.pop("PWD", None)
    scope.cwd_if_empty = None if known(target) else scope.folder(emptied(target) or ".")
    scope.cwd = scope.folder(target)
    if scope.cwd and run.options.has("-P"):
        scope.cwd = disk.resolve(scope.absolute(scope.cwd))
    if scope.cwd and not disk.uncertain and not disk.is_folder(scope.cwd):
        scope.cwd_after_failed_cd = scope.cwd_after_failed_cd or before
    return Output()


def pop_folder(run: Run) -> Output:
    scope = run.scope
    if scope.folders:
        scope.cwd = None if run.argv[1:] else scope.folders[-1]
        scope.folders = scope.folders[:-1]
    return Output()


def set_options(run: Run) -> Output:
    scope, args = run.scope, run.argv[1:]
    if not args:
        return Output(reads=_variable_reads(scope))
    scope.traces = run.options.has("-x") or (scope.traces and "+x" not in args)
    if "--" in args or args[0][:1] not in "-+":
        scope.arguments = args[args.index("--") + 1 :] if "--" in args else args
    elif run.options.has("-e") or "errexit" in args:
        scope.errexit = args[0][0] == "-"
    elif "+e" in args:
        scope.errexit = False
    return Output()


def shopt(run: Run) -> Output:
    if "dotglob" in run.argv:
        run.scope.dotglob = run.options.has("-s")
    return Output()


def setopt(run: Run) -> Output:
    """zsh's options. Case and underscores in their names make no difference."""
    names = {name.lower().replace("_", "") for name in run.options.operands}
    if names & {"globdots", "dotglob"}:
        run.scope.dotglob = run.command.program == "setopt"
    return Output()


def shift(run: Run) -> Output:
    count, arguments = (run.argv[1:] or ["1"])[0], run.scope.arguments
    certain = arguments is not None and count.isdecimal()
    run.scope.arguments = (arguments or [])[int(count[:9]) :] if certain else None
    return Output()


def unset(run: Run) -> Output:
    for name in run.options.operands:
        if run.options.has("-f"):
            run.scope.functions.pop(name, None)
        else:
            run.scope.set(name, unknown_text(f"${name}"))
            run.scope.exported -= {name}
    return Output()


def read(run: Run) -> Output:
    names, stdin = run.options.operands or ["REPLY"], run.stdin
    line = (stdin.lines() or [""])[0]
    separators = run.env.get("IFS", "".join(run.scope.variables.get("IFS", [" "])))
    if separators.strip() or not separators:
        pieces = line.split(separators[0], len(names) - 1) if separators else [line]
    else:
        pieces = line.strip().split(None, len(names) - 1)
    plain = not run.options.has("-a", "-n", "-N", "-u") and len(separators.strip()) < 2
    for number, name in enumerate(run.options.all_of(["-a"]) or names):
        value = "".join(pieces[number : number + 1])
        certain = (
            known(line) or (len(names) == 1 and not stdin.reads and "/" in line) or line == NO_ITEM
        )
        if not plain or not certain:
            is_key = separators == "=" and number == 0 and len(names) > 1
            value = run.analysis.unknown_from(
                f"${name}", [] if is_key else stdin.reads, filled=True
            )
        run.scope.set(name, value)
    if run.scope.stdin:
        run.scope.stdin = Output(*(rest + "\n" for rest in stdin.lines()[1:]), reads=stdin.reads)
    return Output()


def mapfile(run: Run) -> Output:
    name, lines = (run.options.operands or ["MAPFILE"])[0], run.stdin.lines()
    if run.stdin.reads and not all(map(known, lines)):
        lines = [run.analysis.unknown_from(f"${name}", run.stdin.reads, filled=True)]
    run.scope.set(name, *lines)
    return Output()


def test(run: Run) -> Output:
    args = run.argv[1:]
    return judge_test(run.scope, args[:-1] if args[-1:] == ["]"] else args)
