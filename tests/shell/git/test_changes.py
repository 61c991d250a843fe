import pytest


@pytest.fixture
def repo(sh):
    sh.box.repository({".gitignore": "*.o\n", "edited": "1", "staged": "1", "clean": "1"})
    for name in ("edited", "staged", "new", "dir/new", "a.o"):
        sh.write(name, "2")
    sh.box.git("add", "staged")
    return sh


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("git reset --hard", "overwrite edited, overwrite staged"),
        ("git checkout .", "overwrite edited"),
        ("git restore -SW staged clean", "overwrite staged"),
        ("git checkout other -- clean", "edit clean"),
        ("git checkout -- . ':!edited'", ""),
        ("git clean -f", "delete new"),
        ("git clean -fdx -e new", "delete a.o"),
        ("git clean -fdx -e /new", "delete a.o, delete dir"),
        ("git clean -d", ""),
        ("git clean -fn; git rm -n edited; git mv -n edited staged", ""),
        ("git read-tree -n --reset -u HEAD", ""),
        ("git stash && git reset --hard", ""),
        ("git commit -m x && git reset --hard", "overwrite edited"),
        ("git add new && git clean -f", ""),
        ("git diff --name-only | xargs rm", "delete edited"),
        ("git diff --name-only | git restore --pathspec-from-file=-", "overwrite edited"),
        ("echo clean | git restore --pathspec-from-file=-", ""),
        ("echo staged | git checkout HEAD --pathspec-from-file -", "overwrite staged"),
        ("echo clean | git rm -f --pathspec-from-file -", "delete clean"),
        ("echo staged | git stash --pathspec-from-file=-; git reset --hard", "overwrite edited"),
    ],
)
def test_git_changes_only_the_files_that_it_would_really_touch(repo, text, changes):
    assert repo.changes(text) == changes


def test_facts_come_from_the_worktree_that_the_command_targets(repo):
    repo.box.git("worktree", "add", "../twin")
    assert repo.changes("git -C ../twin reset --hard") == ""
    repo.write("../twin/clean", "2")
    assert repo.changes("cd ../twin && git reset --hard") == "overwrite ~/twin/clean"


def test_aliases_are_expanded(repo):
    repo.box.git("config", "alias.pf", "push --force")
    repo.box.git("config", "alias.wipe", "!git checkout --")
    command = repo.last("git pf origin")
    assert (command.words, command.flags) == (["push", "origin"], ["--force"])
    assert repo.changes("git wipe edited") == "overwrite edited"


@pytest.mark.parametrize(
    ("text", "branch"),
    [
        ("git checkout -b x", "x"),
        ("git switch x && git switch -", "main"),
        ("git checkout -t origin/y", "y"),
        ("git checkout edited", None),
        ("git clone -b z url d && cd d", "z"),
    ],
)
def test_a_later_command_knows_the_branch(repo, text, branch):
    assert repo.last(f"{text} && git commit").branch == branch
