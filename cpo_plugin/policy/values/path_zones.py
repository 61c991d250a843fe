"""`path.*` values about where on the machine a path lies."""

import os
from functools import lru_cache
from typing import Literal

from cpo_plugin.events.call import Call
from cpo_plugin.policy.values.registry import READS_DISK, Subject, value
from cpo_plugin.system.files import within
from cpo_plugin.system.spelling import fold, real_path

Zone = Literal[
    "project",
    "git",
    "checkout",
    "temp",
    "cache",
    "claude",
    "home",
    "system",
    "device",
    "other",
    "unknown",
]
Vital = Literal["system", "home", "project", "git", "temp"]

_TEMP = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm")
_MAC_TEMP = ("/var/folders", "/private/var/folders")
_SYSTEM = (
    "bin boot etc lib lib32 lib64 opt proc root run sbin snap srv sys usr var nix"
    " Applications Library System private"
)
_CACHES = (
    ".cache Library/Caches Library/Developer/Xcode/DerivedData .npm .pnpm-store .yarn/cache"
    " .yarn/berry/cache .bun/install/cache .local/share/pnpm/store .gradle/caches .m2/repository"
    " .ivy2/cache .cargo/registry .cargo/git go/pkg .nuget/packages .composer/cache .pub-cache"
    " .ccache .node-gyp"
)
_CLAUDES_OWN = ("plans", "todos", "tasks", "agent-memory", "agents", "commands", "skills", "rules")


def _temp_folders(call: Call) -> tuple[str, ...]:
    named = call.environment.get("TMPDIR", "").rstrip("/")
    return (*_TEMP, *([real_path(named)] if named.startswith("/") else []))


@lru_cache(4)
def _landmarks(home: str, temp: tuple[str, ...], cache: str) -> dict[str, Zone]:
    zones: dict[str, Zone] = {f"/{name}": "system" for name in _SYSTEM.split()}
    zones |= {f"{home}/{name}": "cache" for name in _CACHES.split()}
    zones |= dict.fromkeys((*temp, *_MAC_TEMP), "temp")
    zones |= {"/dev": "device", cache: "cache", home: "home"}
    return zones


@value("path.zone", READS_DISK)
def zone(subject: Subject) -> Zone:
    """Where it lies: the `project`, a worktree of it or a folder added to the session, a `git`
    folder, another `checkout`, a `temp` or `cache` folder, `claude`'s plans, memory and skills, the
    rest of `home`, a `system` folder, a `device`, some `other` place, or `unknown` if a variable
    decides."""
    return _zone_of(subject.call, subject.place, subject.get("path.inConfig") or "")


@value("path.movedToZone", READS_DISK)
def moved_to_zone(subject: Subject) -> Zone | None:
    """The `path.zone` of `path.movedTo`."""
    target = subject.get("path.movedTo")
    return _zone_of(subject.call, target, "") if target else None


@value("command.zone", READS_DISK)
def command_zone(subject: Subject) -> Zone:
    """The `path.zone` of the folder that the command runs in."""
    cwd = subject.command.cwd if subject.command else None
    return _zone_of(subject.call, real_path(cwd), "") if cwd else "unknown"


def _zone_of(call: Call, path: str, in_config: str) -> Zone:
    if not path.startswith("/"):
        return "unknown"
    home = call.real_path(call.environment.home)
    root = call.outer_root(path)
    # A session started in the home folder does not make all of it one project.
    if root is not None and not within(home, call.project_folders[-1]):
        return "git" if _in_git_folder(call, path, root) else "project"
    if _is_claudes_own(in_config):
        return "claude"
    cache = call.environment.get("XDG_CACHE_HOME", "")
    zones = _landmarks(home, _temp_folders(call), call.real_path(cache) if cache[:1] == "/" else "")
    landmark = path
    while landmark not in zones and landmark != "/":
        landmark = os.path.dirname(landmark)
    found = zones.get(landmark, "system" if path == "/" else "other")
    # Adding a folder does not turn scratch files into work.
    if found in ("temp", "cache", "device"):
        return found
    if _in_git_folder(call, path, ""):
        return "git"
    if not in_config and call.added_root(path):
        return "project"
    repo = call.repos.of(path)
    is_checkout = repo and not within(landmark, repo.root) and repo.root != path
    return "checkout" if is_checkout and not in_config else found


def _in_git_folder(call: Call, path: str, root: str) -> bool:
    inside = path[len(root) :] + "/"
    if "/.git/" in inside:
        return True
    return "/.git/" in fold(inside) and call.ignores_case(os.path.dirname(path))


def _is_claudes_own(inside: str) -> bool:
    parts = inside.split("/")
    is_memory = parts[0] == "projects" and parts[2:3] == ["memory"] and len(parts) > 3
    return inside == "CLAUDE.md" or is_memory or (parts[0] in _CLAUDES_OWN and len(parts) > 1)


@value("path.holds", READS_DISK)
def holds(subject: Subject) -> list[Vital]:
    """What a deletion of it would take whole: the `system`, the `home`, the `project`, its `git`
    folder, or a `temp` folder. An unknown path is judged by `path.ifEmpty`."""
    from cpo_plugin.shell.tree_walk import reaches, would_show

    access, project = subject.event.access, subject.call.session.project
    path = access.if_empty if access and access.unknown else subject.place
    if not path or (access and access.operation and not access.recursive):
        return []
    repo = subject.call.repos.of(project)
    vital: list[tuple[Vital, str]] = [
        ("system", "/"),
        ("home", real_path(subject.call.environment.home)),
        ("project", project),
        *(("temp", folder) for folder in _temp_folders(subject.call)),
    ]
    if subject.call.outer_root(path) is None and subject.call.is_folder(path):
        added = subject.call.added_folders
        vital += [("project", f) for f in added if _zone_of(subject.call, f, "") == "project"]
    found = [] if access and access.partial else [n for n, place in vital if within(place, path)]
    head = os.path.join(repo.common_dir, "HEAD") if repo else None
    if (
        head
        and within(head, path)
        and (access or head != path)
        and (not access or access.unknown or (reaches(access, head) and would_show(access, head)))
    ):
        found.append("git")
    return list(dict.fromkeys(found))
