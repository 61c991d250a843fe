"""Claude Code's built-in tools, and what each does that a policy can watch.

A lab test fails if the host's own list has a tool, or a path or URL field, that is missing here.
The host adds tools, so another name is no error: agents/unknown_tool.py takes it. The modules for
rare tools are imported late, which spares most hooks glob, pathlib and urllib.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from cpo_plugin.agents.claude import writes
from cpo_plugin.agents.decoding import Json, path_in
from cpo_plugin.agents.grep_tool import grep_matches
from cpo_plugin.agents.unknown_tool import guess_actions
from cpo_plugin.events.agent import Coverage
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import file_text
from cpo_plugin.events.typed_actions import Action, Edit, Find, Read, Shell, Spawn, UseMcp, UseWeb
from cpo_plugin.shell.model import Dialect

_MCP_PREFIX = "mcp__"
SHELL_TOOLS: dict[str, Dialect] = {"Bash": "bash", "Monitor": "bash", "PowerShell": "powershell"}
# Each with the input field that names its file.
WRITE_TOOLS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}


class BuiltInTool(NamedTuple):
    """What CPO knows of one built-in tool."""

    # Says what a call of the named tool with this input does, besides its `reads` and shell text.
    actions: Callable[[Call, str, Json], Iterator[Action]] | None = None
    # Input fields that name local files whose content it shows or uploads.
    reads: tuple[str, ...] = ()
    # Whether it does more than its events say, so that allowing them doesn't allow the call.
    does_more: bool = False


def _plain_read(tool: str, path: object) -> Read:
    return Read(path_in({"file_path": path}, "file_path", tool))


def _read(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    yield Read(path_in(fields, "file_path", tool), fields.get("offset"), fields.get("limit"))


def _search(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    path = path_in(fields, "path", tool) if fields.get("path") else "."
    pattern = str(fields.get("pattern", ""))
    yield Find(path, pattern, fields.get("glob"))
    if tool == "Grep" and fields.get("output_mode") == "content":
        yield grep_matches(path, pattern, fields)


def _spawn(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    from cpo_plugin.agents.claude import spawns

    yield Spawn(
        type=str(fields.get("subagent_type") or spawns.DEFAULT_SUBAGENT),
        prompt=str(fields.get("prompt", "")),
        model=fields.get("model"),
        background=fields.get("run_in_background") is not False,
    )


def _fetch(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    yield UseWeb(fields.get("url"), fields.get("query"))


def _web_socket(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    socket = fields.get("ws")
    if isinstance(socket, dict):
        yield from _fetch(call, tool, socket)


def _artifact(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    if fields.get("out_dir"):
        folder = path_in(fields, "out_dir", tool)
        yield Edit(f"{folder}/{fields.get('asset_id', 'asset')}", may_create=True)


def _schedule(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    if fields.get("durable"):
        yield Edit(f"{call.session.project}/.claude/scheduled_tasks.json", may_create=True)


def _mcp_resources(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    reads_one = tool == "ReadMcpResourceTool"
    if fields.get("server"):
        name = "read_resource" if reads_one else "list_resources"
        yield UseMcp(str(fields["server"]), name, fields)
    uri = str(fields.get("uri", ""))
    if reads_one and uri.startswith("file:///"):
        from urllib.parse import unquote

        yield _plain_read(tool, unquote(uri.removeprefix("file://")))


def _workflow(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    from cpo_plugin.agents.claude import spawns

    script = fields.get("script")
    if fields.get("scriptPath"):
        script = file_text(call.resolve(fields["scriptPath"]))
    elif script is None:
        script = spawns.workflow_script(call, str(fields.get("name")))
    yield from spawns.in_workflow(script)


def _skill(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    from cpo_plugin.agents.claude import spawns

    yield from spawns.in_skill(call, str(fields.get("skill", "")), str(fields.get("args", "")))


def _remote_trigger(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    if fields.get("action") in ("create", "create_webhook_trigger", "update", "run"):
        yield Spawn(type="remote", prompt=str(fields.get("body", "")), background=True)


def _exit_worktree(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    # Without `discard_changes`, Claude Code itself refuses to lose files or commits.
    if fields.get("action") == "remove" and fields.get("discard_changes"):
        from cpo_plugin.agents.claude.worktree_exit import removal_commands

        text = removal_commands(call)
        if text:
            yield Shell(text)


def _write(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    yield writes.planned(tool, path_in(fields, WRITE_TOOLS[tool], tool), fields)


_MCP_RESOURCES = BuiltInTool(_mcp_resources, does_more=True)
_NOTHING_TO_WATCH = (
    # These talk to the user or to agents that already run.
    *("AskUserQuestion", "PushNotification", "ReadNotifications", "ReportFindings"),
    *("SendMessage", "ListAgents", "StructuredOutput"),
    # These put a proposal to the user, who decides.
    *("ProposeSkills", "ProposeGoal", "ShowOnboardingRolePicker", "OfferChromeSetup"),
    # These keep the session's own lists and modes. What they lead to is judged when it happens.
    *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop"),
    *("BashOutput", "KillShell", "EnterPlanMode", "ExitPlanMode", "ToolSearch", "RefreshMcpTools"),
    *("CronDelete", "CronList", "ScheduleWakeup"),
    # It adds a checkout or moves into one, and changes no file that exists.
    "EnterWorktree",
)

TOOLS: dict[str, BuiltInTool] = {
    "Bash": BuiltInTool(),
    "PowerShell": BuiltInTool(),
    "Monitor": BuiltInTool(_web_socket),
    "Read": BuiltInTool(_read),
    **dict.fromkeys(WRITE_TOOLS, BuiltInTool(_write)),
    "Glob": BuiltInTool(_search),
    "Grep": BuiltInTool(_search),
    "WebFetch": BuiltInTool(_fetch),
    "WebSearch": BuiltInTool(_fetch),
    "Agent": BuiltInTool(_spawn),
    "Task": BuiltInTool(_spawn),
    "Skill": BuiltInTool(_skill, does_more=True),
    "Workflow": BuiltInTool(_workflow, reads=("scriptPath",), does_more=True),
    "RemoteTrigger": BuiltInTool(_remote_trigger, does_more=True),
    "Artifact": BuiltInTool(_artifact, reads=("file_path", "file_paths"), does_more=True),
    "Projects": BuiltInTool(reads=("local_path",), does_more=True),
    "LSP": BuiltInTool(reads=("filePath",), does_more=True),
    "CronCreate": BuiltInTool(_schedule, does_more=True),
    "ExitWorktree": BuiltInTool(_exit_worktree, does_more=True),
    "ListMcpResourcesTool": _MCP_RESOURCES,
    "ReadMcpResourceTool": _MCP_RESOURCES,
    "ReadMcpResourceDirTool": _MCP_RESOURCES,
    **dict.fromkeys(_NOTHING_TO_WATCH, BuiltInTool()),
}

BUILT_IN_TOOLS = tuple(TOOLS)


def actions_of(call: Call, tool: str, fields: Json) -> Iterator[Action]:
    """Say what a call of any tool is about to do, if it has no shell text."""
    if tool.startswith(_MCP_PREFIX):
        server, _, name = tool.removeprefix(_MCP_PREFIX).partition("__")
        yield UseMcp(server, name, fields)
    elif _is_unknown(tool):
        yield from guess_actions(tool, fields)
    elif tool in TOOLS:
        for key in TOOLS[tool].reads:
            paths = fields.get(key) or []
            for path in paths if isinstance(paths, list) else [paths]:
                yield _plain_read(tool, path)
        actions = TOOLS[tool].actions
        if actions:
            yield from actions(call, tool, fields)


def _is_unknown(name: str) -> bool:
    """Whether CPO has no account of this tool. An example's made-up call has no name."""
    return bool(name) and name not in TOOLS and not name.startswith(_MCP_PREFIX)


def coverage(name: str) -> Coverage:
    """Say how well a tool's typed actions describe what it does."""
    if _is_unknown(name):
        return "guess"
    if name in TOOLS and TOOLS[name].does_more:
        return "part"
    return "whole"
