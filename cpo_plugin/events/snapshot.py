"""Finds what a shell command really wrote: notes the working tree before it, and compares after."""

import contextlib
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec import Struct

from cpo_plugin.events import checkouts
from cpo_plugin.events.actions import FileWrite, FileWritten
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents, Text
from cpo_plugin.shell.model import Access, Command, Operation, Script
from cpo_plugin.shell.table import read_only
from cpo_plugin.shell.tree_walk import files_inside
from cpo_plugin.system import files, places
from cpo_plugin.system.git import Repo
from cpo_plugin.system.git_status import status
from cpo_plugin.system.spelling import real_path

MAX_KEPT_BYTES = 32 * 2**20

# Whether any policy cares about the file at this path.
Wanted = Callable[[str], bool]


class Stamp(NamedTuple):
    """What changes whenever a file does."""

    size: int
    changed_ns: int
    inode: int


class Noted(Struct, array_like=True):
    """One file as it was. It has no stamp if it was absent, and no content if that didn't fit."""

    stamp: Stamp | None
    content: bytes | None = None

    def read(self) -> bytes | None:
        return self.content


class Snapshot(Struct):
    """The state before a command, by path. Git knows the clean files, so they are not noted."""

    marks: dict[bytes, checkouts.Mark] = {}
    files: dict[bytes, Noted] = {}
    version: int = 1


class _Changed(NamedTuple):
    path: str
    existed: bool
    read_old: Callable[[], bytes | None]


def location(call: Call) -> str:
    """Give the path of a call's snapshot, which is the same before and after it runs."""
    # Some agents give no call id. Then the text tells parallel commands apart.
    call_id = call.tool_use.tool_use_id
    if not call_id:
        call_id = str(zlib.crc32((call.shell_text or "").encode(errors="replace")))
    name = places.file_name(f"{call.session.id}-{call_id}")
    if call.session.agent_id:
        name += ".subagent"
    return places.data("snapshots", name, environment=call.environment)


# Before the command


def take(
    call: Call, script: Script, wanted: Wanted, named: Iterable[str], dirty_matters: bool
) -> None:
    """Store a snapshot of the files that the command may change.

    `named` are files to note even if git ignores them. Without `dirty_matters`, git is not asked
    which files are dirty.
    """
    if _only_reads(script):
        return
    folders = {call.session.project, call.session.cwd}
    folders.update(command.cwd for command in script.commands if command.cwd)
    repos = checkouts.involved(call.repos, folders)
    dirty: list[str] = []
    if dirty_matters:
        repos += checkouts.nested(call.repos, repos)
        # Where git can't answer, the parsed targets serve, and the command is not held up again.
        repos = [repo for repo in repos if not status(repo).problem]
        for repo in repos:
            dirty.extend(os.path.join(repo.root, change.path) for change in status(repo).changes)

    marks = {os.fsencode(repo.root): checkouts.mark(repo) for repo in repos}
    paths = dict.fromkeys([*_targets(script), *_arguments(script), *named, *dirty])
    snapshot = Snapshot(marks, _note_files(filter(wanted, paths)))
    # A full disk must not refuse the command that would clear it. The parsed targets will serve.
    with contextlib.suppress(OSError):
        path = location(call)
        files.make_private_folder(os.path.dirname(path))
        files.write_atomically(path, msgspec.msgpack.encode(snapshot))


def _note_files(paths: Iterable[str]) -> dict[bytes, Noted]:
    """Note each file's stamp, and its content while there is room."""
    noted_files = {}
    room = MAX_KEPT_BYTES
    for path in paths:
        noted = Noted(_stamp(path))
        if noted.stamp and noted.stamp.size <= room:
            noted.content = _content(path)
            room -= len(noted.content or b"")
        noted_files[os.fsencode(path)] = noted
    return noted_files


def _only_reads(script: Script) -> bool:
    """Whether the text surely changes nothing. Half of all commands don't, and need not wait."""
    if not script.complete or _writes(script):
        return False
    return all(_is_read_only(command) for command in script.commands)


def _is_read_only(command: Command) -> bool:
    if "/" in command.invoked or not read_only.EXCEPT_WITH.isdisjoint(command.flags):
        return False
    if command.program == "git" and read_only.GIT_SUBCOMMANDS.intersection(command.words[:1]):
        return True
    return command.program in read_only.PROGRAMS


def _writes(script: Script) -> list[Access]:
    return [effect for effect in script.effects if isinstance(effect, Access) and effect.operation]


