import os

import pytest

from tests.sandbox import is_running, wait_until

SHELL = 'on = "shell.exec"'


def test_refusals_join_in_order_and_beat_questions(bare):
    bare.policy(SHELL, 'then.ask = "Sure?"', "priority = 5", name="a")
    bare.policy(SHELL, "when.git.branch.exists = false", 'then.deny = "Costly."', name="b")
    bare.policy(SHELL, 'then.deny = "Cheap."', name="c")
    bare.policy(SHELL, 'then.deny = "Urgent."', "priority = 1", name="d")
    assert bare.bash("ls").reason == "Urgent. [d/rule]\nCheap. [c/rule]\nCostly. [b/rule]"


def test_a_question_beats_an_allow(bare):
    bare.policy(SHELL, "then.allow = true", name="a")
    bare.policy(SHELL, 'then.ask = "Sure?"', name="b")
    assert bare.bash("ls").verdict == "ask"


def test_a_question_that_a_hook_cannot_put_is_a_refusal(bare):
    bare.write("a")
    bare.policy('on = "file.read"', 'then.ask = "Sure?"')
    assert bare.fire("UserPromptSubmit", prompt="@a").verdict == "deny"


@pytest.mark.parametrize(
    ("agents", "fires_for"),
    [
        ('["main"]', [None]),
        ('["subagent"]', ["Explore", "Plan"]),
        ('["Plan", "main"]', [None, "Plan"]),
    ],
)
def test_agents_choose_who_meets_a_policy(bare, agents, fires_for):
    bare.policy(SHELL, f"agents = {agents}", 'then.deny = "No."')
    verdicts = {
        t: bare.bash("ls", agent_id=t, agent_type=t).verdict for t in (None, "Explore", "Plan")
    }
    assert [agent for agent, verdict in verdicts.items() if verdict == "deny"] == fires_for


def test_scope_follows_the_commands_own_folder(bare):
    bare.policy(SHELL, 'when.command = "make"', 'scope = "outside"', 'then.deny = "No."')
    assert bare.bash("(cd /); make").silent
    assert bare.bash("cd / && make").verdict == "deny"


def test_a_switch_earlier_in_the_text_counts_for_any_program(bare):
    bare.repository()
    bare.policy(SHELL, 'when.command = "npm publish"', 'then.steer = "{git.branch}"')
    assert bare.bash("git switch -c topic && npm publish").context == "topic"


def test_commands_are_known_after_the_call_too(bare):
    bare.policy(
        'on = ["tool.result", "tool.error"]', 'when.command = "pytest"', "then.add.runs = 1"
    )
    for hook in ("PostToolUse", "PostToolUseFailure"):
        bare.tool("Bash", hook, command="cd . && uv run pytest")
        bare.tool("Bash", hook, command="echo pytest")
        bare.tool("Read", hook, file_path="pytest")
    assert bare.state() == {"runs": 2}


def test_a_list_of_permitted_commands_does_not_refuse_other_tools(bare):
    bare.policy('on = "tool.call"', 'when.not.command = "ls"', 'then.deny = "No."')
    assert (bare.tool("Read", file_path="a").verdict, bare.bash("ls; pwd").verdict) == (
        "pass",
        "deny",
    )


def test_a_value_is_never_expanded_again(bare):
    bare.policy('on = "turn.prompt"', 'then.steer = "{data.prompt} {} ${HOME} {{git.branch}}"')
    assert (
        bare.fire("UserPromptSubmit", prompt="{env.HOME}").context
        == "{env.HOME} {} ${HOME} {git.branch}"
    )


def test_let_runs_reads_captures_and_counts(bare):
    bare.write("NOTES", "\ufeffnoted")
    bare.policy(
        'on = "turn.prompt"',
        """let.job.run = ["sh", "-c", 'echo "$1"; cat >&2; exit 3', "-", "{data.prompt}"]""",
        'let.job.stdin = "in"',
        'let.notes = { file = "NOTES" }',
        'let.none = { file = "ABSENT" }',
        "let.number = { from = 'let.job.output', capture = '#(\\d+)' }",
        "let.dollars = { from = 'data.prompt', count = '\\$' }",
        'then.steer = "{let.job.ok} {let.job.code} {let.job.output}|{let.notes.text}'
        ' {let.none.exists} {let.number} {let.dollars}"',
    )
    reply = bare.fire("UserPromptSubmit", prompt="#12 $(touch x) $y")
    assert reply.context == "false 3 #12 $(touch x) $y\nin|noted false 12 2"


