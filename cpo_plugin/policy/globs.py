"""`paths` and `exclude`: gitignore patterns from the project's root, the home folder or /."""

import os
import re
from collections.abc import Iterator

from cpo_plugin.policy.model import Glob

MAX_ALTERNATIVES = 256
_WILDCARD = r"\[.*?\]|[*?\\]"


def fits(globs: list[Glob], path: str, relative: str | None, folder: bool = False) -> bool:
    """The last pattern that matches decides. `relative` is None outside the project."""
    end = "/" if folder else ""
    for glob in reversed(globs):
        text = (
            path[1:]
            if glob.base == "root" or (relative is None and glob.base == "anywhere")
            else relative
        )
        if text and glob.needle in text + end and re.search(glob.regex, text + end):
            return glob.include
    return False


def expand_braces(pattern: str) -> list[str]:
    done, waiting = [], [pattern]
    while waiting:
        text = waiting.pop()
        if match := "{" in text and re.search(r"(?<!\\)\{([^{}]*,[^{}]*)\}", text):
            parts = reversed(match[1].split(","))
            waiting += (text[: match.start()] + part + text[match.end() :] for part in parts)
        else:
            done.append(text)
        if len(done) > MAX_ALTERNATIVES:
            raise ValueError(f"its braces give more than {MAX_ALTERNATIVES} alternatives")
    return done


def compile_glob(written: str, project: str, beyond_project: bool) -> Iterator[Glob]:
    """Raises ValueError. With `beyond_project`, a pattern for any depth matches outside too."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    for text in expand_braces(written.removeprefix("!")):
        for glob in _readings(text, project, beyond_project):
            regex, _ = GitIgnoreSpecPattern.pattern_to_regex(glob.pattern)
            if not isinstance(regex, str):
                raise ValueError("it can match nothing")
            glob.regex, glob.include = regex, not written.startswith("!")
            glob.needle = max(
                (part.strip("/ ") for part in re.split(_WILDCARD, glob.pattern)), key=len
            )
            yield glob


def literal_prefix(pattern: str) -> str:
    """The folders of an anchored pattern before its first wildcard; all of it if it has none."""
    head, *rest = re.split(_WILDCARD, pattern, maxsplit=1)
    return head.rpartition("/")[0] if rest else head.rstrip("/")


def _is_anchor(top: str, project: str, generously: bool) -> bool:
    """Whether a leading slash also means the project's root, as it does in a .gitignore."""
    return not os.path.lexists(top) or (generously and os.path.lexists(project + top))


def _readings(text: str, project: str, beyond_project: bool) -> Iterator[Glob]:
    if text.startswith("../"):
        text = os.path.normpath(os.path.join(project, text))
    if text == "~" or text.startswith("~/"):
        text = os.path.expanduser(text)
    elif text.startswith("./"):
        yield Glob("project", text[1:], "", "", True)
        return
    elif not text.startswith("/"):
        floats = "/" not in text.rstrip("/") or text.startswith("**/")
        yield Glob("anywhere" if floats and beyond_project else "project", text, "", "", True)
        return
    elif _is_anchor("/" + text.split("/")[1], project, beyond_project):
        yield Glob("project", text, "", "", True)
    # Events carry resolved paths, so a pattern through a symlink needs its resolved form too.
    prefix = literal_prefix(text)
    for form in {text, os.path.realpath(prefix) + text[len(prefix) :] if prefix else text}:
        yield Glob("root", form, "", "", True)
