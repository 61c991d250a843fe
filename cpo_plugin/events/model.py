"""Events, and the registry in which each kind is declared once."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from msgspec import Meta, Struct

from cpo_plugin.shell.model import Access, Command

# What an answer to the event decides. An adapter chooses the form of its answer by this.
Gate = Literal[
    "permission",  # whether a tool runs
    "permission-request",  # the reply to a permission prompt
    "model",  # whether the model changes
    "decision",  # whether the agent goes on
    "exit",  # the same, where only an exit status can say so
    "elicitation",  # whether a question or its reply is declined
    "context",  # nothing, but a reason reaches the model
    "text",  # a text that the model is about to get
    "offer",  # whether something is offered to the model
    "step",  # whether a request goes to the model
    "check",  # a change to the agent's own decision on a tool call
    "none",
]


class Session(Struct, rename="camel", kw_only=True):
    """The session in which an event happens. Policies see it as `session`."""

    # A subagent's events have the id of the session that the user started.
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
    # The engine fills these two in, if a policy reads either.
    prompt: str | None = None
    conversation: list[str] = []
    # The agent's name. If it is left empty, the call fills it in.
    host: str = ""


class Data(Struct, rename="camel", kw_only=True, dict=True):
    """An event's fields. Policies see public fields and properties, in camelCase."""


class SecondLook(Struct):
    """Marks an event that is raised again, only for the verdicts of some policies."""

    policies: list[str]
    # Goes before each reason.
    preface: str


class Event(Struct):
    """One thing that happens in a call, and that a policy can be on."""

    name: str
    # Its place among the call's events, and that of the event from which it was derived.
    seq: int
    parent: int | None
    hook: str
    session: Session
    data: Data
    path: str | None = None
    # The path as it was given, where a symlink makes it differ.
    alias: str | None = None
    # The shell command that causes it, and how that reaches the path.
    command: Command | None = None
    access: Access | None = None
    # A task runner's recipe causes it.
    in_recipe: bool = False
    second_look: SecondLook | None = None


class Kind(Struct, kw_only=True):
    """The declaration of all events of one name."""

    name: str
    data: type[Data]
    # For a lifecycle event: the customary name of its hook.
    hook: str = ""
    gate: Gate = "none"
    # For an action event: the lifecycle events it derives from, the usual one first.
    sources: tuple[str, ...] = ()
    # The effects it can carry at best, beyond those that need nothing of the hook.
    carries: frozenset[str] = frozenset()
    # The field of `data` that a policy's `paths` match.
    path_field: str | None = None
    has_commands: bool = False
    # Whether a refusal sends the agent back to work.
    keeps_working: bool = False
    # Why the hook is never registered, if it isn't.
    unregistered: str = ""
    # Whether it comes from the hooks module, and the field that says which of many it is about.
    in_module: bool = False
    named_by: str = ""

    @property
    def doc(self) -> str:
        """The description, on one line."""
        return " ".join((self.data.__doc__ or "").split())


KINDS: dict[str, Kind] = {}

DataClass = TypeVar("DataClass", bound=type[Data])


def lifecycle(
    name: str, hook: str, gate: Gate, carries: str = "deny message", **traits: Any
) -> Callable[[DataClass], DataClass]:
    """Declare an event that a hook raises. `traits` are further fields of its Kind."""

    def declare(data: DataClass) -> DataClass:
        effects = frozenset(carries.split())
        KINDS[name] = Kind(name=name, data=data, hook=hook, gate=gate, carries=effects, **traits)
        return data

    return declare


def action(name: str, *sources: str, **traits: Any) -> Callable[[DataClass], DataClass]:
    """Declare an event that is derived from the lifecycle events in `sources`."""

    def declare(data: DataClass) -> DataClass:
        usual = KINDS[sources[0]]
        KINDS[name] = Kind(
            name=name, data=data, gate=usual.gate, sources=sources, carries=usual.carries, **traits
        )
        return data

    return declare


def usually(*values: str) -> Meta:
    """Annotate a field with the values known today. Others are accepted, as agents add to them."""
    return Meta(examples=list(values))
