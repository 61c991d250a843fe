"""A hook's JSON, as a Call."""

import os
import re
from typing import Any

import msgspec
from msgspec import Struct

from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.fields import camel
from cpo_plugin.events.model import Kind, Session
from cpo_plugin.system import places
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.spelling import real_path

MAX_PAYLOAD_BYTES = 16 * 2**20  # the launcher reads one byte more
MAX_BRACKETS = 1_000_000  # an empty list takes 2 bytes to write and 70 to hold
BY_HOOK = {kind.hook: kind for kind in KINDS.values() if kind.hook}

# JavaScript can cut a string between the halves of an emoji. Pairs and escaped backslashes stay.
_LONE_SURROGATE = rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."


class _Effort(Struct):
    level: str | None = None


class _Window(Struct):
    context_window_size: int | None = None


class _Common(Struct):
    session_id: str = ""
    transcript_path: str | None = None
    cwd: str = ""
    prompt_id: str | None = None
    permission_mode: str | None = None
    model: str | None = None
    effort: _Effort | str | None = None
    context_window: _Window | None = None
    agent_id: str | None = None
    agent_type: str | None = None


def parse(payload: bytes) -> dict[str, Any]:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise CpoError(
            f"the hook's input is over the limit of {MAX_PAYLOAD_BYTES // 2**20} MB. Do the work"
            " in smaller pieces"
        )
    if len(payload) > MAX_BRACKETS and payload.count(b"[") + payload.count(b"{") > MAX_BRACKETS:
        raise CpoError(f"the hook's input has over {MAX_BRACKETS:,} brackets. Send less at a time")
    if b"\\ud" in payload or b"\\uD" in payload:
        payload = re.sub(_LONE_SURROGATE, lambda match: match[1] or rb"\ufffd", payload)
    try:
        return msgspec.json.decode(payload, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise CpoError(f"the hook's input can't be decoded: {error}") from None


def kind_of(fields: dict[str, Any], hook: str = "") -> Kind | None:
    """None for a hook that CPO has never heard of."""
    return BY_HOOK.get(str(fields.get("hook_event_name", hook)))


def to_call(fields: dict[str, Any], kind: Kind, project: str | None = None) -> Call:
    if kind.in_module:
        from cpo_plugin.host.claude.module import own_fields

        fields = own_fields(fields)
    try:
        common = msgspec.convert(fields, _Common)
        present = {camel(key): value for key, value in fields.items() if value is not None}
        data = msgspec.convert(present, kind.data)
        return Call(kind, _session(common, project), data)
    except (msgspec.ValidationError, ValueError) as error:  # the latter for a NUL in a path
        raise CpoError(f"the hook's input can't be decoded: {error}") from None


def _session(common: _Common, project: str | None) -> Session:
    cwd = real_path(common.cwd or project or os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    return Session(
        id=common.session_id,
        cwd=cwd,
        project=project or places.find_project(cwd),
        transcript_path=common.transcript_path,
        prompt_id=common.prompt_id,
        permission_mode=common.permission_mode,
        model=common.model,
        effort=common.effort.level if isinstance(common.effort, _Effort) else common.effort,
        context_window=(common.context_window or _Window()).context_window_size,
        agent_id=common.agent_id,
        agent_type=common.agent_type,
    )
