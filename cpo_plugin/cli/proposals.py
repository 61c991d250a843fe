"""The opt-in bundles that fit a project, with their options. It reads files and runs nothing.

How a test runner or a formatter is recognised comes from the bundles' own options.
"""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from cpo_plugin.cli import project_files
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import TurnEnd
from cpo_plugin.events.model import Session
from cpo_plugin.policy import sources
from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.globs import expand_braces
from cpo_plugin.policy.let_forms.first import first
from cpo_plugin.policy.operators import OPERATORS
from cpo_plugin.policy.values import Subject
from cpo_plugin.system import files, places

_MANAGERS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "uv.lock": "uv",
    "poetry.lock": "poetry",
    "pdm.lock": "pdm",
    "Pipfile.lock": "pipenv",
}
_PYTHON_MANAGERS = ("uv", "poetry", "pdm", "pipenv")
_UNFIT_SCRIPT = r"watch|debug|update|:(?:ui|dev|open)\b| (?:echo|-u|--ui|open)\b"
# Bundles that need no options, and the files that call for them.
_SIGNS = {
    "commits": r"(^|/)(\.commitlintrc.*|commitlint\.config\..*|\.cz\.toml|\.releaserc.*)$",
    "infra": r"(\.tf|(^|/)(Chart|kustomization|Pulumi|(docker-)?compose)\.ya?ml)$",
    "mcp": r"^\.mcp\.json$",
    "leaks": r"(^|/)\.env(\.[\w.]+)?$",
}


class Proposal(Struct):
    bundle: str
    because: str
    options: dict[str, Any] = {}


class Survey:
    def __init__(self, project: str) -> None:
        self.project, self.names = project, project_files.listing(project)
        call = Call(KINDS["turn.end"], Session(cwd=project, project=project), TurnEnd())
        self.subject = Subject(call, call.events[0], None, {})
        self.managers = {m: lock for lock, m in _MANAGERS.items() if lock in self.names}
        self.package = package = self._own_text("package.json")
        if named := re.search(r'"packageManager":\s*"(npm|pnpm|yarn|bun)@', package):
            python = {m: lock for m, lock in self.managers.items() if m in _PYTHON_MANAGERS}
            self.managers = {named[1]: "package.json"} | python

    def _own_text(self, name: str) -> str:
        """A link may lead to a file that is not the project's to show."""
        path = os.path.realpath(os.path.join(self.project, name))
        return (files.read_text(path) or "") if files.within(path, self.project) else ""

    def proposals(self) -> list[Proposal]:
        finders = (self._tests, self._format, self._branches, self._packages, self._generated)
        return [
            proposal for find in (*finders, self._by_signs, self._approve) for proposal in find()
        ]

    def _approve(self) -> Iterator[Proposal]:
        if self.names:
            yield Proposal("approve", "calls that only read need no prompt")

    def _fitting(self, choices: list[dict[str, Any]]) -> Any:
        return first(choices, self.subject, self.project, lambda path: f"{{{path}}}")

    def _managed(self, argv: list[str]) -> list[str]:
        """Through the project's own package manager, where that is how one runs it."""
        python = [name for name in self.managers if name in _PYTHON_MANAGERS]
        node = [name for name in self.managers if name not in (*_PYTHON_MANAGERS, "npm")]
        if argv[0] == "pytest" and python:
            return [python[0], "run", *argv]
        if argv[0] == "npm" and node:
            return [node[0], "run", argv[-1]]
        return argv

    def _tests(self) -> Iterator[Proposal]:
        if argv := self._fitting(_options("tests")["runners"]) or self._other_test_script():
            argv = self._managed(argv)
            yield Proposal("tests", f"`{shlex.join(argv)}` runs the tests", {"command": argv})

    def _other_test_script(self) -> list[str] | None:
        """The first script such as `test:lib` that ends by itself and changes nothing."""
        for name, script in re.findall(r'"(test[:_-][\w:-]+)":\s*"([^"]*)', self.package):
            if not re.search(_UNFIT_SCRIPT, f"{name} {script}"):
                return ["npm", "run", name]
        return None

    def _format(self) -> Iterator[Proposal]:
        """Each kind of file goes to the first formatter that fits it, and to no other."""
        kinds_by_argv: dict[tuple[str, ...], list[str]] = {}
        taken: set[str] = set()
        for known in _options("format")["known"]:
            patterns = [each for each in expand_braces(known["glob"]) if each not in taken]
            is_needed = OPERATORS["glob"].check(patterns)
            anywhere = {key: value for key, value in known.items() if key != "glob"}
            if self._fitting([anywhere]) and is_needed(self.names, self.subject.call):
                taken.update(patterns)
                kinds = kinds_by_argv.setdefault(tuple(known["value"]), [])
                kinds += [pattern.removeprefix("*.") for pattern in patterns]
        if kinds_by_argv:
            programs = ", ".join(dict.fromkeys(argv[0] for argv in kinds_by_argv))
            formatters = [
                {"glob": _glob_for(kinds), "value": list(argv)}
                for argv, kinds in kinds_by_argv.items()
            ]
            yield Proposal(
                "format", f"the code is formatted by {programs}", {"formatters": formatters}
            )

    def _branches(self) -> Iterator[Proposal]:
        if self.subject.repo and (name := self._default_branch()):
            yield Proposal("branches", f"the default branch is {name}", {"protected": [name]})

    def _default_branch(self) -> str | None:
        name: str | None = self.subject.get("git.defaultBranch") or self.subject.get("git.branch")
        return name

    def _packages(self) -> Iterator[Proposal]:
        if self.managers:
            because = ", ".join(f"{file} calls for {name}" for name, file in self.managers.items())
            # With several, the bundle goes by the nearest lock file.
            options = {"manager": next(iter(self.managers))} if len(self.managers) == 1 else {}
            yield Proposal("packages", because, options)

    def _generated(self) -> Iterator[Proposal]:
        signs = (*_options("generated")["lockFiles"], "migrations", "__generated__")
        if found := next((n for n in self.names if os.path.basename(n.rstrip("/")) in signs), None):
            yield Proposal("generated", f"the project has {found}")

    def _by_signs(self) -> Iterator[Proposal]:
        for bundle, regex in _SIGNS.items():
            if found := next(filter(re.compile(regex).search, self.names), None):
                yield Proposal(bundle, f"the project has {found}")


def _glob_for(extensions: list[str]) -> str:
    if len(extensions) == 1:
        return f"*.{extensions[0]}"
    return "*.{" + ",".join(extensions) + "}"


def _options(bundle: str) -> dict[str, Any]:
    path = f"{places.PLUGIN_ROOT}/policies/{bundle}.toml"
    return BundleDocument(sources.read("bundle", "shipped", path)).header.options
