"""Translates hookify's rules into policies."""

import os
import re

from cpo_plugin.cli.importers import hookify_file
from cpo_plugin.cli.importers.hookify_file import Fields, HookifyFile
from cpo_plugin.cli.importers.rule import CannotCarry, Keys, Rule, escape, slug, verbatim
from cpo_plugin.system import files

# hookify's events, and CPO's.
_EVENTS = {
    "bash": "tool.call",
    "file": "tool.call",
    "all": "tool.call",
    "prompt": "turn.prompt",
    "stop": "turn.end",
}

_INPUT = "data.toolInput"
_NEW_TEXT = [f"{_INPUT}.content", f"{_INPUT}.new_string", f"{_INPUT}.edits.new_string"]
# For each of hookify's events: its fields, and CPO's values that hold them.
_FIELDS = {
    "bash": {"command": [f"{_INPUT}.command"]},
    "file": {
        "file_path": [f"{_INPUT}.file_path"],
        "new_text": _NEW_TEXT,
        "new_string": _NEW_TEXT,
        "content": _NEW_TEXT,
        "old_text": [f"{_INPUT}.old_string"],
        "old_string": [f"{_INPUT}.old_string"],
    },
    "prompt": {"user_prompt": ["data.prompt"]},
    "stop": {"transcript": ["let.transcript.text"]},
}
_BOOLEAN_FIELDS = ("run_in_background", "replace_all")
_TOOL_FIELDS = {*_FIELDS["bash"], *_FIELDS["file"], *_BOOLEAN_FIELDS, "description"}
_NON_TOOL_FIELDS = {"user_prompt", "transcript", "reason"}
# The field that a bare `pattern` tests. On other events it is `content`.
_PATTERN_FIELD = {"bash": "command", "prompt": "user_prompt"}

_FILE_TOOLS = ["Edit", "Write", "MultiEdit"]
# The built-in tools of each event. hookify's code lets any tool meet a rule whose fields it has,
# so that a rule on edits refuses reading, but its manual names these.
_TOOLS = {"bash": ["Bash", "Monitor", "PowerShell"], "file": _FILE_TOOLS}


def rules_in(path: str) -> list[Rule]:
    """Return the one rule in a hookify file, translated or with the reason why not."""
    rule = Rule(path, os.path.basename(path))
    try:
        parsed = hookify_file.parse(files.read_text(path) or "")
        rule.text = parsed.header.get("name") or rule.text
        keys = {"id": slug(rule.text)} | _translate(parsed, parsed.message or rule.text)
        rule.policies = [keys]
        rule.note = _remark(keys, parsed)
    except CannotCarry as error:
        rule.note = str(error)
    return [rule]


def _remark(keys: Keys, parsed: HookifyFile) -> str:
    """Say how the policy differs. Where hookify falls short of its manual, it follows that."""
    if "let.transcript" in keys:
        return "It reads the transcript, up to 8 MB, so in a project it needs `cpo trust`."
    if keys["on"] != "tool.call":
        return "hookify never fired this rule, though its manual says so. The policy does fire."
    fields = {condition.get("field") for condition in parsed.conditions}
    is_bare_file_pattern = parsed.header.get("event") == "file" and not fields
    if is_bare_file_pattern or fields & {"new_text", "new_string"}:
        return "hookify saw only an Edit's new text. The policy also sees what Write writes."
    return ""


def _translate(parsed: HookifyFile, message: str) -> Keys:
    header = parsed.header
    declared_event = header.get("event", "all")
    action = header.get("action", "warn")
    if header.get("enabled", "true").lower() == "false":
        raise CannotCarry("It is disabled.")
    if action not in ("warn", "block"):
        raise CannotCarry(f'Its action is "{action}", not warn or block.')

    conditions = parsed.conditions or _conditions_of_pattern(header.get("pattern"), declared_event)
    event = _event_for(declared_event, {condition.get("field", "") for condition in conditions})

    keys: Keys = {"on": _EVENTS[event]}
    keys |= _tool_test(event, header.get("tool_matcher") or "*", declared_event)
    if conditions:
        keys["when.all"] = [_condition(condition, event) for condition in conditions]
    if conditions and event == "stop":
        keys["let.transcript"] = {"file": "{session.transcriptPath}"}
        keys["onError"] = "pass"
        keys["when.let.transcript.exists"] = True
    for effect in _effects(action, event):
        keys[f"then.{effect}"] = verbatim(message)
    return keys


