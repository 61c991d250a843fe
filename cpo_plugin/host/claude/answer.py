"""A Decision, in the protocol of the hook that asked."""

from typing import Any

import msgspec
from msgspec import Struct

from cpo_plugin.engine.decision import Decision
from cpo_plugin.events.model import Kind

Json = dict[str, Any]


class Answer(Struct):
    stdout: bytes = b""
    stderr: bytes = b""
    status: int = 0


def render(decision: Decision, kind: Kind) -> Answer:
    errors = "".join(f"cpo: {error}\n" for error in decision.errors)
    if kind.in_module:
        from cpo_plugin.host.claude.module import encode

        return Answer(encode(decision, kind), _bytes(errors))
    denied = decision.verdict == "deny"
    if kind.gate == "exit" and (denied or decision.context):
        return Answer(b"", _bytes(_lines(decision.reason, decision.context) + "\n"), 2)
    if kind.name == "context.compact" and not denied:
        # Whatever is printed here, JSON too, becomes instructions for the summary.
        return Answer(_bytes(decision.context and f"{decision.context}\n"), _bytes(errors))
    top: Json = {
        "systemMessage": decision.message,
        "terminalSequence": _alert(decision.notification),
    }
    own: Json = {
        "additionalContext": decision.context,
        "updatedInput": decision.updated_input,
        "updatedToolOutput": decision.updated_output,
        "watchPaths": decision.watch_paths or None,
    }
    if decision.verdict != "pass":
        _add_verdict(decision, kind, top, own)
    if "steer" not in kind.carries or kind.name == "context.compact":
        del own["additionalContext"]
    if own := _filled(own):
        top["hookSpecificOutput"] = {"hookEventName": kind.hook, **own}
    top = _filled(top)
    return Answer(msgspec.json.encode(top) + b"\n" if top else b"", _bytes(errors))


def _add_verdict(decision: Decision, kind: Kind, top: Json, own: Json) -> None:
    verdict, reason = decision.verdict, decision.reason
    match kind.gate:
        case "permission" | "model":
            own |= {"permissionDecision": verdict, "permissionDecisionReason": reason}
        case "permission-request":
            own["decision"] = {"behavior": verdict} | (
                {"message": reason} if verdict == "deny" else {}
            )
        case "decision":
            top |= {"decision": "block", "reason": reason}
        case "elicitation":
            own["action"] = "decline"
            top["systemMessage"] = _lines(reason, decision.message)
        case "context":
            own["additionalContext"] = _lines(reason, decision.context)
        case _:
            top["systemMessage"] = _lines(reason, decision.message)


def _alert(text: str) -> str:
    """OSC 9 for terminals that show it, and a bell for the rest. The host writes it out."""
    if not text:
        return ""
    from cpo_plugin.engine.notify import one_line

    return f"\x1b]9;Claude Code: {one_line(text)}\x07\x07"


def _filled(fields: Json) -> Json:
    """One null field makes the host discard the whole answer."""
    return {key: value for key, value in fields.items() if value is not None and value != ""}


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
