"""The opt-in bundles that fit a project, with their options. It runs none of its code.

How a test runner or a formatter is recognised comes from the bundles' own options.
"""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.cli import project_files
from cpo_plugin.config import discovery
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import TurnEnd
from cpo_plugin.events.model import Session
from cpo_plugin.language.bundle import BundleDocument
from cpo_plugin.language.let_forms.first import first
from cpo_plugin.language.operators import OPERATORS
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths.braces import expand_braces
from cpo_plugin.system import places
from cpo_plugin.system.environment import PROCESS

_MANAGERS = {
    **project_files.NODE_MANAGERS,
    "uv.lock": "uv",
    "poetry.lock": "poetry",
    "pdm.lock": "pdm",
    "Pipfile.lock": "pipenv",
}
_PYTHON_MANAGERS = ("uv", "poetry", "pdm", "pipenv")
_UNFIT_SCRIPT = r"watch|debug|update|:(?:ui|dev|open)\b| (?:echo|-u|--ui|open)\b"
_BROWSERS = r"playwright|cypress|wdio|nightwatch|testcafe"
# The endings of the files that each runner tests. `make` and `just` may test any.
_TESTED_BY = {
    **dict.fromkeys(("npm", "yarn", "bun"), "js jsx mjs cjs ts tsx vue svelte"),
    **dict.fromkeys(("./gradlew", "mvn"), "java kt scala"),
    "pytest": "py",
    "cargo": "rs",
    "go": "go",
    "mix": "ex exs",
    "bundle": "rb",
    "phpunit": "php",
}
_RECENT_COMMITS = 30
# Bundles that need no options, and the files that call for them.
_SIGNS = {
    "commits": r"(^|/)(\.commitlintrc.*|commitlint\.config\..*|\.cz\.toml|\.releaserc.*)$",
    "infra": r"(\.tf|(^|/)(Chart|kustomization|Pulumi|(docker-)?compose)\.ya?ml)$",
    "mcp": r"^\.mcp\.json$",
    "leaks": r"(^|/)\.env(\.[\w.]+)?$",
}


class Proposal(Struct):
    """A bundle to enable, the reason, and the options that fit the project."""

    bundle: str
    because: str
    options: dict[str, Any] = {}


