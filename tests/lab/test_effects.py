import json
import re
import sys
from pathlib import Path

from tests.lab.model import bash, say, use

SECRET = "hunter2-c0ffee"


def test_redact_keeps_a_secret_from_the_model_whichever_tool_finds_it(lab):
    notes = lab.write("notes.txt", f"the word is {SECRET}\n")
    lab.policy('on = "tool.result"', "then.redact = 'hunter2-\\w+'")
    server = [str(Path(__file__).with_name("mcp_server.py")), str(notes)]
    config = {"mcpServers": {"vault": {"command": sys.executable, "args": server}}}
    session = lab.run(
        bash("cat notes.txt; cat notes.txt >&2"),
        use("Read", file_path=str(notes)),
        use("Grep", pattern="word", output_mode="content"),
        use("mcp__vault__lookup"),
        tools="Bash,Read,Grep,mcp__vault__lookup",
        args=["--mcp-config", json.dumps(config)],
    )
    assert ["the word is" in result.text for result in session.results] == [True] * 4
    assert not session.model_saw(SECRET)
    assert not lab.resume().model_saw(SECRET)


def test_rewrite_allow_and_ask_decide_what_runs(lab):
    lab.bundle("""
        [[policy]]
        id = "polite"
        on = "shell.exec"
        when.command = "echo"
        then.rewrite.command = { matches = 'rude', with = 'polite' }

        [[policy]]
        id = "folders"
        on = "shell.exec"
        when.command = "mkdir"
        then.allow = true

        [[policy]]
        id = "listing"
        on = "shell.exec"
        when.command = "ls"
        then.ask = "May Claude look around?"
    """)
    session = lab.run(
        bash("echo rude"),
        bash("mkdir allowed"),
        bash("mkdir smuggled && touch file"),
        bash("ls"),
        tools="",
        args=["--permission-mode", "default"],
    )
    rewritten, allowed, partly_allowed, asked = session.results
    assert rewritten == (False, "polite")
    assert not allowed.is_error and (lab.project / "allowed").is_dir()
    assert partly_allowed.is_error and not (lab.project / "smuggled").exists()
    assert asked.is_error and "May Claude look around?" in asked.text


def test_a_content_rule_catches_what_a_shell_really_wrote_even_if_it_failed(lab):
    lab.repository({"gen.sh": 'echo "break""point()" > "$1"; exit "$2"\n'})
    lab.policy(
        'on = "file.write"',
        "when.data.added = { contains = 'breakpoint()' }",
        'then.deny = "Remove the breakpoint from {path.name}."',
    )
    session = lab.run(bash("sh gen.sh good.py 0"), bash("sh gen.sh failed.py 1"))
    assert session.model_saw("Remove the breakpoint from good.py.")
    assert session.model_saw("Remove the breakpoint from failed.py.")


def test_a_stop_gate_gives_up_after_max_blocks_although_tools_run_in_between(lab):
    lab.policy('on = "turn.end"', "maxBlocks = 2", 'then.deny = "Not yet."')
    session = lab.run(say("one"), bash("true"), say("two"), say("three"), say("never"))
    assert len(session.steps) == 4
    assert "CPO gave up after 2 refusals this turn. Still failing: Not yet." in session.notices


def test_only_the_users_own_prompt_lets_a_refused_call_through_once(lab):
    lab.policy('on = "shell.exec"', 'when.command = "tee"', 'then.deny = "No."')
    call = bash("echo ran | tee -a runs.txt")
    first = lab.run(call)
    code = re.search(r"cpo allow (\w+)", first.notices)[1]
    assert not first.model_saw(code)
    unredeemed = lab.resume(call)
    assert unredeemed.results[0].is_error and not unredeemed.model_saw(code)
    redeemed = lab.resume(call, call, prompt=f"cpo allow {code}")
    assert [result.is_error for result in redeemed.results] == [False, True]
    assert (lab.project / "runs.txt").read_text() == "ran\n"


def test_steer_reaches_the_model_after_a_model_switch_and_instructs_a_compaction(lab):
    lab.policy('on = "model.switched"', 'then.steer = "You are now {data.toModel}."')
    lab.policy('on = "context.compact"', 'then.steer = "Keep the file names."', name="more")
    session = lab.run(bash("true"), prompt=["One.", "/model haiku", "Two.", "/compact"])
    assert session.model_saw("You are now claude-haiku")
    assert "Keep the file names." in json.dumps(session.requests[-1])
