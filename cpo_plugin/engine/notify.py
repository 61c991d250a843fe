"""Desktop notifications. The text travels as one argument, never as script or markup."""

import contextlib
import os
from collections.abc import Callable

from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.process import Job
from cpo_plugin.system.text import mask_secrets, printable, shorten

MAX_LENGTH = 300
_APPLESCRIPT = (
    "on run argv",
    'display notification (item 1 of argv) with title "Claude Code"',
    "end run",
)
_NOTIFIERS = (
    ("osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), "--"),
    ("notify-send", "--app-name=Claude Code", "--"),
)


def one_line(text: str) -> str:
    return shorten(printable(" ".join(mask_secrets(text).split())), MAX_LENGTH)


def desktop(text: str, start: Callable[[Job], object]) -> bool:
    """False if this machine has no notifier."""
    import shutil

    for argv in _NOTIFIERS:
        if shutil.which(argv[0]):
            with contextlib.suppress(CpoError):
                start(Job((*argv, one_line(text)), os.sep, timeout=0, wait=False))
                return True
    return False
