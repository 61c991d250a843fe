"""What may be discarded, given the commits, the turn and the checkpoints."""

import os
import re
import subprocess

import pytest

from tests.policies.scene import furnish
from tests.undo.wrecking import shell

LARGE = "2026-01-01,10.5,3\n" * 700_000
CONFLICT = (
    "git commit -am mine; git switch -c other main; echo theirs > src/app.py; git commit -am theirs"
)


@pytest.fixture
def desk(box):
    furnish(box)
    prompt(box)
    return box


def prompt(box):
    box.fire("UserPromptSubmit", prompt="Go on.")


def passes(box, command):
    reply = box.bash(command)
    assert "[cpo]" not in reply.reason
    assert " failed: " not in reply.reason
    return reply.verdict == "pass"


@pytest.mark.parametrize(
    "discard",
    ["git checkout -- README.md", "git restore README.md", "git rm -f README.md", "rm README.md"],
)
def test_the_agent_may_take_back_its_try_until_the_next_prompt(desk, discard):
    desk.run_bash("echo try >> README.md")
    desk.run_bash("echo again >> README.md")
    assert passes(desk, discard)
    prompt(desk)
    assert not passes(desk, discard)


def test_a_discarded_try_can_be_brought_back(desk, cpo):
    shell(desk, "git stash -u")
    desk.run_bash("echo try >> README.md; echo new > new.txt")
    assert passes(desk, "git reset --hard && git clean -fd")
    desk.run_bash("git reset --hard && git clean -fd")
    assert cpo("undo", "--yes").status == 0
    assert (desk.project / "new.txt").read_text() == "new\n"
    assert "try" in (desk.project / "README.md").read_text()


def test_a_try_stays_the_agents_through_a_stash_and_the_index(desk):
    for step in ("echo try >> README.md", "git stash -q", "git stash pop", "git add README.md"):
        desk.run_bash(step)
    desk.run_bash("echo more >> README.md")
    assert passes(desk, "git checkout HEAD -- README.md")


@pytest.mark.parametrize(
    ("users", "agents", "discard"),
    [
        ("true", "echo try >> src/app.py", "git checkout src/app.py"),
        ("true", "mv notes.txt moved.txt", "git clean -f moved.txt"),
        ("git stash", "git stash pop", "git checkout src/app.py"),
        ("git stash", "echo try >> src/app.py", "git stash pop; git reset --hard"),
        ("true", "echo try >> README.md", "mv notes.txt README.md && git checkout README.md"),
        ("true", "echo try >> README.md", "shred -u README.md"),
        ("git add src; git restore -s HEAD src", "echo try >> src/app.py", "git reset --hard"),
        ("true", "git stash -q", "git stash drop"),
        ("true", "git stash push -q -u -- notes.txt", "git stash drop"),
        ("git stash", "echo try >> README.md", "git stash drop"),
    ],
)
def test_the_users_work_stays_guarded_whatever_the_agent_did_to_it(desk, users, agents, discard):
    shell(desk, users)
    desk.run_bash(agents)
    assert not passes(desk, discard)


def test_the_users_edit_of_a_try_is_guarded(desk):
    desk.run_bash("echo try >> README.md")
    shell(desk, "echo mine >> README.md")
    assert not passes(desk, "git restore README.md")
    desk.run_bash("echo more >> README.md")
    assert not passes(desk, "git restore README.md")


@pytest.mark.parametrize(
    "settings",
    ['disable = ["undo"]', 'observe = ["undo"]', "options.undo.fileMegabytes = 0.000001"],
)
def test_without_a_checkpoint_a_try_is_guarded(desk, settings):
    desk.run_bash("echo try >> README.md")
    desk.settings(settings)
    assert desk.bash("git restore README.md").verdict == "deny"


def test_only_the_turns_own_stash_may_be_dropped(desk):
    shell(desk, "git stash")
    desk.run_bash("echo try >> README.md; echo new > new.txt")
    desk.run_bash("git stash push -u -- README.md new.txt")
    assert passes(desk, "git stash drop")
    for drop in ("drop stash@{1}", "drop 1", "clear", "drop && git stash drop", "drop $WHICH"):
        assert not passes(desk, f"git stash {drop}")
    prompt(desk)
    assert not passes(desk, "git stash drop")


def test_content_that_a_commit_holds_may_be_discarded(desk):
    shell(desk, "git commit -am Second; git checkout HEAD~1 -- src/app.py")
    assert passes(desk, "git reset --hard")


def test_a_rebase_may_be_given_up_in_the_turn_that_resolved_it(desk):
    shell(desk, CONFLICT)
    desk.run_bash("git rebase feature/x || true")
    desk.run_bash("echo both > src/app.py")
    assert passes(desk, "git rebase --abort")
    prompt(desk)
    assert not passes(desk, "git rebase --abort")


@pytest.mark.parametrize(
    "landing", ["git merge --squash feat; git commit -m '#1'", "git cherry-pick ..feat"]
)
def test_a_branch_whose_changes_have_landed_may_be_deleted(desk, landing):
    shell(desk, "git stash -u; git switch main; seq 20 > a; git add a; git commit -m a")
    shell(
        desk, "git switch -c feat; echo 21 >> a; git commit -am b; echo 22 >> a; git commit -am c"
    )
    shell(desk, "git switch main; (echo 0; seq 20) > a; git commit -am theirs")
    assert not passes(desk, "git branch -D feat")
    shell(desk, landing)
    assert passes(desk, "git branch -D feat")
    shell(desk, "git switch feat; echo 23 >> a; git commit -am later; git switch main")
    assert not passes(desk, "git branch -D feat")


