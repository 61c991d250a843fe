"""The names of Claude Code's built-in tools. It adds to them, so no other name is an error."""

BUILT_IN_TOOLS = (
    *("Bash", "PowerShell", "Monitor", "BashOutput", "KillShell"),
    *("Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep", "LSP"),
    *("WebFetch", "WebSearch", "ListMcpResourcesTool", "ReadMcpResourceTool", "ToolSearch"),
    *("Agent", "Task", "Skill", "SendMessage", "AskUserQuestion", "TodoWrite"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop"),
    *("EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree"),
    *("CronCreate", "CronDelete", "CronList"),
)
