"""Whose change it is. The user and a second session act too, and all default bundles are on."""

import os
import time

import pytest

from cpo_plugin.system import files, places
from tests import agent_hooks
from tests.undo.calls import begin, end, let_time_pass, page, prompt, run, text
from tests.undo.wrecking import command_in, shell


@pytest.fixture
def repo(box):
    box.repository({"app.py": page("app"), "lib.py": page("lib"), ".gitignore": "*.log\n"})
    box.write("notes.md", page("notes"))
    return box


def changed(cpo):
    """The names in the latest call's record."""
    listed = cpo("undo", "--list", "--json").json["calls"][0]["files"]
    return {os.path.basename(file["path"]): file["doubt"] for file in listed}


def test_a_record_does_not_depend_on_what_the_user_does_afterwards(repo, cpo):
    run(repo, "echo wanted > feature.py")
    run(repo, "echo broken > lib.py")
    repo.write("lib.py", "mine\n")
    repo.write("app.py", "mine\n")
    assert changed(cpo) == {"lib.py": None}
    assert cpo("undo", "--yes").status == 1
    assert [text(repo, name) for name in ("feature.py", "lib.py")] == ["wanted\n", "mine\n"]


@pytest.mark.parametrize("move", ["git reset -q HEAD~1", "git commit -q --amend -am y"])
def test_a_clean_file_comes_from_the_commit_of_that_time(repo, cpo, move):
    repo.write("lib.py", page("second"))
    repo.git("commit", "-am", "Second")
    run(repo, "echo broken > lib.py")
    shell(repo, move)
    assert cpo("undo", "--yes").status == 0
    assert text(repo, "lib.py") == page("second")


def test_what_happens_while_a_prompt_waits_is_left_out(repo, cpo):
    repo.write("old.md", page("old"))
    repo.write("docs/plan.md", page("plan"))
    call = begin(repo)
    shell(repo, "echo mine > mine.md; echo mine > notes.md; echo mine >> app.py; rm docs/plan.md")
    time.sleep(1.2)
    started = time.monotonic()
    shell(repo, "rm old.md")
    told = end(repo, call, time.monotonic() - started).message
    assert "work in old.md." in told
    assert cpo(*command_in(told)).status == 0
    names = ("old.md", "mine.md", "notes.md", "docs/plan.md")
    assert [text(repo, name) for name in names] == [page("old"), "mine\n", "mine\n", None]
    assert text(repo, "app.py").endswith("mine\n")


