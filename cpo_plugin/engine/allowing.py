"""Whether the `allow`s that fired cover everything that the call would do."""

import os
from collections.abc import Sequence
from typing import Any

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import strictest
from cpo_plugin.engine.evaluate import OWN_WORK_SECONDS, run_round
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.derive import derive
from cpo_plugin.events.lifecycle import ToolCall, ToolPermission, ToolUse
from cpo_plugin.events.module import ToolCheck
from cpo_plugin.language import effects
from cpo_plugin.language.effects.verdicts import Grant
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.shell.command_pattern import CommandPattern
from cpo_plugin.shell.model import Command, Redirect, Script
from cpo_plugin.system import known_folders

# The values that are a shell call's whole text, and the prefixes of those that can hold it.
_SHELL_TEXT = ("data.command", "data.toolInput.command", "data.input.command")
_HOLDS_SHELL_TEXT = ("data.command", "data.toolInput", "data.input")
_WRITING_FLAGS = frozenset({"-i", "-I", "--in-place", "--inplace", "-o", "--output", "-delete"})


def covered(call: Call, findings: list[Finding]) -> bool:
    """Whether the findings allow the call: for a shell call, each command and redirection in it."""
    withheld = _bundles_with("withhold", findings)
    grants = [finding for finding in findings if isinstance(finding, Grant)]
    grants = [grant for grant in grants if not (grant.policy and grant.policy.bundle in withheld)]
    if not grants or call.agent.may_leave_sandbox(call):
        return False
    script = call.script
    if script is None:
        return _covers_each_write(call, grants)
    sandbox_field = call.shell.sandbox_field if call.shell else None
    if sandbox_field and not any(_mentions(grant, sandbox_field) for grant in grants):
        return False

    shell_grants = [grant for grant in grants if _is_for_shell(grant)]
    if any(grant.policy and _covers_whole_text(grant.policy) for grant in shell_grants):
        return True
    if not script.complete or not script.commands:
        return False

    granted_events = {grant.event.seq for grant in grants if grant.event}
    writes = [event for event in call.events if event.name == "file.write" and not event.in_recipe]
    other_writes = [event for event in writes if event.seq not in granted_events]
    redirects_to_file = any(_writes_file(redirect) for redirect in script.redirects)
    if redirects_to_file and (other_writes or not writes):
        return False

    writers = {id(event.command) for event in other_writes}
    for command in script.commands:
        writes_more = id(command) in writers
        if not any(_covers(grant, command, script, writes_more) for grant in shell_grants):
            return False
    return True


def _covers_each_write(call: Call, grants: list[Grant]) -> bool:
    """Whether a tool is allowed as a whole, or else each file that it writes, as a patch may."""
    if any(grant.event is None or grant.event.parent is None for grant in grants):
        return True
    granted = {grant.event.seq for grant in grants if grant.event}
    return all(event.seq in granted for event in call.events if event.name == "file.write")


def _bundles_with(effect: str, findings: Sequence[Finding]) -> set[str]:
    return {it.policy.bundle for it in findings if it.effect == effect and it.policy}


def _mentions(grant: Grant, field: str) -> bool:
    """Whether the grant's policy reads this field of the tool's input."""
    if grant.policy is None:
        return False
    return any(path.endswith(field) for path in grant.policy.reads)


def _is_for_shell(grant: Grant) -> bool:
    """Whether it is for the tool call or its commands, rather than for a file that they touch."""
    if grant.event is None:
        return False
    return grant.event.parent is None or grant.event.name == "shell.exec"


def _covers_whole_text(policy: Policy) -> bool:
    """Whether the policy allows the shell whatever it runs, or names the very text."""
    if policy.per_command:
        return False
    if not any(path.startswith(_HOLDS_SHELL_TEXT) for path in policy.reads):
        return True
    return any(path in _SHELL_TEXT for path in policy.pinned_values)


def _writes_file(redirect: Redirect) -> bool:
    if ">" not in redirect.op or redirect.target in known_folders.STANDARD_OUTPUTS:
        return False
    names_descriptor = redirect.target.isdigit() or redirect.target == "-"
    return not (redirect.op.endswith("&") and names_descriptor)


