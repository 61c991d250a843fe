"""Puts one file in its place, or takes it away, and sees to the folders around it."""

import contextlib
import os
import stat
import zlib
from collections.abc import Container

from cpo_plugin.paths.pure import upward, within
from cpo_plugin.paths.walk import Walk
from cpo_plugin.system import files
from cpo_plugin.undo.copier import Disk
from cpo_plugin.undo.model import Change, Version

_EXECUTABLE = 0o111


def in_the_way(path: str, known_paths: Container[str]) -> tuple[list[str], str]:
    """List what keeps an absent file from its place, and say it in words."""
    for folder in reversed(list(upward(os.path.dirname(path)))):
        if not os.path.lexists(folder):
            return [], ""
        if os.path.islink(folder):
            return [folder], f"{folder} is now a link"
        if not os.path.isdir(folder):
            return [folder], f"{folder} is now a file"
    if not os.path.lexists(path):
        return [], ""
    if files.is_plain_folder(path):
        return list(Walk(path).files()), "a folder with other files is in its place"
    other = Disk().other_spelling(path, known_paths)
    if other:
        return [other], f"{os.path.basename(other)} is in its place, as this disk ignores case"
    return [path], "something else is in its place"


def suits_in_place(facts: os.stat_result | None, wanted: Version, history: list[Change]) -> bool:
    """Whether the calls wrote into a file that has hard links. Replacing it would break them."""
    if facts is None or facts.st_nlink < 2 or not stat.S_ISREG(facts.st_mode) or wanted.is_link:
        return False
    if wanted.inode:
        return wanted.inode == facts.st_ino
    return all(change.after and not change.arrived for change in history)


def put(path: str, content: bytes, wanted: Version, folder_modes: dict[bytes, int]) -> None:
    """Put a file or link in place all at once. A link that is there is replaced, not followed."""
    make_place(path, folder_modes)
    folder, name = os.path.split(path)
    # One name for each file: parallel restores don't meet, and a repeat clears up after a kill.
    draft = f"{folder}/.cpo-undo-{zlib.crc32(os.fsencode(name)):08x}.tmp"
    files.remove(draft)
    try:
        if wanted.is_link:
            os.symlink(os.fsdecode(content), draft)
        else:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(content)
        files.give_to(draft, wanted.owner or _owner_of(path if os.path.lexists(path) else folder))
        if not wanted.is_link:
            os.chmod(draft, stat.S_IMODE(wanted.mode))
        files.replace(draft, path)
    finally:
        files.remove(draft)


def put_in_place(path: str, content: bytes, wanted: Version) -> None:
    """Write into the file that is there, so that its other names get the content too."""
    with open(path, "r+b") as file:
        file.write(content)
        file.truncate()
    os.chmod(path, stat.S_IMODE(wanted.mode))


def mode_for_clean_file(wanted: Version, edited: Version | None) -> int:
    """Give the mode of a file of which git knows only whether it was executable.

    A file that was `edited` where it lay still has its mode, which may be a stricter one.
    """
    if wanted.is_link:
        return stat.S_IFLNK | 0o777
    mode = stat.S_IFREG | 0o666 & ~files.umask()
    if edited and not edited.is_link:
        mode = edited.mode
    if not wanted.mode & _EXECUTABLE:
        return mode & ~_EXECUTABLE
    if not mode & stat.S_IXUSR:
        return mode | (mode & 0o444) >> 2
    return mode


def make_place(path: str, folder_modes: dict[bytes, int]) -> None:
    """Make the folders above a file, and remove the empty ones that stand in its place."""
    if files.is_plain_folder(path):
        for folder in reversed(list(Walk(path))):
            os.rmdir(folder.path)
    _make_folder(os.path.dirname(path), folder_modes)


def remove_emptied_folders(path: str, folder_modes: dict[bytes, int], project: str) -> None:
    """Remove the folders that held only this file, unless they are known to have been there."""
    with contextlib.suppress(OSError):
        for folder in upward(os.path.dirname(path)):
            if folder == project or not within(folder, project):
                return
            if folder_modes.get(os.fsencode(folder)):
                return
            os.rmdir(folder)


def _make_folder(folder: str, modes: dict[bytes, int]) -> None:
    """Make a folder and those above it, no more open than they were."""
    if os.path.isdir(folder):
        return
    parent = os.path.dirname(folder)
    _make_folder(parent, modes)
    mode = modes.get(os.fsencode(folder))
    os.mkdir(folder, stat.S_IMODE(mode) | stat.S_IRWXU if mode else 0o777)
    files.give_to(folder, _owner_of(parent))
    if mode:
        os.chmod(folder, stat.S_IMODE(mode) | stat.S_IRWXU)


def _owner_of(path: str) -> tuple[int, int]:
    facts = os.lstat(path)
    return facts.st_uid, facts.st_gid
