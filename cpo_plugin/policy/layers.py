"""From the four layers' files to the policies in force."""

from typing import Any

from cpo_plugin.policy import namesakes, trust
from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.document import Document
from cpo_plugin.policy.model import Bundle, Fault, Policy, Rulebook, Source
from cpo_plugin.policy.settings import SettingsDocument
from cpo_plugin.system import places

_NEEDS_TRUST = "run `cpo trust`"


def assemble(project: str, sources: list[Source], assume_trusted: bool = False) -> Rulebook:
    return _Assembly(project, sources, assume_trusted).rules


class _Assembly:
    def __init__(self, project: str, sources: list[Source], assume_trusted: bool) -> None:
        self.project, self.rules = project, Rulebook()
        records = trust.decode(next((s.content for s in sources if s.role == "trust"), None))
        self.untrusted = {
            s.path
            for s in sources
            if not assume_trusted and not trust.is_trusted(records, project, s)
        }
        self.settings = [SettingsDocument(s) for s in sources if s.role == "settings"]
        self.managed = [s for s in self.settings if s.source.layer == "managed"]
        documents = [BundleDocument(s) for s in sources if s.role == "bundle"]
        namesakes.tell_apart(documents, self.settings, project)
        bundles = self._choose(documents)
        for settings in self.settings:
            settings.check_names(bundles)
            self._drop_untrusted_keys(settings)
        self.rules.locked = any(
            s.layer == "managed" and s.role == "bundle" for s in sources
        ) or any(s.values.enable or s.values.on_error or not s.valid for s in self.managed)
        self.rules.fail_open = (
            _on_error(self.managed if self.rules.locked else self.settings) == "pass"
        )
        for bundle in bundles.values():
            self._add(bundle)
        self.rules.policies.sort(key=lambda policy: policy.order)
        self._add_programs()
        for settings in self.settings:
            self.rules.faults += [fault for fault in settings.faults if fault.severity == "error"]
            self.rules.warnings += [
                fault for fault in settings.faults if fault.severity == "warning"
            ]
        strays = (source for source in sources if source.role == "stray")
        self.rules.warnings += [Fault(s.path, 1, s.problem, "warning") for s in strays]
        if records is None:
            path = next(s.path for s in sources if s.role == "trust")
            message = (
                "the trust records can't be read, so no project is trusted. Run `cpo trust` again."
            )
            self.rules.warnings.append(Fault(path, 1, message, "warning"))

    def _trusts(self, document: Document) -> bool:
        return document.source.path not in self.untrusted

    def _folder(self, document: Document) -> str:
        """Where its paths start."""
        if document.source.layer != "project":
            return self.project
        return places.folder_of(document.source.path, self.project)

    def _locks(self, name: str) -> bool:
        """Whether the managed cpo.toml turns this bundle or policy on."""
        return any(settings.switch(name) for settings in self.managed)

    def _choose(self, documents: list[BundleDocument]) -> dict[str, BundleDocument]:
        """Of bundles with one name, the strongest layer's that may replace the others."""
        chosen: dict[str, BundleDocument] = {}
        for bundle in documents:
            rival = chosen.setdefault(bundle.name, bundle)
            if rival is bundle:
                continue
            if bundle.source.layer != "managed" and any(map(self._locks, rival.ids)):
                self._leave_out(
                    bundle,
                    "replaced",
                    f"the managed settings require the {rival.source.layer} bundle",
                )
            elif not self._trusts(bundle):
                self.rules.untrusted.append(
                    f"{bundle.name}.toml replaces the {rival.source.layer} bundle of that name"
                )
                self._leave_out(
                    bundle,
                    "untrusted",
                    f"it replaces the {rival.source.layer} bundle: {_NEEDS_TRUST}",
                )
            else:
                self._leave_out(rival, "replaced", f"replaced by the {bundle.source.layer} bundle")
                chosen[bundle.name] = bundle
        return chosen

    def _leave_out(self, document: BundleDocument, status: Any, reason: str) -> None:
        bundle = self._list(document)
        bundle.status, bundle.policies = status, dict.fromkeys(document.ids, reason)

    def _list(self, document: BundleDocument) -> Bundle:
        source, header = document.source, document.header
        bundle = Bundle(
            name=document.name,
            layer=source.layer,
            file=source.path,
            description=header.description,
            options=header.options,
        )
        self.rules.bundles.append(bundle)
        return bundle

    def _drop_untrusted_keys(self, settings: SettingsDocument) -> None:
        if self._trusts(settings):
            return
        values = settings.values
        for key in ("disable", "observe", "options", "programs"):
            if getattr(values, key):
                self.rules.untrusted.append(f"cpo.toml sets {key}")
                # Overrides stay, to be checked; `_add` doesn't apply them.
                setattr(
                    values,
                    key,
                    values.options if key == "options" else type(getattr(values, key))(),
                )
        if values.on_error == "pass":
            self.rules.untrusted.append("cpo.toml sets onError")
            values.on_error = None

    def _deciders(self, document: BundleDocument, name: str) -> list[SettingsDocument]:
        return (
            self.managed
            if document.source.layer == "managed" or self._locks(name)
            else self.settings
        )

    def _off_because(self, document: BundleDocument, name: str, untrusted_may_enable: bool) -> str:
        for settings in reversed(self._deciders(document, name)):
            switch = settings.switch(name)
            if switch is not None and (untrusted_may_enable or self._trusts(settings)):
                return "" if switch else f"disabled in {settings.source.path}"
        return (
            ""
            if document.header.enabled
            else f"its bundle is off: run `cpo enable {document.name}`"
        )

    def _add(self, document: BundleDocument) -> None:
        bundle = self._list(document)
        names = document.ids or [document.name]
        locked = document.source.layer == "managed" or any(map(self._locks, names))
        for settings in self.settings:
            overrides = settings.options_for(document)
            if self._trusts(settings) and (settings in self.managed or not locked):
                bundle.options = bundle.options | overrides
        off = {name: self._off_because(document, name, True) for name in names}
        if all(off.values()):
            bundle.status, bundle.policies = "off", {name: off[name] for name in document.ids}
            return
        policies = document.compile(self._folder(document), bundle.options)
        if not document.valid:
            self.rules.faults += self._errors(document)
            bundle.status, bundle.policies = (
                "invalid",
                dict.fromkeys(document.ids, "its file is invalid: run `cpo check`"),
            )
            return
        if any(policy.powers for policy in policies if not off[policy.id]):
            held = [n for n in names if not off[n] and self._off_because(document, n, False)]
            if held:
                self.rules.untrusted.append(f"cpo.toml enables {document.name}")
            off |= dict.fromkeys(held, f"an untrusted cpo.toml enables it: {_NEEDS_TRUST}")
        self.rules.options[document.name] = bundle.options
        for policy in policies:
            bundle.policies[policy.id] = off[policy.id] or self._admit(document, policy)
        active = [policy for policy in policies if not bundle.policies[policy.id]]
        if policies and not active:
            bundle.status = "untrusted"
        elif active and all(policy.observed for policy in active):
            bundle.status = "observed"

    def _errors(self, document: BundleDocument) -> list[Fault]:
        """If the bundle is sound with its own options, the fault lies with their overrides."""
        errors = [fault for fault in document.faults if fault.severity == "error"]
        plain = BundleDocument(document.source)
        plain.compile(self._folder(document))
        setter = next(
            (
                s
                for s in reversed(self.settings)
                if self._trusts(s) and document.name in s.values.options
            ),
            None,
        )
        if not plain.valid or setter is None:
            return errors
        line = setter.line(("options", document.name))
        return [
            Fault(setter.source.path, line, f"in the options of {document.name}: {e.message}")
            for e in errors
        ]

    def _admit(self, document: BundleDocument, policy: Policy) -> str:
        """Put the policy in force, or say why not."""
        policy.trusted = self._trusts(document)
        if self._folder(document) != self.project:
            policy.folder = self._folder(document)
        if policy.powers and not policy.trusted:
            self.rules.untrusted.append(f"{policy.id} {policy.powers[0]}")
            return f"it {policy.powers[0]}, and its file is not trusted: {_NEEDS_TRUST}"
        if policy.stop_on_first and not policy.trusted:
            self.rules.untrusted.append(
                f"{policy.id} may not cut other layers short with stopOnFirst"
            )
        deciders = self._deciders(document, policy.id)
        policy.locked = deciders is self.managed
        policy.observed = any(settings.observes(policy.id) for settings in deciders)
        policy.fail_open = (policy.on_error or _on_error(deciders)) == "pass"
        self.rules.policies.append(policy)
        return ""

    def _add_programs(self) -> None:
        """A declaration can hide what a program does, so it could loosen a managed policy."""
        locked = any(policy.locked for policy in self.rules.policies)
        for settings in self.settings:
            if locked and settings.values.programs and settings not in self.managed:
                settings.warn(
                    ("programs",),
                    "ignored, since managed policies are in force. Ask your administrator.",
                )
            elif settings.valid:
                self.rules.programs |= settings.values.programs


def _on_error(settings: list[SettingsDocument]) -> str | None:
    return next((s.values.on_error for s in reversed(settings) if s.values.on_error), None)
