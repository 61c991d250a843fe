"""The plain part of a Makefile: explicit rules, and variables that are set outright."""

import os
import re
from collections.abc import Iterator

from msgspec import Struct

from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.recipes.following import Recipe, follow, read
from cpo_plugin.shell.run import Run

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_RUNS_NOTHING = ("-n", "-q", "-t", "--just-print", "--dry-run", "--recon", "--question", "--touch")
_ASSIGNMENT = r"(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}=|[?+!]=)\s*(.*)"
_RULE = r"([^:=]+)::?(?!=)([^;]*)(?:;(.*))?"
_BUILT_IN = {"MAKE": "make", "RM": "rm -f", "DESTDIR": ""}
# To the shell analysis, a value that can't be known but is not empty.
_UNKNOWN = "${make:?}"
_MAX_NESTING = 10
_MAX_LENGTH = 20_000


class _Rule(Struct):
    prerequisites: list[str] = []
    lines: list[str] = []


def make(run: Run) -> Output:
    """Follow the recipes of the goals, and of their prerequisites."""
    folder = run.scope.cwd
    if folder is None or run.options.has(*_RUNS_NOTHING):
        return by_table(run)
    names = run.options.all_of(["-f", "--file"]) or _NAMES
    text = next(filter(None, (read(run, os.path.join(folder, name)) for name in names)), "")
    words = run.options.words
    given = dict(word.split("=", 1) for word in words if "=" in word)
    makefile = _Makefile(text, {"CURDIR": folder, "PWD": folder} | given)
    goals = [word for word in words if "=" not in word and not word.isdigit()]
    return follow(run, makefile.recipes(goals, folder))


class _Makefile:
    """What lies in a conditional is left out: its rules are not followed, its variables unknown."""

    def __init__(self, text: str, given: dict[str, str]) -> None:
        self._given = given
        self._variables = dict(_BUILT_IN)
        self._rules: dict[str, _Rule] = {}
        self._includes_others = False
        self._current: list[_Rule] = []
        self._conditionals = 0
        self._in_define = False
        for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
            self._read_line(line)

    def _read_line(self, line: str) -> None:
        word = line.split()[0] if line.strip() else ""
        if self._in_define:
            self._in_define = word != "endef"
        elif line.startswith("\t") and self._current:
            for rule in () if self._conditionals else self._current:
                rule.lines.append(line)
        elif word == "define":
            self._in_define = self._includes_others = True
        elif word in ("include", "-include", "sinclude"):
            self._includes_others = True
        elif word.startswith(("ifeq", "ifneq", "ifdef", "ifndef")):
            self._conditionals += 1
        elif word == "endif":
            self._conditionals = max(0, self._conditionals - 1)
        else:
            self._read_statement(line.partition("#")[0].strip())

    def _read_statement(self, line: str) -> None:
        assignment = re.fullmatch(_ASSIGNMENT, line)
        if assignment:
            self._assign(*assignment.groups())
            self._current = []
            return
        rule = re.fullmatch(_RULE, line)
        if rule is None or "=" in rule[2]:
            return
        self._current = [_Rule()]
        if not self._conditionals:
            targets = self._expand(rule[1]).split()
            self._current = [self._rules.setdefault(target, _Rule()) for target in targets]
        for each in self._current:
            each.prerequisites += self._expand(rule[2]).split()
            each.lines += filter(None, [rule[3]])

    def _assign(self, name: str, operator: str, value: str) -> None:
        if self._conditionals or operator == "!=":
            value = "$(unknown )"
        elif operator == "+=":
            value = f"{self._variables.get(name, '')} {value}"
        elif operator == "?=":
            value = self._variables.get(name, value)
        self._variables[name] = value

    def recipes(self, goals: list[str], folder: str) -> Iterator[Recipe]:
        """Yield what making these goals runs, or the default one."""
        phony = self._rules.get(".PHONY", _Rule()).prerequisites
        first = next((name for name in self._rules if name[0] != "." and "%" not in name), "")
        pending = list(reversed(goals or [self._variables.get(".DEFAULT_GOAL", first)]))
        entered: set[str] = set()
        done: set[str] = set()
        while pending:
            target = pending.pop()
            rule = self._rules.get(target)
            # A file that is there may well be up to date.
            is_file = target not in phony and os.path.exists(os.path.join(folder, target))
            if rule is None or target in done or is_file:
                continue
            if target not in entered:
                entered.add(target)
                pending += [
                    target,
                    *(it for it in reversed(rule.prerequisites) if it not in entered),
                ]
                continue
            done.add(target)
            if rule.lines:
                yield Recipe(self._shell_text(target, rule), folder)

    def _shell_text(self, target: str, rule: _Rule) -> str:
        self._variables |= {"@": target, "^": " ".join(rule.prerequisites)}
        self._variables["<"] = "".join(rule.prerequisites[:1])
        lines = [self._expand(line).lstrip("\t @-+") for line in rule.lines]
        lines = [line for line in lines if line and line[0] != "#"]
        if ".ONESHELL" in self._rules:
            return "\n".join(lines)
        return "".join(f"( {line}\n)\n" for line in lines)

    def _expand(self, text: str, depth: int = 0) -> str:
        expanded = ""
        while "$" in text and len(expanded) < _MAX_LENGTH:
            before, _, rest = text.partition("$")
            name, text = _split_reference(rest)
            expanded += before + self._value(name, depth)
        return expanded + text if len(expanded) < _MAX_LENGTH else _UNKNOWN

    def _value(self, name: str, depth: int) -> str:
        if name == "$":
            return "$"
        value = self._given.get(name, self._variables.get(name))
        if value is not None and depth < _MAX_NESTING:
            return self._expand(value, depth + 1)
        if value is None and name.isidentifier() and not self._includes_others:
            return f"${{{name}}}"  # make takes it from the environment, as a shell would
        return _UNKNOWN


def _split_reference(text: str) -> tuple[str, str]:
    """Split what follows a `$` into the reference's name and the rest."""
    closer = {"(": ")", "{": "}"}.get(text[:1])
    if closer is None:
        return text[:1], text[1:]
    depth = 0
    for position, character in enumerate(text):
        depth += (character == text[0]) - (character == closer)
        if depth == 0:
            return text[1:position], text[position + 1 :]
    return text, ""
