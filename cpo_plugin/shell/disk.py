"""The disk as it would be after the commands seen so far."""

import os
import re

from cpo_plugin.shell.output import Output
from cpo_plugin.system.files import within
from cpo_plugin.system.spelling import real_path, spelled

_MAX_LINKS = 40


def past_own_cwd(path: str, *, follow: bool) -> str | None:
    """If links or `..` lead the path through /proc/self/cwd, the relative path that it then means.

    Resolved as usual, it would start from CPO's own folder, and not from the command's.
    """
    own_cwd = re.compile(rf"/proc/{os.getpid()}(?:/task/\d+)?/cwd")
    folder, names, links = "/", path.split("/"), 0
    while names and links < _MAX_LINKS:
        step = os.path.normpath(os.path.join(folder, names.pop(0)))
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


def _under(path: str, folders: set[str]) -> bool:
    while folders and path not in folders:
        if path == (path := os.path.dirname(path)):
            return False
    return bool(folders)


class Disk:
    def __init__(self) -> None:
        self.made: set[str] = set()
        self.folders: set[str] = set()
        self.removed: set[str] = set()
        # Files of which a copy was taken.
        self.copied: set[str] = set()
        # Where moved files and new links really lead.
        self.moved: dict[str, str] = {}
        self.links: dict[str, str] = {}
        self.contents: dict[str, Output] = {}
        # A program ran that may have made any file.
        self.uncertain = False

    def copy(self) -> "Disk":
        twin = Disk()
        for name, value in vars(self).items():
            setattr(twin, name, value if isinstance(value, bool) else value.copy())
        return twin

    def exists(self, path: str) -> bool:
        if path in self.made or path in self.folders or path in self.moved:
            return True
        return not _under(path, self.removed) and os.path.lexists(path)

    def is_folder(self, path: str) -> bool:
        return path in self.folders or (not _under(path, self.removed) and os.path.isdir(path))

    def is_fresh(self, path: str) -> bool:
        """Whether all that is at `path` was put there by this text."""
        return _under(path, self.made) and not any(within(to, path) for to in self.moved)

    def is_saved(self, path: str) -> bool:
        return _under(path, self.copied)

    def make(self, path: str, *, folder: bool = False) -> None:
        if not self.exists(path):
            self.made.add(path)
        while folder and not self.is_folder(path) and path != os.path.dirname(path):
            if not self.exists(path):
                self.made.add(path)
            self.folders.add(path)
            path = os.path.dirname(path)

    def remove(self, path: str) -> None:
        self.removed.add(path)
        self.made.discard(path)
        self.folders.discard(path)
        self.copied.discard(path)
        self.contents.pop(path, None)
        self.links.pop(path, None)

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """`follow` is false for commands that act on a link itself, such as `rm`."""
        folder, name = os.path.split(path)
        if not follow and name not in ("", ".", ".."):
            return spelled(os.path.join(self.resolve(folder), name))
        path = real_path(path)
        for link, target in self.links.items():
            if within(path, link):
                return real_path(target + path[len(link) :])
        return path
