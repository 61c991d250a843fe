"""`cpo explain`: what the policies would do with one call, and why."""

import re
import shlex
from typing import IO, Any

import click

from cpo_plugin.cli import monorepo, output
from cpo_plugin.cli.explaining import dry_run, inputs, view, why_not
from cpo_plugin.cli.explaining.masking import Masking
from cpo_plugin.cli.options import complete_from
from cpo_plugin.cli.output import Json
from cpo_plugin.cli.workspace import Workspace, complete_name
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.judge import judge
from cpo_plugin.engine.stores import state
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.paths.pure import within
from cpo_plugin.system import display


class _Explain(click.Command):
    """Its errors mention quotes, since a command without them reads as options of `explain`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if not re.fullmatch(r"[\w./][^ ]*", given[0]):
                raise
            quoted = shlex.quote(" ".join(given))
            hint = f"If all that is the command, quote it: cpo explain {quoted}"
            raise click.UsageError(f"{error.format_message()}\n{hint}", ctx) from None


@click.command("explain", cls=_Explain)
@click.argument("shell", required=False)
@click.option("--payload", type=click.File("rb"), metavar="FILE", help="A hook's JSON; - is stdin.")
@click.option("--read", metavar="PATH", type=click.Path(), help="The Read tool on this path.")
@click.option("--write", metavar="PATH", type=click.Path(), help="The Write tool on this path.")
@click.option("--content", metavar="TEXT", help="What --write writes.")
@click.option("--fetch", metavar="URL", help="The WebFetch tool on this URL.")
@click.option("--prompt", metavar="TEXT", help="A prompt from the user.")
@click.option("--tool", metavar="NAME", help="A call of this tool, with --input.")
@click.option("--input", multiple=True, metavar="FIELD=VALUE", help="A field of the tool's input.")
@click.option(
    "--event",
    metavar="NAME",
    shell_complete=complete_from(KINDS.keys),
    help="This event, with --data; or the moment of a tool call, such as tool.result.",
)
@click.option("--data", multiple=True, metavar="FIELD=VALUE", help="A field of the event.")
@click.option("--given", multiple=True, metavar="VALUE=X", help="Assume it: git.branch=main.")
@click.option(
    "--policy", metavar="ID", shell_complete=complete_name, help="Say why it did or didn't fire."
)
@click.option(
    "--draft", type=click.Path(exists=True, dir_okay=False), help="Use only this bundle's policies."
)
@click.option(
    "-v", "--verbose", is_flag=True, help="Say why each shipped policy didn't match, too."
)
@output.json_option
def command(
    payload: IO[bytes] | None,
    given: tuple[str, ...],
    policy: str | None,
    draft: str | None,
    verbose: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Show what the policies would do with a call, and why.

    SHELL is a Bash command, in quotes. Nothing is run and nothing is written. It exits 0 whatever
    the verdict.
    """
    assumed = inputs.assumptions(given)
    fields = inputs.example_fields(options, has_payload=payload is not None)
    if payload:
        workspace, call = inputs.from_payload(payload)
    else:
        workspace = Workspace()
        call = inputs.from_options(workspace, fields, assumed)

    report = _report(workspace, call, assumed, policy, draft)
    if as_json:
        output.print_json(report)
    else:
        view.show(report, verbose)
        for folder in _inner_projects_met(workspace, call):
            shown = display.short_path(folder)
            output.say(f"Note: {shown} has policies that hold only in a session started there.")


def _inner_projects_met(workspace: Workspace, call: Call | None) -> list[str]:
    """List the projects below this one that hold a path of the call."""
    paths = [event.path for event in call.events if event.path] if call else []
    inner = monorepo.inner_projects(workspace.project) if paths else []
    return [folder for folder in inner if any(within(path, folder) for path in paths)]


def _report(
    workspace: Workspace, call: Call | None, assumed: Json, policy: str | None, draft: str | None
) -> Json:
    # What may be shown is up to the policies in force, even when a draft is being tried.
    guards = workspace.rules
    if draft:
        workspace.rules = workspace.draft(draft)
    if call is None:
        reason = "CPO doesn't know this hook, so it passes in silence."
        return {"verdict": "pass", "events": [], "steps": [], "reason": reason}

    policy_ids = _policy_ids(workspace, policy)
    judgement = judge(call, workspace.rules, _context(call, assumed))
    masking = Masking(call, guards)
    judgement = masking.in_judgement(judgement)
    report = dry_run.report(call, judgement, masking)
    report["policies"] = [
        why_not.account(workspace, policy_id, call, judgement, _context(call, assumed), masking)
        for policy_id in policy_ids
    ]
    report["untrusted"] = workspace.rules.untrusted
    masked: Json = masking.in_texts(report)
    return masked


def _policy_ids(workspace: Workspace, name: str | None) -> list[str]:
    """Return the policies that --policy names: one, or all of a bundle."""
    if not name:
        return []
    if "/" not in name and name in workspace.names():
        return list(workspace.bundle(name).policies)
    return [workspace.policy_id(name)]


def _context(call: Call, assumed: Json) -> RunContext:
    """Return a dry run's context. It sees the session's real state, and saves no change to it."""
    return RunContext(state=state.State(state.file_of(call.session.id)), given=assumed)
