"""The disk as it would be after the commands seen so far."""

import os
import re

from msgspec import Struct, structs

from cpo_plugin.paths.pure import join, normalize, upward, within
from cpo_plugin.paths.spelling import real_path, spelled
from cpo_plugin.shell.output import Output

_MAX_LINKS = 40


class Disk(Struct, eq=False):
    """The changes that the text has made, laid over the real disk. All paths are resolved."""

    # What did not exist before, and what is known to be a folder.
    made: set[str] = set()
    folders: set[str] = set()
    removed: set[str] = set()
    # Files of which a copy was taken.
    copied: set[str] = set()
    # Where moved files and new links really lead.
    moved: dict[str, str] = {}
    links: dict[str, str] = {}
    # What the text has written.
    contents: dict[str, Output] = {}
    # A program ran that may have made any file.
    uncertain: bool = False

    def copy(self) -> "Disk":
        """Make a disk that can be changed without changing this one."""
        parts = structs.asdict(self)
        del parts["uncertain"]
        return structs.replace(self, **{name: part.copy() for name, part in parts.items()})

    def exists(self, path: str) -> bool:
        """Whether anything would be at `path`."""
        if path in self.made or path in self.folders or path in self.moved:
            return True
        return not _is_in_any(path, self.removed) and os.path.lexists(path)

    def is_folder(self, path: str) -> bool:
        """Whether a folder would be at `path`."""
        if path in self.folders:
            return True
        return not _is_in_any(path, self.removed) and os.path.isdir(path)

    def is_fresh(self, path: str) -> bool:
        """Whether all that is at `path` was made by this text, and nothing was moved there."""
        if not _is_in_any(path, self.made):
            return False
        return not any(within(destination, path) for destination in self.moved)

    def is_saved(self, path: str) -> bool:
        """Whether this text has taken a copy of `path`."""
        return _is_in_any(path, self.copied)

    def make(self, path: str, *, folder: bool = False) -> None:
        """Note that a file exists from now on, or a folder with all its parents."""
        if not self.exists(path):
            self.made.add(path)
        while folder and not self.is_folder(path) and path != os.path.dirname(path):
            if not self.exists(path):
                self.made.add(path)
            self.folders.add(path)
            path = os.path.dirname(path)

    def remove(self, path: str) -> None:
        """Note that a file or folder is gone."""
        self.removed.add(path)
        self.made.discard(path)
        self.folders.discard(path)
        self.copied.discard(path)
        self.contents.pop(path, None)
        self.links.pop(path, None)

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """Resolve `..` and links, the text's own too. Without `follow`, a last link stays."""
        folder, name = os.path.split(path)
        if not follow and name not in ("", ".", ".."):
            return spelled(join(self.resolve(folder), name))
        path = real_path(path)
        for link, target in self.links.items():
            if within(path, link):
                return real_path(target + path[len(link) :])
        return path


def _is_in_any(path: str, folders: set[str]) -> bool:
    """Whether `path` is one of these, or lies below one."""
    return bool(folders) and not folders.isdisjoint(upward(path))


def relative_to_proc_cwd(path: str, *, follow: bool) -> str | None:
    """Give the relative path that `path` means, if links or `..` lead it through /proc/self/cwd.

    Resolved as usual, it would start from CPO's own folder, and not from the command's.
    """
    own_cwd = re.compile(rf"/proc/{os.getpid()}(?:/task/\d+)?/cwd")
    folder = "/"
    names = path.split("/")
    links = 0
    while names and links < _MAX_LINKS:
        step = normalize(join(folder, names.pop(0)))
        if not names and not follow:
            return None
        if own_cwd.fullmatch(step):
            return "/".join([".", *names])
        if not os.path.islink(step):
            folder = step
            continue
        target = os.readlink(step)
        names = target.split("/") + names
        links += 1
        if target.startswith("/"):
            folder = "/"
    return None
