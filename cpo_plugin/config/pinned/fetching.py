"""Fetches a source's bundles at one revision, checks them and stores them."""

import os
from functools import partial

from cpo_plugin.config.pinned import store, urls
from cpo_plugin.config.strays import MAX_FILE_BYTES, is_bundle
from cpo_plugin.config.trust.records import read_records
from cpo_plugin.git.fetch import FetchLimits, Mirror
from cpo_plugin.language.bundle import BundleDocument
from cpo_plugin.language.model import Pin, PolicyFile
from cpo_plugin.secrets.known import Secrets
from cpo_plugin.secrets.records import mask_secrets
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.errors import CpoError

MAX_BUNDLES = 200


def fetch(
    git: str,
    revision: str,
    limits: FetchLimits,
    environment: Environment,
    branches: list[str] | None = None,
) -> str:
    """Store the bundles at a branch, tag or commit, and return the commit. Raises CpoError.

    With no revision, it takes the default branch. With `branches`, the commit must be on one of
    those, on the default branch or under a tag.
    """
    with store.draft(environment) as folder:
        mask = partial(mask_secrets, secrets=Secrets.without_files(environment))
        mirror = Mirror(folder, limits, environment, mask)
        mirror.fetch(git, needs_head=not revision)
        commit = mirror.resolve(revision)
        if branches is not None and not mirror.is_published(commit, branches):
            raise CpoError(
                f"{commit[:9]} is under no tag and on no branch that you trust. Merge or tag it,"
                f" or review it and run `cpo trust --source {git}` here"
            )
        texts = _bundles_at(mirror, commit)
        _check(texts, folder, environment)
    store.publish(urls.canonical(git), commit, texts, environment)
    return commit


def sync(
    pins: list[Pin], limits: FetchLimits, environment: Environment, from_any_branch: bool = False
) -> dict[Pin, str]:
    """Fetch the pins that are missing or damaged. Return the cause for each that failed."""
    failures = {}
    for pin in pins:
        if not pin.commit:
            failures[pin] = f"it has no commit. Run `cpo update {pin.name}`"
        elif not store.is_as_fetched(pin.url, pin.commit, environment):
            branches = None if from_any_branch else _trusted_branches(pin, environment)
            try:
                fetch(pin.git, pin.commit, limits, environment, branches)
            except (CpoError, OSError) as error:
                # A copy that only lacks the checksums of a fetch still serves.
                if not pin.is_fetched:
                    failures[pin] = str(error)
        elif not pin.is_fetched:  # it has been mended since the pin was read
            store.announce(environment)
    return failures


def _trusted_branches(pin: Pin, environment: Environment) -> list[str] | None:
    """Return the further branches that a pin may be on, or None if any will do.

    A pull moves a project's pin, and nobody reviews what a trusted URL then brings.
    """
    records = read_records(environment)
    if pin.layer != "project" or pin.url not in records.sources:
        return None
    if store.has(pin.url, pin.commit, environment):
        return None
    return records.branches.get(pin.url, [])


def _bundles_at(mirror: Mirror, commit: str) -> dict[str, bytes]:
    entries = [entry for entry in mirror.entries(commit, "policies") if is_bundle(entry.name)]
    if not entries:
        raise CpoError(f"it has no policies/*.toml at {commit[:9]}. Check the URL and the revision")
    if len(entries) > MAX_BUNDLES:
        raise CpoError(f"it has more than {MAX_BUNDLES} bundles. Merge some, or split the source")
    texts = {}
    for entry in entries:
        if not entry.is_plain_file or os.path.basename(entry.name) != entry.name:
            raise CpoError(f"policies/{entry.name} is a link or a folder. Make it a plain file")
        if entry.size > MAX_FILE_BYTES:
            raise CpoError(f"policies/{entry.name} is over {MAX_FILE_BYTES >> 20} MB. Split it")
        texts[entry.name] = mirror.blob(entry.id)
    return texts


def _check(texts: dict[str, bytes], folder: str, environment: Environment) -> None:
    """Raise CpoError for an invalid bundle. Once stored, it would make CPO refuse every call."""
    lines = []
    for name, content in texts.items():
        document = BundleDocument(PolicyFile("bundle", "project", f"{folder}/{name}", content))
        document.compile(folder, environment=environment)
        lines += [f"policies/{name}:{error.line}: {error.message}" for error in document.errors]
    if lines:
        raise CpoError("\n".join(["a bundle is invalid. Mend it in the source:", *lines]))
