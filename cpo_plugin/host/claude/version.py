"""Which Claude Code is installed, and which hooks it knows."""

import os
import re
import subprocess

from cpo_plugin.host.claude.registration import OLDER_HOSTS

Version = tuple[int, ...]

# Before this, one unknown hook makes the host drop the whole file that names it.
_IGNORES_UNKNOWN_HOOKS = (2, 1, 270)


def installed() -> Version | None:
    """That of the running session, else of the `claude` on the PATH. None if it doesn't say."""
    try:
        argv = [os.environ.get("CLAUDE_CODE_EXECPATH") or "claude", "--version"]
        said = subprocess.check_output(
            argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=os.sep, timeout=20
        )
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"\d+\.\d+\.\d+", said)
    return _parse(found[0].decode()) if found else None


def knows(version: Version | None, hook: str) -> bool:
    """Whether it is safe to name this hook to that release."""
    if version is None or version >= _IGNORES_UNKNOWN_HOOKS:
        return True
    oldest = min(map(_parse, OLDER_HOSTS))
    return any(
        hook in hooks.split() and _parse(release) <= max(version, oldest)
        for release, hooks in OLDER_HOSTS.items()
    )


def spelled(version: Version) -> str:
    return ".".join(map(str, version))


def _parse(text: str) -> Version:
    return tuple(map(int, text.split(".")))
