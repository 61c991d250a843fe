"""The values that one policy can name, with the type and the cost of each."""

from collections.abc import Iterable
from typing import Any

from cpo_plugin.events import KINDS
from cpo_plugin.events.actions import CONTENT_VALUES, FileWrite
from cpo_plugin.events.fields import is_index
from cpo_plugin.language.document import Invalid, suggestion, unknown
from cpo_plugin.language.let_forms import form_of
from cpo_plugin.language.let_forms.base import Table
from cpo_plugin.language.value_types import (
    ANY,
    NUMBER,
    TEXT,
    ValueType,
    declared_type,
    record_type,
    type_of,
)
from cpo_plugin.language.values.registry import IN_MEMORY, PARSES, READS_DISK, all_values

# These only group other values, and can't be read whole.
_NAMESPACES = ("call", "git", "now", "rules", "secrets", "env", "let")
_MAX_EVENTS_NAMED = 3


class Vocabulary:
    """Resolves the value paths of one policy, and remembers which ones it mentions."""

    def __init__(self, events: list[str], options: dict[str, Any], lets: dict[str, Table]) -> None:
        self.events = events
        self.options = options
        self.lets = lets
        # Used as a set that keeps its order.
        self.mentioned: dict[str, None] = {}
        option_types = {name: type_of(type(default)) for name, default in options.items()}
        let_types = {name: type_of(form_of(let).gives) for name, let in lets.items()}
        self.roots = {
            "data": _data_type(events),
            "session": declared_type("session"),
            # Before `command`, which has a `branch` too, but one that few policies mean.
            "git": declared_type("git"),
            "command": declared_type("command"),
            "path": declared_type("path"),
            "call": declared_type("call"),
            "now": declared_type("now"),
            "rules": declared_type("rules"),
            "secrets": declared_type("secrets"),
            "state": ValueType("table", item=ANY),
            "options": ValueType("record", fields=option_types),
            "env": ValueType("table", item=TEXT),
            "let": ValueType("record", fields=let_types),
        }

    def mention(self, path: str) -> ValueType:
        """Record that the policy reads this value, and return its type. Raises Invalid."""
        if path in _NAMESPACES:
            raise Invalid(f'"{path}" is not a value by itself. Name a part, as in {path}.NAME.')
        value_type = self.type_at(path)
        self.mentioned[path] = None
        return value_type

    def type_at(self, path: str) -> ValueType:
        """Return the type of the value at `path`. Raises Invalid if there is none."""
        parent, _, key = path.rpartition(".")
        if not parent:
            return self._root_type(key)
        outer = self.type_at(parent)
        if outer.many and key == "length":
            return NUMBER
        if outer.many and is_index(key):
            return outer.as_item()
        if outer.type == "any":
            return ANY
        if outer.type not in ("table", "record"):
            raise Invalid(f'{parent} is {outer} and has no "{key}". Remove ".{key}".', key)
        inner = outer.item or outer.fields.get(key)
        if inner is None:
            raise self._unknown_field(parent, key, outer.fields)
        if outer.many:
            return inner.as_list()
        return inner

    def full_path(self, field: str) -> str | None:
        """Return the path of a value whose last part is `field`: `git.branch` for `branch`."""
        for root, record in self.roots.items():
            if field in record.fields:
                return f"{root}.{field}"
        return None

    def cost(self, path: str) -> int:
        """Return how dear the value is to compute, on the scale in `values.registry`."""
        root, _, rest = path.partition(".")
        name = rest.partition(".")[0]
        value = f"{root}.{name}"
        if value in all_values():
            return all_values()[value].cost
        if root == "let":
            let = self.lets.get(name, {})  # an unknown one has its fault already
            cost = form_of(let).cost
            return self.cost(let["from"]) if cost is None else cost
        if root == "state" or value in CONTENT_VALUES:
            return READS_DISK
        if root == "command":
            return PARSES
        return IN_MEMORY

    def _root_type(self, name: str) -> ValueType:
        if name not in self.roots:
            path = self.full_path(name)
            if path:
                raise Invalid(f'unknown value "{name}". Did you mean "{path}"?', name)
            raise unknown("value", name, self.roots)
        kinds = [KINDS[event] for event in self.events]
        if name == "command" and not any(kind.has_commands for kind in kinds):
            raise Invalid(f'{self.events[0]} has no command. Did you mean on = "shell.exec"?')
        if name == "path" and not any(kind.path_field for kind in kinds):
            raise Invalid(f'{self.events[0]} has no path. Did you mean on = "file.write"?')
        return self.roots[name]

    def _unknown_field(self, parent: str, key: str, fields: Iterable[str]) -> Invalid:
        path = f"{parent}.{key}"
        where = ""
        if parent == "data":
            where = " on " + ", ".join(self.events[:_MAX_EVENTS_NAMED])
        hint = suggestion(path, [f"{parent}.{name}" for name in fields])
        return Invalid(f'unknown value "{path}"{where}. {hint}', key)


def _data_type(events: Iterable[str]) -> ValueType:
    """Return the type of `data`, which has the fields of all these events."""
    fields: dict[str, ValueType] = {}
    for event in events:
        for name, field in record_type(KINDS[event].data).fields.items():
            earlier = fields.get(name, field)
            if earlier == field:
                fields[name] = earlier
            elif earlier.type == field.type:
                fields[name] = ValueType(field.type, field.many)
            else:
                fields[name] = ANY
        if issubclass(KINDS[event].data, FileWrite):
            fields |= declared_type("data").fields
    return ValueType("record", fields=fields)
