import pytest


@pytest.mark.parametrize(
    ("event", "hook", "effect"),
    [
        ("turn.end", "Stop", "deny"),
        ("turn.end", "Stop", "steer"),
        ("agent.stop", "SubagentStop", "deny"),
        ("task.complete", "TaskCompleted", "steer"),
        ("agent.idle", "TeammateIdle", "deny"),
    ],
)
def test_a_gate_gives_up_after_max_blocks_and_says_what_still_fails(bare, event, hook, effect):
    bare.policy(f'on = "{event}"', "maxBlocks = 2", f'then.{effect} = "Red."')
    for _ in range(2):
        replies = [bare.fire(hook) for _ in range(3)]
        assert [reply.verdict == "deny" or bool(reply.context) for reply in replies] == [
            True,
            True,
            False,
        ]
        assert "Still failing: Red. [team/rule]" in replies[2].message
        bare.fire("UserPromptSubmit", prompt="Again")


def test_a_gate_that_keeps_failing_gives_up_too(bare):
    bare.policy('on = "turn.end"', 'then.run = ["no-such-program"]')
    assert [bare.fire("Stop").verdict for _ in range(4)] == ["deny", "deny", "deny", "pass"]


def test_only_the_gate_that_refuses_a_stop_may_notify(bare, monkeypatch):
    monkeypatch.setenv("PATH", str(bare.home))
    bare.policy('on = "turn.end"', 'then.notify = "Done."', name="a")
    assert "Done." in bare.fire("Stop").json["terminalSequence"]
    bare.policy('on = "turn.end"', 'then.deny = "Red."', 'then.notify = "Failing."', name="b")
    alert = bare.fire("Stop").json["terminalSequence"]
    assert "Failing." in alert
    assert "Done." not in alert
