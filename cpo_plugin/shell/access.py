"""Records what happens to a file, and what that leaves for later commands."""

import os
import posixpath
from typing import Literal

from cpo_plugin.paths.pure import join, normalize, within
from cpo_plugin.shell import limits
from cpo_plugin.shell.disk import relative_to_proc_cwd
from cpo_plugin.shell.model import Access, Command, Operation, Reach, Search
from cpo_plugin.shell.output import NO_ITEM, Output, opaque
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import OPAQUE, as_written, emptied, known, without_marks
from cpo_plugin.system.files import TooLarge, read_text

Change = Operation | Literal["touch"]

_MAX_PATH_CHARACTERS = 4096
# A list of files may name this many that are gone.
_MAX_MISSING = 50
_STREAMS = frozenset(
    "/dev/" + name
    for name in ("null", "zero", "random", "urandom", "stdin", "stdout", "stderr", "tty", "full")
)
_STREAM_FOLDERS = ("/dev/fd/", "/dev/tcp/", "/dev/udp/", "/proc/self/fd")


def is_stream(path: str) -> bool:
    """Whether the path names a stream, such as /dev/null, and not a file."""
    return path in _STREAMS or path.startswith(_STREAM_FOLDERS)


def locate(scope: Scope, name: str, via: str, *, follow: bool = True) -> Access | None:
    """Make an access to `name` without recording it. None if it is no file of this machine.

    `follow` is false for commands that act on a link itself, such as `rm`.
    """
    if scope.remote:
        name = _mounted_path(scope, name)
    if not name or NO_ITEM in name or "\0" in name or len(name) > _MAX_PATH_CHARACTERS:
        return None
    path = scope.absolute(name)
    folder, last = os.path.split(path)
    selection = scope.analysis.selections.get(last)
    is_selection = selection is not None
    if is_selection:
        path = folder
    normalized = normalize(path)
    if is_stream(normalized):
        return None

    access = Access(path=path, via=via, reach=selection, partial=is_selection)
    access.recursive = is_selection
    if not known(path):
        access.unknown = True
        access.path = _resolve_known_start(scope, path)
        access.if_empty = _path_if_empty(scope, name)
        return access
    access.path = scope.analysis.disk.resolve(path, follow=follow or is_selection)
    if access.path != normalized:
        relative = relative_to_proc_cwd(path, follow=follow)
        if relative is not None:
            return locate(scope, relative, via, follow=follow)
        access.alias = normalized
    return access


def _mounted_path(scope: Scope, name: str) -> str:
    """Give our own path for a container's file, or "" if it is not ours."""
    path = posixpath.normpath(posixpath.join(scope.remote_cwd, name))
    mounts = [folder for folder in scope.mounts if within(path, folder)]
    if not mounts:
        return ""
    innermost = max(mounts, key=len)
    return scope.mounts[innermost] + path[len(innermost) :]


def _resolve_known_start(scope: Scope, path: str) -> str:
    """Resolve the folders before a path's first unknown, and leave the rest as it was written."""
    parts = path.split("/")
    first_unknown = next(number for number, part in enumerate(parts) if not known(part))
    if first_unknown == 0:
        return as_written(path)
    start = scope.analysis.disk.resolve("/".join(parts[:first_unknown]) or "/")
    rest = "/".join(parts[first_unknown:])
    return as_written(join(start, rest))


def _path_if_empty(scope: Scope, name: str) -> str | None:
    """Give what a name comes to if its variables are empty, as `/` for `$DIR/*`."""
    name = emptied(name)
    if not name:
        return ""
    if scope.cwd is None and scope.cwd_if_empty:
        name = join(scope.cwd_if_empty, name)
    path = scope.absolute(name)
    if not known(path):
        return None
    if os.path.basename(path) in ("*", ".*"):
        path = os.path.dirname(path)
    return scope.analysis.disk.resolve(path)


def read(
    scope: Scope,
    name: str,
    via: str,
    command: Command | None,
    *,
    recursive: bool = False,
    reach: Reach | None = None,
    search: Search | None = None,
) -> Output:
    """Record a read, and return the file's content. The options are as in Access."""
    analysis = scope.analysis
    if name in analysis.pipes:
        return analysis.pipes[name]
    if name in ("-", "/dev/stdin"):
        return scope.stdin or opaque()
    access = locate(scope, name, via)
    if access is None:
        return Output() if name == "/dev/null" else opaque()
    access.command = command
    access.search = search
    if recursive and not access.partial and (access.unknown or not os.path.isfile(access.path)):
        access.recursive = True
        access.reach = reach
    analysis.script.effects.append(access)
    written = analysis.disk.contents.get(access.path)
    if written is not None:
        return Output(*written.parts, reads=[access, *written.reads])
    content = Output(lambda: _listed_files(scope, access.path), reads=[access])
    content.is_exact = True
    return content


