"""The variables of one run of make, and their expansion."""

import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from cpo_plugin.shell.recipes.candidates import (
    Candidates,
    are_equal,
    either,
    from_environment,
    joined,
    unknown,
)
from cpo_plugin.shell.scope import Scope, without_secret
from cpo_plugin.shell.unknowns import unknown_text

# What these are unless something sets them. Windows sets OS, and Makefiles tell it by that.
_DEFAULTS = {"MAKE": "make", "RM": "rm -f", "DESTDIR": "", "OS": ""}
_MAX_NESTING = 20
_MAX_EXPORTED = 100
_MAX_REFERENCES = 50_000


class Assignment(Struct, frozen=True):
    """A line such as `export NAME ?= value`."""

    # Any of `export`, `override` and `private`.
    modifiers: str
    name: str
    operator: str
    value: str
    # False in a branch that may or may not be taken.
    is_certain: bool = True


class Variables:
    """Each variable has all the values that it may have, not yet expanded."""

    def __init__(self, scope: Scope, given: dict[str, str], environment_wins: bool) -> None:
        self._scope = scope
        self._given = given
        self._environment_wins = environment_wins
        self._values: ChainMap[str, Candidates] = ChainMap({n: [v] for n, v in given.items()})
        # Those that only an uncertain branch sets.
        self._maybe_unset: set[str] = set()
        self._references = 0
        self.exported = set(given)
        self.exports_all = False
        # Whether an included file, which may set any variable, could not be read.
        self.are_incomplete = False
        # The texts of `$(shell …)` that have been expanded.
        self.commands: list[str] = []

    def assign(self, assignment: Assignment) -> None:
        """Carry out an assignment, unless the command line or the environment outranks it."""
        name = assignment.name
        inherited = from_environment(self._scope, name)
        if "export" in assignment.modifiers or name in self._scope.exported:
            self.exported.add(name)
        is_outranked = name in self._given or (self._environment_wins and inherited)
        if is_outranked and "override" not in assignment.modifiers:
            return
        old = self._lookup(name) or []
        new = self._assigned(assignment, old)
        if assignment.is_certain:
            self._maybe_unset.discard(name)
        elif old:
            new = either(old, new)
        else:
            self._maybe_unset.add(name)
        self._values[name] = new

    def _assigned(self, assignment: Assignment, old: Candidates) -> Candidates:
        name = assignment.name
        value = assignment.value
        if "$" not in value:
            value = without_secret(name, value)
        match assignment.operator:
            case "=":
                return [value]
            case "?=" if name in self._maybe_unset:
                return either(old, [value])
            case "?=":
                return old or [value]
            case "+=":
                return joined([old, [value]], " ") if old else [value]
            case "!=":
                return self.expand(f"$(shell {value})")
        return _escaped(self.expand(value))

    @contextmanager
    def local(self, values: dict[str, Candidates]) -> Iterator[None]:
        """Set these expanded values, and take them back afterwards with all other assignments."""
        self._values = self._values.new_child({n: _escaped(v) for n, v in values.items()})
        try:
            yield
        finally:
            self._values = self._values.parents

    def is_set(self, name: str) -> bool | None:
        """Answer `ifdef`. None if it may go either way, as the shell may have any variable."""
        values = self._lookup(name)
        if values is None or name in self._maybe_unset:
            return None
        is_empty = are_equal(values, [""])
        return None if is_empty is None else not is_empty

    def are_equal(self, left: str, right: str, depth: int = 0) -> bool | None:
        """Answer `ifeq`. None if it may go either way."""
        if not self._maybe_unset.isdisjoint(re.findall(r"[\w.-]+", f"{left} {right}")):
            return None
        return are_equal(self.expand(left, depth), self.expand(right, depth))

    def value(self, name: str, depth: int = 0) -> Candidates:
        """Expand a variable."""
        values = self._lookup(name)
        if values is None:
            may_be_empty = name.isidentifier() and not self.are_incomplete
            return [unknown_text(f"$({name})", filled=not may_be_empty)]
        return either(*(self.expand(value, depth + 1) for value in values))

    def for_recipes(self) -> dict[str, Candidates]:
        """Expand the variables that a recipe's shell gets."""
        names = list(self._values) if self.exports_all else sorted(self.exported)
        names = [name for name in names[:_MAX_EXPORTED] if name in self._values]
        return {name: self.value(name) for name in names if name.isidentifier()}

    def expand(self, text: str, depth: int = 0) -> Candidates:
        """Replace the references in a text."""
        parts = []
        position = 0
        while (dollar := text.find("$", position)) >= 0:
            end = _end_of_reference(text, dollar + 1)
            parts.append([text[position:dollar]])
            parts.append(self._reference(text[dollar + 1 : end], depth))
            position = end
        return joined([*parts, [text[position:]]])

    def _lookup(self, name: str) -> Candidates | None:
        values = self._values.get(name) or from_environment(self._scope, name)
        if values is None and name in _DEFAULTS:
            return [_DEFAULTS[name]]
        return values

    def _reference(self, reference: str, depth: int) -> Candidates:
        """Expand what follows a `$`."""
        self._references += 1
        if reference == "$":
            return ["$"]
        if depth > _MAX_NESTING or self._references > _MAX_REFERENCES:
            return unknown(f"${reference}")
        inside = reference[1:-1] or reference
        function, space, rest = inside.partition(" ")
        if space and re.fullmatch(r"[a-z-]+", function):
            return self._function(function, rest.strip(), depth + 1) or unknown(f"${reference}")
        return either(*(self.value(name, depth) for name in self.expand(inside, depth + 1)))

    def _function(self, function: str, text: str, depth: int) -> Candidates | None:
        """Expand the functions that can put a command into a recipe. None for any other."""
        first, *others = split_arguments(text)
        match function:
            case "shell":
                self.commands += self.expand(text, depth)
            case "strip":
                return [" ".join(each.split()) for each in self.expand(text, depth)]
            case "info" | "warning" | "error":
                return [""]
            case "or":
                return either(*(self.expand(each, depth) for each in (first, *others)))
            case "if" if others:
                is_empty = self.are_equal(f"$(strip {first})", "", depth)
                branches = {False: others[0], True: ",".join(others[1:])}
                taken = branches.values() if is_empty is None else [branches[is_empty]]
                return either(*(self.expand(branch, depth) for branch in taken))
            case "call":
                values = {str(n): self.expand(each, depth) for n, each in enumerate(others, 1)}
                with self.local(values):
                    return self.expand(f"$({first.strip()})", depth)
            case "foreach" if len(others) > 1:
                rounds = []
                for word in self.words(others[0], depth):
                    with self.local({first.strip(): [word]}):
                        rounds.append(self.expand(",".join(others[1:]), depth))
                return joined(rounds, " ")
        return None

    def words(self, text: str, depth: int = 0) -> list[str]:
        """List each word that a text may expand to."""
        return list(dict.fromkeys(" ".join(self.expand(text, depth)).split()))


def split_arguments(text: str, separator: str = ",") -> list[str]:
    """Split at each separator that stands outside all brackets."""
    arguments = []
    depth = 0
    start = 0
    for found in re.finditer("[(){}" + separator + "]", text):
        if found[0] != separator:
            depth += 1 if found[0] in "({" else -1
        elif depth == 0:
            arguments.append(text[start : found.start()])
            start = found.end()
    return [*arguments, text[start:]]


def _escaped(value: Candidates) -> Candidates:
    return [text.replace("$", "$$") for text in value]


def _end_of_reference(text: str, start: int) -> int:
    """Find where the reference that follows a `$` ends."""
    opener = text[start : start + 1]
    closer = {"(": ")", "{": "}"}.get(opener)
    if closer is None:
        return start + 1
    depth = 0
    for position in range(start, len(text)):
        depth += (text[position] == opener) - (text[position] == closer)
        if depth == 0:
            return position + 1
    return len(text)
