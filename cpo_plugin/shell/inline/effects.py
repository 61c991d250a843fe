"""What recognised calls do, in either language."""

from cpo_plugin.shell.model import Access
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import starts_unknown


def act(run: Run, action: str, first: str | None, second: str | None = None) -> list[Access]:
    """Record one call on up to two paths. Returns the files whose content its result holds."""
    if first is None or starts_unknown(first):
        return []
    if action == "read":
        return run.read(first).reads
    if action in ("delete", "delete-tree"):
        run.write(first, "delete", recursive=action == "delete-tree")
    elif action == "overwrite":
        run.write(first, "overwrite")
    elif action == "rewrite":
        # Code that reads a file and writes it back is editing it.
        path = run.resolve(first)
        effects = run.analysis.script.effects
        seen = (e for e in effects if isinstance(e, Access) and e.command is run.command)
        was_read = any(e.path == path and e.operation is None for e in seen)
        run.write(first, "edit" if was_read else "overwrite")
    elif action == "append":
        run.write(first, "append")
    elif action == "edit":
        run.write(first, "edit")
    elif action == "chdir":
        run.scope = run.scope.fork()
        run.scope.cwd = run.scope.folder(first)
    elif action in ("copy", "move") and second is not None:
        spawn(run, ["cp", "-r", first, second] if action == "copy" else ["mv", first, second], None)
    return []


def spawn(run: Run, command: str | list[str], cwd: str | None) -> Output:
    """A child process, given as shell text or as an argument list."""
    scope = run.child()
    scope.stdin, scope.in_file = None, True
    if cwd is not None:
        scope.cwd = scope.folder(cwd)
    if isinstance(command, str):
        return scope.run_code(command)
    return scope.invoke(command, run.env) if command else Output()
