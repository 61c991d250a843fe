"""`cpo schema`: JSON Schema for editors."""

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.reference import json_schema

SCHEMAS = {"bundle": json_schema.bundle_schema, "settings": json_schema.settings_schema}


@click.command("schema")
@click.argument("kind", type=click.Choice(list(SCHEMAS)), default="bundle")
# The output is always JSON. The flag is accepted because every other report takes it.
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def command(kind: str) -> None:
    """Print the JSON Schema of a bundle, or of cpo.toml.

    It gives completion and hover help in editors that use taplo. Save it, and begin the TOML file
    with a line such as `#:schema ../bundle.schema.json`.
    """
    output.print_json(SCHEMAS[kind]())