def test_a_program_runs_only_when_the_cheaper_tests_have_passed(bare):
    bare.policy(
        SHELL,
        'let.x.run = ["touch", "ran"]',
        "when.let.x.ok = true",
        'when.data.command = "pwd"',
        "then.log = true",
    )
    bare.bash("ls")
    assert not (bare.project / "ran").exists()


def test_long_output_keeps_its_end(bare):
    bare.policy(SHELL, 'let.x.run = ["seq", "1000000"]', 'then.steer = "{let.x.output}"')
    text = bare.bash("ls").context
    assert (text[:4], text[-14:], "bytes cut" in text, len(text) < 9000) == (
        "1\n2\n",
        "999999\n1000000",
        True,
        True,
    )


@pytest.mark.parametrize(("own", "policys"), [(", timeout = 1", ""), ("", "timeout = 1")])
def test_a_timeout_ends_the_whole_process_group(bare, own, policys):
    job = f'let.x = {{ run = ["sh", "-c", "sleep 600 & echo $! > pid; wait"]{own} }}'
    bare.policy(SHELL, job, policys, "when.let.x.ok = true", "then.log = true")
    reason = bare.bash("ls").reason
    assert ("timed out after 1 s" in reason, reason.endswith("[team/rule]")) == (True, True)
    wait_until(lambda: not is_running(int((bare.project / "pid").read_text())))


def test_a_daemon_that_a_program_leaves_is_not_waited_for(bare):
    bare.policy(
        SHELL, 'let.x.run = ["sh", "-c", "sleep 600 & echo $!"]', 'then.steer = "{let.x.output}"'
    )
    daemon = int(bare.bash("ls").context)
    assert is_running(daemon)
    os.kill(daemon, 9)


def test_a_runaway_regex_is_a_refusal_and_other_policies_still_run(bare):
    bare.policy(SHELL, "timeout = 0.2", "when.data.command.matches = '(a+)+$'", "then.log = true")
    bare.policy(SHELL, 'then.steer = "Still here."', name="z")
    reply = bare.bash("a" * 60 + "b")
    assert ("timed out" in reply.reason, reply.context) == (True, "Still here.")


def test_a_failing_policy_can_choose_to_pass_and_writes_nothing(bare):
    bare.policy(
        SHELL,
        'onError = "pass"',
        "then.set.x = 1",
        'let.x.run = ["no-such"]',
        'then.steer = "{let.x.ok}"',
    )
    reply = bare.bash("ls")
    assert (reply.stdout, "no-such" in reply.stderr, bare.state()) == ("", True, {})


def test_a_formatter_runs_before_a_check_of_lower_priority(bare):
    bare.policy(
        'on = "file.written"',
        "priority = 1",
        'then.run = ["cp", "/dev/null", "{data.path}"]',
        name="a",
    )
    bare.policy(
        'on = "file.written"',
        'let.x.run = ["test", "-s", "{data.path}"]',
        'then.steer = "{let.x.ok}"',
    )
    assert (
        bare.tool(
            "Write", "PostToolUse", file_path=str(bare.write("-a b", "x")), content="x"
        ).context
        == "false"
    )


def test_a_notification_is_one_argument_to_the_notifier_or_goes_to_the_terminal(bare, monkeypatch):
    bare.policy('on = "session.notify"', 'then.notify = "{data.message}"')
    monkeypatch.setenv("PATH", str(bare.home))
    text = '-u "$(touch x)" \x07'
    assert bare.fire("Notification", message=text).json == {
        "terminalSequence": '\x1b]9;Claude Code: -u "$(touch x)" \\x07\x07\x07'
    }
    bare.write(bare.home / "notify-send", '#!/bin/sh\nprintf "%s\\n" "$@" > "$HOME/sent"').chmod(
        0o755
    )
    assert bare.fire("Notification", message=text).silent
    sent = bare.home / "sent"
    wait_until(lambda: sent.exists() and sent.read_text().endswith('--\n-u "$(touch x)" \\x07\n'))


