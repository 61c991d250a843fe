"""What a draft would have said of the project's files, commits, commands and past sessions."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from cpo_plugin.agents.claude import transcript
from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.cli.output import Json, Misuse
from cpo_plugin.cli.project_files import NODE_MANAGERS, in_package_json, own_text
from cpo_plugin.cli.replaying import Replay
from cpo_plugin.cli.scanning import changes
from cpo_plugin.cli.scanning.judging import Judge
from cpo_plugin.cli.scanning.rules import Project, why_left_out
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.example_runner.calls import call_for
from cpo_plugin.engine.judge import judge
from cpo_plugin.engine.selection import admits_path
from cpo_plugin.events.call import Call
from cpo_plugin.language import facts
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.language.syntax import Example
from cpo_plugin.paths.pure import relative
from cpo_plugin.secrets.records import mask_and_shorten
from cpo_plugin.system.environment import PROCESS

MAX_FILES = 1000
MAX_COMMITS = 30
MAX_FILES_A_COMMIT = 50
MAX_COMMANDS = 100
MAX_SESSIONS = 20

_MAX_SUBJECT_LENGTH = 100
_OBJECTIONS = ("deny", "ask", "revert", "steer", "message")
_SCRIPT = r"((scripts?|bin|tools?|hack|ci|dev)/[\w-]+|[\w/.-]+\.sh)"


class Section(Struct):
    """One kind of thing that was looked at."""

    title: str
    size: int = 0
    # By policy: what it objects to.
    hits: dict[str, list[str]] = {}

    def add(self, policy: str, hit: str) -> None:
        """Note that a policy objects to something."""
        hits = self.hits.setdefault(policy, [])
        if hit not in hits:
            hits.append(hit)


class Survey:
    """Looks at one project with a draft's rules. It starts none of their programs."""

    def __init__(self, rules: Rulebook, project: str, names: list[str]) -> None:
        """`names` are the project's files and folders."""
        self._rules = rules
        self._project = project
        self._names = names
        self._judge = Judge(PROCESS, max_lines=1)
        self._on_files = Project(
            project, replace(rules, policies=[*filter(_can_scan, rules.policies)])
        )

    def sections(self) -> list[Section]:
        """Return the sections in which there was something to look at."""
        sections = []
        with suppress(Misuse):  # no repository, or a partial clone
            git = changes.Git(self._project)
            sections.append(self._files(git))
            sections.append(self._commits(git))
        sections += [*self._commands(), self._sessions()]
        return [section for section in sections if section.size]

    def _files(self, git: changes.Git) -> Section:
        section = Section("existing files, as if new")
        if not self._on_files.rules.policies:
            return section
        paths = _sample(self._admitted(git.files_here()), MAX_FILES)
        section.size = len(paths)
        for change in changes.as_if_new(paths):
            for policy, place in self._objections(change).items():
                section.add(policy, place)
        return section

    def _commits(self, git: changes.Git) -> Section:
        """Try each recent commit's changes as writes, and the commit itself as a command."""
        section = Section("recent commits")
        on_commits = replace(
            self._rules, policies=[*filter(_is_about_commits, self._rules.policies)]
        )
        if not on_commits.policies and not self._on_files.rules.policies:
            return section
        log = git.ask(
            "log", "-z", f"-{MAX_COMMITS}", "--no-merges", "--min-parents=1", "--format=%h %B"
        )
        for record in filter(None, log.split("\0")):
            commit, _, message = record.partition(" ")
            section.size += 1
            entries = git.since(f"{commit}^", commit)
            admitted = set(self._admitted(f"{git.root}/{entry.path}" for entry in entries))
            readable = [entry for entry in entries if f"{git.root}/{entry.path}" in admitted]
            found: dict[str, str] = {}
            for change in git.with_texts(readable[:MAX_FILES_A_COMMIT]):
                found |= self._objections(change)
            subject = mask_and_shorten(message.partition("\n")[0], _MAX_SUBJECT_LENGTH)
            given = {"git.staged": [entry.path for entry in entries]}
            for policy in self._objectors(
                f"git commit -m {shlex.quote(message)}", on_commits, given
            ):
                found[policy] = subject
            for policy, what in found.items():
                section.add(policy, f"{commit} {what}")
        return section

    def _commands(self) -> list[Section]:
        """Try the project's own scripts and tasks, and find the tasks that get round a rule."""
        refused = Section("scripts and tasks")
        unseen = Section("tasks, but only if you add `recipes = true`")
        policies = [policy for policy in self._rules.policies if "shell.exec" in policy.events]
        if not policies:
            return []
        rules = replace(self._rules, policies=policies)
        deeper = replace(rules, policies=[replace(policy, recipes=True) for policy in policies])
        for command in _sample(list(self._own_commands()), MAX_COMMANDS):
            refused.size += 1
            for policy in self._objectors(command, deeper, {}):
                sees_it = policy in self._objectors(command, rules, {})
                section = refused if sees_it else unseen
                section.add(policy, command)
        if unseen.hits:
            unseen.size = refused.size
        return [refused, unseen]

    def _own_commands(self) -> Iterator[str]:
        """Yield a command for each script, and each task of the project's root."""
        for name in self._names:
            if re.fullmatch(_SCRIPT, name) and not name.startswith("."):
                yield f"./{name}"
        runner = next((it for lock, it in NODE_MANAGERS.items() if lock in self._names), "npm")
        for name in in_package_json(self._project, "scripts", dict):
            yield shlex.join([runner, "run", name])
        for program, file in (("make", "Makefile"), ("just", "justfile")):
            for name in re.findall(r"(?m)^(\w[\w-]*)[^:=\n]*:(?!=)", own_text(self._project, file)):
                yield f"{program} {name}"

    def _sessions(self) -> Section:
        replay = Replay(self._rules, self._project)
        replay.take_files(transcript.find(self._project)[-MAX_SESSIONS:], progress=lambda _: None)
        hits = defaultdict(list)
        for call in reversed(replay.stopped):
            for policy in call.policies:
                hits[policy].append(call.subject)
        return Section("calls in past sessions", replay.calls, dict(hits))

    def _call(self, command: str) -> Call:
        return call_for(Example(shell=command), DEFAULT, [], self._project, {})

    def _admitted(self, paths: Iterable[str]) -> list[str]:
        """Keep the paths that some policy on files is about."""
        call = self._call("")
        policies = self._on_files.rules.policies
        return [path for path in paths if any(admits_path(it, call, path) for it in policies)]

    def _objections(self, change: changes.FileChange) -> dict[str, str]:
        """Return, by policy, the first place in a file to which it objects."""
        found: dict[str, str] = {}
        for problem in self._judge.problems(self._on_files, change):
            if problem.effect in _OBJECTIONS:
                place = f"{relative(problem.path, self._project)}:{problem.line}"
                found.setdefault(problem.policy, place)
        return found

    def _objectors(self, command: str, rules: Rulebook, given: Json) -> set[str]:
        """Return the policies that object to a command, which is not run."""
        findings = judge(self._call(command), rules, RunContext(given=given)).findings
        return {it.label for it in findings if it.policy and it.effect in _OBJECTIONS}


def _can_scan(policy: Policy) -> bool:
    return not why_left_out(policy) and not facts.programs_started(policy.lets, policy.then)


def _is_about_commits(policy: Policy) -> bool:
    """Whether it is about `git commit`, and needs no more than a past commit can tell."""
    unknown = [it for it in policy.tested_values if it.startswith(("git.", "state", "session."))]
    names_commit = any(pattern.startswith("git commit") for pattern in policy.command_patterns)
    return names_commit and all(path.startswith("git.staged") for path in unknown)


def _sample(items: list[str], limit: int) -> list[str]:
    """Take at most `limit` items, evenly spread."""
    return items[:: len(items) // limit + 1]
