"""JSON Schemas for editors, from the declarations. Draft 7, which is what taplo reads.

They accept all that `cpo check` does, and catch unknown keys, events, values and effects.
"""

from typing import Any

import msgspec

from cpo_plugin.cli.output import Json
from cpo_plugin.cli.reference import declarations
from cpo_plugin.cli.reference.declarations import about
from cpo_plugin.events import KINDS
from cpo_plugin.language import syntax
from cpo_plugin.language.effects.registry import EFFECTS
from cpo_plugin.language.lets import Let
from cpo_plugin.language.operators import OPERATORS
from cpo_plugin.language.value_types import record_type
from cpo_plugin.programs.format import Program

_DIALECT = "http://json-schema.org/draft-07/schema#"
_CODE_KEYS = {
    "pattern": "For data.code: an ast-grep pattern, or a list of them.",
    "inside": "For data.code: a pattern or a kind of node that must surround the match.",
    "notInside": "For data.code: a pattern or a kind of node that must not surround it.",
    "containing": "For data.code: a text that the match must hold, or a list of which one will do.",
    "notContaining": "For data.code: a text, or a list of texts, that the match must not hold.",
}
_DOTTED_KEYS: Json = {r"\.": {}}


class _Builder:
    """Collects the named definitions of one schema."""

    def __init__(self) -> None:
        self.definitions: Json = {}

    def of(self, annotation: Any) -> Json:
        """Return the schema of a type, and add the structs in it to the definitions."""
        [schema], named = msgspec.json.schema_components(
            [annotation], ref_template="#/definitions/{name}"
        )
        self.definitions = _for_toml(named) | self.definitions
        converted: Json = _for_toml(schema)
        return converted

    def fields(self, struct: type) -> Json:
        """Return the schemas of a struct's keys, for the caller to refine in place."""
        self.of(struct)
        properties: Json = self.definitions[struct.__name__]["properties"]
        return properties

    def finish(self, root: type) -> Json:
        """Return the whole schema, with this struct as the file's top level."""
        top: Json = self.definitions.pop(root.__name__)
        return {"$schema": _DIALECT} | top | {"definitions": self.definitions}


def settings_schema() -> Json:
    """Return the schema of a cpo.toml."""
    builder = _Builder()
    builder.fields(syntax.SettingsFile)["programs"]["additionalProperties"] = builder.of(Program)
    builder.fields(syntax.SettingsFile)["source"]["items"] = builder.of(syntax.SourceEntry)
    settings = builder.fields(syntax.SettingsFile)
    judge = builder.of(syntax.JudgeSettings)
    settings["judge"] = _described(judge, settings["judge"]["description"])
    builder.fields(syntax.SettingsFile)["exception"]["items"] = builder.of(syntax.ExceptionEntry)
    return builder.finish(syntax.SettingsFile)


def bundle_schema() -> Json:
    """Return the schema of a bundle."""
    builder = _Builder()
    entry = builder.of(syntax.PolicyEntry)
    # For hover and completion, taplo steps into a [[table]] twice. Validation ignores `items` here.
    builder.definitions["PolicyEntry"]["items"] = entry
    builder.fields(syntax.BundleFile)["policy"]["items"] = entry
    policy = builder.fields(syntax.PolicyEntry)
    example = builder.fields(syntax.Example)
    policy["let"]["additionalProperties"] = builder.of(Let)
    builder.fields(syntax.BundleFile)["let"]["additionalProperties"] = builder.of(Let)
    exceptions = {"anyOf": [_ref("When"), {"type": "array", "items": _ref("When")}]}
    policy["unless"] = _described(exceptions, policy["unless"]["description"])
    policy["examples"]["items"] = builder.of(syntax.Example)
    conditions = _conditions(policy["when"]["description"])
    policy["when"] = _ref("When")
    policy["on"]["anyOf"] = [_ref("Events"), {"type": "array", "items": _ref("Events")}]
    effects = {
        name: _described(builder.of(effect.takes), about(effect))
        for name, effect in EFFECTS.items()
    }
    policy["then"] |= {"properties": effects, "additionalProperties": False}
    example["event"] = _described(_ref("Event"), example["event"]["description"])
    example["expect"]["enum"] = ["pass", "nothing", *EFFECTS]
    # An option can stand in anywhere in a policy but in its examples.
    for name, definition in builder.definitions.items():
        if name not in ("BundleFile", "Example"):
            _admit_options(definition)
    builder.definitions |= _event_names() | conditions
    return builder.finish(syntax.BundleFile)


def _ref(name: str) -> Json:
    return {"$ref": f"#/definitions/{name}"}


