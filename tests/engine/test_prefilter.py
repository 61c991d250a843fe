def test_a_program_with_a_space_in_its_name_is_not_ruled_out(bare):
    rule = ('on = "shell.exec"', 'when.command.program = "Google Chrome"', 'then.deny = "No."')
    bare.policy(*rule)
    assert bare.bash("'/Applications/Google Chrome' --headless").verdict == "deny"
