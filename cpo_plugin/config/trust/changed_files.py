"""Finds the files that have changed or gone since they were trusted, and what they were then."""

import os
from typing import Any, NamedTuple

import tomli_w
from msgspec.structs import replace

from cpo_plugin.config.discovery import SETTINGS_NAMES
from cpo_plugin.config.pinned import resolving, store
from cpo_plugin.config.trust import digest
from cpo_plugin.config.trust.project import ProjectTrust
from cpo_plugin.language.model import Pin, PolicyFile
from cpo_plugin.paths.pure import join
from cpo_plugin.system import places
from cpo_plugin.system.environment import Environment

Table = dict[str, Any]
_LAYER_RANKS = {"shipped": 0, "user": 1, "project": 2, "managed": 3}


class ChangedFile(NamedTuple):
    """A file as it was last trusted, and as it is now. `now` is None if it is gone."""

    trusted: PolicyFile
    now: PolicyFile | None


class ChangedFiles:
    """A project's changed files, and what is in force until they are trusted again."""

    def __init__(self, trust: ProjectTrust, files: list[PolicyFile]) -> None:
        """`files` are the files on disk, without those that they pin."""
        self._trust = trust
        self.found: list[ChangedFile] = []
        # All the files, with its trusted version in the place of each one that has changed.
        self.files_as_trusted: list[PolicyFile] = []
        self.trusted_versions: set[PolicyFile] = set()

        own = [self._as_trusted(file) for file in files]
        own += self._gone_files({file.path for file in files})
        for file in sorted(own, key=self._rank):
            self.files_as_trusted.append(file)
            for pin in resolving.pins_in(file, trust.environment):
                bundles = store.bundles(pin, trust.environment)
                self.files_as_trusted += [self._as_trusted(bundle) for bundle in bundles]
                self.files_as_trusted += self._gone_bundles(pin, bundles)

    def _as_trusted(self, file: PolicyFile) -> PolicyFile:
        """Return a file's trusted version if it has changed, and else the file."""
        if file.role not in ("bundle", "settings") or self._trust.covers(file):
            return file
        return self._trusted_version(file, file) or file

    def _trusted_version(self, place: PolicyFile, now: PolicyFile | None) -> PolicyFile | None:
        """Return the version of the file at `place` that was last trusted, and note the change."""
        trusted = self._trust.last_trusted(place)
        if trusted is None:
            return None
        self.found.append(ChangedFile(trusted, now))
        if trusted.role == "settings":
            trusted = _without_removed_loosening(trusted, now, self._trust.environment)
        self.trusted_versions.add(trusted)
        return trusted

    def _gone_files(self, present: set[str]) -> list[PolicyFile]:
        gone = []
        for folder in places.project_folders(self._trust.project, self._trust.environment):
            for name in self._trust.names_in(folder):
                path = join(folder, name)
                if name.startswith(".claude/policies/") and path not in present:
                    gone.append(PolicyFile("bundle", "project", path, None))
                elif name.removeprefix(".claude/") in SETTINGS_NAMES and path not in present:
                    gone.append(PolicyFile("settings", "project", path, None))
        return self._trusted_versions_of(gone)

    def _gone_bundles(self, pin: Pin, present: list[PolicyFile]) -> list[PolicyFile]:
        if self._trust.covers_whole(pin) and present:
            return []
        folder = store.folder_of(pin.url, pin.in_force, self._trust.environment).rstrip("/")
        unnamed = PolicyFile("bundle", pin.layer, f"{folder}/", None, pin=pin)
        key, prefix = self._trust.entry_of(unnamed)
        gone = []
        for name in self._trust.names_in(key):
            path = f"{folder}/{name.removeprefix(prefix)}"
            if name.startswith(prefix) and all(path != bundle.path for bundle in present):
                gone.append(replace(unnamed, path=path))
        return self._trusted_versions_of(gone)

    def _trusted_versions_of(self, gone: list[PolicyFile]) -> list[PolicyFile]:
        return list(filter(None, (self._trusted_version(file, None) for file in gone)))

    def _rank(self, file: PolicyFile) -> tuple[int, int, int]:
        """Order files as they were found: by layer, then from the outermost folder."""
        name = os.path.basename(file.path)
        place = SETTINGS_NAMES.index(name) if file.role == "settings" else -1
        depth = len(places.folder_of(file.path, self._trust.project))
        return _LAYER_RANKS[file.layer], depth if file.layer == "project" else 0, place


def _without_removed_loosening(
    trusted: PolicyFile, now: PolicyFile | None, environment: Environment
) -> PolicyFile:
    """Return a trusted cpo.toml, less each loosening that the present one no longer has."""
    old = digest.parsed(trusted.content)
    if old is None:
        return trusted
    new = digest.parsed(now.content if now else None) or {}
    disabled = list_at(old, "disable")
    observed = list_at(old, "observe")
    kept = dict(old)
    kept["disable"] = [name for name in list_at(new, "disable") if _was_in(name, disabled, old)]
    kept["observe"] = [
        name for name in list_at(new, "observe") if _was_in(name, disabled + observed, old)
    ]
    # What was only observed has been trusted to run, so it can be enabled at once.
    promoted = [name for name in list_at(new, "enable") if name in observed]
    kept["enable"] = list_at(old, "enable") + promoted
    pins = resolving.pins_in(trusted, environment)
    last_commits = {pin.name: store.earlier_commit(pin, environment) for pin in pins}
    kept["source"] = _sources(old, new, last_commits)
    if new.get("onError") == "deny":
        kept["onError"] = "deny"
    elif old.get("onError") == "pass" and new.get("onError") != "pass":
        del kept["onError"]
    return replace(trusted, content=tomli_w.dumps(kept).encode())


def _was_in(name: Any, names: list[Any], old: Table) -> bool:
    """Whether `names` held this name, or held its bundle without `old` enabling it by id."""
    if name in names:
        return True
    return str(name).partition("/")[0] in names and name not in list_at(old, "enable")


def _sources(old: Table, new: Table, last_commits: dict[str, str]) -> list[Table]:
    """Return the present sources, and the trusted ones that are gone or have another URL."""
    by_name: dict[str, Table] = {}
    for entry in _tables_at(old, "source"):
        name = str(entry.get("name"))
        # A pin moves without new trust, so the trusted text may name an older commit.
        by_name[name] = entry | {"commit": last_commits[name]} if last_commits.get(name) else entry
    for entry in _tables_at(new, "source"):
        name = str(entry.get("name"))
        if by_name.get(name, entry).get("git") == entry.get("git"):
            by_name[name] = entry
    return list(by_name.values())


def _tables_at(table: Table, key: str) -> list[Table]:
    return [entry for entry in list_at(table, key) if isinstance(entry, dict)]


def list_at(table: Table, key: str) -> list[Any]:
    """Return the list at a key of a file that may be invalid."""
    value = table.get(key)
    return value if isinstance(value, list) else []
