"""`cpo test`: run the policies' examples."""

import os

import click

from cpo_plugin.cli import faults, output, wording
from cpo_plugin.cli.workspace import Workspace, complete_name, toml_files
from cpo_plugin.engine.example_runner.runner import Result, run_examples
from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.document import unknown
from cpo_plugin.policy.model import Source


@click.command("test")
@click.argument("files", nargs=-1, type=click.Path(), metavar="[FILE]...")
@click.option(
    "--policy", metavar="ID", shell_complete=complete_name, help="Only this policy's examples."
)
@click.option("--all", "shipped", is_flag=True, help="The shipped bundles too.")
@click.option("-v", "--verbose", is_flag=True, help="List the examples that hold, too.")
@output.json_option
def command(
    files: tuple[str, ...], policy: str | None, shipped: bool, verbose: bool, as_json: bool
) -> None:
    """Run the policies' examples.

    With no FILE, it runs those of the user, project and managed layers. A bundle's name serves as
    a FILE. Examples run in a scratch project, need no trust, and never start a policy's programs.
    """
    workspace = Workspace()
    documents = [BundleDocument(s) for s in _chosen(workspace, files, shipped or bool(policy))]
    ids = [name for document in documents for name in document.ids]
    wanted = [n for n in ids if policy is None or policy in (n, *n.split("/", 1))]
    if policy and not wanted:
        raise unknown("policy", policy, ids)
    documents = [d for d in documents if not policy or set(d.ids) & set(wanted)]
    programs = workspace.rules_if_trusted.programs
    results = [r for d in documents for r in run_examples(d, programs, wanted)]
    errors = faults.in_order(f for d in documents for f in d.faults if f.severity == "error")
    tested = {result.policy for result in results}
    untested = [n for d in documents if d.valid for n in d.ids if n in wanted and n not in tested]
    failed = [result for result in results if result.failure]
    if as_json:
        output.print_json(
            {
                "ok": not (failed or errors),
                "passed": len(results) - len(failed),
                "failed": len(failed),
                "examples": [_as_plain(result) for result in results],
                "untested": untested,
                "faults": [faults.as_plain(fault) for fault in errors],
            }
        )
    else:
        faults.show(errors)
        for result in results if verbose else failed:
            _show(result)
        if untested:
            output.say(f"No examples: {', '.join(untested)}.", style="warning", hang=2)
        _sum_up(documents, len(results), len(failed))
    raise click.exceptions.Exit(bool(failed or errors))


def _chosen(workspace: Workspace, files: tuple[str, ...], shipped: bool) -> list[Source]:
    if not files:
        bundles = [source for source in workspace.sources if source.role == "bundle"]
        return [source for source in bundles if shipped or source.layer != "shipped"]
    paths = (
        workspace.bundle(name).file
        if not os.path.isfile(name) and "/" not in name and name in workspace.names()
        else name
        for name in files
    )
    return [s for s in map(workspace.read, toml_files(paths)) if s.role == "bundle"]


def _why(result: Result) -> list[str]:
    if not (result.failure and result.judgement):
        return []
    own = [trace for trace in result.judgement.traces if trace.policy.id == result.policy]
    if not own:
        raised = ", ".join(dict.fromkeys(result.events))
        return [f"never tried: this raises {raised}. Compare on, paths, exclude, scope and agents"]
    lines = (line for trace in own if trace.outcome != "fired" for line in wording.outcome(trace))
    return [line for line in dict.fromkeys(lines) if line not in result.failure]


def _as_plain(result: Result) -> dict[str, object]:
    return {
        "policy": result.policy,
        "file": result.file,
        "line": result.line,
        "example": result.example,
        "ok": not result.failure,
        "failure": result.failure,
        "why": _why(result),
    }


def _show(result: Result) -> None:
    example = ", ".join(f"{key} = {wording.literal(v)}" for key, v in result.example.items())
    if not result.failure:
        output.row([("ok", 2, "ok")], output.clipped(f"{result.policy}: {example}", 4))
        return
    place = f"{output.short_path(result.file)}:{result.line}"
    output.say(f"{place}: {result.policy}: {result.failure}", style="fail", hang=2)
    output.say(example, 4, "quiet", hang=2)
    for line in _why(result):
        output.say(line, 4, hang=2)


def _sum_up(documents: list[BundleDocument], ran: int, failed: int) -> None:
    if not documents:
        output.say("There are no bundles of your own here. `cpo test --all` runs the shipped ones.")
        return
    invalid = sum(not document.valid for document in documents)
    text = f"{output.count(ran, 'example')}: {ran - failed} passed"
    text += f", {failed} failed" if failed else ""
    text += f"; {output.count(invalid, 'invalid bundle')} not run" if invalid else ""
    output.say(f"{text}.", style="fail" if failed or invalid else "ok")
