"""Translates permission rules on a whole tool, on a field of its input, or on what it targets."""

import re

from cpo_plugin.agents.claude.tools import BUILT_IN_TOOLS
from cpo_plugin.cli.importers import bash_rules
from cpo_plugin.cli.importers.rule import CannotCarry, Keys, Translation, escape

_PATH_TOOLS = ["Read", "Edit", "Write", "MultiEdit", "NotebookEdit"]
_SEARCH_TOOLS = ["Glob", "Grep"]
_AGENT_TOOLS = ["Agent", "Task"]
# The tools that a rule on a whole tool holds for.
_COVERED = {"Bash": ["Bash", "Monitor"], "Agent": _AGENT_TOOLS, "Task": _AGENT_TOOLS}
_AGENT_FIELDS = "description prompt subagent_type model effort run_in_background name isolation"
# The input fields that a rule may name. A tool's main field, such as `command`, is not one.
_FIELDS = {
    "Bash": "description timeout run_in_background dangerouslyDisableSandbox",
    "Read": "offset limit pages allow_large",
    "Edit": "old_string new_string replace_all",
    "Write": "content",
    "Grep": "pattern glob type output_mode multiline",
    "WebFetch": "prompt",
    "WebSearch": "query",
    "Skill": "skill args",
    "ExitWorktree": "action discard_changes",
    "Agent": _AGENT_FIELDS,
    "Task": _AGENT_FIELDS,
}
_SKILL = re.compile(r"/?(?P<name>[\w:-]+?)(?P<wildcard>[ :]\*)?")


def translate(effect: str, tool: str, pattern: str) -> list[Translation]:
    """Return a rule's policies."""
    if pattern == "*":
        return [_whole_tool(tool, effect)]
    if not names_a_field(tool, pattern):
        return [_target(tool, pattern)]
    if tool == "Bash" and pattern.endswith(":*"):
        # `Bash(timeout:*)` names a program as well as a field.
        return [bash_rules.translate(pattern), Translation(_field(tool, pattern), suffix="-field")]
    return [Translation(_field(tool, pattern))]


def names_a_field(tool: str, pattern: str) -> bool:
    """Return whether the rule has the form `Tool(field:value)`."""
    name, colon, _ = pattern.partition(":")
    return bool(colon) and name.strip() in _FIELDS.get(tool, "").split()


def _field(tool: str, pattern: str) -> Keys:
    """Translate `Tool(field:value)`."""
    name, _, wanted = pattern.partition(":")
    return {
        "on": "tool.call",
        "when.data.toolName": _AGENT_TOOLS if tool in _AGENT_TOOLS else tool,
        f"when.data.toolInput.{name.strip()}": _field_test(wanted.strip()),
    }


def _field_test(wanted: str) -> Keys:
    """Claude Code compares a field as text, so "5" also stands for the number."""
    if wanted == "*":
        return {"exists": True}
    if "*" in wanted:
        regex = escape(wanted).replace(r"\*", ".*")
        return {"matches": f"(?s)^{regex}$"}
    if wanted in ("true", "false"):
        return {"in": [wanted, wanted == "true"]}
    if wanted.isdecimal():
        return {"in": [wanted, int(wanted)]}
    return {"in": [wanted]}


def _target(tool: str, pattern: str) -> Translation:
    """Translate a rule that names a command, a domain, a type of agent or a skill."""
    if tool == "Bash":
        return bash_rules.translate(pattern)
    if tool in _SEARCH_TOOLS:
        raise CannotCarry(f"Claude Code ignores a path on {tool}. Write Read({pattern}).")
    if tool in _PATH_TOOLS:
        raise CannotCarry(f"Claude Code ignores a path on {tool}. Write Edit({pattern}).")
    if tool == "WebFetch" and re.fullmatch(r"domain:[\w*.-]+", pattern):
        return _domain(pattern.removeprefix("domain:").lower().rstrip("."))
    if tool in _AGENT_TOOLS and re.fullmatch(r"[\w:-]+", pattern):
        return _agent_type(pattern)
    skill = _SKILL.fullmatch(pattern)
    if tool == "Skill" and skill:
        return _skill(skill["name"], is_prefix=bool(skill["wildcard"]))
    raise CannotCarry(f"CPO has no translation for this kind of pattern on {tool}.")


def _domain(host: str) -> Translation:
    keys: Keys = {"on": "net.fetch", "when.data.tool": "WebFetch", "when.data.host": host}
    if "*" in host:
        labels = [escape(label).replace(r"\*", "[^.]*") for label in host.split(".")]
        if labels[0] == "[^.]*":
            labels[0] = ".+"  # only a leading * stands for several labels
        regex = r"\.".join(labels)
        keys["when.data.host"] = {"matches": f"^{regex}$"}
    return Translation(keys, {"fetch": f"https://{host.replace('*', 'x')}/"})


def _agent_type(name: str) -> Translation:
    keys = {"on": "agent.spawn", "when.data.type": name, "when.data.unknown": False}
    return Translation(keys, {"tool": "Agent", "input": {"subagent_type": name}})


def _skill(name: str, is_prefix: bool) -> Translation:
    regex = f"^/?{name}"
    if not is_prefix:
        regex += "$"
    keys = {
        "on": "tool.call",
        "when.data.toolName": "Skill",
        "when.data.toolInput.skill": {"matches": regex},
    }
    return Translation(keys, {"tool": "Skill", "input": {"skill": name}})


def _whole_tool(tool: str, effect: str) -> Translation:
    """Translate a rule without a pattern."""
    is_mcp = tool.startswith("mcp__")
    if is_mcp and "__" not in tool.removeprefix("mcp__") and "*" not in tool:
        tool += "__*"  # a server's name stands for all its tools
    if not (tool in BUILT_IN_TOOLS or is_mcp or "*" in tool):
        raise CannotCarry(f"CPO knows no tool named {tool}, so the policy might never fire.")

    test: Keys | list[str]
    if "*" in tool:
        test = {"glob": tool}
    elif effect == "deny" and tool == "Read":
        test = _PATH_TOOLS
    else:
        test = _COVERED.get(tool, [tool])

    example: Keys = {"tool": tool.replace("*", "x")}
    if tool == "NotebookEdit":
        example["input"] = {"notebook_path": "x"}
    elif tool in _PATH_TOOLS:
        example["input"] = {"file_path": "x"}
    return Translation({"on": "tool.call", "when.data.toolName": test}, example)
