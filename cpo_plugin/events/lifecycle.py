"""The lifecycle events, one for each hook, in the order in which a session meets them.

A class's docstring is the event's entry in the reference. The hook's name is Claude Code's, which
the reference gives, hook scripts expect and most agents have copied. An adapter may have another.
"""

from __future__ import annotations

from typing import Annotated, Any

from cpo_plugin.events.model import Data, lifecycle, usually

STEERS = "deny message steer"


@lifecycle("session.setup", "Setup", "none")
class SessionSetup(Data):
    """Claude Code was started with --init or --maintenance. To steer, use `session.start`."""

    trigger: Annotated[str, usually("init", "maintenance")] = ""


@lifecycle("session.start", "SessionStart", "context", STEERS)
class SessionStart(Data):
    """A session starts, resumes, or goes on after /clear or a compaction."""

    source: Annotated[str, usually("startup", "resume", "clear", "compact", "fork")] = ""
    session_title: str | None = None
    seconds_since_last_response: float | None = None
    context_tokens: float | None = None
    prompt_cache_likely_expired: bool | None = None
    estimated_cache_write_usd: float | None = None


@lifecycle("context.instructions", "InstructionsLoaded", "none", path_field="file_path")
class ContextInstructions(Data):
    """A CLAUDE.md or a rules file was loaded."""

    file_path: str = ""
    memory_type: Annotated[str, usually("User", "Project", "Local", "Managed")] = ""
    load_reason: str = ""
    globs: list[str] | None = None
    trigger_file_path: str | None = None
    parent_file_path: str | None = None


@lifecycle("turn.prompt", "UserPromptSubmit", "decision", STEERS)
class TurnPrompt(Data):
    """A prompt is about to reach Claude. `typed` is false if no person sent it."""

    prompt: str = ""
    source: str | None = None

    @property
    def typed(self) -> bool:
        return self.source in (None, "user", "sdk") and "<task-notification>" not in self.prompt


@lifecycle("turn.expand", "UserPromptExpansion", "decision", STEERS)
class TurnExpand(Data):
    """A slash command or an MCP prompt is about to be expanded."""

    expansion_type: Annotated[str, usually("slash_command", "mcp_prompt")] = ""
    command_name: str = ""
    command_args: str = ""
    command_source: str | None = None
    prompt: str = ""


class ToolUse(Data):
    """The fields of every event about one tool call. Only an adapter knows what they mean."""

    tool_name: str
    tool_input: dict[str, Any]
    tool_use_id: str = ""
    mcp_server: dict[str, Any] | None = None


@lifecycle(
    "tool.call", "PreToolUse", "permission", f"{STEERS} ask allow rewrite", has_commands=True
)
class ToolCall(ToolUse):
    """A tool is about to run. `toolInput` keeps the tool's own field names."""


@lifecycle(
    "skill.shell", "PreSkillShellCommand", "permission", "deny ask message", has_commands=True
)
class SkillShell(ToolUse):
    """A shell command written inside a skill is about to run. A skill can't wait for an answer, so
    `ask` refuses."""

    command_name: str = ""
    command_source: str | None = None
    invoked_by: Annotated[str, usually("user", "claude", "other")] = ""


@lifecycle(
    "tool.permission",
    "PermissionRequest",
    "permission-request",
    "deny allow message",
    has_commands=True,
)
class ToolPermission(ToolUse):
    """The user is about to be asked for permission."""

    permission_suggestions: list[Any] | None = None


@lifecycle("tool.denied", "PermissionDenied", "none", has_commands=True)
class ToolDenied(ToolUse):
    """Auto mode denied a tool call."""

    reason: str = ""


@lifecycle("mcp.elicit", "Elicitation", "elicitation")
class McpElicit(Data):
    """An MCP server asks the user for input."""

    mcp_server_name: str = ""
    message: str = ""
    mode: Annotated[str, usually("form", "url")] | None = None
    url: str | None = None
    elicitation_id: str | None = None
    requested_schema: dict[str, Any] | None = None


@lifecycle("mcp.answer", "ElicitationResult", "elicitation")
class McpAnswer(Data):
    """The user's reply is about to go to an MCP server."""

    mcp_server_name: str = ""
    action: Annotated[str, usually("accept", "decline", "cancel")] = ""
    mode: Annotated[str, usually("form", "url")] | None = None
    elicitation_id: str | None = None
    content: dict[str, Any] | None = None


@lifecycle("tool.result", "PostToolUse", "decision", f"{STEERS} redact", has_commands=True)
class ToolResult(ToolUse):
    """A tool has succeeded. A refusal is feedback: Claude still sees the result."""

    tool_response: Any = None
    duration_ms: float | None = None


@lifecycle("tool.error", "PostToolUseFailure", "decision", f"{STEERS} redact", has_commands=True)
class ToolError(ToolUse):
    """A tool has failed, or a command has exited with a status other than 0."""

    error: str = ""
    is_interrupt: bool = False
    duration_ms: float | None = None


@lifecycle("tool.batch", "PostToolBatch", "decision", STEERS)
class ToolBatch(Data):
    """All the tool calls of one model response have ended. A refusal ends the turn."""

    tool_calls: list[Any] = []


@lifecycle("agent.start", "SubagentStart", "context", STEERS)
class AgentStart(Data):
    """A subagent has started. To prevent that, refuse `agent.spawn`."""

    agent_id: str = ""
    agent_type: str = ""


