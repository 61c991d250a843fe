SHELL = 'on = "shell.exec"'


def test_a_flag_never_set_is_false_and_a_counter_zero(bare):
    bare.policy(SHELL, "when.state = { tested = false, n = { lt = 1 } }", 'then.deny = "No."')
    assert bare.bash("ls").verdict == "deny"


def test_a_list_of_permitted_commands_does_not_refuse_other_tools(bare):
    bare.policy('on = "tool.call"', 'when.not.command = "ls"', 'then.deny = "No."')
    assert (bare.tool("Read", file_path="a").verdict, bare.bash("ls; pwd").verdict) == (
        "pass",
        "deny",
    )