def test_watched_files_are_registered_at_the_start(bare):
    bare.write("conf/a.yml")
    bare.write("conf/b.txt")
    bare.policy(
        'on = "workspace.file"', 'paths = [".env", "conf/*.yml"]', 'then.message = "Changed."'
    )
    assert bare.fire("SessionStart").own["watchPaths"] == [
        f"{bare.project}/.env",
        f"{bare.project}/conf",
        f"{bare.project}/conf/a.yml",
    ]


def test_redact_keeps_the_shape_of_the_result(bare):
    bare.policy('on = "tool.result"', "then.redact = ['Hello', 'text']")
    payload = bare.recorded("PostToolUse.Read")
    expected = payload["tool_response"] | {}
    expected["file"] = expected["file"] | {
        "content": expected["file"]["content"].replace("Hello", "[REDACTED]")
    }
    assert bare.send("PostToolUse", payload).own["updatedToolOutput"] == expected
    assert bare.send("PostToolUse", bare.recorded("PostToolUse.Bash")).silent


def test_a_redaction_that_fails_masks_everything(bare):
    bare.policy('on = "tool.result"', "timeout = 0.2", "then.redact = '(a+)+$'")
    extra = {"tool_response": {"stdout": "a" * 60 + "b", "isImage": False}}
    output = bare.tool("Bash", "PostToolUse", extra, command="ls").own["updatedToolOutput"]
    assert output == {"stdout": "[REDACTED]", "isImage": False}


def test_a_rewrite_keeps_other_fields_and_decides_nothing(bare):
    bare.policy(
        SHELL,
        "then.rewrite.command = { matches = '^npm (\\w+)', with = 'pnpm \\1' }",
        "then.add.n = 1",
    )
    own = bare.tool("Bash", command="npm test", description="d").own
    assert own == {
        "hookEventName": "PreToolUse",
        "updatedInput": {"command": "pnpm test", "description": "d"},
    }
    assert bare.state() == {"n": 1}


def test_a_rewritten_call_is_judged_again(bare):
    bare.policy(SHELL, 'then.rewrite.command = "nice {data.command}"', name="a")
    bare.policy(SHELL, 'when.command = "nice"', 'then.deny = "No."')
    reply = bare.bash("ls")
    assert (reply.verdict, "updatedInput" in reply.own) == ("deny", False)


def test_rewrites_build_on_each_other(bare):
    bare.policy(SHELL, "then.rewrite.command = { matches = '^npm', with = 'pnpm' }", name="a")
    bare.policy(SHELL, 'then.rewrite.command = "{data.command} --offline"', name="b")
    assert bare.bash("npm i").own["updatedInput"]["command"] == "pnpm i --offline"


def test_a_rewrite_of_one_command_keeps_the_rest_of_the_line(bare):
    bare.policy(SHELL, 'when.command = "npm"', 'then.rewrite.command = "pnpm {command.args}"')
    line = "cd . && CI=1 npm add 'a b' > log; make"
    assert bare.bash(line).own["updatedInput"]["command"] == line.replace("npm", "pnpm")
    assert "Run `pnpm i` instead" in bare.bash("X=i; npm $X; make").reason


def test_a_value_stays_text_in_a_rewritten_command(bare):
    bare.repository()
    bare.git("switch", "-c", "a;b")
    bare.policy(SHELL, 'then.rewrite.command = "{data.command} {git.branch}"')
    assert bare.bash("git push origin").own["updatedInput"]["command"] == "git push origin 'a;b'"


def test_a_skills_command_that_needs_rewriting_is_refused(bare):
    bare.policy(SHELL, 'then.rewrite.command = "pwd"')
    reply = bare.send("PreSkillShellCommand", bare.recorded("PreSkillShellCommand"))
    assert (reply.verdict, "updatedInput" in reply.own) == ("deny", False)
