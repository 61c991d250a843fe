"""How policies name and reach the fields of events and other records."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct


@lru_cache(maxsize=512)
def camel(name: str) -> str:
    """Turn snake_case into camelCase."""
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


@cache
def attributes(record: type) -> dict[str, str]:
    """Map a policy's name for each of a Struct's public fields and properties to Python's.

    A Struct that has more than policies may see names the class with their part as `seen_as`.
    """
    record = getattr(record, "seen_as", record)
    fields = getattr(record, "__struct_fields__", ())
    properties = [name for name in dir(record) if isinstance(getattr(record, name, None), property)]
    return {camel(name): name for name in (*fields, *properties) if not name.startswith("_")}


def child(value: Any, key: str) -> Any:
    """Take one step along a dotted path. None if there is nothing under that key."""
    if isinstance(value, dict):
        return value.get(key)
    if isinstance(value, Struct):
        name = attributes(type(value)).get(key)
        return getattr(value, name) if name else None
    if isinstance(value, list):
        return _list_child(value, key)
    return None


def _list_child(items: list[Any], key: str) -> Any:
    """Give an item by its number, the list's length, or else that key of every item."""
    if is_index(key):
        index = int(key)
        return items[index] if -len(items) <= index < len(items) else None
    if key == "length":
        return len(items)
    children = []
    for item in items:
        found = child(item, key)
        if isinstance(found, list):
            children.extend(found)
        else:
            children.append(found)
    return children


def is_index(key: str) -> bool:
    """Whether a step of a dotted path is a number, which may be negative."""
    return key.removeprefix("-").isdecimal()


def named_texts(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text in a tool's input, at any depth, after the name of the field that has it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from named_texts(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from named_texts(item, name)
    elif isinstance(value, str):
        yield name, value


def plain(value: Any) -> Any:
    """Convert a value to JSON's types, computing every lazy field."""
    if isinstance(value, Struct):
        return {key: plain(child(value, key)) for key in attributes(type(value))}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value
