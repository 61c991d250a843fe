"""Parses the expression of `find`, and works out what it would do with a given file."""

import os
import re
from collections.abc import Callable

from msgspec import Struct

from cpo_plugin.shell.patterns import matches
from cpo_plugin.shell.unknowns import known

NO_DEPTH_LIMIT = 1000

_RUNS_COMMAND = ("-exec", "-execdir", "-ok", "-okdir")
# The other actions, and how many arguments each takes.
_ARGUMENT_COUNTS = {
    "-print": 0,
    "-print0": 0,
    "-ls": 0,
    "-delete": 0,
    "-printf": 1,
    "-fprint": 1,
    "-fprint0": 1,
    "-fls": 1,
    "-fprintf": 2,
}
_ALWAYS_TRUE = frozenset(
    {"-a", "-and", "-true", "-quit"}
    | {"-depth", "-d", "-xdev", "-mount", "-follow", "-daystart", "-noleaf"}
)
# Words that are not evaluated and take no value. Any other such word is taken to have one.
_TAKES_NO_VALUE = frozenset(
    {"-readable", "-writable", "-executable", "-nouser", "-nogroup", "-acl", "-xattr", "-sparse"}
    | {"-warn", "-nowarn", "-ignore_readdir_race", "-noignore_readdir_race", "-hidden", "-nohidden"}
)


class Action(Struct, eq=False):
    """One place in an expression that acts on a file, such as `-print` or `-exec … ;`."""

    name: str
    args: list[str]


class Visit(Struct, eq=False):
    """One file, and what the expression does with it."""

    # As find would print it.
    name: str
    path: str
    # The actions that it may meet.
    actions: list[Action] = []
    # Whether find surely does not descend into it.
    pruned: bool = False
    # Whether find surely gets to the test that is being evaluated.
    certain: bool = True


# True, false, or None for a test that is not evaluated, such as `-mtime`.
Answer = bool | None
Test = Callable[[Visit], Answer]


