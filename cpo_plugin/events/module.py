"""The events that only the hooks module hears. Each has the name that Claude Code gives it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Struct

from cpo_plugin.events.lifecycle import ToolUse
from cpo_plugin.events.model import Data, DataClass, Gate, lifecycle, usually

EDITS = "append replace message"


def _in_module(
    name: str, gate: Gate, carries: str = "deny message", **traits: Any
) -> Callable[[DataClass], DataClass]:
    return lifecycle(name, name, gate, carries, in_module=True, **traits)


class FieldGroup(Struct, rename="camel", kw_only=True):
    """A group of fields within an event's data."""


class SystemPromptSection(FieldGroup):
    """One section of the system prompt."""

    id: str = ""
    text: str = ""
    scope: Annotated[str, usually("shared", "session")] = "session"


class Provider(FieldGroup):
    """The plugin that provides a tool or a subagent type."""

    plugin: str = ""
    tier: str = ""


class Usage(FieldGroup):
    """The tokens that a request or a turn used."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    model: str | None = None

    @property
    def total_tokens(self) -> int:
        cached = self.cache_read_input_tokens + self.cache_creation_input_tokens
        return self.input_tokens + self.output_tokens + cached


class Context(FieldGroup):
    """How full the context window is."""

    tokens: int | None = None
    window: int | None = None
    percent: int | None = None


class Editable(Data):
    """The data of an event whose text a policy can change."""

    def parts(self) -> list[str]:
        """List the texts that `replace` works on."""
        return [getattr(self, "text", None) or ""]


@_in_module("prompt.compose", "text", EDITS)
class PromptCompose(Editable):
    """The system prompt is put together. `append` adds a section at its end."""

    model: str = ""
    prompt_model: str = ""
    tools: list[str] = []
    traits: list[str] = []
    surfaces: list[str] = []
    output_style: dict[str, Any] | None = None
    sections: list[SystemPromptSection] = []
    text: str = ""

    def __post_init__(self) -> None:
        self.text = "\n\n".join(self.parts())

    def parts(self) -> list[str]:
        return [section.text for section in self.sections] or [self.text]


@_in_module("prompt.section", "text", EDITS, named_by="name")
class PromptSection(Editable):
    """One named section of the system prompt is computed. `replace = ""` drops it."""

    name: str = ""
    text: str | None = None


@_in_module("tool.describe", "text", EDITS, named_by="tool")
class ToolDescribe(Editable):
    """A tool is described to Claude."""

    tool: str = ""
    description: str = ""
    is_deferred: bool = False
    provider: Provider | None = None
    mcp_server: dict[str, Any] | None = None

    def parts(self) -> list[str]:
        return [self.description]


@_in_module("agent.offer", "offer", named_by="agent")
class AgentOffer(Data):
    """A subagent type is offered to Claude. A refusal hides it."""

    agent: str = ""
    description: str = ""
    source: str = ""
    provider: Provider | None = None


@_in_module("skill.prompt", "text", EDITS, named_by="skill")
class SkillPrompt(Editable):
    """A skill's text is about to reach Claude."""

    skill: str = ""
    text: str = ""
    frontmatter: dict[str, Any] = {}
    source: str = ""
    plugin_name: str | None = None
    path: str | None = None


class Metered(Data):
    """The fields of an event that reports usage."""

    turn_id: str = ""
    usage: Usage | None = None
    context: Context | None = None
    cost_usd: float | None = None


@_in_module("turn.step", "step", "deny steer message")
class TurnStep(Metered):
    """A request is about to go to the model. `index` counts from 0 in each turn, and `usage` is
    the previous step's. A refusal ends the turn without the request. A `steer` goes with the
    request after this one."""

    index: int = 0
    model: str = ""
    effort: Any = None
    message_count: int = 0


@_in_module("tool.check", "check", "deny ask allow message", named_by="tool", has_commands=True)
class ToolCheck(ToolUse):
    """Claude Code has reached its own `decision` on a tool call. A policy can tighten it, or
    settle an `ask` that no hook or permission rule asked for."""

    # Claude Code's names here, and the names on every other tool event.
    tool: str = ""
    input: dict[str, Any] = {}
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    decision: Literal["allow", "ask", "deny"] = "ask"
    reason: str | None = None
    # What stands behind the decision, unless it is just the permission mode.
    rule: str | None = None
    hook: str | None = None
    plugin: str | None = None
    setting: str | None = None
    ceiling: str | None = None
    is_read_only: bool = False

    def __post_init__(self) -> None:
        self.tool = self.tool or self.tool_name
        self.tool_name = self.tool
        self.input = self.input or self.tool_input
        self.tool_input = self.input

    def can_be_settled(self) -> bool:
        """Whether an `allow` may stand: nothing but the permission mode asks for a prompt."""
        if self.decision == "ask":
            return not any((self.rule, self.hook, self.plugin, self.setting, self.ceiling))
        return self.decision == "allow"


@_in_module("turn.complete", "none", "steer message")
class TurnComplete(Metered):
    """A turn has ended, and `usage` is its total. Claude reads a `steer` in its next turn."""

    answer: str = ""
    reason: Annotated[str, usually("answer", "aborted", "refusal", "error")] = ""
    is_aborted: bool = False
    duration_ms: float | None = None
