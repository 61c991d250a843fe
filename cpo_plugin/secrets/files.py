"""Tells files of secrets by their names, and finds them in and around a project."""

import os
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from cpo_plugin.paths import gitignore, wildcards
from cpo_plugin.paths.braces import expand_braces
from cpo_plugin.paths.pure import (
    below,
    from_root,
    is_absolute,
    join,
    normalize,
    root_of,
    with_slashes,
    within,
)
from cpo_plugin.paths.walk import Walk
from cpo_plugin.secrets.names import may_name_secret
from cpo_plugin.system import places
from cpo_plugin.system.clock import is_before
from cpo_plugin.system.dependency_folders import NEVER_SEARCHED, REBUILDABLE

MAX_FOLDERS = 1000
_MAX_ENTRIES_IN_A_FOLDER = 5000
_SKIPPED_FOLDERS = NEVER_SEARCHED | REBUILDABLE
# A virtual environment may be called .env.
_NOBODYS_SECRET = r"/(?:node_modules|site-packages|\.env)/|/\.ssh/(?:config|authorized_keys)"
_FIXTURE = (
    r"(?i)(?:^|/)_*(?:tests?|testing|test[-_]?data|specs?|e2e|fixtures?|mocks?|snapshots?|cassettes"
    r"|examples?|samples?|demos?)_*/|(?:^|[/._-])(?:tests?|spec|ci)(?:[._-][^/]*)?$"
)
# Too wide to refuse a read on, but right for keeping a file from an untrusted policy.
_PRIVATE_NAME = (
    r"(?i)secret|credential|passw|token|private|auth|kubeconfig|(?:^|/)id_"
    r"|(?:^|[/._-])(?:env|keys?|local|creds?|pem|p8|p12|pfx|ppk|jks|keystore|tfstate|tfvars)\b"
    r"|(?:^|/)\.(?!(?:claude|github)/)"
)
# Code, prose and templates are judged by what they hold, not by their names.
_ORDINARY_NAME = (
    r"(?i)\.(?:md|py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|cs|c|h|cpp|example|sample|template)$"
)


class Names(Struct, frozen=True, rename="camel"):
    """The options of the `secrets` bundle that say what is secret. The bundle describes them."""

    files: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    harmless: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    harmless_variables: tuple[str, ...] = ()

    def is_secret_variable(self, name: str) -> bool:
        """Whether a variable's name says that it holds a secret."""
        if any(re.search(regex, name) for regex in self.harmless_variables):
            return False
        return may_name_secret(name) or any(re.search(regex, name) for regex in self.variables)


@cache
def shipped_options() -> dict[str, Any]:
    """Read the defaults, for rules that come without that bundle, as an example's do."""
    with open(join(places.PLUGIN_ROOT, "policies/secrets.toml"), "rb") as file:
        options: dict[str, Any] = msgspec.toml.decode(file.read())["options"]
    return options


def may_be_private(name: str) -> bool:
    """Whether an untracked file's path hints at something personal, though it is on no list."""
    return bool(re.search(_PRIVATE_NAME, name)) and not re.search(_ORDINARY_NAME, name)


def is_fixture(name: str) -> bool:
    """Whether a file, by its path in its repository, belongs to the tests or the examples."""
    return re.search(_FIXTURE, name) is not None