def _targets(script: Script) -> Iterator[str]:
    """Find the files that the text is known to write."""
    for access in _writes(script):
        if access.unknown:
            continue
        if not os.path.isdir(access.path):
            yield access.path
        elif access.recursive:
            yield from files_inside(access)


def _arguments(script: Script) -> Iterator[str]:
    """Find the files that a program is given, as in `gen.py .env`. Git tracks the rest."""
    paths: list[str] = []
    for command in script.commands:
        if command.cwd and command.program != "git":
            paths.extend(files.from_folder(command.cwd, word) for word in command.words)
    for path in dict.fromkeys(paths):
        if os.path.isfile(path):
            yield real_path(path)


# After the command


def derive_changes(call: Call, script: Script, wanted: Wanted) -> None:
    """Add `file.write` and `file.written` for each change since the snapshot."""
    parsed = {access.path: access for access in _writes(script)}
    for changed in _changes(call, script, wanted):
        _add_events(call, changed, parsed.get(changed.path))


def _add_events(call: Call, changed: _Changed, access: Access | None) -> None:
    """`access` is the part of the text that is known to write this file, if there is one."""
    operation = _operation(changed, access)
    contents = Contents(
        lambda: _as_text(changed.read_old()),
        lambda _: _as_text(_content(changed.path)),
        deleted=operation == "delete",
    )
    via = access.via if access else call.tool_use.tool_name
    command = access.command if access else None
    for name, data_class in (("file.write", FileWrite), ("file.written", FileWritten)):
        data = data_class(
            path=changed.path,
            operation=operation,
            via=via,
            applied=True,
            _contents=lambda: contents,
        )
        call.add(name, data, call.events[0], command)


def _operation(changed: _Changed, access: Access | None) -> Operation:
    if not os.path.exists(changed.path):
        return "delete"
    if not changed.existed:
        return "create"
    if access and access.operation in ("overwrite", "append"):
        return access.operation
    return "edit"


def _changes(call: Call, script: Script, wanted: Wanted) -> Iterator[_Changed]:
    snapshot = _load(location(call))
    if snapshot is None:
        # The policy is newer than the command, so only the parsed targets are known.
        for path in dict.fromkeys(_targets(script)):
            if _stamp(path):
                yield _Changed(path, True, lambda: None)
        return

    taken_ns = os.stat(location(call)).st_ctime_ns
    noted_files = {os.fsdecode(path): noted for path, noted in snapshot.files.items()}
    for path, noted in noted_files.items():
        if _differs(path, noted):
            yield _Changed(path, noted.stamp is not None, noted.read)
    for root, mark in snapshot.marks.items():
        repo = Repo(os.fsdecode(root), environment=call.environment)
        for name, commit in checkouts.changed_since(repo, mark).items():
            path = os.path.join(repo.root, name)
            existed = bool(commit)
            if path not in noted_files and wanted(path) and _was_touched(path, existed, taken_ns):
                yield _Changed(path, existed, partial(checkouts.blob, repo, commit, name))


def _load(path: str) -> Snapshot | None:
    try:
        stored = files.read_bytes(path, 4 * MAX_KEPT_BYTES)
        return msgspec.msgpack.decode(stored or b"", type=Snapshot)
    except (msgspec.DecodeError, files.TooLarge):
        return None


def _differs(path: str, noted: Noted) -> bool:
    if _stamp(path) == noted.stamp:
        return False
    return noted.content is None or _content(path) != noted.content


def _was_touched(path: str, existed: bool, since_ns: int) -> bool:
    """Whether the file itself changed. `git reset --soft` or an ignore rule changes only status."""
    stamp = _stamp(path)
    if stamp:
        return stamp.changed_ns >= since_ns
    return existed and not os.path.lexists(path)


def _stamp(path: str) -> Stamp | None:
    """Give the stamp of a regular file, or else None."""
    try:
        facts = os.stat(path)
    except OSError:
        return None
    if not stat.S_ISREG(facts.st_mode):
        return None
    return Stamp(facts.st_size, facts.st_ctime_ns, facts.st_ino)


def _content(path: str) -> bytes | None:
    """Read a file if possible. One that is unreadable or huge is no ground for a refusal."""
    try:
        return files.read_bytes(path)
    except (files.TooLarge, OSError):
        return None


def _as_text(data: bytes | None) -> Text:
    return None if data is None else files.as_text(data)
