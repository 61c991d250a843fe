"""The `cpo` command: finds the subcommand, and turns every failure into a message."""

import importlib
import io
import os
import sys
from typing import Any

import click

from cpo_plugin import __version__
from cpo_plugin.cli.output import Failure, Misuse
from cpo_plugin.policy.document import Invalid, closest
from cpo_plugin.system.errors import CpoError, describe

# Each is `command` in the module of its name, imported only when it is needed.
SECTIONS = {
    "Set up": ("init", "list", "enable", "disable", "trust", "import"),
    "Write policies": ("check", "test", "explain", "replay", "catalog", "schema"),
    "Look after it": ("log", "doctor", "install", "uninstall", "completion"),
}
_MODULES = {"import": "import_", "list": "list_"}


class Cpo(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(
            f"cpo_plugin.cli.commands.{_MODULES.get(cmd_name, cmd_name)}"
        )
        command: click.Command = module.command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        names = self.list_commands(ctx)
        if args[0] not in names and not args[0].startswith("-") and not ctx.resilient_parsing:
            match = closest(args[0], names)
            hint = f'Did you mean "{match}"?' if match else "`cpo --help` lists them."
            raise Misuse(f'unknown command "{args[0]}". {hint}')
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(10), c.get_short_help_str(64)) for name, c in commands if c]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Invalid as error:
            raise Misuse(str(error)) from None
        except (CpoError, OSError) as error:
            raise Failure(describe(error)) from None
        except Exception as error:
            if os.environ.get("CPO_DEBUG"):
                raise
            raise Failure(
                f"{describe(error)}. This is a fault in CPO. CPO_DEBUG=1 shows where."
            ) from None


@click.group("cpo", cls=Cpo, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="cpo %(version)s")
def cpo() -> None:
    """Rules as TOML, enforced on every Claude Code hook.

    Reports take --json. Exit status: 0 fine, 1 findings, 2 misuse.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    cpo(prog_name="cpo")
