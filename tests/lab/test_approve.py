"""`approve` in the real Claude Code, where a call that needs a prompt is refused."""

from tests.lab.model import bash


def test_a_reading_call_skips_the_hosts_own_prompt(lab):
    lab.repository()
    calls = (bash("awk '{print $1}' README.md | rev"), bash("touch made"))
    without = lab.run(*calls, tools="", args=["--permission-mode", "default"])
    lab.settings('enable = ["approve"]')
    approved = lab.run(*calls, tools="", args=["--permission-mode", "default"])
    assert [result.is_error for result in without.results] == [True, True]
    assert [result.is_error for result in approved.results] == [False, True]
