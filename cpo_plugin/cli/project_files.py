"""The names in a project's tree, and what its own files say about how it is run."""

import contextlib
import json
import os
from typing import TypeVar

from cpo_plugin.events.fields import child
from cpo_plugin.paths.pure import as_folder, below, join, within
from cpo_plugin.paths.spelling import resolve_links
from cpo_plugin.paths.walk import Walk
from cpo_plugin.system import files
from cpo_plugin.system.dependency_folders import NEVER_LISTED
from cpo_plugin.system.errors import CpoError

T = TypeVar("T")

MAX_LISTED = 50_000
# The package manager that each lock file calls for.
NODE_MANAGERS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}


def listing(project: str) -> list[str]:
    """Return the project's files and folders, relative to its root. A folder ends in a slash.

    Ignored files are included, since rules are often about those. The walk stops once it has
    more than MAX_LISTED names.
    """
    names: list[str] = []
    for folder in Walk(project):
        folder.subfolders[:] = [name for name in folder.subfolders if name not in NEVER_LISTED]
        for path in folder.paths(folder.subfolders + folder.files):
            name = below(path, project)
            names.append(as_folder(name) if os.path.isdir(path) else name)
        if len(names) > MAX_LISTED:
            break
    return names


def own_text(project: str, name: str) -> str:
    """Read a file, unless it is a link to one that is not the project's to show."""
    path = resolve_links(join(project, name))
    if within(path, project):
        with contextlib.suppress(CpoError, OSError):
            return files.read_text(path) or ""
    return ""


def in_package_json(project: str, key: str, kind: type[T]) -> T:
    """Return a top-level value of the project's package.json, or an empty one of that kind."""
    with contextlib.suppress(ValueError, RecursionError):
        value = child(json.loads(own_text(project, "package.json")), key)
        if isinstance(value, kind):
            return value
    return kind()
