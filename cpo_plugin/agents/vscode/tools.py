"""The tools of Copilot in VS Code, under the names that the model sees."""

from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

import msgspec

from cpo_plugin.agents import file_edits
from cpo_plugin.agents.decoding import Json, path_in, plain_path, text_in
from cpo_plugin.agents.tools import Tool, grep_matches
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents
from cpo_plugin.events.typed_actions import Action, Edit, Find, Read, Spawn, UseWeb, Write

SHELL = "run_in_terminal"
_NOTHING_TO_WATCH = (
    "manage_todo_list memory get_terminal_output get_task_output get_errors semantic_search"
    " search_workspace_symbols create_directory tool_search vscode_askQuestions switch_agent"
)


def _local(given: str) -> str:
    """A file may be named by its URI."""
    if given.startswith(("file://", "vscode-remote://")):
        given = unquote(urlsplit(given).path)
    return plain_path(given)


def _path(fields: Json, key: str = "filePath") -> str:
    return _local(path_in(fields, key))


def _read(call: Call, fields: Json) -> Iterable[Action]:
    read = Read(_path(fields))
    match fields:
        case {"startLine": int(first), "endLine": int(last)} if 0 < first <= last:
            read.offset = first
            read.limit = last - first + 1
    yield read


def _create(call: Call, fields: Json) -> Iterable[Action]:
    yield Write(_path(fields), str(fields.get("content", "")))


def _replace(call: Call, fields: Json) -> Iterable[Action]:
    for each in msgspec.convert(fields.get("replacements", [fields]), list[Json]):
        old = str(each.get("oldString", ""))
        yield file_edits.of_replacement(_path(each), old, str(each.get("newString", "")))


def _insert(call: Call, fields: Json) -> Iterable[Action]:
    """A model fits the new code into the file, so only that fragment is known."""
    code = fields.get("code", fields.get("newCode", ""))
    added = "\n".join(map(str, code)) if isinstance(code, list) else str(code)
    path = _path(fields)
    yield Edit(path, lambda before: Contents(before, lambda _: None, ("", added)), may_create=True)


def _patch(call: Call, fields: Json) -> Iterable[Action]:
    return file_edits.of_patch(call, text_in(fields, "input"), _local)


def _list(call: Call, fields: Json) -> Iterable[Action]:
    yield Find(_path(fields, "path"), "*")


def _find(call: Call, fields: Json) -> Iterable[Action]:
    yield Find(".", str(fields.get("query", "*")))


def _grep(call: Call, fields: Json) -> Iterable[Action]:
    pattern = str(fields.get("query", ""))
    glob = str(fields.get("includePattern") or "").removeprefix(f"{call.session.cwd}/")
    yield Find(".", pattern, glob or None)
    yield grep_matches(".", pattern, {"glob": glob, "-i": True})


def _fetch(call: Call, fields: Json) -> Iterable[Action]:
    for url in msgspec.convert(fields.get("urls", []), list[str]):
        yield Read(_local(url)) if url.startswith("file://") else UseWeb(url)


def _spawn(call: Call, fields: Json) -> Iterable[Action]:
    yield Spawn(str(fields.get("agentName", "")), str(fields.get("prompt", "")))


TOOLS = {
    SHELL: Tool("command explanation goal timeout"),
    "read_file": Tool("filePath startLine endLine", _read),
    "view_image": Tool("filePath", _read),
    "create_file": Tool("filePath content", _create),
    "replace_string_in_file": Tool("filePath oldString newString", _replace),
    "multi_replace_string_in_file": Tool("replacements", _replace),
    "insert_edit_into_file": Tool("filePath code", _insert),
    "edit_notebook_file": Tool("filePath cellId editType newCode", _insert),
    "apply_patch": Tool("input", _patch),
    "list_dir": Tool("path", _list),
    "file_search": Tool("query", _find),
    "grep_search": Tool("query includePattern", _grep),
    "fetch_webpage": Tool("urls query", _fetch),
    "runSubagent": Tool("prompt description agentName", _spawn),
    **dict.fromkeys(_NOTHING_TO_WATCH.split(), Tool()),
}
