"""`paths` and `exclude`: gitignore patterns from the project's root, the home folder or /."""

import os
import re
from collections.abc import Iterator

from cpo_plugin.policy import gitignore
from cpo_plugin.policy.model import Glob
from cpo_plugin.system.spelling import composed, fold, ignores_case, ignores_form, real_path

MAX_ALTERNATIVES = 256
# A pattern such as /etc/** means the project's own folder only if there is one.
_MACHINES_OWN = frozenset(
    {"boot", "dev", "etc", "home", "mnt", "opt", "proc", "root", "run", "sys", "tmp", "usr", "var"}
    | {"Applications", "Library", "System", "Users", "Volumes", "private"}
)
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
        if text and _matches(glob, text + end, path):
            return glob.include
    return False


def _matches(glob: Glob, text: str, path: str) -> bool:
    if glob.needle not in fold(text):
        return False
    if re.search(glob.regex, text):
        return True
    if ignores_case(os.path.dirname(path)):
        flags = re.IGNORECASE
    elif not text.isascii() and ignores_form(os.path.dirname(path)):
        flags = re.NOFLAG
    else:
        return False
    return re.search(gitignore.to_regex(composed(glob.pattern)), composed(text), flags) is not None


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
    for text in expand_braces(written.removeprefix("!")):
        for glob in _readings(text, project, beyond_project):
            glob.regex = gitignore.to_regex(glob.pattern)
            glob.needle = fold(gitignore.longest_literal(glob.pattern))
            glob.include = not written.startswith("!")
            yield glob


def disk_facts(pattern: str, project: str) -> str:
    """All that `compile_glob` learns from the disk about a pattern from `/`."""
    anchors = [_is_anchor(_top(pattern), project, generously) for generously in (False, True)]
    return f"{anchors} {_through_links(pattern)}"


def literal_prefix(pattern: str) -> str:
    """The folders of an anchored pattern before its first wildcard; all of it if it has none."""
    head, *rest = re.split(_WILDCARD, pattern, maxsplit=1)
    return head.rpartition("/")[0] if rest else head.rstrip("/")


def _top(pattern: str) -> str:
    return "/" + pattern.split("/")[1]


def _is_anchor(top: str, project: str, generously: bool) -> bool:
    """Whether a leading slash also means the project's root, as it does in a .gitignore."""
    if not os.path.lexists(top):
        return True
    return generously and (top[1:] not in _MACHINES_OWN or os.path.lexists(project + top))


def _through_links(pattern: str) -> str:
    """Events carry resolved paths, so a pattern through a symlink needs its resolved form too."""
    fixed = re.match(r"(?:/(?:\\.|[^/*?\[\\])+(?=/|$))*", pattern)
    if not fixed or not fixed[0]:
        return pattern
    resolved = real_path(re.sub(r"\\(.)", r"\1", fixed[0]))
    return gitignore.escape(resolved) + pattern[fixed.end() :]


def _readings(text: str, project: str, beyond_project: bool) -> Iterator[Glob]:
    if text.startswith("../"):
        text = os.path.normpath(os.path.join(gitignore.escape(project), text))
    if text == "~" or text.startswith("~/"):
        text = gitignore.escape(os.path.expanduser("~").rstrip("/")) + text[1:] or "/"
    elif text.startswith("./"):
        yield Glob("project", text[1:], "", "", True)
        return
    elif not text.startswith("/"):
        floats = "/" not in text.rstrip("/") or text.startswith("**/")
        yield Glob("anywhere" if floats and beyond_project else "project", text, "", "", True)
        return
    elif _is_anchor(_top(text), project, beyond_project):
        yield Glob("project", text, "", "", True)
    for form in dict.fromkeys((text, _through_links(text))):
        yield Glob("root", form, "", "", True)
