"""`{ from = "options.NAME" }`, which stands for an option's value anywhere in a policy."""

from typing import Any

from cpo_plugin.policy.document import Invalid, unknown
from cpo_plugin.policy.operators import listed


def reference(value: Any) -> str | None:
    """The path in `{ from = "path" }`."""
    is_reference = isinstance(value, dict) and list(value) == ["from"]
    return value["from"] if is_reference and isinstance(value["from"], str) else None


def option_at(path: str | None, options: dict[str, Any]) -> Any:
    """None unless the path names an option."""
    root, _, name = (path or "").partition(".")
    return options.get(name) if root == "options" else None


def with_options(value: Any, options: dict[str, Any]) -> Any:
    """Within a list, an option that is a list is spliced in."""
    path = reference(value)
    if path and path.startswith("options."):
        if (option := option_at(path, options)) is None:
            raise unknown("value", path, (f"options.{name}" for name in options))
        return option
    if isinstance(value, dict):
        return {name: with_options(item, options) for name, item in value.items()}
    if isinstance(value, list):
        filled = ((item, with_options(item, options)) for item in value)
        return [part for old, new in filled for part in (listed(new) if reference(old) else [new])]
    return value


def refuse_bare_name(text: Any, options: dict[str, Any]) -> None:
    if isinstance(text, str) and option_at(text, options) is not None:
        raise Invalid(f'"{text}" is taken as plain text here. Write {{ from = "{text}" }}.', text)
