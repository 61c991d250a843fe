"""Texts with {value.path} placeholders, filled in once."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from cpo_plugin.events.fields import plain
from cpo_plugin.shell.model import Command

# Other braces are plain text, so `find {}`, `${HOME}` and JSON need no escaping.
_PLACEHOLDER = r"\{\{(\w+(?:\.[\w-]+)*)\}\}|\{([A-Za-z]\w*(?:\.[\w-]+)+|command|path)\}"

Lookup = Callable[[str], Any]


def placeholders(text: str) -> list[str]:
    return [path for _, path in re.findall(_PLACEHOLDER, text) if path] if "{" in text else []


def fill(text: str, show: Callable[[str], str]) -> str:
    """`show` gives the text for a path. What it gives is never scanned again."""
    if "{" not in text:
        return text
    return re.sub(_PLACEHOLDER, lambda m: show(m[2]) if m[2] else f"{{{m[1]}}}", text)


def fill_value(template: Any, get: Lookup) -> Any:
    """Like `fill`, but a text that is one placeholder and nothing else keeps the value's type."""
    if isinstance(template, list):
        return [fill_value(item, get) for item in template]
    if isinstance(template, dict):
        return {key: fill_value(item, get) for key, item in template.items()}
    if not isinstance(template, str):
        return template
    if placeholders(template) == [template[1:-1]]:
        value = get(template[1:-1])
        return render(value) if isinstance(value, Command) else plain(value)
    return fill(template, lambda path: render(get(path)))


def fill_argv(argv: list[str], get: Lookup) -> tuple[str, ...]:
    """An item that is one placeholder for a list becomes one argument for each of its items."""
    values = (fill_value(item, get) for item in argv)
    return tuple(render(word) for v in values for word in (v if isinstance(v, list) else [v]))


def render(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Command):
        return " ".join([value.program, *value.args])
    if isinstance(value, list):
        items = [render(item) for item in value]
        return ("\n" if any(" " in item for item in items) else ", ").join(items)
    return msgspec.json.encode(plain(value)).decode()
