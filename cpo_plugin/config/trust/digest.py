"""A digest of what a policy file means, whatever its comments and layout."""

import json
import tomllib
from typing import Any

from cpo_plugin.config.trust.records import sha256
from cpo_plugin.language.document import Document
from cpo_plugin.language.model import PolicyFile

SWITCHES = ("enable", "disable", "observe")
# Which commit a source is at is a matter of trust in that source's files.
_PIN = ("rev", "commit")


def parsed(content: bytes | None) -> dict[str, Any] | None:
    """Return a TOML file's data, or None if it has none that can be read."""
    if content is None:
        return None
    try:
        return tomllib.loads(content.decode("utf-8-sig").replace("\r\n", "\n"))
    except (ValueError, RecursionError):
        return None


def of_meaning(file: PolicyFile) -> str:
    """Return a digest that two files share if they mean the same."""
    data = parsed(file.content) if file.path.endswith(".toml") else None
    if data is None:
        return sha256(file.content)
    text = json.dumps(_meaningful_parts(data), sort_keys=True, default=repr)
    # This one comment has a meaning: it lets a bundle replace a shipped one.
    if file.role == "bundle" and Document(file).is_accepted(line=1):
        text += "accepted"
    return sha256(text.encode())


def without_prose(table: Any) -> Any:
    """Return a bundle's or a policy's table without the keys that change nothing in a hook."""
    return _without(table, ("description", "examples"))


def _meaningful_parts(data: dict[str, Any]) -> dict[str, Any]:
    parts: dict[str, Any] = without_prose(data)
    if parts.get("version") == 1:
        del parts["version"]
    for key, value in parts.items():
        if not isinstance(value, list):
            continue
        if key in SWITCHES:
            parts[key] = sorted(value, key=repr)
        elif key == "policy":
            parts[key] = sorted(map(without_prose, value), key=_id_of)
        elif key == "source":
            parts[key] = [_without(table, _PIN) for table in value]
    return {key: value for key, value in parts.items() if value not in ([], {})}


def _without(table: Any, keys: tuple[str, ...]) -> Any:
    if not isinstance(table, dict):
        return table
    return {key: value for key, value in table.items() if key not in keys}


def _id_of(table: Any) -> str:
    return str(table.get("id")) if isinstance(table, dict) else ""
