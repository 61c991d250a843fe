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
_TOOLS = {"bash": ["Bash"], "file": ["Edit", "Write", "MultiEdit"]}
_EVENTS = {"bash": "tool.call", "file": "tool.call", "prompt": "turn.prompt", "stop": "turn.end"}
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
    if rule.keys and "let.transcript" in rule.keys:
        rule.note = "It reads the transcript, up to 8 MB, so in a project it needs `cpo trust`."
    return [rule]


def _parse(text: str) -> tuple[Fields, list[Fields], str]:
    """It looks like YAML, but hookify takes each value as it stands: `[a-z]+` and "\\s" too."""
    parts = re.fullmatch(
        r"(?s)\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?", text.replace("\r\n", "\n")
    )
    if not parts:
        raise CannotCarry("It has no front matter between two lines of ---.")
    header: Fields = {}
    conditions: list[Fields] = []
    for line in parts[1].split("\n"):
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
                raise CannotCarry(f"This line is not one that CPO knows: {line.strip()}")
            target[entry[1]] = re.sub(r"""^(["'])(.*)\1$""", r"\2", entry[2])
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
    event = _event_of(event, {condition.get("field", "") for condition in conditions})
    keys: Keys = {"on": _EVENTS[event]} | _tools(event, header.get("tool_matcher", "*"))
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
    """`all` comes down to the one event that has the rule's fields."""
    if event not in (*_FIELDS, "all"):
        raise CannotCarry(f'Its event "{event}" is not one of {", ".join(_FIELDS)} or all.')
    for name, known in _FIELDS.items():
        if event in (name, "all") and fields <= set(known):
            return name
    raise CannotCarry(f"On {event}, CPO has nothing that matches {', '.join(sorted(fields))}.")


def _tools(event: str, matcher: str) -> Keys:
    tools = [t for t in _TOOLS.get(event, ()) if matcher in ("*", "") or t in matcher.split("|")]
    if not tools and matcher not in ("*", ""):
        raise CannotCarry(f"Its tool_matcher {matcher} names no tool of the {event} event.")
    return {"when.data.toolName": tools} if tools else {}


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
    either = dict.fromkeys(_FIELDS[event][condition["field"]], tests[operator])
    test = {"any": either} if len(either) > 1 else either
    return {"not": test} if operator == "not_contains" else test
