"""What can be said, before a tool call runs, about the files that it may write."""

import os
import re
from collections.abc import Iterator

from cpo_plugin.events.actions import FileWrite, McpCall
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import ToolUse
from cpo_plugin.paths.pure import from_folder
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.shell.model import Access, Command, Script, ShellError

# The first word of the name of a tool that only looks. A server may put its own name before it.
_READING_TOOL = r"(?i)(?:^|[_-])(?:get|list|read|search|find|fetch|query|describe|view|show)"
_WRITING_WORD = r"(?i)write|edit|replace|delete|remove|create|update|move|run|exec|apply"


def may_write(call: Call) -> bool:
    """Whether a call may change a file."""
    return may_write_unnamed(call) or any(event.name == "file.write" for event in call.events)


def may_write_unnamed(call: Call) -> bool:
    """Whether a call may change files that it does not name, as any program can."""
    if not isinstance(call.data, ToolUse):
        return False
    if call.shell is not None:
        script = script_of(call)
        return script is None or not _only_reads(script)
    tools = [event.data.tool for event in call.events if isinstance(event.data, McpCall)]
    if call.coverage == "guess":
        tools.append(call.data.tool_name)
    return any(not re.search(_READING_TOOL, it) or re.search(_WRITING_WORD, it) for it in tools)


def script_of(call: Call) -> Script | None:
    """Return the analysis of the call's shell text, or None if it has none that can be parsed."""
    try:
        return call.script
    except ShellError:
        return None


def commands_of(call: Call) -> list[Command]:
    """Return the commands that a call is known to run."""
    script = script_of(call)
    return script.commands if script else []


def changes_checkout(call: Call) -> bool:
    """Whether a call runs a git command that may write working files."""
    return any(it.program == "git" and not it.keeps_files() for it in commands_of(call))


def only_undoes(call: Call) -> bool:
    """Whether `cpo undo` is all that writes in a call."""
    writers = [command for command in commands_of(call) if not command.keeps_files()]
    return bool(writers) and all(command.begins_with(["cpo", "undo"]) for command in writers)


def leaves_running(call: Call) -> bool:
    """Whether a shell call is meant to leave something running after its result."""
    if call.shell and call.shell.background:
        return True
    return any(command.background for command in commands_of(call))


def known_writes(call: Call) -> list[Access]:
    """List the files and folders that a call is known to write or delete."""
    script = script_of(call)
    if script:
        return [access for access in writes_of(script) if not access.unknown]
    found = []
    for event in call.events:
        data = event.data
        if isinstance(data, FileWrite) and not data.unknown:
            found.append(
                event.access or Access(path=data.path, operation=data.operation, via=data.via)
            )
    return found


def is_rename(call: Call, source: str, destination: str) -> bool:
    """Whether a move brings no new code: a draft that comes from outside, or loses an ending such
    as `.tmp`, has not been judged as what it becomes."""
    was_outside = call.relative(source) is None and call.relative(destination) is not None
    endings = {os.path.splitext(path)[1].removesuffix("x") for path in (source, destination)}
    return not was_outside and len(endings) == 1


def writes_of(script: Script) -> list[Access]:
    """List the writes in a shell text."""
    return [effect for effect in script.effects if isinstance(effect, Access) and effect.operation]


def written_files(call: Call) -> Iterator[str]:
    """Yield each file that a call is known to write. Of a huge folder, only a part."""
    for access in known_writes(call):
        if not os.path.isdir(access.path):
            yield access.path
        elif access.recursive:
            from cpo_plugin.shell.tree_walk import files_inside  # late: few calls write a folder

            yield from files_inside(access)


def argument_files(call: Call) -> Iterator[str]:
    """Yield the files that a program is given, as in `gen.py .env`. Git tracks the rest."""
    paths: list[str] = []
    for command in commands_of(call):
        if command.cwd and command.program != "git":
            paths.extend(from_folder(command.cwd, word) for word in command.words)
    for path in dict.fromkeys(paths):
        if os.path.isfile(path):
            yield real_path(path)


def _only_reads(script: Script) -> bool:
    """Whether the text surely changes nothing. Half of all commands don't, and need not wait."""
    if not script.complete or writes_of(script):
        return False
    return all(command.keeps_files() for command in script.commands)
