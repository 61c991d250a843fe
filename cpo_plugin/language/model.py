"""Policies as checked, plain data: what loading produces, the cache stores and the engine runs."""

from collections.abc import Callable
from datetime import date
from typing import Any, Literal, TypeVar

from msgspec import Struct

Layer = Literal["shipped", "user", "project", "managed"]
# A "stray" is a file that looks meant to be loaded, but has the wrong name or place. A "stamp"
# changes whenever a source has been fetched.
Role = Literal["bundle", "settings", "trust", "stray", "stamp"]
Severity = Literal["error", "warning"]
GroupMode = Literal["all", "any", "not", "every"]
GlobBase = Literal["project", "anywhere", "root"]
BundleStatus = Literal["on", "off", "observed", "untrusted", "replaced", "invalid"]

T = TypeVar("T")


class Pin(Struct, frozen=True, kw_only=True):
    """One [[source]] of a cpo.toml."""

    name: str
    # Its URL as it is written, and in the spelling by which it is trusted and stored.
    git: str
    url: str
    rev: str
    commit: str
    # The commit whose bundles apply: an earlier one, or "", while `commit` is not fetched.
    in_force: str = ""
    # The files of that commit's stored copy that are changed, missing or added.
    damaged: tuple[str, ...] = ()
    # The policies that it has taken out of force since the pin that the user last saw.
    dropped: tuple[str, ...] = ()
    layer: Layer
    file: str
    line: int

    @property
    def is_fetched(self) -> bool:
        """Whether the pinned commit itself is in force, from a whole copy."""
        return bool(self.commit) and self.commit == self.in_force and not self.damaged


class PolicyFile(Struct, frozen=True):
    """A file that bears on the policies in force."""

    role: Role
    layer: Layer
    path: str
    # None if the file can't be read or is not loaded. Then `problem` says why.
    content: bytes | None
    problem: str = ""
    # Set for a bundle that comes from a git repository.
    pin: Pin | None = None

    @property
    def anchor(self) -> str:
        """The path that says which folder it belongs to: its own, or the cpo.toml that pins it."""
        return self.pin.file if self.pin else self.path


class Fault(Struct, frozen=True):
    """An error or a warning at one line of a file."""

    file: str
    line: int
    message: str
    severity: Severity = "error"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


def root_of(path: str) -> str:
    """Return the first part of a value's path: `git` for `git.branch`."""
    return path.partition(".")[0]


class Test(Struct, tag=True, array_like=True):
    """One comparison in a condition, such as `git.branch` `eq` "main"."""

    path: str
    operator: str
    operand: Any
    # Set if the operand is another value, known only at run time.
    operand_path: str | None = None
    cost: int = 0


class Group(Struct, tag=True, array_like=True):
    """Conditions joined by `all`, `any`, `not` or `every`, cheapest first."""

    mode: GroupMode
    members: "list[Test | Group]"
    cost: int = 0
    # For `every`: the list whose items must each pass the members.
    path: str = ""


Condition = Test | Group


class Glob(Struct, array_like=True):
    """One compiled gitignore pattern."""

    # Where it is matched from: the project's root, any folder, or the file system's root.
    base: GlobBase
    pattern: str
    regex: str
    # Text that every matching path holds, in folded case. Looking for it spares most regexes.
    needle: str
    # False for a pattern that begins with "!".
    include: bool


