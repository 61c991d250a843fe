"""The `permissions.deny` and `permissions.ask` lists of a settings.json."""

import re

import msgspec

from cpo_plugin.cli.importers import bash_rules, path_rules
from cpo_plugin.cli.importers.path_rules import Pattern
from cpo_plugin.cli.importers.rule import CannotCarry, Keys, Rule, escape, slug, verbatim
from cpo_plugin.host.claude import settings
from cpo_plugin.host.claude.tools import BUILT_IN_TOOLS
from cpo_plugin.system.errors import CpoError

# The policies of one rule, by the ending of their ids.
Policies = dict[str, Keys]

_TEXTS = {
    "deny": "The rule {} forbids this. Find another way, or ask the user.",
    "ask": "The rule {} asks for your approval.",
}
_PATH_TOOLS = ("Read", "Edit", "Write", "MultiEdit", "NotebookEdit")
_AGENT_TOOLS = ["Agent", "Task"]
# The tools that a rule on a whole tool holds for.
_COVERED = {
    "Bash": ["Bash", "Monitor"],
    **dict.fromkeys(_AGENT_TOOLS, _AGENT_TOOLS),
}
# The input fields that a rule may name. A tool's main field, such as `command`, is not one.
_PARAMETERS = {
    "Bash": "description timeout run_in_background dangerouslyDisableSandbox",
    "Read": "offset limit pages allow_large",
    "Edit": "old_string new_string replace_all",
    "Write": "content",
    "Grep": "pattern glob type output_mode multiline",
    "WebFetch": "prompt",
    "WebSearch": "query",
    "Skill": "skill args",
    "ExitWorktree": "action discard_changes",
    **dict.fromkeys(
        _AGENT_TOOLS,
        "description prompt subagent_type model effort run_in_background name isolation",
    ),
}


def rules_in(path: str) -> list[Rule]:
    try:
        table = msgspec.convert(settings.read(path).get("permissions", {}), dict[str, object])
        lists = {k: msgspec.convert(table.get(k, []), list[str]) for k in (*_TEXTS, "allow")}
    except msgspec.ValidationError as error:
        raise CpoError(f"{path}: permissions holds no lists of rules: {error}.") from None
    rules = []
    denied_reads = []
    for effect in _TEXTS:
        texts = [text.strip() for text in dict.fromkeys(lists[effect])]
        for place, text in enumerate(texts):
            rule = Rule(path, f"{effect} {text}")
            rules.append(rule)
            try:
                tool, pattern = _split(text)
                if tool not in ("Read", "Edit") or pattern == "*" or _is_parameter(tool, pattern):
                    _fill(rule, effect, text, *_translate(effect, tool, pattern))
                elif pattern.startswith("!"):
                    _exception(rule, tool, texts[:place])
                else:
                    parsed = path_rules.parse(pattern, path)
                    exceptions = _exceptions(tool, pattern, texts[place:], path)
                    found = path_rules.policies(
                        tool, effect, path_rules.matcher(parsed, exceptions)
                    )
                    example = None if exceptions else path_rules.example(tool, parsed)
                    _fill(rule, effect, text, found, example)
                    if (effect, tool) == ("deny", "Read"):
                        denied_reads.append((rule, parsed, exceptions))
            except CannotCarry as error:
                rule.note = str(error)
    _add_grep_policies(denied_reads)
    if lists["allow"]:
        rules.append(Rule(path, "permissions.allow", {}, "It stays with Claude Code."))
    return rules


def _split(text: str) -> tuple[str, str]:
    parts = re.fullmatch(r"(?s)([\w*-]+)(?:\((.*)\))?", text)
    if not parts:
        raise CannotCarry("It is not of the form Tool or Tool(pattern).")
    return parts[1], re.sub(r"\\([()])", r"\1", parts[2] or "*")


def _fill(rule: Rule, effect: str, text: str, found: Policies, example: Keys | None) -> None:
    then = {f"then.{effect}": _TEXTS[effect].format(verbatim(text))}
    first, *rest = ({"id": slug(rule.text) + end} | keys | then for end, keys in found.items())
    if example:
        first["examples"] = [example | {"expect": effect}]
    rule.keys, rule.more = first, rest


def _exception(rule: Rule, tool: str, earlier: list[str]) -> None:
    if not any(re.match(rf"{tool}\([^!/~]", text) for text in earlier):
        raise CannotCarry(f"No {tool} rule with a relative path comes before this exception.")
    rule.keys, rule.note = {}, f"It is part of the {tool} rules before it."


def _exceptions(tool: str, pattern: str, later: list[str], path: str) -> list[Pattern]:
    """A `!` rule takes paths out of the relative patterns that come before it in its list."""
    if pattern.startswith(("/", "~/")):
        return []
    negated = (re.fullmatch(rf"{tool}\(!(.+)\)", text) for text in later)
    return [path_rules.parse(match[1], path) for match in negated if match]


