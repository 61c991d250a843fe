"""git's own options, aliases, and the hand-over to a subcommand."""

import os
import shlex

from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import join, within
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.programs.lookup import UNLISTED, without_declarations
from cpo_plugin.shell.git.queries import QUERIES
from cpo_plugin.shell.git.repository import root_of
from cpo_plugin.shell.git.spelling import drop_cancelled_flags, with_long_options
from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.options import Options, parse_options
from cpo_plugin.shell.output import NO_ITEM, Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import as_written, known

# git never lets an alias hide one of its own commands, so for these no config is read.
_BUILT_IN = frozenset(
    """add am apply archive bisect blame branch bundle cat-file check-ignore checkout checkout-index
    cherry cherry-pick clean clone commit commit-tree config count-objects describe diff diff-tree
    fetch filter-branch for-each-ref format-patch fsck gc grep hash-object help init log ls-files
    ls-remote ls-tree merge merge-base merge-tree mv name-rev notes prune pull push range-diff
    read-tree rebase reflog remote reset restore rev-list rev-parse revert rm shortlog show
    show-ref sparse-checkout stash status submodule switch symbolic-ref tag update-index update-ref
    version worktree write-tree""".split()  # noqa: SIM905
)
_TOUCH_NO_FILE = ("config", "fetch", "ls-tree", "push", "remote", "rev-list", "tag")
# How many aliases in a row may name one another.
_MAX_ALIASES = 10


def git(run: Run) -> Output:
    """Follow one git command."""
    entry = without_declarations().find("git") or UNLISTED
    own = Options(program=entry, entry=entry)
    run.command.git_settings = tuple(run.analysis.git_settings.get(run.scope.host, ()))
    args = _take_own_options(run, own, run.argv[1:])
    _choose_checkout(run, own)
    for _ in range(_MAX_ALIASES):
        alias = _alias(run, args[0]) if args else None
        if alias is None:
            break
        if alias.startswith("!"):
            return _run_shell_alias(run, alias[1:], args[1:])
        args = _take_own_options(run, own, _split_alias(alias) + args[1:])

    name = args[0] if args else ""
    run.options = _parse_subcommand(run, name, args[1:])
    _publish(run, own, args[:1])
    if own.has("-c", "--config-env", "--exec-path"):
        run.analysis.mark_incomplete()  # many settings name a program
    if name == "config":
        _remember_setting(run)
    return _follow_subcommand(run, name)


def _remember_setting(run: Run) -> None:
    """Keep what `git config` sets for the later commands of the same text."""
    words = [word for word in run.options.operands if word != "set"]
    if len(words) == 2:
        key, value = words
        run.analysis.git_settings.setdefault(run.scope.host, []).append((key.lower(), value))


def _parse_subcommand(run: Run, name: str, args: list[str]) -> Options:
    programs = run.analysis.programs
    entry = with_long_options(programs, name, args)
    options = parse_options(f"git {name}", args, entry, programs)
    drop_cancelled_flags(name, options)
    return options


def _publish(run: Run, own: Options, subcommands: list[str]) -> None:
    """Show policies git's own options together with the subcommand's, and the branch."""
    options = run.options
    both = Options(program=options.entry, entry=options.entry)
    both.subcommands = subcommands
    both.operands = options.words
    both.flags = own.flags + options.flags
    for flag in own.values | options.values:
        both.values[flag] = own.all_of([flag]) + options.all_of([flag])
    run.publish(both)

    root = root_of(run) if run.analysis.branches else None
    if root in run.analysis.branches:
        run.command.branch = as_written(run.analysis.branches[root])


def _follow_subcommand(run: Run, name: str) -> Output:
    """Record what the subcommand reads, writes and starts, and give what it prints."""
    options = run.options
    row = options.entry.row
    # The two late imports spare most hooks the code for changes, and the handlers that it needs.
    if options.entry.name == "git submodule foreach" and not run.scope.remote:
        from cpo_plugin.shell.git.submodules import foreach

        return foreach(run)
    if row.wraps or options.has(*row.script_flags):
        return by_table(run)
    if options.has("-h", "--help") or run.scope.remote:
        return opaque()
    for target in options.all_of(["--output", *row.write_flags]):
        run.write(target, "overwrite")
    _add_pathspecs_from_file(run)
    if name in QUERIES:
        return QUERIES[name](run)
    if name in _TOUCH_NO_FILE or run.command.rehearses():
        return opaque()

    from cpo_plugin.shell.git.changes import CHANGES

    if name in CHANGES:
        CHANGES[name](run)
    return opaque()


