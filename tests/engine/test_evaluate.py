import pytest

SHELL = 'on = "shell.exec"'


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


def test_a_value_is_never_expanded_again(bare):
    bare.policy('on = "turn.prompt"', 'then.steer = "{data.prompt} {} ${HOME} {{git.branch}}"')
    assert (
        bare.fire("UserPromptSubmit", prompt="{env.HOME}").context
        == "{env.HOME} {} ${HOME} {git.branch}"
    )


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


def test_watched_files_are_registered_at_the_start(bare):
    bare.write("conf/a.yml")
    bare.write("conf/b.txt")
    bare.policy(
        'on = "workspace.file"', 'paths = [".env", "conf/*.yml"]', 'then.message = "Changed."'
    )
    assert bare.fire("SessionStart").own["watchPaths"] == [
        (bare.project / name).as_posix() for name in (".env", "conf", "conf/a.yml")
    ]
