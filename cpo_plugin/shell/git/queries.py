"""Subcommands that only print. git is asked only if something uses what they print."""

import os
import re
from collections.abc import Callable

from cpo_plugin.shell.git.command import root_of
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.patterns import is_wild
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known
from cpo_plugin.system.files import within
from cpo_plugin.system.git import Repo
from cpo_plugin.system.git_status import status
from cpo_plugin.system.spelling import real_path

_LISTING_FLAGS = frozenset(
    {"-z", "-m", "-o", "-d", "-c", "-i", "--modified", "--others", "--deleted", "--cached"}
    | {"--ignored", "--exclude-standard", "--directory", "--name-only", "--staged", "--diff-filter"}
    | {"--relative", "--full-name", "--no-renames", "--no-color", "--no-ext-diff"}
)


def repo_of(run: Run) -> Repo | None:
    """None also for a repository that this text makes, which holds no one's work yet."""
    root = root_of(run)
    return (
        None if root in run.analysis.fresh_repos else run.analysis.repos.seen_by(run.command, root)
    )


def current_branch(run: Run) -> str | None:
    repo = repo_of(run)
    return run.analysis.branches.get(root_of(run) or "") or (repo.branch if repo else None)


def _line(answer: Callable[[], str | None]) -> Output:
    return listing(lambda: [line] if (line := answer()) else None)


def _rev_parse(run: Run) -> Output:
    args = run.options.flags + run.options.operands
    if args == ["--show-toplevel"]:
        return _line(lambda: root_of(run))
    if args in (["--git-dir"], ["--absolute-git-dir"]):
        return _line(lambda: repo.git_dir if (repo := repo_of(run)) else None)
    if args == ["--git-common-dir"]:
        return _line(lambda: repo.common_dir if (repo := repo_of(run)) else None)
    if args in (["--abbrev-ref", "HEAD"], ["--show-current"], ["--short", "HEAD"]):
        is_hash = "rev-parse" in run.argv and args[0] == "--short"
        return opaque() if is_hash else _line(lambda: current_branch(run))
    return opaque()


def _names(run: Run, subcommand: str) -> Output:
    def names() -> list[str] | None:
        repo, options = repo_of(run), run.options
        if repo is None or run.command.unknown or not _LISTING_FLAGS.issuperset(options.flags):
            return None
        if options.value("--relative"):
            return None
        flags = [flag for flag in options.flags if flag not in ("--diff-filter", "--relative")]
        flags += [f"--diff-filter={value}" for value in options.all_of(["--diff-filter"])]
        cut = options.dashes or 0 if subcommand == "ls-files" else options.dashes
        revisions = options.operands[:cut]
        cwd = real_path(run.scope.cwd or "")
        paths = [os.path.join(cwd, name) for name in options.operands[len(revisions) :]]
        if subcommand == "diff":
            flags += ["--no-ext-diff", "--no-textconv"]
        else:
            paths = paths or [cwd]
        text = repo.ask(subcommand, "-z", *flags, *revisions, *(["--", *paths] if paths else []))
        if text is None:
            return None
        found = [name for name in text.split("\0") if name]
        from_root = subcommand == "diff" or options.has("--full-name")
        if from_root and not options.has("--relative"):
            return found
        absolute = [os.path.join(repo.root, name) for name in found]
        if options.has("--relative"):
            absolute = [path for path in absolute if within(path, cwd)]
        return [os.path.relpath(path, cwd) for path in absolute]

    return listing(names)


def _diff(run: Run) -> Output:
    if run.options.has("--no-index"):
        reads = [read for name in run.options.operands for read in run.read(name).reads]
        return opaque(() if run.options.has("--stat", "--quiet", "--name-only") else reads)
    return _names(run, "diff") if run.options.has("--name-only") else _history(run)


def _history(run: Run) -> Output:
    """`git show REV:path` and its like print a version of that file."""
    options, output = run.options, opaque()
    patches = options.has("-p", "-u", "--patch") or "log" not in run.command.words[:1]
    quiet = options.has(
        "--stat", "--name-only", "--name-status", "--quiet", "--numstat", "-s", "-e"
    )
    for number, word in enumerate(options.operands):
        revision, colon, name = word.rpartition(":")
        is_path = options.dashes is not None and number >= options.dashes
        if colon and known(name) and not is_path and (root := root_of(run)):
            output.reads += run.read(name if name.startswith("./") else f"{root}/{name}").reads
        elif is_path and patches and not revision:
            output.reads += run.read(word).reads
    return opaque() if quiet else output


def _grep(run: Run) -> Output:
    from cpo_plugin.shell.handlers.search import search

    options = run.options
    everything = options.has("--no-index", "--no-exclude-standard")
    reach = Reach(ignored=everything, untracked=everything or options.has("--untracked"))
    folders = []
    for name in options.files:
        if excluded := re.fullmatch(r":(?:[!^]|\(exclude\))(.+)", name):
            reach.exclude.append(excluded[1])
        else:
            folders.append(name)
    if any(map(is_wild, folders)):
        # Git matches these itself, at any depth. A plain name may be a file or a folder.
        for name in folders:
            reach.include += [name] if is_wild(name) else [name, f"{name.rstrip('/')}/**/*"]
        folders = []
    options.operands = options.operands[: options.skipped] + folders
    extended = options.has("-E", "-P", "--extended-regexp", "--perl-regexp")
    return search(run, reach, extended=extended, default=["."])


def _status(run: Run) -> Output:
    def lines() -> list[str] | None:
        repo, options = repo_of(run), run.options
        short = options.has("-s", "--short", "--porcelain") and len(options.flags) == 1
        if repo is None or not short or options.operands or options.values:
            return None
        found = status(repo)
        if found.problem:
            return None
        start = repo.root if options.has("--porcelain") else real_path(run.scope.cwd or "")
        names = (os.path.relpath(f"{repo.root}/{change.path}", start) for change in found.changes)
        return [f"{c.index}{c.worktree} {n}" for c, n in zip(found.changes, names, strict=True)]

    return listing(lines)


def _branch(run: Run) -> Output:
    def lines() -> list[str] | None:
        repo = repo_of(run)
        names = repo and repo.ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        here = current_branch(run)
        return (
            [f"{'*' if name == here else ' '} {name}" for name in names.split()] if names else None
        )

    *old, new = run.options.operands or [""]
    renames = new and run.options.has("-m", "-M", "--move") and old in ([], [current_branch(run)])
    if renames and (root := root_of(run)):
        run.analysis.branches[root] = new
    return _rev_parse(run) if run.options.flags or run.options.operands else listing(lines)


def _symbolic_ref(run: Run) -> Output:
    def target() -> str | None:
        repo, short = repo_of(run), ["--short"] * run.options.has("--short")
        return (repo.ask("symbolic-ref", *short, names[0]) or "").strip() if repo else None

    names = run.options.operands
    is_query = len(names) == 1 and names[0].startswith("refs/") and known(names[0])
    return _line(target) if is_query else _rev_parse(run)


def _nothing(_: Run) -> Output:
    return opaque()


QUERIES: dict[str, Callable[[Run], Output]] = {
    "rev-parse": _rev_parse,
    "symbolic-ref": _symbolic_ref,
    "branch": _branch,
    "status": _status,
    "ls-files": lambda run: _names(run, "ls-files"),
    "diff": _diff,
    "show": _history,
    "log": _history,
    "cat-file": _history,
    "grep": _grep,
    **dict.fromkeys(("fetch", "push", "remote", "tag", "ls-tree", "rev-list"), _nothing),
}