class Policy(Struct, kw_only=True, dict=True, omit_defaults=True):
    """One compiled [[policy]] table."""

    # Where it comes from.
    id: str
    bundle: str
    layer: Layer
    file: str
    # Its place among the file's [[policy]] tables.
    index: int

    # What its author wrote. `syntax.PolicyEntry` describes these.
    description: str = ""
    events: list[str]
    paths: list[Glob] | None = None
    exclude: list[Glob] = []
    scope: str = "any"
    agents: list[str] | None = None
    priority: int = 0
    lets: dict[str, dict[str, Any]] = {}
    when: Group
    then: dict[str, Any]
    stop_on_first: bool = False
    timeout: float
    # What a `run` with no timeout of its own may take.
    run_timeout: float
    on_error: str | None = None
    max_blocks: int = 3
    once: str | None = None
    scan: bool = True
    recipes: bool = False

    # Facts that are worked out at load. Most have a function of their name in `facts`.
    # Every value that it mentions, in its condition, its lets or its effects.
    reads: list[str] = []
    per_command: bool = False
    needs_command: bool = False
    names_command: bool = False
    starts: list[tuple[str, str]] | None = None
    command_patterns: list[str] = []
    operand_words: list[str] = []
    tested_values: list[str] = []
    pinned_values: list[str] = []
    required_names: dict[str, list[Any]] = {}
    sees_applied: bool = False
    can_allow: bool = False
    asks_model: bool = False
    changes_call: bool = False
    # `sees_applied`, unless an option has switched the policy off.
    watches_written: bool = False
    needs_trust: list[str] = []

    # What the layers decide.
    # In a monorepo, the folder above the project that it comes from, where its paths start.
    folder: str | None = None
    observed: bool = False
    trusted: bool = True
    # Whether only the managed layer can change it.
    locked: bool = False
    fail_open: bool = False
    # The [judge] table that applies to it, if it asks a model.
    judge: dict[str, Any] = {}

    @property
    def tracks(self) -> list[dict[str, Any]]:
        """Its `let`s that follow what the agent changes, whichever event it is on."""
        return [let for let in self.lets.values() if "changed" in let]

    @property
    def order(self) -> tuple[bool, int, int, str]:
        """The key that sorts policies into evaluation order.

        A managed redaction or rewrite goes first, so that no other can spoil what it looks for.
        """
        goes_first = self.locked and self.changes_call
        return not goes_first, -self.priority, self.when.cost, self.id


class PolicyException(Struct, kw_only=True):
    """One compiled [[exception]] table."""

    # Ids of policies, or names of bundles.
    policies: list[str]
    # The words of its pattern.
    command: list[str] = []
    # As they are written, and compiled.
    paths: list[str] = []
    globs: list[Glob] = []
    until: date | None = None
    layer: Layer
    # Where its paths start.
    folder: str

    def names(self, policy: Policy) -> bool:
        """Whether it is about this policy."""
        return policy.id in self.policies or policy.id.partition("/")[0] in self.policies

    def has_ended(self) -> bool:
        """Whether its last day has passed."""
        return self.until is not None and self.until < date.today()

    def may_excuse(self, policy: Policy) -> bool:
        """Whether its layer has a say in this policy."""
        return self.layer == "managed" or not policy.locked


class Bundle(Struct, kw_only=True):
    """A bundle's status, as `cpo list` shows it."""

    name: str
    layer: Layer
    file: str
    description: str = ""
    status: BundleStatus = "on"
    options: dict[str, Any] = {}
    # Each policy's id, and why it is not in force ("" if it is).
    policies: dict[str, str] = {}


class Rulebook(Struct, kw_only=True, dict=True):
    """All that is in force for one project."""

    # In evaluation order.
    policies: list[Policy] = []
    bundles: list[Bundle] = []
    # By bundle.
    options: dict[str, dict[str, Any]] = {}
    # The [programs.NAME] tables of the cpo.toml files.
    programs: dict[str, Any] = {}
    exceptions: list[PolicyException] = []
    pins: list[Pin] = []
    fail_open: bool = False
    # Whether the managed layer has rules or an onError, so that only it can choose to fail open.
    locked: bool = False
    faults: list[Fault] = []
    # The user is told these two once a session: stray files and unknown names, and the parts that
    # were skipped for want of trust.
    warnings: list[Fault] = []
    untrusted: list[str] = []

    @property
    def secret_options(self) -> dict[str, Any]:
        """The options that say what is secret. They hold even while their bundle is off."""
        listed = [bundle.options for bundle in self.bundles if bundle.name == "secrets"]
        for options in (self.options.get("secrets", {}), *listed):
            if "files" in options:
                return options
        return {}

    def derived(self, build: "Callable[[Rulebook], T]") -> T:
        """Return `build(self)`, which is computed once for these rules."""
        results: dict[Any, T] = self.__dict__.setdefault("derived_results", {})
        if build not in results:
            results[build] = build(self)
        return results[build]
