"""The row that describes an agent's tool, and the actions that several agents' tools share."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cpo_plugin.agents.decoding import Json
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import ToolUse
from cpo_plugin.events.typed_actions import Action, ReadMatches, UseMcp, UseWeb
from cpo_plugin.shell.model import Search, ripgrep_reach

_MCP_PREFIX = "mcp__"


def _nothing(call: Call, fields: Json) -> Iterable[Action]:
    return ()


class Tool(NamedTuple):
    """One of an agent's own tools."""

    # The input fields that a `rewrite` may set, separated by spaces. Claude Code's take any.
    fields: str = ""
    # Says what a call with this input does, besides its `reads`. `Agent.shell` does it for a shell.
    actions: Callable[[Call, Json], Iterable[Action]] = _nothing
    # Input fields that name local files whose content it shows or uploads.
    reads: tuple[str, ...] = ()
    # Whether it does more than its events say, so that allowing them doesn't allow the call.
    does_more: bool = False


def mcp_call_by_name(use: ToolUse) -> UseMcp | None:
    """Return the action of a tool that is named `mcp__SERVER__TOOL`."""
    if not use.tool_name.startswith(_MCP_PREFIX):
        return None
    server, _, tool = use.tool_name.removeprefix(_MCP_PREFIX).partition("__")
    return UseMcp(server, tool, use.tool_input)


def use_web(call: Call, fields: Json) -> Iterable[Action]:
    """The action of a tool that fetches a `url`, or searches for a `query`."""
    yield UseWeb(fields.get("url"), fields.get("query"))


def grep_matches(path: str, pattern: str, fields: Json) -> ReadMatches:
    """Say what a tool in the style of Claude Code's Grep shows: ripgrep, with hidden files on."""
    if fields.get("multiline"):
        pattern = f"(?s){pattern}"
    search = Search(patterns=[pattern], ignore_case=bool(fields.get("-i")))
    search.before = _context(fields, "-B")
    search.after = _context(fields, "-A")
    reach = ripgrep_reach(_split_globs(fields.get("glob") or ""), hidden=True, ignored=False)
    return ReadMatches(path, search, reach)


def _context(fields: Json, side: str) -> int:
    """Return how many lines are shown on one side of a match."""
    counts = [fields.get(name) for name in (side, "-C", "context")]
    return max((count for count in counts if isinstance(count, int)), default=0)


def _split_globs(text: str) -> list[str]:
    """Split Grep's `glob` at spaces, and at commas in a word that has no braces."""
    globs = []
    for word in text.split():
        if "{" in word:
            globs.append(word)
        else:
            globs.extend(filter(None, word.split(",")))
    return globs
