"""Which of a project's files the user has vouched for, by content."""

import os
import time
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from cpo_plugin.policy.model import Source
from cpo_plugin.system import files, places
from cpo_plugin.system.git import Repos
from cpo_plugin.system.spelling import fold, spelled

FORMAT_VERSION = 1


class Records(Struct):
    version: int = FORMAT_VERSION
    # For each project's folder: each file's path from there, and its SHA-256.
    projects: dict[str, dict[str, str]] = {}


def decode(content: bytes | None) -> Records | None:
    """None if the file is damaged or from a later release. Then nothing is trusted."""
    try:
        records = msgspec.json.decode(content, type=Records) if content else Records()
    except (msgspec.DecodeError, UnicodeError):
        return None
    return records if records.version == FORMAT_VERSION else None


def is_trusted(records: Records | None, project: str, source: Source) -> bool:
    """A linked worktree shares what was recorded for its main checkout."""
    if source.layer != "project":
        return True
    folder = places.folder_of(source.path, project)
    name, digest = _entry(folder, source)
    known = records.projects if records else {}
    return any(
        known[key].get(name) == digest
        for checkout in (folder, main_checkout(folder))
        for key in _keys_for(checkout, known)
    )


def stored() -> Records | None:
    return decode(files.read_bytes(places.store("trust.json")))


def record(project: str, sources: Iterable[Source], keep_others: bool = False) -> None:
    """Trust exactly these contents. With no sources, withdraw the project's trust.

    In a monorepo each file is recorded under its own folder, so its trust holds from any other.
    """
    path = places.store("trust.json")
    files.make_private_folder(places.store())
    with files.locked(f"{path}.lock"):
        records = stored()
        if records is None:
            os.replace(path, f"{path}.unreadable-{time.time_ns()}")
            records = Records()
        if not keep_others:
            for folder in places.project_folders(project):
                for key in _keys_for(folder, records.projects):
                    del records.projects[key]
        for source in sources:
            folder = places.folder_of(source.path, project)
            name, digest = _entry(folder, source)
            records.projects.setdefault(folder, {})[name] = digest
        files.write_atomically(path, msgspec.json.format(msgspec.json.encode(records)) + b"\n")


def _keys_for(folder: str, known: Iterable[str]) -> list[str]:
    """A record may spell its folder as the user once typed it."""
    return [key for key in known if fold(key) == fold(folder) and spelled(key) == spelled(folder)]


def _entry(project: str, source: Source) -> tuple[str, str]:
    import hashlib  # slow to load, and not needed while the cache of policies holds

    return os.path.relpath(source.path, project), hashlib.sha256(source.content or b"").hexdigest()


def main_checkout(project: str) -> str:
    """This folder's twin in the main checkout, if it is in a linked worktree. Else itself."""
    repo = Repos().of(project)
    if repo is None or repo.git_dir == repo.common_dir:
        return project
    # Anyone can write a .git file, so the main checkout must name this worktree in return.
    back = (files.read_text(os.path.join(repo.git_dir, "gitdir")) or "").strip()
    named = os.path.realpath(os.path.join(repo.git_dir, back)) == os.path.join(repo.root, ".git")
    if not named or not files.within(repo.git_dir, repo.common_dir):
        return project
    return os.path.dirname(repo.common_dir) + project.removeprefix(repo.root)
