"""The audit log: one JSON object a line, owner-only, rotated, with secrets masked."""

import os
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import msgspec
from msgspec import Struct

from cpo_plugin.events.call import Call
from cpo_plugin.events.fields import named_texts
from cpo_plugin.events.model import Event
from cpo_plugin.language.effects.redact import redacted_regexes
from cpo_plugin.language.effects.registry import AUDITED
from cpo_plugin.language.findings import Finding
from cpo_plugin.language.model import Rulebook
from cpo_plugin.secrets.records import mask_and_shorten, secrets_in
from cpo_plugin.system import files, places
from cpo_plugin.system.clock import Clock, OutOfTime
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.text import MASK

FORMAT_VERSION = 1
# Past this size the log is rotated, and this many older files are kept.
MAX_BYTES = 5 * 2**20
OLDER_FILES = 3
# A recent record is in the current file or, just after a rotation, in the one before.
RECENT_FILES = 2
MAX_TEXT = 2000
MAX_SEARCHED_FIELD = 100_000
MASKING_SECONDS = 1

Masker = Callable[[str], str]


class Record(Struct, kw_only=True, rename="camel"):
    """One line of the log."""

    version: int = FORMAT_VERSION
    time: str
    policy: str
    # One of AUDITED, where `error` is a failure that failed open. Any effect if `observed`.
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
    """Return the path of the log's current file."""
    return places.store("audit.jsonl", environment=environment)


def is_logged(finding: Finding) -> bool:
    """Whether a finding belongs in the log. All do if their policy only observes."""
    return finding.effect in AUDITED or _is_observed(finding)


def records_of(findings: list[Finding], call: Call, rules: Rulebook, clock: Clock) -> list[Record]:
    """Make a record of each finding. If masking takes too long, their texts are masked whole."""
    if not findings:
        return []
    try:
        with clock.limit(MASKING_SECONDS):
            mask = _masker(call, rules)
            return [_record(finding, call, mask) for finding in findings]
    except OutOfTime:
        return [_record(finding, call, lambda _: MASK) for finding in findings]


def append(records: list[Record], unless_present: str, environment: Environment) -> None:
    """Add records to the log, unless it has any with the call id `unless_present`.

    A worker may have written those before it died.
    """
    path = location(environment)
    places.make_folder(os.path.dirname(path), environment)
    with files.locked(f"{path}.lock"):
        if unless_present:
            recent = read(RECENT_FILES, environment)
            if any(record.call_id == unless_present for record in recent):
                return
        if os.path.exists(path) and os.path.getsize(path) > MAX_BYTES:
            _rotate(path)
        files.append_lines(path, msgspec.json.Encoder().encode_lines(records))


def read(
    newest_files: int = OLDER_FILES + 1, environment: Environment = PROCESS
) -> Iterator[Record]:
    """Yield the records in the log's newest files, oldest first. Damaged lines are skipped."""
    decoder = msgspec.json.Decoder(Record)
    paths = _files_newest_first(location(environment))
    for path in reversed(paths[:newest_files]):
        content = files.read_bytes(path, 4 * MAX_BYTES) or b""
        for line in content.splitlines():
            try:
                yield decoder.decode(line)
            except (msgspec.DecodeError, UnicodeError):
                continue


def _files_newest_first(current: str) -> list[str]:
    older = [f"{current}.{number}" for number in range(1, OLDER_FILES + 1)]
    return [current, *older]


def _rotate(current: str) -> None:
    """Give each file the next older name. The oldest is overwritten."""
    oldest_first = reversed(_files_newest_first(current))
    for older, newer in pairwise(oldest_first):
        if os.path.exists(newer):
            os.replace(newer, older)


def _is_observed(finding: Finding) -> bool:
    return finding.policy is not None and finding.policy.observed


def _record(finding: Finding, call: Call, mask: Masker) -> Record:
    event = finding.event or call.events[0]
    return Record(
        time=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        policy=finding.label,
        verdict=finding.effect,
        observed=_is_observed(finding),
        reason=mask(finding.text),
        subject=mask(_subject(call, event)),
        event=event.name,
        hook=event.hook,
        session=call.session.id,
        project=call.session.project,
    )


def _subject(call: Call, event: Event) -> str:
    """Return the most telling thing that the event has: its command, path, URL or tool."""
    url = getattr(event.data, "url", None)
    tool = getattr(call.data, "tool_name", None)
    for candidate in (call.shell_text, event.path, url, tool):
        if candidate:
            return str(candidate)
    return ""


def _masker(call: Call, rules: Rulebook) -> Masker:
    """Return a function that makes a text about this call fit for the log."""
    # A reason may quote a secret without the context that marks it as one.
    known_secrets = secrets_in(_input_text(call))
    # What a `redact` policy keeps from the agent stays out of the log too.
    patterns = redacted_regexes(rules.policies)

    @cache
    def mask(text: str) -> str:
        masked = mask_and_shorten(text, MAX_TEXT, known_secrets, patterns, call.secrets)
        # JSON can't hold the lone surrogates that stand for undecodable bytes in a file's name.
        return masked.encode(errors="replace").decode()

    return mask


def _input_text(call: Call) -> str:
    """Return the call's command, tool input or prompt, as one text to search for secrets."""
    if call.shell_text:
        return call.shell_text
    given = getattr(call.data, "tool_input", None) or getattr(call.data, "prompt", "")
    # A field's name may mark its text as a secret.
    return "\n".join(f"{name}: {text[:MAX_SEARCHED_FIELD]}" for name, text in named_texts(given))
