"""The hooks table, for the plugin's hooks.json and for a settings.json."""

from collections.abc import Callable
from typing import Any

from cpo_plugin.events import KINDS

TIMEOUT_SECONDS = 900
# If these fail, the call they gate must not go ahead. A failed prompt hook must not trap the user.
_FAIL_CLOSED = ("permission", "permission-request")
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


def plugin_command(hook: str) -> str:
    """A shell line, not `args`: a host too old for those would feed the payload to a bare shell."""
    launcher = '"${CLAUDE_PLUGIN_ROOT}/hooks/launch.sh"'
    return while_present(launcher, f"exec /bin/sh {launcher} {hook}")


def while_present(quoted_launcher: str, command: str) -> str:
    """`command`, made to end with 1 if the launcher has been deleted.

    Dash would end with 2, which blocks a prompt or a stop.
    """
    return f"test -r {quoted_launcher} || {{ echo CPO was deleted >&2; exit 1; }}; {command}"


def hooks_table(command: Callable[[str], str] = plugin_command) -> dict[str, Any]:
    table = {}
    for kind in KINDS.values():
        if kind.hook and not (kind.unregistered or kind.in_module):
            handler = {"type": "command", "command": command(kind.hook), "timeout": TIMEOUT_SECONDS}
            closed = {"onFailure": "block"} if kind.gate in _FAIL_CLOSED else {}
            table[kind.hook] = [{"hooks": [handler | closed]}]
    return table
