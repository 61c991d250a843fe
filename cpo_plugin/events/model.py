"""Events, and the registry in which each kind is declared once."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from msgspec import Meta, Struct

from cpo_plugin.shell.model import Access, Command

Gate = Literal[
    "permission",
    "permission-request",
    "model",
    "decision",
    "exit",
    "elicitation",
    "context",
    "text",
    "offer",
    "step",
    "check",
    "none",
]


class Session(Struct, rename="camel", kw_only=True):
    id: str = ""
    cwd: str
    project: str
    transcript_path: str | None = None
    prompt_id: str | None = None
    permission_mode: str | None = None
    model: str | None = None
    effort: str | None = None
    context_window: int | None = None
    agent_id: str | None = None
    agent_type: str | None = None


class Data(Struct, rename="camel", kw_only=True, dict=True):
    """An event's fields. Policies see public fields and properties, in camelCase."""


class Event(Struct):
    name: str
    seq: int
    parent: int | None
    hook: str
    session: Session
    data: Data
    path: str | None = None
    # The path as it was given, where a symlink makes it differ.
    alias: str | None = None
    command: Command | None = None
    access: Access | None = None


class Kind(Struct, kw_only=True):
    name: str
    data: type[Data]
    hook: str = ""
    gate: Gate = "none"
    # For an action event: the lifecycle events it derives from, the usual one first.
    sources: tuple[str, ...] = ()
    # The effects it can carry, beyond those that need nothing of the hook.
    carries: frozenset[str] = frozenset()
    path_field: str | None = None
    has_commands: bool = False
    keeps_working: bool = False
    # Why the hook is never registered, if it isn't.
    unregistered: str = ""
    # Whether it comes from the hooks module, and the field that says which of many it is about.
    in_module: bool = False
    named_by: str = ""

    @property
    def doc(self) -> str:
        return " ".join((self.data.__doc__ or "").split())


KINDS: dict[str, Kind] = {}

D = TypeVar("D", bound=type[Data])


def lifecycle(
    name: str, hook: str, gate: Gate, carries: str = "deny message", **traits: Any
) -> Callable[[D], D]:
    def declare(data: D) -> D:
        effects = frozenset(carries.split())
        KINDS[name] = Kind(name=name, data=data, hook=hook, gate=gate, carries=effects, **traits)
        return data

    return declare


def action(name: str, *sources: str, **traits: Any) -> Callable[[D], D]:
    def declare(data: D) -> D:
        usual = KINDS[sources[0]]
        KINDS[name] = Kind(
            name=name, data=data, gate=usual.gate, sources=sources, carries=usual.carries, **traits
        )
        return data

    return declare


def usually(*values: str) -> Meta:
    """The values known today. Others are accepted, since the host adds to them."""
    return Meta(examples=list(values))
