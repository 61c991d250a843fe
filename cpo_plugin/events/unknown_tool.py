"""What a tool that CPO has never seen might act on, going by its input alone."""

import re
from collections.abc import Iterator
from typing import Any, Literal

Role = Literal["command", "url", "path"]

_COMMAND_KEY = r"(?i)(^|_)(commands?|cmd|shell)$"
_PATH_KEY = r"(?i)(path|file|filename|dir|directory|folder)s?$"
_URL = r"(?i)(https?|wss?|ftp)://\S+"
_MAX_PATH_LENGTH = 4096


def subjects(value: Any, key: str = "") -> Iterator[tuple[Role, str]]:
    """The commands, URLs and paths in an input, at any depth. Prose is none of them."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from subjects(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from subjects(item, key)
    elif isinstance(value, str) and value and "\0" not in value:
        if re.search(_COMMAND_KEY, key):
            yield "command", value
        elif re.fullmatch(_URL, value):
            yield "url", value
        elif _may_be_a_path(key, value):
            yield "path", value.removeprefix("file://")


def _may_be_a_path(key: str, text: str) -> bool:
    if "\n" in text or len(text) > _MAX_PATH_LENGTH:
        return False
    return bool(re.search(_PATH_KEY, key) or re.match(r"(file://|~|\.\.?)?/[\w.]|\.\w\S*$", text))
