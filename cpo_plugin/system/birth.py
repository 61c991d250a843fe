"""Finds out when a file was made."""

import os
import subprocess


def born_at(path: str) -> float:
    """Return the earliest time at which a file is known to have been there."""
    facts = os.lstat(path)
    birth = getattr(facts, "st_birthtime", None)
    if birth is None:
        # Linux has it too, but Python can't ask. `stat` gives 0 where it is not recorded.
        try:
            answer = subprocess.run(
                ["stat", "-c", "%.9W", "--", path], capture_output=True, timeout=2
            )
            birth = float(answer.stdout.replace(b",", b"."))
        except (OSError, ValueError, subprocess.TimeoutExpired):
            birth = 0
    return min(birth or facts.st_mtime, facts.st_mtime)
