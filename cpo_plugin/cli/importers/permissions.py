"""The `permissions.deny` and `permissions.ask` lists of a settings.json."""

import os
import re

import msgspec

from cpo_plugin.cli.importers.rule import CannotCarry, Keys, Rule, escape, slug, verbatim
from cpo_plugin.host import settings
from cpo_plugin.host.tools import BUILT_IN_TOOLS
from cpo_plugin.system import places
from cpo_plugin.system.errors import CpoError

_TEXTS = {
    "deny": "The rule {} forbids this. Find another way, or ask the user.",
    "ask": "The rule {} asks for your approval.",
}
_PATH_TOOLS = ("Read", "Edit", "Write", "MultiEdit", "NotebookEdit")
_SHELL_SYNTAX = r"""[~$`'"\\|&;<>(){}?\[\]!#]|^\S*="""


def rules_in(path: str) -> list[Rule]:
    try:
        table = msgspec.convert(settings.read(path).get("permissions", {}), dict[str, object])
        lists = {k: msgspec.convert(table.get(k, []), list[str]) for k in (*_TEXTS, "allow")}
    except msgspec.ValidationError as error:
        raise CpoError(f"{path}: permissions holds no lists of rules: {error}.") from None
    rules = [
        _rule(path, text, effect, lists[effect])
        for effect in _TEXTS
        for text in dict.fromkeys(lists[effect])
    ]
    if lists["allow"]:
        rules.append(Rule(path, "permissions.allow", {}, "It stays with Claude Code."))
    return rules


def _rule(path: str, text: str, effect: str, siblings: list[str]) -> Rule:
    rule = Rule(path, f"{effect} {text}")
    try:
        keys, example = _translate(rule, text.strip(), siblings)
    except CannotCarry as error:
        rule.note = str(error)
        return rule
    rule.keys = {"id": slug(rule.text), **keys}
    rule.keys[f"then.{effect}"] = _TEXTS[effect].format(verbatim(text))
    if example:
        rule.keys["examples"] = [example | {"expect": effect}]
    return rule


def _translate(rule: Rule, text: str, siblings: list[str]) -> tuple[Keys, Keys | None]:
    """The policy's keys, and an input on which it must fire."""
    parts = re.fullmatch(r"(?s)([\w*-]+)(?:\((.*)\))?", text)
    if not parts:
        raise CannotCarry("It is not of the form Tool or Tool(pattern).")
    tool, pattern = parts[1], re.sub(r"\\([()])", r"\1", parts[2] or "*")
    if pattern == "*":
        return _whole_tool(tool)
    if tool == "Bash":
        return _bash(rule, pattern)
    if tool in _PATH_TOOLS:
        if pattern.startswith("!") or any(s.startswith(f"{tool}(!") for s in siblings):
            raise CannotCarry(f'{tool} has a "!" exception. Write one policy with `exclude`.')
        return _path(rule.file, tool, pattern)
    if tool == "WebFetch" and re.fullmatch(r"domain:[\w*.-]+", pattern):
        host = pattern.removeprefix("domain:").lower().rstrip(".")
        # Only a leading * stands for several labels.
        regex = re.sub(r"^\[\^\.\]\*(?=\\\.|$)", ".+", escape(host).replace(r"\*", "[^.]*"))
        test = {"matches": f"^{regex}$"} if "*" in host else host
        keys = {"on": "net.fetch", "when.data.tool": tool, "when.data.host": test}
        return keys, {"fetch": f"https://{host.replace('*', 'x')}/"}
    if tool in ("Agent", "Task") and re.fullmatch(r"[\w-]+", pattern):
        example = {"tool": "Agent", "input": {"subagent_type": pattern}}
        return {"on": "agent.spawn", "when.data.type": pattern}, example
    if tool == "Skill" and (name := re.fullmatch(r"([\w:-]+) \*", pattern)):
        keys = {"on": "tool.call", "when.data.toolName": tool, "when.data.toolInput.skill": name[1]}
        return keys, {"tool": tool, "input": {"skill": name[1]}}
    raise CannotCarry(f"CPO has no translation for this kind of pattern on {tool}.")


def _whole_tool(tool: str) -> tuple[Keys, Keys | None]:
    if tool.startswith("mcp__") and "__" not in tool[5:] and "*" not in tool:
        tool += "__*"
    if not (tool in BUILT_IN_TOOLS or tool.startswith("mcp__") or "*" in tool):
        raise CannotCarry(f"CPO knows no tool named {tool}, so the policy might never fire.")
    test = {"glob": tool} if "*" in tool else ["Agent", tool] if tool == "Task" else tool
    example: Keys = {"tool": tool.replace("*", "x")}
    if tool in _PATH_TOOLS:
        example["input"] = {"notebook_path" if tool == "NotebookEdit" else "file_path": "x"}
    return {"on": "tool.call", "when.data.toolName": test}, example


def _bash(rule: Rule, pattern: str) -> tuple[Keys, Keys]:
    """A final ` *` or `:*` also matches the bare command; any other `*` is any text."""
    body = re.sub(r"(:| +)\*$", "", pattern).strip()
    tail = "( |$)" if body != pattern.strip() else "$"
    if not body or ":*" in body:
        raise CannotCarry("`:*` has a meaning only at the end, after a command.")
    example = {"shell": body.replace("*", "x")}

    def regex(text: str, space: str = " ") -> str:
        return escape(text).replace(r"\*", ".*").replace(" ", space)

    if re.search(_SHELL_SYNTAX, body):
        rule.note = "It has shell syntax, so it matches only from the start of the whole text."
        test = {"matches": rf"(?s)^\s*{regex(body)}{tail}"}
        return {"on": "shell.exec", "when.data.command": test}, example
    program, space, rest = body.partition(" ")
    keys: Keys = {"on": "shell.exec"}
    if "/" in program:
        keys["when.command.invoked"] = {"glob": program}
    text = os.path.basename(program) + space + rest
    # An argument with a space in it comes quoted.
    gap = " '?" if "*" in rest else " "
    keys["when.command.text"] = {"matches": f"(?s)^{regex(text, gap)}{tail}"}
    # command.text has ~ and variables expanded, which the original never sees.
    if absolute := re.findall(r" (/[^ *]*)", body):
        keys["when.data.command"] = {"matches": rf"""\s["']?{escape(absolute[0])}"""}
    return keys, example


def _path(file: str, tool: str, pattern: str) -> tuple[Keys, Keys | None]:
    """`//` starts at the root, and `/` at the project, or in the user's file at its folder."""
    glob, folder = pattern.replace("{", r"\{"), os.path.dirname(file)
    if glob.startswith("//"):
        glob = glob[1:]
    elif glob.startswith("/"):
        is_users = os.path.realpath(folder) == os.path.realpath(places.config_dir())
        glob = (folder if is_users else ".") + glob
    keys: Keys = {"on": "file.read" if tool == "Read" else "file.write", "paths": [glob]}
    if not glob.startswith(("/", "~", "../")):
        keys["scope"] = "project"
    if tool == "Edit":
        keys["when.data.applied"] = False
    elif tool != "Read":
        keys["when.data.via"] = tool
    if re.search(r"[\[\\]", glob) or tool in ("MultiEdit", "NotebookEdit"):
        return keys, None
    sample = re.sub(r"\*+|\?|(?<=/)$", "x", glob)
    return keys, {"read" if tool == "Read" else "write": sample}