def _conditions_of_pattern(pattern: str | None, event: str) -> list[Fields]:
    """Return the conditions that a bare `pattern` is short for."""
    if not pattern:
        raise CannotCarry("It has no pattern and no conditions, so it never fired.")
    if event == "stop" and pattern == ".*":
        return []
    return [{"field": _PATTERN_FIELD.get(event, "content"), "pattern": pattern}]


def _effects(action: str, event: str) -> list[str]:
    if action == "block":
        return ["deny"]
    if event == "stop":
        return ["message"]  # a steer would keep Claude working, which a warning never did
    return ["steer", "message"]


def _event_for(declared: str, fields: set[str]) -> str:
    """Return the one hookify event that has these fields, or "all" for any tool's input."""
    if declared not in _EVENTS:
        raise CannotCarry(f'Its event "{declared}" is not one of {", ".join(_FIELDS)} or all.')
    for event, known in _FIELDS.items():
        if declared in (event, "all") and fields <= set(known):
            return event
    if _EVENTS[declared] == "tool.call" and fields <= _TOOL_FIELDS:
        return "all"
    could_be_input = all(field.isidentifier() for field in fields) and not fields & _NON_TOOL_FIELDS
    if declared == "all" and could_be_input:
        return "all"
    raise CannotCarry(f"On {declared}, CPO has nothing that matches {', '.join(sorted(fields))}.")


def _tool_test(event: str, matcher: str, declared_event: str) -> Keys:
    """Translate `tool_matcher`. Without one, the rule is for the tools of its declared event."""
    if matcher == "*":
        return {"when.data.toolName": _TOOLS[declared_event]} if declared_event in _TOOLS else {}
    tools = [tool for tool in matcher.split("|") if _has_fields_of(event, tool)]
    if not tools:
        raise CannotCarry(f"Its tool_matcher {matcher} names no tool of the {event} event.")
    return {"when.data.toolName": tools}


def _has_fields_of(event: str, tool: str) -> bool:
    if event in _TOOLS:
        is_named_read = event == "file" and tool == "Read"
        return tool in _TOOLS[event] or tool.startswith("mcp__") or is_named_read
    return event == "all"


def _condition(condition: Fields, event: str) -> Keys:
    """Translate one item of `conditions`."""
    operator = condition.get("operator", "regex_match")
    pattern = condition.get("pattern", "")
    test = _test(operator, pattern)
    field = condition["field"]
    known = _FIELDS.get(event, _FIELDS["file"])
    values = known.get(field, [f"{_INPUT}.{field}"])

    if operator == "not_contains":
        return _negated(values, test, field, event)
    if field in _BOOLEAN_FIELDS:
        booleans = [value for value in (True, False) if _matches_boolean(value, operator, pattern)]
        if booleans:
            return {values[0]: {"in": booleans}}
    return _any_of(values, test)


def _test(operator: str, pattern: str) -> Keys:
    """Return CPO's test for an operator. That of `not_contains` is still to be negated."""
    tests: dict[str, Keys] = {
        "regex_match": {"matches": f"(?i){pattern}"},
        "contains": {"contains": pattern},
        "not_contains": {"contains": pattern},
        "equals": {"eq": pattern},
        "starts_with": {"matches": rf"\A{escape(pattern)}"},
        "ends_with": {"matches": rf"{escape(pattern)}\Z"},
    }
    if operator not in tests or not pattern:
        raise CannotCarry(f'A condition has no pattern, or the unknown operator "{operator}".')
    if operator == "regex_match" and re.search(r"(?<!\\)\\\\[sdwb.(]", pattern):
        problem = f"{pattern} has doubled backslashes, which match a backslash. Halve them."
        raise CannotCarry(problem)
    return tests[operator]


def _negated(values: list[str], test: Keys, field: str, event: str) -> Keys:
    keys: Keys = {"not": _any_of(values, test)}
    if event in ("prompt", "stop"):
        return keys
    # A tool that lacks the field doesn't match, but a file tool's missing text is empty.
    keys["any"] = [{value: {"exists": True}} for value in values]
    if field in _FIELDS["file"]:
        keys["any"].append({"data.toolName": _FILE_TOOLS})
    return keys


def _any_of(values: list[str], test: Keys) -> Keys:
    tests: Keys = dict.fromkeys(values, test)
    if len(tests) > 1:
        return {"any": tests}
    return tests


def _matches_boolean(value: bool, operator: str, pattern: str) -> bool:
    """hookify compares a boolean as the text that Python prints for it."""
    if operator == "regex_match":
        return pattern.lower() == str(value).lower()
    return pattern == str(value)
