"""Reads Claude Code's transcripts as the payloads that its hooks would have had."""

import codecs
import glob
import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import IO, Any

import msgspec
from msgspec import Struct

from cpo_plugin.agents.decoding import MAX_PAYLOAD_BYTES, Json, parse
from cpo_plugin.paths.pure import join, within
from cpo_plugin.system import places
from cpo_plugin.system.errors import CpoError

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


class _TranscriptRow(Struct, rename="camel"):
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

    @property
    def blocks(self) -> list[_Block]:
        content = self.message.content
        return [_Block("text", content)] if isinstance(content, str) else content


class RecordedHook(Struct):
    """The payload that a hook would have had, and where the transcript records it."""

    payload: Json
    time: str
    line: int
    branch: str | None
    # For a tool call: the payload of its result or its error, if it had one.
    outcome: Json | None = None


def find(project: str) -> list[str]:
    """List a project's transcripts, oldest first, with those of its subfolders and subagents."""
    slug = re.sub(r"[^A-Za-z0-9]", "-", project)
    root = join(places.config_dir(), "projects")
    paths = []
    for name in glob.glob(f"{slug[:_MAX_SLUG]}*/**/*.jsonl", root_dir=root, recursive=True):
        path = f"{root}/{name}"
        if not os.path.isfile(path):
            continue
        # A longer slug can't tell `app/web` from `app-web`, so the transcript is asked.
        if name.startswith(f"{slug}/") or within(_first_cwd(path), project):
            paths.append(path)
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
    try:
        with open(path, "rb") as file:
            first = next(TranscriptReader().moments(file), None)
    except OSError:
        return ""
    return str(first.payload["cwd"]) if first else ""


class TranscriptReader:
    """Reads transcripts. A resumed or forked session repeats rows, so one reader serves all."""

    def __init__(self, advance: Callable[[int], object] = int) -> None:
        """`advance` is told of each number of bytes read."""
        self.unreadable = 0
        self._advance = advance
        self._seen: set[int] = set()

    def moments(self, file: IO[bytes]) -> Iterator[RecordedHook]:
        """Give each prompt, tool call and stop. A tool call comes once its outcome is known."""
        unanswered: dict[str, RecordedHook] = {}
        # These are written on some rows only, and hold until they change.
        lasting: Json = {}
        for line, row in self._rows(file):
            if row.prompt_id:
                lasting["prompt_id"] = row.prompt_id
            if row.permission_mode:
                lasting["permission_mode"] = row.permission_mode
            common = lasting | _session_fields(row)
            for block in row.blocks:
                if block.type == "tool_use":
                    call_id = block.id or str(line)
                    payload = common | _tool_call(block, call_id)
                    unanswered[call_id] = RecordedHook(payload, row.timestamp, line, row.git_branch)
                elif block.type == "tool_result" and block.tool_use_id in unanswered:
                    moment = unanswered.pop(block.tool_use_id)
                    moment.outcome = moment.payload | _outcome(row, block)
                    yield moment
            spoken = _prompt_or_stop(row)
            if spoken:
                yield from unanswered.values()
                unanswered.clear()
                yield RecordedHook(common | spoken, row.timestamp, line, row.git_branch)
        yield from unanswered.values()

    def _rows(self, file: IO[bytes]) -> Iterator[tuple[int, _TranscriptRow]]:
        """Give each message that has not been seen before, with its line number."""
        for number, line in enumerate(self._lines(file), 1):
            try:
                row = _parse_row(line)
            except (CpoError, msgspec.ValidationError):
                self.unreadable += 1
                continue
            if row is None or (row.uuid and hash(row.uuid) in self._seen):
                continue
            self._seen.add(hash(row.uuid))
            yield number, row

    def _lines(self, file: IO[bytes]) -> Iterator[bytes]:
        """Give each line. Of one that is over the limit, only enough for `parse` to refuse it."""
        while line := file.readline(MAX_PAYLOAD_BYTES + len(codecs.BOM_UTF8) + 1):
            self._advance(len(line))
            yield line
            while line and not line.endswith(b"\n"):
                line = file.readline(2**20)
                self._advance(len(line))


def _parse_row(line: bytes) -> _TranscriptRow | None:
    """Parse a line. None if it holds no message."""
    if not line.strip():
        return None
    fields = parse(line)
    if fields.get("type") not in ("user", "assistant"):
        return None
    return msgspec.convert(fields, _TranscriptRow)


def _session_fields(row: _TranscriptRow) -> Json:
    fields: Json = {"session_id": row.session_id, "cwd": row.cwd}
    if row.is_sidechain:
        fields["agent_id"] = row.agent_id or "agent"
        fields["agent_type"] = row.attribution_agent
    return fields


def _tool_call(block: _Block, call_id: str) -> Json:
    return {
        "tool_name": block.name,
        "tool_input": block.input,
        "hook_event_name": "PreToolUse",
        "tool_use_id": call_id,
    }


def _outcome(row: _TranscriptRow, block: _Block) -> Json:
    if block.is_error:
        return {"hook_event_name": "PostToolUseFailure", "error": str(block.content or "")}
    response = block.content if row.tool_use_result is None else row.tool_use_result
    return {"hook_event_name": "PostToolUse", "tool_response": response}


def _prompt_or_stop(row: _TranscriptRow) -> Json | None:
    """Give the hook's own fields if the row is a user's prompt or the end of a turn."""
    text = "\n".join(block.text for block in row.blocks if block.type == "text")
    if not text or any(block.type.startswith("tool_") for block in row.blocks):
        return None
    if row.type == "assistant":
        if row.message.stop_reason != "end_turn":
            return None
        hook = "SubagentStop" if row.is_sidechain else "Stop"
        return {"hook_event_name": hook, "last_assistant_message": text}
    if row.is_sidechain or row.is_meta or row.is_compact_summary or text.startswith(_NOT_A_PROMPT):
        return None
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}
