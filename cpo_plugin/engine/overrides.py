"""Lets the user override one refusal, once, by a code that they are shown and the agent is not.

No code is stored, since the agent could read it. Each is derived from the call's fingerprint,
which the audit log has, and from a secret key.
"""

import base64
import contextlib
import hmac
import os
import re

import msgspec

from cpo_plugin.engine.decision import Judgement
from cpo_plugin.engine.stores import audit
from cpo_plugin.engine.stores.state import SESSION, State
from cpo_plugin.events.call import Call
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.language.model import Rulebook
from cpo_plugin.secrets.records import mask_and_shorten
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.text import shorten

# "cpo allow CODE", at the start of a line of the prompt.
_REQUEST = r"(?im)^\W*cpo allow ([a-z0-9]{4,12})\b"
_CODE_LENGTH = 6
_FINGERPRINT_LENGTH = 20
_SIGNING_KEY_BYTES = 32
_MAX_SUBJECT_LENGTH = 200
_MAX_NAME_LENGTH = 80


def honour_or_offer(judgement: Judgement, call: Call, rules: Rulebook, state: State) -> None:
    """Apply the user's override to this refused call, or else show them the code for one."""
    if not _can_be_overridden(judgement, rules):
        return
    # If the signing key or the state can't be read, the refusal simply stands.
    with contextlib.suppress(OSError, CpoError):
        fingerprint = _fingerprint(call)
        judgement.fingerprint = fingerprint
        if state.get(SESSION, _granted_key(fingerprint)):
            state.write(SESSION, "unset", _granted_key(fingerprint))
            state.write(SESSION, "add", _uses_key(fingerprint), 1)
            judgement.findings[:] = [_overridden(finding) for finding in judgement.findings]
        else:
            code = _code_for(fingerprint, state, call.environment)
            name = _name_of(call)
            offer = f"CPO refused `{name}`. To let it through once, reply: cpo allow {code}"
            judgement.findings.append(Finding("message", offer))


def redeem(prompt: str, call: Call, state: State) -> list[Finding]:
    """Grant an override for each code in the user's prompt, and say what became of each."""
    codes = [code.upper() for code in re.findall(_REQUEST, prompt)]
    if not codes:
        return []
    refusals = _refusals_by_code(call, state)
    findings = []
    for code in dict.fromkeys(codes):
        if code in refusals:
            findings += _grant(refusals[code], state)
        else:
            text = (
                f"CPO has no refused call with the code {code} in this session."
                f" Have {call.agent.assistant} try again for a new code."
            )
            findings.append(Finding("message", text))
    return findings


def _name_of(call: Call) -> str:
    """Name a call on one line: by its command, or by its tool and file."""
    name = call.shell_text
    if name is None:
        paths = [call.relative(event.path) or event.path for event in call.events if event.path]
        name = " ".join([getattr(call.data, "tool_name", ""), *paths[:1]])
    masked = mask_and_shorten(name, _MAX_NAME_LENGTH, secrets=call.secrets)
    return " ".join(masked.split())


def _can_be_overridden(judgement: Judgement, rules: Rulebook) -> bool:
    """Whether the policies are all valid, and no refusal is an administrator's."""
    if rules.faults:
        return False
    refusals = [finding for finding in judgement.findings if finding.verdict is Verdict.DENY]
    # A refusal without a policy is CPO's own, which the rulebook as a whole may lock.
    owners = [finding.policy or rules for finding in refusals]
    return not any(owner.locked for owner in owners)


def _overridden(finding: Finding) -> Finding:
    """Turn a refusal into the record of its override. Other findings stay as they are."""
    if finding.verdict is Verdict.DENY:
        return msgspec.structs.replace(finding, effect="override")
    return finding


def _refusals_by_code(call: Call, state: State) -> dict[str, audit.Record]:
    """Return the latest record of each call refused in this session, by its present code."""
    latest = {}
    for record in audit.read(audit.RECENT_FILES, call.environment):
        if record.session == call.session.id and record.fingerprint:
            latest[record.fingerprint] = record
    return {
        _code_for(fingerprint, state, call.environment): record
        for fingerprint, record in latest.items()
    }


def _grant(refusal: audit.Record, state: State) -> list[Finding]:
    """Store an override for a refused call, and tell the user and the agent."""
    state.write(SESSION, "set", _granted_key(refusal.fingerprint), True)
    subject = shorten(refusal.subject, _MAX_SUBJECT_LENGTH)
    for_user = f"CPO will let this call through once: {subject}"
    for_agent = (
        f"The user lets this refused call through once. Repeat it exactly as it was: {subject}"
    )
    return [Finding("message", for_user), Finding("steer", for_agent)]


def _granted_key(fingerprint: str) -> str:
    """Return the key in the state for an unused override. Its wording is part of that format."""
    return f"pass {fingerprint}"


def _uses_key(fingerprint: str) -> str:
    """Return the key in the state for how often a call has been overridden."""
    return f"used {fingerprint}"


def _fingerprint(call: Call) -> str:
    """Identify a call by its tool, input and folder, without revealing them."""
    tool = getattr(call.data, "tool_name", "")
    # The agent words a shell call's description anew each time, so only its command counts.
    tool_input = call.shell_text or getattr(call.data, "tool_input", None)
    identity = msgspec.json.encode([tool, tool_input, call.working_folder], order="sorted")
    return _sign(identity, call.environment).hex()[:_FINGERPRINT_LENGTH]


def _code_for(fingerprint: str, state: State, environment: Environment) -> str:
    """Derive a call's override code. It changes with each use, so a used one is worth nothing."""
    uses = state.get(SESSION, _uses_key(fingerprint)) or 0
    signature = _sign(f"{fingerprint} {uses}".encode(), environment)
    return base64.b32encode(signature).decode()[:_CODE_LENGTH]


def _sign(message: bytes, environment: Environment) -> bytes:
    return hmac.digest(_signing_key(environment), message, "sha256")


def _signing_key(environment: Environment) -> bytes:
    """Return the user's secret key, making it on first use."""
    path = places.store("key", environment=environment)
    key = files.read_bytes(path)
    if key:
        return key
    places.make_folder(os.path.dirname(path), environment)
    with files.locked(f"{path}.lock"):
        # Another hook may have made it meanwhile.
        key = files.read_bytes(path)
        if not key:
            key = os.urandom(_SIGNING_KEY_BYTES)
            files.write_atomically(path, key)
    return key
