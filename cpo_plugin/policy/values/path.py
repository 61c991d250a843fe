"""`path.*`: facts about the event's path."""

import os

from cpo_plugin.policy.values.registry import IN_MEMORY, READS_DISK, Subject, value
from cpo_plugin.system import places
from cpo_plugin.system.files import TooLarge, read_text, within
from cpo_plugin.system.key_files import holds_only_public_keys
from cpo_plugin.system.spelling import real_path


@value("path.name", IN_MEMORY)
def name(subject: Subject) -> str:
    """The last part of the path."""
    return os.path.basename(subject.place)


@value("path.stem", IN_MEMORY)
def stem(subject: Subject) -> str:
    """The name without its extension."""
    return os.path.splitext(name(subject))[0]


@value("path.dir", IN_MEMORY)
def folder(subject: Subject) -> str:
    """The folder that holds it."""
    return os.path.dirname(subject.place)


@value("path.relative", READS_DISK)
def relative(subject: Subject) -> str:
    """The path from the project's root; absolute if it lies outside."""
    inside = subject.call.relative(subject.place)
    return subject.place if inside is None else inside or "."


@value("path.exists", READS_DISK)
def exists(subject: Subject) -> bool:
    """Whether there is a file or folder there now."""
    return os.path.lexists(subject.place)


@value("path.inConfig", READS_DISK)
def in_config(subject: Subject) -> str | None:
    """The path from Claude Code's user folder (`~/.claude`), `.` for that itself, else null."""
    event, folder = subject.event, places.config_dir(subject.call.environment)
    alias = event.alias or (event.access and event.access.alias) or subject.place
    for path, root in ((subject.place, real_path(folder)), (alias, folder)):
        if within(path, root):
            return os.path.relpath(path, root)
    return None


@value("path.publicKey", READS_DISK)
def public_key(subject: Subject) -> bool:
    """Whether the file holds certificates or public keys, and nothing else."""
    try:
        text = read_text(subject.place, 2**20) or ""
    except (TooLarge, OSError):
        return False
    return holds_only_public_keys(subject.place, text)


@value("path.partial", IN_MEMORY)
def partial(subject: Subject) -> bool:
    """Whether a command takes only some files of this folder, as `find . -name x -delete` does."""
    access = subject.event.access
    if access is None or not access.recursive:
        return False
    return access.partial or bool(access.reach and access.reach.include)


@value("path.expendable", IN_MEMORY)
def expendable(subject: Subject) -> bool:
    """Whether earlier commands in the same text made the file, copied it or found it absent."""
    return bool(subject.event.access and subject.event.access.expendable)


@value("path.movedTo", IN_MEMORY)
def moved_to(subject: Subject) -> str | None:
    """For a deletion that is half of a move: where the file goes."""
    return subject.event.access.moved_to if subject.event.access else None


@value("path.ifEmpty", IN_MEMORY)
def if_empty(subject: Subject) -> str | None:
    """For a path with unknown variables: what it comes to if they are empty. Else null."""
    return subject.event.access.if_empty if subject.event.access else None
