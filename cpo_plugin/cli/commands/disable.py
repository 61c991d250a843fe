"""`cpo disable`: turn bundles or policies off."""

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.editing.switching import switch
from cpo_plugin.cli.options import local_option, names_argument, user_option


@click.command("disable")
@names_argument
@user_option
@local_option
@output.json_option
def command(names: tuple[str, ...], user: bool, local: bool, as_json: bool) -> None:
    """Turn off a bundle, or one policy as bundle/id.

    It edits cpo.toml and keeps its comments. A file that was trusted, or is new, stays trusted.
    """
    switch(names, "disable", user, local, as_json, options={})
