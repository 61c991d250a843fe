"""The bundle that the README shows, end to end."""

TEAM = """
description = "House rules"

[options]
protected = ["main", "release"]

[[policy]]
id = "no-commit-on-protected"
on = "shell.exec"
when.command = "git commit"
when.git.branch = { in = "options.protected" }
then.deny = "You are on {git.branch}. Create a branch first."

[[policy]]
id = "note-edit"
on = "file.written"
paths = ["src/**"]
then.set.edited = true

[[policy]]
id = "tests-before-stopping"
on = "turn.end"
let.tests = { run = ["sh", "-c", "echo 1 failed; test -e fixed"], timeout = 120 }
when.state.edited = true
when.let.tests.ok = false
then.deny = "The tests fail:\\n{let.tests.output}"
"""


def test_a_commit_on_a_protected_branch_is_refused(box):
    box.repository()
    box.bundle(TEAM)
    reply = box.bash("cd . && git commit -m x")
    assert reply.reason == "You are on main. Create a branch first. [team/no-commit-on-protected]"
    assert box.bash("echo git commit").silent
    box.git("switch", "-c", "topic")
    assert box.bash("git commit -m x").silent


def test_stopping_needs_passing_tests_once_a_shell_has_edited_source(box):
    box.repository({"src/app.py": "a\\n"})
    box.bundle(TEAM)
    assert box.fire("Stop").silent
    box.run_bash("python3 -c \"open('src/' + 'app.py', 'a').write('b')\"")
    assert box.fire("Stop").reason == "The tests fail:\n1 failed [team/tests-before-stopping]"
    box.write("fixed")
    assert box.fire("Stop").silent


def test_the_launcher_gives_the_same_answer_cold_and_warm(box):
    box.repository()
    box.bundle(TEAM)
    cold = box.launch_bash("git commit", env={"CPO_WORKER": "0"})
    worker = box.warm_up()
    assert cold.verdict == "deny"
    assert box.launch_bash("git commit") == cold
    assert box.workers() == [worker]
