"""`path.*` values about files that nobody could make again, and that git doesn't have."""

import os
from collections.abc import Callable, Iterator
from itertools import islice

from cpo_plugin.git import index
from cpo_plugin.git.repo import Repo
from cpo_plugin.language.values.path_work import work_at_risk
from cpo_plugin.language.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.paths.pure import as_folder, below
from cpo_plugin.paths.walk import Walk
from cpo_plugin.system import file_kinds, files
from cpo_plugin.system.birth import born_at
from cpo_plugin.undo.model import MEGABYTE, SHARE_OF_STORE, Limits

_MAX_ENTRIES = 20_000
_MAX_CANDIDATES = 200
_MAX_LISTED = 5
# How a program starts: ELF, Mach-O, Mach-O for several processors, WebAssembly, and Windows.
_PROGRAM_SIGNATURES = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"MZ\x90\0")


@value("path.ignoredData", ASKS_GIT)
def ignored_data(subject: Subject, repo: Repo) -> list[str]:
    """Some of the ignored databases, uploads and the like that the event reaches, going by their
    names. Build output, caches, empty files and what this session made don't count."""
    access = subject.event.access
    if access and (access.expendable or access.unknown):
        return []
    candidates = list(islice(_data_files(subject, repo.root), _MAX_CANDIDATES))
    if not candidates:
        return []
    ignored = index.ignored_among(repo, candidates)
    start = subject.call.started_at
    older = (path for path in ignored if start is None or born_at(path) < start)
    return [subject.call.relative(path) or path for path in islice(older, _MAX_LISTED)]


@value("path.unkept", ASKS_GIT)
def unkept(subject: Subject) -> list[str]:
    """Some of the files that the event reaches, that git lacks, and that are too large or too many
    for a checkpoint. Build output, caches and compiled programs don't count."""
    access = subject.event.access
    if access and (access.expendable or access.unknown):
        return []
    repo = subject.repo
    root = repo.root if repo else subject.call.session.project
    checkpoint = subject.checkpoint()
    sizes = {path: os.path.getsize(path) for path in _reached_files(subject, root)}
    too_much = _beyond(checkpoint.limits if checkpoint else Limits(), sizes)
    made_by_hand = (path for path in too_much if not _can_be_rebuilt(path, root))
    lacking = list(islice(made_by_hand, _MAX_CANDIDATES))
    if lacking and repo:
        uncommitted = {work.path for work in work_at_risk(subject)}
        only_here = uncommitted.union(index.ignored_among(repo, lacking))
        lacking = [path for path in lacking if path in only_here]
    return [subject.call.relative(path) or path for path in lacking[:_MAX_LISTED]]


def _beyond(limits: Limits, sizes: dict[str, int]) -> list[str]:
    """Pick the files that a checkpoint with these limits may have to leave out."""
    room = limits.total_megabytes * MEGABYTE * SHARE_OF_STORE
    if sum(sizes.values()) > room or len(sizes) > _MAX_ENTRIES:
        return sorted(sizes, key=lambda path: -sizes[path])
    return [path for path, size in sizes.items() if size > limits.file_megabytes * MEGABYTE]


def _can_be_rebuilt(path: str, root: str) -> bool:
    if file_kinds.names_output(below(path, root)):
        return True
    try:
        with open(path, "rb") as file:
            return file.read(4) in _PROGRAM_SIGNATURES
    except OSError:
        return False


def _data_files(subject: Subject, root: str) -> Iterator[str]:
    def is_data(path: str) -> bool:
        return file_kinds.names_data(below(path, root))

    return filter(os.path.getsize, _reached_files(subject, root, is_data))


def _reached_files(
    subject: Subject, root: str, is_wanted: Callable[[str], bool] = lambda _: True
) -> Iterator[str]:
    """Yield the plain files that the event reaches, ignored ones too."""
    access = subject.event.access
    place = subject.place
    paths: Iterator[str] = iter([place])
    if files.is_plain_folder(place):
        if access is None or not access.recursive or (access.reach and not access.reach.ignored):
            return
        from cpo_plugin.shell.tree_walk import reaches  # late: most calls touch no folder

        paths = (path for path in _files_below(place, root) if reaches(access, path))
    for path in filter(is_wanted, paths):
        if files.is_plain_file(path):
            yield path


def _files_below(start: str, root: str) -> Iterator[str]:
    """Yield the files in a folder, outside build output and other repositories."""

    def is_skipped(folder: str) -> bool:
        is_output = file_kinds.names_output(as_folder(below(folder, root)))
        return is_output or os.path.basename(folder) == ".git"

    if is_skipped(start):
        return
    entries_left = _MAX_ENTRIES
    for folder in Walk(start, skip=is_skipped):
        if folder.path != root and any(map(folder.holds, (".git", *file_kinds.MARKS_OF_A_TOOL))):
            folder.subfolders.clear()
            continue
        yield from folder.paths(folder.files)
        # Counted here, so that even a huge folder is looked at whole.
        entries_left -= folder.size()
        if entries_left < 0:
            return
