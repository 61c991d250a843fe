"""The type of each value, so that a test that can never pass is caught at load."""

import types
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from msgspec import Struct

from cpo_plugin.events import KINDS
from cpo_plugin.events.actions import CONTENT_VALUES
from cpo_plugin.events.fields import attributes, is_index
from cpo_plugin.events.model import Session
from cpo_plugin.policy.document import Invalid, unknown
from cpo_plugin.policy.syntax import Let
from cpo_plugin.policy.values import VALUES
from cpo_plugin.policy.values.registry import IN_MEMORY, PARSES, READS_DISK, RUNS_PROGRAM
from cpo_plugin.shell.model import Command
from cpo_plugin.system.process import Ran

Type = Literal["text", "number", "boolean", "table", "record", "any"]

_SCALARS: dict[Any, Type] = {str: "text", int: "number", float: "number", bool: "boolean"}


class Shape(Struct, frozen=True):
    """A list has the shape of its items, since a test passes if any item does."""

    type: Type
    many: bool = False
    # A record's fields. A table has any key, each of the shape `item`.
    fields: "dict[str, Shape]" = {}
    item: "Shape | None" = None
    choices: tuple[str, ...] = ()
    # Whether values beyond `choices` can occur.
    open: bool = True

    def __str__(self) -> str:
        name = " | ".join(self.choices) or ("table" if self.type == "record" else self.type)
        return f"list of {name}" if self.many else name


ANY = Shape("any")
TEXT = Shape("text")


def shape_of(annotation: Any) -> Shape:
    origin, args = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        usual = tuple(getattr(args[1], "examples", None) or ())
        return Shape("text", choices=usual) if usual else shape_of(args[0])
    if origin in (Union, types.UnionType):
        parts = [part for part in args if part is not type(None)]
        return shape_of(parts[0]) if len(parts) == 1 else ANY
    if origin is Literal:
        return Shape("text", choices=args, open=False)
    if origin is list:
        return _many(shape_of(args[0]) if args else ANY, True)
    if origin is dict:
        return Shape("table", item=shape_of(args[1]) if args else ANY)
    if isinstance(origin, type) and issubclass(origin, Struct):
        return record_shape(origin)
    return Shape(_SCALARS.get(origin, "any"))


@cache
def record_shape(record: type) -> Shape:
    hints = get_type_hints(record, include_extras=True)
    fields = {
        key: shape_of(hints.get(name) or get_type_hints(getattr(record, name).fget)["return"])
        for key, name in attributes(record).items()
    }
    return Shape("record", fields=fields)


@cache
def declared_shape(root: str) -> Shape:
    """`git`, `path` or `command`, with the values declared under it."""
    fields = dict(record_shape(Command).fields) if root == "command" else {}
    for name, declared in VALUES.items():
        if name.startswith(f"{root}."):
            returns = get_type_hints(declared.compute, include_extras=True)["return"]
            fields[name.removeprefix(f"{root}.")] = shape_of(returns)
    return Shape("record", fields=fields)


def _many(shape: Shape, many: bool) -> Shape:
    return Shape(shape.type, many, shape.fields, shape.item, shape.choices, shape.open)


def _data_shape(events: Iterable[str]) -> Shape:
    fields: dict[str, Shape] = {}
    for event in events:
        for name, shape in record_shape(KINDS[event].data).fields.items():
            known = fields.setdefault(name, shape)
            if known != shape:
                fields[name] = Shape(shape.type, shape.many) if known.type == shape.type else ANY
    return Shape("record", fields=fields)


def _option_shape(default: Any) -> Shape:
    if isinstance(default, list):
        return Shape("any", many=True)
    return shape_of(type(default))


def _let_shape(let: Let) -> Shape:
    if let.run is not None:
        return record_shape(Ran)
    if let.file is not None:
        return Shape("record", fields={"exists": Shape("boolean"), "text": TEXT})
    if (let.which, let.keep, let.drop) != (None, None, None):
        return Shape("text", many=True)
    if let.count is not None:
        return Shape("number")
    return TEXT if let.capture is not None else ANY


class Vocabulary:
    """The values that one policy can name. It remembers which ones were named."""

    def __init__(self, events: list[str], options: dict[str, Any], lets: dict[str, Let]) -> None:
        self.events, self.options, self.lets = events, options, lets
        self.mentioned: dict[str, None] = {}
        self.roots = {
            "data": _data_shape(events),
            "session": record_shape(Session),
            "command": declared_shape("command"),
            "path": declared_shape("path"),
            "git": declared_shape("git"),
            "rules": declared_shape("rules"),
            "state": Shape("table", item=ANY),
            "options": Shape("record", fields={k: _option_shape(v) for k, v in options.items()}),
            "env": Shape("table", item=TEXT),
            "let": Shape("record", fields={name: _let_shape(let) for name, let in lets.items()}),
        }

    def mention(self, path: str) -> Shape:
        if path in ("git", "rules", "env", "let"):
            raise Invalid(f'"{path}" is not a value by itself. Name a part, as in {path}.NAME.')
        shape = self.shape(path)
        self.mentioned[path] = None
        return shape

    def shape(self, path: str) -> Shape:
        parent, _, key = path.rpartition(".")
        if not parent:
            return self._root(key)
        outer = self.shape(parent)
        if outer.many and key == "length":
            return Shape("number")
        if outer.many and is_index(key):
            return _many(outer, False)
        if outer.type == "any":
            return ANY
        if outer.type not in ("table", "record"):
            raise Invalid(f'{parent} is {outer} and has no "{key}".', key)
        inner = outer.item or outer.fields.get(key)
        if inner is None:
            where = f" on {', '.join(self.events[:3])}" if parent == "data" else ""
            error = unknown("value", path, (f"{parent}.{name}" for name in outer.fields))
            raise Invalid(str(error).replace('". ', f'"{where}. ', 1), key)
        return _many(inner, inner.many or outer.many)

    def _root(self, name: str) -> Shape:
        if name not in self.roots:
            owners = [root for root, shape in self.roots.items() if name in shape.fields]
            if owners:
                raise Invalid(f'unknown value "{name}". Did you mean "{owners[0]}.{name}"?', name)
            raise unknown("value", name, self.roots)
        kinds = [KINDS[event] for event in self.events]
        if name == "command" and not any(kind.has_commands for kind in kinds):
            raise Invalid(f'{self.events[0]} has no command. Did you mean on = "shell.exec"?')
        if name == "path" and not any(kind.path_field for kind in kinds):
            raise Invalid(f'{self.events[0]} has no path. Did you mean on = "file.write"?')
        return self.roots[name]

    def cost(self, path: str) -> int:
        root, name, *_ = [*path.split("."), ""]
        head = f"{root}.{name}"
        if head in VALUES:
            return VALUES[head].cost
        if root == "let":
            let = self.lets.get(name, Let())  # an unknown one has its fault already
            return RUNS_PROGRAM if let.run else self.cost(let.source) if let.source else READS_DISK
        if root == "state" or head in CONTENT_VALUES:
            return READS_DISK
        return PARSES if root == "command" else IN_MEMORY
