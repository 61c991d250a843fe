"""Finds files that look meant to be loaded, but have the wrong name or place.

Their rules would silently do nothing, so each becomes a warning that says where it belongs.
"""

import os
from collections.abc import Iterator

from cpo_plugin.language.model import Layer, PolicyFile
from cpo_plugin.paths.pure import join
from cpo_plugin.paths.spelling import same_name
from cpo_plugin.paths.walk import Walk, names_in
from cpo_plugin.system import files

# The largest file that is read as a bundle or a cpo.toml.
MAX_FILE_BYTES = 2 * 2**20
# How the names begin of folders where bundles get put by mistake.
_MISTAKEN_FOLDERS = ("pol", "rule", "bundle", "cpo", ".pol")
_MISTAKEN_EXTENSIONS = (".toml", ".tml", ".yaml", ".yml")
_BACKUP_ENDINGS = ("~", ".bak", ".orig", ".rej", ".swp", ".swo", ".tmp", ".save")
_LITTER_ENDINGS = (*_BACKUP_ENDINGS, ".md", ":Zone.Identifier")


def is_litter(name: str) -> bool:
    """Whether a file is an editor's backup, a note or the like, which no one expects to load."""
    return name.startswith("#") or name.endswith(_LITTER_ENDINGS)


def is_bundle(name: str) -> bool:
    """Whether a file of this name in a `policies` folder is loaded."""
    return name.endswith(".toml") and not name.startswith(".") and not is_litter(name)


def beside_policies(layer: Layer, folder: str) -> Iterator[PolicyFile]:
    """Yield the strays in the folder that holds a layer's `policies`, or just above it."""
    for name in names_in(folder):
        if layer == "project" and same_name(folder, name, "cpo.local.toml"):
            continue
        problem = _why_misplaced(folder, name)
        if problem:
            yield PolicyFile("stray", layer, f"{folder}/{name}", None, problem)

    above = join(os.path.dirname(folder), "cpo.toml")
    if layer == "project" and os.path.isfile(above):
        problem = f'settings are not read from here. Move the file to "{folder}".'
        yield PolicyFile("stray", layer, above, None, problem)


def among_policies(layer: Layer, path: str) -> Iterator[PolicyFile]:
    """Yield a stray if this entry of a `policies` folder, not named *.toml, is or holds bundles."""
    if os.path.isdir(path):
        if _holds_toml_at_any_depth(path):
            problem = (
                "bundles in a subfolder are not loaded. Move them up into the policies folder."
            )
            yield PolicyFile("stray", layer, path, None, problem)
    elif path.lower().endswith(_MISTAKEN_EXTENSIONS) or _holds_policies(path):
        problem = "this looks like a bundle but is not loaded. Name it *.toml."
        yield PolicyFile("stray", layer, path, None, problem)


def _why_misplaced(folder: str, name: str) -> str | None:
    """Say what is wrong with an entry beside `policies`. None if it is nothing of CPO's."""
    if is_litter(name):
        return None
    if same_name(folder, name, "policies") or same_name(folder, name, "cpo.toml"):
        return None
    path = f"{folder}/{name}"
    lower_name = name.lower()
    if lower_name.startswith(_MISTAKEN_FOLDERS) and os.path.isdir(path):
        if any(inner.endswith(".toml") for inner in names_in(path)):
            return f'bundles here are not loaded. Move them to "{folder}/policies".'
    elif lower_name.startswith(("cpo.", ".cpo.")):
        return 'this file is not loaded. Put its settings in "cpo.toml".'
    elif lower_name.endswith(".toml") and _holds_policies(path):
        return f'this bundle is not loaded. Move it to "{folder}/policies".'
    return None


def _holds_policies(path: str) -> bool:
    try:
        content = files.read_bytes(path, MAX_FILE_BYTES)
    except (files.TooLarge, OSError):
        return False
    return content is not None and b"[[policy]]" in content


def _holds_toml_at_any_depth(folder: str) -> bool:
    return any(path.endswith(".toml") for path in Walk(folder).files())
