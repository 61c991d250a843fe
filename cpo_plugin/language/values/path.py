"""`path.*`: facts about the event's path."""

import os

from cpo_plugin.language.values.registry import IN_MEMORY, READS_DISK, Subject, value
from cpo_plugin.paths import pure
from cpo_plugin.paths.pure import join, normalize, within
from cpo_plugin.secrets.shapes import holds_only_public_keys
from cpo_plugin.shell.model import Access
from cpo_plugin.system import places
from cpo_plugin.system.files import TooLarge, read_text

_MAX_KEY_FILE_BYTES = 2**20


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
    if inside is None:
        return subject.place
    return inside or "."


@value("path.exists", READS_DISK)
def exists(subject: Subject) -> bool:
    """Whether there is a file or folder there now."""
    return os.path.lexists(subject.place)


@value("path.inConfig", READS_DISK)
def in_config(subject: Subject) -> str | None:
    """The path from Claude Code's user folder (`~/.claude`), `.` for that itself, else null."""
    return _from_folder(subject, places.config_dir(subject.call.environment))


@value("path.inAgentConfig", READS_DISK)
def in_agent_config(subject: Subject) -> str | None:
    """For a path in another agent's user folder, that agent's name and the path from there, as in
    `codex/auth.json`. Else null."""
    for agent in subject.call.agent.agent_folders:
        inside = _from_folder(subject, agent.user_folder(subject.call.environment))
        if inside:
            return normalize(join(agent.name, inside))
    return None


def _from_folder(subject: Subject, config: str) -> str | None:
    resolved_config = subject.call.real_path(config)
    if within(subject.place, resolved_config):
        return pure.relative(subject.place, resolved_config)
    # A file there may be a link to somewhere else, as with dotfiles.
    as_named = subject.event.alias or subject.place
    if within(as_named, config):
        return pure.relative(as_named, config)
    return None


@value("path.publicKey", READS_DISK)
def public_key(subject: Subject) -> bool:
    """Whether the file holds certificates or public keys, and nothing else."""
    try:
        text = read_text(subject.place, _MAX_KEY_FILE_BYTES) or ""
    except (TooLarge, OSError):
        return False
    return holds_only_public_keys(subject.place, text)


@value("path.partial", IN_MEMORY)
def partial(access: Access) -> bool:
    """Whether a command takes only some files of this folder, as `find . -name x -delete` does."""
    if not access.recursive:
        return False
    return access.partial or bool(access.reach and access.reach.include)


@value("path.expendable", IN_MEMORY)
def expendable(access: Access) -> bool:
    """Whether earlier commands in the same text made the file, copied it or found it absent."""
    return access.expendable


@value("path.movedTo", IN_MEMORY)
def moved_to(access: Access) -> str | None:
    """For a deletion that is half of a move: where the file goes."""
    return access.moved_to


@value("path.ifEmpty", IN_MEMORY)
def if_empty(access: Access) -> str | None:
    """For a path with unknown variables: what it comes to if they are empty. Else null."""
    return access.if_empty