def _add_grep_policies(denied: list[tuple[Rule, Pattern, list[Pattern]]]) -> None:
    """All the `Read` denials of a file share these, so they go with the last."""
    if denied:
        last = denied[-1][0]
        last.more += path_rules.grep_policies([(pattern, but) for _, pattern, but in denied])
        if any(keys["id"] == path_rules.GREP_FILTER_ID for keys in last.more):
            last.note = (
                "In a project, run `cpo trust` so that Grep leaves denied files out. Until then, a "
                "search that would show one is refused."
            )


def _translate(effect: str, tool: str, pattern: str) -> tuple[Policies, Keys | None]:
    """The rule's policies, and an input on which the first must fire."""
    found: Policies = {}
    if _is_parameter(tool, pattern):
        keys = _parameter(tool, pattern)
        if tool != "Bash" or not pattern.endswith(":*"):
            return {"": keys}, None
        found["-field"] = keys  # `Bash(timeout:*)` names a program as well
    keys, example = _whole_tool(tool, effect) if pattern == "*" else _specified(tool, pattern)
    return {"": keys} | found, example


def _is_parameter(tool: str, pattern: str) -> bool:
    name, colon, _ = pattern.partition(":")
    return bool(colon) and name.strip() in _PARAMETERS.get(tool, "").split()


def _parameter(tool: str, pattern: str) -> Keys:
    """`Tool(field:value)` compares one field of the input, as text."""
    name, _, wanted = (part.strip() for part in pattern.partition(":"))
    test: Keys = {"in": [wanted]}
    if wanted == "*":
        test = {"exists": True}
    elif "*" in wanted:
        test = {"matches": "(?s)^" + escape(wanted).replace(r"\*", ".*") + "$"}
    elif wanted in ("true", "false"):
        test["in"].append(wanted == "true")
    elif wanted.isdecimal():
        test["in"].append(int(wanted))
    names = _AGENT_TOOLS if tool in _AGENT_TOOLS else tool
    return {"on": "tool.call", "when.data.toolName": names, f"when.data.toolInput.{name}": test}


def _specified(tool: str, pattern: str) -> tuple[Keys, Keys | None]:
    if tool == "Bash":
        return bash_rules.translate(pattern)
    if tool in (*_PATH_TOOLS, "Glob", "Grep"):
        instead = "Read" if tool in ("Glob", "Grep") else "Edit"
        raise CannotCarry(f"Claude Code ignores a path on {tool}. Write {instead}({pattern}).")
    if tool == "WebFetch" and re.fullmatch(r"domain:[\w*.-]+", pattern):
        host = pattern.removeprefix("domain:").lower().rstrip(".")
        # Only a leading * stands for several labels.
        regex = re.sub(r"^\[\^\.\]\*(?=\\\.|$)", ".+", escape(host).replace(r"\*", "[^.]*"))
        test = {"matches": f"^{regex}$"} if "*" in host else host
        keys: Keys = {"on": "net.fetch", "when.data.tool": tool, "when.data.host": test}
        return keys, {"fetch": f"https://{host.replace('*', 'x')}/"}
    if tool in _AGENT_TOOLS and re.fullmatch(r"[\w:-]+", pattern):
        example = {"tool": "Agent", "input": {"subagent_type": pattern}}
        keys = {"on": "agent.spawn", "when.data.type": pattern, "when.data.unknown": False}
        return keys, example
    if tool == "Skill" and (name := re.fullmatch(r"/?([\w:-]+?)([ :]\*)?", pattern)):
        # With a wildcard it is any skill whose name starts so.
        regex = f"^/?{name[1]}" if name[2] else f"^/?{name[1]}$"
        keys = {"on": "tool.call", "when.data.toolName": tool}
        keys["when.data.toolInput.skill"] = {"matches": regex}
        return keys, {"tool": tool, "input": {"skill": name[1]}}
    raise CannotCarry(f"CPO has no translation for this kind of pattern on {tool}.")


def _whole_tool(tool: str, effect: str) -> tuple[Keys, Keys | None]:
    if tool.startswith("mcp__") and "__" not in tool[5:] and "*" not in tool:
        tool += "__*"
    if not (tool in BUILT_IN_TOOLS or tool.startswith("mcp__") or "*" in tool):
        raise CannotCarry(f"CPO knows no tool named {tool}, so the policy might never fire.")
    covered = _COVERED.get(tool, [tool])
    if (effect, tool) == ("deny", "Read"):
        covered = list(_PATH_TOOLS)
    test = {"glob": tool} if "*" in tool else covered
    example: Keys = {"tool": tool.replace("*", "x")}
    if tool in _PATH_TOOLS:
        example["input"] = {"notebook_path" if tool == "NotebookEdit" else "file_path": "x"}
    return {"on": "tool.call", "when.data.toolName": test}, example
