"""Spells numbers and paths for a message."""

import os

from cpo_plugin.paths.pure import is_root, relative, with_slashes, within
from cpo_plugin.system.environment import PROCESS


def count(number: int, noun: str) -> str:
    """Return a number with its noun: "1 policy", "1,200 policies"."""
    if number == 1:
        return f"1 {noun}"
    if noun.endswith("cy"):
        return f"{number:,} {noun[:-1]}ies"
    return f"{number:,} {noun}s"


def short_path(path: str) -> str:
    """Return a path for display: from the working folder if it lies there, else from home."""
    here = with_slashes(os.getcwd())
    home = PROCESS.home
    if within(path, here) and here not in (path, home) and not is_root(here):
        return relative(path, here)
    if within(path, home) and not is_root(home):
        return "~" + path[len(home) :]
    return path
