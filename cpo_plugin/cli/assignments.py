"""NAME=VALUE on the command line."""

import tomllib
from collections.abc import Iterable
from typing import Any

from cpo_plugin.cli.output import Misuse


def parse(pairs: Iterable[str]) -> dict[str, Any]:
    """Return the values by name. A value is TOML if it can be read as such, else text."""
    values = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        name = name.strip()
        if not equals or not name:
            raise Misuse(f'"{pair}" has no name and value. Write NAME=VALUE.')
        try:
            values[name] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            values[name] = text
    return values
