"""Options and arguments that several commands share."""

from collections.abc import Callable, Iterable

import click

from cpo_plugin.cli.workspace import complete_name

names_argument = click.argument(
    "names", nargs=-1, required=True, metavar="NAME...", shell_complete=complete_name
)
user_option = click.option(
    "--user", is_flag=True, help="For all your projects: use ~/.claude, not the project's .claude."
)

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def complete_from(list_words: Callable[[], Iterable[str]]) -> Completer:
    """Return a `shell_complete` callback that offers the words which `list_words` gives."""

    def complete(_ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
        return [word for word in list_words() if word.startswith(start)]

    return complete
