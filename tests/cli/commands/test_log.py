import pytest


@pytest.fixture(autouse=True)
def history(bare):
    bare.policy('on = "shell.exec"', 'when.command = "a"', 'then.deny = "No a."', name="one")
    bare.policy('on = "shell.exec"', 'when.command = "b"', 'then.ask = "Sure?"', name="two")
    for command in ("a 1", "b 2", "a 3"):
        bare.bash(command)


@pytest.mark.parametrize(
    ("args", "subjects"),
    [
        ([], ["a 1", "b 2", "a 3"]),
        (["--policy", "one"], ["a 1", "a 3"]),
        (["--policy", "t*/rule"], ["b 2"]),
        (["--verdict", "ask"], ["b 2"]),
        (["-n", "1"], ["a 3"]),
        (["--since", "1h", "-n", "2"], ["b 2", "a 3"]),
        (["--since", "2999-01-01"], []),
        (["--session", "zzz"], []),
    ],
)
def test_records_can_be_filtered(cpo, args, subjects):
    assert [record["subject"] for record in cpo("log", "--json", *args).json] == subjects


def test_records_can_be_counted(cpo):
    assert cpo("log", "--count").out.split() == ["2", "deny", "one/rule", "1", "ask", "two/rule"]


def test_other_projects_are_left_out_until_asked_for(cpo, bare, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(bare.home))
    assert "shows 3 from other projects" in cpo("log").out
    assert "No a." in cpo("log", "--all").out


@pytest.mark.parametrize("args", [["--since", "01/02/2024"], ["--verdict", "denied"]])
def test_a_filter_that_cannot_match_is_misuse(cpo, args):
    assert cpo("log", *args).status == 2