class BundleProposer:
    """Looks through one project for the signs that call for each bundle."""

    def __init__(self, project: str) -> None:
        self.project = project
        self.names = project_files.listing(project)
        # The bundles' own options are evaluated, and those need a call to be about.
        call = Call(
            KINDS["turn.end"], Session(cwd=project, project=project), TurnEnd(), PROCESS, DEFAULT
        )
        self.subject = Subject(call, call.events[0], None, {})
        self.scripts = project_files.in_package_json(project, "scripts", dict)
        self.managers = self._find_managers()

    def proposals(self) -> list[Proposal]:
        """List the bundles that fit."""
        return [
            *self._tests(),
            *self._format(),
            *self._branches(),
            *self._packages(),
            *self._generated(),
            *self._by_signs(),
            *self._approve(),
        ]

    def _find_managers(self) -> dict[str, str]:
        """Return the project's package managers, each with the file that shows it."""
        by_lock = {name: lock for lock, name in _MANAGERS.items() if lock in self.names}
        declared = project_files.in_package_json(self.project, "packageManager", str)
        manager = declared.partition("@")[0]
        if manager not in project_files.NODE_MANAGERS.values():
            return by_lock
        for_python = {name: lock for name, lock in by_lock.items() if name in _PYTHON_MANAGERS}
        return {manager: "package.json"} | for_python

    def _approve(self) -> Iterator[Proposal]:
        if self.names:
            yield Proposal("approve", "calls that only read need no prompt")

    def _fitting(self, choices: list[dict[str, Any]]) -> Any:
        """Return the value of the first choice that fits, with its placeholders left in."""
        return first(choices, self.subject, self.project, lambda path: f"{{{path}}}")

    def _managed(self, argv: list[str]) -> list[str]:
        """Put the project's own package manager in front, where that is how one runs it."""
        python = [name for name in self.managers if name in _PYTHON_MANAGERS]
        node = [name for name in self.managers if name not in (*_PYTHON_MANAGERS, "npm")]
        if argv[0] == "pytest" and python:
            return [python[0], "run", *argv]
        if argv[0] == "npm" and node:
            return [node[0], "run", argv[-1]]
        return argv

    def _tests(self) -> Iterator[Proposal]:
        fitting = [self._fitting([runner]) for runner in _options("tests")["runners"]]
        runners = list(filter(None, [*fitting, self._other_test_script()]))
        if not any(argv[0] in ("pytest", "make", "just") for argv in runners):
            runners += self._nested_pytest()
        if not runners:
            return
        runners.sort(key=self._starts_browser)
        # A project in several languages has several, so go by the code that is being worked on.
        for names in self._worked_on():
            endings = Counter(name.rpartition(".")[2] for name in names)
            counts = {
                program: sum(endings[ending] for ending in tested.split())
                for program, tested in _TESTED_BY.items()
            }
            best = max(runners, key=lambda argv: counts.get(argv[0], 0))
            if counts.get(best[0]):
                break
        argv = self._managed(best)
        yield Proposal("tests", f"`{shlex.join(argv)}` runs the tests", {"command": argv})

    def _worked_on(self) -> Iterator[list[str]]:
        """Yield the uncommitted files, then those of the latest commits, and then all files."""
        repo = self.subject.repo
        if repo:
            if not self.subject.get("git.problem"):
                yield self.subject.get("git.changed")
            log = ("log", f"-{_RECENT_COMMITS}", "--name-only", "--no-renames", "--format=", "-z")
            yield (repo.ask(*log, "--", self.project) or "").split("\0")
        yield self.names

    def _starts_browser(self, argv: list[str]) -> bool:
        return argv[0] == "npm" and bool(re.search(_BROWSERS, str(self.scripts.get(argv[-1]))))

    def _nested_pytest(self) -> list[list[str]]:
        """Find Python tests that lie deeper than the bundle looks."""
        for name in self.names:
            if re.search(r"/test_\w+\.py$", name) and not name.startswith("."):
                return [["pytest", "-q", name.partition("/")[0]]]
        return []

    def _other_test_script(self) -> list[str] | None:
        """Find the first script such as `test:lib` that ends by itself and changes nothing."""
        for name, script in self.scripts.items():
            is_test = re.fullmatch(r"test[:_-][\w:-]+", name)
            if is_test and not re.search(_UNFIT_SCRIPT, f"{name} {script}"):
                return ["npm", "run", name]
        return None

    def _format(self) -> Iterator[Proposal]:
        endings_by_argv = self._find_formatters()
        if not endings_by_argv:
            return
        programs = ", ".join(dict.fromkeys(argv[0] for argv in endings_by_argv))
        formatters = [
            {"glob": _glob_for(endings), "value": list(argv)}
            for argv, endings in endings_by_argv.items()
        ]
        yield Proposal("format", f"the code is formatted by {programs}", {"formatters": formatters})

    def _find_formatters(self) -> dict[tuple[str, ...], list[str]]:
        """Give each kind of file in the project to the first formatter that is set up for it."""
        endings_by_argv: dict[tuple[str, ...], list[str]] = {}
        taken: set[str] = set()
        for known in _options("format")["known"]:
            patterns = [each for each in expand_braces(known["glob"]) if each not in taken]
            has_such_files = OPERATORS["glob"].check(patterns)
            for_any_file = {key: value for key, value in known.items() if key != "glob"}
            if self._fitting([for_any_file]) and has_such_files(self.names, self.subject.call):
                taken.update(patterns)
                endings = endings_by_argv.setdefault(tuple(known["value"]), [])
                endings += [pattern.removeprefix("*.") for pattern in patterns]
        return endings_by_argv

    def _branches(self) -> Iterator[Proposal]:
        if not self.subject.repo:
            return
        name = self.subject.get("git.defaultBranch") or self.subject.get("git.branch")
        if name:
            yield Proposal("branches", f"the default branch is {name}", {"protected": [name]})

    def _packages(self) -> Iterator[Proposal]:
        if self.managers:
            because = ", ".join(f"{file} calls for {name}" for name, file in self.managers.items())
            # With several, the bundle goes by the nearest lock file.
            options = {"manager": next(iter(self.managers))} if len(self.managers) == 1 else {}
            yield Proposal("packages", because, options)

    def _generated(self) -> Iterator[Proposal]:
        signs = (*_options("generated")["lockFiles"], "migrations", "__generated__")
        found = [name for name in self.names if os.path.basename(name.rstrip("/")) in signs]
        if found:
            yield Proposal("generated", f"the project has {found[0]}")

    def _by_signs(self) -> Iterator[Proposal]:
        for bundle, regex in _SIGNS.items():
            found = [name for name in self.names if re.search(regex, name)]
            if found:
                yield Proposal(bundle, f"the project has {found[0]}")


def _glob_for(extensions: list[str]) -> str:
    if len(extensions) == 1:
        return f"*.{extensions[0]}"
    return "*.{" + ",".join(extensions) + "}"


def _options(bundle: str) -> dict[str, Any]:
    """Return the default options of a shipped bundle."""
    path = f"{places.PLUGIN_ROOT}/policies/{bundle}.toml"
    return BundleDocument(discovery.read("bundle", "shipped", path)).header.options
