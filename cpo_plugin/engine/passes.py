"""Letting one refused call through, once, by a code that the user is shown and Claude is not."""

import base64
import hmac
import os
import re

import msgspec

from cpo_plugin.engine import audit
from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.state import SESSION, State
from cpo_plugin.events.call import Call
from cpo_plugin.system import files, places
from cpo_plugin.system.text import shorten

_REQUEST = r"(?im)^\W*cpo allow ([a-z0-9]{4,12})\b"


def fingerprint(call: Call) -> str:
    """Claude words a shell call's description anew each time, so only its text counts."""
    what = call.shell_text or getattr(call.data, "tool_input", None)
    whole = (getattr(call.data, "tool_name", ""), what, call.session.cwd)
    return _sign(msgspec.json.encode(whole, order="sorted")).hex()[:20]


def code_for(mark: str, state: State) -> str:
    """It changes each time it is used, so a spent code is worth nothing."""
    uses = state.get(SESSION, f"used {mark}") or 0
    return base64.b32encode(_sign(f"{mark} {uses}".encode())).decode()[:6]


def spend(mark: str, state: State) -> bool:
    if not state.get(SESSION, f"pass {mark}"):
        return False
    state.write(SESSION, "unset", f"pass {mark}")
    state.write(SESSION, "add", f"used {mark}", 1)
    return True


def redeem(prompt: str, call: Call, state: State) -> list[Finding]:
    codes = [code.upper() for code in re.findall(_REQUEST, prompt)]
    if not codes:
        return []
    refused = {
        r.fingerprint: r for r in audit.read(2) if r.session == call.session.id and r.fingerprint
    }
    by_code = {code_for(mark, state): record for mark, record in refused.items()}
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


def _sign(message: bytes) -> bytes:
    path = places.store("key")
    key = files.read_bytes(path)
    if not key:
        files.make_private_folder(places.store())
        with files.locked(f"{path}.lock"):
            if not (key := files.read_bytes(path)):
                files.write_atomically(path, key := os.urandom(32))
    return hmac.digest(key, message, "sha256")
