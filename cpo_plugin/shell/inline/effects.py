"""Records what a recognised call in inline code does, whatever its language."""

from typing import Literal

from cpo_plugin.shell.model import Access
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import starts_unknown, unknown_text

# "rewrite" is an overwrite, or an edit if the same code has read the file.
Action = Literal[
    "read",
    "delete",
    "delete-tree",
    "overwrite",
    "rewrite",
    "append",
    "edit",
    "chdir",
    "copy",
    "move",
]

# Stands for a value that only running the code would tell.
UNKNOWN = unknown_text("…", filled=True)


def act(run: Run, action: Action, path: str | None, target: str | None = None) -> list[Access]:
    """Record one call on a path. Return the files whose content the call's result holds."""
    if path is None or starts_unknown(path):
        return []
    match action:
        case "read":
            return run.read(path).reads
        case "delete-tree":
            run.write(path, "delete", recursive=True)
        case "delete" | "overwrite" | "append" | "edit":
            run.write(path, action)
        case "rewrite" if _was_read(run, path):
            run.write(path, "edit")
        case "rewrite":
            run.write(path, "overwrite")
        case "chdir":
            run.scope = run.scope.fork()
            run.scope.cwd = run.scope.folder(path)
        case "copy" if target is not None:
            spawn(run, ["cp", "-r", path, target])
        case "move" if target is not None:
            spawn(run, ["mv", path, target])
    return []


def spawn(run: Run, command: str | list[str], cwd: str | None = None) -> Output:
    """Analyse a child process, given as shell text or as a list of arguments."""
    scope = run.child(has_input=False)
    scope.in_file = True
    if cwd is not None:
        scope.cwd = scope.folder(cwd)
    if isinstance(command, str):
        return scope.run_code(command)
    if not command:
        return Output()
    return scope.invoke(command, run.env)


def _was_read(run: Run, path: str) -> bool:
    resolved = run.resolve(path)
    for effect in run.analysis.script.effects:
        if not isinstance(effect, Access) or effect.command is not run.command:
            continue
        if effect.path == resolved and effect.operation is None:
            return True
    return False
