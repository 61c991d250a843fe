"""Bundles of one name in several folders of a monorepo. All apply, so each needs its own name."""

import os

from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.settings import SettingsDocument
from cpo_plugin.system import places
from cpo_plugin.system.files import within


def tell_apart(
    bundles: list[BundleDocument], settings: list[SettingsDocument], project: str
) -> None:
    """The outermost keeps the name `team`, and one in packages/web becomes `team@packages.web`.

    `bundles` come outermost first. Each cpo.toml is reworded to name those that it means.
    """
    by_name: dict[str, list[BundleDocument]] = {}
    for bundle in bundles:
        if bundle.source.layer == "project":
            by_name.setdefault(bundle.name, []).append(bundle)
    for name, namesakes in by_name.items():
        if len(namesakes) == 1:
            continue
        root = places.project_folders(project)[-1]
        for bundle in namesakes[1:]:
            folder = os.path.relpath(places.folder_of(bundle.source.path, project), root)
            bundle.name = f"{name}@{folder.replace('/', '.')}"
        for document in settings:
            _reword(document, name, namesakes, project)


def _reword(
    settings: SettingsDocument, name: str, namesakes: list[BundleDocument], project: str
) -> None:
    """A folder's file means the nearest at or above it. The other layers' files mean them all."""
    in_project = settings.source.layer == "project"
    if in_project:
        folder = places.folder_of(settings.source.path, project)
        namesakes = [
            b for b in namesakes if within(folder, places.folder_of(b.source.path, project))
        ]

    def meant(fitting: list[str], as_written: str) -> list[str]:
        return (fitting[-1:] if in_project else fitting) or [as_written]

    def entries_for(entry: str) -> list[str]:
        bundle_name, slash, policy = entry.partition("/")
        if bundle_name != name:
            return [entry]
        known = {full for bundle in namesakes for full in (bundle.name, *bundle.ids)}
        renamed = (bundle.name + slash + policy for bundle in namesakes)
        return meant([full for full in renamed if full in known], entry)

    values = settings.values
    for entries in (values.enable, values.disable, values.observe):
        entries[:] = [full for entry in entries for full in entries_for(entry)]
    for option, value in values.options.pop(name, {}).items():
        for owner in meant([b.name for b in namesakes if option in b.header.options], name):
            values.options.setdefault(owner, {}).setdefault(option, value)
