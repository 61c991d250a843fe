import pytest


@pytest.fixture
def broken(bare):
    return bare.policy('on = "shell.exe"', 'then.deny = "No."', layer="project")


def test_tool_calls_are_refused_with_file_line_and_fix(bare, broken):
    assert (
        f'{broken.as_posix()}:3: unknown event "shell.exe". Did you mean "shell.exec"?'
        in bare.bash("ls").reason
    )
    assert bare.tool("Read", file_path="README.md").verdict == "deny"
    assert bare.tool("mcp__s__t").verdict == "deny"


def test_the_file_can_be_read_edited_and_checked(bare, broken):
    assert bare.tool("Read", file_path=str(broken)).silent
    assert bare.tool("Edit", file_path=str(broken), old_string="exe", new_string="exec").silent
    for command in (
        "cpo check",
        "cpo check --json 2>&1 | head",
        f"cat '{broken}'",
        f"sed -i s/exe/exec/ '{broken}'",
    ):
        assert bare.bash(command).silent, command


@pytest.mark.parametrize(
    "command",
    ["cpo check; make", "cpo check > README.md", "cat README.md", "cpo check $(make)", "echo"],
)
def test_nothing_rides_along_with_the_repair(bare, broken, command):
    assert bare.bash(command).verdict == "deny"


def test_a_prompt_and_a_stop_go_ahead(bare, broken):
    prompt = bare.fire("UserPromptSubmit", prompt="Hello")
    assert (prompt.verdict, broken.as_posix() in prompt.message) == ("pass", True)
    assert bare.fire("Stop").silent


def test_a_broken_bundle_can_be_disabled(box):
    box.bundle("[[policy]")
    box.settings('disable = ["team"]')
    assert box.bash("ls").silent
