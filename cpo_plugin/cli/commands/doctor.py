"""`cpo doctor`: check the installation from end to end."""

import click

from cpo_plugin import __version__
from cpo_plugin.agents.setup.protocol import Check
from cpo_plugin.cli import output
from cpo_plugin.cli.diagnostics import examinations
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.system import display

_STATUS_WIDTH = 7
_NAME_WIDTH = 12


@click.command("doctor")
@output.json_option
def command(as_json: bool) -> None:
    """Check the installation end to end, and give each fix.

    It fires real hooks through the launcher, in a scratch project. Exits 1 if a check fails.
    """
    checks = []
    for check in examinations.run_all(Workspace()):
        checks.append(check)
        if not as_json:
            _show(check)  # at once, since later checks can take a while
    failed = sum(check.status == "fail" for check in checks)

    if as_json:
        output.print_json({"ok": not failed, "version": __version__, "checks": checks})
    elif failed:
        output.say(f"\n{display.count(failed, 'check')} failed.", style="fail")
    else:
        output.say("\nCPO is working.", style="ok")
    raise click.exceptions.Exit(bool(failed))


def _show(check: Check) -> None:
    _show_row(check.status, check.name, check.detail)
    if check.fix:
        _show_row("", "", f"Fix: {check.fix}")


def _show_row(status: str, name: str, text: str) -> None:
    output.row([output.status_cell(status, _STATUS_WIDTH), output.Cell(name, _NAME_WIDTH)], text)
