import fcntl
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sandbox import ROOT, is_running, wait_until
from tests.undo import calls

SHELL = 'on = "shell.exec"'


def test_a_worker_answers_exactly_as_a_new_process_does(bare, spy, shell):
    bare.policy(SHELL, 'then.ask = "{data.command} {env.ODD} {session.cwd}"')
    bare.policy(
        'on = "task.complete"', "maxBlocks = 99", 'then.deny = "a\\n\\n b\\\\n %s"', name="exit"
    )
    bare.warm_up(shell=shell)
    for value in ("plain", 'it\'s "$HOME" `x` \\ é\n\t2'):
        for hook, fields in (
            ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "echo '%s \\n é'"}}),
            ("TaskCompleted", {}),
        ):
            cold = bare.launch(hook, shell=shell, env={"ODD": value, "CPO_WORKER": "0"}, **fields)
            assert cold.verdict != "pass"
            assert spy.warm_launch(hook, shell=shell, env={"ODD": value}, **fields) == cold


def test_a_worker_sees_the_current_policies_and_git_facts(bare, spy):
    bare.repository()
    bare.warm_up()
    for branch in ("a", "b"):
        bare.git("switch", "-c", branch)
        bare.policy(SHELL, f'then.steer = "{branch} {{git.branch}}"')
        reply = spy.warm_launch("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
        assert reply.context == f"{branch} {branch}"


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_stuck_worker_costs_no_answer_and_is_replaced(bare, shell, fate):
    bare.policy(SHELL, "then.add.n = 1", 'then.steer = "Seen."')
    worker = bare.warm_up()
    os.kill(worker, fate)
    reply = bare.launch_bash("echo " + "x" * 90_000, shell=shell)
    assert (reply.context, reply.stderr, bare.state()) == ("Seen.", "", {"n": 1})
    wait_until(lambda: not is_running(worker))
    wait_until(lambda: bare.launch_bash("ls").context and set(bare.workers()) - {worker})


def test_a_program_outlives_a_workers_death_and_runs_once(bare):
    bare.policy(
        SHELL, 'then.run = ["sh", "-c", "echo >> ran; until test -e go; do sleep 0.05; done"]'
    )
    worker = bare.warm_up()
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(bare.launch_bash, "ls")
        wait_until((bare.project / "ran").exists)
        os.kill(worker, signal.SIGKILL)
        bare.write("go")
    assert (reply.result().silent, (bare.project / "ran").read_text()) == (True, "\n")


def test_a_runaway_regex_holds_up_no_other_call(bare):
    bare.policy(SHELL, "timeout = 4", "when.data.command.matches = '(a+)+$'", "then.log = true")
    bare.warm_up()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(bare.launch_bash, "a" * 60 + "b")
        time.sleep(0.2)
        assert (bare.launch_bash("ls").silent, slow.done()) == (True, False)
    assert "timed out" in slow.result().reason


def test_a_call_with_a_program_needs_no_new_python_and_holds_up_no_other(bare, spy, shell):
    waits = "echo $WORD >> ran; until test -e go; do sleep 0.05; done; echo done; exit 1"
    bare.policy(
        SHELL,
        'when.command = "make"',
        f'let.x.run = ["sh", "-c", "{waits}"]',
        "when.let.x.ok = false",
        'then.ask = "{let.x.output}"',
    )
    worker = bare.warm_up()
    options = {"tool_name": "Bash", "shell": shell, "python": spy.python, "env": {"WORD": "é"}}
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(bare.launch, "PreToolUse", tool_input={"command": "make"}, **options)
        wait_until((bare.project / "ran").exists)
        time.sleep(1.2)  # past the launcher's timer
        assert bare.launch("PreToolUse", tool_input={"command": "ls | wc"}, **options).silent
        bare.write("go")
    assert reply.result().reason == "done [team/rule]"
    assert ((bare.project / "ran").read_text(), spy.starts()) == ("é\n", 0)
    assert is_running(worker)


def start_hook(box, command):
    """Start the launcher as an agent does, in a process group that the agent can end."""
    payload = box.payload("PreToolUse", tool_name="Bash", tool_input={"command": command})
    argv = ["/bin/sh", f"{ROOT}/hooks/launch.sh", "PreToolUse", sys.executable]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    variables = os.environ | {"CLAUDE_CODE_SESSION_ID": box.session}
    hook = subprocess.Popen(argv, cwd=box.project, env=variables, start_new_session=True, **streams)
    hook.stdin.write(json.dumps(payload).encode())
    hook.stdin.close()
    return hook


def written_ids(path):
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"))
    return [int(word) for word in path.read_text().split()]


WRITES_ITS_IDS = 'then.run = ["sh", "-c", "echo $$ $PPID >> ids; exec sleep 60"]'


@pytest.mark.parametrize("fate", [signal.SIGTERM, signal.SIGKILL])
def test_a_program_ends_when_the_agent_ends_its_hook(bare, fate):
    bare.policy(SHELL, WRITES_ITS_IDS)
    worker = bare.warm_up()
    with start_hook(bare, "ls") as hook:
        program, _ = written_ids(bare.project / "ids")
        os.killpg(hook.pid, fate)
    wait_until(lambda: not is_running(program))
    assert is_running(worker)


def test_the_death_of_what_runs_a_program_refuses_the_call_and_repeats_nothing(bare):
    bare.policy(SHELL, WRITES_ITS_IDS)
    worker = bare.warm_up()
    with start_hook(bare, "ls") as hook:
        program, parent = written_ids(bare.project / "ids")
        os.kill(parent, signal.SIGKILL)
        answer = json.load(hook.stdout)
    os.kill(program, signal.SIGKILL)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert written_ids(bare.project / "ids") == [program, parent]
    assert is_running(worker)


RUNAWAY = ("when.data.command.matches = '(a+)+$'", "then.log = true")


def test_a_slow_call_is_judged_once_by_the_worker(bare, spy, shell):
    bare.policy(SHELL, "timeout = 1.5", *RUNAWAY)
    bare.warm_up()
    tool = {"tool_name": "Bash", "tool_input": {"command": "a" * 60 + "b"}}
    assert "timed out after 1.5 s" in spy.warm_launch("PreToolUse", shell=shell, **tool).reason


def test_a_worker_gives_up_a_slow_call_that_the_agent_has_ended(bare):
    bare.policy(SHELL, "timeout = 600", *RUNAWAY)
    worker = bare.warm_up()
    run = bare.data / "run" / bare.session
    with start_hook(bare, "a" * 60 + "b") as hook:
        wait_until(lambda: list(run.glob("*.claim")))
        time.sleep(1.2)
        os.killpg(hook.pid, signal.SIGKILL)
    wait_until(lambda: not list(run.glob("*.claim")))
    assert is_running(worker)


def test_a_long_answer_arrives_whole(bare, spy, shell):
    bare.policy(SHELL, 'then.rewrite.command = "nice {data.command}"')
    bare.warm_up()
    command = "echo é" + "x" * 90_000
    tool = {"tool_name": "Bash", "tool_input": {"command": command}}
    reply = spy.warm_launch("PreToolUse", shell=shell, **tool)
    assert reply.own["updatedInput"]["command"] == f"nice {command}"


def test_a_claim_that_a_killed_launcher_left_is_cleared(bare):
    bare.warm_up()
    slot = bare.data / "run" / bare.session / "1"
    claim = bare.write(slot.with_name(slot.read_text().split()[1] + ".claim"))
    os.utime(claim, (0, 0))
    wait_until(lambda: not claim.exists())


def test_the_worker_keeps_to_a_private_folder_and_leaves_with_its_session(bare):
    worker = bare.warm_up()
    run = bare.data / "run" / bare.session
    assert stat.S_IMODE(run.stat().st_mode) == 0o700
    assert bare.launch("SessionEnd", reason="other").silent
    wait_until(lambda: not is_running(worker) and not run.exists())


def test_the_worker_leaves_when_idle(bare):
    worker = bare.warm_up(env={"CPO_WORKER_IDLE": "1"})
    wait_until(lambda: not is_running(worker))


def test_no_worker_starts_if_none_is_wanted(bare):
    bare.launch("SessionStart", env={"CPO_WORKER": "0"})
    assert list((bare.data / "run").glob("*/*.lock")) == []


@pytest.mark.parametrize("update", ["in place", "in a new folder"])
def test_an_update_replaces_the_worker(bare, update):
    def copy(name):
        for part in ("cpo_plugin", "hooks", "policies"):
            shutil.copytree(ROOT / part, bare.folder / name / part)
        return bare.folder / name

    bare.policy(SHELL, 'then.ask = "Sure?"')
    root = copy("old")
    worker = bare.warm_up(root=root)
    root = root if update == "in place" else copy("new")
    code = root / "cpo_plugin/language/findings.py"
    code.write_text(code.read_text().replace("[{label}]", "<{label}>"))
    assert bare.launch_bash("ls", root=root).reason == "Sure? <team/rule>"
    wait_until(lambda: not is_running(worker))


def test_an_unwatched_hook_starts_no_python_until_a_policy_watches_it(bare, spy, shell):
    def display():
        return bare.launch(
            "MessageDisplay", shell=shell, python=spy.python, env={"CPO_WORKER": "0"}
        )

    def skipped():
        before = spy.starts()
        return display().silent and spy.starts() == before

    quiet = ('on = "turn.fail"   ', 'then.message = "Seen."')
    watching = ('on = "turn.display"', 'then.message = "Seen."')
    for _ in ("a new file", "an edit", "an edit that keeps an old mtime"):
        wait_until(skipped)
        path = bare.policy(*watching)
        if "old" in _:
            os.utime(path, (1e9, 1e9))
        assert display().message == "Seen."
        bare.policy(*quiet)


def test_a_worker_that_leaves_as_it_is_called_is_not_killed_and_nothing_reaches_the_disk(
    bare, shell
):
    """The worker's exit is put into the launcher, between its look at the pipes and their use."""
    root = bare.folder / "plugin"
    for part in ("cpo_plugin", "hooks", "policies"):
        shutil.copytree(ROOT / part, root / part)
    launcher = root / "hooks/launch.sh"
    assert launcher.read_text().count("ask_worker 3<>") == 1
    bare.policy(SHELL, 'then.ask = "Sure?"')
    run = bare.data / "run" / bare.session
    original = launcher.read_text()
    for gone in ('"$_pipes".*', '"$_pipes.out"', '-r "$_run"'):
        launcher.write_text(original.replace("ask_worker 3<>", f"rm {gone}; ask_worker 3<>"))
        with subprocess.Popen(["sleep", "60"]) as bystander:
            bare.write(run / "1", f"{bystander.pid} pair\n")
            lock = (run / "1.lock").open("w")
            fcntl.flock(lock, fcntl.LOCK_EX)
            for end in ("in", "out"):
                os.mkfifo(run / f"pair.{end}")
            reply = bare.launch_bash("ls", root=root, shell=shell, env={"TOKEN": "hunter2"})
            survived = bystander.poll() is None
            bystander.kill()
            lock.close()
        assert (reply.reason, reply.stderr, survived) == ("Sure? [team/rule]", "", True)
        assert list(run.glob("pair.*")) == []


@pytest.mark.parametrize("change", ["edit", "relink", "add"])
def test_a_change_that_keeps_every_mtime_ends_the_skipping(bare, spy, shell, change):
    policy = '[[policy]]\nid = "a"\non = "{}"\nthen.message = "Seen."\n'
    quiet = bare.write(bare.home / "quiet", "# it's é\n" + policy.format("turn.fail"))
    watching = bare.write(bare.home / "watching", policy.format("turn.display"))
    folder = bare.layer("user") / "policies"
    folder.mkdir()
    (folder / "team.toml").symlink_to(quiet)

    def reset_mtimes():
        for path in (quiet, watching, folder):
            os.utime(path, (1, 1))

    def display():
        options = {"shell": shell, "python": spy.python, "env": {"CPO_WORKER": "0"}}
        return bare.launch("MessageDisplay", **options)

    def skipped():
        before = spy.starts()
        return display().silent and spy.starts() == before

    reset_mtimes()
    wait_until(skipped)
    if change == "edit":
        quiet.write_text(watching.read_text())
    elif change == "relink":
        (folder / "team.toml").unlink()
        (folder / "team.toml").symlink_to(watching)
    else:
        (folder / "more.toml").symlink_to(watching)
    reset_mtimes()
    assert display().message == "Seen."


def test_an_edit_whose_mtime_is_put_back_holds_at_the_next_stop(bare, spy, shell):
    def stop():
        options = {"shell": shell, "python": spy.python, "env": {"CPO_WORKER": "0"}}
        return bare.launch("SubagentStop", agent_id="a1", agent_type="Explore", **options)

    def skipped():
        before = spy.starts()
        return stop().silent and spy.starts() == before

    path = bare.policy('on = "turn.fail"', 'then.message = "Seen."')
    wait_until(skipped)
    mtime = path.stat().st_mtime_ns
    path.write_text(path.read_text().replace("turn.fail", "agent.stop"))
    os.utime(path, ns=(mtime, mtime))
    assert stop().message == "Seen."


def around_a_job(box, act, seconds):
    """Call `act` between a job's two hooks, of which a fork answers the second."""
    box.repository()
    box.write("thesis.md", calls.page("thesis"))
    box.policy('on = "tool.result"', 'then.run = ["true"]', name="with-a-program")
    box.warm_up()
    command = "./job " + "a" * 60 + "b"
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "t1"}
    box.launch("PreToolUse", **call)
    act()
    return box.launch("PostToolUse", tool_response={}, duration_ms=seconds * 1000, **call)


def test_a_fork_does_not_charge_a_call_with_what_the_user_did_before_approving_it(box):
    def delete_and_hesitate():
        os.remove("thesis.md")
        time.sleep(1)

    assert around_a_job(box, delete_and_hesitate, seconds=0).silent


def test_a_fork_tells_of_a_loss_however_long_the_worker_had_the_call(box):
    runaway = "when.data.toolInput.command.matches = '(a+)+$'"
    box.policy('on = "tool.result"', "timeout = 4", 'onError = "pass"', runaway, "then.log = true")
    reply = around_a_job(box, lambda: os.remove("thesis.md"), seconds=1)
    assert "timed out" in reply.stderr
    assert "thesis.md" in reply.message
