"""Recording what happens to a file, and what that leaves for later commands."""

import os
from typing import Any, Literal

from cpo_plugin.shell import limits
from cpo_plugin.shell.disk import past_own_cwd
from cpo_plugin.shell.model import Access, Command, Operation
from cpo_plugin.shell.output import NO_ITEM, Output, opaque
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import OPAQUE, as_written, emptied, known, without_marks
from cpo_plugin.system.files import TooLarge, read_text, within

Change = Operation | Literal["touch"]

# A list of files may name this many that are gone.
_MAX_MISSING = 50
_STREAMS = frozenset(
    "/dev/" + name
    for name in ("null", "zero", "random", "urandom", "stdin", "stdout", "stderr", "tty", "full")
)


def is_stream(path: str) -> bool:
    return path in _STREAMS or path.startswith(
        ("/dev/fd/", "/dev/tcp/", "/dev/udp/", "/proc/self/fd")
    )


def locate(scope: Scope, name: str, via: str, *, follow: bool = True) -> Access | None:
    """An access to `name`, not yet recorded. None if it is no file of this machine."""
    if scope.remote:
        name = _mounted(scope, name)
    if not name or NO_ITEM in name or "\0" in name or len(name) > 4096:
        return None
    analysis, path = scope.analysis, scope.absolute(name)
    folder, last = os.path.split(path)
    reach = analysis.selections.get(last)
    path = folder if reach else path
    if is_stream(os.path.normpath(path)):
        return None
    access = Access(path=path, via=via, reach=reach, partial=bool(reach), recursive=bool(reach))
    if known(path):
        access.path = analysis.disk.resolve(path, follow=follow or bool(reach))
        if access.path != (alias := os.path.normpath(path)):
            if (rest := past_own_cwd(path, follow=follow)) is not None:
                return locate(scope, rest, via, follow=follow)
            access.alias = alias
        return access
    # The known start of the path is resolved, and the rest is left as it is.
    parts = path.split("/")
    first = next(number for number, part in enumerate(parts) if not known(part))
    start = [analysis.disk.resolve("/".join(parts[:first]) or "/")] if first else []
    access.path, access.unknown = as_written(os.path.join(*start, "/".join(parts[first:]))), True
    empty = emptied(name)
    if scope.cwd is None and scope.cwd_if_empty:
        empty = empty and os.path.join(scope.cwd_if_empty, empty)
    if not empty:
        access.if_empty = ""
    elif known(empty := scope.absolute(empty)):
        whole = os.path.basename(empty) in ("*", ".*")
        access.if_empty = analysis.disk.resolve(os.path.dirname(empty) if whole else empty)
    return access


def _mounted(scope: Scope, name: str) -> str:
    """Our own name for a container's file, or nothing if it is not ours."""
    path = os.path.normpath(os.path.join(scope.remote_cwd, name))
    mount = max((folder for folder in scope.mounts if within(path, folder)), key=len, default=None)
    return "" if mount is None else scope.mounts[mount] + path[len(mount) :]


def read(scope: Scope, name: str, via: str, command: Command | None, **facts: Any) -> Output:
    """Record a read, and return the file's content as a stream. `facts` are fields of Access."""
    analysis = scope.analysis
    if name in analysis.pipes:
        return analysis.pipes[name]
    if name in ("-", "/dev/stdin"):
        return scope.stdin or opaque()
    access = locate(scope, name, via)
    if access is None:
        return Output() if name == "/dev/null" else opaque()
    access.command = command
    if facts.pop("recursive", False) and not access.partial:
        access.recursive = access.unknown or not os.path.isfile(access.path)
    reach = facts.pop("reach", None)
    if access.recursive and not access.partial:
        access.reach = reach
    for field, value in facts.items():
        setattr(access, field, value)
    analysis.script.effects.append(access)
    if (written := analysis.disk.contents.get(access.path)) is not None:
        return Output(*written.parts, reads=[access, *written.reads])
    return Output(lambda: _names_in(scope, access.path), reads=[access])


def _names_in(scope: Scope, path: str) -> str:
    """A file's text counts as known only if it lists files, so that no secret reaches a log."""
    text = file_text(scope, path, limits.MAX_CHARACTERS)
    if not text:
        return OPAQUE
    lines, missing = [], 0
    for line in text.splitlines(keepends=True):
        name = line.rstrip("\r\n")
        if not name or os.path.lexists(scope.absolute(name)):
            lines.append(line)
            continue
        lines.append(OPAQUE + "\n")
        missing += 1
        if missing > _MAX_MISSING:
            return OPAQUE
    return "".join(lines) if missing * 2 <= len(lines) else OPAQUE


def file_text(scope: Scope, path: str, limit: int = limits.MAX_SCRIPT_BYTES) -> str | None:
    """What the file at the resolved `path` would hold by now."""
    disk = scope.analysis.disk
    if path in disk.contents:
        text = disk.contents[path].literal()
        return text if text is None or "\0" not in text else None
    try:
        text = read_text(path, limit) if disk.exists(path) else None
    except (TooLarge, OSError):
        return None
    return None if text is None or "\0" in text else without_marks(text)


def write(
    scope: Scope,
    name: str,
    change: Change,
    via: str,
    command: Command | None,
    *,
    content: Output | None = None,
    **facts: Any,
) -> Access | None:
    """Record a change. "create" and "touch" leave an existing file alone."""
    analysis, disk = scope.analysis, scope.analysis.disk
    access = locate(scope, name, via, follow=facts.pop("follow", change != "delete"))
    if access is None:
        return None
    path, folder = access.path, facts.pop("folder", False)
    exists = access.unknown or (disk.exists(path) and path not in scope.absent)
    if change in ("create", "touch") and exists and not access.unknown and not access.partial:
        return None
    creates = change in ("create", "touch") or (change == "overwrite" and not exists)
    access.operation = "create" if creates or change == "touch" else change
    access.command = command
    if facts.pop("recursive", False) and not os.path.isfile(path) and not os.path.islink(path):
        access.recursive = True
    selected = ("reach", "partial") if access.partial else ()
    for field, value in facts.items():
        if field not in selected:
            setattr(access, field, value)
    access.moved_to = access.moved_to and as_written(access.moved_to)
    access.expendable = disk.is_fresh(path) or disk.is_saved(path) or path in scope.absent
    if access.operation == "overwrite" and content and _derives_from(content, path):
        access.operation = "edit"
    text = content.literal() if content else None
    access.text = text if text is not None and known(text) else None
    analysis.script.effects.append(access)
    if not access.unknown and not access.partial:
        _apply(scope, access, content, exists, folder)
    return access


def _derives_from(content: Output, path: str) -> bool:
    """As in `sed … x > tmp && mv tmp x`. In `sed … x > x` the file is emptied before it is read."""
    sources = [read.path for read in content.reads if read.via != "git"]
    return path in sources[1:] and sources[0] != path


def _apply(
    scope: Scope, access: Access, content: Output | None, existed: bool, folder: bool
) -> None:
    disk, path = scope.analysis.disk, access.path
    if access.operation == "delete":
        if access.reach is None:
            disk.remove(path)
        return
    disk.make(path, folder=folder)
    if folder or access.recursive:
        return
    new = content or opaque()
    if access.operation == "append" and existed:
        before = file_text(scope, path)
        if before is None or path not in disk.contents:
            new = Output(OPAQUE, *new.parts, reads=new.reads)
        else:
            new = Output(before, *new.parts, reads=disk.contents[path].reads + new.reads)
    if access.operation != "edit" or path in disk.contents:
        disk.contents[path] = new
