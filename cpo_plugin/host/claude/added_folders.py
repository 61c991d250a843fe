"""The folders that the user has added to a session, which count as inside the project.

No payload lists them. Claude Code notes them all in the transcript, but writes that a moment late,
so its command line and the DirectoryAdded hook are consulted too.
"""

import contextlib
import mmap
import os

import msgspec

from cpo_plugin.events.model import Session
from cpo_plugin.host.claude import settings
from cpo_plugin.policy import sources, trust
from cpo_plugin.system import files, places
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.git import Repos
from cpo_plugin.system.spelling import real_path

_SNAPSHOT_MARK = b'"attachment":{"type":"environment"'


class _Snapshot(msgspec.Struct, rename="camel"):
    additional_working_directories: list[str] = []


class _Attachment(msgspec.Struct):
    snapshot: _Snapshot


class _Line(msgspec.Struct):
    attachment: _Attachment


def of(session: Session) -> list[str]:
    """A source that can't be read adds nothing, so its folders are guarded as outside."""
    start = places.session_start(session.project)
    chosen = _on_command_line() + _remembered(session.id)
    noted = _in_transcript(session.transcript_path)
    unvouched: list[str] = []
    for folder in places.searched_folders(start):
        for scope, path in settings.locations(folder).items():
            # Of the folders above the start, Claude Code reads only the local file.
            is_read = folder == start or scope == "local"
            named = named_in(path)
            if named and scope in ("project", "local") and not _is_vouched_for(folder, path):
                unvouched += named + [os.path.join(folder, name) for name in named]
            elif is_read:
                chosen += named

    def resolved(names: list[str]) -> set[str]:
        valid = (name for name in names if name and "\0" not in name)
        return {real_path(os.path.join(start, os.path.expanduser(name))) for name in valid}

    folders = resolved(chosen) | (resolved(noted) - resolved(unvouched))
    # As with a session started there, the whole home folder is never one project.
    home = real_path(places.home())
    return sorted(folder for folder in folders if not files.within(home, folder))


def remember(session_id: str, folder: str) -> None:
    path = _record(session_id)
    files.make_private_folder(os.path.dirname(path))
    with open(path, "ab") as record:
        record.write(os.fsencode(folder) + b"\0")


def named_in(path: str) -> list[str]:
    """A settings.json's `permissions.additionalDirectories`."""
    try:
        permissions = msgspec.convert(settings.read(path).get("permissions", {}), settings.Json)
        return msgspec.convert(permissions.get("additionalDirectories", []), list[str])
    except (CpoError, OSError, msgspec.ValidationError):
        return []


def _is_vouched_for(folder: str, path: str) -> bool:
    """The user has trusted the file, or it is their local one and did not come with a clone."""
    if trust.is_trusted(trust.stored(), folder, sources.read("settings", "project", path)):
        return True
    if not path.endswith(".local.json") or real_path(path) != path:
        return False
    repo = Repos().of(path)
    if repo is None or not files.within(folder, repo.root):
        return False
    return repo.ask("ls-files", "--", f":(literal,icase){os.path.relpath(path, repo.root)}") == ""


def _record(session_id: str) -> str:
    return places.data("cache", f"{places.file_name(session_id)}.folders")


def _remembered(session_id: str) -> list[str]:
    return os.fsdecode(files.read_bytes(_record(session_id)) or b"").split("\0")


def _on_command_line() -> list[str]:
    """Only Linux shows a process's arguments unambiguously. Elsewhere the transcript serves."""
    host = os.environ.get("CLAUDE_PID", "")
    words: list[str] = []
    if host.isdigit():
        with contextlib.suppress(OSError):
            words = os.fsdecode(files.read_bytes(f"/proc/{host}/cmdline") or b"").split("\0")
    folders, listing = [], False
    for word in words:
        if word == "--":
            break
        if word.startswith("--add-dir="):
            folders.append(word.removeprefix("--add-dir="))
        if word.startswith("-"):
            listing = word == "--add-dir"
        elif listing:
            folders.append(word)
    return folders


def _in_transcript(path: str | None) -> list[str]:
    """From the latest note of the environment. Within a message, its quotes would be escaped."""
    if not path or not os.path.isfile(path):
        return []
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
            mark = text.rfind(_SNAPSHOT_MARK)
            if mark < 0:
                return []
            text.seek(text.rfind(b"\n", 0, mark) + 1)
            line = msgspec.json.decode(text.readline(), type=_Line)
    except (OSError, ValueError, msgspec.DecodeError):
        return []
    return line.attachment.snapshot.additional_working_directories
