"""The project that a command is about, its files, and the policies in force there."""

import os
from collections.abc import Iterable
from functools import cached_property

import click

from cpo_plugin.cli import faults
from cpo_plugin.cli.output import Failure, Misuse
from cpo_plugin.policy import layers, sources, trust
from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.document import unknown
from cpo_plugin.policy.model import Bundle, Layer, Rulebook, Source
from cpo_plugin.system import files, places
from cpo_plugin.system.spelling import real_path


class Workspace:
    def __init__(self, project: str | None = None) -> None:
        try:
            self.project = project or places.find_project(os.getcwd())
        except FileNotFoundError:
            raise Misuse("the working folder has been deleted. Change to another.") from None
        self.folders = sources.layer_folders(self.project)

    @classmethod
    def holding(cls, path: str) -> "Workspace":
        """The project whose .claude folder holds this file, else the current one."""
        folder = os.path.dirname(path).removesuffix("/policies")
        here = cls()
        known = {os.path.realpath(each) for each in here.folders.values()}
        if os.path.basename(folder) != ".claude" or os.path.realpath(folder) in known:
            return here
        return cls(real_path(os.path.dirname(folder)))

    @cached_property
    def sources(self) -> list[Source]:
        return sources.find(self.project).sources

    @cached_property
    def rules(self) -> Rulebook:
        return layers.assemble(self.project, self.sources)

    @cached_property
    def rules_if_trusted(self) -> Rulebook:
        return layers.assemble(self.project, self.sources, assume_trusted=True)

    def own_files(self, *roles: str) -> list[Source]:
        """What people have written, as opposed to what is shipped."""
        return [s for s in self.sources if s.role in roles and s.layer != "shipped"]

    def editable(self, user: bool) -> tuple[Layer, str]:
        """The layer to write to, and its folder. At home there is only the user's."""
        layer: Layer = "user" if user or "project" not in self.folders else "project"
        return layer, self.folders[layer]

    def read(self, path: str) -> Source:
        """A file named on the command line, in the layer where it lies, else as the project's."""
        folder = os.path.dirname(path)
        is_settings = path.lower().endswith("cpo.toml") and os.path.basename(folder) != "policies"
        home = os.path.realpath(folder if is_settings else os.path.dirname(folder))
        layer = next((n for n, f in self.folders.items() if os.path.realpath(f) == home), None)
        return sources.read("settings" if is_settings else "bundle", layer or "project", path)

    def bundle(self, name: str) -> Bundle:
        """The bundle that `name` or `name/id` stands for. Raises Invalid, with a suggestion."""
        every = sorted(self.rules.bundles, key=lambda b: b.status in ("replaced", "untrusted"))
        named = [bundle for bundle in every if bundle.name == name.partition("/")[0]]
        if not named:
            owners = [full for full in self.names() if full.endswith(f"/{name}")]
            if owners:
                raise Misuse(f'unknown bundle "{name}". Did you mean "{owners[0]}"?')
            raise unknown("bundle", name.partition("/")[0], (bundle.name for bundle in every))
        holding = [bundle for bundle in named if "/" not in name or name in bundle.policies]
        if not holding:
            raise unknown("policy", name, named[0].policies)
        return holding[0]

    def policy_id(self, name: str) -> str:
        """An id alone serves if only one bundle has it."""
        owners = [full for full in self.names() if full.endswith(f"/{name}")]
        if len(owners) > 1:
            raise Misuse(f'"{name}" may be {" or ".join(owners)}. Name one in full.')
        full = owners[0] if owners else name
        self.bundle(full)
        return full

    def names(self) -> list[str]:
        every = (name for b in self.rules.bundles for name in (b.name, *b.policies))
        return list(dict.fromkeys(every))

    def document(self, bundle: Bundle) -> BundleDocument:
        document = BundleDocument(next(s for s in self.sources if s.path == bundle.file))
        document.name = bundle.name
        return document

    def folder_of(self, source: Source) -> str:
        """Where a file's paths start."""
        if source.layer != "project":
            return self.project
        return places.folder_of(source.path, self.project)

    def draft(self, path: str) -> Rulebook:
        """One file's policies and no others, on and with its own options."""
        document = BundleDocument(sources.read("bundle", "project", os.path.abspath(path)))
        folder = self.folder_of(document.source)
        policies = document.compile(folder)
        if not document.valid:
            raise Failure(faults.as_text_lines(f for f in document.faults if f.severity == "error"))
        # A file that came with the repository must not get at secrets by being tried out.
        inside = files.within(document.source.path, places.project_folders(self.project)[-1])
        trusted = not inside or trust.is_trusted(trust.stored(), self.project, document.source)
        for policy in policies:
            policy.trusted = trusted
            policy.folder = None if folder == self.project else folder
        policies.sort(key=lambda policy: (-policy.priority, policy.when.cost, policy.id))
        bundle = Bundle(name=document.name, layer="project", file=document.source.path)
        bundle.policies = dict.fromkeys(document.ids, "")
        return Rulebook(
            policies=policies,
            bundles=[bundle],
            options={document.name: document.header.options},
            programs=self.rules.programs,
        )


def toml_files(arguments: Iterable[str]) -> list[str]:
    """Each file, and for a folder the *.toml files in it and in its policies folder."""
    found: list[str] = []
    for argument in arguments:
        path = os.path.abspath(argument)
        if not os.path.lexists(path):
            raise Misuse(f"there is no file {argument}. Check the path.")
        inside = _toml_in(path) if os.path.isdir(path) else [path]
        if not inside:
            raise Misuse(f"{argument} holds no bundle and no cpo.toml. Name a file.")
        found += inside
    return list(dict.fromkeys(found))


def _toml_in(folder: str) -> list[str]:
    """A project's root has TOML of other kinds, so its .claude folder is meant."""
    if os.path.isdir(f"{folder}/.claude"):
        folder = f"{folder}/.claude"
    return [
        f"{each}/{name}"
        for each in (folder, f"{folder}/policies")
        if os.path.isdir(each)
        for name in sorted(os.listdir(each))
        if name.endswith(".toml") and not name.startswith((".", "#"))
    ]


def complete_name(_ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
    """Bundles first; their policies once a bundle's name has been typed."""
    names = [name for name in Workspace().names() if name.startswith(start)]
    bundles = [name for name in names if "/" not in name]
    return bundles if len(bundles) > 1 else names
