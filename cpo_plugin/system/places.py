"""Where CPO's files are, for the environment of the current call."""

import os
import sys

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_IN_WHEEL = os.path.join(_PACKAGE, "_plugin")

PLUGIN_ROOT = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else os.path.dirname(_PACKAGE)
SYSTEM_MANAGED_DIR = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


def home() -> str:
    return os.path.expanduser("~")


def config_dir() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home(), ".claude")


def managed_dir() -> str:
    """Claude Code's managed-settings folder. No variable can hide an administrator's files."""
    named = os.environ.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH")
    own = (os.path.join(SYSTEM_MANAGED_DIR, name) for name in ("cpo.toml", "policies"))
    return named if named and not any(map(os.path.exists, own)) else SYSTEM_MANAGED_DIR


def store(*names: str) -> str:
    """What must outlive an update or a reinstall: trust, state and the audit log."""
    return os.path.join(config_dir(), "cpo", *names)


def data(*names: str) -> str:
    """What can be rebuilt: the runtime, caches and the worker's pipes."""
    return os.path.join(os.environ.get("CLAUDE_PLUGIN_DATA") or store(), *names)


def find_project(cwd: str) -> str:
    """The project that Claude Code names, else the nearest folder that looks like one."""
    if named := os.environ.get("CLAUDE_PROJECT_DIR"):
        return os.path.realpath(named)
    folders = [os.path.realpath(cwd)]
    while (parent := os.path.dirname(folders[-1])) not in (folders[-1], os.path.realpath(home())):
        folders.append(parent)
    for markers in ((".claude/policies", ".claude/cpo.toml"), (".git",), (".claude",)):
        for folder in folders:
            if any(os.path.exists(os.path.join(folder, marker)) for marker in markers):
                return folder
    return folders[0]


def file_name(identifier: str) -> str:
    """An id from a payload, made safe to name a file with."""
    return (
        "".join(c if c.isalnum() or c == "-" else f"_{ord(c):x}" for c in identifier)[:200] or "_"
    )
