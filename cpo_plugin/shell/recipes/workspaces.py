"""The packages of a JavaScript workspace, and which of them a command's filters may pick."""

import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from cpo_plugin.paths.pure import join, normalize
from cpo_plugin.paths.walk import Walk
from cpo_plugin.shell.globs import expand_glob
from cpo_plugin.shell.patterns import escape, matches
from cpo_plugin.shell.recipes.following import find_upward, read
from cpo_plugin.shell.run import Run

_MAX_PACKAGES = 300
_MAX_SEARCHED_FOLDERS = 2_000
# A name or a folder. Any other filter picks by dependencies or by git's history.
_PLAIN_FILTER = r"(?!.*\.\.\.)[\w@*./ -]+"


class Package(Struct, frozen=True):
    """A folder, and its package.json."""

    folder: str
    manifest: dict[str, Any]

    @property
    def scripts(self) -> dict[str, str]:
        """Its scripts, by name."""
        scripts = self.manifest.get("scripts")
        if not isinstance(scripts, dict):
            return {}
        return {name: text for name, text in scripts.items() if isinstance(text, str)}


def nearest_package(run: Run, folder: str) -> Package | None:
    """Return the package that holds a folder."""
    path = find_upward(run, folder, ["package.json"])
    return None if path is None else _package_at(run, os.path.dirname(path))


def workspace(run: Run, folder: str) -> list[Package]:
    """List the root of the workspace that holds a folder, and then its members."""
    start = folder
    while path := find_upward(run, folder, ["package.json", "pnpm-workspace.yaml"]):
        root = _package_at(run, os.path.dirname(path))
        patterns = _member_patterns(run, root)
        if patterns:
            folders = sorted(set(islice(_member_folders(run, root, patterns), _MAX_PACKAGES)))
            run.analysis.cuts_recipes(len(folders) == _MAX_PACKAGES)
            return [root, *(_package_at(run, each) for each in folders if each != root.folder)]
        folder = os.path.dirname(root.folder)
        if folder == root.folder:
            break
    alone = nearest_package(run, start)
    return [alone] if alone else []


def picked(packages: list[Package], filters: list[str], folder: str) -> list[Package]:
    """List the packages that these filters may pick. One with a `!` leaves some out."""
    wanted = [each for each in filters if not each.startswith("!")]
    unwanted = [each[1:] for each in filters if each.startswith("!")]
    found = []
    for package in packages:
        if any(_fits(package, each, folder) for each in unwanted):
            continue
        if not wanted or any(_fits(package, each, folder) is not False for each in wanted):
            found.append(package)
    return found


def _fits(package: Package, selector: str, folder: str) -> bool | None:
    """Whether a filter names a package, with or without its scope, or a folder that holds it."""
    if not re.fullmatch(_PLAIN_FILTER, selector):
        return None
    name = str(package.manifest.get("name"))
    names = (name, name.rpartition("/")[2], os.path.basename(package.folder))
    if any(matches(selector, each) for each in names):
        return True
    path = normalize(join(escape(folder), selector))
    return matches(path, package.folder) or matches(f"{path}/*", package.folder)


def _member_patterns(run: Run, root: Package) -> list[str]:
    patterns = root.manifest.get("workspaces")
    if isinstance(patterns, dict):
        patterns = patterns.get("packages")
    if not isinstance(patterns, list):
        patterns = []
    settings = re.sub(r"#.*", "", read(run, f"{root.folder}/pnpm-workspace.yaml") or "")
    for listed in re.findall(r"(?m)^packages:(.*(?:\n(?![A-Za-z]).*)*)", settings):
        patterns = patterns + re.findall(r"""[^\s'",\[\]-][^\s'",\[\]]*""", listed)
    return [pattern for pattern in patterns if isinstance(pattern, str) and "\0" not in pattern]


def _member_folders(run: Run, root: Package, patterns: list[str]) -> Iterator[str]:
    for pattern in patterns:
        start, is_deep, _ = pattern.partition("**")
        folders = expand_glob(run.scope, normalize(join(escape(root.folder), start)))
        if is_deep:
            walk = Walk(*folders, skip=_holds_no_member, max_folders=_MAX_SEARCHED_FOLDERS)
            folders = [folder.path for folder in walk]
            run.analysis.cuts_recipes(walk.is_cut_off)
        yield from (each for each in folders if os.path.isfile(f"{each}/package.json"))


def _holds_no_member(folder: str) -> bool:
    name = os.path.basename(folder)
    return name == "node_modules" or name.startswith(".")


def _package_at(run: Run, folder: str) -> Package:
    return Package(folder, read_object(run, f"{folder}/package.json"))


def read_object(run: Run, path: str) -> dict[str, Any]:
    """Read a file that holds a JSON object. Empty if it holds none."""
    try:
        content = json.loads(read(run, path) or "")
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
