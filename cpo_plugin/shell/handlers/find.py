"""`find` and `fd`. The disk is walked only if something is done with the names."""

import os
import re
from functools import cache, partial

from cpo_plugin.shell.globs import TooMany, list_folder
from cpo_plugin.shell.handlers.find_expression import Expression
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known, unknown_text

_MAX_VISITS = 600
_MAX_LISTED = 40


def find(run: Run) -> Output:
    args = run.argv[1:]
    roots = []
    while args and (leading := re.fullmatch(r"-[EHLPXdsx]*(f)?|-O\d|-(D)|--", args[0])):
        takes_value = bool(leading[1] or leading[2])
        if leading[1]:  # BSD's `-f PATH`
            roots += args[1:2]
        args = args[1 + takes_value :]
    count = next((n for n, arg in enumerate(args) if arg[:1] in ("-", "(", "!")), len(args))
    run.command.words = run.command.words[:count]
    return _act(run, roots + args[:count] or ["."], Expression(args[count:]))


def fd(run: Run) -> Output:
    """Rewritten as the `find` expression that takes the same files, or more."""
    from cpo_plugin.shell.options import parse_options

    args, runs = run.argv[1:], ("-x", "--exec", "-X", "--exec-batch")
    cut = next((n for n, arg in enumerate(args) if arg in runs), len(args))
    options = parse_options("fd", args[:cut], run.options.entry, run.analysis.programs)
    pattern, *roots = options.operands or [""]
    words = ["-mindepth", "1", "-maxdepth", options.value("-d", "--max-depth") or "1000"]
    skipped = options.all_of(["-E", "--exclude"])
    for name in skipped + ([] if options.has("-H", "--hidden", "-u") else [".?*"]):
        words += ["-name", name, "-prune", "-o"]
    if options.has("-g", "--glob"):
        words += ["-name", pattern]
    elif pattern not in ("", "."):
        start = "" if pattern.startswith("^") else "[^/]*"
        words += ["-iregex", f".*/{start}(?:{pattern.removeprefix('^')})[^/]*"]
    if extensions := options.all_of(["-e", "--extension"]):
        words += ["-iregex", rf".*\.(?:{'|'.join(re.escape(e.lstrip('.')) for e in extensions)})"]
    for kind in options.all_of(["-t", "--type"])[:1]:
        words += ["-empty"] if kind[:1] == "e" else ["-type", kind[:1].replace("x", "f")]
    command = args[cut + 1 :]
    if command:
        words += ["-exec", *command, *([] if "{}" in " ".join(command) else ["{}"]), ";"]
    return _act(run, roots or ["."], Expression(words if command else [*words, "-print"]))


def _act(run: Run, roots: list[str], expression: Expression) -> Output:
    walked = cache(lambda root: _walk(run, root, expression))

    def names(number: int) -> list[str]:
        found = []
        for root in roots:
            hits = walked(root)
            listed = [name for name, actions in hits or () if number in actions]
            if 0 < len(listed) <= _MAX_LISTED:
                found += listed
            else:
                found.append(_selection(run, root, expression, number))
        return found

    output = Output()
    for number, (action, *argv) in enumerate(expression.actions):
        if action in ("-print", "-print0"):
            output.extend(listing(partial(names, number)))
        elif action == "-delete":
            _delete(run, roots, expression, number)
        elif action.startswith("-f"):
            run.write(argv[0], "overwrite")
        elif action in ("-ls", "-printf"):
            output.extend(opaque())
        elif argv[:-1]:
            output.extend(_execute(run, argv, names(number)))
    return output


def _delete(run: Run, roots: list[str], expression: Expression, number: int) -> None:
    """`-delete` takes a folder only once it is empty, so only the files themselves count."""
    for root in roots:
        path = run.resolve(root)
        if path and os.path.isfile(path):
            if number in expression.visit(root, path, 0).actions:
                run.write(root, "delete")
        else:
            run.write(_selection(run, root, expression, number, folders=False), "delete")


def _execute(run: Run, argv: list[str], names: list[str]) -> Output:
    output = Output()
    batch = argv[-1] == "+"
    for name in [""] if batch else run.analysis.bounded(names):
        scope = run.child()
        scope.stdin = None
        command = argv[:-2] + names if batch else [arg.replace("{}", name) for arg in argv[:-1]]
        output.extend(scope.invoke(command, run.env))
    return output


def _walk(run: Run, root: str, expression: Expression) -> list[tuple[str, list[int]]] | None:
    """Each file that meets an action. None if the tree is unknown or too big to walk."""
    path = run.resolve(root)
    if path is None:
        return None
    hits, pending = [], [(root, path, 0, os.path.isdir(path))] if os.path.lexists(path) else []
    for name, path, depth, is_folder in pending:  # grows as it goes
        visit = expression.visit(name, path, depth)
        if visit.actions:
            hits.append((name, visit.actions))
        if is_folder and not visit.pruned and depth < expression.max_depth:
            if not os.access(path, os.R_OK):  # under sudo, find sees more than we do
                return None
            try:
                entries = list_folder(run.analysis, path)
            except TooMany:
                return None
            pending += [
                (os.path.join(name, e.name), e.path, depth + 1, e.is_dir(follow_symlinks=False))
                for e in entries
            ]
        if len(pending) > _MAX_VISITS or len(hits) > _MAX_LISTED * len(expression.actions):
            return None
    return hits


def _selection(
    run: Run, root: str, expression: Expression, number: int, *, folders: bool = True
) -> str:
    """With `folders`, a file also counts when the action meets a folder that holds it."""
    base = run.resolve(root)
    if base is None or not known(root):
        return os.path.join(root, unknown_text("*", filled=expression.selective))

    def test(path: str) -> bool:
        parts = [part for part in path[len(base) :].split("/") if part]
        for depth in range(len(parts) + 1):
            inner = parts[:depth]
            visit = expression.visit(os.path.join(root, *inner), os.path.join(base, *inner), depth)
            if number in visit.actions and (folders or depth == len(parts)):
                return True
            if visit.pruned:
                break
        return False

    return run.analysis.selection(root, "*", Reach(test=test))
