"""Tests of `when` on paths and file names, which compare as the file system does."""

import os
from fnmatch import fnmatchcase
from typing import Any

from cpo_plugin.events.call import Call
from cpo_plugin.policy.globs import expand_braces, literal_prefix
from cpo_plugin.policy.operators import OPERATORS, Check, listed
from cpo_plugin.policy.values.registry import Subject
from cpo_plugin.system.spelling import composed, fold

# The values that spell the event's path, or a part of it.
NAME_VALUES = frozenset(
    {"path", "data.path", "data.filePath"}
    | {f"path.{name}" for name in ("name", "stem", "dir", "relative", "inConfig")}
)


def passes_in_any_case(subject: Subject, operator: str, operand: Any, value: Any) -> bool:
    """Whether a test that failed on one of NAME_VALUES holds for another spelling of that file."""
    texts = [text for text in listed(operand) if isinstance(text, str)]
    if not (texts and isinstance(value, str)):
        return False
    if not subject.call.ignores_case(os.path.dirname(subject.place)):
        return False
    if operator == "matches":
        patterns = [f"(?i){composed(text)}" for text in texts]
        return OPERATORS["matches"].check(patterns)(composed(value), subject.call)
    name = "in" if operator == "eq" else operator
    if name not in ("in", "contains", "glob"):
        return False
    return OPERATORS[name].check([fold(text) for text in texts])(fold(value), subject.call)


def text_glob(patterns: list[str]) -> Check:
    """The test `glob`. The disk is consulted at each use, since links and folders come and go."""
    written = [text for pattern in patterns for text in expand_braces(pattern)]
    forms = {form for text in written for form in (text, text.replace("**/", ""))}

    def check(value: Any, call: Call) -> bool:
        if not isinstance(value, str):
            return False
        globs = {call.environment.expand_user(form) for form in forms}
        if not value.startswith("/"):
            return any(fnmatchcase(value, glob) for glob in globs)
        globs |= {_through_links(glob, call) for glob in globs}
        texts = {value, call.relative(value) or value}
        if any(fnmatchcase(text, glob) for text in texts for glob in globs):
            return True
        near = any(fnmatchcase(fold(text), fold(glob)) for text in texts for glob in globs)
        return near and call.ignores_case(os.path.dirname(value))

    return check


def _through_links(glob: str, call: Call) -> str:
    """Events carry resolved paths, so a pattern's fixed folders need resolving too."""
    prefix = literal_prefix(glob)
    if not prefix.startswith("/") or "\0" in prefix:
        return glob
    return call.real_path(prefix) + glob[len(prefix) :]
