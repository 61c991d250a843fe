from cpo_plugin.engine import judge

SHELL = 'on = "shell.exec"'


def test_a_policy_may_take_longer_than_cpos_own_work_may(bare, monkeypatch):
    monkeypatch.setattr(judge, "OWN_WORK_SECONDS", 1)
    bare.policy('on = "turn.prompt"', 'let.x.run = ["sleep", "1.3"]', 'then.steer = "{let.x.ok}"')
    assert bare.fire("UserPromptSubmit", prompt="Go").context == "true"


def test_a_chain_of_too_many_rewrites_is_refused(bare):
    for n in range(judge.MAX_REWRITES + 1):
        bare.policy(SHELL, f'then.rewrite.description = "{n}"', name=f"step{n}")
    assert "was rewritten over" in bare.bash("ls").reason
