"""Claude Code's built-in tools, and what each does that a policy can watch.

A lab test fails if the host's own list has a tool, or a path or URL field, that is missing here.
The host adds tools, so another name is no error: agents/unknown_tool.py takes it. The modules for
rare tools are imported late, which spares most hooks glob, pathlib and urllib.
"""

from collections.abc import Iterator

from cpo_plugin.agents.claude import writes
from cpo_plugin.agents.decoding import Json, checked_path, path_in
from cpo_plugin.agents.tools import Tool, grep_matches, use_web
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import file_text
from cpo_plugin.events.typed_actions import Action, Edit, Find, Read, Shell, Spawn, UseMcp
from cpo_plugin.shell.model import Dialect

SHELL_TOOLS: dict[str, Dialect] = {"Bash": "bash", "Monitor": "bash", "PowerShell": "powershell"}
# Each with the input field that names its file.
WRITE_TOOLS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}


def _read(call: Call, fields: Json) -> Iterator[Action]:
    yield Read(path_in(fields, "file_path"), fields.get("offset"), fields.get("limit"))


def _search(call: Call, fields: Json) -> Iterator[Action]:
    path = path_in(fields, "path") if fields.get("path") else "."
    pattern = str(fields.get("pattern", ""))
    yield Find(path, pattern, fields.get("glob"))
    if call.tool_use.tool_name == "Grep" and fields.get("output_mode") == "content":
        yield grep_matches(path, pattern, fields)


def _spawn(call: Call, fields: Json) -> Iterator[Action]:
    from cpo_plugin.agents.claude import spawns

    yield Spawn(
        type=str(fields.get("subagent_type") or spawns.DEFAULT_SUBAGENT),
        prompt=str(fields.get("prompt", "")),
        model=fields.get("model"),
        background=fields.get("run_in_background") is not False,
    )


def _web_socket(call: Call, fields: Json) -> Iterator[Action]:
    socket = fields.get("ws")
    if isinstance(socket, dict):
        yield from use_web(call, socket)


def _artifact(call: Call, fields: Json) -> Iterator[Action]:
    if fields.get("out_dir"):
        folder = path_in(fields, "out_dir")
        yield Edit(f"{folder}/{fields.get('asset_id', 'asset')}", may_create=True)


def _schedule(call: Call, fields: Json) -> Iterator[Action]:
    if fields.get("durable"):
        yield Edit(f"{call.session.project}/.claude/scheduled_tasks.json", may_create=True)


def _mcp_resources(call: Call, fields: Json) -> Iterator[Action]:
    reads_one = call.tool_use.tool_name == "ReadMcpResourceTool"
    if fields.get("server"):
        name = "read_resource" if reads_one else "list_resources"
        yield UseMcp(str(fields["server"]), name, fields)
    uri = str(fields.get("uri", ""))
    if reads_one and uri.startswith("file:///"):
        from urllib.parse import unquote

        yield Read(checked_path(unquote(uri.removeprefix("file://")), "uri"))


def _workflow(call: Call, fields: Json) -> Iterator[Action]:
    from cpo_plugin.agents.claude import spawns

    script = fields.get("script")
    if fields.get("scriptPath"):
        script = file_text(call.resolve(fields["scriptPath"]))
    elif script is None:
        script = spawns.workflow_script(call, str(fields.get("name")))
    yield from spawns.in_workflow(script)


def _skill(call: Call, fields: Json) -> Iterator[Action]:
    from cpo_plugin.agents.claude import spawns

    yield from spawns.in_skill(call, str(fields.get("skill", "")), str(fields.get("args", "")))


def _remote_trigger(call: Call, fields: Json) -> Iterator[Action]:
    if fields.get("action") in ("create", "create_webhook_trigger", "update", "run"):
        yield Spawn(type="remote", prompt=str(fields.get("body", "")), background=True)


def _exit_worktree(call: Call, fields: Json) -> Iterator[Action]:
    # Without `discard_changes`, Claude Code itself refuses to lose files or commits.
    if fields.get("action") == "remove" and fields.get("discard_changes"):
        from cpo_plugin.agents.claude.worktree_exit import removal_commands

        text = removal_commands(call)
        if text:
            yield Shell(text)


def _write(call: Call, fields: Json) -> Iterator[Action]:
    tool = call.tool_use.tool_name
    yield writes.planned(tool, path_in(fields, WRITE_TOOLS[tool]), fields)


_MCP_RESOURCES = Tool(actions=_mcp_resources, does_more=True)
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

TOOLS: dict[str, Tool] = {
    "Bash": Tool(),
    "PowerShell": Tool(),
    "Monitor": Tool(actions=_web_socket),
    "Read": Tool(actions=_read),
    **dict.fromkeys(WRITE_TOOLS, Tool(actions=_write)),
    "Glob": Tool(actions=_search),
    "Grep": Tool(actions=_search),
    "WebFetch": Tool(actions=use_web),
    "WebSearch": Tool(actions=use_web),
    "Agent": Tool(actions=_spawn),
    "Task": Tool(actions=_spawn),
    "Skill": Tool(actions=_skill, does_more=True),
    "Workflow": Tool(actions=_workflow, reads=("scriptPath",), does_more=True),
    "RemoteTrigger": Tool(actions=_remote_trigger, does_more=True),
    "Artifact": Tool(actions=_artifact, reads=("file_path", "file_paths"), does_more=True),
    "Projects": Tool(reads=("local_path",), does_more=True),
    "LSP": Tool(reads=("filePath",), does_more=True),
    "CronCreate": Tool(actions=_schedule, does_more=True),
    "ExitWorktree": Tool(actions=_exit_worktree, does_more=True),
    "ListMcpResourcesTool": _MCP_RESOURCES,
    "ReadMcpResourceTool": _MCP_RESOURCES,
    "ReadMcpResourceDirTool": _MCP_RESOURCES,
    **dict.fromkeys(_NOTHING_TO_WATCH, Tool()),
}

BUILT_IN_TOOLS = tuple(TOOLS)
