"""What `install`, `uninstall` and `doctor` share: the settings files, and how they start CPO."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from cpo_plugin.cli.output import Misuse
from cpo_plugin.host.claude import settings
from cpo_plugin.host.claude.settings import Json, Launch
from cpo_plugin.system import places
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import within

_SCOPES = {
    "user": "~/.claude/settings.json",
    "project": "the project's .claude/settings.json",
    "local": "the project's .claude/settings.local.json",
}


def file_options(command: Callable[..., Any]) -> Callable[..., Any]:
    named = click.Path(dir_okay=False)
    command = click.option("--settings", "file", type=named, help="In this file.")(command)
    for scope, file in reversed(_SCOPES.items()):
        command = click.option(f"--{scope}", is_flag=True, help=f"In {file}.")(command)
    return command


def chosen_file(project: str, choice: dict[str, Any]) -> str | None:
    paths = [settings.locations(project)[scope] for scope in _SCOPES if choice[scope]]
    paths += [os.path.abspath(choice["file"])] if choice["file"] else []
    if len(paths) > 1:
        raise Misuse("give only one of --user, --project, --local and --settings.")
    return paths[0] if paths else None


def readable_settings(project: str) -> dict[str, Json]:
    """By path, weakest first. At home the user's file is also the project's, and comes once."""
    found = {}
    for path in settings.locations(project).values():
        with contextlib.suppress(CpoError, OSError):
            found[path] = settings.read(path)
    return found


def plugin_switch(project: str) -> tuple[str, bool] | None:
    switches = map(settings.plugin_switch, reversed(readable_settings(project).values()))
    return next(filter(None, switches), None)


def own_launch() -> Launch:
    """A runtime's folder changes with updates, so its python is left to the launcher to find."""
    in_runtime = within(os.path.realpath(sys.prefix), os.path.realpath(places.data("runtime")))
    return Launch(places.PLUGIN_ROOT, None if in_runtime else sys.executable)
