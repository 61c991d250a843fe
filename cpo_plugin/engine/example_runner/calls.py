"""The call that an example stands for."""

from typing import Any

import msgspec

from cpo_plugin.events import KINDS
from cpo_plugin.events.actions import FileWrite
from cpo_plugin.events.agent import default_agent
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents
from cpo_plugin.events.fields import attributes
from cpo_plugin.events.from_shell import host_of
from cpo_plugin.events.lifecycle import ToolUse
from cpo_plugin.events.model import Kind, Session
from cpo_plugin.policy.syntax import Example
from cpo_plugin.system.environment import PROCESS


def call_for(
    example: Example,
    events: list[str],
    project: str,
    given: dict[str, Any],
    in_sequence: bool = False,
) -> Call:
    """`events` are the policy's. They settle what the example leaves open."""
    assumed = {
        path.removeprefix("session."): v for path, v in given.items() if path.startswith("session.")
    }
    session = msgspec.convert(
        {"id": "example", "cwd": project, "project": project} | assumed, Session
    )
    if use := _tool_use(example, project):
        kind = _moment(example, [] if in_sequence else events)
        fields = {"toolName": use[0], "toolInput": use[1]} | _outcome(
            example, kind, use[0], use[1], project
        )
        return Call(kind, session, msgspec.convert(fields | example.data, kind.data))
    if example.prompt is not None:
        kind = KINDS[example.event or "turn.prompt"]
        kind = KINDS["turn.prompt"] if kind.sources else kind
        return Call(
            kind, session, msgspec.convert({"prompt": example.prompt} | example.data, kind.data)
        )
    kind = KINDS[example.event or events[0]]
    if kind.sources:
        return _action(kind, example.data, session)
    blank = {"toolName": "", "toolInput": {}} if issubclass(kind.data, ToolUse) else {}
    if agent := kind.name in ("agent.start", "agent.stop") and example.data.get("agentType"):
        session.agent_id, session.agent_type = "example", agent
    return Call(kind, session, msgspec.convert(blank | example.data, kind.data))


def _tool_use(example: Example, project: str) -> tuple[str, dict[str, Any]] | None:
    shorthands: list[tuple[str, str, str | None, dict[str, Any]]] = [
        ("Bash", "command", example.shell, {}),
        ("Write", "file_path", example.write, {"content": example.content}),
        ("Edit", "file_path", example.edit, {"old_string": example.old, "new_string": example.new}),
        ("Read", "file_path", example.read, {}),
        ("WebFetch", "url", example.fetch, {}),
    ]
    for tool, key, value, rest in shorthands:
        if value is not None:
            return example.tool or tool, {key: value} | rest | example.input
    return (example.tool, example.input) if example.tool else None


def _moment(example: Example, events: list[str]) -> Kind:
    """Before the tool runs, unless the example or the policy is about another moment."""
    names = [example.event] if example.event else events
    kinds = [KINDS[(KINDS[name].sources or [name])[0]] for name in names]
    moments = [kind for kind in kinds if issubclass(kind.data, ToolUse)]
    if example.output is not None and not example.event:
        return KINDS["tool.error" if moments == [KINDS["tool.error"]] else "tool.result"]
    return moments[0] if moments and KINDS["tool.call"] not in moments else KINDS["tool.call"]


def _outcome(
    example: Example, kind: Kind, tool: str, fields: dict[str, Any], project: str
) -> dict[str, Any]:
    if kind.name == "tool.error":
        return {"error": example.output or ""}
    if kind.name != "tool.result":
        return {}
    use = ToolUse(tool_name=tool, tool_input=fields)
    return {"toolResponse": default_agent().spell_result(use, example.output, project, PROCESS)}


def _action(kind: Kind, data: dict[str, Any], session: Session) -> Call:
    """An action event from its fields, under a tool call that gives rise to nothing else."""
    if kind.name == "shell.exec":
        tool_input = {
            "command": data.get("command", ""),
            "run_in_background": data.get("background"),
        }
        use = KINDS["tool.call"].data
        return Call(
            KINDS["tool.call"],
            session,
            msgspec.convert({"toolName": "Bash", "toolInput": tool_input}, use),
        )
    applied = kind.name == "file.written" or bool(data.get("applied"))
    source = KINDS["tool.result" if applied else "tool.call"]
    call = Call(source, session, msgspec.convert({"toolName": "", "toolInput": {}}, source.data))
    required = (field.name for field in msgspec.structs.fields(kind.data) if field.required)
    fields: dict[str, Any] = dict.fromkeys(required, "") | data
    if kind.path_field:
        fields["path"] = call.resolve(str(data.get("path", ".")))
    if issubclass(kind.data, FileWrite):
        before, after = fields.pop("before", None), fields.pop("after", None)
        contents = Contents(
            lambda: before, lambda _: after, deleted=data.get("operation") == "delete"
        )
        vars(contents).update(
            {key: fields.pop(key) for key in ("added", "removed") if key in fields}
        )
        fields |= {
            "_contents": lambda: contents,
            "applied": applied,
            "operation": data.get("operation", "edit"),
        }
    if kind.name == "net.fetch" and "url" in data:
        fields.setdefault("host", host_of(data["url"]))
    names = attributes(kind.data)
    call.add(
        kind.name,
        kind.data(**{names.get(key, key): v for key, v in fields.items()}),
        call.events[0],
    )
    return call
