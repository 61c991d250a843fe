"""The policy language as plain data, read from its declarations, for catalog and reference."""

import inspect
from typing import Any

import msgspec
from msgspec import Struct
from msgspec import inspect as types

from cpo_plugin.agents import registry
from cpo_plugin.cli.output import Json
from cpo_plugin.events import KINDS
from cpo_plugin.events.hook_names import HOOK_NAMES
from cpo_plugin.events.model import Kind
from cpo_plugin.language import syntax
from cpo_plugin.language.effects.registry import EFFECTS
from cpo_plugin.language.let_forms.first import Choice
from cpo_plugin.language.lets import Let
from cpo_plugin.language.model import root_of
from cpo_plugin.language.operators import OPERATORS
from cpo_plugin.language.value_types import declared_type, record_type
from cpo_plugin.language.values.registry import all_values
from cpo_plugin.programs.format import Program

_AGENTS = ", ".join(f"`{host.name}`" for host in [registry.DEFAULT, *registry.others()])
TABLES: dict[str, type[Struct]] = {
    "bundle": syntax.BundleFile,
    "policy": syntax.PolicyEntry,
    "let": Let,
    "choice": Choice,
    "example": syntax.Example,
    "cpo.toml": syntax.SettingsFile,
    "judge": syntax.JudgeSettings,
    "exception": syntax.ExceptionEntry,
    "source": syntax.SourceEntry,
    "program": Program,
}
# What the fields of a parsed command and of the session mean, and the values that users name.
FIELD_NOTES = {
    "session.prompt": "The latest prompt that the user typed, masked, in at most 4,000 characters.",
    "session.conversation": "The last 10 prompts and final replies, as `user: …` and `agent: …`.",
    "command.host": "The machine or container that it runs on, if it is remote.",
    "command.program": "The program's base name.",
    "command.invoked": "The program as written, such as `./ls`.",
    "command.args": "Its arguments, unquoted and expanded.",
    "command.words": "The arguments that are neither flags nor their values.",
    "command.flags": (
        "Its flags, one by one: `-rf` gives `-r` and `-f`. A test for a flag by name finds it in"
        " any spelling that CPO knows."
    ),
    "command.values": "Each flag's values, as in `command.values.--branch`.",
    "command.env": "The variables assigned in front of it.",
    "command.stdin": "Literal text fed to it.",
    "command.pipedFrom": "The programs before it in a pipeline.",
    "command.via": "The programs and scripts that run it, outermost first, by their names.",
    "command.inScript": "Whether it stands in a script file, and not in the text of the call.",
    "command.cwd": "The folder it runs in; null if that can't be known.",
    "command.unknown": "Whether a part of it can't be known, and keeps its source text.",
    "command.background": "Whether it runs in the background.",
    "command.branch": "The branch that earlier commands in the same text switched to.",
    "command.remote": "Whether it runs on another machine or in a container.",
    "session.id": "Claude Code's id for the session.",
    "session.cwd": "The session's working folder.",
    "session.project": "The project's root.",
    "session.host": f"The agent, one of {_AGENTS}.",
    "session.transcriptPath": "The session's transcript file.",
    "session.promptId": "The id of the prompt being answered.",
    "session.permissionMode": "Such as default, plan, acceptEdits or bypassPermissions.",
    "session.model": "The model, on the hooks that name it.",
    "session.effort": "The effort level, on the hooks that name it.",
    "session.contextWindow": "The size of the context window, in tokens.",
    "session.agentId": "The subagent's id; null in the main agent.",
    "session.agentType": "The subagent's type.",
}
NAMED_BY_USERS = {
    "data.FIELD": ("any", "A field of the event. Each event lists its own."),
    "state.KEY": ("any", "What the bundle's `set` and `add` have written in this session."),
    "options.NAME": ("any", "One of the bundle's options, as cpo.toml has left it."),
    "env.NAME": ("text", "An environment variable. In a project it needs trust."),
    "let.NAME": ("any", "One of the policy's `let`s."),
}


def catalog() -> dict[str, list[Json]]:
    """Describe the events, values, tests, effects and keys."""
    return {
        "events": [_event(kind) for kind in KINDS.values()],
        "values": values(),
        "tests": [
            {"name": name, "takes": type_words(test.operand), "description": about(test.build)}
            for name, test in OPERATORS.items()
        ],
        "effects": [_effect(name) for name in EFFECTS],
        "keys": [key for name, table in TABLES.items() for key in _keys(name, table)],
    }


def about(declaration: object) -> str:
    """Return a declaration's docstring, as one line."""
    return " ".join((inspect.getdoc(declaration) or "").split())


def _event(kind: Kind) -> Json:
    return {
        "name": kind.name,
        "description": kind.doc,
        "hook": HOOK_NAMES.get(kind.name),
        "sources": list(kind.sources),
        "gate": kind.gate,
        "fields": {name: str(shape) for name, shape in record_type(kind.data).fields.items()},
        "effects": [name for name, effect in EFFECTS.items() if effect.works_on(kind)],
        "hasPath": bool(kind.path_field),
        "hasCommands": kind.has_commands,
        "unregistered": kind.unregistered or None,
    }


def values() -> list[Json]:
    """Describe each value that a policy can name."""
    declared = all_values()
    roots = dict.fromkeys(["command", *map(root_of, declared)])
    records = {root: declared_type(root) for root in roots}
    rows = dict(NAMED_BY_USERS)
    for root, record in records.items():
        for name, value_type in record.fields.items():
            path = f"{root}.{name}"
            description = FIELD_NOTES.get(path, "")
            if path in declared:
                description = about(declared[path].compute)
            rows[path] = (str(value_type), description)
    return [
        {"name": path, "type": type_name, "description": description}
        for path, (type_name, description) in rows.items()
    ]


def _effect(name: str) -> Json:
    effect = EFFECTS[name]
    raised = [kind for kind in KINDS.values() if not kind.unregistered]
    carriers = [kind.name for kind in raised if effect.works_on(kind)]
    return {
        "name": name,
        "takes": type_words(effect.takes),
        "description": about(effect),
        "needsTrust": effect.needs_trust,
        "events": carriers if effect.needs_hook or effect.only_on else None,
    }


def _keys(table: str, struct: type[Struct]) -> list[Json]:
    return [
        {
            "table": table,
            "name": field.encode_name,
            "type": type_words(field.type),
            "required": field.required,
            "description": _description(field.type),
        }
        for field in msgspec.structs.fields(struct)
    ]


def _description(annotation: Any) -> str:
    info = types.type_info(annotation)
    extra = info.extra_json_schema if isinstance(info, types.Metadata) else None
    return str((extra or {}).get("description", ""))


def type_words(annotation: Any) -> str:
    """Name a Python type in TOML's words, such as "list of text"."""
    return _words(types.type_info(annotation))


def _words(info: types.Type) -> str:
    match info:
        case types.Metadata():
            return _words(info.type)
        case types.UnionType():
            parts = (_words(part) for part in info.types if not isinstance(part, types.NoneType))
            return " | ".join(dict.fromkeys(parts))
        case types.LiteralType():
            return " | ".join(map(str, info.values))
        case types.ListType():
            item = _words(info.item_type)
            return "list" if "|" in item or item == "any" else f"list of {item}"
        case types.DictType() | types.StructType():
            return "table"
        case types.IntType() | types.FloatType():
            return "number"
        case types.BoolType():
            return "boolean"
        case types.StrType():
            return "text"
    return "any"
