"""Records which of a project's files the user has vouched for, by their content."""

import os
import time
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from cpo_plugin.policy.model import Source
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.git import Repos
from cpo_plugin.system.spelling import fold, spelled

FORMAT_VERSION = 1


class Records(Struct):
    """The contents of trust.json."""

    version: int = FORMAT_VERSION
    # For each project's folder: each file's path from there, and its SHA-256.
    projects: dict[str, dict[str, str]] = {}


def records_path(environment: Environment = PROCESS) -> str:
    """Return where the records are kept."""
    return places.store("trust.json", environment=environment)


def decode(content: bytes | None) -> Records | None:
    """Parse the records. None if they are damaged or from a later release: nothing is trusted."""
    if not content:
        return Records()
    try:
        records = msgspec.json.decode(content, type=Records)
    except (msgspec.DecodeError, UnicodeError):
        return None
    if records.version != FORMAT_VERSION:
        return None
    return records


def stored(environment: Environment = PROCESS) -> Records | None:
    """Read and parse the user's records."""
    return decode(files.read_bytes(records_path(environment)))


def is_trusted(
    records: Records | None, project: str, source: Source, environment: Environment = PROCESS
) -> bool:
    """Whether a file may loosen the rules. Only a project's files need a record for that.

    A linked worktree shares what was recorded for its main checkout.
    """
    if source.layer != "project":
        return True
    if records is None:
        return False
    folder = places.folder_of(source.path, project)
    name = os.path.relpath(source.path, folder)
    digest = _digest(source)
    for checkout in (folder, main_checkout(folder, environment)):
        for key in _spellings_of(checkout, records):
            if records.projects[key].get(name) == digest:
                return True
    return False


def record(project: str, sources: Iterable[Source], keep_others: bool = False) -> None:
    """Trust exactly these contents. With no sources, withdraw the project's trust.

    In a monorepo each file is recorded under its own folder, so its trust holds from any other.
    """
    path = records_path()
    files.make_private_folder(os.path.dirname(path))
    with files.locked(f"{path}.lock"):
        records = stored()
        if records is None:
            os.replace(path, f"{path}.unreadable-{time.time_ns()}")
            records = Records()
        if not keep_others:
            _forget(records, project)
        for source in sources:
            folder = places.folder_of(source.path, project)
            digests = records.projects.setdefault(folder, {})
            digests[os.path.relpath(source.path, folder)] = _digest(source)
        text = msgspec.json.format(msgspec.json.encode(records))
        files.write_atomically(path, text + b"\n")


def main_checkout(project: str, environment: Environment = PROCESS) -> str:
    """Return the same folder in the main checkout if this is a linked worktree, else `project`."""
    repo = Repos(environment).of(project)
    if repo is None or repo.git_dir == repo.common_dir:
        return project
    # Anyone can write a .git file, so the main checkout must name this worktree in return.
    back_link = files.read_text(os.path.join(repo.git_dir, "gitdir")) or ""
    named = os.path.realpath(os.path.join(repo.git_dir, back_link.strip()))
    if named != os.path.join(repo.root, ".git"):
        return project
    if not files.within(repo.git_dir, repo.common_dir):
        return project
    return os.path.dirname(repo.common_dir) + project.removeprefix(repo.root)


def _forget(records: Records, project: str) -> None:
    for folder in places.project_folders(project):
        for key in _spellings_of(folder, records):
            del records.projects[key]


def _spellings_of(folder: str, records: Records) -> list[str]:
    """Return the keys that name this folder. A key may spell it as the user once typed it."""
    similar = [key for key in records.projects if fold(key) == fold(folder)]
    return [key for key in similar if spelled(key) == spelled(folder)]


def _digest(source: Source) -> str:
    # Imported late: it is slow to load, and not needed while the cache of policies holds.
    import hashlib

    return hashlib.sha256(source.content or b"").hexdigest()
