"""`cpo explain`: what the policies would do with one call, and why."""

from typing import IO, Any

import click

from cpo_plugin.cli import assignments, output
from cpo_plugin.cli.explaining import dry_run, inputs, view, why_not
from cpo_plugin.cli.output import Json
from cpo_plugin.cli.workspace import Workspace, complete_name
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.judge import judge
from cpo_plugin.engine.stores import state
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.policy.vocabulary import Vocabulary

_INPUTS = ("shell", "read", "write", "fetch", "prompt")


@click.command("explain")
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
    shell_complete=lambda _c, _p, start: [name for name in KINDS if name.startswith(start)],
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
    assumed = _assumptions(given)
    workspace, call = _call(payload, options, assumed)
    guards = workspace.rules
    if draft:
        workspace.rules = workspace.draft(draft)
    if call is None:
        note = "CPO doesn't know this hook, so it passes in silence."
        report: Json = {"verdict": "pass", "events": [], "steps": [], "reason": note}
    else:
        names = _policy_ids(workspace, policy) if policy else []
        judgement = judge(call, workspace.rules, _means(call, assumed))
        report = dry_run.report(call, judgement, guards)
        report["policies"] = [
            why_not.account(workspace, n, call, judgement, _means(call, assumed)) for n in names
        ]
        report["untrusted"] = workspace.rules.untrusted
    if as_json:
        output.print_json(report)
    else:
        view.show(report, verbose)


def _assumptions(pairs: tuple[str, ...]) -> Json:
    assumed, vocabulary = assignments.parse(pairs), Vocabulary(list(KINDS), {}, {})
    for path in assumed:
        if not path.startswith(("let.", "options.")):
            vocabulary.type_at(path)
    return assumed


def _call(payload: IO[bytes] | None, options: Json, assumed: Json) -> tuple[Workspace, Call | None]:
    options |= {key: assignments.parse(options[key]) or None for key in ("input", "data")}
    fields = {key: value for key, value in options.items() if value is not None}
    chosen = sum(key in fields for key in _INPUTS) or int("tool" in fields or "event" in fields)
    if chosen + bool(payload) != 1:
        raise output.Misuse(
            "give one thing to explain: a command in quotes, as in cpo explain 'git push -f', or"
            " --payload, --read, --write, --fetch, --prompt, --tool or --event."
        )
    for key, owner in (("content", "write"), ("input", "tool")):
        if key in fields and owner not in fields:
            raise output.Misuse(f"--{key} goes with --{owner}.")
    if payload:
        return inputs.from_payload(payload)
    workspace = Workspace()
    return workspace, inputs.from_options(workspace, fields, assumed)


def _policy_ids(workspace: Workspace, name: str) -> list[str]:
    if "/" not in name and name in workspace.names():
        return list(workspace.bundle(name).policies)
    return [workspace.policy_id(name)]


def _means(call: Call, assumed: Json) -> RunContext:
    """A recorded payload sees its session's state, and changes none of it."""
    return RunContext(state=state.State(state.location(call.session.id)), given=assumed)
