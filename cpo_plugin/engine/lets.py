"""The `let`s that look around the project: `first` and `which`."""

import glob
import os
import re
import shutil
from collections.abc import Callable
from typing import Any

from cpo_plugin.policy.operators import OPERATORS, listed
from cpo_plugin.policy.templates import fill_value
from cpo_plugin.policy.values import Subject
from cpo_plugin.system import files

_PROJECT_BINS = (".venv/bin", "venv/bin", "node_modules/.bin", "vendor/bin")


def first(
    choices: list[dict[str, Any]],
    subject: Subject,
    root: str,
    get: Callable[[str], Any],
    read: Callable[[str], str | None] = files.read_text,
    cwd: str = "",
) -> Any:
    """Of choices that name files, the one whose file is nearest wins, as in a monorepo.

    If `cwd` leads out of the project, none of the project's choices fits.
    """
    folders = _folders(subject, root)
    if cwd:
        start = os.path.realpath(os.path.join(folders[0], os.path.expanduser(cwd)))
        if cwd.startswith("$") or not files.within(start, root):
            return None
        folders = _up_to(root, start)
    found: list[tuple[int, Any]] = []
    for choice in choices:
        if "glob" in choice and not OPERATORS["glob"].check(choice["glob"])(
            subject.event.path, subject.call
        ):
            continue
        distances = (n for n, folder in enumerate(folders) if _has_file(folder, choice, root, read))
        distance = next(distances, None) if "file" in choice else len(folders)
        if distance is None or (value := fill_value(choice["value"], get)) in (None, "", []):
            continue
        found.append((distance, value))
        if distance in (0, len(folders)):
            break
    return min(found, key=lambda pair: pair[0])[1] if found else None


def which(argv: tuple[str, ...], subject: Subject, root: str) -> list[str]:
    name = os.path.expanduser(argv[0]) if argv else ""
    if "/" in name:
        program = shutil.which(os.path.join(root, name))
    else:
        own = [os.path.join(f, bin) for f in _folders(subject, root) for bin in _PROJECT_BINS]
        program = name and (shutil.which(name, path=os.pathsep.join(own)) or shutil.which(name))
    return [program, *argv[1:]] if program else []


def _folders(subject: Subject, root: str) -> list[str]:
    """From the event's path or the command's folder up to the project's root."""
    folder = subject.place if subject.event.path or subject.command else root
    return _up_to(root, folder)


def _up_to(root: str, folder: str) -> list[str]:
    folders = []
    while folder != root and files.within(folder, root):
        folders.append(folder)
        folder = os.path.dirname(folder)
    return [*folders, root]


def _has_file(
    folder: str, choice: dict[str, Any], root: str, read: Callable[[str], str | None]
) -> bool:
    for pattern in listed(choice["file"]):
        for name in glob.iglob(pattern, root_dir=folder):
            path = os.path.realpath(os.path.join(folder, name))
            if not files.within(path, root):
                continue
            if "matches" not in choice:
                return True
            text = read(path)
            if text is not None and re.search(choice["matches"], text):
                return True
    return False
