"""Letting one refused call through, once, by a code that the user is shown and Claude is not."""

import base64
import contextlib
import hmac
import os
import re

import msgspec
from msgspec.structs import replace

from cpo_plugin.engine.decision import Finding, Judgement
from cpo_plugin.engine.stores import audit
from cpo_plugin.engine.stores.state import SESSION, State
from cpo_plugin.events.call import Call
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.text import shorten

_REQUEST = r"(?im)^\W*cpo allow ([a-z0-9]{4,12})\b"


def honour_or_offer(judgement: Judgement, call: Call, rules: Rulebook, state: State) -> None:
    """Spend the user's pass for this refused call, or show them how to give one."""
    refusals = [finding for finding in judgement.findings if finding.effect == "deny"]
    if rules.faults or any((finding.policy or rules).locked for finding in refusals):
        return
    with contextlib.suppress(OSError, CpoError):  # with no key to sign with, the refusal stands
        mark = judgement.fingerprint = _fingerprint(call)
        if state.get(SESSION, f"pass {mark}"):
            state.write(SESSION, "unset", f"pass {mark}")
            state.write(SESSION, "add", f"used {mark}", 1)
            judgement.findings = [
                replace(finding, effect="override") if finding.effect == "deny" else finding
                for finding in judgement.findings
            ]
        else:
            code = _code_for(mark, state, call.environment)
            offer = f"To let it through once, reply: cpo allow {code}"
            judgement.findings.append(Finding("message", f"CPO refused a call. {offer}"))


def _fingerprint(call: Call) -> str:
    """Claude words a shell call's description anew each time, so only its text counts."""
    what = call.shell_text or getattr(call.data, "tool_input", None)
    whole = (getattr(call.data, "tool_name", ""), what, call.session.cwd)
    return _sign(msgspec.json.encode(whole, order="sorted"), call.environment).hex()[:20]


def _code_for(mark: str, state: State, environment: Environment) -> str:
    """It changes each time it is used, so a spent code is worth nothing."""
    uses = state.get(SESSION, f"used {mark}") or 0
    return base64.b32encode(_sign(f"{mark} {uses}".encode(), environment)).decode()[:6]


def redeem(prompt: str, call: Call, state: State) -> list[Finding]:
    codes = [code.upper() for code in re.findall(_REQUEST, prompt)]
    if not codes:
        return []
    refused = {
        r.fingerprint: r
        for r in audit.read(2, call.environment)
        if r.session == call.session.id and r.fingerprint
    }
    by_code = {_code_for(mark, state, call.environment): record for mark, record in refused.items()}
    findings = []
    for code in dict.fromkeys(codes):
        if record := by_code.get(code):
            state.write(SESSION, "set", f"pass {record.fingerprint}", True)
            subject = shorten(record.subject, 200)
            findings.append(Finding("message", f"CPO will let this call through once: {subject}"))
            findings.append(
                Finding(
                    "steer",
                    "The user lets this refused call through once. Repeat it exactly as it was:"
                    f" {subject}",
                )
            )
        else:
            findings.append(
                Finding(
                    "message",
                    f"CPO has no refused call with the code {code} in this session. Have Claude"
                    " try again for a new code.",
                )
            )
    return findings


def _sign(message: bytes, environment: Environment) -> bytes:
    path = places.store("key", environment=environment)
    key = files.read_bytes(path)
    if not key:
        files.make_private_folder(os.path.dirname(path))
        with files.locked(f"{path}.lock"):
            if not (key := files.read_bytes(path)):
                files.write_atomically(path, key := os.urandom(32))
    return hmac.digest(key, message, "sha256")
