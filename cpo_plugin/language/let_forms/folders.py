"""The folders in which `first` and `which` look, nearest first."""

from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths.pure import upward, within


def folders_around(subject: Subject, root: str) -> list[str]:
    """Return the folders from the event's path, or its command's folder, up to the root."""
    if subject.event.path or subject.command:
        return folders_up_to(root, subject.place)
    return [root]


def folders_up_to(root: str, folder: str) -> list[str]:
    """Return a folder and its parents as far as the root, or only the root if it lies outside."""
    return [each for each in upward(folder) if within(each, root)] or [root]
