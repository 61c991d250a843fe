"""Keeping CPO's own reading inside one folder, while it runs examples that a stranger wrote."""

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar

_folder: ContextVar[str | None] = ContextVar("confined_to", default=None)


@contextlib.contextmanager
def confined_to(folder: str | None) -> Iterator[None]:
    """Within this block, files outside the resolved `folder` have no content. None: no limit."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


def is_out_of_bounds(path: str) -> bool:
    folder = _folder.get()
    if folder is None:
        return False
    return os.path.commonpath([os.path.realpath(path), folder]) != folder
