"""`secrets.*` values about what a read would show, and about what a write would lose."""

import os
import re
from collections.abc import Iterator

from cpo_plugin.events import writing
from cpo_plugin.events.actions import FileRead, FileWrite
from cpo_plugin.events.call import Call
from cpo_plugin.language.values.registry import ASKS_GIT, PARSES, READS_DISK, Subject, value
from cpo_plugin.paths.pure import join, within
from cpo_plugin.paths.walk import names_in
from cpo_plugin.secrets import contents
from cpo_plugin.secrets.contents import Entry
from cpo_plugin.secrets.known import SecretsFile
from cpo_plugin.secrets.names import USUAL_SECRETS
from cpo_plugin.shell import excerpts
from cpo_plugin.shell.excerpts import after_steps
from cpo_plugin.shell.model import Step
from cpo_plugin.shell.tree_walk import reaches, would_show
from cpo_plugin.system.text import MASK

# Takes a secret's place where no pattern may match the mask by chance.
_BLANK = "\ue000"


@value("secrets.file", READS_DISK)
def is_file_of_secrets(subject: Subject) -> bool:
    """Whether the event's path has the name of a file of secrets, by the options of `secrets`."""
    paths = (subject.event.path, subject.event.alias)
    return any(subject.call.secrets.is_named(path) for path in paths if path)


@value("secrets.shown", ASKS_GIT)
def shown(subject: Subject) -> bool:
    """On a read of a file of secrets, or of a folder that has one: whether a secret value would be
    shown or uploaded. For a file that doesn't exist, the names in the command decide."""
    data = subject.event.data
    if not isinstance(data, FileRead) or not data.shown:
        return False
    for path in _files_read(subject):
        file = subject.call.secrets.in_file(path) or _stand_in(subject)
        blanked = contents.masked(file.text, file.entries).replace(MASK, _BLANK)
        for steps in _views(subject, data) if file.entries else ():
            seen = after_steps(steps, file.text)
            if seen is None or "\0" in file.text or seen != after_steps(steps, blanked):
                return True
    return False


def _files_read(subject: Subject) -> Iterator[str]:
    access = subject.event.access
    if subject.get("secrets.file"):
        yield subject.place
    elif access and access.recursive:
        for path in subject.call.secrets.paths:
            if within(path, access.path) and reaches(access, path) and would_show(access, path):
                yield path


def _views(subject: Subject, read: FileRead) -> list[tuple[Step, ...]]:
    """List the ways in which the read shows its file, each as the filters on the way."""
    access = subject.event.access
    if access and access.views:
        return access.views
    if access and access.search and not access.search.patterns[0].startswith("(?s)"):
        return [(excerpts.matching(access.search),)]
    start = max((read.offset or 1) - 1, 0)
    return [(excerpts.line_range(slice(start, start + read.limit if read.limit else None)),)]


def _stand_in(subject: Subject) -> SecretsFile:
    """Make up a file that sets each name in the command, and then the usual secrets."""
    call = subject.call
    command = call.shell_text or str(getattr(call.data, "tool_input", {}).get("pattern", ""))
    names = dict.fromkeys([*re.findall(r"[A-Za-z]\w+", command), *USUAL_SECRETS])
    lines = []
    for name in names:
        is_secret = call.secrets.names.is_secret_variable(name)
        lines.append(f"{name}={'Zq7xZq7xZq7x' if is_secret else ''}\n")
    # So that `head` and `tail` meet one too.
    text = "".join([lines[-1], *lines])
    return SecretsFile(text, contents.secrets_in(".env", text))


@value("secrets.masked", ASKS_GIT)
def masked(subject: Subject) -> str:
    """The text of the event's file of secrets, with those masked."""
    file = subject.call.secrets.in_file(subject.place) if subject.get("secrets.file") else None
    if file is None:
        return "(CPO finds no such file.)"
    if any(len(entry.value) == len(file.text) for entry in file.entries):
        return MASK
    return contents.masked(file.text, file.entries).replace("\r\n", "\n").rstrip()


@value("secrets.lost", ASKS_GIT)
def lost(subject: Subject) -> list[str]:
    """On a write to a file of secrets: the names of the secrets that it replaces or deletes, and of
    which neither HEAD nor a backup beside the file has a copy."""
    data = subject.event.data
    if not isinstance(data, FileWrite) or not subject.get("secrets.file"):
        return []
    path = subject.place
    secrets = subject.call.secrets
    file = secrets.in_file(path)
    if file is None and not (data.unknown or data.operation == "edit" or os.path.isdir(path)):
        return []
    file = file or _stand_in(subject)
    entries = _missing_from(_text_after(subject, data, file.text) or "", path, file.entries)
    if entries:
        entries = _missing_from(secrets.committed_text(path), path, entries)
    for backup in _backups(subject.call, path) if entries else ():
        copy = secrets.in_file(backup)
        if copy and "\0" not in copy.text:
            entries = _missing_from(copy.text, path, entries)
    return list(dict.fromkeys(entry.name or "its content" for entry in entries))


def _text_after(subject: Subject, write: FileWrite, before: str) -> str | None:
    access = subject.event.access
    if access and access.edits is not None:
        return after_steps(access.edits, before)
    return write.after


def _missing_from(text: str, path: str, entries: list[Entry]) -> list[Entry]:
    """Return the secrets that another text of the file lacks."""
    held = {(entry.name, entry.value) for entry in contents.secrets_in(path, text)}
    return [
        entry
        for entry in entries
        if (entry.name, entry.value) not in held and (entry.name or entry.value not in text)
    ]


def _backups(call: Call, path: str) -> Iterator[str]:
    """Yield the files beside one that may be its copies, and that the call leaves alone."""
    folder, own_name = os.path.split(path)
    written = writing.known_writes(call)
    for name in names_in(folder):
        other = join(folder, name)
        is_alike = own_name.lstrip(".") in name or other in call.secrets.paths
        if not is_alike or other == path or os.path.islink(other):
            continue
        if not any(within(other, access.path) for access in written):
            yield other


@value("secrets.writesMask", READS_DISK)
def writes_mask(subject: Subject) -> bool:
    """On a write: whether it puts `[REDACTED]` in a secret's place, or in a file of secrets."""
    data = subject.event.data
    if not isinstance(data, FileWrite) or data.operation == "delete":
        return False
    if MASK not in str(getattr(subject.call.data, "tool_input", "")):
        return False
    before = data.before or ""
    after = _text_after(subject, data, before)
    if after is not None and after.count(MASK) <= before.count(MASK):
        return False
    if subject.get("secrets.file"):
        return True
    held = [before[slice(*found.span)] for found in subject.call.secrets.find(before)]
    return any(after is None or after.count(it) < before.count(it) for it in held)


@value("secrets.variables", PARSES)
def variables(subject: Subject) -> list[str]:
    """Those of `command.shownVariables` whose names say that they hold a secret."""
    is_secret = subject.call.secrets.names.is_secret_variable
    return list(filter(is_secret, subject.get("command.shownVariables")))
