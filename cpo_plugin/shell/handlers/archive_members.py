"""Tells which files an archive holds, so that unpacking it replaces only those."""

import os
import posixpath
from collections.abc import Callable
from functools import cache

_MAX_UNPACKED_BYTES = 32 * 2**20
_MAX_MEMBERS = 5000
# tar reads these formats, and Python does not.
_OTHER_FORMATS = (".zst", ".tzst", ".lz", ".lz4", ".lzo", ".Z", ".7z")


def members_test(archive: str | None, folder: str, strip: int) -> Callable[[str], bool]:
    """Make the test of whether unpacking may write a path. Its first use opens the archive.

    Both paths are resolved. `strip` is how many leading folders each name loses.
    """

    @cache
    def members() -> tuple[set[str], set[str], bool]:
        listed, is_complete = _list_archive(archive)
        split = (posixpath.normpath(name).lstrip("/").split("/")[strip:] for name in listed)
        names = {"/".join(parts) for parts in split if parts}
        return names, {name.partition("/")[0] for name in names}, is_complete

    def may_include(path: str) -> bool:
        names, top_folders, is_complete = members()
        name = path[len(folder) :].lstrip("/")
        if is_complete:
            return name in names
        # An archive that starts with one folder keeps to it. Any other may hold any file.
        return len(top_folders) != 1 or name.partition("/")[0] in top_folders

    return may_include


def _list_archive(path: str | None) -> tuple[list[str], bool]:
    """List a zip or tar file, and say if that is all. One that is not there yet has no names."""
    # Late: these are slow to import, and most commands that name an archive never get here.
    import tarfile
    import zipfile

    if not path or not os.path.isfile(path):
        return [], True
    names = []
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                return zipped.namelist(), True
        with tarfile.open(path) as archive:
            for member in archive:
                names.append(member.name)
                unpacked_bytes = member.offset_data + member.size
                if len(names) > _MAX_MEMBERS or unpacked_bytes > _MAX_UNPACKED_BYTES:
                    return names, False
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        is_no_archive = not names and not path.endswith(_OTHER_FORMATS)
        return names, is_no_archive
    return names, True
