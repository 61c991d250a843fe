"""git's own options, aliases, and the hand-over to a subcommand."""

import os

from cpo_plugin.shell.git.spelling import drop_cancelled_flags, with_long_options
from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.options import Options, parse_options
from cpo_plugin.shell.output import NO_ITEM, Output, opaque
from cpo_plugin.shell.programs import UNLISTED
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import as_written, known
from cpo_plugin.system.files import within
from cpo_plugin.system.git import Repo
from cpo_plugin.system.spelling import real_path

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
_MAX_ALIASES = 10


def git(run: Run) -> Output:
    programs = run.analysis.programs
    own = Options(programs.find_built_in("git") or UNLISTED)
    args = _take_own_options(run, own, run.argv[1:])
    _choose_checkout(run, own)
    for _ in range(_MAX_ALIASES):
        alias = _alias(run, own, args[0]) if args and args[0] not in _BUILT_IN else None
        if alias is None:
            break
        if alias.startswith("!"):
            return _shell_alias(run, alias[1:], args[1:])
        args = _take_own_options(run, own, _split(alias) + args[1:])
    name = "".join(args[:1])
    entry = with_long_options(programs.find(f"git {name}") or UNLISTED, name, args[1:])
    options = run.options = parse_options(f"git {name}", args[1:], entry, programs)
    drop_cancelled_flags(name, options)
    shown = Options(entry)
    shown.subcommands, shown.operands = args[:1], options.words
    shown.flags = own.flags + options.flags
    shown.values = {
        flag: own.all_of([flag]) + options.all_of([flag]) for flag in own.values | options.values
    }
    run.publish(shown)
    if own.has("-c", "--config-env", "--exec-path"):
        run.analysis.mark_incomplete()  # many settings name a program
    if run.analysis.branches and (root := root_of(run)):
        branch = run.analysis.branches.get(root)
        run.command.branch = branch and as_written(branch)
    if options.entry.name == "git submodule foreach" and not run.scope.remote:
        from cpo_plugin.shell.git.submodules import foreach

        return foreach(run)
    if options.entry.row.wraps or options.has(*options.entry.row.script_flags):
        return by_table(run)
    if options.has("-h", "--help") or run.scope.remote:
        return opaque()
    for target in options.all_of(["--output", *entry.row.write_flags]):
        run.write(target, "overwrite")
    if listed := options.value("--pathspec-from-file"):
        names = run.analysis.bounded(run.read(listed).lines() or [NO_ITEM])
        options.dashes = len(options.operands)
        options.operands = [*options.operands, *names]
    from cpo_plugin.shell.git import queries

    if query := queries.QUERIES.get(name):
        return query(run)
    from cpo_plugin.shell.git import changes

    if change := changes.CHANGES.get(name):
        change(run)
    return opaque()


def root_of(run: Run) -> str | None:
    """The checkout that the command works in, which this text may itself have made."""
    if run.scope.cwd is None:
        return None
    folder = cwd = real_path(run.scope.cwd)
    while folder != "/" and run.analysis.fresh_repos:
        if folder in run.analysis.fresh_repos:
            return folder
        folder = os.path.dirname(folder)
    repo = run.analysis.repos.seen_by(run.command, cwd)
    return repo.root if repo else None


def _take_own_options(run: Run, own: Options, args: list[str]) -> list[str]:
    while args and args[0].startswith("-"):
        flag, equals, value = args[0].partition("=")
        args = args[1:]
        if not equals and flag in own.entry.takes_value and args:
            value, args = args[0], args[1:]
        own.add(flag, *([value] if value else []))
        if flag == "-C" and value:
            run.move_to(value)
    return args


def _choose_checkout(run: Run, own: Options) -> None:
    """Follow --git-dir, --work-tree, their variables and core.worktree."""
    if run.scope.remote:
        return
    repos, env = run.analysis.repos, run.analysis.env
    tree = own.value("--work-tree") or run.env.get("GIT_WORK_TREE", env.get("GIT_WORK_TREE"))
    store = own.value("--git-dir") or run.env.get("GIT_DIR", env.get("GIT_DIR"))
    cwd = run.scope.cwd and real_path(run.scope.cwd)
    found = repos.of(cwd)
    if not tree and not store and (found is None or found.configured_root == found.root):
        return
    git_dir = run.scope.folder(store) if store else found and found.git_dir
    if tree:
        root = run.scope.folder(tree)
    elif store:
        root = _work_tree_of(run, git_dir, cwd) if git_dir and cwd else None
    else:
        root = found.configured_root if found else None
    if not git_dir or not root:
        run.move_to(None)
        return
    root = real_path(root)
    repos.assign(run.command, root, git_dir)
    if cwd is None or not within(cwd, root):
        run.move_to(root)


def _work_tree_of(run: Run, git_dir: str, cwd: str) -> str:
    """Given only a repository, git works in the current folder unless core.worktree is set."""
    configured = Repo(cwd, git_dir, run.analysis.repos.environment).config.get("core.worktree")
    return os.path.join(git_dir, configured) if configured else cwd


def _alias(run: Run, own: Options, name: str) -> str | None:
    if not known(name) or run.scope.remote:
        return None
    key = f"alias.{name.lower()}"
    for setting in reversed(own.all_of(["-c"])):
        if setting.lower().startswith(key + "="):
            return setting.partition("=")[2]
    if key in run.analysis.git_settings:
        return run.analysis.git_settings[key]
    cwd = run.scope.cwd if run.scope.cwd and os.path.isdir(run.scope.cwd) else "/"
    repos = run.analysis.repos
    repo = repos.seen_by(run.command, cwd) or Repo(cwd, environment=repos.environment)
    return repo.config.get(key)


def _split(alias: str) -> list[str]:
    import shlex

    try:
        return shlex.split(alias)
    except ValueError:
        return alias.split()


def _shell_alias(run: Run, text: str, args: list[str]) -> Output:
    scope = run.child()
    scope.cwd, scope.arguments, scope.in_file = root_of(run) or scope.cwd, args, True
    return scope.run_code(text + ' "$@"' * bool(args))
