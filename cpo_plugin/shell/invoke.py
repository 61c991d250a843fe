"""From an argument list to a Command and its effects."""

import os

from cpo_plugin.shell import handlers, limits
from cpo_plugin.shell.handlers.registry import handler_for
from cpo_plugin.shell.model import Command
from cpo_plugin.shell.options import Options, parse_options
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.programs import UNLISTED
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import Scope, hides_code
from cpo_plugin.shell.unknowns import as_written, known
from cpo_plugin.system.spelling import spelled

_TAKE_NAMES = ("printf", "read", "unset", "test", "[", "declare", "typeset", "local", "wait")
_SYSTEM_FOLDERS = ("/bin/", "/usr/", "/sbin/", "/opt/", "/nix/", "/snap/")


def invoke(scope: Scope, argv: list[str], env: dict[str, str]) -> Output:
    run = record_command(scope, argv, env)
    entry, options = run.options.program, run.options
    if "/" in argv[0] and entry is UNLISTED and not argv[0].startswith(_SYSTEM_FOLDERS):
        return handlers.shells.executable(run)
    if entry.name != "git":
        for folder in options.all_of(options.entry.row.chdir_flags):
            run.move_to(folder)
    if options.has(*options.entry.row.dry_run_flags) or _asks_for_help(run):
        return opaque()
    return handler_for(run.options)(run)


def _asks_for_help(run: Run) -> bool:
    """BSD's programs take all that follows an operand for files: `rm a --help` deletes `a`."""
    options = run.options
    if not options.has("--help"):
        return False
    if options.entry.row.operands is None and options.entry.name not in ("cp", "mv"):
        return True
    return not options.operands or run.argv[1] == "--help"


def act_as(run: Run, argv: list[str]) -> Output:
    """Give a command the effects of another, as `Remove-Item` has those of `rm`."""
    run.argv, run.options = argv, _options(run.scope, argv[0], argv[1:])
    return handler_for(run.options)(run)


def record_command(scope: Scope, argv: list[str], env: dict[str, str]) -> Run:
    """Add the command to the script, without its effects."""
    analysis = scope.analysis
    if len(scope.via) > limits.MAX_NESTING:
        raise limits.past_limit(f"more than {limits.MAX_NESTING} levels of nesting")
    if len(analysis.script.commands) >= limits.MAX_COMMANDS:
        raise limits.past_limit(f"more than {limits.MAX_COMMANDS:,} commands")
    analysis.spend(sum(map(len, argv)) + 40 * len(argv))
    name = _program_name(scope, argv[0])
    stdin = scope.stdin.literal() if scope.stdin else None
    command = Command(
        program=as_written(name),
        invoked=as_written(argv[0]),
        args=list(map(as_written, argv[1:])),
        env={key: as_written(value) for key, value in env.items()},
        stdin=stdin and as_written(stdin),
        piped_from=list(scope.piped_from),
        via=list(scope.via),
        cwd=scope.cwd,
        unknown=not all(map(known, argv)),
        background=scope.background,
        remote=scope.remote,
    )
    if analysis.branches and (repo := analysis.repos.of(scope.cwd)):
        branch = analysis.branches.get(repo.root)
        command.branch = branch and as_written(branch)
    analysis.script.commands.append(command)
    if not known(argv[0]) or (name in _TAKE_NAMES and any(map(hides_code, argv[1:]))):
        analysis.mark_incomplete()
    run = Run(scope, argv, env, _options(scope, name, argv[1:]), command)
    run.publish(run.options)
    return run


def _program_name(scope: Scope, word: str) -> str:
    """The name of the program that a word starts. Where case is ignored, `Git` starts `git`."""
    word = word.removeprefix("=") or word  # zsh reads `=name` as that program's path
    name = word.rpartition("/")[2]
    if name != name.lower() and known(word) and not scope.remote:
        name = _name_on_disk(scope, word) or name
    return name.removesuffix(".exe") or word


def _name_on_disk(scope: Scope, word: str) -> str | None:
    candidates = [word]
    if "/" not in word:
        search_path = "".join(scope.get("PATH") or [scope.analysis.env.get("PATH", "")])
        candidates = [os.path.join(folder, word) for folder in search_path.split(":")]
    for path in map(scope.absolute, candidates):
        if os.path.isfile(path):
            name = os.path.basename(spelled(os.path.normpath(path)))
            # macOS has a program /usr/bin/cd, which `CD` finds. It moves no shell.
            return None if name == "cd" else name
    return None


def _options(scope: Scope, name: str, args: list[str]) -> Options:
    programs = scope.analysis.programs
    entry = programs.find(name) or programs.find(name.rstrip("0123456789.")) or UNLISTED
    return parse_options(name, args, entry, programs)
