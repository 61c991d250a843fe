"""Finds the policies for each changed file, and says which of them a scan must leave out."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from cpo_plugin.cli import faults
from cpo_plugin.cli.editing import pinning
from cpo_plugin.cli.output import Misuse
from cpo_plugin.cli.scanning.changes import Git
from cpo_plugin.config import discovery, layers
from cpo_plugin.config.pinned import resolving
from cpo_plugin.config.trust.project import may_fetch_unasked
from cpo_plugin.language import facts
from cpo_plugin.language.model import Policy, PolicyFile, Role, Rulebook
from cpo_plugin.paths.pure import within
from cpo_plugin.system import places
from cpo_plugin.system.environment import Environment

WRITE_EVENTS = ("file.write", "file.written")
OTHER_EVENTS = "it is not about file writes"
OPTED_OUT = "it says scan = false"
# The effects that make a finding, or that may.
_REPORTING = ("deny", "ask", "revert", "steer", "message", "run", "hook")
_POLICY_FILE = r"(?s)(.*/|)\.claude/(policies/[^/.#][^/]*\.toml|cpo\.toml)"
_SESSION_VALUES = r"(state|transcript|usage)(\..*)?|session\.(?!project|cwd).*"


@dataclass
class Project:
    """A folder with policies, and those of them that a scan can try."""

    folder: str
    rules: Rulebook

    @cached_property
    def for_history(self) -> "Project":
        """The same with only the policies on secrets, which no later commit can satisfy."""
        policies = list(filter(_is_about_secrets, self.rules.policies))
        return Project(self.folder, replace(self.rules, policies=policies))


@dataclass
class Projects:
    """The projects of one repository, each loaded when one of its files is met."""

    environment: Environment
    runs_programs: bool
    fetches: bool
    # Why each policy was left out, by its id.
    left_out: dict[str, str] = field(default_factory=dict)
    loaded: dict[str, Project] = field(default_factory=dict)
    _by_folder: dict[str, Project] = field(default_factory=dict)
    # With --policies-from: the repository's root, and that commit's files by their folder.
    _committed: tuple[str, dict[str, list[PolicyFile]]] | None = None

    def take_policies_from(self, git: Git, revision: str) -> None:
        """Use the project's files as a commit has them, and not those of the working copy."""
        listing = git.run("ls-tree", "-r", "-z", "--full-tree", git.commit(revision))
        found = []
        for line in os.fsdecode(listing).split("\0"):
            entry, _, name = line.partition("\t")
            if re.fullmatch(_POLICY_FILE, name):
                mode, _, blob_id = entry.split()
                if not mode.startswith("100"):
                    raise Misuse(f"{name} is a link in {revision}, which a scan can't follow.")
                found.append((f"{git.root}/{name}", blob_id))
        blobs = git.blobs({blob_id for _, blob_id in found})
        by_folder: dict[str, list[PolicyFile]] = {}
        for path, blob_id in found:
            role: Role = "settings" if path.endswith("/.claude/cpo.toml") else "bundle"
            folder = path.rpartition("/.claude/")[0]
            by_folder.setdefault(folder, []).append(
                PolicyFile(role, "project", path, blobs[blob_id])
            )
        self._committed = (git.root, by_folder)

    def of(self, folder: str) -> Project:
        """Return the project to which the files of a folder belong."""
        if folder not in self._by_folder:
            project = self._nearest(folder)
            if project not in self.loaded:
                self.loaded[project] = Project(project, self._load(project))
            self._by_folder[folder] = self.loaded[project]
        return self._by_folder[folder]

    def _nearest(self, folder: str) -> str:
        if self._committed is None:
            return places.find_project(folder, self.environment)
        root, by_folder = self._committed
        return max((each for each in by_folder if within(folder, each)), default=root)

    def _files(self, project: str) -> list[PolicyFile]:
        found = discovery.find(project, self.environment).files
        if self._committed is None:
            return found
        by_folder = self._committed[1]
        above = sorted(each for each in by_folder if within(project, each))
        own = [file for folder in above for file in by_folder[folder]]
        weaker = [file for file in found if file.layer in ("shipped", "user")]
        return weaker + own + [file for file in found if file.layer == "managed"]

    def _load(self, project: str) -> Rulebook:
        """Apply the files as they are written, since nobody runs `cpo trust` in CI."""
        found = self._files(project)
        self._fetch_pins(found)
        rules = layers.assemble(
            project,
            found,
            assume_trusted=self._committed is not None,
            environment=self.environment,
            trust_new_files=True,
        )
        if rules.faults:
            raise Misuse(f"{faults.as_text_lines(rules.faults)}\nNothing was scanned.")

        if not self.runs_programs and any(map(_needs_trust_in_a_scan, rules.policies)):
            with_trust = layers.assemble(project, found, environment=self.environment)
        else:
            with_trust = rules
        tried = []
        for policy in rules.policies:
            reason = why_left_out(policy)
            if (
                not reason
                and _needs_trust_in_a_scan(policy)
                and not _is_in_force_for_agent(with_trust, policy, rules)
            ):
                reason = f"it {policy.needs_trust[0]}: run `cpo trust`, or scan with --trust"
            if reason:
                self.left_out[policy.id] = reason
            else:
                tried.append(policy)
        return replace(rules, policies=tried)

    def _fetch_pins(self, found: list[PolicyFile]) -> None:
        for pin in resolving.with_pinned(found, self.environment)[1]:
            if pin.is_fetched:
                continue
            if not self.fetches and not may_fetch_unasked(pin, self.environment):
                fix = "Run `cpo sync`, or scan with --sync."
                raise Misuse(f'the source "{pin.name}" is not fetched. {fix}')
            for failure in pinning.sync([pin]):
                raise Misuse(failure)


def _is_about_secrets(policy: Policy) -> bool:
    tests = facts.positive_tests(policy.when)
    return any(test.operator == "secret" or test.path.startswith("secrets.") for test in tests)


def _needs_trust_in_a_scan(policy: Policy) -> bool:
    """Whether it can do harm in a scan, where nothing is allowed, rewritten or reverted."""
    harmful = ("uses run", "uses hook", "reads env", "may read")
    return any(reason.startswith(harmful) for reason in policy.needs_trust)


def _is_in_force_for_agent(trusted: Rulebook, policy: Policy, rules: Rulebook) -> bool:
    """Whether the very same policy, with the same options, is in force for the agent."""
    if trusted.options.get(policy.bundle) != rules.options.get(policy.bundle):
        return False
    mine = (policy.id, policy.file, policy.then, policy.lets)
    return any((each.id, each.file, each.then, each.lets) == mine for each in trusted.policies)


def why_left_out(policy: Policy) -> str:
    """Say why a scan can't try the policy, or return "" if it can."""
    if not any(event in WRITE_EVENTS for event in policy.events):
        return OTHER_EVENTS
    if not policy.scan:
        return OPTED_OUT
    if not any(name in _REPORTING for name in policy.then):
        return "it neither refuses nor says anything"
    if policy.asks_model:
        return "it asks a model"
    if policy.agents is not None or any(re.fullmatch(_SESSION_VALUES, p) for p in policy.reads):
        return "it depends on an agent's session"
    tests = facts.required_tests(policy.when)
    if policy.needs_command or any(it.path == "data.via" and it.operand != "scan" for it in tests):
        return "it depends on which tool writes the file"
    return ""
