"""What `git submodule` does to the work inside submodules."""

from collections.abc import Iterator

from cpo_plugin.shell.git.discarding import discard_in, write_unknown
from cpo_plugin.shell.git.ledger import covers
from cpo_plugin.shell.git.queries import repo_of
from cpo_plugin.shell.git.staging import pathspecs
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.system.git import GitError, Repo
from cpo_plugin.system.git_status import submodules_of


def submodule(run: Run) -> None:
    """Without force, git refuses to update or remove a submodule that has changes."""
    run.analysis.disk.uncertain = True
    action, *names = run.options.operands or [""]
    repo = repo_of(run)
    if repo is None or action not in ("update", "deinit") or not run.options.has("-f", "--force"):
        return
    specs = pathspecs(run, names)
    try:
        chosen = [inner for inner in _inside(run, repo, False) if covers(specs, inner.root)]
    except GitError:
        write_unknown(run, repo, (), "overwrite")
        return
    for inner in chosen:
        if action == "deinit":
            run.write(inner.root, "delete", recursive=True, partial=True)
        else:
            discard_in(run, inner, [], True, run.options.has("--recursive"))


def foreach(run: Run) -> Output:
    """Follow the command in each submodule, or in an unknown folder if they can't be listed."""
    import shlex

    words = run.options.wrapped
    text = words[0] if len(words) == 1 else shlex.join(words)
    repo = repo_of(run)
    folders: list[str | None] = []
    try:
        if repo:
            folders += [inner.root for inner in _inside(run, repo, run.options.has("--recursive"))]
    except GitError:
        repo = None
    if repo is None:
        folders = [None]
    for folder in folders:
        scope = run.child()
        scope.cwd = folder
        scope.run_code(text)
    if not folders:
        # With no submodule it touches no file here, but rules on commands still get to see it.
        scope = run.child()
        scope.remote, scope.cwd = True, None
        scope.run_code(text)
    return opaque()


def _inside(run: Run, repo: Repo, recursive: bool) -> Iterator[Repo]:
    for path in submodules_of(repo):
        if inner := run.analysis.repos.of(path):
            yield inner
            if recursive:
                yield from _inside(run, inner, True)
