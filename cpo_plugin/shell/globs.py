"""Wildcards against the disk, within a budget."""

import errno
import os
import re

from cpo_plugin.shell import limits
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.patterns import is_wild, matches, unescape
from cpo_plugin.shell.scope import Analysis, Scope
from cpo_plugin.shell.unknowns import known
from cpo_plugin.system.spelling import real_path

_ZSH_QUALIFIER = r"(?<!\\)\(((?:#q|[./@NDoO^*-]|[amcL][Mwhmsk]?[+-]?\d)[\w./@^*\[\],+-]*)\)$"
_ZSH_ALTERNATIVES = r"(?<![\\?*+@!])(?=\([^()]*\|[^()]*\))"


class TooMany(Exception):
    """A folder could not be listed in full."""


def list_folder(analysis: Analysis, folder: str) -> list[os.DirEntry[str]]:
    entries = []
    try:
        with os.scandir(folder) as found:
            for entry in found:
                entries.append(entry)
                analysis.entries_left -= 1
                if analysis.entries_left < 0 or len(entries) > limits.MAX_ENTRIES:
                    raise TooMany
    except (FileNotFoundError, NotADirectoryError, PermissionError, ValueError):
        pass  # the command will find nothing there either
    except OSError as error:
        if error.errno not in (errno.ENAMETOOLONG, errno.ELOOP):
            raise TooMany from error
    analysis.entries_left -= 10  # opening a folder costs as much as that many names
    return sorted(entries, key=lambda entry: entry.name)


def expand_glob(scope: Scope, pattern: str) -> list[str]:
    """The matching names. With none, the pattern stays as it is, as in bash."""
    hidden = scope.dotglob
    if pattern.endswith(")") and (qualifier := re.search(_ZSH_QUALIFIER, pattern)):
        pattern, hidden = pattern[: qualifier.start()], hidden or "D" in qualifier[1]
    if scope.remote or not known(scope.absolute(pattern)):
        return [unescape(pattern)]
    parts = re.sub(_ZSH_ALTERNATIVES, "@", pattern).replace("***/", "**/").split("/")
    fixed = next((n for n, part in enumerate(parts) if is_wild(part)), len(parts) - 1)
    parts[fixed:-1] = filter(None, parts[fixed:-1])  # past a wildcard, bash makes `//` one slash
    start = unescape("".join(part + "/" for part in parts[:fixed]))
    try:
        names = _search(scope, start, parts[fixed:], hidden)
    except TooMany:
        scope.analysis.mark_incomplete()
        root, tail = real_path(scope.absolute(start)), "/".join(parts[fixed:])
        wanted = tail.rstrip("/").replace("**/", "*")

        def test(path: str) -> bool:
            inner = path[len(root) :].lstrip("/")
            return matches(wanted, inner) or matches(wanted + "/*", inner)

        reach = Reach(hidden=hidden or parts[-1].startswith("."), test=test)
        names = [scope.analysis.selection(start or ".", tail, reach)]
    if names and parts[fixed:] == ["*"]:
        scope.analysis.star_matches[scope.absolute(start)] = set(map(scope.absolute, names))
    return names or [unescape(pattern)]


def _search(scope: Scope, start: str, parts: list[str], hidden: bool) -> list[str]:
    names = [start]
    for number, part in enumerate(parts, 1):
        last = number == len(parts)
        if part == "**" and not last:
            for name in names:  # grows as it goes
                names += [
                    f"{name}{entry.name}/"
                    for entry in list_folder(scope.analysis, scope.absolute(name))
                    if entry.is_dir(follow_symlinks=False) and (hidden or entry.name[0] != ".")
                ]
            continue
        if is_wild(part):
            dots = hidden or part.startswith((".", "\\."))
            names = [
                name + entry
                for name in names
                for entry in _names_in(scope, name)
                if (dots or entry[0] != ".") and matches(part, entry)
            ]
        else:
            names = [name + unescape(part) for name in names]
            names = [name for name in names if scope.analysis.disk.exists(scope.absolute(name))]
        if len(names) > limits.MAX_NAMES:
            raise TooMany
        if not last:
            names = [name + "/" for name in names if os.path.isdir(scope.absolute(name))]
    return sorted(names)


def _names_in(scope: Scope, name: str) -> set[str]:
    folder, disk = os.path.normpath(scope.absolute(name)), scope.analysis.disk
    names = {entry.name for entry in list_folder(scope.analysis, folder)}
    return names | {os.path.basename(path) for path in disk.made if os.path.dirname(path) == folder}