def _listed_files(scope: Scope, path: str) -> str:
    """Give a file's text only as far as it lists files, so that no secret reaches a log."""
    text = file_text(scope, path, limits.MAX_CHARACTERS)
    if not text:
        return OPAQUE
    lines = []
    missing = 0
    for line in text.splitlines(keepends=True):
        name = line.rstrip("\r\n")
        if not name or os.path.lexists(scope.absolute(name)):
            lines.append(line)
            continue
        lines.append(OPAQUE + "\n")
        missing += 1
        if missing > _MAX_MISSING:
            return OPAQUE
    if missing * 2 > len(lines):
        return OPAQUE
    return "".join(lines)


def file_text(scope: Scope, path: str, limit: int = limits.MAX_SCRIPT_BYTES) -> str | None:
    """Give the text that the file at the resolved `path` would hold by now, if that is known."""
    disk = scope.analysis.disk
    text = None
    if path in disk.contents:
        text = disk.contents[path].literal()
    elif disk.exists(path):
        text = _text_on_disk(path, limit)
    if text is None or "\0" in text:
        return None
    return text


def _text_on_disk(path: str, limit: int) -> str | None:
    try:
        text = read_text(path, limit)
    except (TooLarge, OSError):
        return None
    if text is None:
        return None
    return without_marks(text)


def write(
    scope: Scope,
    name: str,
    change: Change,
    via: str,
    command: Command | None,
    *,
    content: Output | None = None,
    follow: bool | None = None,
    folder: bool = False,
    recursive: bool = False,
    reach: Reach | None = None,
    partial: bool = False,
    moved_to: str | None = None,
) -> Access | None:
    """Record a change. None if there is none: "create" and "touch" leave an existing file alone.

    `content` is what is written, and `folder` says that a folder is made. A link is followed unless
    it is deleted, or as `follow` says. The other options are as in Access.
    """
    if follow is None:
        follow = change != "delete"
    access = locate(scope, name, via, follow=follow)
    if access is None:
        if scope.remote and command and change in ("overwrite", "edit"):
            command.remote_overwrites += (as_written(name),)
        return None
    disk = scope.analysis.disk
    path = access.path
    exists = access.unknown or (disk.exists(path) and path not in scope.absent)
    if change in ("create", "touch") and exists and not access.unknown and not access.partial:
        return None

    access.operation = _operation(change, path, exists, content)
    access.command = command
    if recursive and not os.path.isfile(path) and not os.path.islink(path):
        access.recursive = True
    if not access.partial:  # a selection already says which files it reaches
        access.reach = reach
        access.partial = partial
    if moved_to is not None:
        access.moved_to = as_written(moved_to)
    access.expendable = disk.is_fresh(path) or disk.is_saved(path) or path in scope.absent
    if content is not None:
        text = content.literal()
        if text is not None and known(text):
            access.text = text
        access.sources = content.reads
        if access.operation == "edit" and content.is_exact:
            access.edits = next((it.origin()[1] for it in content.reads if it.path == path), None)
    scope.analysis.script.effects.append(access)
    if not access.unknown and not access.partial:
        _update_disk(scope, access, content or opaque(), existed=exists, folder=folder)
    return access


def _operation(change: Change, path: str, exists: bool, content: Output | None) -> Operation:
    """Say what a change amounts to, given what is there already."""
    if change == "touch":
        return "create"
    if change != "overwrite":
        return change
    if not exists:
        return "create"
    if content is not None and _derives_from(content, path):
        return "edit"
    return "overwrite"


def _derives_from(content: Output, path: str) -> bool:
    """Whether the content came from this file by way of another: `sed … x > tmp && mv tmp x`.

    `sed … x > x` does not count, since the file is emptied before it is read.
    """
    sources = [read.path for read in content.files if read.via != "git"]
    return path in sources[1:] and sources[0] != path


def _update_disk(
    scope: Scope, access: Access, content: Output, *, existed: bool, folder: bool
) -> None:
    """Note the change, so that later commands in the text find its result."""
    disk = scope.analysis.disk
    path = access.path
    if access.operation == "delete":
        if access.reach is None:
            disk.remove(path)
        return
    disk.make(path, folder=folder)
    if folder or access.recursive:
        return
    if access.operation == "append" and existed:
        content = _appended(scope, path, content)
    if access.operation != "edit" or path in disk.contents:
        disk.contents[path] = content


def _appended(scope: Scope, path: str, addition: Output) -> Output:
    """Give a file's content after an append. Its start is known only if this text wrote it."""
    written = scope.analysis.disk.contents.get(path)
    if written is not None:
        before = file_text(scope, path)
        if before is not None:
            return Output(before, *addition.parts, reads=written.reads + addition.reads)
    return Output(OPAQUE, *addition.parts, reads=addition.reads)