@pytest.fixture
def side_branch(box):
    """On main, beside a branch `feat` with a commit of its own. The remote has only main."""
    box.repository()
    box.git("clone", "--bare", ".", str(box.folder / "origin"))
    box.git("remote", "add", "origin", str(box.folder / "origin"))
    shell(box, "git switch -c feat; echo 1 > a; git add a; git commit -m a; git switch main")
    return box


@pytest.mark.parametrize(
    ("first", "saves"),
    [
        ("git push origin feat", True),
        ("git merge feat", True),
        ("git tag old feat", True),
        ("docker push feat", False),
        ("git push -n origin feat", False),
        ("git push origin --delete feat", False),
        ("ssh host git merge feat", False),
    ],
)
def test_only_what_really_saves_a_branch_excuses_deleting_it(side_branch, first, saves):
    assert passes(side_branch, f"{first} && git branch -D feat") == saves


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("git branch -D feat", "git push origin --delete feat"),
        ("git push origin :feat", "git branch -D feat"),
        ("git branch -d feat", "git push origin -d feat"),
        ("git push origin :feat", "git branch -f feat main"),
    ],
)
def test_a_ref_that_the_same_text_deletes_holds_no_commit(side_branch, one, other):
    side_branch.git("push", "-u", "origin", "main", "feat")
    assert passes(side_branch, one)
    assert passes(side_branch, other)
    assert not passes(side_branch, f"{one} && {other}")
    side_branch.git("merge", "feat")
    assert passes(side_branch, f"{one} && {other}")


@pytest.mark.parametrize(
    "first", ["git pull", "git merge feat", "gh pr merge feat", "git tag old feat"]
)
def test_a_branch_may_be_cleared_away_once_the_same_text_has_landed_it(side_branch, first):
    side_branch.git("push", "-u", "origin", "main", "feat")
    reply = side_branch.bash(f"{first} && git branch -d feat && git push origin --delete feat")
    assert "[git/orphan-commits]" not in reply.reason


def test_only_git_applies_a_stash(side_branch):
    side_branch.write("README.md", "mine\n")
    side_branch.git("stash")
    assert not passes(side_branch, "echo stash apply && git stash drop")


def test_what_no_checkpoint_can_keep_is_asked_about_unless_it_can_be_rebuilt(desk):
    desk.write(".git/info/exclude", "results/\napp\n")
    for name in ("results/run.csv", "dist/bundle.js", "tracked.csv"):
        desk.write(name, LARGE)
    desk.write("app", "\x7fELF" + LARGE)
    shell(desk, "git add tracked.csv; git commit -m Rows")
    for command in ("rm results/run.csv", "rm -r results", "echo > results/run.csv"):
        assert "[fs/too-large-to-keep]" in desk.bash(command).reason
    assert passes(desk, "rm -r dist app tracked.csv; mv results old-results")
    desk.settings("options.undo.fileMegabytes = 20")
    assert passes(desk, "rm -r results")


@pytest.mark.parametrize(
    ("state", "command"),
    [
        ("true", "git reset --hard"),
        ("true", "git clean -fd"),
        ("true", "rm -rf src notes.txt"),
        ("true", "cd src && git checkout ."),
        ("echo work > 'a b.txt'; echo work > ./-c", "git clean -f"),
        ("for n in $(seq 15); do echo work > src/$n; done", "git clean -fd src"),
        ("git add -N notes.txt", "git checkout src/app.py"),
        ("git update-index --assume-unchanged src/app.py", "rm src/app.py"),
        ("git checkout --orphan new", "rm notes.txt"),
        ("rm -rf .git", "rm notes.txt"),
        ("git init sub; echo work > sub/a", "rm -rf sub"),
        ("git worktree add twin main; echo work > twin/a", "git worktree remove -f twin"),
        (f"{CONFLICT}; git rebase feature/x; echo work > src/app.py", "git checkout -m src/app.py"),
        (f"{CONFLICT}; git merge feature/x; echo work > src/app.py", "git merge --abort"),
        (f"{CONFLICT}; git merge feature/x; echo x > src/app.py; git add -u", "git merge --abort"),
        (f"{CONFLICT}; git merge feature/x; echo work > README.md", "git restore README.md"),
    ],
)
def test_the_advice_passes_works_and_clears_the_way(desk, state, command):
    shell(desk, state)
    for path in desk.project.rglob("*"):
        if path.is_file() and ".git" not in path.parts:
            os.utime(path, (1, 1))
    (advice,) = re.findall("`(.+?)`", desk.bash(command).reason)
    assert passes(desk, advice)
    subprocess.run(advice, shell=True, cwd=desk.project, check=True, capture_output=True)
    assert passes(desk, command)
    subprocess.run(command.replace("rm ", "rm -f "), shell=True, cwd=desk.project, check=True)


def test_a_refusal_names_its_files_and_its_call_and_advises_once(desk):
    shell(desk, "echo work >> README.md")
    reply = desk.bash("git checkout -- .")
    assert reply.reason == (
        "This would discard uncommitted work in README.md, src/app.py. Set it aside first: "
        "`git stash push -u -- README.md src/app.py` [git/discard-work]"
    )
    assert reply.message.startswith("CPO refused `git checkout -- .`. To let it through once")
