"""OpenCode's tools."""

import os
from collections.abc import Iterable

from cpo_plugin.agents import file_edits
from cpo_plugin.agents.decoding import Json, path_in, plain_path, text_in
from cpo_plugin.agents.tools import Tool, grep_matches, use_web
from cpo_plugin.events.call import Call
from cpo_plugin.events.typed_actions import Action, Find, Read, Spawn, Write
from cpo_plugin.paths.pure import is_absolute

# OpenCode's field for each of Claude Code's, which a `rewrite` names.
OWN_FIELDS = {
    "file_path": "filePath",
    "old_string": "oldString",
    "new_string": "newString",
    "replace_all": "replaceAll",
}
_NOTHING_TO_WATCH = "todowrite question skill lsp plan_exit invalid"


def _path(fields: Json, key: str = "filePath") -> str:
    """An absolute path goes to the system as it is, and only a relative one is put in order."""
    given = path_in(fields, key)
    return given if is_absolute(given) else plain_path(given)


def _read(call: Call, fields: Json) -> Iterable[Action]:
    path = _path(fields)
    if call.is_folder(call.resolve(path)):
        yield Find(path, "*")
        return
    read = Read(path)
    if isinstance(fields.get("offset"), int):
        read.offset = fields["offset"]
    if isinstance(fields.get("limit"), int):
        read.limit = fields["limit"]
    yield read


def _write(call: Call, fields: Json) -> Iterable[Action]:
    yield Write(_path(fields), str(fields.get("content", "")))


def _edit(call: Call, fields: Json) -> Iterable[Action]:
    old = str(fields.get("oldString", ""))
    new = str(fields.get("newString", ""))
    yield file_edits.of_replacement(_path(fields), old, new, bool(fields.get("replaceAll")))


def _patch(call: Call, fields: Json) -> Iterable[Action]:
    return file_edits.of_patch(call, text_in(fields, "patchText"), plain_path)


def _folder(fields: Json) -> str:
    return _path(fields, "path") if fields.get("path") else "."


def _glob(call: Call, fields: Json) -> Iterable[Action]:
    yield Find(_folder(fields), str(fields.get("pattern", "*")))


def _grep(call: Call, fields: Json) -> Iterable[Action]:
    folder = _folder(fields)
    if not call.is_folder(call.resolve(folder)):
        folder = os.path.dirname(call.resolve(folder))  # it searches all of a file's folder
    pattern = str(fields.get("pattern", ""))
    yield Find(folder, pattern, fields.get("include"))
    yield grep_matches(folder, pattern, {"glob": fields.get("include")})


def _spawn(call: Call, fields: Json) -> Iterable[Action]:
    agent_type = str(fields.get("subagent_type", ""))
    background = bool(fields.get("background"))
    yield Spawn(agent_type, str(fields.get("prompt", "")), background=background)


TOOLS = {
    "bash": Tool("command workdir timeout"),
    "read": Tool("filePath offset limit", _read),
    "write": Tool("filePath content", _write),
    "edit": Tool("filePath oldString newString replaceAll", _edit),
    "apply_patch": Tool("patchText", _patch),
    "glob": Tool("pattern path", _glob),
    "grep": Tool("pattern path include", _grep),
    "webfetch": Tool("url format", use_web),
    "websearch": Tool("query", use_web),
    "task": Tool("prompt description subagent_type", _spawn),
    **dict.fromkeys(_NOTHING_TO_WATCH.split(), Tool()),
}
