"""Copilot's tools. They come under Claude Code's names, but with inputs of their own."""

import contextlib
from collections.abc import Iterable

import msgspec

from cpo_plugin.agents import file_edits
from cpo_plugin.agents.copilot.folders import home
from cpo_plugin.agents.decoding import Json, paths_in, plain_path, plain_path_in, text_in
from cpo_plugin.agents.tools import Tool, grep_matches, use_web
from cpo_plugin.events.call import Call
from cpo_plugin.events.typed_actions import Action, Find, Read, Spawn, Write
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.errors import CpoError

# A permission request uses Copilot's own names.
CLAUDES_NAMES = {
    "bash": "Bash",
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "apply_patch": "Edit",
    "grep": "Grep",
    "glob": "Glob",
    "task": "Agent",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
}
# Copilot's field for each of Claude Code's, which a `rewrite` names.
OWN_FIELDS = {
    "file_path": "path",
    "content": "file_text",
    "old_string": "old_str",
    "new_string": "new_str",
}
_NOTHING_TO_WATCH = (
    "read_bash stop_bash list_bash read_agent list_agents write_agent skill Skill sql"
    " session_store_sql fetch_copilot_cli_documentation report_intent ask_user AskUserQuestion"
    " update_todo TodoWrite task_complete exit_plan_mode"
)


def mcp_names(tool: str, environment: Environment) -> dict[str, str]:
    """Split `SERVER-TOOL`. Both may have hyphens, so a server that is set up goes first."""
    fitting = [name for name in _servers(environment) if tool.startswith(f"{name}-")]
    server = max(fitting, key=len, default=tool.rpartition("-")[0])
    return {"name": server, "tool": tool.removeprefix(f"{server}-")}


def _servers(environment: Environment) -> list[str]:
    project = environment.get(places.SESSION_START_VARIABLE, "")
    names = ["github-mcp-server"]
    paths = (
        f"{home(environment)}/mcp-config.json",
        f"{project}/.mcp.json",
        f"{project}/.github/mcp.json",
    )
    for path in paths:
        with contextlib.suppress(msgspec.MsgspecError, OSError, CpoError):
            settings = msgspec.json.decode(files.read_text(path) or "", type=Json)
            names += msgspec.convert(settings.get("mcpServers"), Json)
    return names


def _read(call: Call, fields: Json) -> Iterable[Action]:
    path = plain_path_in(fields, "path")
    if call.is_folder(call.resolve(path)):
        yield Find(path, "*")
        return
    read = Read(path)
    match fields.get("view_range"):
        case [int(first), int(last)]:
            read.offset = first
            read.limit = last - first + 1 if last >= first else None
    yield read


def _write(call: Call, fields: Json) -> Iterable[Action]:
    yield Write(plain_path_in(fields, "path"), str(fields.get("file_text", "")))


def _edit(call: Call, fields: Json) -> Iterable[Action]:
    if "input" in fields:
        yield from file_edits.of_patch(call, text_in(fields, "input"), plain_path)
        return
    old = str(fields.get("old_str", ""))
    new = str(fields.get("new_str", ""))
    yield file_edits.of_replacement(plain_path_in(fields, "path"), old, new)


def _search(call: Call, fields: Json) -> Iterable[Action]:
    paths = paths_in(fields, "paths") or paths_in(fields, "path") or ["."]
    pattern = str(fields.get("pattern", ""))
    for path in map(plain_path, paths):
        yield Find(path, pattern, fields.get("glob"))
        if fields.get("output_mode") == "content":
            yield grep_matches(path, pattern, fields)


def _spawn(call: Call, fields: Json) -> Iterable[Action]:
    yield Spawn(
        type=str(fields.get("agent_type") or "general-purpose"),
        prompt=str(fields.get("prompt", "")),
        model=fields.get("model"),
        background=fields.get("mode") == "background",
    )


TOOLS = {
    "Bash": Tool("command description mode detach initial_wait"),
    "Read": Tool("path view_range", _read),
    "Write": Tool("path file_text", _write),
    "Edit": Tool("path old_str new_str", _edit),
    "Grep": Tool("pattern paths glob type output_mode head_limit multiline", _search),
    "Glob": Tool("pattern paths", _search),
    "Agent": Tool("prompt description agent_type name model mode", _spawn),
    "WebFetch": Tool("url", use_web),
    "WebSearch": Tool("query", use_web),
    **dict.fromkeys(_NOTHING_TO_WATCH.split(), Tool()),
}
