"""`cpo replay`: what today's policies would have done in past sessions."""

import io
import os
import sys
from collections import Counter
from pathlib import Path

import click

from cpo_plugin.agents.claude import transcript
from cpo_plugin.cli import faults, output
from cpo_plugin.cli.replaying import Replay, Stopped
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.paths.pure import absolute, join
from cpo_plugin.system import display, places

CAVEAT = (
    "The branch, and the text of files that Write and Edit changed, are as recorded where the"
    " transcript has them. For all other git and file facts, today's stand in for past ones."
)


@click.command("replay")
@click.argument("transcripts", nargs=-1, type=click.Path(exists=True), metavar="[TRANSCRIPT]...")
@click.option(
    "--draft",
    type=click.Path(exists=True, dir_okay=False),
    help="Use only this bundle's policies. It need not be in force.",
)
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the N newest transcripts.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0),
    default=20,
    metavar="N",
    help="Show the last N stopped calls; 0 for all. Default: 20. --json has them all.",
)
@output.json_option
def command(
    transcripts: tuple[str, ...], draft: str | None, last: int | None, limit: int, as_json: bool
) -> None:
    """Run today's policies over this project's past sessions.

    A TRANSCRIPT is one of Claude Code's .jsonl files, or a folder of them. It starts no policy's
    programs and writes no state. It exits 0 whatever would have been stopped.
    """
    for name in transcripts:
        if name.endswith(".toml"):
            raise output.Misuse(f"{name} is no transcript. Did you mean --draft {name}?")
    workspace = Workspace()
    rules = workspace.draft(draft) if draft else workspace.rules
    if rules.faults:
        raise output.Failure(faults.as_text_lines(rules.faults))
    paths = _named_files(transcripts) if transcripts else transcript.find(workspace.project)
    if last:
        paths = paths[-last:]

    replay = Replay(rules, workspace.project)
    _run(replay, paths)
    counts = _busiest_first(replay.counts)

    if as_json:
        report = {
            "transcripts": paths,
            "calls": replay.calls,
            "unreadable": replay.unreadable,
            "policies": counts,
            "stopped": replay.stopped,
            "untrusted": rules.untrusted,
            "caveat": CAVEAT,
        }
        output.print_json(report)
    elif not paths:
        folder = display.short_path(join(places.config_dir(), "projects"))
        output.say(f"There are no transcripts of this project in {folder}. You can name others.")
    else:
        _show_stopped(replay.stopped, limit)
        _show_counts(counts)
        faults.show_untrusted(rules.untrusted)
        _show_summary(replay, len(paths))


def _named_files(arguments: tuple[str, ...]) -> list[str]:
    """Return each named file, and the transcripts anywhere below each named folder."""
    paths = []
    for path in map(Path, arguments):
        if path.is_dir():
            paths += sorted(path.rglob("*.jsonl"))
        else:
            paths.append(path)
    return list(dict.fromkeys(absolute(str(path)) for path in paths))


def _run(replay: Replay, paths: list[str]) -> None:
    """Replay the files, with a progress bar if stderr is a terminal."""
    size = sum(os.path.getsize(path) for path in paths)
    stream = sys.stderr if paths and sys.stderr.isatty() else io.StringIO()
    with click.progressbar(length=size, label="Replaying", file=stream) as bar:
        replay.take_files(paths, progress=bar.update)


def _busiest_first(counts: dict[str, Counter[str]]) -> dict[str, Counter[str]]:
    policies = sorted(counts, key=lambda policy: (-counts[policy].total(), policy))
    return {policy: counts[policy] for policy in policies}


def _show_stopped(stopped: list[Stopped], limit: int) -> None:
    if not stopped:
        return
    shown = sorted(stopped, key=lambda call: call.time)[-limit:]
    title = "Would have been stopped"
    if len(shown) < len(stopped):
        title += f" (the last {len(shown)}; `-n 0` shows all)"
    output.say(title, style="title")
    for call in shown:
        date = output.Cell(call.time[:10], 10, style="quiet")
        policies = ", ".join(call.policies)
        if call.observed:
            policies += " (observed only)"
        output.row([date, output.status_cell(call.verdict, 4)], policies, indent=2)
        output.say(output.clipped(call.subject, used=4), indent=4)
    output.say()


def _show_counts(counts: dict[str, Counter[str]]) -> None:
    if not counts:
        return
    rows = []
    for policy, outcomes in counts.items():
        parts = [f"{number} {outcome}" for outcome, number in outcomes.most_common()]
        rows.append((policy, ", ".join(parts)))
    output.say("By policy", style="title")
    output.table(rows, indent=2, widest=44)
    output.say()


def _show_summary(replay: Replay, transcripts: int) -> None:
    verdicts = Counter(call.verdict for call in replay.stopped if not call.observed)
    output.say(
        f"{display.count(replay.calls, 'tool call')} in {display.count(transcripts, 'transcript')}:"
        f" {verdicts['deny']} refused, {verdicts['ask']} asked about."
    )
    if replay.unreadable:
        lines = display.count(replay.unreadable, "unreadable line")
        output.say(f"Skipped {lines}.", style="warning")
    if any(outcomes["undecided"] for outcomes in replay.counts.values()):
        output.say("Undecided: a program decides, and a replay starts none.", style="quiet")
    output.say(CAVEAT, style="quiet")
