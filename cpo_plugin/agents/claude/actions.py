"""Turns Claude Code's tool calls and prompts into typed actions. tools.py has each tool."""

import os
import re
from collections.abc import Iterator

import msgspec

from cpo_plugin.agents.claude import writes
from cpo_plugin.agents.claude.tools import SHELL_TOOLS, WRITE_TOOLS, actions_of
from cpo_plugin.agents.decoding import path_in
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import SkillShell, ToolCall, ToolResult, ToolUse, TurnPrompt
from cpo_plugin.events.typed_actions import Action, Read, Shell

_SANDBOX_FIELD = "dangerouslyDisableSandbox"
# `@name` or `@"a name"`, at the start, after a space or after CJK punctuation.
_MENTION = r'(?<![^\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|(\S+))'
_CLOSING_PUNCTUATION = r"(?a)(?<=\w)\W+$"


def of_call(call: Call) -> Iterator[Action]:
    """Say what a call is about to do, or has just done."""
    data = call.data
    if isinstance(data, ToolCall | SkillShell):
        if call.shell is not None:
            yield call.shell
        else:
            yield from actions_of(call, data.tool_name, data.tool_input)
    elif isinstance(data, ToolResult) and data.tool_name in WRITE_TOOLS:
        path = path_in(data.tool_input, WRITE_TOOLS[data.tool_name], data.tool_name)
        yield writes.finished(call, path, data)
    elif isinstance(data, TurnPrompt) and data.typed and "@" in data.prompt:
        yield from _mentioned_files(call, data.prompt)


def shell_of(use: ToolUse) -> Shell | None:
    """Give the shell action of a call of Bash, Monitor or PowerShell."""
    fields = use.tool_input
    if use.tool_name not in SHELL_TOOLS or fields.get("command") is None:
        return None
    shell = Shell(msgspec.convert(fields["command"], str), SHELL_TOOLS[use.tool_name])
    shell.background = use.tool_name == "Monitor" or bool(fields.get("run_in_background"))
    if fields.get(_SANDBOX_FIELD):
        shell.sandbox_field = _SANDBOX_FIELD
    return shell


def _mentioned_files(call: Call, prompt: str) -> Iterator[Action]:
    """Read each `@file`. Only a name that exists is a file: `@someone` and `@decorator` are not."""
    for quoted, bare in dict.fromkeys(re.findall(_MENTION, prompt.replace("\0", " "))):
        whole = quoted or bare
        without_lines = whole.partition("#")[0]
        without_punctuation = re.sub(_CLOSING_PUNCTUATION, "", bare)
        for name in (whole, without_lines, without_punctuation):
            if name and os.path.isfile(call.absolute(name)):
                yield Read(name, via="@")
                break
