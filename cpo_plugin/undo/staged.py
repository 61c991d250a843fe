"""Rescues content that only the index had, and that a call has dropped from there.

An undo never touches the index, so such content comes back as a file.
"""

import os

from msgspec.structs import replace

from cpo_plugin.git import history
from cpo_plugin.git.repo import Repo
from cpo_plugin.undo import losses
from cpo_plugin.undo.changes import Comparison
from cpo_plugin.undo.copier import blob_id
from cpo_plugin.undo.model import MEGABYTE, Change, Limits, Version

# Added to the name of a file whose own place is taken.
ENDING = ".staged"


def dropped_from_index(comparison: Comparison) -> list[Change]:
    """Return a deletion for each such content, and keep the content."""
    changes = []
    for stored_root, before in comparison.snapshot.checkouts.items():
        root = os.fsdecode(stored_root)
        now = comparison.look.survey.checkouts.get(root)
        repo = comparison.repos.of(root)
        if now is None or repo is None:
            continue
        dropped = {
            f"{root}/{os.fsdecode(name)}": Version(mode, blob=blob)
            for name, (mode, blob) in before.only_staged.items()
            if now.only_staged.get(name) != (mode, blob)
        }
        # If git has the working copy now, it was staged over its own older version on purpose.
        working = {path: comparison.snapshot.files.get(path) for path in dropped}
        harmless = losses.held_by_git(comparison, dict(dropped))
        harmless |= _newly_held(comparison, working)
        for path in dropped.keys() - harmless:
            changes += _rescue(comparison, repo, path, dropped[path])
    return changes


def _newly_held(comparison: Comparison, working: dict[str, Version | None]) -> set[str]:
    """Return the files whose working copy is unchanged, and clean or staged now."""
    unchanged = {path: it for path, it in working.items() if path not in comparison.changes}
    return {
        path
        for path in losses.held_by_git(comparison, unchanged)
        if losses.words_in(comparison.store.content_of(working[path]) or b"")
        != losses.committed_words(comparison, path)
    }


def _rescue(comparison: Comparison, repo: Repo, path: str, version: Version) -> list[Change]:
    limits = comparison.snapshot.limits or Limits()
    size = history.blob_sizes(repo, [version.blob]).get(version.blob, 0)
    if not 0 < size <= limits.file_megabytes * MEGABYTE:
        return []
    content = history.read_blobs(repo, [version.blob])[version.blob]
    working = comparison.snapshot.files.get(path)
    words = losses.words_in(content)
    working_words = losses.words_in(comparison.store.content_of(working) or b"")
    if not words - working_words:
        return []
    is_lost = losses.work_is_gone(words, working_words, losses.committed_words(comparison, path))
    if not is_lost and path not in comparison.changes:
        return []

    digest = comparison.store.keep(content)
    version = replace(version, size=size, digest=digest, blob=blob_id(content))
    if working or os.path.lexists(path):
        path += ENDING
    return [Change(os.fsencode(path), version, None, lost=is_lost)]
