"""Builds the hooks table, for the plugin's hooks.json and for a settings.json."""

from collections.abc import Callable

from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.launch import TIMEOUT_SECONDS, for_both_shells, start_plugin
from cpo_plugin.events.hook_names import BY_HOOK

# If these fail, the call they gate must not go ahead. A failed prompt hook must not trap the user.
_FAIL_CLOSED_GATES = ("permission", "permission-request")
# Up to 2.1.200 at least, one unknown hook makes Claude Code drop the whole of hooks.json. So
# plugin.json also names a file for each of these releases, with the hooks that it added. A host
# loads the files it can, and runs a command only once however many files list it.
OLDER_HOSTS = {
    "2.0.76": "SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse"
    " PostToolUseFailure SubagentStart SubagentStop Stop PreCompact Notification SessionEnd",
    "2.1.100": "Setup InstructionsLoaded PermissionDenied Elicitation ElicitationResult"
    " TaskCreated TaskCompleted StopFailure TeammateIdle PostCompact ConfigChange CwdChanged"
    " FileChanged",
    "2.1.200": "UserPromptExpansion PostToolBatch MessageDisplay",
}


def command_for_any_shell(hook: str) -> str:
    """Make the plugin's command, which sh reads or, on Windows without Git Bash, PowerShell.

    If PowerShell can't open the launcher, the status is 0.
    """
    for_powershell = f'& "${{CLAUDE_PLUGIN_ROOT}}/hooks/launch.ps1" {hook}'
    if hook == "SessionStart":
        notice = '{"systemMessage":"PowerShell could not run launch.ps1, so CPO guards nothing."}'
        for_powershell = f"try {{ {for_powershell} }} catch {{ '{notice}' }}"
    return for_both_shells(start_plugin(hook), f"{for_powershell}; exit $LASTEXITCODE")


def hooks_table(command: Callable[[str], str] = command_for_any_shell) -> Json:
    """Build the value of "hooks". `command` gives the shell line for a hook's name."""
    table = {}
    for hook, kind in BY_HOOK.items():
        if kind.unregistered or kind.in_module:
            continue
        handler = {"type": "command", "command": command(hook), "timeout": TIMEOUT_SECONDS}
        if kind.gate in _FAIL_CLOSED_GATES:
            handler["onFailure"] = "block"
        table[hook] = [{"hooks": [handler]}]
    return table
