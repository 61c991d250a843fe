"""hookify's rule files: Markdown, with the rule as front matter and the message as the body."""

import os
import re

from cpo_plugin.cli.importers.rule import CannotCarry, Keys, Rule, escape, slug, verbatim
from cpo_plugin.system import files

Fields = dict[str, str]

_INPUT = "data.toolInput"
_NEW_TEXT = [f"{_INPUT}.content", f"{_INPUT}.new_string", f"{_INPUT}.edits.new_string"]
# For each of hookify's events: its fields, and the values that hold them.
_FIELDS = {
    "bash": {"command": [f"{_INPUT}.command"]},
    "file": {"file_path": [f"{_INPUT}.file_path"]}
    | dict.fromkeys(("new_text", "new_string", "content"), _NEW_TEXT)
    | {old: [f"{_INPUT}.old_string"] for old in ("old_text", "old_string")},
    "prompt": {"user_prompt": ["data.prompt"]},
    "stop": {"transcript": ["let.transcript.text"]},
}
_FILE_TOOLS = ["Edit", "Write", "MultiEdit"]
# hookify sorts only these tools by event. Any other tool meets every rule whose fields it has.
_SKIPPED_TOOLS = {"bash": _FILE_TOOLS, "file": ["Bash"]}
# The built-in tools that have each event's fields.
_TOOLS = {
    "bash": ["Bash", "Monitor", "PowerShell"],
    "file": [*_FILE_TOOLS, "Read", "Artifact", "Projects"],
}
_EVENTS = {"bash": "tool.call", "file": "tool.call", "prompt": "turn.prompt", "stop": "turn.end"}
_OTHER_FIELDS = ("description", "run_in_background", "replace_all")
_PATTERN_FIELD = {"bash": "command", "prompt": "user_prompt"}
_KEYS = ("name", "enabled", "event", "action", "pattern", "conditions", "tool_matcher")


def rules_in(path: str) -> list[Rule]:
    rule = Rule(path, os.path.basename(path))
    try:
        header, conditions, message = _parse(files.read_text(path) or "")
        rule.text = header.get("name") or rule.text
        rule.keys = {"id": slug(rule.text)} | _translate(header, conditions, message or rule.text)
    except CannotCarry as error:
        rule.note = str(error)
    if rule.keys:
        rule.note = _remark(rule.keys, header, conditions)
    return [rule]


def _remark(keys: Keys, header: Fields, conditions: list[Fields]) -> str:
    """Where hookify falls short of its own manual, the policy follows the manual."""
    if "let.transcript" in keys:
        return "It reads the transcript, up to 8 MB, so in a project it needs `cpo trust`."
    if keys["on"] != "tool.call":
        return "hookify never fired this rule, though its manual says so. The policy does fire."
    fields = [condition.get("field") for condition in conditions]
    if {"new_text", "new_string"} & set(fields) or (header.get("event") == "file" and not fields):
        return "hookify saw only an Edit's new text. The policy also sees what Write writes."
    return ""


def _parse(text: str) -> tuple[Fields, list[Fields], str]:
    """It looks like YAML, but hookify takes each value as it stands: `[a-z]+` and "\\s" too."""
    parts = re.fullmatch(
        r"(?s)\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?", text.replace("\r\n", "\n")
    )
    if not parts:
        raise CannotCarry("It has no front matter between two lines of ---.")
    header: Fields = {}
    conditions: list[Fields] = []
    for number, line in enumerate(parts[1].split("\n"), 2):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line.lstrip().startswith("- "):
            conditions.append({})
        target = conditions[-1] if conditions and line[0] in " \t-" else header
        for pair in re.split(
            r",\s*(?=(?:field|operator|pattern):)", line.strip().removeprefix("- ")
        ):
            entry = re.fullmatch(r"\s*(\w+):\s*(.*)", pair)
            if not entry or (target is header and entry[1] not in (*_KEYS, "description")):
                raise CannotCarry(f"Line {number} is not one that CPO knows.")
            target[entry[1]] = entry[2].strip().strip('"').strip("'")
    if header.get("conditions", "") not in ("", "[]"):
        raise CannotCarry("Its conditions are not a list with one item to a line.")
    return header, conditions, (parts[2] or "").strip()


