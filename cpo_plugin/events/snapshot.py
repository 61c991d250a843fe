"""What a shell command really wrote: note the working tree before it, and compare after."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import msgspec
from msgspec import Struct

from cpo_plugin.events import checkouts
from cpo_plugin.events.actions import FileWrite, FileWritten
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents, Text
from cpo_plugin.shell.model import Access, Operation, Script
from cpo_plugin.shell.table import read_only
from cpo_plugin.shell.tree_walk import files_inside
from cpo_plugin.system import files, places
from cpo_plugin.system.git import Repo
from cpo_plugin.system.git_status import status
from cpo_plugin.system.spelling import real_path

MAX_KEPT_BYTES = 32 * 2**20

Stamp = tuple[int, int, int]
Wanted = Callable[[str], bool]


class Noted(Struct, array_like=True):
    stamp: Stamp | None
    content: bytes | None = None

    def read(self) -> bytes | None:
        return self.content


class Snapshot(Struct):
    """Git knows the clean files, so only the dirty ones and those named are noted."""

    marks: dict[bytes, checkouts.Mark] = {}
    files: dict[bytes, Noted] = {}
    version: int = 1


def location(call: Call) -> str:
    name = f"{call.session.id}-{call.tool_use.tool_use_id}"
    suffix = ".subagent" if call.session.agent_id else ""
    return places.data("snapshots", places.file_name(name) + suffix)


def take(
    call: Call, script: Script, wanted: Wanted, named: Iterable[str], dirty_matters: bool
) -> None:
    """`named` are files to note even if git ignores them."""
    if _only_looks(script):
        return
    folders = {call.session.project, call.session.cwd, *(c.cwd for c in script.commands)}
    repos = checkouts.involved(call.repos, folders)
    repos += checkouts.nested(call.repos, repos) if dirty_matters else []
    # Where git can't answer, the parsed targets serve, and the command is not held up again.
    repos = [repo for repo in repos if not (dirty_matters and status(repo).problem)]
    snapshot = Snapshot({os.fsencode(repo.root): checkouts.mark(repo) for repo in repos})
    dirty = (
        os.path.join(repo.root, c.path)
        for repo in repos
        if dirty_matters
        for c in status(repo).changes
    )
    room = MAX_KEPT_BYTES
    for path in dict.fromkeys((*_targets(script), *_arguments(script), *named, *dirty)):
        if wanted(path):
            noted = snapshot.files[os.fsencode(path)] = Noted(_stamp(path))
            if noted.stamp and noted.stamp[0] <= room:
                noted.content = _content(path)
                room -= len(noted.content or b"")
    # A full disk must not refuse the command that would clear it. The parsed targets will serve.
    with contextlib.suppress(OSError):
        files.make_private_folder(places.data("snapshots"))
        files.write_atomically(location(call), msgspec.msgpack.encode(snapshot))


def _only_looks(script: Script) -> bool:
    """About half of an agent's commands do, and need not wait for git."""
    if not script.complete or any(isinstance(e, Access) and e.operation for e in script.effects):
        return False
    return all(
        (
            c.program in read_only.PROGRAMS
            or (c.program == "git" and read_only.GIT_SUBCOMMANDS.intersection(c.words[:1]))
        )
        and "/" not in c.invoked
        and read_only.EXCEPT_WITH.isdisjoint(c.flags)
        for c in script.commands
    )


def derive_changes(call: Call, script: Script, wanted: Wanted) -> None:
    """Add `file.write` and `file.written` for each change since the snapshot."""
    parsed = {a.path: a for a in script.effects if isinstance(a, Access) and a.operation}
    for path, existed, before in _changes(call, script, wanted):
        access = parsed.get(path)
        operation: Operation = "edit" if existed else "create"
        if not os.path.exists(path):
            operation = "delete"
        elif existed and access and access.operation in ("overwrite", "append"):
            operation = access.operation
        contents = _lazy_contents(path, before, operation == "delete")
        via = access.via if access else call.tool_use.tool_name
        for name, kind in (("file.write", FileWrite), ("file.written", FileWritten)):
            data = kind(path=path, operation=operation, via=via, applied=True, _contents=contents)
            call.add(name, data, call.events[0], command=access.command if access else None)


Before = Callable[[], bytes | None]


def _changes(call: Call, script: Script, wanted: Wanted) -> Iterator[tuple[str, bool, Before]]:
    try:
        stored = files.read_bytes(location(call), 4 * MAX_KEPT_BYTES)
        snapshot = msgspec.msgpack.decode(stored or b"", type=Snapshot)
    except (msgspec.DecodeError, files.TooLarge):
        # The policy is newer than the command, so only the parsed targets are known.
        targets = dict.fromkeys(_targets(script))
        yield from ((path, True, Noted(None).read) for path in targets if _stamp(path))
        return
    taken = os.stat(location(call)).st_ctime_ns
    seen = {os.fsdecode(path): noted for path, noted in snapshot.files.items()}
    for path, noted in seen.items():
        if _stamp(path) != noted.stamp and (
            noted.content is None or _content(path) != noted.content
        ):
            yield path, noted.stamp is not None, noted.read
    for root, mark in snapshot.marks.items():
        repo = Repo(os.fsdecode(root))
        for name, commit in checkouts.changed_since(repo, mark).items():
            path = os.path.join(repo.root, name)
            if path not in seen and wanted(path) and _touched(path, bool(commit), taken):
                yield path, bool(commit), partial(checkouts.blob, repo, commit, name)


def _touched(path: str, existed: bool, since: int) -> bool:
    """`git reset --soft`, or a new ignore rule, changes a file's status and leaves it alone."""
    stamp = _stamp(path)
    return stamp[1] >= since if stamp else existed and not os.path.lexists(path)


def _targets(script: Script) -> Iterator[str]:
    for access in script.effects:
        if isinstance(access, Access) and access.operation and not access.unknown:
            if not os.path.isdir(access.path):
                yield access.path
            elif access.recursive:
                yield from files_inside(access)


def _arguments(script: Script) -> Iterator[str]:
    """Files that a program is given, as in `gen.py .env`. Git tracks the rest."""
    words = ((c.cwd, word) for c in script.commands if c.program != "git" for word in c.words)
    for cwd, word in dict.fromkeys(words):
        if cwd and os.path.isfile(path := files.from_folder(cwd, word)):
            yield real_path(path)


def _stamp(path: str) -> Stamp | None:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    regular = stat.S_ISREG(facts.st_mode)
    return (facts.st_size, facts.st_ctime_ns, facts.st_ino) if regular else None


def _content(path: str) -> bytes | None:
    """The deed is done, so an unreadable or huge file is no ground for a refusal."""
    try:
        return files.read_bytes(path)
    except (files.TooLarge, OSError):
        return None


def _lazy_contents(path: str, before: Before, deleted: bool) -> Callable[[], Contents]:
    def text(data: bytes | None) -> Text:
        return None if data is None else files.as_text(data)

    contents = Contents(lambda: text(before()), lambda _: text(_content(path)), deleted=deleted)
    return lambda: contents
