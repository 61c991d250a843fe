"""How policies name and reach the fields of events and other records."""

from functools import cache, lru_cache
from typing import Any

from msgspec import Struct


@lru_cache(maxsize=512)
def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


@cache
def attributes(record: type) -> dict[str, str]:
    """A Struct's public fields and properties: the policy's name for each, and Python's."""
    properties = (n for n in dir(record) if isinstance(getattr(record, n, None), property))
    names = (*getattr(record, "__struct_fields__", ()), *properties)
    return {camel(name): name for name in names if not name.startswith("_")}


def child(value: Any, key: str) -> Any:
    """One step along a dotted path. A list gives an item by number, or the key of every item."""
    if isinstance(value, dict):
        return value.get(key)
    if isinstance(value, Struct):
        name = attributes(type(value)).get(key)
        return getattr(value, name) if name else None
    if not isinstance(value, list):
        return None
    if is_index(key):
        return value[int(key)] if -len(value) <= int(key) < len(value) else None
    if key == "length":
        return len(value)
    found = (child(item, key) for item in value)
    return [leaf for item in found for leaf in (item if isinstance(item, list) else [item])]


def is_index(key: str) -> bool:
    return key.removeprefix("-").isdecimal()


def plain(value: Any) -> Any:
    """A value as JSON's types, with every lazy field computed."""
    if isinstance(value, Struct):
        return {key: plain(child(value, key)) for key in attributes(type(value))}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value
