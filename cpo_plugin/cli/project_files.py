"""The names in a project's tree."""

import os

MAX_LISTED = 50_000
NOT_LISTED = (".git", ".venv", "node_modules")


def listing(project: str) -> list[str]:
    """Return the project's files and folders, relative to its root. A folder ends in a slash.

    Ignored files are included, since rules are often about those. The walk stops once it has
    more than MAX_LISTED names.
    """
    names: list[str] = []
    for parent, folders, files in os.walk(project):
        folders[:] = sorted(name for name in folders if name not in NOT_LISTED)
        prefix = f"{parent.removeprefix(project)}/".lstrip("/")
        names += [f"{prefix}{name}/" for name in folders]
        names += [f"{prefix}{name}" for name in files]
        if len(names) > MAX_LISTED:
            break
    return names