def test_where_nobody_is_asked_a_hook_that_starts_late_still_tells_the_loss(repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    call = begin(repo)
    os.remove("notes.md")
    time.sleep(1.2)
    assert "destroyed uncommitted work in notes.md" in end(repo, call, seconds=0.01).message


@pytest.mark.parametrize("name", ["copilot", "gemini"])
def test_where_the_wait_for_an_answer_has_no_known_end_a_change_is_in_doubt(repo, cpo, name):
    repo.policy('on = "shell.exec"', 'when.command = "deploy"', 'then.ask = "Now?"')
    agent = agent_hooks.Agent(repo, name)
    was_asked = agent.tool("Bash", command="deploy").verdict == "ask"
    repo.write("mine.md", "mine\n")
    agent.tool("Bash", "PostToolUse", agent.result("ok"), command="deploy")
    cpo("undo", "--yes")
    assert text(repo, "mine.md") == "mine\n"
    assert not was_asked or "waited for your answer" in changed(cpo)["mine.md"]


def test_a_declined_call_is_not_charged_with_the_users_rewrite(repo, cpo):
    begin(repo, "make deploy")
    repo.write("notes.md", page("new"))
    assert repo.fire("Stop").silent
    ran = cpo("undo", "--yes")
    assert (ran.status, text(repo, "notes.md")) == (1, page("new"))
    assert "notes.md: it may be somebody else's change: the call never reported" in ran.text


def test_an_interrupted_call_is_undone_by_its_id(repo, cpo):
    begin(repo)
    shell(repo, "echo half > app.py; echo half > made.py")
    call_id = cpo("undo", "--list", "--json").json["calls"][0]["id"]
    assert [cpo("undo", call_id, "--yes").status for _ in range(2)] == [0, 0]
    assert (text(repo, "app.py"), text(repo, "made.py")) == (page("app"), None)


def test_another_sessions_changes_are_left_out_or_in_doubt(repo, cpo):
    ours = begin(repo)
    shell(repo, "echo ours > app.py")
    let_time_pass()
    run(repo, "echo theirs > lib.py", "echo theirs > lib.py", session="other")
    run(repo, "echo theirs > made.py", session="other")
    end(repo, ours)
    assert changed(cpo) == {
        "app.py": None,
        "made.py": "another session's call ran at the same time",
    }
    assert cpo("undo", "--yes").status == 1
    names = ("app.py", "lib.py", "made.py")
    assert [text(repo, name) for name in names] == [page("app"), "theirs\n", "theirs\n"]


def test_a_command_that_the_host_moves_to_the_background_is_followed(repo, cpo):
    prompt(repo)
    end(repo, begin(repo, "./slow"), backgroundTaskId="b1")
    assert repo.fire("Stop", background_tasks=[{"id": "b1"}]).silent
    prompt(repo)
    repo.write("later.md", page("later"))
    run(repo, "echo fine > made.py")
    shell(repo, "rm notes.md later.md")
    repo.write("app.py", "the user's\n")
    told = repo.fire("Stop", background_tasks=[]).message
    assert "`./slow` may have destroyed uncommitted work in later.md, notes.md." in told
    assert cpo(*command_in(told)).status == 0
    names = ("notes.md", "later.md", "made.py", "app.py")
    assert [text(repo, it) for it in names] == [
        page("notes"),
        page("later"),
        "fine\n",
        "the user's\n",
    ]
    assert not os.listdir(repo.store / "undo/running")


@pytest.mark.parametrize("deed", ["rm notes.md", "echo broken > notes.md", "rm lib.py"])
def test_a_background_change_is_still_known_after_its_undo_is_taken_back(repo, cpo, deed):
    name = deed.split()[-1]
    prompt(repo)
    end(repo, begin(repo, "./slow"), backgroundTaskId="b1")
    shell(repo, deed)
    undo_id = cpo("undo", "--path", name, "--yes", "--json").json["undoId"]
    assert cpo("undo", undo_id, "--yes").status == 0
    ran = cpo("undo", "--turn", "--yes")
    assert ran.status == 1 and f"{name}: it may be somebody else's change" in ran.text
    assert cpo("undo", "--turn", "--path", name, "--yes").status == 0
    assert text(repo, name) == page(name.partition(".")[0])


def test_a_rewrite_beside_a_dev_server_is_no_loss(repo):
    end(repo, begin(repo, "npm run dev"), backgroundTaskId="b1")
    repo.write("notes.md", page("rewritten"))
    assert run(repo, "true").silent
    assert repo.fire("Stop", background_tasks=[{"id": "b1"}]).silent


def test_a_codex_command_that_yields_is_followed_past_the_turn(repo, cpo):
    codex = agent_hooks.Agent(repo, "codex")
    codex.tool("Bash", command="./slow")
    codex.fire("Stop")
    os.remove("notes.md")
    told = codex.fire("Stop").message
    assert cpo(*command_in(told)).status == 0
    assert text(repo, "notes.md") == page("notes")


@pytest.mark.parametrize(
    "way_out",
    [
        "git checkout --ours app.py && git add app.py",
        "git checkout --theirs app.py",
        "git $ --abort",
    ],
)
@pytest.mark.parametrize("operation", ["rebase", "merge", "cherry-pick"])
def test_leaving_a_conflict_loses_nothing_unless_work_went_into_it(repo, operation, way_out):
    shell(repo, "git switch -qc other && seq 100 130 > app.py && git commit -qam theirs")
    shell(repo, "git switch -q - && seq 200 230 > app.py && git commit -qam mine")
    way_out = way_out.replace("$", operation)
    shell(repo, f"git {operation} other")
    assert run(repo, way_out).silent
    shell(repo, f"git {operation} --abort; git {operation} other")
    repo.write("app.py", page("resolved"))
    assert "work in app.py" in run(repo, way_out).message


def test_a_loss_in_a_tracked_folder_named_like_output_is_told(repo):
    repo.write("build/release.sh", page("one"))
    shell(repo, "git add build && git commit -m x")
    repo.write("build/release.sh", page("two"))
    repo.write("build/new.sh", page("three"))
    assert "work in build/new.sh, build/release.sh." in run(repo, "rm -r build").message


def test_a_hook_that_waited_for_its_runtime_still_tells_the_loss(repo, monkeypatch):
    monkeypatch.setattr(places, "RUNTIME", str(repo.folder / "runtime"))
    call = begin(repo, "./job")
    shell(repo, "rm notes.md")
    time.sleep(1.2)
    repo.write(repo.folder / "runtime/ready")
    assert "destroyed uncommitted work in notes.md" in end(repo, call, seconds=0.01).message


def test_on_a_disk_whose_folders_keep_no_time_a_folder_outside_says_nothing(repo, monkeypatch):
    """As on some mounts, where a deletion leaves no trace on its folder."""
    unchanged, lstat = files.lstat(str(repo.project)), files.lstat
    monkeypatch.setattr(
        files, "lstat", lambda path: unchanged if path == str(repo.project) else lstat(path)
    )
    let_time_pass()
    call = begin(repo, "./job")
    repo.write(repo.home / "unrelated.txt")
    time.sleep(1.2)
    shell(repo, "rm notes.md")
    assert "destroyed uncommitted work in notes.md" in end(repo, call, seconds=0.01).message
