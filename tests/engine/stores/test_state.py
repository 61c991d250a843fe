import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from cpo_plugin.system import files
from tests.platforms import needs_sh
from tests.sandbox import wait_until

SHELL = 'on = "shell.exec"'


def at_once(box, count, command="ls"):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: box.launch_bash(command), range(count)))


def test_state_is_set_added_to_unset_and_private(bare):
    bare.policy(
        SHELL, 'then.set.last = "{data.command}"', 'then.add = { n = 2, seen = "{data.command}" }'
    )
    bare.policy(
        'on = "turn.end"', "when.state.n.exists = true", 'then.deny = "Leaked."', name="other"
    )
    for command in ("ls", "pwd", "ls"):
        bare.bash(command)
    assert bare.state() == {"last": "ls", "n": 6, "seen": ["ls", "pwd"]}
    assert bare.fire("Stop").silent
    bare.policy(SHELL, 'then.unset = ["n", "seen"]')
    bare.bash("ls")
    assert bare.state() == {"last": "ls"}


def test_fifty_hooks_at_once_lose_no_write_and_share_no_turn(bare):
    bare.bundle("""
        [[policy]]
        id = "count"
        on = "shell.exec"
        then.add.n = 1
        [[policy]]
        id = "first-three"
        on = "shell.exec"
        when.state.seats.lt = 3
        then = { add.seats = 1, steer = "Seated." }
        [[policy]]
        id = "once"
        on = "shell.exec"
        once = "session"
        then = { run = ["sh", "-c", "echo >> ran"], message = "Once." }
    """)
    replies = at_once(bare, 50)
    assert bare.state() == {"n": 50, "seats": 3}
    assert sum(reply.context == "Seated." for reply in replies) == 3
    assert (
        sum(reply.message == "Once." for reply in replies),
        (bare.project / "ran").read_text(),
    ) == (1, "\n")


@needs_sh
def test_a_slow_program_does_not_make_other_hooks_wait(bare):
    waits = 'then.run = ["sh", "-c", "touch started; until test -e go; do sleep 0.05; done"]'
    bare.policy(SHELL, "then.add.n = 1", "priority = 1")
    bare.policy(SHELL, 'when.command = "slow"', waits, name="slow")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(bare.launch_bash, "slow")
        wait_until((bare.project / "started").exists)
        assert bare.launch_bash("ls").silent
        assert (bare.state(), slow.done()) == ({"n": 1}, False)
        bare.write("go")
    assert (slow.result().silent, bare.state()) == (True, {"n": 2})


def test_state_outlives_resume_and_compaction_and_old_sessions_are_pruned(bare):
    bare.policy(SHELL, "then.add.n = 1")
    bare.bash("ls")
    old = bare.write(bare.store / "state/old.json", "{}")
    for path in (bare.store / "state").iterdir():
        os.utime(path, (0, 0))
    bare.fire("SessionEnd", reason="other")
    for source in ("resume", "compact"):
        bare.fire("SessionStart", source=source)
    assert (bare.state(), old.exists()) == ({"n": 1}, False)


def test_damaged_state_starts_afresh_and_later_state_is_left_alone(bare):
    bare.policy(SHELL, "then.add.n = 1")
    path = bare.write(bare.store / f"state/{bare.session}.json", "{oops")
    assert (bare.bash("ls").silent, bare.state()) == (True, {"n": 1})
    path.write_text(later := json.dumps({"version": 2}))
    assert ("later CPO" in bare.bash("ls").reason, path.read_text()) == (True, later)


def test_a_session_id_cannot_name_another_file(bare):
    bare.policy(SHELL, "then.add.n = 1")
    bare.bash("ls", session_id="../../escaped")
    assert [path.parent.name for path in bare.home.rglob("*escaped.json")] == ["state"]


def test_with_nowhere_to_save_state_only_tool_calls_are_refused(bare):
    bare.policy('on = ["shell.exec", "turn.prompt"]', "then.add.n = 1")
    bare.policy('on = "turn.end"', 'then.deny = "Red."', name="gate")
    bare.write(bare.store, "a file where the folder should be")
    assert "could not save the session's state" in bare.bash("ls").reason
    assert bare.fire("UserPromptSubmit", prompt="Hello").verdict == "pass"
    assert [bare.fire("Stop", stop_hook_active=active).verdict for active in (False, True)] == [
        "deny",
        "pass",
    ]


def test_a_secret_is_masked_in_the_answer_that_reports_unsaved_state(bare):
    bare.write(".env", "API_SECRET=k3Jf9Qz7Lm2Xv8Rb4Tn6\n")
    bare.policy(SHELL, "then.add.n = 1", 'then.steer = "You ran {data.command}."')
    bare.write(bare.store, "a file where the folder should be")
    reply = bare.bash("echo k3Jf9Qz7Lm2Xv8Rb4Tn6")
    assert "could not save the session's state" in reply.reason
    assert reply.context == "You ran echo [REDACTED]."


def test_a_write_cut_short_leaves_the_old_state(bare, monkeypatch):
    bare.policy(SHELL, "then.add.n = 1")
    bare.bash("ls")

    def killed(*_):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(files, "replace", killed)
        bare.bash("ls")
    assert bare.state() == {"n": 1}


def test_the_retry_after_a_workers_death_repeats_its_answer_and_none_of_its_writes(bare):
    bare.policy(SHELL, 'once = "session"', "then.add.n = 1", 'then.ask = "Sure?"')
    payload = bare.payload("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    first = bare.send("PreToolUse", payload, call_id="1")
    assert bare.send("PreToolUse", payload, call_id="1", retry=True) == first
    assert (first.verdict, bare.state(), len(bare.audit())) == ("ask", {"n": 1}, 1)
