"""Builtins that change the shell's own state."""

from cpo_plugin.paths.pure import join
from cpo_plugin.shell.conditions import judge_test
from cpo_plugin.shell.output import NO_ITEM, Output
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.traps import run_traps
from cpo_plugin.shell.unknowns import emptied, known, unknown_text


def nothing(run: Run) -> Output:
    """Record `true`, or a declaration such as `export`, whose assignments are already made."""
    if run.command.program in ("true", ":", "false"):
        return Output()
    if len(run.argv) == 1 or run.argv[1] == "-p":
        return _list_variables(run.scope)
    return Output()


def _list_variables(scope: Scope) -> Output:
    """Print every variable, and with them any file's content that they hold."""
    texts = []
    for values in scope.variables.values():
        texts += values
    return Output(reads=scope.analysis.reads_in(texts))


def redefine(run: Run) -> Output:
    """Record a builtin such as `alias`, after which a familiar word may mean something else."""
    run.analysis.mark_incomplete()
    return Output()


def leave(run: Run) -> Output:
    """Record `exit`, `return`, `break` or `continue`, which end the current branch."""
    if run.command.program == "exit":
        run_traps(run.scope, list(run.scope.traps.values()))
    run.scope.exited = True
    return Output()


def change_folder(run: Run) -> Output:
    """Move the shell, for `cd` and `pushd`."""
    scope = run.scope
    disk = run.analysis.disk
    previous = scope.cwd
    target = _cd_target(run)
    if scope.remote:
        scope.remote_cwd = join(scope.remote_cwd, target)
    if run.command.program == "pushd":
        scope.folders = (*scope.folders, previous)
    scope.variables["OLDPWD"] = [previous or unknown_text("$OLDPWD")]
    scope.variables.pop("PWD", None)

    if known(target):
        scope.cwd_if_empty = None
    else:
        scope.cwd_if_empty = scope.folder(emptied(target) or ".")
    scope.cwd = scope.folder(target)
    if scope.cwd and run.options.has("-P"):
        scope.cwd = disk.resolve(scope.absolute(scope.cwd))
    must_fail = scope.cwd and not disk.uncertain and not disk.is_folder(scope.cwd)
    if must_fail and not scope.cwd_after_failed_cd:
        scope.cwd_after_failed_cd = previous
    return Output()


def _cd_target(run: Run) -> str:
    """Find the folder that `cd` or `pushd` goes to, as it is written."""
    if run.command.program == "pushd":
        target = run.options.operand(0, unknown_text("$OLDPWD"))
    else:
        target = run.options.operand(0, run.scope.home)
    if target != "-":
        return target
    previous = run.scope.variables.get("OLDPWD")
    if not previous:
        return unknown_text("$OLDPWD")
    return previous[0]


def pop_folder(run: Run) -> Output:
    """Move the shell back, for `popd`. Its forms with arguments are not worked out."""
    scope = run.scope
    if not scope.folders:
        return Output()
    if len(run.argv) > 1:
        scope.cwd = None
    else:
        scope.cwd = scope.folders[-1]
    scope.folders = scope.folders[:-1]
    return Output()


def set_options(run: Run) -> Output:
    """Follow `set`: tracing, stopping at an error, and new positional arguments."""
    scope = run.scope
    args = run.argv[1:]
    if not args:
        return _list_variables(scope)
    while args and args[0].startswith(("-", "+")) and args[0] != "--":
        letters = args.pop(0)
        name = args.pop(0) if "o" in letters and args else ""
        is_on = letters[0] == "-"
        if "e" in letters or name == "errexit":
            scope.errexit = is_on
        if "x" in letters or name == "xtrace":
            scope.traces = is_on
        if name == "pipefail":
            scope.pipefail = is_on
    if args:
        scope.arguments = args[1:] if args[0] == "--" else args
    return Output()


def shopt(run: Run) -> Output:
    """Follow bash's option that makes `*` match hidden files."""
    if "dotglob" in run.argv:
        run.scope.dotglob = run.options.has("-s")
    return Output()


def setopt(run: Run) -> Output:
    """Follow zsh's option that makes `*` match hidden files."""
    # Case and underscores in an option's name make no difference.
    names = {name.lower().replace("_", "") for name in run.options.operands}
    if names & {"globdots", "dotglob"}:
        run.scope.dotglob = run.command.program == "setopt"
    return Output()


def shift(run: Run) -> Output:
    """Drop the first positional arguments."""
    scope = run.scope
    count = run.argv[1] if len(run.argv) > 1 else "1"
    if scope.arguments is not None and count.isdecimal():
        scope.arguments = scope.arguments[int(count[:9]) :]
    else:
        scope.arguments = None
    return Output()


def unset(run: Run) -> Output:
    """Forget variables, or with `-f`, functions."""
    for name in run.options.operands:
        if run.options.has("-f"):
            run.scope.functions.pop(name, None)
        else:
            run.scope.set(name, unknown_text(f"${name}"))
            run.scope.exported -= {name}
    return Output()


def read(run: Run) -> Output:
    """Set variables from the next line of standard input."""
    options = run.options
    stdin = run.stdin
    names = options.operands or ["REPLY"]
    lines = stdin.lines()
    line = lines[0] if lines else ""
    separators = _separators(run)
    fields = _split_line(line, separators, len(names))
    is_simple = not options.has("-a", "-n", "-N", "-u") and len(separators.strip()) < 2
    # A path with an unknown part is still of use, if it goes whole into one variable.
    is_whole_path = len(names) == 1 and not stdin.reads and "/" in line
    is_usable = known(line) or is_whole_path or line == NO_ITEM

    for position, name in enumerate(options.all_of(["-a"]) or names):
        if is_simple and is_usable:
            value = fields[position] if position < len(fields) else ""
        elif separators == "=" and position == 0 and len(names) > 1:
            # `IFS== read name value` puts none of a settings file's secrets in `name`.
            value = run.analysis.unknown_from(f"${name}", [], filled=True)
        else:
            value = run.analysis.unknown_from(f"${name}", stdin.reads, filled=True)
        run.scope.set(name, value)

    if run.scope.stdin:
        unread = [rest + "\n" for rest in lines[1:]]
        run.scope.stdin = Output(*unread, reads=stdin.reads)
    return Output()


def _separators(run: Run) -> str:
    """Find the value of IFS that the command sees."""
    if "IFS" in run.env:
        return run.env["IFS"]
    return "".join(run.scope.variables.get("IFS", [" "]))


def _split_line(line: str, separators: str, count: int) -> list[str]:
    """Split a line into at most `count` fields. The last takes the rest."""
    if not separators:
        return [line]
    if separators.isspace():
        return line.strip().split(None, count - 1)
    return line.split(separators[0], count - 1)


def mapfile(run: Run) -> Output:
    """Set an array to the lines of standard input."""
    name = run.options.operand(0, "MAPFILE")
    lines = run.stdin.lines()
    if run.stdin.reads and not all(map(known, lines)):
        lines = [run.analysis.unknown_from(f"${name}", run.stdin.reads, filled=True)]
    run.scope.set(name, *lines)
    return Output()


def test(run: Run) -> Output:
    """Work out what `test` or `[` tells the branches that depend on it."""
    args = run.argv[1:]
    if args[-1:] == ["]"]:
        args.pop()
    return judge_test(run.scope, args)
