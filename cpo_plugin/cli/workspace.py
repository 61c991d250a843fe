"""The project that a command is about, its files, and the policies in force there."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import click

from cpo_plugin.cli import faults
from cpo_plugin.cli.output import Failure, Misuse
from cpo_plugin.config import discovery, layers
from cpo_plugin.config.pinned import resolving
from cpo_plugin.config.strays import is_bundle
from cpo_plugin.config.trust.changed_files import ChangedFiles
from cpo_plugin.config.trust.project import ProjectTrust
from cpo_plugin.language.bundle import BundleDocument
from cpo_plugin.language.document import unknown
from cpo_plugin.language.model import Bundle, Layer, PolicyFile, Rulebook
from cpo_plugin.paths.pure import absolute, within
from cpo_plugin.paths.spelling import real_path, resolve_links
from cpo_plugin.system import places
from cpo_plugin.system.environment import PROCESS


class Workspace:
    """A project's policy files, read once. Make a new one to see the result of an edit."""

    def __init__(self, project: str | None = None) -> None:
        try:
            self.project = project or places.find_project(os.getcwd())
        except FileNotFoundError:
            raise Misuse("the working folder has been deleted. Change to another.") from None
        self.folders = discovery.layer_folders(self.project)

    @classmethod
    def holding(cls, path: str) -> "Workspace":
        """Return the project whose .claude folder holds this file, else the current one."""
        folder = os.path.dirname(path).removesuffix("/policies")
        current = cls()
        if os.path.basename(folder) != ".claude" or current.layer_in(folder):
            return current
        return cls(real_path(os.path.dirname(folder)))

    @cached_property
    def files(self) -> list[PolicyFile]:
        """The policy files of all layers."""
        return discovery.find(self.project).files

    @cached_property
    def files_in_force(self) -> list[PolicyFile]:
        """The bundles and settings of all layers, with those of the sources that they pin."""
        found, _ = resolving.with_pinned(self.files, PROCESS)
        return [file for file in found if file.role in ("bundle", "settings")]

    @cached_property
    def trust(self) -> ProjectTrust:
        """What the user has trusted here."""
        return ProjectTrust(self.project, PROCESS)

    @cached_property
    def changes(self) -> ChangedFiles:
        """The files that have changed or gone since they were trusted."""
        return ChangedFiles(self.trust, self.files)

    @cached_property
    def rules(self) -> Rulebook:
        """The policies in force."""
        return layers.assemble(self.project, self.files)

    @cached_property
    def rules_if_trusted(self) -> Rulebook:
        """The policies that would be in force after `cpo trust`."""
        return layers.assemble(self.project, self.files, assume_trusted=True)

    def own_files(self, *roles: str) -> list[PolicyFile]:
        """Return the files in these roles ("bundle", "settings"), leaving out shipped ones."""
        return [each for each in self.files if each.role in roles and each.layer != "shipped"]

    def editable(self, user: bool) -> tuple[Layer, str]:
        """Return the layer to write to, and its folder. At home there is only the user's."""
        if user or "project" not in self.folders:
            return "user", self.folders["user"]
        return "project", self.folders["project"]

    def read(self, path: str) -> PolicyFile:
        """Read a file named on the command line. Outside any layer it counts as the project's."""
        folder = os.path.dirname(path)
        for file in self.files_in_force:
            if file.pin and file.path == path:
                return file
        if (
            path.lower().endswith(discovery.SETTINGS_NAMES)
            and os.path.basename(folder) != "policies"
        ):
            return discovery.read("settings", self.layer_in(folder) or "project", path)
        return discovery.read("bundle", self.layer_in(os.path.dirname(folder)) or "project", path)

    def layer_in(self, folder: str) -> Layer | None:
        """Return the layer that has this folder, if any."""
        for layer, layer_folder in self.folders.items():
            if resolve_links(layer_folder) == resolve_links(folder):
                return layer
        return None

    def bundle(self, name: str) -> Bundle:
        """Return the bundle that `bundle` or `bundle/id` names, or raise with a suggestion."""
        bundle_name, slash, _ = name.partition("/")
        # Several layers may have a bundle of this name. The one in force comes first.
        bundles = sorted(self.rules.bundles, key=_is_set_aside)
        candidates = [bundle for bundle in bundles if bundle.name == bundle_name]
        if not candidates:
            full_ids = self._full_ids(name)
            if full_ids:
                raise Misuse(f'unknown bundle "{name}". Did you mean "{full_ids[0]}"?')
            of_source = [bundle.name for bundle in bundles if bundle.name.startswith(f"{name}.")]
            if of_source:
                raise Misuse(f'"{name}" is a source. Name one of: {", ".join(of_source)}.')
            raise unknown("bundle", bundle_name, (bundle.name for bundle in bundles))
        for bundle in candidates:
            if not slash or name in bundle.policies:
                return bundle
        raise unknown("policy", name, candidates[0].policies)

    def path_of(self, argument: str) -> str:
        """Take an argument for a path, or else for a bundle's name."""
        if os.path.isfile(argument) or "/" in argument or argument not in self.names():
            return argument
        return self.bundle(argument).file

    def policy_id(self, name: str) -> str:
        """Return a policy's full `bundle/id`. The id alone is enough if only one bundle has it."""
        full_ids = self._full_ids(name)
        if len(full_ids) > 1:
            raise Misuse(f'"{name}" may be {" or ".join(full_ids)}. Name one in full.')
        if full_ids:
            name = full_ids[0]
        self.bundle(name)  # raises if there is no such policy
        return name

    def _full_ids(self, short_id: str) -> list[str]:
        return [name for name in self.names() if name.endswith(f"/{short_id}")]

    def names(self) -> list[str]:
        """Return the name of every bundle and the full id of every policy."""
        names = []
        for bundle in self.rules.bundles:
            names += [bundle.name, *bundle.policies]
        return list(dict.fromkeys(names))

    def document(self, bundle: Bundle) -> BundleDocument:
        """Parse a bundle's file."""
        known = self.files_in_force + self.changes.files_as_trusted
        file = next(each for each in known if each.path == bundle.file)
        document = BundleDocument(file)
        document.name = bundle.name
        return document

    def folder_of(self, file: PolicyFile) -> str:
        """Return the folder from which a file's relative paths start."""
        if file.layer != "project":
            return self.project
        return places.folder_of(file.anchor, self.project)

    def draft(self, path: str) -> Rulebook:
        """Return a rulebook with only this file's policies, enabled and with its own options."""
        file = discovery.read("bundle", "project", absolute(path))
        document = BundleDocument(file)
        rules = self.rules_of_one(document, document.header.options, self.trusts_draft(file))
        if not document.valid:
            raise Failure(faults.as_text_lines(document.errors))
        return rules

    def rules_of_one(
        self, document: BundleDocument, options: dict[str, Any], trusted: bool
    ) -> Rulebook:
        """Return a rulebook with all of one bundle's policies. Faults go to the document."""
        folder = self.folder_of(document.file)
        policies = document.compile(folder, options)
        for policy in policies:
            policy.trusted = trusted
            if folder != self.project:
                policy.folder = folder
        bundle = Bundle(name=document.name, layer=document.file.layer, file=document.file.path)
        bundle.policies = dict.fromkeys(document.ids, "")
        return Rulebook(
            policies=sorted(policies, key=lambda policy: policy.order),
            bundles=[bundle],
            # What the user has declared secret is masked in the report on a draft too.
            options={"secrets": self.rules.secret_options, document.name: options},
            programs=self.rules.programs,
        )

    def trusts_draft(self, file: PolicyFile) -> bool:
        """A file that came with the repository must not get at secrets by being tried out."""
        outermost = places.project_folders(self.project)[-1]
        if not within(file.path, outermost):
            return True
        return self.trust.covers(file)


