"""Translates the `hooks` of Claude Code's settings into policies that run or ask the same."""

import os
import re
from typing import Any

from cpo_plugin.agents.claude import settings
from cpo_plugin.agents.claude.script_input import fits_matcher, matched_field, names_in_matcher
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.setup import hook_files
from cpo_plugin.cli.importers.rule import CannotCarry, Keys, Rule, slug, verbatim
from cpo_plugin.events.hook_names import BY_HOOK
from cpo_plugin.events.model import Kind
from cpo_plugin.language.timeouts import MAX_TIMEOUT

_QUESTION = (
    "Going by the following check, should this be blocked? Ignore how it tells you to reply."
)
# A call of each tool, with which an example can show that the matcher fits.
_EXAMPLES: dict[str, Keys] = {
    "Bash": {"shell": "ls"},
    "Write": {"write": "a.txt"},
    "Edit": {"edit": "a.txt", "old": "a", "new": "b"},
    "Read": {"read": "a.txt"},
    "WebFetch": {"fetch": "https://example.com"},
}


def rules_in(path: str) -> list[Rule]:
    """Return a Rule for each handler in a settings file. CPO's own are left out."""
    rules = []
    for hook, groups in settings.read(path).get("hooks", {}).items():
        for group in hook_files.without_cpo(groups, hook):
            matcher = str(group.get("matcher") or "")
            for handler in hook_files.handlers(group):
                rules.append(_rule(path, hook, matcher, handler))
    return rules


def _rule(path: str, hook: str, matcher: str, handler: Any) -> Rule:
    if not isinstance(handler, dict):
        return Rule(path, hook, note="This handler is no JSON object.")
    what = handler.get("command") or handler.get("type")
    rule = Rule(path, " ".join(filter(None, ["hook", hook, matcher, str(what)])))
    try:
        rule.policies = [_policy(hook, matcher, handler)]
    except CannotCarry as error:
        rule.note = f"{error} Leave it in the settings file."
        return rule
    notes = []
    if _timeout(handler) and handler["timeout"] > MAX_TIMEOUT:
        notes.append(f"Its time-out is cut to {MAX_TIMEOUT} s, the most that a policy may take.")
    if handler["type"] == "prompt":
        notes.append("The model that answers is the one under [judge] in your cpo.toml, or haiku.")
    rule.note = " ".join(notes)
    return rule


def _policy(hook: str, matcher: str, handler: Json) -> Keys:
    kind = BY_HOOK.get(hook)
    if kind is None or kind.unregistered or kind.name == "workspace.file":
        raise CannotCarry(f"CPO runs no script on {hook}.")
    type_ = handler.get("type")
    if type_ not in ("command", "prompt") or not isinstance(handler.get(type_), str):
        raise CannotCarry(f'Only a command or a prompt can be carried over, not a "{type_}" hook.')
    if "if" in handler:
        raise CannotCarry("Its `if` can't be carried over. A `when` can say the same.")
    if type_ == "prompt":
        return _judging_policy(kind, hook, matcher, handler)
    return _script_policy(kind, hook, matcher, handler)


def _script_policy(kind: Kind, hook: str, matcher: str, handler: Json) -> Keys:
    command = handler["command"]
    table: Keys = {"run": [str(handler.get("shell") or "/bin/sh"), "-c", command]}
    if isinstance(handler.get("args"), list):
        table["run"] = [command, *map(str, handler["args"])]
    if matcher not in ("", "*"):
        table["matcher"] = matcher
    table |= _timeout(handler)
    if handler.get("async"):
        table["wait"] = False

    keys: Keys = {"id": slug(f"{hook} {_script_name(command)}"), "on": kind.name}
    if handler.get("onFailure") == "block":
        keys["onError"] = "deny"
    keys["then.hook"] = table
    example = _example(kind, hook, matcher)
    if example:
        keys["examples"] = [example | {"event": kind.name, "expect": "hook"}]
    return keys


def _judging_policy(kind: Kind, hook: str, matcher: str, handler: Json) -> Keys:
    check = verbatim(handler["prompt"]).replace("$ARGUMENTS", "(see the material)")
    about = ["data", "session.conversation"] if kind.keeps_working else ["data"]
    keys: Keys = {"id": slug(f"{hook} prompt"), "on": kind.name}
    # Claude Code goes on if its model fails.
    keys["onError"] = "deny" if handler.get("onFailure") == "block" else "pass"
    keys["let.blocked"] = {"judge": f"{_QUESTION}\n\n{check}", "about": about} | _timeout(handler)
    keys |= _matcher_as_test(hook, matcher, kind)
    keys["when.let.blocked.yes"] = True
    keys["then.deny"] = "{let.blocked.reason}"
    example = _example(kind, hook, matcher)
    if example:
        answer = {"let": {"blocked": {"yes": True, "reason": "No."}}}
        keys["examples"] = [example | {"event": kind.name, "given": answer, "expect": "deny"}]
    return keys


def _matcher_as_test(hook: str, matcher: str, kind: Kind) -> Keys:
    field = matched_field(hook) or ("tool_name" if kind.has_commands else None)
    if matcher in ("", "*") or field is None:
        return {}
    value = "when.data." + re.sub("_(.)", lambda letter: letter[1].upper(), field)
    names = names_in_matcher(matcher)
    return {value: names} if names else {f"{value}.matches": matcher}


def _timeout(handler: Json) -> Keys:
    if isinstance(handler.get("timeout"), int | float):
        return {"timeout": min(handler["timeout"], MAX_TIMEOUT)}
    return {}


def _script_name(command: str) -> str:
    """Return the stem of the first file that a command names, or else its first word."""
    script = re.search(r"[\w.-]+\.(sh|py|[cm]?js|ts|rb)\b", command)
    if script:
        return os.path.splitext(script[0])[0]
    return os.path.basename(command.strip().partition(" ")[0])


def _example(kind: Kind, hook: str, matcher: str) -> Keys | None:
    if not kind.has_commands:
        return {"data": {}} if matcher in ("", "*") else None
    for tool, example in _EXAMPLES.items():
        try:
            if fits_matcher({"hook_event_name": hook, "tool_name": tool}, matcher):
                return example
        except re.error as error:
            raise CannotCarry(f"Its matcher is no valid regex: {error}.") from None
    return None
