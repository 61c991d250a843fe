"""Reads a justfile, with the files that it imports, into recipes, variables and settings."""

import os
import re
import sys
import textwrap

from msgspec import Struct

from cpo_plugin.paths.pure import expand_home, join, normalize
from cpo_plugin.shell.recipes.candidates import Candidates, either, from_environment, unknown
from cpo_plugin.shell.recipes.following import read
from cpo_plugin.shell.recipes.just_expressions import NAME, Expressions, tokens
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import without_secret

FILE_NAMES = ("justfile", "Justfile", "JUSTFILE", ".justfile")
# A line that is not indented, and the lines that belong to it.
_ITEM = r"(?m)^(\S(?:\\\n|.)*)\n?((?:[ \t)}].*\n?|\n)*)"
_MAX_FILES = 50
_MAX_NESTING = 20


class Definition(Struct, frozen=True):
    """One recipe."""

    # By name: the tokens of its arguments.
    attributes: dict[str, list[str]]
    # The tokens after its name: its parameters, a colon, and its dependencies.
    header: list[str]
    body: str


class Module:
    """One justfile. `commands` collects the texts of its backticks as they are evaluated."""

    def __init__(self, run: Run, path: str, given: dict[str, str]) -> None:
        self._run = run
        self._files: set[str] = set()
        self._values: dict[str, Candidates] = {name: [value] for name, value in given.items()}
        self._depth = 0
        self.path = path
        self.commands: list[str] = []
        # By name. One name may have several definitions, as for different platforms.
        self.recipes: dict[str, list[Definition]] = {}
        self.aliases: dict[str, str] = {}
        self.modules: dict[str, str] = {}
        # By name: the tokens of its expression.
        self.variables: dict[str, list[str]] = {}
        self.settings: dict[str, list[str]] = {}
        self.exported: set[str] = set()
        self._read(path)

    def _read(self, path: str) -> None:
        if path in self._files or self._run.analysis.cuts_recipes(len(self._files) >= _MAX_FILES):
            return
        self._files.add(path)
        attributes: dict[str, list[str]] = {}
        imports = []
        for line, body in re.findall(_ITEM, read(self._run, path) or ""):
            if line.startswith("["):
                attributes |= _attributes(tokens(line + body))
            elif not line.startswith("#"):
                imports += self._read_item(os.path.dirname(path), attributes, line, body)
                attributes = {}
        for each in imports:  # last, since the importing file's own come first
            self._read(each)

    def _read_item(
        self, folder: str, attributes: dict[str, list[str]], line: str, body: str
    ) -> list[str]:
        """Note what one item defines. Return the files that it imports."""
        header = [token for token in tokens(line) if token not in ("?", "@")]
        match header:
            case ["set", name, ":=", *value]:
                self.settings[name] = value
            case ["set", name] if name != ":":
                self.settings[name] = ["true"]
            case ["alias", name, ":=", target]:
                self.aliases[name] = target
            case [name, ":=", *_] | ["export" | "eager", name, ":=", *_]:
                start = header.index(":=") + 1
                self.variables.setdefault(name, tokens(f"{line}\n{body}")[start:])
                if header[0] == "export" or "export" in attributes:
                    self.exported.add(name)
            case [name, *rest] if ":" in rest and _suits_platform(attributes):
                definition = Definition(attributes, rest, textwrap.dedent(body).strip())
                self.recipes.setdefault(name, []).append(definition)
            case ["import", *_, name]:
                return [self._path(folder, name[1:-1])]
            case ["mod", name, *written]:
                stem = self._path(folder, written[-1][1:-1] if written else name)
                files = [stem, f"{stem}.just", *(f"{stem}/{n}" for n in ("mod.just", *FILE_NAMES))]
                self.modules[name] = next(filter(os.path.isfile, files), stem)
        return []

    def _path(self, folder: str, name: str) -> str:
        return normalize(join(folder, expand_home(name, self._run.scope.home)))

    def is_on(self, setting: str) -> bool:
        """Whether a setting that is a switch is on."""
        return self.settings.get(setting) == ["true"]

    def default_recipes(self) -> list[str]:
        """Name the recipe that runs if none is named."""
        for name, definitions in self.recipes.items():
            if any("default" in definition.attributes for definition in definitions):
                return [name]
        return list(self.recipes)[:1]

    def expressions(self, words: list[str], parameters: dict[str, Candidates]) -> Expressions:
        """Prepare to evaluate tokens, with a recipe's parameters."""
        return Expressions(words, lambda name: parameters.get(name) or self.value(name), self._call)

    def value(self, name: str) -> Candidates:
        """Evaluate a variable."""
        if name not in self._values:
            self._values[name] = unknown(f"{{{{{name}}}}}")
            if name in self.variables and self._depth < _MAX_NESTING:
                self._depth += 1
                texts = self.expressions(self.variables[name], {}).expression()
                self._depth -= 1
                self._values[name] = [without_secret(name, text) for text in texts]
        return self._values[name]

    def _call(self, function: str, arguments: list[Candidates]) -> Candidates | None:
        match function, arguments:
            case "shell", [texts, *_]:
                self.commands += texts
            case "env" | "env_var" | "env_var_or_default", [[name], *default]:
                inherited = from_environment(self._run.child(), name)
                if inherited or not default:
                    return inherited or unknown(f"${name}")
                # A `.env` that just loads may set it.
                loads = any(setting.startswith("dotenv") for setting in self.settings)
                return either(default[0], unknown(f"${name}") if loads else [])
            case "justfile_directory" | "justfile_dir" | "source_directory", []:
                return [os.path.dirname(self.path)]
            case "invocation_directory" | "invocation_dir", [] if self._run.scope.cwd:
                return [self._run.scope.cwd]
            case "just_executable", []:
                return ["just"]
        return None


def _attributes(words: list[str]) -> dict[str, list[str]]:
    """Read `[name, name: 'value', name('a', 'b')]`."""
    attributes: dict[str, list[str]] = {}
    arguments: list[str] = []
    depth = 0
    for previous, word in zip(["", *words], words, strict=False):
        depth += (word == "(") - (word == ")")
        if depth == 0 and previous in ("[", ",") and re.fullmatch(NAME, word):
            arguments = attributes.setdefault(word, [])
        elif word not in ("(", ")", "[", "]", ",", ":"):
            arguments.append(word)
    return attributes


def _suits_platform(attributes: dict[str, list[str]]) -> bool:
    """A recipe for Windows alone is left out elsewhere, where bash would misread its switches."""
    is_for_others = not attributes.keys().isdisjoint(("unix", "linux", "macos"))
    return "windows" not in attributes or is_for_others or sys.platform == "win32"
