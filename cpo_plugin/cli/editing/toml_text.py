"""TOML as a person would write it: dotted keys, inline tables, regexes in single quotes."""

import re
from typing import Any

import tomli_w


def value(data: Any, dotted: bool = False) -> str:
    """Return a value as TOML on one line. With `dotted`, a dot in a key means a nested table."""
    if isinstance(data, dict):
        pairs = [f"{_key(key, dotted)} = {value(item, dotted)}" for key, item in data.items()]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(data, list):
        items = ", ".join(value(item, dotted) for item in data)
        return f"[{items}]"
    if isinstance(data, str) and "\\" in data and "'" not in data and data.isprintable():
        return f"'{data}'"  # a regex reads better without doubled backslashes
    return tomli_w.dumps({"value": data}).removeprefix("value = ").removesuffix("\n")


def table(header: str, keys: dict[str, Any]) -> str:
    """Return a table under a header. Keys are written as they are, so they may be dotted."""
    lines = [header]
    for key, data in keys.items():
        if _is_list_of_tables(data):
            lines.append(f"{key} = [")
            lines += [f"  {value(item, dotted=True)}," for item in data]
            lines.append("]")
        else:
            lines.append(f"{key} = {value(data, dotted=True)}")
    return "\n".join(lines) + "\n"


def _key(name: str, dotted: bool) -> str:
    if dotted or re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return value(name)


def _is_list_of_tables(data: object) -> bool:
    return isinstance(data, list) and len(data) > 0 and isinstance(data[0], dict)
