"""Options and arguments that several commands share."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

import click

from cpo_plugin.cli.output import Misuse
from cpo_plugin.cli.workspace import complete_name

names_argument = click.argument(
    "names", nargs=-1, required=True, metavar="NAME...", shell_complete=complete_name
)
user_option = click.option(
    "--user", is_flag=True, help="For all your projects: use ~/.claude, not the project's .claude."
)
local_option = click.option(
    "--local", is_flag=True, help="For you alone: use .claude/cpo.local.toml, kept out of git."
)
recursive_option = click.option(
    "--recursive", is_flag=True, help="In a monorepo: the policies of the folders below, too."
)

_AGE = re.compile(r"(?P<number>\d+)\s*(?P<unit>[smhdw])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def complete_from(list_words: Callable[[], Iterable[str]]) -> Completer:
    """Return a `shell_complete` callback that offers the words which `list_words` gives."""

    def complete(_ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
        return [word for word in list_words() if word.startswith(start)]

    return complete


def since_as_timestamp(text: str) -> str:
    """Return --since in the log's own format, which sorts as text. A bare date is local time."""
    age = _AGE.fullmatch(text)
    try:
        if age:
            unit = _UNITS[age["unit"]]
            moment = datetime.now(UTC) - timedelta(**{unit: int(age["number"])})
        else:
            moment = datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Misuse(
            f'--since can\'t read "{text}". Give an age such as 12h or 7d, or a date as YYYY-MM-DD.'
        ) from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
