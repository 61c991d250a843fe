SHELL = 'on = "shell.exec"'


def test_once_a_turn_starts_again_with_each_prompt(bare):
    bare.policy(SHELL, 'once = "turn"', 'then.steer = "Hint."')
    seen = [bare.bash("ls").context, bare.bash("ls").context]
    bare.fire("UserPromptSubmit", prompt="Go on")
    assert [*seen, bare.bash("ls").context] == ["Hint.", "", "Hint."]


def test_a_once_policy_fires_for_one_of_a_calls_events_only(bare):
    bare.policy('on = "file.write"', 'once = "session"', "then.add.n = 1")
    bare.bash("touch a b")
    bare.bash("touch c")
    assert bare.state() == {"n": 1}
