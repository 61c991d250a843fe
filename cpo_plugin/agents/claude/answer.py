"""Renders a Decision in the protocol of the Claude Code hook that asked."""

from cpo_plugin.agents.claude import module
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.protocol import Answer, error_lines, join_lines, json_line
from cpo_plugin.events.hook_names import HOOK_NAMES
from cpo_plugin.events.model import Kind
from cpo_plugin.language.findings import Decision

_BLOCKING_STATUS = 2


def render(decision: Decision, kind: Kind) -> Answer:
    """Make the output and exit status that carry a decision on this event."""
    stderr = error_lines(decision)
    if kind.in_module:
        return Answer(module.encode(decision, kind), stderr)
    denied = decision.verdict == "deny"
    if kind.gate == "exit" and (denied or decision.context):
        feedback = join_lines(decision.reason, decision.context)
        return Answer(b"", _encode(f"{feedback}\n"), _BLOCKING_STATUS)
    if kind.name == "context.compact" and not denied:
        # Whatever is printed here, JSON too, becomes instructions for the summary.
        instructions = f"{decision.context}\n" if decision.context else ""
        return Answer(_encode(instructions), stderr)
    return Answer(json_line(_json_output(decision, kind)), stderr)


def _json_output(decision: Decision, kind: Kind) -> Json:
    """Build the answer from the fields that any hook takes, and those specific to this one."""
    common: Json = {
        "systemMessage": decision.message,
        "terminalSequence": _alert(decision.notification),
    }
    specific: Json = {
        "additionalContext": decision.context,
        "updatedInput": decision.updated_input,
        "updatedToolOutput": decision.updated_output,
        "watchPaths": decision.watch_paths or None,
    }
    if decision.verdict != "pass":
        _add_verdict(decision, kind, common, specific)
    if "steer" not in kind.carries or kind.name == "context.compact":
        del specific["additionalContext"]
    specific = _without_blanks(specific)
    if specific:
        common["hookSpecificOutput"] = {"hookEventName": HOOK_NAMES.get(kind.name, ""), **specific}
    return _without_blanks(common)


def _add_verdict(decision: Decision, kind: Kind, common: Json, specific: Json) -> None:
    verdict = decision.verdict
    reason = decision.reason
    match kind.gate:
        case "permission" | "model":
            specific["permissionDecision"] = verdict
            specific["permissionDecisionReason"] = reason
        case "permission-request":
            specific["decision"] = {"behavior": verdict}
            if verdict == "deny":
                specific["decision"]["message"] = reason
        case "decision":
            common["decision"] = "block"
            common["reason"] = reason
        case "elicitation":
            specific["action"] = "decline"
            common["systemMessage"] = join_lines(reason, decision.message)
        case "context":
            specific["additionalContext"] = join_lines(reason, decision.context)
        case _:
            common["systemMessage"] = join_lines(reason, decision.message)


def _alert(text: str) -> str:
    """Make OSC 9 for terminals that show it, and a bell for the rest. Claude Code prints it."""
    if not text:
        return ""
    from cpo_plugin.language.effects.notify import one_line

    return f"\x1b]9;Claude Code: {one_line(text)}\x07\x07"


def _without_blanks(fields: Json) -> Json:
    """Drop the empty fields, since one null makes Claude Code discard the whole answer."""
    return {key: value for key, value in fields.items() if value is not None and value != ""}


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")