def _translate(header: Fields, conditions: list[Fields], message: str) -> Keys:
    event, action = header.get("event", "all"), header.get("action", "warn")
    if header.get("enabled", "true").lower() == "false":
        raise CannotCarry("It is disabled.")
    if action not in ("warn", "block"):
        raise CannotCarry(f'Its action is "{action}", not warn or block.')
    if not conditions and not header.get("pattern"):
        raise CannotCarry("It has no pattern and no conditions, so it never fired.")
    if not conditions and (event, header["pattern"]) != ("stop", ".*"):
        conditions = [{"field": _PATTERN_FIELD.get(event, "content"), "pattern": header["pattern"]}]
    skipped = _SKIPPED_TOOLS.get(event)
    event = _event_of(event, {condition.get("field", "") for condition in conditions})
    keys: Keys = {"on": _EVENTS.get(event, "tool.call")}
    keys |= _tools(event, header.get("tool_matcher") or "*", skipped)
    if conditions:
        keys["when.all"] = [_condition(condition, event) for condition in conditions]
    if conditions and event == "stop":
        keys |= {"let.transcript": {"file": "{session.transcriptPath}"}, "onError": "pass"}
        keys["when.let.transcript.exists"] = True
    # At a stop, a steer would keep Claude working, which a warning never did.
    warns = ["message"] if event == "stop" else ["steer", "message"]
    effects = ["deny"] if action == "block" else warns
    return keys | {f"then.{effect}": verbatim(message) for effect in effects}


def _event_of(event: str, fields: set[str]) -> str:
    """`all` comes down to the one event that has the rule's fields, or else to any tool's input."""
    if event not in (*_FIELDS, "all"):
        raise CannotCarry(f'Its event "{event}" is not one of {", ".join(_FIELDS)} or all.')
    for name, known in _FIELDS.items():
        if event in (name, "all") and fields <= set(known):
            return name
    of_other_hooks = {"user_prompt", "transcript", "reason"}
    if event in ("all", "bash", "file") and all(map(str.isidentifier, fields)):
        known_fields = {*_FIELDS["bash"], *_FIELDS["file"], *_OTHER_FIELDS}
        if fields <= known_fields or (event == "all" and not fields & of_other_hooks):
            return "all"
    raise CannotCarry(f"On {event}, CPO has nothing that matches {', '.join(sorted(fields))}.")


def _tools(event: str, matcher: str, skipped: list[str] | None) -> Keys:
    if matcher == "*":
        return {"when.not.data.toolName": skipped} if skipped else {}
    tools = [
        tool
        for tool in matcher.split("|")
        if tool not in (skipped or ())
        and (event == "all" or tool in _TOOLS.get(event, ()) or tool.startswith("mcp__"))
    ]
    if not tools or event in ("prompt", "stop"):
        raise CannotCarry(f"Its tool_matcher {matcher} names no tool of the {event} event.")
    return {"when.data.toolName": tools}


def _condition(condition: Fields, event: str) -> Keys:
    operator, pattern = condition.get("operator", "regex_match"), condition.get("pattern", "")
    tests = {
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
        raise CannotCarry(
            f"{pattern} has doubled backslashes, which match a backslash. Halve them."
        )
    field = condition["field"]
    known = _FIELDS.get(event) or _FIELDS["file"]
    values = known.get(field, [f"{_INPUT}.{field}"])
    test = _either(values, tests[operator])
    if operator == "not_contains" and event in ("prompt", "stop"):
        return {"not": test}
    if operator == "not_contains":
        # A tool that lacks the field doesn't match, but a file tool's missing text is empty.
        present = [{value: {"exists": True}} for value in values]
        is_file_tool = [{"data.toolName": _FILE_TOOLS}] if field in _FIELDS["file"] else []
        return {"not": test, "any": [*present, *is_file_tool]}
    # hookify compares a boolean as Python prints it.
    booleans = [b for b in (True, False) if _is_printed_as(b, operator, pattern)]
    if field in ("run_in_background", "replace_all") and booleans:
        return {values[0]: {"in": booleans}}
    return test


def _either(values: list[str], test: Keys) -> Keys:
    tests: Keys = dict.fromkeys(values, test)
    return {"any": tests} if len(tests) > 1 else tests


def _is_printed_as(value: bool, operator: str, pattern: str) -> bool:
    if operator == "regex_match":
        return pattern.lower() == str(value).lower()
    return pattern == str(value)
