"""Whether the `allow`s that fired cover everything that the call would do."""

import os
from typing import Any

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.evaluate import OWN_WORK_SECONDS, dry_run
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.derive import derive
from cpo_plugin.events.lifecycle import ToolCall, ToolPermission, ToolUse
from cpo_plugin.events.module import ToolCheck
from cpo_plugin.policy.effects.verdicts import Grant
from cpo_plugin.policy.model import Condition, Policy, Rulebook, Test
from cpo_plugin.policy.operators import command_words, listed
from cpo_plugin.shell.model import Command, Redirect, Script
from cpo_plugin.shell.table import read_only

_SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_HARMLESS_TARGETS = ("/dev/null", "/dev/stdout", "/dev/stderr")
_SHELL_TEXT = ("data.command", "data.toolInput", "data.input")
_LEAVES_SANDBOX = "dangerouslyDisableSandbox"
# Whoever allows one of these by name thinks of reading, though an argument can make it write.
_READERS = read_only.PROGRAMS | {"awk", "base64", "iconv", "less", "sed", "shuf", "xxd", "yq"}
_WRITING_FLAGS = frozenset({"-i", "-I", "--in-place", "--inplace", "-o", "--output", "-delete"})
# With these, a command starts another program or writes a file that no event shows.
_SIDE_EFFECT_FLAGS = {
    "git": ("--output", "--ext-diff", "--open-files-in-pager", "--upload-pack", "--receive-pack"),
    "git grep": ("-O",),
    "git fetch": ("--exec",),
    "git ls-remote": ("--exec",),
    "git push": ("--exec",),
    "find": ("-fprint", "-fprint0", "-fprintf", "-fls"),
    "grep": ("--filter", "--pager", "--view", "--save-config"),
    "rg": ("--pre", "--hostname-bin"),
    "sort": ("--compress-program",),
    "tar": ("-I", "-F", "--use-compress-program", "--to-command", "--checkpoint-action"),
    "tree": ("-o",),
}


def covered(call: Call, findings: list[Finding]) -> bool:
    grants = [finding for finding in findings if isinstance(finding, Grant)]
    if not grants or call.script is None:
        return bool(grants)
    script = call.script
    if call.tool_use.tool_input.get(_LEAVES_SANDBOX) and not any(map(_is_about_sandbox, grants)):
        return False
    of_commands = [
        g for g in grants if g.event and (g.event.parent is None or g.event.name == "shell.exec")
    ]
    if any(grant.policy and _covers_any_text(grant.policy) for grant in of_commands):
        return True
    if not script.complete or not script.commands:
        return False
    granted = {grant.event.seq for grant in grants if grant.event}
    writes = [event for event in call.events if event.name == "file.write"]
    other_writes = [event for event in writes if event.seq not in granted]
    if any(map(_writes, script.redirects)) and (other_writes or not writes):
        return False
    writers = {id(event.command) for event in other_writes}
    for command in script.commands:
        policies = [g.policy for g in of_commands if g.policy and _covers(g, command, script)]
        if all(_does_more(command, policy, id(command) in writers) for policy in policies):
            return False
    return True


def _is_about_sandbox(grant: Finding) -> bool:
    if grant.policy is None:
        return False
    return any(read.endswith(_LEAVES_SANDBOX) for read in grant.policy.reads)


def _does_more(command: Command, policy: Policy, writes: bool) -> bool:
    """Whether the command has a side effect that a policy which names it does not mention."""
    if not _names_it(policy.when):
        return False
    mentioned = {word.partition("=")[0] for word in _words(policy.when)}
    given = {*command.flags, *(arg for arg in command.args if arg.startswith("-"))}
    for name in (command.program, " ".join([command.program, *command.words[:1]])):
        if given.intersection(_SIDE_EFFECT_FLAGS.get(name, ())) - mentioned:
            return True
    return writes and command.program in _READERS and given.isdisjoint(mentioned & _WRITING_FLAGS)


def _words(condition: Condition) -> list[str]:
    """The words of the texts that a condition asks for."""
    if isinstance(condition, Test):
        texts = [text for text in listed(condition.operand) if isinstance(text, str)]
        return " ".join(texts).split()
    if condition.mode == "not":
        return []
    return [word for member in condition.members for word in _words(member)]


def was_questioned(call: Call, rules: Rulebook, context: RunContext) -> bool:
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
    return any(_would_question(call, name, use, rules, context) for name, use in moments)


def _would_question(
    call: Call, name: str, use: ToolUse, rules: Rulebook, context: RunContext
) -> bool:
    earlier = Call(KINDS[name], call.session, use, call.environment)
    earlier.programs = call.programs
    with context.clock.limit(OWN_WORK_SECONDS):
        derive(earlier)
    reader = RunContext(
        state=context.state.reader(), environment=context.environment, clock=context.clock
    )
    dry = dry_run(earlier, rules, reader)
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


def _covers(grant: Grant, command: Command, script: Script) -> bool:
    policy = grant.policy
    if policy is None or command.unknown:
        return False
    reads = policy.reads
    if len(script.commands) > 1 and _tests_text(policy.when, policy) and not _names_it(policy.when):
        return False  # a pattern on the whole text says nothing of the second command in it
    if policy.per_command and not any(command is matched for matched in grant.commands):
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
