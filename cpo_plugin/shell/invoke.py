"""Turns an argument list into a Command, and calls the handler that records its effects."""

import os
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module

from cpo_plugin.paths.pure import is_windows, join, normalize, with_slashes
from cpo_plugin.paths.spelling import spelled
from cpo_plugin.programs.lookup import UNLISTED, without_version
from cpo_plugin.shell import limits, printed
from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.model import Command
from cpo_plugin.shell.options import Options, parse_options
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import Scope, hides_code
from cpo_plugin.shell.script_runs import script_of
from cpo_plugin.shell.unknowns import as_written, known

# Builtins that take a variable's name, in which a subscript can hide a command.
_TAKE_NAMES = ("printf", "read", "unset", "test", "[", "declare", "typeset", "local", "wait")
_WINDOWS_SUFFIX = r"\.(?:exe|com|cmd|bat|ps1)$"
_SYSTEM_FOLDERS = ("/bin/", "/usr/", "/sbin/", "/opt/", "/nix/", "/snap/")


def invoke(scope: Scope, argv: list[str], env: dict[str, str]) -> Output:
    """Add a command and its effects to the script, and give its output."""
    run = record_command(scope, argv, env)
    output = _handle(run)
    printed.follow(run, output)
    return output


def _handle(run: Run) -> Output:
    argv = run.argv
    options = run.options
    row = options.entry.row
    is_path = "/" in with_slashes(argv[0])
    if is_path and options.program is UNLISTED and not argv[0].startswith(_SYSTEM_FOLDERS):
        return handler_named("handlers.shells.executable")(run)
    for folder in options.all_of(row.chdir_flags):
        run.move_to(folder)
    does_nothing = run.command.rehearses() and not run.command.facts.follows_dry_run
    if does_nothing or _asks_for_help(run):
        return opaque()
    return _run_handler(run)


def _run_handler(run: Run) -> Output:
    """Call the subcommand's handler, or else the program's, or else the one that reads a row."""
    name = run.options.entry.row.handler or run.options.program.row.handler
    return handler_named(name)(run) if name else by_table(run)


@cache
def handler_named(name: str) -> Callable[[Run], Output]:
    """Import a handler by its path within `shell`, such as `handlers.copies.move`."""
    module, _, function = name.rpartition(".")
    handler: Callable[[Run], Output] = getattr(
        import_module(f"cpo_plugin.shell.{module}"), function
    )
    return handler


def _asks_for_help(run: Run) -> bool:
    """Whether the command only prints its help.

    BSD's programs take all that follows an operand for files: `rm a --help` deletes `a`.
    """
    options = run.options
    if not options.has("--help") or "--help" not in run.command.own_flags():
        return False
    return not run.command.takes_files or not options.operands or run.argv[1] == "--help"


def act_as(run: Run, argv: list[str]) -> Output:
    """Give a command the effects of another, as `Remove-Item` has those of `rm`."""
    run.argv = argv
    run.options = _options(run.scope, argv[0], argv[1:])
    return _run_handler(run)


def record_command(scope: Scope, argv: list[str], env: dict[str, str]) -> Run:
    """Add a command to the script, without its effects."""
    analysis = scope.analysis
    if len(scope.via) > limits.MAX_NESTING:
        raise limits.nested_too_deeply()
    if len(analysis.script.commands) >= limits.MAX_COMMANDS:
        raise limits.too_many_commands()
    analysis.spend_on_words(argv)
    name = _program_name(scope, argv[0])
    args = argv[1:]
    command = Command(
        program=as_written(name),
        invoked=as_written(argv[0]),
        args=list(map(as_written, args)),
        env={key: as_written(value) for key, value in env.items()},
        stdin=_literal_stdin(scope),
        piped_from=list(scope.piped_from),
        via=list(scope.via),
        in_script=bool(scope.following),
        cwd=scope.cwd,
        unknown=not all(map(known, argv)),
        background=scope.background,
        branch=_switched_branch(scope),
        remote=scope.remote,
        host=scope.host,
        passed_variables=scope.passed_variables,
        input_files=tuple(read.path for read in scope.stdin.files) if scope.stdin else (),
        upstream=scope.upstream,
        after=scope.succeeded,
    )
    analysis.script.commands.append(command)
    if not known(argv[0]) or (name in _TAKE_NAMES and any(map(hides_code, args))):
        analysis.mark_incomplete()
    run = Run(scope, argv, env, _options(scope, name, args), command)
    run.publish(run.options)
    command.script = script_of(run)
    return run


def _literal_stdin(scope: Scope) -> str | None:
    if scope.stdin is None:
        return None
    text = scope.stdin.literal()
    if text is None:
        return None
    return as_written(text)


def _switched_branch(scope: Scope) -> str | None:
    """Give the branch to which earlier commands have switched this shell's checkout, if any."""
    branches = scope.analysis.branches
    if not branches:
        return None
    repo = scope.analysis.repos.of(scope.cwd)
    if repo is None or repo.root not in branches:
        return None
    return as_written(branches[repo.root])


def _program_name(scope: Scope, word: str) -> str:
    """Name the program that a word starts. Where the disk ignores case, `Git` starts `git`."""
    if word != "=":
        word = word.removeprefix("=")  # zsh reads `=name` as that program's path
    word = with_slashes(word)
    name = word.rpartition("/")[2]
    if is_windows() and not scope.remote:
        usual_name = re.sub(_WINDOWS_SUFFIX, "", name.lower())
        if scope.analysis.programs.table(usual_name):
            return usual_name
    if name != name.lower() and known(word) and not scope.remote:
        name = _name_on_disk(scope, word) or name
    return name.removesuffix(".exe") or word


def _name_on_disk(scope: Scope, word: str) -> str | None:
    """Find a program as the shell would, and give its name as the disk spells it."""
    candidates = [word]
    if "/" not in word:
        search_path = "".join(scope.get("PATH") or [scope.analysis.env.get("PATH", "")])
        candidates = [join(folder, word) for folder in search_path.split(os.pathsep)]
    for path in map(scope.absolute, candidates):
        if os.path.isfile(path):
            name = os.path.basename(spelled(normalize(path)))
            # macOS has a program /usr/bin/cd, which `CD` finds. It moves no shell.
            return None if name == "cd" else name
    return None


def _options(scope: Scope, name: str, args: list[str]) -> Options:
    """Parse the arguments by the program's row. `python3.12` has the row of `python`."""
    programs = scope.analysis.programs
    entry = programs.find(name) or programs.find(without_version(name)) or UNLISTED
    return parse_options(name, args, entry, programs)
