"""The one-line notices about a loss, and about what the store leaves out or has given up."""

import os

from cpo_plugin.events.call import Call
from cpo_plugin.paths.pure import below
from cpo_plugin.system.text import printable, shorten
from cpo_plugin.undo.model import Record

_MAX_NAMED = 5
_MAX_NAME_LENGTH = 120


def loss(record: Record, call: Call, for_user: bool = True) -> str:
    """Name the files whose uncommitted work a call destroyed, and the way to get them back."""
    project = os.fsdecode(record.origin.project)
    lost = [change for change in record.changes if change.lost]
    kept = []
    unkept = []
    for change in lost:
        if change.before and change.before.digest:
            kept.append(_name(change.path, project))
        elif change.before:
            unkept.append(f"{_name(change.path, project)} ({change.before.why_not_kept})")

    verb = "may have destroyed" if all(change.doubt for change in lost) else "destroyed"
    line = f"CPO: `{_one_line(record.origin.summary, 60)}` {verb} uncommitted work"
    if kept:
        # Its id alone would also put back the changes that may be somebody else's.
        only_lost = " --lost" if any(change.doubt for change in record.changes) else ""
        command = undo_command(f"{record.origin.id}{only_lost}", call, for_user)
        line += f" in {listed(kept)}. If that was not meant: {command}"
    if kept and unkept:
        line += f". No copy was kept of {listed(unkept)}"
    elif unkept:
        line += f", of which no copy was kept: {listed(unkept)}"
    return f"{line}."


def undo_command(arguments: str, call: Call, for_user: bool = True) -> str:
    """Spell an undo so that it works as it is printed, for the user or for the agent."""
    command = call.agent.user_command(f"undo {arguments} --yes", call.environment)
    if not for_user:
        command = command.removeprefix("! ")
    return f"`{printable(command)}`"


def left_out(reasons: dict[str, str], project: str) -> str:
    """Name what `cpo undo` could not bring back, from the reason for each path."""
    names = [f"{_name(path, project)} ({why})" for path, why in reasons.items()]
    return f"CPO's checkpoints leave out {listed(names)}. `cpo undo` can't bring that back."


def given_up(paths: list[str], project: str) -> str:
    """Name the lost or replaced files whose copies the store has just removed."""
    names = listed([_name(path, project) for path in paths])
    return (
        f"CPO no longer keeps the old copy of {names}, so `cpo undo` can't bring that back."
        " `totalMegabytes` and `days` in [options.undo] set its limits."
    )


def _name(path: str, project: str) -> str:
    return _one_line(below(path, project) or path, _MAX_NAME_LENGTH)


def _one_line(text: str, limit: int) -> str:
    return shorten(printable(text).replace("\n", "\\n"), limit)


def listed(names: list[str]) -> str:
    """Give the first few names, and count the rest."""
    text = ", ".join(names[:_MAX_NAMED])
    if len(names) > _MAX_NAMED:
        text += f" and {len(names) - _MAX_NAMED:,} more"
    return text
