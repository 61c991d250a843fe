"""`let.NAME.file`: whether a file exists, and its text."""

import os
from typing import Any

from msgspec import Struct

from cpo_plugin.language.let_forms.base import Form, FormKey, LetScope, Table
from cpo_plugin.language.templates import fill, render
from cpo_plugin.paths.pure import join, normalize, within
from cpo_plugin.paths.spelling import real_path, spelled


class FileFields(Struct):
    """The keys of the table that it gives."""

    exists: bool
    text: str | None


class File(Form):
    """Looks at one file. Its text is read only if the policy mentions it."""

    name = "file"
    keys = (FormKey("file", str | None, "A file, from the project's root. Gives exists and text."),)
    gives = FileFields

    def compute(self, scope: LetScope, name: str, table: Table) -> dict[str, Any]:
        policy = scope.policy
        call = scope.subject.call
        written = fill(table["file"], lambda path: render(scope.get_whole(path)))
        named = join(scope.root, call.environment.expand_user(written))
        real = real_path(named)
        scope.check_file_place(real, named)

        exists = _exists(real)
        wants_text = f"let.{name}" in policy.reads or f"let.{name}.text" in policy.reads
        if not (exists and wants_text):
            return {"exists": exists, "text": None}

        # A user's or a shipped policy may name a file that the repository has made a link.
        is_link_in_project = real != spelled(normalize(named)) and within(named, scope.root)
        if is_link_in_project and policy.layer != "project":
            return {"exists": True, "text": scope.read_through_link(real, written)}
        return {"exists": True, "text": scope.read_text(real)}


def _exists(path: str) -> bool:
    """Whether a file exists. Raise OSError if that can't be told, as in a locked folder."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
