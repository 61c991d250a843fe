"""Subcommands that only print. git is asked only if something uses what they print."""

import os
import re
from collections.abc import Callable

from cpo_plugin.git.status import status
from cpo_plugin.paths.pure import join, relative, within
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.shell.git.repository import current_branch, repo_of, root_of
from cpo_plugin.shell.handlers.search import EXTENDED_FLAGS, search
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.patterns import is_wild
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

# The flags of `ls-files` and `diff --name-only` that are safe to pass on to the real git.
_LISTING_FLAGS = frozenset(
    {"-z", "-m", "-o", "-d", "-c", "-i", "--modified", "--others", "--deleted", "--cached"}
    | {"--ignored", "--exclude-standard", "--directory", "--name-only", "--staged", "--diff-filter"}
    | {"--relative", "--full-name", "--no-renames", "--no-color", "--no-ext-diff"}
)
_NO_CONTENT_FLAGS = ("--stat", "--name-only", "--name-status", "--quiet", "--numstat", "-s", "-e")
_EXCLUDING_PATHSPEC = r":(?:[!^]|\(exclude\))(.+)"


def _one_line(answer: Callable[[], str | None]) -> Output:
    """Make an output of one line, which is worked out when it is first needed."""

    def lines() -> list[str] | None:
        line = answer()
        return [line] if line else None

    return listing(lines)


def _rev_parse(run: Run) -> Output:
    """Answer the usual questions about the checkout, also as `branch` and `symbolic-ref` ask."""
    repo = repo_of(run)
    match run.options.flags + run.options.operands:
        case ["--show-toplevel"]:
            return _one_line(lambda: root_of(run))
        case ["--git-dir"] | ["--absolute-git-dir"]:
            return _one_line(lambda: repo.git_dir if repo else None)
        case ["--git-common-dir"]:
            return _one_line(lambda: repo.common_dir if repo else None)
        case ["--short", "HEAD"] if "rev-parse" in run.argv:
            return opaque()  # a hash, where `symbolic-ref` gives the branch
        case ["--abbrev-ref", "HEAD"] | ["--show-current"] | ["--short", "HEAD"]:
            return _one_line(lambda: current_branch(run))
    return opaque()


def _ls_files(run: Run) -> Output:
    return listing(lambda: _list_names(run, "ls-files"))


def _list_names(run: Run, subcommand: str) -> list[str] | None:
    """Ask git for the names that `ls-files` or `diff --name-only` prints. None if unknown."""
    options = run.options
    repo = repo_of(run)
    if repo is None or run.command.unknown:
        return None
    if not _LISTING_FLAGS.issuperset(options.flags) or options.value("--relative"):
        return None
    cwd = real_path(run.scope.cwd or "")
    text = repo.ask(subcommand, "-z", *_listing_arguments(run, subcommand, cwd))
    if text is None:
        return None

    # git was asked at the root, and the command may run in a subfolder.
    names = [name for name in text.split("\0") if name]
    prints_from_root = subcommand == "diff" or options.has("--full-name")
    if prints_from_root and not options.has("--relative"):
        return names
    paths = [join(repo.root, name) for name in names]
    if options.has("--relative"):
        paths = [path for path in paths if within(path, cwd)]
    return [relative(path, cwd) for path in paths]


def _listing_arguments(run: Run, subcommand: str, cwd: str) -> list[str]:
    """Rewrite the command's arguments so that they mean the same at the checkout's root."""
    options = run.options
    arguments = [flag for flag in options.flags if flag not in ("--diff-filter", "--relative")]
    arguments += [f"--diff-filter={value}" for value in options.all_of(["--diff-filter"])]
    if subcommand == "diff":
        arguments += ["--no-ext-diff", "--no-textconv"]
        revisions = options.operands[: options.dashes]
    else:
        revisions = options.operands[: options.dashes or 0]
    arguments += revisions

    paths = [join(cwd, name) for name in options.operands[len(revisions) :]]
    if subcommand == "ls-files" and not paths:
        paths = [cwd]
    if paths:
        arguments += ["--", *paths]
    return arguments


def _diff(run: Run) -> Output:
    options = run.options
    if options.has("--no-index") or _compares_outside(run):
        reads = []
        for name in options.operands:
            reads += run.read(name, recursive=True).reads
        if options.has("--stat", "--quiet", "--name-only"):
            return opaque()
        return opaque(reads)
    if options.has("--name-only"):
        return listing(lambda: _list_names(run, "diff"))
    return _history(run)