def _add_pathspecs_from_file(run: Run) -> None:
    """Treat the lines of `--pathspec-from-file` as operands after `--`."""
    options = run.options
    source = options.value("--pathspec-from-file")
    if source:
        names = run.analysis.bounded(run.read(source).lines() or [NO_ITEM])
        options.dashes = len(options.operands)
        options.operands = [*options.operands, *names]


def _take_own_options(run: Run, own: Options, args: list[str]) -> list[str]:
    """Move the options that stand before the subcommand into `own`, and give the rest."""
    while args and args[0].startswith("-"):
        flag, equals, value = args[0].partition("=")
        args = args[1:]
        if not equals and flag in own.entry.takes_value and args:
            value = args[0]
            args = args[1:]
        if not value:
            own.add(flag)
            continue
        own.add(flag, value)
        if flag == "-C":
            run.move_to(value)
        elif flag == "-c":
            key, has_value, setting = value.partition("=")
            run.command.git_settings += ((key.lower(), setting if has_value else "true"),)
    return args


def _choose_checkout(run: Run, own: Options) -> None:
    """Follow --git-dir, --work-tree, their variables and core.worktree."""
    if run.scope.remote:
        return
    given_tree = own.value("--work-tree") or _variable(run, "GIT_WORK_TREE")
    given_git_dir = own.value("--git-dir") or _variable(run, "GIT_DIR")
    cwd = real_path(run.scope.cwd) if run.scope.cwd else None
    found = run.analysis.repos.of(cwd)

    if given_git_dir:
        git_dir = run.scope.folder(given_git_dir)
    else:
        git_dir = found.git_dir if found else None
    if given_tree:
        root = run.scope.folder(given_tree)
    elif given_git_dir:
        root = _work_tree_of(run, git_dir, cwd)
    elif found and found.configured_root != found.root:
        root = found.configured_root
    else:
        return

    if not git_dir or not root:
        run.move_to(None)
        return
    root = real_path(root)
    run.analysis.repos.assign(run.command, root, git_dir)
    if cwd is None or not within(cwd, root):
        run.move_to(root)


def _variable(run: Run, name: str) -> str | None:
    return run.env.get(name, run.analysis.env.get(name))


def _work_tree_of(run: Run, git_dir: str | None, cwd: str | None) -> str | None:
    """Find the work tree that goes with `--git-dir` alone: core.worktree, or the current folder."""
    if not git_dir or not cwd:
        return None
    configured = Repo(cwd, git_dir, run.analysis.repos.environment).config.get("core.worktree")
    return join(git_dir, configured) if configured else cwd


def _alias(run: Run, name: str) -> str | None:
    """Look up an alias in `-c`, then in the text's `git config`, then in git's settings."""
    if name in _BUILT_IN or not known(name) or run.scope.remote:
        return None
    key = f"alias.{name.lower()}"
    given = dict(run.command.git_settings)
    if key in given:
        return given[key]
    cwd = run.scope.cwd
    if not cwd or not os.path.isdir(cwd):
        cwd = "/"
    repos = run.analysis.repos
    repo = repos.seen_by(run.command, cwd) or Repo(cwd, environment=repos.environment)
    return repo.config.get(key)


def _split_alias(alias: str) -> list[str]:
    try:
        return shlex.split(alias)
    except ValueError:  # an unclosed quote
        return alias.split()


def _run_shell_alias(run: Run, text: str, args: list[str]) -> Output:
    """Follow an alias that begins with `!`. git runs it at the root, with the arguments added."""
    scope = run.child()
    scope.cwd = root_of(run) or scope.cwd
    scope.arguments = args
    scope.in_file = True
    if args:
        text += ' "$@"'
    return scope.run_code(text)
