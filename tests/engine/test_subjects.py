SHELL = 'on = "shell.exec"'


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
