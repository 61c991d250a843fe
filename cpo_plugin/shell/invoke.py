"""From an argument list to a Command and its effects."""

import importlib
from collections.abc import Callable
from functools import cache

from cpo_plugin.shell import limits
from cpo_plugin.shell.handlers import HANDLERS
from cpo_plugin.shell.holes import as_written, known
from cpo_plugin.shell.model import Command
from cpo_plugin.shell.options import parse_options
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.programs import UNLISTED
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import Scope

_SYSTEM_FOLDERS = ("/bin/", "/usr/", "/sbin/", "/opt/", "/nix/", "/snap/")


def invoke(scope: Scope, argv: list[str], env: dict[str, str]) -> Output:
    analysis = scope.analysis
    if len(scope.via) > limits.MAX_NESTING:
        raise limits.past_limit(f"more than {limits.MAX_NESTING} levels of nesting")
    if len(analysis.script.commands) >= limits.MAX_COMMANDS:
        raise limits.past_limit(f"more than {limits.MAX_COMMANDS:,} commands")
    # zsh reads `=name` as that program's path.
    name = argv[0].rpartition("/")[2].removeprefix("=").removesuffix(".exe") or argv[0]
    programs = analysis.programs
    entry = programs.find(name) or programs.find(name.rstrip("0123456789.")) or UNLISTED
    options = parse_options(name, argv[1:], entry, programs)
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
    analysis.script.commands.append(command)
    run = Run(scope, argv, env, options, command)
    run.publish(options)
    if not known(argv[0]):
        analysis.lose_track()
    if "/" in argv[0] and entry is UNLISTED and not argv[0].startswith(_SYSTEM_FOLDERS):
        return _handler("shells.executable")(run)
    if entry.name != "git":
        for folder in options.all_of(options.entry.row.chdir_flags):
            run.move_to(folder)
    if options.flags and options.has("--help", *options.entry.row.dry_run_flags):
        return opaque()
    handler = HANDLERS.get(options.entry.name) or HANDLERS.get(entry.name)
    return _handler(handler or "generic.by_table")(run)


@cache
def _handler(name: str) -> Callable[[Run], Output]:
    module, _, function = name.rpartition(".")
    package = "cpo_plugin.shell" + ("" if "." in module else ".handlers")
    handler: Callable[[Run], Output] = getattr(
        importlib.import_module(f"{package}.{module}"), function
    )
    return handler