def _is_set_aside(bundle: Bundle) -> bool:
    return bundle.status in ("replaced", "untrusted")


def toml_files(arguments: Iterable[str]) -> list[str]:
    """Return each named file, and the policy files of each named folder, as absolute paths."""
    found: list[str] = []
    for argument in arguments:
        path = absolute(argument)
        if not os.path.lexists(path):
            raise Misuse(f"there is no file {argument}. Check the path.")
        if not os.path.isdir(path):
            found.append(path)
            continue
        in_folder = _toml_files_in(path)
        if not in_folder:
            raise Misuse(f"{argument} holds no bundle and no cpo.toml. Name a file.")
        found += in_folder
    return list(dict.fromkeys(found))


def _toml_files_in(folder: str) -> list[str]:
    """Return the *.toml files in a folder and in its policies/ folder."""
    # A project's root has TOML of other kinds, so its .claude folder is meant.
    if os.path.isdir(f"{folder}/.claude"):
        folder = f"{folder}/.claude"
    found = []
    for parent in filter(os.path.isdir, (folder, f"{folder}/policies")):
        found += [f"{parent}/{name}" for name in sorted(os.listdir(parent)) if is_bundle(name)]
    return found


def complete_name(_ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
    """Complete a name in the shell: bundles first, and policies once one bundle is left."""
    names = [name for name in Workspace().names() if name.startswith(start)]
    bundles = [name for name in names if "/" not in name]
    if len(bundles) > 1:
        return bundles
    return names