def _described(schema: Json, description: str) -> Json:
    """Add a description to a schema."""
    if "$ref" in schema:
        # Draft 7 ignores whatever stands beside a $ref, and taplo shows no help beside an allOf.
        return {"description": description, "anyOf": [schema]}
    return {"description": description} | schema


def _for_toml(schema: Any) -> Any:
    """Remove null from a schema, since TOML has none."""
    if isinstance(schema, list):
        return [_for_toml(part) for part in schema if part != {"type": "null"}]
    if not isinstance(schema, dict):
        return schema
    kept = {key: _for_toml(part) for key, part in schema.items() if part is not None}
    if len(kept.get("anyOf", ())) == 1:
        kept = kept.pop("anyOf")[0] | kept
    return kept


def _admit_options(schema: Json) -> None:
    """Let `{ from = "options.NAME" }` stand for the value of each key of a table."""
    for name, part in schema.get("properties", {}).items():
        if name not in ("id", "when", "unless", "examples"):
            schema["properties"][name] = _or_option(part)


def _or_option(schema: Json) -> Json:
    """Return a schema that also takes an option, in place of the value or of any part."""
    _admit_options(schema)
    for part in (schema, *schema.get("anyOf", ())):
        for key in ("items", "additionalProperties"):
            if isinstance(part.get(key), dict):
                part[key] = _or_option(part[key])
    if "$ref" in schema:
        return {"anyOf": [schema, _ref("From")]}
    if "properties" in schema:
        return schema
    notes = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    return notes | {"anyOf": [schema, _ref("From")]}


def _event_names() -> Json:
    """Return the definitions of an event's name, and of a name or glob in `on`."""
    kinds = [kind for kind in KINDS.values() if not kind.unregistered]
    names = {
        "type": "string",
        "enum": [kind.name for kind in kinds],
        "x-taplo": {"docs": {"enumValues": [kind.doc for kind in kinds]}},
    }
    glob = {"type": "string", "pattern": r"[*?\[]"}
    return {"Event": names, "Events": {"anyOf": [_ref("Event"), glob]}}


def _conditions(description: str) -> Json:
    """Return the definitions of a condition, of a test in it, and of `{ from = … }`."""
    several = {"anyOf": [_ref("When"), {"type": "array", "items": _ref("When")}]}
    groups = {
        "all": "Holds if all of these do.",
        "any": "Holds if one of these does.",
        "not": "Holds if this doesn't. Of a list, none may hold.",
    }
    operators = {name: {"description": about(test.build)} for name, test in OPERATORS.items()}
    operators["every"] = {"description": "All the list's items pass this test."}
    operators |= {key: {"description": text} for key, text in _CODE_KEYS.items()}
    nested = {name: {"description": text} for name, text in groups.items()}
    other_value = {
        "description": "The path of another value, such as options.NAME.",
        "type": "string",
    }
    tests = operators | nested | {"from": other_value}
    roots = _value_roots(tests, nested)
    closed = {"type": "object", "additionalProperties": False}
    return {
        "From": closed | {"properties": {"from": other_value}, "required": ["from"]},
        "Test": {"properties": tests},
        # By pattern, or taplo would offer every path through every depth of nesting.
        "When": closed
        | {
            "description": description,
            "properties": roots | nested,
            "patternProperties": _DOTTED_KEYS | {f"^({'|'.join(groups)})$": several},
        },
    }


def _value_roots(tests: Json, groups: Json) -> Json:
    """Return the schema of each first part of a value's path, such as `git`."""
    roots: Json = {}
    for value in (*declarations.values(), *_data_fields()):
        root, _, name = value["name"].partition(".")
        if root not in roots:
            # `command` and `path` can be tested as a whole.
            keys = tests if root in ("command", "path") else groups
            roots[root] = {"properties": dict(keys), "patternProperties": _DOTTED_KEYS}
        table = roots[root]
        if value["name"] in declarations.NAMED_BY_USERS:
            table |= {"description": value["description"], "additionalProperties": _ref("Test")}
        else:
            text = f"({value['type']}) {value['description']}"
            table["properties"][name] = _described(_ref("Test"), text)
            table["additionalProperties"] = False
    roots["command"]["description"] = 'A parsed command. "git push" is short for command.is.'
    return roots


def _data_fields() -> list[Json]:
    """Describe each field of `data`, with the events that have it."""
    fields: dict[str, tuple[str, list[str]]] = {}
    for kind in KINDS.values():
        for name, shape in record_type(kind.data).fields.items():
            fields.setdefault(name, (shape.type, []))[1].append(kind.name)
    return [
        {"name": f"data.{name}", "type": shape, "description": f"On {', '.join(events)}."}
        for name, (shape, events) in fields.items()
    ]
