"""One cpo.toml."""

from collections.abc import Mapping
from typing import Any

from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.document import Document, Invalid, closest, convert, unknown
from cpo_plugin.policy.model import Source
from cpo_plugin.policy.syntax import SettingsFile


class SettingsDocument(Document):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.values = self.read((), self.data, SettingsFile) or SettingsFile()
        if self.values.programs:
            from cpo_plugin.shell.programs import Program

            for name, table in self.values.programs.items():
                self.read(("programs", name), table, Program)

    def switch(self, policy_id: str) -> bool | None:
        """On, off, or no opinion. A policy's own id outranks its bundle's name."""
        for name in (policy_id, policy_id.partition("/")[0]):
            if name in self.values.disable:
                return False
            if name in self.values.enable or name in self.values.observe:
                return True
        return None

    def observes(self, policy_id: str) -> bool:
        return (
            policy_id in self.values.observe or policy_id.partition("/")[0] in self.values.observe
        )

    def check_names(self, bundles: Mapping[str, BundleDocument]) -> None:
        for key in ("enable", "disable", "observe"):
            for name in getattr(self.values, key):
                bundle = bundles.get(name.partition("/")[0])
                with self.at((key,)):
                    if bundle is None:
                        self._missing((key,), name.partition("/")[0], bundles)
                    elif "/" in name and bundle.valid and name not in bundle.ids:
                        raise unknown("policy", name, bundle.ids)
                    if key == "disable" and name in self.values.enable:
                        raise Invalid(f'"{name}" is both enabled and disabled. Keep one.', name)
        for name in self.values.options:
            if name not in bundles:
                with self.at(("options", name)):
                    self._missing(("options", name), name, bundles)

    def _missing(
        self, key: tuple[str, ...], name: str, bundles: Mapping[str, BundleDocument]
    ) -> None:
        """A slip is an error. A bundle that may just be absent here is a warning: a user's file
        serves many projects, and a project's many users."""
        ours = self.source.layer == "project"
        shared = [n for n, bundle in bundles.items() if ours or bundle.source.layer != "project"]
        error = unknown("bundle", name, shared)
        if closest(name, shared) or (ours and key[0] in ("enable", "options")):
            raise error
        self.warn(key, str(error), name)

    def options_for(self, bundle: BundleDocument) -> dict[str, Any]:
        """The overrides that name one of the bundle's options and have its type."""
        defaults, valid = bundle.header.options, {}
        for name, value in self.values.options.get(bundle.name, {}).items() if bundle.data else ():
            with self.at(("options", bundle.name, name)):
                if name not in defaults:
                    raise unknown(f"option of {bundle.name}:", name, defaults)
                convert(value, _type_of(defaults[name]), name)
                valid[name] = value
        return valid


def _type_of(default: Any) -> Any:
    if isinstance(default, list) and default and all(isinstance(item, str) for item in default):
        return list[str]
    return float if type(default) is int else type(default)
