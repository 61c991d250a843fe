"""The typed actions of Write, Edit, MultiEdit and NotebookEdit, before and after they run."""

import contextlib
from functools import partial

from cpo_plugin.agents.claude.edits import UnknownEdit, apply_edits
from cpo_plugin.agents.decoding import Json
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents, LazyText, file_text
from cpo_plugin.events.lifecycle import ToolResult
from cpo_plugin.events.typed_actions import Edit, RecordedChange, Write
from cpo_plugin.shell.model import Operation


def planned(tool: str, path: str, fields: Json) -> Write | Edit:
    """Say what a tool is about to write."""
    if tool == "Write":
        return Write(path, str(fields.get("content", "")))
    return Edit(path, partial(_contents, tool, fields), may_create=fields.get("old_string") == "")


def finished(call: Call, path: str, result: ToolResult) -> RecordedChange:
    """Say what a tool has written, going by its input and its response."""
    tool = result.tool_name
    fields = result.tool_input
    response = result.tool_response if isinstance(result.tool_response, dict) else {}
    resolved = call.resolve(path)
    before = response.get("originalFile", response.get("original_file"))

    operation: Operation = "overwrite" if tool == "Write" else "edit"
    if response.get("type") == "create" or (not before and fields.get("old_string") == ""):
        operation = "create"

    def contents() -> Contents:
        expected = _contents(tool, fields, lambda: before)
        knows_before = before is not None or operation == "create"
        with contextlib.suppress(UnknownEdit):
            if knows_before and expected.after is not None and not response.get("userModified"):
                return expected
        # Claude Code leaves out a large file's old text, and the user may have changed the edit.
        fragments = _patch_sides(response) or expected.fragments
        return Contents(lambda: before, lambda _: file_text(resolved), fragments)

    return RecordedChange(path, operation, contents)


def _contents(tool: str, fields: Json, before: LazyText) -> Contents:
    """Work out what the tool makes of a file whose old text is `before`."""
    if tool == "Write":
        return Contents(before, lambda _: str(fields.get("content", "")))
    if tool == "NotebookEdit":
        from cpo_plugin.agents.claude.notebook import NotebookContents  # late: it needs json

        return NotebookContents(before(), fields)
    edits = fields.get("edits", [fields])
    old = "\n".join(str(edit.get("old_string", "")) for edit in edits)
    new = "\n".join(str(edit.get("new_string", "")) for edit in edits)
    return Contents(before, lambda text: apply_edits(text(), edits), (old, new))


def _patch_sides(response: Json) -> tuple[str, str] | None:
    """Give the lines that Claude Code says it took out, and those that it put in."""
    lines = []
    for hunk in response.get("structuredPatch") or ():
        lines.extend(hunk["lines"])
    if not lines:
        return None
    old = "".join(f"{line[1:]}\n" for line in lines if line.startswith("-"))
    new = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
    return old, new
