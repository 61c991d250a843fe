"""TOML as a person would write it: dotted keys, inline tables, regexes in single quotes."""

import json
from typing import Any

import tomlkit


def value(data: Any) -> str:
    if isinstance(data, dict):
        return f"{{ {', '.join(f'{key} = {value(item)}' for key, item in data.items())} }}"
    if isinstance(data, list):
        return f"[{', '.join(map(value, data))}]"
    if isinstance(data, str):
        literal = "\\" in data and "'" not in data and data.isprintable()
        if literal or data.isprintable():
            return tomlkit.string(data, literal=literal).as_string()
        # JSON's escapes are TOML's, and every reader knows them.
        return json.dumps(data, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(tomlkit.item(data).as_string())


def table(header: str, keys: dict[str, Any]) -> str:
    """Keys are written as they are, so they may be dotted. A list of tables takes a line each."""
    lines = [header]
    for key, data in keys.items():
        if isinstance(data, list) and data and isinstance(data[0], dict):
            lines += [f"{key} = [", *(f"  {value(item)}," for item in data), "]"]
        else:
            lines.append(f"{key} = {value(data)}")
    return "\n".join(lines) + "\n"
