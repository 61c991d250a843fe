"""`cpo log`: the audit log, filtered or counted."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

import click
import msgspec

from cpo_plugin.cli import output
from cpo_plugin.cli.workspace import Workspace, complete_name
from cpo_plugin.engine.stores import audit
from cpo_plugin.policy.document import unknown
from cpo_plugin.policy.effects import EFFECTS

DEFAULT_LIMIT = 20
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@click.command("log")
@click.option(
    "--policy", metavar="ID", shell_complete=complete_name, help="A bundle, a bundle/id or a glob."
)
@click.option("--verdict", metavar="WORD", help=f"One of {', '.join(audit.LOGGED)}.")
@click.option("--session", metavar="ID", help="A session's id, or its start.")
@click.option("--since", metavar="WHEN", help="An age such as 30m, 12h or 7d, or an ISO date.")
@click.option("--all", "everywhere", is_flag=True, help="Every project, not only this one.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"The last N records; 0 for all. Default: {DEFAULT_LIMIT}, or all with --json.",
)
@click.option("--count", "counting", is_flag=True, help="Count by policy.")
@output.json_option
def command(
    policy: str | None,
    verdict: str | None,
    session: str | None,
    since: str | None,
    everywhere: bool,
    limit: int | None,
    counting: bool,
    as_json: bool,
) -> None:
    """Show what was refused, asked and logged, newest last."""
    if verdict and verdict not in (words := dict.fromkeys((*audit.LOGGED, *EFFECTS))):
        raise unknown("verdict", verdict, words)
    project, start = Workspace().project, _moment(since) if since else ""
    matching = [
        record
        for record in audit.read()
        if (not policy or _is_of(record.policy, policy))
        and verdict in (None, record.verdict)
        and record.session.startswith(session or "")
        and record.time >= start
    ]
    records = [record for record in matching if everywhere or record.project == project]
    if limit is None:
        limit = 0 if as_json or counting else DEFAULT_LIMIT
    shown = records[-limit:]
    if as_json:
        output.print_json(_counts(shown) if counting else msgspec.to_builtins(shown))
    elif not records:
        others = f" `cpo log --all` shows {len(matching)} from other projects." if matching else ""
        output.say(f"No records match in {output.short_path(audit.location())}.{others}")
    elif counting:
        output.table(
            (f"{row['count']:>5}", str(row["verdict"]), str(row["policy"]))
            for row in _counts(shown)
        )
    else:
        for record in shown:
            _show(record, everywhere)
        if len(shown) < len(records):
            output.say(f"The last {len(shown)} of {len(records):,}. `-n 0` shows them all.")


def _is_of(policy: str, wanted: str) -> bool:
    return any(fnmatchcase(name, wanted) for name in (policy, *policy.split("/", 1)))


def _moment(text: str) -> str:
    """In the log's own format, which sorts as text. A date without a zone is local."""
    try:
        if age := re.fullmatch(r"(\d+)\s*([smhdw])", text):
            moment = datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        else:
            moment = datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise output.Misuse(
            f'--since can\'t read "{text}". Give an age such as 12h or 7d, or a date as YYYY-MM-DD.'
        ) from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _verdict(record: audit.Record) -> str:
    return f"would {record.verdict}" if record.observed else record.verdict


def _counts(records: list[audit.Record]) -> list[dict[str, str | int]]:
    counts = Counter((record.policy, _verdict(record)) for record in records)
    return [{"policy": p, "verdict": v, "count": n} for (p, v), n in counts.most_common()]


def _show(record: audit.Record, with_project: bool) -> None:
    try:
        time = f"{datetime.fromisoformat(record.time).astimezone():%Y-%m-%d %H:%M:%S}"
    except ValueError:
        time = record.time
    verdict = _verdict(record)
    where = f" in {output.short_path(record.project)}" if with_project else ""
    cells = [(time, 19, "quiet"), (verdict, len(verdict), record.verdict)]
    output.row(cells, f"{record.policy}{where}")
    output.say(output.clipped(f"{record.event}: {record.subject}".removesuffix(": "), 2), 2)
    if record.reason:
        output.say(record.reason, 2, "quiet")
