"""The names in a project's tree."""

import os

MAX_LISTED = 50_000
NOT_LISTED = (".git", ".venv", "node_modules")


def listing(project: str) -> list[str]:
    """From the root; a folder ends in a slash. Ignored files too, since rules are often about
    those. It stops once it has more than MAX_LISTED."""
    names: list[str] = []
    for folder, folders, files in os.walk(project):
        folders[:] = sorted(name for name in folders if name not in NOT_LISTED)
        prefix = f"{folder[len(project) :]}/".lstrip("/")
        names += [f"{prefix}{name}/" for name in folders] + [prefix + name for name in files]
        if len(names) > MAX_LISTED:
            break
    return names
