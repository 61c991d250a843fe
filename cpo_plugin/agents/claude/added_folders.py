"""Finds the folders that the user has added to a session, which count as inside the project.

No payload lists them. Claude Code notes them all in the transcript, but writes that a moment late,
so its settings, its command line and the DirectoryAdded hook are consulted too.
"""

import mmap
import os
from typing import NamedTuple

import msgspec

from cpo_plugin.agents.claude import settings
from cpo_plugin.agents.decoding import Json
from cpo_plugin.config import discovery
from cpo_plugin.config.trust.project import ProjectTrust
from cpo_plugin.engine.stores import session_files
from cpo_plugin.engine.stores.session_files import SessionFile, SessionRecord
from cpo_plugin.events.model import Session
from cpo_plugin.git import index
from cpo_plugin.git.repo import Repos
from cpo_plugin.paths.pure import from_folder, join, within
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import CpoError

# Within a message its quotes would be escaped, so only Claude Code's own note has this text.
_ENVIRONMENT_NOTE = b'"attachment":{"type":"environment"'


class _Snapshot(msgspec.Struct, rename="camel"):
    additional_working_directories: list[str] = []


class _Attachment(msgspec.Struct):
    snapshot: _Snapshot


class _Note(msgspec.Struct):
    attachment: _Attachment


class _Reported(SessionRecord):
    """The folders that the DirectoryAdded hook has reported."""

    folders: list[str] = []


class _InSettings(NamedTuple):
    """The folders that settings files add: by the user's choice, or only by a repository's."""

    trusted: list[str]
    untrusted: list[str]


def of(session: Session, environment: Environment = PROCESS) -> list[str]:
    """List a session's added folders. A source that can't be read adds none."""
    start = places.session_start(session.project, environment)

    def resolve(names: list[str]) -> set[str]:
        valid = [name for name in names if name and "\0" not in name]
        return {real_path(from_folder(start, environment.expand_user(name))) for name in valid}

    in_settings = _in_settings(start, environment)
    folders = resolve(_in_transcript(session.transcript_path)) - resolve(in_settings.untrusted)
    folders |= resolve(in_settings.trusted)
    folders |= resolve(_on_command_line(environment))
    folders |= resolve(_reported(session.id, environment).read().folders)
    # As with a session started there, the whole home folder is never one project.
    home = real_path(environment.home)
    return sorted(folder for folder in folders if not within(home, folder))


def remember(session_id: str, folder: str, environment: Environment = PROCESS) -> None:
    """Note a folder that the DirectoryAdded hook has reported."""
    with _reported(session_id, environment).editing() as reported:
        reported.folders.append(folder)


def named_in(path: str) -> list[str]:
    """Read `permissions.additionalDirectories` from a settings.json."""
    try:
        permissions = msgspec.convert(settings.read(path).get("permissions", {}), Json)
        return msgspec.convert(permissions.get("additionalDirectories", []), list[str])
    except (CpoError, OSError, msgspec.ValidationError):
        return []


def _in_settings(start: str, environment: Environment) -> _InSettings:
    found = _InSettings([], [])
    for folder in places.searched_folders(start, environment):
        for scope, path in settings.locations(folder, environment).items():
            names = named_in(path)
            if not names:
                continue
            if scope in ("project", "local") and not _is_users_choice(folder, path, environment):
                found.untrusted.extend(names)
                found.untrusted.extend(join(folder, name) for name in names)
            # Of the folders above the start, Claude Code reads only the local file.
            elif folder == start or scope == "local":
                found.trusted.extend(names)
    return found


def _is_users_choice(folder: str, path: str, environment: Environment) -> bool:
    """Whether the user has trusted the file, or it is their local one and came with no clone."""
    file = discovery.read("settings", "project", path)
    if ProjectTrust(folder, environment).covers(file):
        return True
    if not path.endswith(".local.json") or real_path(path) != path:
        return False
    repo = Repos(environment).of(path)
    if repo is None or not within(folder, repo.root):
        return False
    return index.tracks(repo, path, in_any_case=True) is False


def _reported(session_id: str, environment: Environment) -> SessionFile[_Reported]:
    return session_files.of_session(_Reported, session_id, "folders", environment)


def _on_command_line(environment: Environment) -> list[str]:
    """List the values of Claude Code's `--add-dir`."""
    folders = []
    after_flag = False
    for word in _command_line(environment.get("CLAUDE_PID", "")):
        if word == "--":
            break
        if word.startswith("--add-dir="):
            folders.append(word.removeprefix("--add-dir="))
        if word.startswith("-"):
            after_flag = word == "--add-dir"
        elif after_flag:
            folders.append(word)
    return folders


def _command_line(pid: str) -> list[str]:
    """Read a process's arguments, which only Linux shows unambiguously."""
    if not pid.isdigit():
        return []
    try:
        return os.fsdecode(files.read_bytes(f"/proc/{pid}/cmdline") or b"").split("\0")
    except OSError:
        return []


def _in_transcript(path: str | None) -> list[str]:
    """List the folders in the transcript's latest note of the environment."""
    if not path or not os.path.isfile(path):
        return []
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            position = text.rfind(_ENVIRONMENT_NOTE)
            if position < 0:
                return []
            text.seek(text.rfind(b"\n", 0, position) + 1)
            note = msgspec.json.decode(text.readline(), type=_Note)
    except (OSError, ValueError, msgspec.DecodeError):
        return []
    return note.attachment.snapshot.additional_working_directories
