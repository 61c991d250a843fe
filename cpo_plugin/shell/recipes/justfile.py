"""The plain part of a justfile: recipes with their parameters and dependencies, and texts."""

import os
import re
import textwrap
from collections.abc import Iterator

from msgspec import Struct

from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.recipes.following import Recipe, find_upward, follow, read
from cpo_plugin.shell.run import Run

_NAMES = ("justfile", "Justfile", ".justfile")
_RUNS_NOTHING = (
    *("-n", "--dry-run", "-l", "--list", "-s", "--show", "--summary", "--dump", "--evaluate"),
    *("--variables", "--fmt", "--init", "-e", "--edit", "--choose", "--version", "--groups"),
)
_TEXT = r"""(?:'[^'\n]*'|"[^"\n]*")"""
_PARAMETER = rf"([+*]?)\$?([\w-]+)(?:\s*=\s*({_TEXT}|[^\s:]+))?"
_RECIPE = (
    r"(?m)^(?P<attributes>(?:\[.*\]\n)*)@?(?P<name>[A-Za-z_][\w-]*)"
    rf"(?P<parameters>(?:{_TEXT}|[^:\n'\"])*):(?!=)(?P<dependencies>[^\n#]*).*\n?"
    r"(?P<body>(?:[ \t].*\n?|\n)*)"
)
_VARIABLE = rf"(?m)^(?:export\s+)?([\w-]+)\s*:=\s*({_TEXT})\s*(?:#.*)?$"
_ALIAS = r"(?m)^alias\s+([\w-]+)\s*:=\s*([\w-]+)"
# With these, a recipe runs somewhere else, or is no shell text.
_NOT_PLAIN = r"working-directory|no-cd|\bscript\b|\[windows\]"
_SHELL_SHEBANG = r"#!.*\b(?:ba|z|da)?sh\b"
# To the shell analysis, a value that can't be known but is not empty.
_UNKNOWN = "${just:?}"


class _Definition(Struct):
    # For each: whether it takes all the rest, its name, and its default as written.
    parameters: list[tuple[str, str, str]]
    dependencies: str
    body: str


def just(run: Run) -> Output:
    """Follow the recipes that are named, or the first, each after its dependencies."""
    options = run.options
    if run.scope.cwd is None or options.has(*_RUNS_NOTHING):
        return by_table(run)
    named = options.value("-f", "--justfile")
    path = run.resolve(named) if named else find_upward(run, run.scope.cwd, _NAMES)
    text = read(run, path) if path else None
    if not path or not text or re.search(r"(?m)^set\s+working-directory", text):
        return by_table(run)
    folder = run.scope.folder(options.value("-d", "--working-directory") or os.path.dirname(path))
    texts = _Justfile(text).texts(list(options.words))
    return follow(run, (Recipe(each, folder) for each in texts) if folder else ())


class _Justfile:
    def __init__(self, text: str) -> None:
        self._variables = {name: value[1:-1] for name, value in re.findall(_VARIABLE, text)}
        self._definitions: dict[str, _Definition] = {}
        for match in re.finditer(_RECIPE, text):
            if not re.search(_NOT_PLAIN, match["attributes"]):
                parameters = re.findall(_PARAMETER, match["parameters"])
                definition = _Definition(parameters, match["dependencies"], match["body"])
                self._definitions[match["name"]] = definition
        self._aliases = dict(re.findall(_ALIAS, text))
        self._done: set[str] = set()

    def texts(self, words: list[str]) -> Iterator[str]:
        """Yield the shell texts that a command line runs."""
        while words and "=" in words[0]:
            name, _, value = words.pop(0).partition("=")
            self._variables[name] = value
        words = words or list(self._definitions)[:1]
        while words:
            name = words.pop(0)
            name = self._aliases.get(name, name)
            if name not in self._definitions:
                return
            yield from self._invoke(name, words)

    def _invoke(self, name: str, words: list[str]) -> Iterator[str]:
        """Yield a recipe's texts, taking its arguments from the start of `words`."""
        definition = self._definitions.get(name)
        if definition is None or name in self._done:
            return
        self._done.add(name)
        values = dict(self._variables)
        for takes_rest, parameter, default in definition.parameters:
            count = len(words) if takes_rest else 1
            given = [words.pop(0) for _ in words[:count]]
            values[parameter] = " ".join(given) if given else _evaluate(default or "''", values)
        for call, alone in re.findall(r"\(([^)]*)\)|([\w-]+)", definition.dependencies):
            dependency, *args = re.findall(rf"{_TEXT}|\S+", call or alone) or [""]
            yield from self._invoke(dependency, [_evaluate(arg, values) for arg in args])
        body = re.sub(r"\{\{(.*?)\}\}", lambda it: _evaluate(it[1], values), definition.body)
        text = _shell_text(textwrap.dedent(body).strip())
        if text:
            yield text


def _evaluate(expression: str, values: dict[str, str]) -> str:
    expression = expression.strip()
    if re.fullmatch(_TEXT, expression):
        return expression[1:-1]
    return values.get(expression, _UNKNOWN)


def _shell_text(body: str) -> str:
    if body.startswith("#!"):
        return body if re.match(_SHELL_SHEBANG, body) else ""
    lines = (line.lstrip("\t @-") for line in re.sub(r"\\\n\s*", "", body).split("\n"))
    return "".join(f"( {line}\n)\n" for line in lines if line and line[0] != "#")
