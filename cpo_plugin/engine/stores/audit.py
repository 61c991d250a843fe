"""The audit log: one JSON object a line, owner-only, rotated, with secrets masked."""

import math
import os
import time
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from cpo_plugin.engine.decision import Finding
from cpo_plugin.events.call import Call
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.policy.operators import listed
from cpo_plugin.system import files, places
from cpo_plugin.system.clock import Clock, OutOfTime
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.text import MASK, mask_and_shorten, secrets_in

FORMAT_VERSION = 1
MAX_BYTES = 5 * 2**20
OLDER_FILES = 3
MAX_TEXT = 2000
MAX_SEARCHED_FIELD = 100_000
MASKING_SECONDS = 1
LOGGED = ("deny", "ask", "log", "error", "override")


class Record(Struct, kw_only=True, rename="camel"):
    version: int = FORMAT_VERSION
    time: str
    policy: str
    # deny, ask, log, error (a failure that was let pass) or override; any effect if `observed`.
    verdict: str
    observed: bool = False
    reason: str
    # The command, path, URL or tool that it was about.
    subject: str
    event: str
    hook: str
    session: str
    project: str
    # Identifies the tool call's input without revealing it.
    fingerprint: str = ""
    call_id: str = ""


def location(environment: Environment = PROCESS) -> str:
    return places.store("audit.jsonl", environment=environment)


def records_of(findings: list[Finding], call: Call, rules: Rulebook, clock: Clock) -> list[Record]:
    if not findings:
        return []
    try:
        clock.deadline = time.monotonic() + MASKING_SECONDS
        masked = _masker(call, rules)
        return [_record(finding, call, masked) for finding in findings]
    except OutOfTime:
        return [_record(finding, call, lambda _: MASK) for finding in findings]
    finally:
        clock.deadline = math.inf


def _record(finding: Finding, call: Call, masked: Callable[[str], str]) -> Record:
    event = finding.event or call.events[0]
    about = (
        call.shell_text,
        event.path,
        getattr(event.data, "url", None),
        getattr(call.data, "tool_name", None),
    )
    return Record(
        time=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        policy=finding.label,
        verdict=finding.effect,
        observed=bool(finding.policy and finding.policy.observed),
        reason=masked(finding.text),
        subject=masked(str(next(filter(None, about), ""))),
        event=event.name,
        hook=event.hook,
        session=call.session.id,
        project=call.session.project,
    )


def _masker(call: Call, rules: Rulebook) -> Callable[[str], str]:
    """A reason may quote a secret without its context, so the call's own secrets are looked for.
    What a `redact` policy keeps from Claude stays out of the log too."""
    given = getattr(call.data, "tool_input", None) or getattr(call.data, "prompt", "")
    known = secrets_in(call.shell_text or "\n".join(_named_texts("", given)))
    redacted = (item for policy in rules.policies for item in listed(policy.then.get("redact")))
    patterns = [item for item in redacted if isinstance(item, str)]

    @cache
    def masked(text: str) -> str:
        return (
            mask_and_shorten(text, MAX_TEXT, known, patterns, call.environment)
            .encode(errors="replace")
            .decode()
        )

    return masked


def _named_texts(name: str, value: Any) -> Iterator[str]:
    """Each text in a tool's input, after the name of its field."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _named_texts(key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _named_texts(name, item)
    elif isinstance(value, str):
        yield f"{name}: {value[:MAX_SEARCHED_FIELD]}"


def append(
    records: list[Record], unless_present: str = "", environment: Environment = PROCESS
) -> None:
    """`unless_present` is a call id whose records a worker may have written before it died."""
    path = location(environment)
    files.make_private_folder(os.path.dirname(path))
    with files.locked(f"{path}.lock"):
        if unless_present and any(r.call_id == unless_present for r in read(2, environment)):
            return
        if os.path.exists(path) and os.path.getsize(path) > MAX_BYTES:
            _rotate(environment)
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            size = os.fstat(descriptor).st_size
            torn = size and os.pread(descriptor, 1, size - 1) != b"\n"
            lines = (b"\n" if torn else b"") + msgspec.json.Encoder().encode_lines(records)
            if os.write(descriptor, lines) < len(lines):
                os.ftruncate(descriptor, size)
                raise OSError(f"no room for {path}")
        finally:
            os.close(descriptor)


def read(
    newest_files: int = OLDER_FILES + 1, environment: Environment = PROCESS
) -> Iterator[Record]:
    """Oldest first. Lines that aren't records are passed over."""
    decoder = msgspec.json.Decoder(Record)
    for path in reversed(_generations(environment)[:newest_files]):
        for line in (files.read_bytes(path, 4 * MAX_BYTES) or b"").splitlines():
            try:
                yield decoder.decode(line)
            except (msgspec.DecodeError, UnicodeError):
                continue


def _generations(environment: Environment) -> list[str]:
    path = location(environment)
    return [path, *(f"{path}.{number}" for number in range(1, OLDER_FILES + 1))]


def _rotate(environment: Environment) -> None:
    paths = _generations(environment)
    for older, newer in zip(paths[:0:-1], paths[-2::-1], strict=True):
        if os.path.exists(newer):
            os.replace(newer, older)
