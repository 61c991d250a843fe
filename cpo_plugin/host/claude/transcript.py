"""Claude Code's transcripts, as the payloads that its hooks would have had."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import IO, Any

import msgspec
from msgspec import Struct

from cpo_plugin.host.decoding import MAX_PAYLOAD_BYTES, parse
from cpo_plugin.system import files, places
from cpo_plugin.system.errors import CpoError

Json = dict[str, Any]

_MAX_SLUG = 200  # past this, the host cuts a folder's name and adds a hash
_NOT_A_PROMPT = ("<command-", "<local-command-", "<bash-", "[Request interrupted")


class _Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Json = {}
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _Message(Struct):
    content: str | list[_Block] = ""
    model: str | None = None
    stop_reason: str | None = None


class _Row(Struct, rename="camel"):
    type: str
    message: _Message
    uuid: str = ""
    timestamp: str = ""
    cwd: str = ""
    session_id: str = ""
    git_branch: str | None = None
    prompt_id: str | None = None
    permission_mode: str | None = None
    agent_id: str | None = None
    attribution_agent: str | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    tool_use_result: Any = None


class Moment(Struct):
    payload: Json
    time: str
    line: int
    branch: str | None
    # For a tool call: the payload of its result or its error, if it had one.
    outcome: Json | None = None


def find(project: str) -> list[str]:
    """Oldest first. Sessions started in a subfolder count, and so do their subagents."""
    slug = re.sub(r"[^A-Za-z0-9]", "-", project)
    root = os.path.join(places.config_dir(), "projects")
    names = glob.glob(f"{slug[:_MAX_SLUG]}*/**/*.jsonl", root_dir=root, recursive=True)
    paths = [
        f"{root}/{name}"
        for name in names
        if os.path.isfile(f"{root}/{name}")
        and (name.startswith(f"{slug}/") or files.within(_first_cwd(f"{root}/{name}"), project))
    ]
    return sorted(paths, key=lambda path: (os.path.getmtime(path), path))


def started_at(path: str | None) -> float | None:
    """Give the time of a transcript's first row, or None if it can't be read."""
    if not path or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            stamp = re.search(rb'"timestamp":\s*"([^"]+)"', file.read(2**16))
        if stamp is None:
            return None
        return datetime.fromisoformat(stamp[1].decode()).timestamp()
    except (OSError, ValueError):
        return None


def _first_cwd(path: str) -> str:
    """A folder's name can't tell `app/web` from `app-web`."""
    try:
        with open(path, "rb") as file:
            first = next(Reader().moments(file), None)
    except OSError:
        return ""
    return str(first.payload["cwd"]) if first else ""


class Reader:
    """A resumed or forked session repeats earlier rows, so one reader serves all the files."""

    def __init__(self, advance: Callable[[int], object] = int) -> None:
        self.unreadable = 0
        self._advance = advance
        self._seen: set[int] = set()

    def moments(self, file: IO[bytes]) -> Iterator[Moment]:
        """A tool call comes once its outcome is known."""
        waiting: dict[str, Moment] = {}
        lasting: Json = {}
        for line, row in self._rows(file):
            known = {"prompt_id": row.prompt_id, "permission_mode": row.permission_mode}
            lasting |= {key: value for key, value in known.items() if value}
            common = lasting | {"session_id": row.session_id, "cwd": row.cwd}
            if row.is_sidechain:
                common |= {"agent_id": row.agent_id or "agent", "agent_type": row.attribution_agent}
            content = row.message.content
            blocks = [_Block("text", content)] if isinstance(content, str) else content
            for block in blocks:
                if block.type == "tool_use":
                    use = {"tool_name": block.name, "tool_input": block.input}
                    payload = common | use | {"hook_event_name": "PreToolUse"}
                    payload["tool_use_id"] = key = block.id or str(line)
                    waiting[key] = Moment(payload, row.timestamp, line, row.git_branch)
                elif block.type == "tool_result" and block.tool_use_id in waiting:
                    moment = waiting.pop(block.tool_use_id)
                    moment.outcome = moment.payload | _outcome(row, block)
                    yield moment
            if spoken := _spoken(row, blocks):
                yield from waiting.values()
                waiting.clear()
                yield Moment(common | spoken, row.timestamp, line, row.git_branch)
        yield from waiting.values()

    def _rows(self, file: IO[bytes]) -> Iterator[tuple[int, _Row]]:
        for number, line in enumerate(self._lines(file), 1):
            try:
                fields = parse(line.removeprefix(b"\xef\xbb\xbf")) if line.strip() else {}
                if fields.get("type") not in ("user", "assistant"):
                    continue
                row = msgspec.convert(fields, _Row)
            except (CpoError, msgspec.ValidationError):
                self.unreadable += 1
                continue
            if not row.uuid or hash(row.uuid) not in self._seen:
                self._seen.add(hash(row.uuid))
                yield number, row

    def _lines(self, file: IO[bytes]) -> Iterator[bytes]:
        """Of a line over the limit, only enough for `parse` to refuse it."""
        while line := file.readline(MAX_PAYLOAD_BYTES + 4):
            self._advance(len(line))
            yield line
            while not line.endswith(b"\n") and (line := file.readline(2**20)):
                self._advance(len(line))


def _outcome(row: _Row, block: _Block) -> Json:
    if block.is_error:
        return {"hook_event_name": "PostToolUseFailure", "error": str(block.content or "")}
    response = block.content if row.tool_use_result is None else row.tool_use_result
    return {"hook_event_name": "PostToolUse", "tool_response": response}


def _spoken(row: _Row, blocks: list[_Block]) -> Json | None:
    """A prompt, or the end of a turn."""
    text = "\n".join(block.text for block in blocks if block.type == "text")
    if not text or any(block.type.startswith("tool_") for block in blocks):
        return None
    if row.type == "assistant":
        hook = "SubagentStop" if row.is_sidechain else "Stop"
        ends = row.message.stop_reason == "end_turn"
        return {"hook_event_name": hook, "last_assistant_message": text} if ends else None
    if row.is_sidechain or row.is_meta or row.is_compact_summary or text.startswith(_NOT_A_PROMPT):
        return None
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}