class Expression:
    """A parsed expression."""

    def __init__(self, args: list[str]) -> None:
        # The words still to parse, the next one last.
        self._words = args[::-1]
        self.actions: list[Action] = []
        self.min_depth = 0
        self.max_depth = NO_DEPTH_LIMIT
        # Whether it picks files by name or content, as opposed to taking all of a kind.
        self.selective = False
        self._test = self._parse_alternatives()
        while self._words:  # a stray `)`
            self._next_word()
            self._parse_alternatives()
        if not self.actions:
            self._test = _all([self._test, self._add_action("-print", [])])

    def visit(self, name: str, path: str, depth: int) -> Visit:
        """Apply the expression to one file, `depth` levels below its root."""
        visit = Visit(name, path)
        if self.min_depth <= depth <= self.max_depth:
            self._test(visit)
        return visit

    def _next_word(self) -> str:
        if not self._words:
            return ""
        return self._words.pop()

    def _parse_alternatives(self) -> Test:
        """Parse `A B -o C …`, up to a closing parenthesis or the end."""
        alternatives: list[list[Test]] = [[]]
        while self._words and self._words[-1] != ")":
            if self._words[-1] in ("-o", "-or", ","):
                self._next_word()
                alternatives.append([])
            else:
                alternatives[-1].append(self._parse_primary())
        return _any([_all(tests) for tests in alternatives])

    def _parse_primary(self) -> Test:
        """Parse one test, action, negation or group."""
        word = self._next_word()
        if word in ("!", "-not"):
            return _not(self._parse_primary())
        if word == "(":
            group = self._parse_alternatives()
            self._next_word()
            return group
        if word in _RUNS_COMMAND:
            return self._add_action(word, self._parse_command())
        if word in _ARGUMENT_COUNTS:
            args = [self._next_word() for _ in range(_ARGUMENT_COUNTS[word])]
            return self._add_action(word, args)
        if word == "-prune":
            return _prune
        if word in _ALWAYS_TRUE:
            return _true
        if word == "-false":
            return _not(_true)
        if word == "-empty":
            self.selective = True
            return _is_empty
        if word in _TAKES_NO_VALUE or not word.startswith("-"):
            return _unknown
        return self._test_with_value(word, self._next_word())

    def _parse_command(self) -> list[str]:
        """Parse the words after `-exec`. The result always ends in `;` or `+`."""
        words: list[str] = []
        while self._words and words[-1:] != [";"] and words[-2:] != ["{}", "+"]:
            words.append(self._next_word())
        if not words or words[-1] not in (";", "+"):
            words.append(";")
        return words

    def _test_with_value(self, word: str, value: str) -> Test:
        """Make the test for a pair such as `-name '*.py'`."""
        if word == "-mindepth" and value.isdecimal():
            self.min_depth = int(value[:9])
            return _true
        if word == "-maxdepth" and value.isdecimal():
            self.max_depth = int(value[:9])
            return _true
        if word == "-regextype":
            return _true
        if not known(value):
            return _unknown
        ignore_case = word.startswith("-i")
        # find has none of the shell's extended globs, such as `@(a|b)`.
        glob = value.replace("(", r"\(")
        if word in ("-name", "-iname"):
            self.selective = True
            return lambda file: matches(glob, os.path.basename(file.name), ignore_case=ignore_case)
        if word in ("-path", "-ipath", "-wholename", "-iwholename"):
            return lambda file: matches(glob, file.name, ignore_case=ignore_case)
        if word in ("-regex", "-iregex"):
            return lambda file: _matches_regex(value, file.name, ignore_case)
        if word == "-type":
            return lambda file: _type_letter(file.path) in value
        if word == "-size" and value == "0":
            return _is_empty
        return _unknown

    def _add_action(self, name: str, args: list[str]) -> Test:
        """Add an action, and make the test that notes each file which gets to it."""
        action = Action(name, args)
        self.actions.append(action)

        def note(visit: Visit) -> Answer:
            visit.actions.append(action)
            if name in _RUNS_COMMAND:  # the answer is the command's exit status
                return None
            return True

        return note


def _all(tests: list[Test]) -> Test:
    """Join tests with "and". The tests after an unknown one run too, but not for certain."""

    def test_all(visit: Visit) -> Answer:
        answer: Answer = True
        was_certain = visit.certain
        for test in tests:
            result = test(visit)
            if result is False:
                answer = False
                break
            if result is None:
                answer = None
                visit.certain = False
        visit.certain = was_certain
        return answer

    return test_all


def _any(tests: list[Test]) -> Test:
    """Join tests with "or", which holds unless they all fail."""
    return _not(_all([_not(test) for test in tests]))


def _not(test: Test) -> Test:
    def negated(visit: Visit) -> Answer:
        answer = test(visit)
        if answer is None:
            return None
        return not answer

    return negated


def _true(visit: Visit) -> Answer:
    return True


def _unknown(visit: Visit) -> Answer:
    return None


def _prune(visit: Visit) -> Answer:
    visit.pruned = visit.certain
    return True


def _type_letter(path: str) -> str:
    """Return the letter by which `-type` knows a file."""
    if os.path.islink(path):
        return "l"
    if os.path.isdir(path):
        return "d"
    return "f"


def _is_empty(visit: Visit) -> Answer:
    try:
        if _type_letter(visit.path) != "d":
            return os.lstat(visit.path).st_size == 0
        with os.scandir(visit.path) as entries:
            return next(entries, None) is None
    except OSError:
        return False


def _matches_regex(pattern: str, name: str, ignore_case: bool) -> Answer:
    """Match `-regex`. Its dialect depends on flags and platform, so either reading counts."""
    as_basic = re.sub(r"\\([(|)])", r"\1", pattern)
    flags = re.IGNORECASE if ignore_case else re.NOFLAG
    try:
        return any(re.fullmatch(regex, name, flags) for regex in (pattern, as_basic))
    except (re.error, OverflowError):
        return None
