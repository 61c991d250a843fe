"""The expression of `find`, and what it would do with a given file."""

import os
import re
from collections.abc import Callable

from cpo_plugin.shell.patterns import matches
from cpo_plugin.shell.unknowns import known

# True, false, or None for a test that we don't evaluate, such as `-mtime`.
Answer = bool | None


class Visit:
    """One file as `find` would name it, and the actions that it may meet."""

    def __init__(self, name: str, path: str) -> None:
        self.name, self.path = name, path
        self.actions: list[int] = []
        self.pruned = False
        self.certain = True


Test = Callable[[Visit], Answer]

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTS = ("-print", "-print0", "-ls", "-printf", "-delete", "-fprint", "-fprint0", "-fls")
_OPTIONS = ("-depth", "-d", "-xdev", "-mount", "-follow", "-daystart", "-noleaf", "-true", "-quit")
_NO_VALUE = (
    *("-readable", "-writable", "-executable", "-nouser", "-nogroup", "-acl", "-xattr", "-sparse"),
    *("-warn", "-nowarn", "-ignore_readdir_race", "-noignore_readdir_race", "-hidden", "-nohidden"),
)


class Expression:
    def __init__(self, args: list[str]) -> None:
        self._args = args[::-1]
        # Each is the action's name and its arguments.
        self.actions: list[list[str]] = []
        self.min_depth, self.max_depth = 0, 1000
        # Whether it picks files by name or content, as opposed to taking all of a kind.
        self.selective = False
        test = self._any()
        while self._args:  # a stray `)`
            self._args.pop()
            self._any()
        self.test = test if self.actions else _all([test, self._action(["-print"])])

    def visit(self, name: str, path: str, depth: int) -> Visit:
        visit = Visit(name, path)
        if self.min_depth <= depth <= self.max_depth:
            self.test(visit)
        return visit

    def _next(self) -> str:
        return self._args.pop() if self._args else ""

    def _any(self) -> Test:
        groups: list[list[Test]] = [[]]
        while self._args and self._args[-1] != ")":
            if self._args[-1] in ("-o", "-or", ","):
                self._next()
                groups.append([])
            else:
                groups[-1].append(self._primary())
        return _not(_all([_not(_all(group)) for group in groups]))

    def _primary(self) -> Test:
        word = self._next()
        if word in ("!", "-not"):
            return _not(self._primary())
        if word == "(":
            inner = self._any()
            self._next()
            return inner
        if word in _RUNS:
            action = [word]
            while self._args and action[-1] != ";" and action[-2:] != ["{}", "+"]:
                action.append(self._next())
            return self._action(action if action[-1] in (";", "+") else [*action, ";"])
        if word in _PRINTS:
            return self._action([word, self._next()] if "f" in word else [word])
        if word == "-fprintf":
            return self._action([word, self._next(), self._next()])
        if word == "-prune":
            return _prune
        if word in (*_OPTIONS, "-a", "-and"):
            return lambda _: True
        if word == "-false":
            return lambda _: False
        if word == "-empty":
            self.selective = True
            return _is_empty
        if word in _NO_VALUE or not word.startswith("-"):
            return lambda _: None
        return self._with_value(word, self._next())

    def _with_value(self, word: str, value: str) -> Test:
        if word in ("-mindepth", "-maxdepth") and value.isdecimal():
            setattr(self, word[1:4] + "_depth", int(value[:9]))
            return lambda _: True
        if word == "-regextype":
            return lambda _: True
        if not known(value):
            return lambda _: None
        ignore_case = word.startswith("-i")
        if word in ("-name", "-iname"):
            self.selective = True
            pattern = value.replace("(", r"\(")
            return lambda v: matches(pattern, os.path.basename(v.name), ignore_case=ignore_case)
        if word in ("-path", "-ipath", "-wholename", "-iwholename"):
            return lambda v: matches(value.replace("(", r"\("), v.name, ignore_case=ignore_case)
        if word in ("-regex", "-iregex"):
            return lambda v: _matches_regex(value, v.name, ignore_case)
        if word == "-type":
            return lambda v: _kind(v.path) in value
        if word == "-size" and value == "0":
            return _is_empty
        return lambda _: None

    def _action(self, action: list[str]) -> Test:
        number = len(self.actions)
        self.actions.append(action)

        def act(visit: Visit) -> Answer:
            visit.actions.append(number)
            return None if action[0] in _RUNS else True

        return act


def _all(tests: list[Test]) -> Test:
    def test(visit: Visit) -> Answer:
        answer: Answer = True
        certain = visit.certain
        for each in tests:
            result = each(visit)
            if result is False:
                answer = False
                break
            if result is None:
                answer, visit.certain = None, False
        visit.certain = certain
        return answer

    return test


def _not(test: Test) -> Test:
    return lambda visit: None if (answer := test(visit)) is None else not answer


def _prune(visit: Visit) -> Answer:
    visit.pruned = visit.certain
    return True


def _kind(path: str) -> str:
    return "l" if os.path.islink(path) else "d" if os.path.isdir(path) else "f"


def _is_empty(visit: Visit) -> Answer:
    try:
        if _kind(visit.path) != "d":
            return os.lstat(visit.path).st_size == 0
        with os.scandir(visit.path) as entries:
            return next(entries, None) is None
    except OSError:
        return False


def _matches_regex(pattern: str, name: str, ignore_case: bool) -> Answer:
    """The dialect depends on flags and platform, so either reading counts."""
    readings = (pattern, re.sub(r"\\([(|)])", r"\1", pattern))
    try:
        return any(re.fullmatch(regex, name, re.I if ignore_case else 0) for regex in readings)
    except (re.error, OverflowError):
        return None
