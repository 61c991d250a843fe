"""Whether the `allow`s that fired cover everything that the call would do."""

import os
from typing import Any

from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.evaluate import Evaluation, History
from cpo_plugin.engine.means import Means
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.derive import derive
from cpo_plugin.events.lifecycle import ToolCall, ToolPermission, ToolUse
from cpo_plugin.events.module import ToolCheck
from cpo_plugin.policy.model import Condition, Policy, Rulebook, Test
from cpo_plugin.policy.operators import command_words, listed
from cpo_plugin.shell.model import Command, Redirect, Script

_SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_HARMLESS_TARGETS = ("/dev/null", "/dev/stdout", "/dev/stderr")
_SHELL_TEXT = ("data.command", "data.toolInput", "data.input")


def covered(call: Call, findings: list[Finding]) -> bool:
    grants = [finding for finding in findings if finding.effect == "allow"]
    if not grants or call.script is None:
        return bool(grants)
    script = call.script
    of_commands = [
        g for g in grants if g.event and (g.event.parent is None or g.event.name == "shell.exec")
    ]
    if any(grant.policy and _covers_any_text(grant.policy) for grant in of_commands):
        return True
    if not script.complete or not script.commands:
        return False
    if any(map(_writes, script.redirects)):
        granted = {grant.event.seq for grant in grants if grant.event}
        writes = [event.seq for event in call.events if event.name == "file.write"]
        if not writes or not granted.issuperset(writes):
            return False
    return all(any(_covers(g, command, script) for g in of_commands) for command in script.commands)


def was_questioned(call: Call, rules: Rulebook, means: Means) -> bool:
    """No `allow` may answer a permission prompt that a policy asked for."""
    data = call.data
    if not isinstance(data, ToolPermission | ToolCheck):
        return False
    if isinstance(data, ToolCheck) and not data.can_be_settled():
        return True
    tool: dict[str, Any] = {"tool_name": data.tool_name, "tool_input": data.tool_input}
    moments: list[tuple[str, ToolUse]] = [("tool.call", ToolCall(**tool))]
    if isinstance(data, ToolPermission):
        # What Claude Code had decided before a policy tightened it is no longer known.
        moments.append(("tool.check", ToolCheck(**tool, decision="allow")))
        moments.append(("tool.check", ToolCheck(**tool, decision="ask")))
    return any(_would_question(call, name, use, rules, means) for name, use in moments)


def _would_question(call: Call, name: str, use: ToolUse, rules: Rulebook, means: Means) -> bool:
    earlier = Call(KINDS[name], call.session, use)
    earlier.programs = call.programs
    derive(earlier)
    dry = Evaluation(
        earlier, rules, Means(state=means.state.reader(), clock=means.clock), History()
    )
    dry.run()
    unsure = any("ask" in t.policy.then for t in dry.traces if t.outcome in ("undecided", "spent"))
    return unsure or any(finding.effect in ("ask", "deny") for finding in dry.findings)


def _covers_any_text(policy: Policy) -> bool:
    """It allows the shell whatever it runs, or names the very text."""
    if policy.per_command:
        return False
    about_text = [read for read in policy.reads if read.startswith(_SHELL_TEXT)]
    exact = (
        t.path for t in policy.when.members if isinstance(t, Test) and t.operator in ("eq", "in")
    )
    return not about_text or any(
        path in ("data.command", "data.toolInput.command", "data.input.command") for path in exact
    )


def _covers(grant: Finding, command: Command, script: Script) -> bool:
    policy = grant.policy
    if policy is None or command.unknown:
        return False
    reads = policy.reads
    if len(script.commands) > 1 and _tests_text(policy.when, policy) and not _names_it(policy.when):
        return False  # a pattern on the whole text says nothing of the second command in it
    if policy.per_command and not any(command is matched for matched in grant.detail):
        return False
    forms = [form for form in _forms(policy.when) if command.begins_with(command_words(form))]
    if forms and not any(command.begins_with(command_words(form), surely=True) for form in forms):
        return False
    # LD_PRELOAD=x ls, and ./ls, are not the ls that the policy has in mind, unless it says so.
    if "command.env" not in reads and any(f"command.env.{v}" not in reads for v in command.env):
        return False
    return (
        os.path.dirname(command.invoked) in ("", *_SYSTEM_FOLDERS)
        or "command.invoked" in reads
        or any(form.split()[0] == command.invoked for form in forms)
    )


def _tests_text(condition: Condition, policy: Policy) -> bool:
    """Whether it can pass for what the whole text holds, seen directly or through a `let`."""
    if isinstance(condition, Test):
        paths = policy.reads if condition.path.startswith("let.") else [condition.path]
        return any(path.startswith(_SHELL_TEXT) for path in (*paths, condition.operand_path or ""))
    return any(_tests_text(member, policy) for member in condition.members)


def _names_it(condition: Condition) -> bool:
    """Whether it passes only for a command that it names."""
    if isinstance(condition, Test):
        return condition.path in ("command", "command.program", "command.text")
    parts = map(_names_it, condition.members)
    return condition.mode != "not" and (any(parts) if condition.mode == "all" else all(parts))


def _forms(condition: Condition) -> list[str]:
    """The commands that a condition asks for by name."""
    if isinstance(condition, Test):
        return listed(condition.operand) if condition.operator == "is" else []
    members = [] if condition.mode == "not" else condition.members
    return [form for member in members for form in _forms(member)]


def _writes(redirect: Redirect) -> bool:
    duplicates = redirect.op.endswith("&") and (redirect.target.isdigit() or redirect.target == "-")
    return ">" in redirect.op and not duplicates and redirect.target not in _HARMLESS_TARGETS
