"""The shell lines by which an agent's hooks start CPO."""

import json
import os
import re
import shlex
import sys
from typing import Any, NamedTuple

from cpo_plugin.paths.pure import with_slashes
from cpo_plugin.system import places
from cpo_plugin.system.environment import PROCESS

TIMEOUT_SECONDS = 900
_LAUNCHER = "/hooks/launch.sh"
# To either shell, this does nothing.
_IGNORED = "echo --% >/dev/null"
NOT_ON_WINDOWS = (
    "These hooks guard nothing: on Windows, CPO runs only as a plugin of Claude Code."
    " Use that, or work in WSL."
)
# A line that Copilot shows. It runs hooks inside its sandbox, which may hide the launcher.
_OUT_OF_SIGHT = (
    '{"type":"progress","message":"CPO is off: the sandbox hides it, or it is gone.'
    ' Run cpo doctor."}'
)
# As in hooks/runtime.sh.
_RUNTIMES_PYTHON = r"/runtime/[0-9a-f]{12}/(bin/python|Scripts/python\.exe)\Z"
# `gemini hooks migrate` puts our commands under these, still with Claude Code's names in them.
_RENAMED_BY_GEMINI = ("BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent", "PreCompress")


class Launch(NamedTuple):
    """How a settings.json starts CPO. Without a python, the launcher keeps its own runtime."""

    root: str
    python: str | None

    @classmethod
    def of(cls, root: str, python: str | None) -> "Launch":
        """Leave out a runtime's own Python, whose folder changes with updates."""
        if python and re.search(_RUNTIMES_PYTHON, with_slashes(python)):
            return cls(root, None)
        return cls(root, python)

    @property
    def script(self) -> str:
        """The launcher's path."""
        return self.root + _LAUNCHER

    def argv(self, hook: str) -> list[str]:
        """Give the launcher's arguments for a hook."""
        if sys.platform == "win32":
            shell = [PROCESS.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive"]
            script = f"{self.root}/hooks/launch.ps1"
            return [*shell, "-ExecutionPolicy", "Bypass", "-File", script, hook]
        argv = ["/bin/sh", self.script, hook]
        if self.python:
            argv.append(self.python)
        return argv

    def missing_program(self) -> str | None:
        """Return the launcher or the Python, if it is no longer there."""
        for program in (self.script, self.python):
            if program and not os.path.exists(program):
                return program
        return None

    def command(self, hook: str) -> str:
        """Give the command to register for a hook."""
        check = f"if ! test -r {shlex.quote(self.script)}; then {_where_missing(hook)}; fi"
        return for_both_shells(f"{check}; exec {shlex.join(self.argv(hook))}", stand_aside(hook))


def own_launch() -> Launch:
    """Return how a hook starts this very CPO."""
    return Launch.of(places.PLUGIN_ROOT, sys.executable)


def launch_of(handler: Any, hook: str) -> Launch | None:
    """Read back what `Launch.command` wrote. None for anyone else's handler."""
    try:
        words = shlex.split(str(handler["command"]))
    except (ValueError, TypeError, KeyError):
        return None
    # Release 0.2.0 wrote no line for PowerShell, and 0.1.0 nothing at all before the `exec`.
    if words[:2] in (["echo", "--%"], ["test", "-r"]) and "exec" in words:
        words = words[words.index("exec") :]
    if words[:2] != ["exec", "/bin/sh"] or len(words) not in (4, 5):
        return None
    script, named_hook, *python = words[2:]
    is_for_hook = named_hook.rpartition(":")[2] == hook or hook in _RENAMED_BY_GEMINI
    if not is_for_hook or not script.endswith(_LAUNCHER):
        return None
    return Launch.of(script.removesuffix(_LAUNCHER), python[0] if python else None)


def plugin_command(hook: str) -> str:
    """Make the command by which another agent's plugin starts the launcher.

    It is no list of `args`, since a host too old for those would feed the payload to a bare shell.
    """
    return for_both_shells(start_plugin(hook), stand_aside(hook))


def start_plugin(hook: str) -> str:
    """Make the sh line that starts the plugin's launcher, or ends with 1 if that is gone.

    Dash would end with 2, which blocks a prompt or a stop.
    """
    launcher = '"${CLAUDE_PLUGIN_ROOT}/hooks/launch.sh"'
    return (
        f"if ! test -r {launcher}; then echo CPO was deleted >&2; exit 1; fi;"
        f" exec /bin/sh {launcher} {hook}"
    )


def for_both_shells(for_sh: str, for_powershell: str) -> str:
    """Make one command of two lines. On Windows, agents give it to PowerShell.

    PowerShell takes what follows `--%` for text, up to a `|`, an `&&` or the line's end, so
    `for_sh` may hold neither. To sh, `for_powershell` is in a comment. It must exit. The line for
    sh comes last, since Cursor appends the payload as a here-document.
    """
    return f"{_IGNORED} # | Out-Null; {for_powershell}\n{_IGNORED}; {for_sh}"


def stand_aside(hook: str) -> str:
    """Make the line for a hook that can't work on Windows. PowerShell and sh read it alike."""
    if hook == "copilot:UserPromptSubmit":
        answer = {"type": "progress", "message": NOT_ON_WINDOWS}
    elif hook.endswith("SessionStart") and not hook.startswith("copilot:"):
        answer = {"systemMessage": NOT_ON_WINDOWS}
    else:
        return "exit 0"
    return f"echo '{json.dumps(answer)}'; exit 0"


def _where_missing(hook: str) -> str:
    """Make the sh line for a missing launcher, in a file that a teammate without CPO may share.

    Copilot runs such files uninvited, and refuses a call on any status but 0. Under Git Bash,
    nobody could install the launcher.
    """
    missing = 'echo CPO was deleted >&2; test -n "$COPILOT_PROJECT_DIR"; exit'
    if hook == "copilot:UserPromptSubmit":
        missing = f"echo {shlex.quote(_OUT_OF_SIGHT)}; {missing}"
    return f'if test "$OS" = Windows_NT; then {stand_aside(hook)}; fi; {missing}'