def _compares_outside(run: Run) -> bool:
    """Whether `git diff A B` acts as with --no-index, since one of them lies outside the
    checkout."""
    paths = [run.resolve(name) or "" for name in run.options.operands]
    if len(paths) != 2 or not any(map(os.path.exists, paths)):
        return False
    root = root_of(run)
    return not root or not all(within(path, root) for path in paths)


def _history(run: Run) -> Output:
    """Record the files of which `git show REV:path` or `git log -p -- path` prints a version."""
    options = run.options
    is_log = run.command.words[:1] == ["log"]
    prints_patches = not is_log or options.has("-p", "-u", "--patch")
    output = opaque()
    for number, word in enumerate(options.operands):
        revision, colon, name = word.rpartition(":")
        if options.dashes is not None and number >= options.dashes:
            if prints_patches and not revision:
                output.reads += run.read(word).reads
            continue
        root = root_of(run) if colon and known(name) else None
        if root:
            path = name if name.startswith("./") else f"{root}/{name}"
            output.reads += run.read(path).reads
    if options.has(*_NO_CONTENT_FLAGS):
        return opaque()
    return output


def _grep(run: Run) -> Output:
    """Follow `git grep` as a search that reaches only tracked files, unless told otherwise."""
    options = run.options
    everything = options.has("--no-index", "--no-exclude-standard")
    reach = Reach(ignored=everything, untracked=everything or options.has("--untracked"))
    names = []
    for name in options.files:
        excluded = re.fullmatch(_EXCLUDING_PATHSPEC, name)
        if excluded:
            reach.exclude.append(excluded[1])
        else:
            names.append(name)
    if any(is_wild(name) for name in names):
        # git matches these itself, at any depth. A plain name may be a file or a folder.
        for name in names:
            reach.include.append(name)
            if not is_wild(name):
                reach.include.append(f"{name.rstrip('/')}/**/*")
        names = []
    options.operands = options.operands[: options.skipped] + names
    extended = options.has(*EXTENDED_FLAGS)
    return search(run, reach, extended=extended, default=["."])


def _status(run: Run) -> Output:
    return listing(lambda: _status_lines(run))


def _status_lines(run: Run) -> list[str] | None:
    """Give the lines of a plain `git status --short` or `--porcelain`. None for other forms."""
    options = run.options
    is_short = options.flags in (["-s"], ["--short"], ["--porcelain"])
    repo = repo_of(run)
    if repo is None or not is_short or options.operands or options.values:
        return None
    found = status(repo)
    if found.problem:
        return None
    start = repo.root if options.has("--porcelain") else real_path(run.scope.cwd or "")
    lines = []
    for change in found.changes:
        name = relative(f"{repo.root}/{change.path}", start)
        lines.append(f"{change.index}{change.worktree} {name}")
    return lines


def _branch(run: Run) -> Output:
    options = run.options
    if options.operands and options.has("-m", "-M", "--move"):
        _rename_branch(run)
    if options.flags or options.operands:
        return _rev_parse(run)
    return listing(lambda: _branch_lines(run))


def _rename_branch(run: Run) -> None:
    """Remember the new name, if it is the current branch that is renamed."""
    *old, new = run.options.operands
    root = root_of(run)
    if root and new and old in ([], [current_branch(run)]):
        run.analysis.branches[root] = new


def _branch_lines(run: Run) -> list[str] | None:
    """Give the lines of a plain `git branch`."""
    repo = repo_of(run)
    if repo is None:
        return None
    names = repo.ask_list("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    if not names:
        return None
    current = current_branch(run)
    return [f"* {name}" if name == current else f"  {name}" for name in names]


def _symbolic_ref(run: Run) -> Output:
    names = run.options.operands
    if len(names) == 1 and names[0].startswith("refs/") and known(names[0]):
        return _one_line(lambda: _target_of(run, names[0]))
    return _rev_parse(run)


def _target_of(run: Run, ref: str) -> str | None:
    repo = repo_of(run)
    if repo is None:
        return None
    flags = ["--short"] if run.options.has("--short") else []
    target = repo.ask("symbolic-ref", *flags, ref) or ""
    return target.strip()


QUERIES: dict[str, Callable[[Run], Output]] = {
    "branch": _branch,
    "cat-file": _history,
    "diff": _diff,
    "grep": _grep,
    "log": _history,
    "ls-files": _ls_files,
    "rev-parse": _rev_parse,
    "show": _history,
    "status": _status,
    "symbolic-ref": _symbolic_ref,
}
