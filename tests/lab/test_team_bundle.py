from tests.lab.model import bash, say, use

TEAM = r"""
# .claude/policies/team.toml: one file is one bundle, named by its stem
description = "House rules"

[options]                       # a project can override these in its cpo.toml
protected = ["main", "release"]

[[policy]]
id = "no-commit-on-protected"   # known outside as team/no-commit-on-protected
on = "shell.exec"
when.command = "git commit"
when.git.branch = { in = "options.protected" }
then.deny = "You are on {git.branch}. Create a branch first."
examples = [
  { shell = "cd src && git commit -m x", given.git.branch = "main", expect = "deny" },
  { shell = "echo git commit", given.git.branch = "main", expect = "pass" },
]

[[policy]]
id = "note-edit"
on = "file.written"
paths = ["src/**"]
then.set.edited = true

[[policy]]
id = "tests-before-stopping"
on = "turn.end"
let.tests = { run = ["pytest", "-q"], timeout = 120 }
when.state.edited = true
when.let.tests.ok = false
then.deny = "The tests fail:\n{let.tests.output}"
"""
CHECK = "def test_answer():\n    assert open('src/answer.txt').read() == '42'\n"


def test_the_house_rules_hold_once_trusted(lab):
    lab.repository({"src/answer.txt": "42", "test_answer.py": CHECK})
    lab.bundle(TEAM, layer="project")
    answer = str(lab.project / "src/answer.txt")

    untrusted = lab.run(bash("printf 40 > src/answer.txt"))
    assert not untrusted.model_saw("The tests fail")
    assert "cpo trust" in untrusted.notices

    lab.cpo("trust", "--yes")
    session = lab.run(
        bash("cd src && git commit --allow-empty -m x"),
        use("Read", file_path=answer),
        use("Write", file_path=answer, content="41"),
        say("Finished."),
        use("Write", file_path=answer, content="42"),
        bash("git switch -c topic"),
        bash("git commit --allow-empty -m x"),
        say("Really finished."),
    )
    refused, *others = session.results
    assert "You are on main. Create a branch first. [team/no-commit-on-protected]" in refused.text
    assert [result.is_error for result in others] == [False] * 5
    assert session.model_saw("The tests fail:\n") and session.model_saw("1 failed")
    assert len(session.steps) == 8
