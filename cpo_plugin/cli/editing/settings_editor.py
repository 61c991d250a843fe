"""Edits to a cpo.toml that keep its comments, and its trust if it had any."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from cpo_plugin.cli import checking
from cpo_plugin.cli.editing import toml_text
from cpo_plugin.cli.editing.user_files import UserFile
from cpo_plugin.cli.output import Failure, Misuse
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.config.trust.digest import SWITCHES
from cpo_plugin.events.fields import child
from cpo_plugin.git import index
from cpo_plugin.git.repo import Repos
from cpo_plugin.language.links import FOREIGN_LINK, is_foreign_link
from cpo_plugin.language.model import Layer, PolicyFile
from cpo_plugin.system import files, places
from cpo_plugin.system.display import short_path

# `options = {…}` or `options.x = …`. TOML allows no [options.NAME] header after either.
_OPTIONS_AS_KEY = re.compile(r"(?m)^\s*options\s*[.=]")


class SettingsEditor:
    """The user's or the project's cpo.toml. Nothing is written until `save`."""

    def __init__(
        self, workspace: Workspace, user: bool, start: str = "", local: bool = False
    ) -> None:
        """Read the file. If there is none, begin with the text `start`."""
        self.workspace = workspace
        self.layer, folder = workspace.editable(user)
        if local and self.layer != "project":
            raise Misuse("--local is for a project. It can't go with --user, or be used at home.")
        self._is_local = local
        self.file = UserFile(f"{folder}/cpo.local.toml" if local else f"{folder}/cpo.toml")
        if self.file.content is None:
            self.toml = self._parse(start)
        elif is_foreign_link(self.file.path, self.file.content):
            raise Failure(f"{short_path(self.file.path)}: {FOREIGN_LINK}")
        else:
            self.toml = self._parse(self.file.text)

    @classmethod
    def of_file(cls, workspace: Workspace, path: str, layer: Layer) -> "SettingsEditor":
        """Open one of the workspace's files, which in a monorepo may be an outer folder's."""
        owner = workspace
        if layer == "project":
            owner = Workspace(places.folder_of(path, workspace.project))
        return cls(owner, layer == "user", local=path.endswith(".local.toml"))

    def _parse(self, text: str) -> tomlkit.TOMLDocument:
        if text and not text.endswith("\n"):
            text += "\n"
        try:
            document = tomlkit.parse(text)
        except TOMLKitError as error:
            raise self._invalid(f"is not valid TOML: {error}") from None
        for key in SWITCHES:
            if not isinstance(document.get(key, []), list):
                raise self._invalid(f'has a "{key}" that is not a list')
        return document

    def _invalid(self, problem: str) -> Failure:
        return Failure(f"{short_path(self.file.path)} {problem}. Mend it first; see `cpo check`.")

    def _tables(self, key: str) -> list[Any]:
        entries = self.toml.setdefault(key, tomlkit.aot())
        if not isinstance(entries, list):
            raise self._invalid(f'has a key "{key}" that is not [[{key}]]')
        return entries

    def mentions(self, name: str) -> bool:
        """Return whether the file enables, disables or observes this name."""
        return any(name in self.toml.get(key, ()) for key in SWITCHES)

    def switch(self, name: str, to: str) -> None:
        """Put a name in the list `to`, one of SWITCHES, and take it out of the others."""
        for key in SWITCHES:
            if key != to:
                self._remove(name, key)
        if name not in self.toml.setdefault(to, []):
            self.toml.get(to, []).append(name)

    def _remove(self, name: str, key: str) -> None:
        """Take a name out of a list. A list left empty goes too, unless it has a comment."""
        names = self.toml.get(key, [])
        if name not in names:
            return
        while name in names:
            names.remove(name)
        has_comment = "#" in names.as_string() + names.trivia.comment
        if not names and not has_comment:
            del self.toml[key]

    def option(self, bundle: str, name: str) -> Any:
        """Return what the file sets for this option of a bundle, or None."""
        options = self.toml.unwrap().get("options")
        return child(child(options, bundle), name)

    def change_list(self, bundle: str, name: str, verb: str, item: Any) -> None:
        """Add an item to a list option, or remove it, as `verb` says. The other items stay."""
        written = self.option(bundle, name)
        if isinstance(written, list):
            if verb == "remove":
                self.set_option(bundle, name, [each for each in written if each != item])
            elif item not in written:
                self.toml.get("options", {})[bundle][name].append(item)
            return
        changes = written if isinstance(written, dict) else {}
        opposite = changes.get("remove" if verb == "add" else "add", [])
        if item in opposite:
            opposite.remove(item)
        elif item not in changes.setdefault(verb, []):
            changes[verb].append(item)
        self.set_option(bundle, name, {key: items for key, items in changes.items() if items})

    def add_exception(self, exception: dict[str, Any]) -> None:
        """Add an [[exception]] table, unless the file has the very same."""
        entries = self._tables("exception")
        if exception not in entries:
            entries.append(exception)

    def set_option(self, bundle: str, name: str, value: Any) -> None:
        """Set one option of a bundle."""
        new_table: object = tomlkit.table()
        if _OPTIONS_AS_KEY.search(self.file.text):
            new_table = tomlkit.inline_table()
        try:
            options = self.toml.setdefault("options", tomlkit.table(is_super_table=True))
            bundle_options = options.setdefault(bundle, new_table)
            bundle_options[name] = tomlkit.value(toml_text.value(value))
        except (TypeError, AttributeError):
            raise self._invalid(f"has no table at options.{bundle}") from None

    def pin(self, name: str, git: str, rev: str, commit: str) -> None:
        """Add a source, or move the pin of the one with this name."""
        entries = self._tables("source")
        if all(entry.get("name") != name for entry in entries):
            entries.append({"name": name, "git": git})
        entry = next(entry for entry in entries if entry.get("name") == name)
        if rev:
            entry["rev"] = rev
        else:
            entry.pop("rev", None)
        entry["commit"] = commit

    def unpin(self, name: str) -> None:
        """Take out a source's table."""
        self._remove_tables("source", lambda table: table.get("name") == name)

    def _remove_tables(self, key: str, is_meant: Callable[[dict[str, Any]], bool]) -> None:
        """Take out some [[key]] tables. If none is left, the key goes too."""
        tables = self._tables(key)
        for place in reversed(range(len(tables))):
            if isinstance(tables[place], dict) and is_meant(tables[place]):
                del tables[place]
        if not tables:
            del self.toml[key]

    def forget_source(self, name: str) -> bool:
        """Take out the settings that name a source's bundles. Return whether there were any."""
        before = self.toml.unwrap()
        prefix = f"{name}."
        for key in SWITCHES:
            for entry in before.get(key, []):
                if str(entry).startswith(prefix):
                    self._remove(entry, key)
        if before.get("exception"):
            self._remove_tables("exception", lambda it: str(it.get("policy")).startswith(prefix))
        for bundle, table in before.get("options", {}).items():
            # A bundle may have the source's name. Then only the tables in it are the source's.
            if bundle == name and not all(isinstance(it, dict) for it in table.values()):
                for key in [key for key, value in table.items() if isinstance(value, dict)]:
                    del self.toml.get("options", {})[bundle][key]
            elif bundle.partition(".")[0] == name:
                del self.toml.get("options", {})[bundle]
        if before.get("options") and not self.toml["options"]:
            del self.toml["options"]
        return self.toml.unwrap() != before

    def save(self, strict: bool = False) -> bool:
        """Write the file, unless the edit adds an error. Return whether it is trusted now.

        A new or trusted file stays trusted. An untrusted one stays untrusted, since it holds
        text that the user has not vouched for. With `strict`, a warning counts as an error.
        """
        text = tomlkit.dumps(self.toml)
        shown_path = short_path(self.file.path)
        if tomllib.loads(text) != self.toml.unwrap():
            raise Failure(f"{shown_path} has a layout that CPO can't edit. Do it by hand.")

        old = self._source(self.file.content or b"")
        new = self._source(self.file.encoded(text))
        new_errors = self._errors(new, strict) - self._errors(old, strict)
        if new_errors:
            raise Misuse(f"{min(new_errors)}\n{shown_path} was left as it was.")

        was_deleted = any(it.trusted.path == new.path for it in self.workspace.changes.found)
        is_new = self.file.content is None and not was_deleted
        trusted = is_new or self.workspace.trust.covers(old)
        places.make_folder(places.store())
        with files.locked(places.store("settings.lock")):
            self.file.save(text)
            if trusted and self.layer == "project":
                self.workspace.trust.grant([new], keep_others=True)
        if self._is_local:
            _keep_out_of_git(self.file.path)
        return trusted

    def _source(self, content: bytes) -> PolicyFile:
        return PolicyFile("settings", self.layer, self.file.path, content)

    def _errors(self, file: PolicyFile, strict: bool) -> set[str]:
        found = checking.settings_faults(self.workspace, file)
        return {fault.message for fault in found if strict or fault.severity == "error"}


def _keep_out_of_git(path: str) -> None:
    """Make git ignore a local file, in this clone alone."""
    repo = Repos().of(path)
    if repo is None or index.matches_ignore_rule(repo, path):
        return
    exclude = UserFile(f"{repo.common_dir}/info/exclude")
    lines = [*exclude.text.splitlines(), "**/.claude/cpo.local.toml"]
    exclude.save("\n".join(lines) + "\n")
