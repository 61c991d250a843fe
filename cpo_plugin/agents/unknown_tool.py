"""Guesses what a tool that CPO has never seen acts on, from its input alone."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cpo_plugin.agents.decoding import Json, checked_path
from cpo_plugin.events.fields import named_texts
from cpo_plugin.events.typed_actions import Action, Edit, Read, Shell, UseWeb

_COMMAND_KEY = r"(?i)(^|_)(commands?|cmd|shell)$"
_PATH_KEY = r"(?i)(path|file|filename|dir|directory|folder)s?$"
_URL = r"(?i)(https?|wss?|ftp)://\S+"
_START_OF_A_PATH = r"(file://|~|\.\.?)?/[\w.]|\.\w\S*$"
_MAX_PATH_LENGTH = 4096


class _Subject(NamedTuple):
    role: Literal["command", "url", "path"]
    text: str


def guess_actions(fields: Json) -> Iterator[Action]:
    """Give every action that the input allows for.

    The adapter must report the coverage "guess" for such a call, so that policies can only ask.
    """
    commands = []
    for subject in dict.fromkeys(_subjects(fields)):
        if subject.role == "command":
            commands.append(subject.text)
        elif subject.role == "url":
            yield UseWeb(subject.text)
        else:
            path = checked_path(subject.text, "file_path")
            yield Read(path)
            yield Edit(path, may_create=True)
    if commands:
        yield Shell("\n".join(commands), is_guess=True)


def _subjects(fields: Json) -> Iterator[_Subject]:
    """Find the commands, URLs and paths in an input, at any depth. Prose is none of them."""
    for key, value in named_texts(fields):
        if not value or "\0" in value:
            continue
        if re.search(_COMMAND_KEY, key):
            yield _Subject("command", value)
        elif re.fullmatch(_URL, value):
            yield _Subject("url", value)
        elif _may_be_a_path(key, value):
            yield _Subject("path", value.removeprefix("file://"))


def _may_be_a_path(key: str, text: str) -> bool:
    if "\n" in text or len(text) > _MAX_PATH_LENGTH:
        return False
    return bool(re.search(_PATH_KEY, key) or re.match(_START_OF_A_PATH, text))