def _covers(grant: Grant, command: Command, script: Script, writes_more: bool) -> bool:
    """Whether one grant covers one command. `writes_more`: it writes a file that none allows."""
    policy = grant.policy
    if policy is None or command.unknown:
        return False
    tests_text = any(path.startswith(_HOLDS_SHELL_TEXT) for path in policy.tested_values)
    if len(script.commands) > 1 and tests_text and not policy.names_command:
        return False  # a pattern on the whole text says nothing of the second command in it
    if policy.per_command and not any(command is matched for matched in grant.commands):
        return False
    if not _is_the_command_meant(command, policy):
        return False
    return not (policy.names_command and _has_side_effect(command, policy, writes_more))


def _is_the_command_meant(command: Command, policy: Policy) -> bool:
    """Whether a command that matched is surely the one that the policy's author had in mind.

    `LD_PRELOAD=x ls` and `./ls` are not `ls`, unless the policy says so.
    """
    patterns = [each for each in policy.command_patterns if CommandPattern(each).fits(command)]
    surely_fits = any(CommandPattern(each).fits(command, surely=True) for each in patterns)
    if patterns and not surely_fits:
        return False
    if "command.env" not in policy.reads:
        for variable in command.env:
            if f"command.env.{variable}" not in policy.reads:
                return False
    if os.path.dirname(command.invoked) in ("", *known_folders.PROGRAMS):
        return True
    if "command.invoked" in policy.reads:
        return True
    return any(pattern.split()[0] == command.invoked for pattern in patterns)


def _has_side_effect(command: Command, policy: Policy, writes_more: bool) -> bool:
    """Whether the command does something that the policy which names it does not mention."""
    mentioned = {word.partition("=")[0] for word in policy.operand_words}
    if command.side_effect_flags() - mentioned:
        return True
    # Whoever allows a reader by name thinks of reading, though an argument can make it write.
    is_reader = command.facts.keeps_files or command.facts.prints_files
    is_meant_to_write = bool({*command.flags, *command.args} & mentioned & _WRITING_FLAGS)
    return writes_more and is_reader and not is_meant_to_write


def was_questioned(
    call: Call, rules: Rulebook, context: RunContext, findings: Sequence[Finding]
) -> bool:
    """Whether this is a permission prompt that a policy asked for, which no `allow` may answer."""
    data = call.data
    if not isinstance(data, ToolPermission | ToolCheck):
        return False
    if isinstance(data, ToolCheck) and not data.can_be_settled():
        return True
    tool: dict[str, Any] = {"tool_name": data.tool_name, "tool_input": data.tool_input}
    earlier_events: list[tuple[str, ToolUse]] = [("tool.call", ToolCall(**tool))]
    if isinstance(data, ToolPermission):
        # What the host had decided before a policy tightened it is no longer known, so try both.
        earlier_events.append(("tool.check", ToolCheck(**tool, decision="allow")))
        earlier_events.append(("tool.check", ToolCheck(**tool, decision="ask")))
    allowing = _bundles_with("allow", findings)
    earlier_calls = (call.at(KINDS[name], use) for name, use in earlier_events)
    return any(_might_object(earlier, rules, context, allowing) for earlier in earlier_calls)


def _might_object(call: Call, rules: Rulebook, context: RunContext, allowing: set[str]) -> bool:
    """Whether a dry run of the call refuses or asks, or can't rule out that a policy asked."""
    with context.clock.limit(OWN_WORK_SECONDS):
        derive(call)
    reading_only = RunContext(
        state=context.state.reader(), environment=context.environment, clock=context.clock
    )
    round = run_round(call, rules, reading_only)
    for trace in round.traces:
        needs_script = trace.outcome == "fired" and "hook" in trace.policy.then
        is_unknown = needs_script or trace.outcome in ("undecided", "spent")
        if is_unknown and effects.can_give(trace.policy.then, Verdict.ASK):
            return True
    if allowing & _bundles_with("withhold", round.findings):
        return True
    return strictest(round.findings) >= Verdict.ASK