class Stopping(Data):
    """The fields of an agent's or a subagent's wish to stop."""

    stop_hook_active: bool = False
    last_assistant_message: str | None = None
    background_tasks: list[Any] | None = None
    session_crons: list[Any] | None = None


@lifecycle("agent.stop", "SubagentStop", "decision", STEERS, keeps_working=True)
class AgentStop(Stopping):
    """A subagent wants to stop. The agent that compacts the context raises no policy."""

    agent_id: str = ""
    agent_type: str | None = None
    agent_transcript_path: str = ""


class Task(Data):
    """The fields of an event about the task list."""

    task_id: str = ""
    task_subject: str = ""
    task_description: str | None = None
    teammate_name: str | None = None
    team_name: str | None = None


@lifecycle("task.create", "TaskCreated", "decision")
class TaskCreate(Task):
    """A task is being added to the task list."""


@lifecycle("task.complete", "TaskCompleted", "exit", STEERS, keeps_working=True)
class TaskComplete(Task):
    """A task is being marked as done."""


@lifecycle("turn.display", "MessageDisplay", "none")
class TurnDisplay(Data):
    """A line of Claude's answer is being shown."""

    turn_id: str = ""
    message_id: str = ""
    index: int = 0
    final: bool = False
    delta: str = ""


@lifecycle("turn.end", "Stop", "decision", STEERS, keeps_working=True)
class TurnEnd(Stopping):
    """Claude wants to stop."""


@lifecycle("turn.fail", "StopFailure", "none")
class TurnFail(Data):
    """The turn ended in an API error."""

    error: str = ""
    error_details: str | None = None
    last_assistant_message: str | None = None


@lifecycle("turn.interrupt", "Interrupt", "none")
class TurnInterrupt(Data):
    """The turn was interrupted."""

    source: Annotated[str, usually("user", "session", "system")] = ""
    reason: Annotated[str, usually("stop", "permission_denied", "rewind", "other")] = ""
    via: str | None = None


@lifecycle("agent.idle", "TeammateIdle", "exit", STEERS, keeps_working=True)
class AgentIdle(Data):
    """A teammate is about to go idle."""

    teammate_name: str = ""
    team_name: str = ""


@lifecycle("context.compact", "PreCompact", "decision", "deny steer")
class ContextCompact(Data):
    """The context is about to be compacted. A `steer` instructs the summary."""

    trigger: Annotated[str, usually("manual", "auto")] = ""
    custom_instructions: str | None = None


@lifecycle("context.compacted", "PostCompact", "none")
class ContextCompacted(Data):
    """The context was compacted. To tell Claude something then, use `session.start`."""

    trigger: Annotated[str, usually("manual", "auto")] = ""
    compact_summary: str = ""


@lifecycle("session.notify", "Notification", "none")
class SessionNotify(Data):
    """Claude Code notifies the user, as when it waits for input."""

    notification_type: str = ""
    message: str = ""
    title: str | None = None


class ModelChange(Data):
    """The fields of a change of model, before and after it."""

    from_model: str | None = None
    to_model: str = ""
    requested_model: str | None = None
    source: str = ""
    context_tokens: float | None = None
    prompt_cache_warm: bool | None = None
    cache_ttl: str | None = None
    estimated_cache_write_usd: float | None = None
    pricing: str | None = None


@lifecycle("model.switch", "PreModelSwitch", "model", "deny ask message")
class ModelSwitch(ModelChange):
    """The model is about to change."""


@lifecycle("model.switched", "PostModelSwitch", "context", STEERS)
class ModelSwitched(ModelChange):
    """The model has changed."""


@lifecycle("workspace.config", "ConfigChange", "decision", path_field="file_path")
class WorkspaceConfig(Data):
    """A settings file has changed. A refusal keeps the change out of this session."""

    source: Annotated[
        str,
        usually("user_settings", "project_settings", "local_settings", "policy_settings", "skills"),
    ] = ""
    file_path: str | None = None


@lifecycle("workspace.cwd", "CwdChanged", "none", path_field="new_cwd")
class WorkspaceCwd(Data):
    """The working directory has changed. Raised only if a settings file has this hook too."""

    old_cwd: str = ""
    new_cwd: str = ""


@lifecycle("workspace.directory", "DirectoryAdded", "none", path_field="directory")
class WorkspaceDirectory(Data):
    """A directory was added to the session."""

    directory: str = ""
    source: str = ""


@lifecycle("workspace.file", "FileChanged", "none", path_field="file_path")
class WorkspaceFile(Data):
    """A file named by the policy's `paths` has changed, whoever changed it."""

    file_path: str = ""
    event: Annotated[str, usually("change", "add", "unlink")] = ""


@lifecycle(
    "workspace.worktree.create",
    "WorktreeCreate",
    "none",
    unregistered="its hook would take the making of worktrees over from git",
)
class WorktreeCreate(Data):
    """A worktree is to be made."""

    name: str = ""


@lifecycle(
    "workspace.worktree.remove",
    "WorktreeRemove",
    "exit",
    path_field="worktree_path",
    unregistered="its hook would change how Claude Code removes worktrees",
)
class WorktreeRemove(Data):
    """A worktree is to be removed."""

    worktree_path: str = ""


@lifecycle("session.end", "SessionEnd", "none")
class SessionEnd(Data):
    """The session ends. Claude Code allows its hooks 1.5 seconds."""

    reason: Annotated[str, usually("clear", "resume", "logout", "prompt_input_exit", "other")] = ""
