"""Edits to a cpo.toml that keep its comments, and its trust if it had any."""

import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from cpo_plugin.cli.commands.check import settings_faults
from cpo_plugin.cli.editing import toml_text
from cpo_plugin.cli.editing.user_files import UserFile
from cpo_plugin.cli.output import Failure, Misuse, short
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.events.fields import child
from cpo_plugin.policy import trust
from cpo_plugin.policy.links import FOREIGN_LINK, is_foreign_link
from cpo_plugin.policy.model import Source
from cpo_plugin.system import files, places

LISTS = ("enable", "disable", "observe")


class SettingsEditor:
    def __init__(self, workspace: Workspace, user: bool, start: str = "") -> None:
        """`start` is the text of the file if it is new."""
        self.workspace = workspace
        self.layer, folder = workspace.editable(user)
        self.file = UserFile(f"{folder}/cpo.toml")
        if is_foreign_link(self.file.path, self.file.content or b""):
            raise Failure(f"{short(self.file.path)}: {FOREIGN_LINK}")
        text = start if self.file.content is None else self.file.text
        try:
            self.toml = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
        except TOMLKitError as error:
            raise self._unfit(f"is not valid TOML: {error}") from None
        for key in LISTS:
            if not isinstance(self.toml.get(key, []), list):
                raise self._unfit(f'has a "{key}" that is not a list')

    def _unfit(self, problem: str) -> Failure:
        return Failure(f"{short(self.file.path)} {problem}. Mend it first; see `cpo check`.")

    def mentions(self, name: str) -> bool:
        return any(name in self.toml.get(key, ()) for key in LISTS)

    def switch(self, name: str, to: str) -> None:
        """Put `name` in one of the three lists, and in neither of the others."""
        for key in LISTS:
            names = self.toml.get(key, [])
            while key != to and name in names:
                names.remove(name)
                if not names and "#" not in names.as_string() + names.trivia.comment:
                    del self.toml[key]
        if name not in self.toml.setdefault(to, []):
            self.toml.get(to, []).append(name)

    def has_option(self, bundle: str, name: str) -> bool:
        return child(child(self.toml.unwrap().get("options"), bundle), name) is not None

    def set_option(self, bundle: str, name: str, value: Any) -> None:
        try:
            options = self.toml.setdefault("options", tomlkit.table(is_super_table=True))
            # Written as a key, dotted or not, it can take no [header] below it.
            inline = re.search(r"(?m)^\s*options\s*[.=]", self.file.text)
            new = tomlkit.inline_table() if inline else tomlkit.table()
            options.setdefault(bundle, new)[name] = tomlkit.value(toml_text.value(value))
        except (TypeError, AttributeError):
            raise self._unfit(f"has no table at options.{bundle}") from None

    def save(self) -> bool:
        """Whether the file is trusted now. Trust never spreads to what others wrote in it."""
        text, project = tomlkit.dumps(self.toml), self.workspace.project
        old, new = self._source(self.file.content or b""), self._source(self.file.encoded(text))
        if tomllib.loads(text) != self.toml.unwrap():
            raise Failure(
                f"{short(self.file.path)} has a layout that CPO can't edit. Do it by hand."
            )
        if fresh := self._errors(new) - self._errors(old):
            raise Misuse(f"{min(fresh)}\n{short(self.file.path)} was left as it was.")
        trusted = self.file.content is None or trust.is_trusted(trust.stored(), project, old)
        files.make_private_folder(places.store())
        with files.locked(places.store("settings.lock")):
            self.file.save(text)
            if trusted and self.layer == "project":
                trust.record(project, [new], keep_others=True)
        return trusted

    def _source(self, content: bytes) -> Source:
        return Source("settings", self.layer, self.file.path, content)

    def _errors(self, source: Source) -> set[str]:
        found = settings_faults(self.workspace, source)
        return {fault.message for fault in found if fault.severity == "error"}
