"""`cpo replay`: what today's policies would have done in past sessions."""

import os
import sys
from pathlib import Path

import click

from cpo_plugin.cli import faults, output
from cpo_plugin.cli.faults import show_untrusted
from cpo_plugin.cli.replaying import Replay, Stopped
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.host.claude import transcript
from cpo_plugin.system import places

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
    if mistaken := [name for name in transcripts if name.endswith(".toml")]:
        raise output.Misuse(f"{mistaken[0]} is no transcript. Did you mean --draft {mistaken[0]}?")
    workspace = Workspace()
    rules = workspace.draft(draft) if draft else workspace.rules
    if rules.faults:
        raise output.Failure(faults.as_text_lines(rules.faults))
    paths = _named(transcripts) if transcripts else transcript.find(workspace.project)
    paths = paths[-(last or 0) :]
    replay = Replay(rules, workspace.project)
    _run(replay, paths)
    counts = sorted(replay.counts.items(), key=lambda item: (-item[1].total(), item[0]))
    if as_json:
        output.print_json(
            {
                "transcripts": paths,
                "calls": replay.calls,
                "unreadable": replay.unreadable,
                "policies": dict(counts),
                "stopped": replay.stopped,
                "untrusted": rules.untrusted,
                "caveat": CAVEAT,
            }
        )
    elif not paths:
        folder = output.short_path(os.path.join(places.config_dir(), "projects"))
        output.say(f"There are no transcripts of this project in {folder}. You can name others.")
    else:
        _show_stopped(replay.stopped, limit)
        if counts:
            output.say("By policy", style="title")
            rows = ((name, ", ".join(f"{n} {m}" for m, n in c.most_common())) for name, c in counts)
            output.table(rows, 2, widest=44)
            output.say()
        show_untrusted(rules.untrusted)
        _sum_up(replay, len(paths))


def _named(arguments: tuple[str, ...]) -> list[str]:
    paths: list[str] = []
    for path in map(Path, arguments):
        paths += map(str, sorted(path.rglob("*.jsonl")) if path.is_dir() else [path])
    return list(dict.fromkeys(map(os.path.abspath, paths)))


def _run(replay: Replay, paths: list[str]) -> None:
    size = sum(os.path.getsize(path) for path in paths)
    stream = sys.stderr if sys.stderr.isatty() and paths else None
    with (
        open(os.devnull, "w") as nowhere,
        click.progressbar(length=size, label="Replaying", file=stream or nowhere) as bar,
    ):
        reader = transcript.Reader(bar.update)
        for path in paths:
            with open(path, "rb") as file:
                for moment in reader.moments(file):
                    replay.take(moment, path)
    replay.unreadable += reader.unreadable


def _show_stopped(stopped: list[Stopped], limit: int) -> None:
    shown = sorted(stopped, key=lambda each: each.time)[-limit:]
    if shown:
        part = f" (the last {len(shown)}; `-n 0` shows all)" if len(shown) < len(stopped) else ""
        output.say(f"Would have been stopped{part}", style="title")
        for each in shown:
            note = " (observed only)" if each.observed else ""
            cells = [(each.time[:10], 10, "quiet"), (each.verdict, 4, each.verdict)]
            output.row(cells, ", ".join(each.policies) + note, 2)
            output.say(output.clipped(each.subject, 4), 4)
        output.say()


def _sum_up(replay: Replay, transcripts: int) -> None:
    verdicts = [each.verdict for each in replay.stopped if not each.observed]
    output.say(
        f"{output.count(replay.calls, 'tool call')} in {output.count(transcripts, 'transcript')}:"
        f" {verdicts.count('deny')} refused, {verdicts.count('ask')} asked about."
    )
    if replay.unreadable:
        lines = output.count(replay.unreadable, "unreadable line")
        output.say(f"Skipped {lines}.", style="warning")
    if any(counts["undecided"] for counts in replay.counts.values()):
        output.say("Undecided: a program decides, and a replay starts none.", style="quiet")
    output.say(CAVEAT, style="quiet")
