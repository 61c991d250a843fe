"""`path.*`: facts about the event's path."""

import os

from cpo_plugin.policy.values.registry import IN_MEMORY, READS_DISK, Subject, value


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
