"""What an untrusted file may not do: it can only tighten. docs/settings.md lists the same."""

import os
from collections.abc import Collection

from cpo_plugin.config.settings import SettingsDocument
from cpo_plugin.language.bundle import BundleDocument
from cpo_plugin.language.document import Document
from cpo_plugin.language.model import Bundle, Policy, PolicyFile

_RUN_TRUST = "run `cpo trust`"


class Limits:
    """Applies the limits while one rulebook is built, and notes what it skips."""

    def __init__(self, untrusted: set[PolicyFile], changed: Collection[PolicyFile] = ()) -> None:
        """`changed` files count as trusted, though the sources that they pin may be new."""
        self._untrusted = untrusted
        self._may_pin_anew = {file.path for file in (*untrusted, *changed)}
        # What each cpo.toml sets in vain, and what is skipped in bundles.
        self._dropped: dict[SettingsDocument, list[str]] = {}
        self._skipped: list[str] = []

    def trusts(self, document: Document) -> bool:
        """Whether a file is free of the limits."""
        return document.file not in self._untrusted

    def drop_loosening(self, settings: SettingsDocument) -> None:
        """Remove from an untrusted cpo.toml what it may not set.

        Its options stay, so that they are still checked. The caller must not apply them.
        """
        if self.trusts(settings):
            return
        values = settings.values
        lists = {"disable": values.disable, "observe": values.observe}
        dropped = [f"{key} = {', '.join(names)}" for key, names in lists.items() if names]
        for bundle, options in values.options.items():
            dropped += [f"options.{bundle}.{name}" for name in options]
        dropped += [f"programs.{name}" for name in values.programs]
        dropped += [f"an exception to {entry.policy}" for entry in settings.exceptions.values()]
        settings.exceptions = {}
        values.disable.clear()
        values.observe.clear()
        values.programs = {}
        if values.on_error == "pass":
            values.on_error = None
            dropped.append("onError")
        self._dropped[settings] = dropped

    def refuse_replacement(self, document: BundleDocument, weaker: BundleDocument) -> str:
        """Return why a bundle may not replace a weaker layer's of its name, or "" if it may."""
        pin = document.file.pin
        if self.trusts(document) and not (pin and pin.file in self._may_pin_anew):
            return ""
        replaced = f"the {weaker.file.layer} bundle"
        note = f"{document.name}.toml replaces {replaced} of that name"
        lost = set(weaker.ids) - set(document.ids)
        if lost and weaker.header.enabled:
            note += f", which turns off {len(lost)} of its policies"
        self._skipped.append(f"{note} (rename the file to have both)")
        return f"it replaces {replaced}: {_RUN_TRUST}"

    def refuse_enabling(self, document: BundleDocument, ids: list[str]) -> dict[str, str]:
        """Return the reason for each of these policies, which only an untrusted file turns on."""
        if ids:
            self._skipped.append(f"cpo.toml enables {document.name}")
        return dict.fromkeys(ids, f"an untrusted cpo.toml enables it: {_RUN_TRUST}")

    def refuse_policy(self, document: BundleDocument, policy: Policy) -> str:
        """Return why a policy may not be in force, or "" if it may. Set its `trusted`."""
        policy.trusted = self.trusts(document)
        if policy.trusted:
            return ""
        if policy.needs_trust:
            reason = policy.needs_trust[0]
            self._skipped.append(f"{policy.id} {reason}")
            return f"it {reason}, and its file is not trusted: {_RUN_TRUST}"
        if policy.stop_on_first:
            self._skipped.append(f"{policy.id} may not cut other layers short with stopOnFirst")
        return ""

    def notes(self, bundles: list[Bundle]) -> list[str]:
        """Name each thing that was skipped, except the options of bundles that are off anyway."""
        off = [bundle for bundle in bundles if bundle.status == "off"]
        idle = {f"options.{bundle.name}.{name}" for bundle in off for name in bundle.options}
        notes = []
        for settings, keys in self._dropped.items():
            file_name = os.path.basename(settings.file.path)
            notes += [f"{file_name} sets {key}" for key in keys if key not in idle]
        return notes + self._skipped
