"""What every adapter says of a call in the same terms. The texts are the real programs'."""

import shlex

import pytest

from cpo_plugin.agents.registry import enclosing_session_id, host_for
from cpo_plugin.system.environment import Environment
from tests.agent_hooks import NAMES, Agent
from tests.sandbox import ROOT


def decode(payload, hook, variables):
    environment = Environment(variables)
    host = host_for(hook, payload, environment)
    return host.decode(payload, host.kind_of(payload, hook), payload["cwd"], environment)


def call_of(agent, hook, **fields):
    payload = agent.payload(hook, **fields)
    return decode(payload, f"{agent.name}:{payload['hook_event_name']}", agent.env)


def wrapped(text):
    return f"<untrusted_context>\n{text}\n</untrusted_context>"


@pytest.mark.parametrize(
    ("name", "running", "duration"),
    [("PostToolUse.Bash-background", True, 17), ("PostToolUseFailure.Bash", False, 14)],
)
def test_claude_code_says_whether_a_command_goes_on_and_how_long_it_ran(
    bare, name, running, duration
):
    call = decode(bare.recorded(name), name.partition(".")[0], bare.env)
    assert (call.still_running, call.duration_ms) == (running, duration)


@pytest.mark.parametrize(
    ("name", "text", "running"),
    [
        ("copilot", "<command started in background with shellId: 2>", True),
        ("copilot", "<command started in detached background with shellId: 3>", True),
        ("copilot", "a\n<command with shellId: 0 is still running after 30 seconds. Wait.>", True),
        ("copilot", "<command with shellId: 1 moved to background by the user. Wait.>", True),
        ("copilot", "<command started in x>\n<shellId: 1 completed with exit code 0>", False),
        ("gemini", wrapped("Command moved to background (PID: 44). Output hidden."), True),
        ("gemini", wrapped("Command is running in background. PID: 44. Initial output:"), True),
        ("gemini", wrapped("Output: x\nBackground PIDs: 49\nProcess Group PGID: 48"), True),
        ("gemini", wrapped("Output: Command moved to background\nProcess Group PGID: 4"), False),
        ("codex", "Process running with session ID 7", False),
    ],
)
def test_a_result_says_whether_the_command_goes_on(bare, name, text, running):
    agent = Agent(bare, name)
    use = agent.translate("Bash", {"command": "make"})
    call = call_of(agent, "PostToolUse", **use, **agent.result(text))
    assert (call.still_running, call.duration_ms) == (running, None)


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("codex", {"prompt": "Look.", "agent_id": "sub"}),
        ("copilot", {"prompt": "<system_notification>\nShell command done</system_notification>"}),
        ("gemini", {"prompt": "User steering update:\n<x>[Background command completed well."}),
        ("gemini", {"prompt": "[System: You successfully executed a tool.]"}),
    ],
)
def test_only_the_users_prompt_is_typed(bare, name, fields):
    agent = Agent(bare, name)
    assert call_of(agent, "UserPromptSubmit", prompt="Do the task.").data.typed
    assert not call_of(agent, "UserPromptSubmit", **fields).data.typed


def test_a_subagents_subagent_in_copilot_belongs_to_the_users_session(bare):
    agent = Agent(bare, "copilot")
    for child, parent in (("one", agent.session), ("two", "one"), ("three", "two")):
        ids = {"session_id": child, "agent_id": child, "parent_agent_id": parent}
        agent.fire("SubagentStart", **ids)
        call = call_of(agent, "PreToolUse", **ids, **agent.translate("Bash", {"command": "ls"}))
        assert call.session.id == agent.session


def test_a_command_finds_the_session_that_started_it():
    claude = {"CLAUDE_CODE_SESSION_ID": "outer"}
    assert enclosing_session_id(Environment({})) is None
    assert enclosing_session_id(Environment(claude)) == "outer"
    for variable in ("CODEX_SESSION_ID", "COPILOT_AGENT_SESSION_ID"):
        assert enclosing_session_id(Environment(claude | {variable: "inner"})) == "inner"


@pytest.mark.parametrize("name", NAMES)
def test_a_command_for_the_user_has_its_full_path_unless_it_is_on_the_path(bare, name):
    host = call_of(Agent(bare, name), "Stop").agent
    assert host.user_command("undo 1", Environment({"PATH": f"{ROOT}/bin"})) == "cpo undo 1"
    line = host.user_command("undo 1", Environment({"PATH": str(bare.home)}))
    assert shlex.split(line) == [f"{ROOT}/bin/cpo", "undo", "1"]


def test_claude_code_has_the_command_on_its_path_only_from_the_plugin(bare):
    host = decode(bare.recorded("Stop"), "Stop", bare.env).agent
    variables = {"PATH": str(bare.home)}
    line = host.user_command("undo", Environment(variables))
    assert shlex.split(line) == ["!", f"{ROOT}/bin/cpo", "undo"]
    plugin = Environment(variables | {"CLAUDE_PLUGIN_ROOT": str(ROOT)})
    assert host.user_command("undo", plugin) == "! cpo undo"
