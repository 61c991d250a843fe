import pytest


@pytest.fixture
def value(bare):
    """On branch topic: one pushed and one unpushed commit, an edit, and an untracked file."""
    bare.repository({"a": "1\n", "b": "1\n"})
    bare.git("clone", "--bare", ".", str(bare.folder / "origin"))
    bare.git("remote", "add", "origin", str(bare.folder / "origin"))
    bare.git("checkout", "-b", "topic")
    for name in ("pushed", "local"):
        bare.git("push", "-u", "origin", "main", "topic")
        bare.write(name)
        bare.git("add", name)
        bare.git("commit", "-m", name)
    bare.write("a", "1\nprint\n")
    bare.write("new", "text\n")

    def read(name, text):
        """The value on the last command of `text`, which is marked by a variable."""
        bare.policy('on = "shell.exec"', 'when.command.env.M = "1"', f'then.deny = "<{{{name}}}>"')
        before, separator, last = text.rpartition("&& ")
        reason = bare.bash(f"{before}{separator}M=1 {last}").reason
        return reason[1 : reason.index(">")]

    return read


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("git.branch", "git checkout -b x && git commit", "x"),
        ("git.branch", "git switch --detach && git commit", ""),
        ("git.defaultBranch", "ls", "main"),
        ("git.upstream", "ls", "origin/topic"),
        ("git.changed", "ls", "a, new"),
        ("git.dirty", "git stash -u && ls", "false"),
        ("git.staged", "git add new && git commit", "new"),
        ("git.staged", "git commit -a", "a"),
        ("git.untracked", "ls", "new"),
        ("git.addedLines", "ls", "a: print\nnew: text"),
        ("git.changedSinceBase", "git commit -am x && git push", "local, pushed, a"),
        ("git.commitsSinceBase.length", "ls", "2"),
        ("git.unpushed.length", "ls", "1"),
        ("git.stashes", "git stash && ls", "1"),
        ("git.stashes", "git stash && echo stash pop && ls", "1"),
        ("git.pushTargets", "git push", "topic"),
        ("git.pushTargets", "git config push.default matching && git push", "main, topic"),
        ("git.pushTargets", "ssh h git config push.default matching && git push", "topic"),
        ("git.pushTargets", "git push origin HEAD:refs/heads/main v1.0", "main, tags/v1.0"),
        ("git.pushTargets", "git push --dry-run", ""),
        ("git.forcePushTargets", "git push origin +main topic", "main"),
        ("git.deletedRemoteBranches", "git push origin :old topic", "old"),
        ("git.orphanedCommits.length", "git branch -D topic", "1"),
        ("git.orphanedCommits.length", "git branch -D main", "0"),
        ("command.message", "git commit -m one -m two", "one\n\ntwo"),
        ("command.subject", "git commit -m \"$(cat <<'E'\nfeat: x\n\nWhy\nE\n)\"", "feat: x"),
        ("command.message", "git commit -F - <<E\nfrom stdin\nE", "from stdin"),
        ("command.message", "git commit -F new", "text"),
        ("command.message", "echo fresh > m && git commit -F m", "fresh"),
        ("command.message", "echo a > m && echo b > m && git commit -F m", "b"),
        ("command.message", "echo a > m && echo b >> m && git commit -F m", "a\nb"),
        ("command.message", "git commit -F new; echo later > new", "text"),
        ("command.statements", "psql -f new; echo later > new", "text"),
        ("command.message", 'git commit -m "$X"', ""),
        ("command.message", "gh pr create -t Title --body Body", "Title\n\nBody"),
    ],
)
def test_a_value_reflects_the_repository_and_the_earlier_commands(value, name, text, expected):
    assert value(name, text) == expected
