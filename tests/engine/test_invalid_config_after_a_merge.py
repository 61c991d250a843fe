"""A merge conflict in a policy file leaves the ways out of it open, and nothing else."""

import subprocess

import pytest

FILE = ".claude/policies/team.toml"
WAYS_OUT = [
    "git status",
    "git status --short | head -20",
    "git --no-pager diff",
    "git -C . diff --name-only --diff-filter=U 2>&1",
    "git log --merge --oneline",
    f"git show :2:{FILE}",
    "git merge --abort",
    "git rebase --abort",
    "git cherry-pick --abort && git status",
    "git rebase --skip",
    "git reset --merge",
    f"git checkout --theirs {FILE} && git add {FILE}",
    f"git checkout main -- {FILE}",
    f"git restore --ours {FILE}",
    "cpo doctor",
]
OTHERS = [
    "git push",
    "git merge other",
    "git checkout other",
    "git status; make",
    "git diff > README.md",
    "cd .claude && git diff > ../README.md",
    "git diff --output=README.md",
    "git -c core.pager=make diff",
    "GIT_EXTERNAL_DIFF=make git diff",
    f"git restore {FILE} README.md",
    "git rebase --exec make --continue",
]


@pytest.fixture
def conflict(box):
    box.repository({FILE: 'description = "a"\n', "README.md": "hello\n"})
    for branch in (["-b", "other"], ["main"]):
        box.git("checkout", *branch)
        box.write(FILE, f'description = "{branch[-1]}"\n')
        box.git("commit", "-am", "Change")
    with pytest.raises(subprocess.CalledProcessError):
        box.git("merge", "other")
    return box


def test_the_ways_out_are_open(conflict):
    assert [command for command in WAYS_OUT if conflict.bash(command).verdict == "deny"] == []
    assert conflict.bash("git merge --abort").verdict == "pass"


def test_all_else_is_refused(conflict):
    assert [
        command for command in OTHERS if "is invalid" not in conflict.bash(command).reason
    ] == []
