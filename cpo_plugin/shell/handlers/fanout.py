"""Programs that run a command for each of many names."""

import os

from cpo_plugin.shell.output import ITEM, NO_ITEM, Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known


def _items(run: Run, *, whole_lines: bool) -> list[str]:
    listed = run.options.value("-a", "--arg-file")
    stream = run.read(listed) if listed else run.stdin
    lines = stream.lines()
    if stream.reads:
        unknown = run.analysis.unknown_from(f"<{stream.reads[0].path}>", stream.reads, filled=True)
        lines = [line.replace(ITEM, unknown) for line in lines]
    if whole_lines:
        return lines
    return [word.strip("\"'") for line in lines for word in line.split()]


def run_each(run: Run, commands: list[list[str]]) -> Output:
    output = Output()
    for argv in commands:
        scope = run.child()
        scope.stdin = None
        output.extend(scope.invoke(argv, run.env))
    return output


def xargs(run: Run) -> Output:
    options, argv = run.options, run.options.wrapped
    if not argv:
        return opaque(run.stdin.reads)
    mark = options.value("-I", "-J", "-i", "--replace")
    mark = mark or ("{}" if options.has("-i", "--replace") else None)
    whole_lines = bool(mark) or options.has("-0", "--null", "-d", "--delimiter")
    items = _items(run, whole_lines=whole_lines)
    if mark:
        each = run.analysis.bounded(items or [NO_ITEM])
        output = Output()
        for item in each:
            output.extend(run_each(run, [[arg.replace(mark, item) for arg in argv]]))
        return output
    if options.value("-n", "--max-args", "-L") == "1":
        return run_each(run, [[*argv, item] for item in run.analysis.bounded(items or [NO_ITEM])])
    return run_each(run, [[*argv, *run.analysis.bounded(items or [NO_ITEM])]])


def parallel(run: Run) -> Output:
    argv = run.options.wrapped
    cut = argv.index(":::") if ":::" in argv else len(argv)
    template, mark = " ".join(argv[:cut]), run.options.value("-I") or "{}"
    items = [arg for arg in argv[cut:] if arg != ":::"] or _items(run, whole_lines=True)
    if mark not in template and "{/}" not in template and "{.}" not in template:
        template += " " + mark
    output = Output()
    for item in run.analysis.bounded(items or [NO_ITEM]):
        text = template
        forms = {mark: item, "{/}": os.path.basename(item), "{.}": os.path.splitext(item)[0]}
        for form, value in forms.items():
            value = value if known(item) or form == mark else ITEM
            text = text.replace(form, "'" + value.replace("'", "'\\''") + "'" if cut else value)
        scope = run.child()
        scope.stdin = None
        output.extend(scope.run_code(text))
    return output
