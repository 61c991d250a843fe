"""What a tool call does, in terms that are the same for every agent.

An agent's adapter turns each tool call into these, and `events.derive` turns them into events.
One call may give several: a patch is one `Write`, `Edit`, `Move` or `Delete` for each file.
Paths are as the agent gave them, so they may be relative or start with `~`.
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from cpo_plugin.events.contents import Contents, LazyText
from cpo_plugin.shell import model as shell

# Given a way to read a file's old text, works out its contents before and after an edit.
Editor = Callable[[LazyText], Contents]


def unknown_result(before: LazyText) -> Contents:
    """The editor for a call that doesn't say what the new text is."""
    return Contents(before, lambda _: None)


class Shell(Struct):
    """Run shell text. A call has at most one."""

    text: str
    dialect: shell.Dialect = "bash"
    # Where it runs, if not in the session's folder.
    cwd: str | None = None
    background: bool = False
    # The input field by which this call leaves the agent's sandbox, if it does.
    sandbox_field: str | None = None
    # Set if the text may be no shell at all. Then it is no error if it can't be parsed.
    is_guess: bool = False


class Write(Struct):
    """Give a file this whole text."""

    path: str
    content: str


class Edit(Struct):
    """Change a part of a file."""

    path: str
    editor: Editor = unknown_result
    # Whether a missing file is made. If not, the tool would fail on it.
    may_create: bool = False


class Delete(Struct):
    """Delete a file."""

    path: str


class Move(Struct):
    """Move a file, and perhaps edit it on the way."""

    path: str
    destination: str
    editor: Editor | None = None


class RecordedChange(Struct):
    """A change that a tool call has just made, as its result or a note on it describes it.

    Unlike the other actions, it is not compared with the file as it is now.
    """

    path: str
    operation: shell.Operation
    contents: Callable[[], Contents]


class Read(Struct):
    """Show or upload a file."""

    path: str
    offset: int | None = None
    limit: int | None = None
    # What reads it, if not the call's tool.
    via: str | None = None


class ReadMatches(Struct):
    """Show the matching lines of a file, or of the files below a folder."""

    path: str
    search: shell.Search
    reach: shell.Reach


class Find(Struct):
    """Search for files, by their names or their text."""

    path: str
    pattern: str
    glob: str | None = None


class UseWeb(Struct):
    """Fetch a URL, or search the web for a query."""

    url: str | None = None
    query: str | None = None


class UseMcp(Struct):
    """Call a tool of an MCP server."""

    server: str
    tool: str
    input: dict[str, Any]


class Spawn(Struct):
    """Start a subagent."""

    type: str
    prompt: str
    model: str | None = None
    background: bool = False
    # Set if the call may start none.
    unknown: bool = False


FileAction = Write | Edit | Delete | Move | RecordedChange | Read | ReadMatches | Find
Action = Shell | FileAction | UseWeb | UseMcp | Spawn
