"""Policies as checked, plain data: what loading produces, the cache stores and the engine runs."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from msgspec import Struct

Layer = Literal["shipped", "user", "project", "managed"]
T = TypeVar("T")


class Source(Struct, frozen=True):
    """A file that bears on the policies in force. `content` is None if it can't be read."""

    role: Literal["bundle", "settings", "trust", "stray"]
    layer: Layer
    path: str
    content: bytes | None
    problem: str = ""


class Fault(Struct, frozen=True):
    file: str
    line: int
    message: str
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class Test(Struct, tag=True, array_like=True):
    path: str
    operator: str
    operand: Any
    # Set if the operand is another value, known only at run time.
    operand_path: str | None = None
    cost: int = 0


class Group(Struct, tag=True, array_like=True):
    mode: Literal["all", "any", "not"]
    members: "list[Test | Group]"
    cost: int = 0


Condition = Test | Group


class Glob(Struct, array_like=True):
    """One gitignore pattern. Any match, once folded, contains `needle`, which spares the regex."""

    base: Literal["project", "anywhere", "root"]
    pattern: str
    regex: str
    needle: str
    include: bool


class Policy(Struct, kw_only=True, dict=True, omit_defaults=True):
    id: str
    bundle: str
    layer: Layer
    file: str
    # Its place among the file's [[policy]] tables.
    index: int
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
    # Every value it mentions.
    reads: list[str] = []
    per_command: bool = False
    # Whether a part of its condition is about the command alone.
    needs_command: bool = False
    # If set, it can only match a command that runs one of these.
    programs: list[str] | None = None
    # Whether it can match what a shell has already written.
    sees_applied: bool = False
    # What in it needs `cpo trust` in a project, such as "uses run".
    powers: list[str] = []
    # The rest is settled by the layers.
    # In a monorepo, the folder above the project that it comes from, where its paths start.
    folder: str | None = None
    observed: bool = False
    trusted: bool = True
    locked: bool = False
    fail_open: bool = False

    @property
    def order(self) -> tuple[bool, int, int, str]:
        """A managed mask or rewrite goes first, so that no other can spoil what it looks for."""
        leads = self.locked and ("redact" in self.then or "rewrite" in self.then)
        return not leads, -self.priority, self.when.cost, self.id


class Bundle(Struct, kw_only=True):
    name: str
    layer: Layer
    file: str
    description: str = ""
    status: Literal["on", "off", "observed", "untrusted", "replaced", "invalid"] = "on"
    options: dict[str, Any] = {}
    # Each policy's id, and why it is not in force ("" if it is).
    policies: dict[str, str] = {}


class Rulebook(Struct, kw_only=True, dict=True):
    """All that is in force for one project. `policies` are in evaluation order."""

    policies: list[Policy] = []
    bundles: list[Bundle] = []
    options: dict[str, dict[str, Any]] = {}
    programs: dict[str, Any] = {}
    fail_open: bool = False
    # Whether the managed layer has rules or an onError, so that only it can choose to fail open.
    locked: bool = False
    faults: list[Fault] = []
    # What the user is told once a session: stray files, unknown names, parts skipped as untrusted.
    warnings: list[Fault] = []
    untrusted: list[str] = []

    def derived(self, build: "Callable[[Rulebook], T]") -> T:
        """What `build` makes of these rules, made once."""
        made: dict[Any, T] = self.__dict__.setdefault("made", {})
        if build not in made:
            made[build] = build(self)
        return made[build]