class _Patterns:
    """Patterns as in a policy's `paths`. Each is compiled only when a path comes close to it."""

    def __init__(self, written: Iterable[str], project: str, home: str) -> None:
        self._project = project
        self._home = home
        # Each pattern, after a text that all its matches hold.
        self._patterns = [
            (max(re.split(r"\[.*?\]|[*?/\\!~]", pattern), key=len).lower(), pattern)
            for text in written
            for pattern in expand_braces(text)
        ]

    def among(self, paths: list[str]) -> list[str]:
        """Return the paths that the patterns cover. As in git, the last that matches decides."""
        all_paths = "\n".join(paths).lower()
        covered = {}
        for needle, pattern in self._patterns:
            if needle not in all_paths:
                continue
            for path in paths:
                if needle in path.lower() and self._matches(pattern.removeprefix("!"), path):
                    covered[path] = not pattern.startswith("!")
        return [path for path in covered if covered[path]]

    def _matches(self, pattern: str, path: str) -> bool:
        starts = [self._project]
        if pattern.startswith("~/"):
            starts = [self._home]
            pattern = pattern.removeprefix("~")
        elif pattern.startswith("/"):
            starts.append(root_of(path))
        elif is_absolute(pattern):
            starts = [root_of(normalize(pattern))]
            pattern = "/" + from_root(with_slashes(pattern))
        elif not within(path, self._project) and not pattern.startswith("./"):
            starts = [root_of(path)]
        regex = _regex(pattern.removeprefix(".") if pattern.startswith("./") else pattern)
        return any(within(path, start) and regex.search(below(path, start)) for start in starts)

    def folders_at_home(self) -> set[str]:
        """List the user's own folders in which the patterns expect files."""
        folders = set()
        for _, pattern in self._patterns:
            start, _, rest = pattern.partition("/")
            folder = os.path.dirname(rest)
            if start == "**" and not folder.startswith("."):
                folders.add(join(self._home, ".config", folder))
            elif start in ("**", "~"):
                folders.add(join(self._home, folder))
        return folders


@lru_cache(maxsize=512)
def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(gitignore.to_regex(pattern), re.IGNORECASE)


class _Listing(Struct):
    changed_ns: int
    files_of_secrets: list[str]
    subfolders: list[str]


class Finder:
    """Finds one project's files of secrets. It lists a folder again only once that has changed."""

    def __init__(self, names: Names, project: str, home: str) -> None:
        self._project = project
        self._home = home
        self._files = _Patterns(names.files, project, home)
        self._also = _Patterns(names.also, project, home)
        self._harmless = [glob for text in names.harmless for glob in expand_braces(text)]
        self._folders_at_home = sorted({home, *self._files.folders_at_home()})
        self._folders_at_home += self._also.folders_at_home()
        self._listings: dict[str, _Listing] = {}

    def named_among(self, paths: list[str]) -> list[str]:
        """Return the paths whose names are those of files of secrets."""
        named = [path for path in self._files.among(paths) if not self._is_harmless(path)]
        return list(dict.fromkeys(named + self._also.among(paths)))

    def is_declared(self, path: str) -> bool:
        """Whether the user has named it, so that it counts even if it is committed."""
        return bool(self._also.among([path]))

    def _is_harmless(self, path: str) -> bool:
        if re.search(_NOBODYS_SECRET, path):
            return True
        return any(wildcards.matches(glob, os.path.basename(path)) for glob in self._harmless)

    def find(self, nearby: Iterable[str]) -> Iterator[str]:
        """Yield the files of secrets in the project, at home, and right in the `nearby` folders."""
        for folder in (*nearby, *self._folders_at_home):
            yield from self._listing(folder).files_of_secrets
        if within(self._home, self._project):
            return  # not a project, and macOS would ask the user about each of its folders
        pending = deque([self._project])
        for _ in range(MAX_FOLDERS):
            if not pending:
                return
            listing = self._listing(pending.popleft())
            yield from listing.files_of_secrets
            pending += listing.subfolders

    def _listing(self, path: str) -> _Listing:
        try:
            changed_ns = os.stat(path).st_ctime_ns
        except OSError:
            return _Listing(0, [], [])
        if path in self._listings and self._listings[path].changed_ns == changed_ns:
            return self._listings[path]
        listing = _Listing(changed_ns, [], [])
        for folder in Walk(path, max_folders=1, max_entries=_MAX_ENTRIES_IN_A_FOLDER):
            listing.files_of_secrets = self.named_among(folder.paths(folder.files))
            kept = [name for name in folder.subfolders if name not in _SKIPPED_FOLDERS]
            listing.subfolders = folder.paths(kept)
        if is_before(changed_ns, time.time_ns()):  # or a further change could get the same stamp
            self._listings[path] = listing
        return listing
