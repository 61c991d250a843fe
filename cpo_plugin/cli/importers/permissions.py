"""Translates the `permissions.deny` and `permissions.ask` lists of Claude Code's settings."""

import re

import msgspec

from cpo_plugin.agents.claude import settings
from cpo_plugin.cli.importers import path_rules, tool_rules
from cpo_plugin.cli.importers.path_rules import PathRule, Pattern
from cpo_plugin.cli.importers.rule import CannotCarry, Rule, Translation, slug, verbatim
from cpo_plugin.system.errors import CpoError

_MESSAGES = {
    "deny": "The rule {} forbids this. Find another way, or ask the user.",
    "ask": "The rule {} asks for your approval.",
}
_RULE = re.compile(r"(?s)(?P<tool>[\w*-]+)(?:\((?P<pattern>.*)\))?")


def rules_in(path: str) -> list[Rule]:
    """Return the rules of a settings file, each translated or with the reason why not."""
    lists = _read_lists(path)
    rules = _RuleList(path, "deny", lists["deny"]).translate()
    rules += _RuleList(path, "ask", lists["ask"]).translate()
    if lists["allow"]:
        note = "It stays with Claude Code."
        rules.append(Rule(path, "permissions.allow", needs_no_policy=True, note=note))
    return rules


def _read_lists(path: str) -> dict[str, list[str]]:
    try:
        table = msgspec.convert(settings.read(path).get("permissions", {}), dict[str, object])
        return {
            name: msgspec.convert(table.get(name, []), list[str])
            for name in ("deny", "ask", "allow")
        }
    except msgspec.ValidationError as error:
        raise CpoError(f"{path}: permissions holds no lists of rules: {error}.") from None


class _RuleList:
    """One list of rules. Its order matters: a `!` rule is an exception to those before it."""

    def __init__(self, path: str, effect: str, texts: list[str]) -> None:
        self.path = path
        self.effect = effect
        self.texts = [text.strip() for text in dict.fromkeys(texts)]
        self._read_denials: list[tuple[Rule, PathRule]] = []

    def translate(self) -> list[Rule]:
        """Return a Rule for each entry."""
        rules = []
        for index, text in enumerate(self.texts):
            rule = Rule(self.path, f"{self.effect} {text}")
            try:
                self._translate_entry(rule, index)
            except CannotCarry as error:
                rule.note = str(error)
            rules.append(rule)
        self._add_grep_filter()
        return rules

    def _translate_entry(self, rule: Rule, index: int) -> None:
        tool, pattern = _split(self.texts[index])
        if not _names_a_path(tool, pattern):
            for translation in tool_rules.translate(self.effect, tool, pattern):
                self._add_policy(rule, index, translation)
        elif pattern.startswith("!"):
            self._require_earlier_rule(tool, index)
            rule.needs_no_policy = True
            rule.note = f"It is part of the {tool} rules before it."
        else:
            self._translate_path(rule, index, tool, pattern)

    def _translate_path(self, rule: Rule, index: int, tool: str, pattern: str) -> None:
        paths = PathRule(path_rules.parse(pattern, self.path), [])
        if not pattern.startswith(("/", "~/")):  # only a relative pattern takes exceptions
            paths.exceptions.extend(self._exceptions_after(tool, index))
        policy = path_rules.policy(tool, self.effect, paths)
        self._add_policy(rule, index, Translation(policy, path_rules.example(tool, paths)))
        rule.policies[0][f"then.{self.effect}"] += " The file is {path.relative}."
        if self.effect == "deny" and tool == "Read" and paths.is_a_name:
            self._read_denials.append((rule, paths))

    def _add_policy(self, rule: Rule, index: int, translation: Translation) -> None:
        """Give a policy its id, effect and example."""
        policy = {"id": slug(rule.text) + translation.suffix, **translation.keys}
        policy[f"then.{self.effect}"] = _MESSAGES[self.effect].format(verbatim(self.texts[index]))
        if translation.example:
            policy["examples"] = [translation.example | {"expect": self.effect}]
        rule.policies.append(policy)

    def _require_earlier_rule(self, tool: str, index: int) -> None:
        if not any(re.match(rf"{tool}\([^!/~]", text) for text in self.texts[:index]):
            raise CannotCarry(f"No {tool} rule with a relative path comes before this exception.")

    def _exceptions_after(self, tool: str, index: int) -> list[Pattern]:
        exceptions = []
        for text in self.texts[index:]:
            negated = re.fullmatch(rf"{tool}\(!(.+)\)", text)
            if negated:
                exceptions.append(path_rules.parse(negated[1], self.path))
        return exceptions

    def _add_grep_filter(self) -> None:
        """Add the policy on Grep that the `Read` denials share. It goes with the last one."""
        if not self._read_denials:
            return
        last, _ = self._read_denials[-1]
        last.policies.append(path_rules.grep_filter([paths for _, paths in self._read_denials]))
        last.note = (
            "In a project, run `cpo trust` so that Grep leaves denied files out. Until then, a "
            "search that would show one is refused."
        )


def _split(text: str) -> tuple[str, str]:
    """Return the tool and the pattern of `Tool(pattern)`. A bare `Tool` has the pattern `*`."""
    parts = _RULE.fullmatch(text)
    if not parts:
        raise CannotCarry("It is not of the form Tool or Tool(pattern).")
    pattern = re.sub(r"\\([()])", r"\1", parts["pattern"] or "*")
    return parts["tool"], pattern


def _names_a_path(tool: str, pattern: str) -> bool:
    if tool not in ("Read", "Edit") or pattern == "*":
        return False
    return not tool_rules.names_a_field(tool, pattern)
