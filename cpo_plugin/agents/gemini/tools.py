"""Gemini's tools."""

import re
from collections.abc import Iterable

from cpo_plugin.agents import file_edits
from cpo_plugin.agents.decoding import Json, path_in
from cpo_plugin.agents.gemini.paths import file_meant, files_to_edit, folder_meant
from cpo_plugin.agents.tools import Tool, grep_matches
from cpo_plugin.events.call import Call
from cpo_plugin.events.typed_actions import Action, Find, Read, Spawn, UseWeb, Write

SHELL = "run_shell_command"
_URL = r"(?i)https?://\S+"
_NOTHING_TO_WATCH = (
    "update_topic write_todos enter_plan_mode exit_plan_mode ask_user activate_skill save_memory"
    " list_background_processes read_background_output get_internal_docs complete_task"
)


def _read(call: Call, fields: Json) -> Iterable[Action]:
    read = Read(file_meant(call, path_in(fields, "file_path")))
    first = fields.get("start_line")
    last = fields.get("end_line")
    if isinstance(first, int):
        read.offset = first
    if isinstance(last, int):
        read.limit = last - (read.offset or 1) + 1
    yield read


def _write(call: Call, fields: Json) -> Iterable[Action]:
    path = file_meant(call, path_in(fields, "file_path"))
    yield Write(path, str(fields.get("content", "")))


def _replace(call: Call, fields: Json) -> Iterable[Action]:
    given = path_in(fields, "file_path")
    old = str(fields.get("old_string", ""))
    new = str(fields.get("new_string", ""))
    for path in files_to_edit(call, given) if old else [file_meant(call, given)]:
        yield file_edits.of_replacement(path, old, new, bool(fields.get("allow_multiple")))


def _folder(call: Call, fields: Json) -> str:
    if not fields.get("dir_path"):
        return "."
    return folder_meant(call, path_in(fields, "dir_path"))


def _list(call: Call, fields: Json) -> Iterable[Action]:
    yield Find(_folder(call, fields), str(fields.get("pattern", "*")))


def _grep(call: Call, fields: Json) -> Iterable[Action]:
    folder = _folder(call, fields)
    pattern = str(fields.get("pattern", ""))
    glob = fields.get("include_pattern")
    yield Find(folder, pattern, glob)
    if not fields.get("names_only"):
        yield grep_matches(folder, pattern, {"glob": glob, "-i": not fields.get("case_sensitive")})


def _fetch(call: Call, fields: Json) -> Iterable[Action]:
    """The URLs stand among the words of a prompt."""
    text = f"{fields.get('url', '')} {fields.get('prompt', '')}"
    urls = [url.rstrip(".,;:!?)>'\"") for url in re.findall(_URL, text)]
    return [UseWeb(url) for url in dict.fromkeys(urls)] or [UseWeb(query=text.strip())]


def _search_web(call: Call, fields: Json) -> Iterable[Action]:
    yield UseWeb(query=fields.get("query"))


def _spawn(call: Call, fields: Json) -> Iterable[Action]:
    yield Spawn(str(fields.get("agent_name", "")), str(fields.get("prompt", "")))


TOOLS = {
    SHELL: Tool("command description dir_path is_background"),
    "read_file": Tool("file_path start_line end_line", _read),
    "write_file": Tool("file_path content", _write),
    "replace": Tool("file_path old_string new_string allow_multiple", _replace),
    "grep_search": Tool("pattern dir_path include_pattern names_only", _grep),
    "glob": Tool("pattern dir_path", _list),
    "list_directory": Tool("dir_path", _list),
    "web_fetch": Tool("prompt", _fetch),
    "google_web_search": Tool("query", _search_web),
    "invoke_agent": Tool("agent_name prompt", _spawn),
    **dict.fromkeys(_NOTHING_TO_WATCH.split(), Tool()),
}
