import json

import pytest
from click.testing import CliRunner

from cpo_plugin.cli.main import cpo
from tests.agent_hooks import NAMES, Agent, patch
from tests.language.effects.scripted import register_scripts
from tests.sandbox import ROOT


def run_cpo(*args):
    return CliRunner().invoke(cpo, args, catch_exceptions=False)


@pytest.fixture
def imported(bare):
    register_scripts(bare)
    assert "each of them twice" in " ".join(run_cpo("import").output.split())
    assert bare.bash("touch forbidden").verdict == "pass"  # until it is trusted
    run_cpo("trust", "--yes")
    assert run_cpo("check", "--strict").exit_code == run_cpo("test").exit_code == 0
    return bare


@pytest.mark.parametrize("name", ["claude", *NAMES])
def test_imported_scripts_hold_under_every_agent(imported, name):
    agent = imported if name == "claude" else Agent(imported, name)
    assert agent.bash("touch forbidden").reason.startswith("That marker is forbidden. [imported/")
    assert agent.bash("ls").verdict == "pass"
    locked = str(imported.project / "locked/a")
    assert "locked" in agent.tool("Write", file_path=locked, content="x").reason
    assert agent.tool("Read", file_path=locked).verdict == "pass"
    assert "skill migrations" in agent.fire("UserPromptSubmit", prompt="Add a table").context
    assert agent.fire("UserPromptSubmit", prompt="Hello").context == ""
    assert "Sum up" in agent.fire("Stop", stop_hook_active=False).reason
    assert agent.fire("Stop", stop_hook_active=True).verdict == "pass"

    wrapped = agent.bash("touch plain")
    new_input = wrapped.own["updatedInput"] if name == "claude" else wrapped.input
    assert new_input == {"command": "touch plain-wrapped"}

    path = str(imported.write("a.txt", "TODO"))
    result = {"tool_response": {}} if name == "claude" else agent.result("ok")
    after = agent.tool("Write", "PostToolUse", result, file_path=path, content="TODO")
    assert "a.txt has a TODO." in after.reason + after.context


def test_a_script_meets_each_file_of_a_patch(imported):
    text = patch("*** Add File: a", "+x", "*** Delete File: locked/b")
    call = {"tool_name": "apply_patch", "tool_input": {"command": text}}
    assert "locked" in Agent(imported, "codex").fire("PreToolUse", **call).reason


def script(box, text, *lines, on="shell.exec"):
    box.write("s.sh", text)
    box.policy(f'on = "{on}"', *lines, 'then.hook = { run = ["sh", "s.sh"], timeout = 1 }')


def test_a_script_gets_the_payload_as_it_came(bare):
    script(bare, 'cat > "$CLAUDE_PROJECT_DIR/seen"')
    payload = bare.payload("PreToolUse", tool_name="Bash", tool_input={"command": "ls"}, new="é")
    assert bare.send("PreToolUse", payload).silent
    assert json.loads((bare.project / "seen").read_text()) == payload


@pytest.mark.parametrize("text", ["echo broken >&2; exit 1", "exec no-such-program", "sleep 5"])
def test_a_failed_script_stops_nothing_unless_the_policy_says_so(bare, text):
    script(bare, text)
    reply = bare.bash("ls")
    assert reply.verdict == "pass"
    assert "team/rule failed" in reply.message
    script(bare, text, 'onError = "deny"')
    assert bare.bash("ls").verdict == "deny"


def test_a_scripts_allow_never_beats_a_refusal(box):
    script(box, """echo '{"decision": "approve"}'""")
    assert [box.bash(command).verdict for command in ("ls", "cat .env")] == ["allow", "deny"]


def test_a_halt_lets_a_stop_go_ahead(bare):
    script(bare, """echo '{"continue": false, "stopReason": "Enough."}'""", on="turn.end")
    reply = bare.fire("Stop")
    assert (reply.verdict, reply.message) == ("pass", "Enough.")


def test_what_cannot_be_imported_is_named_and_cpos_own_hooks_are_passed_over(bare):
    handlers = [
        {"type": "agent", "prompt": "Done?"},
        {"type": "command", "command": "x", "if": "y"},
    ]
    bare.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": handlers}]}}))
    run_cpo("install", "--project")
    rules = json.loads(run_cpo("import", "--json").output)["rules"]
    assert [rule["policy"] for rule in rules] == [None, None]
    assert all("Leave it in the settings file" in rule["note"] for rule in rules)


def test_the_recipe_for_plan_numbers_works_with_its_real_script(bare):
    bare.bundle((ROOT / "docs/cookbook/rules-that-keep-their-script.toml").read_text())
    bare.write("plans/009-old/plan.md")
    expected = {"010-new": "pass", "009-old": "pass", "011-new": "deny", "new": "deny"}
    for name, verdict in expected.items():
        assert bare.tool("Write", file_path=f"plans/{name}/b.md", content="").verdict == verdict


@pytest.mark.parametrize("script", [["python3", "hooks/gone.py"], ["sh", "hooks/gone.sh"]])
def test_a_script_that_is_missing_blocks_no_prompt(bare, script):
    bare.policy('on = "turn.prompt"', f"then.hook = {json.dumps(script)}", layer="project")
    run_cpo("trust", "--yes")
    reply = bare.fire("UserPromptSubmit", prompt="Hello")
    assert reply.verdict == "pass" and f"there is no file {script[1]}" in reply.message
    assert f"there is no file {script[1]}" in " ".join(run_cpo("check").output.split())


def test_a_refusal_that_names_an_absent_file_stands(bare):
    refuses = ["sh", "-c", 'echo "Add $0 first." >&2; exit 2', "setup.py"]
    bare.policy('on = "turn.prompt"', f"then.hook = {json.dumps(refuses)}")
    assert "Add setup.py first." in bare.fire("UserPromptSubmit", prompt="Hello").reason
