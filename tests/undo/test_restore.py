"""An undo destroys nothing, and says what it has left. All default bundles are on."""

import errno
import os
import subprocess

import pytest

from cpo_plugin.system import files
from tests.caseless import caseless_folder
from tests.undo.calls import begin, end, let_time_pass, page, run, text
from tests.undo.sql_server import SqlServer
from tests.undo.wrecking import command_in, shell, tree

FROZEN = ('on = "file.written"', 'paths = ["api/**"]', 'then.revert = "Frozen."')


@pytest.fixture
def repo(box):
    box.repository({"app.py": page("app"), "api/users.py": page("users")})
    box.write("notes.md", page("notes"))
    box.settings("[options.undo]\nfileMegabytes = 0.1\ntotalMegabytes = 2\n")
    return box


@pytest.mark.parametrize("args", [[], ["--force"], ["--path", "big.csv.gz"], ["--turn"]])
def test_nothing_is_removed_beside_a_file_that_cannot_come_back(repo, cpo, args):
    repo.write("big.csv", "1,2,3\n" * 50_000)
    run(repo, "gzip big.csv")
    ran = cpo("undo", "--yes", *args)
    assert ran.status == 1 and "big.csv.gz: it may hold all that is left of big.csv" in ran.text
    assert (repo.project / "big.csv.gz").exists()


@pytest.mark.parametrize("size", [200_000, 3_000_000])
@pytest.mark.parametrize("script", ["mkdir d; mv big d", "mv big notes.md", "mv big b; mkdir big"])
def test_a_file_too_large_to_copy_is_moved_back(repo, cpo, script, size):
    repo.write("big", os.urandom(size))
    let_time_pass()
    before = tree(repo.project)
    run(repo, script)
    after = tree(repo.project)
    ran = cpo("undo", "--yes")
    assert (ran.status, tree(repo.project)) == (0, before)
    assert (cpo(*command_in(ran.text)).status, tree(repo.project)) == (0, after)


def test_a_file_that_is_moved_back_a_part_of_the_way_still_frees_its_place(repo, cpo):
    repo.write("big", os.urandom(1000))
    run(repo, "echo first > big")
    big = repo.write("big", os.urandom(200_000)).read_bytes()
    let_time_pass()
    run(repo, "mv big notes.md")
    assert cpo("undo", "--turn", "--yes").status == 1
    assert ((repo.project / "big").read_bytes(), text(repo, "notes.md")) == (big, page("notes"))


def test_a_moved_file_stays_if_its_old_place_is_taken(repo, cpo):
    run(repo, "mv notes.md plan.md")
    repo.write("notes.md", "new notes\n")
    assert cpo("undo", "--yes").status == 1
    assert (text(repo, "notes.md"), text(repo, "plan.md")) == ("new notes\n", page("notes"))


def test_a_file_that_was_moved_over_another_stays_if_its_old_place_is_taken(repo, cpo):
    begin(repo, "declined")
    repo.write("mine.md", page("mine"))
    run(repo, "mv mine.md notes.md")
    repo.write("mine.md", "new\n")
    assert cpo("undo", "--turn", "--yes").status == 1
    assert (text(repo, "mine.md"), text(repo, "notes.md")) == ("new\n", page("mine"))


def test_a_restore_that_fails_holds_back_the_removals(repo, cpo, monkeypatch):
    run(repo, "gzip notes.md")
    replace = os.replace

    def refusing(draft, path):
        if str(path).endswith("notes.md"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        replace(draft, path)

    monkeypatch.setattr(files, "replace", refusing)
    assert cpo("undo", "--yes").status == 1
    assert (repo.project / "notes.md.gz").exists()


def test_what_the_store_has_no_room_for_is_left(repo, cpo):
    repo.write("thesis.md", page("thesis"))
    thesis = command_in(run(repo, "rm thesis.md").message)
    run(repo, "for n in 1 2 3 4 5; do head -c 450000 /dev/urandom > $n.npy; done")
    made = tree(repo.project)
    ran = cpo("undo", "--yes")
    assert ran.status == 1 and ran.text.count("no room in the store") == 3
    for _ in range(25):
        run(repo, "head -c 90000 /dev/urandom > churn.bin")
    os.remove("churn.bin")
    assert (cpo(*command_in(ran.text)).status, tree(repo.project)) == (0, made)
    assert (cpo(*thesis).status, text(repo, "thesis.md")) == (0, page("thesis"))


def test_the_user_hears_when_the_store_gives_up_a_loss(repo, cpo):
    told = ""
    for number in range(30):
        repo.write(f"{number}.bin", os.urandom(90_000))
        call = begin(repo)
        os.remove(f"{number}.bin")
        told += call["reply"].message + end(repo, call).message
    assert "no longer keeps the old copy of 0.bin" in told
    for number in range(30):
        cpo("undo", "--path", f"{number}.bin", "--yes")
        assert os.path.exists(f"{number}.bin") != any(
            f" {number}.bin" in part.partition(", so")[0] for part in told.split("old copy of")[1:]
        )


@pytest.mark.parametrize("journal_mode", ["wal", "delete"])
@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_database_in_use_is_left(repo, cpo, journal_mode, force):
    server = SqlServer(repo.project / "dev.db", journal_mode)
    call = begin(repo)
    shell(repo, "echo x > app.py")
    server.insert()
    end(repo, call)
    call_id = cpo("undo", "--list", "--json").json["calls"][0]["id"]
    ran = cpo("undo", call_id, "--yes", *force)
    server.insert()
    server.kill()
    assert (ran.status, server.stored_rows(), text(repo, "app.py")) == (1, 2, page("app"))
    assert "a running program has it open" in ran.text


def test_a_database_goes_back_with_its_side_files_or_not_at_all(repo, cpo):
    for name in ("dev.db", "dev.db-wal"):
        repo.write(name, "old")
    run(repo, "echo new > dev.db; echo new > dev.db-wal")
    assert cpo("undo", "--path", "dev.db", "--yes").status == 0
    assert (text(repo, "dev.db"), text(repo, "dev.db-wal")) == ("old", "old")
    run(repo, "echo new > dev.db")
    let_time_pass()
    repo.write("dev.db-wal", "newer rows")
    assert (cpo("undo", "--yes").status, text(repo, "dev.db")) == (1, "new\n")


@pytest.mark.parametrize("name", ["app.py", "notes.md"])
def test_hard_links_stay(repo, cpo, name):
    before = text(repo, name)
    os.link(name, repo.home / "twin")
    run(repo, f"echo broken > {name}")
    assert cpo("undo", "--yes").status == 0
    assert os.path.samefile(name, repo.home / "twin") and text(repo, name) == before


def test_a_link_that_the_call_made_is_not_written_through(repo, cpo):
    repo.write(repo.home / "other", "other")
    let_time_pass()
    run(repo, "ln -f ~/other app.py; ln -f ~/other notes.md")
    assert cpo("undo", "--yes").status == 0
    assert (text(repo, repo.home / "other"), text(repo, "app.py")) == ("other", page("app"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_leaves_files_to_their_owners(repo, cpo):
    repo.write("docs/plan.md", page("plan"))
    repo.git("config", "--global", "safe.directory", "*")
    subprocess.run(["chown", "-R", "1234:1234", repo.project], check=True)
    run(repo, "rm -r docs api; echo x > app.py; perl -ni -e 'print if $. > 1' notes.md")
    assert cpo("undo", "--yes").status == 0
    names = ("docs", "docs/plan.md", "api", "api/users.py", "app.py", "notes.md")
    assert {(os.stat(name).st_uid, os.stat(name).st_gid) for name in names} == {(1234, 1234)}


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_store_that_cannot_be_written_still_gives_files_back(repo, cpo, monkeypatch, code):
    before = tree(repo.project)
    run(repo, "rm notes.md; echo broken > app.py; echo x > made; echo y > api/users.py")
    repo.write("api/users.py", "the user's\n")

    def refusing(path, *_):
        raise OSError(code, os.strerror(code), path)

    monkeypatch.setattr(files, "write_atomically", refusing)
    ran = cpo("undo", "--yes", "--force")
    assert ran.status == 1 and "api/users.py: what is there now can't be kept" in ran.text
    assert tree(repo.project) == before | {"api/users.py": ("0o100644", b"the user's\n")}


def test_a_really_full_disk_still_gives_a_file_back(box, cpo, monkeypatch):
    disk = box.folder / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "small", disk]).returncode:
        pytest.skip("this user can't mount a small disk")
    try:
        box.project = disk / "project"
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(disk / "config"))
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
        box.write("notes.md", page("notes"))
        told = run(box, "rm notes.md").message
        shell(box, "cat /dev/zero > ../filler")
        assert cpo(*command_in(told)).status == 0
        assert text(box, "notes.md") == page("notes")
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_change_of_case_is_undone_where_the_disk_ignores_it(box, cpo, monkeypatch, is_committed):
    with caseless_folder(box.home) as folder:
        box.project = folder / "project"
        box.write("Draft.md", page("draft"))
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
        if is_committed:
            box.repository({".gitignore": ""})
        let_time_pass()
        run(box, "mv Draft.md x; mv x draft.md; echo more >> draft.md")
        call_id = cpo("undo", "--list", "--all", "--json").json["calls"][0]["id"]
        assert cpo("undo", call_id, "--yes").status == 0
        assert [name for name in os.listdir(box.project) if name[0] != "."] == ["Draft.md"]
        assert text(box, "Draft.md") == page("draft")


def test_no_hook_waits_for_the_store(repo, monkeypatch):
    run(repo, "rm notes.md")
    os.utime(repo.store / "undo/swept", (1, 1))
    with files.locked(str(repo.store / "undo/lock"), shared=True):
        assert run(repo, "echo x > made").silent
    monkeypatch.setattr(files.locked.__wrapped__, "__defaults__", (False, 0.05))
    with files.locked(str(repo.store / "undo/lock")):
        reply = begin(repo)["reply"]
    assert reply.verdict == "pass" and "could not take a checkpoint" in reply.message


@pytest.mark.parametrize("command", ["mv notes.md api/", "./job"])
def test_a_revert_moves_a_file_back(repo, command):
    repo.policy(*FROZEN)
    before = tree(repo.project)
    reply = run(repo, "mv notes.md api/", command)
    assert tree(repo.project) == before and "destroyed" not in reply.message


def test_a_revert_tells_the_user_how_to_get_their_save_back(repo, cpo):
    repo.policy(*FROZEN)
    call = begin(repo, "pytest")
    repo.write("api/users.py", "hotfix\n")
    told = end(repo, call).message
    assert "reverted api/users.py" in told and text(repo, "api/users.py") == page("users")
    assert (cpo(*command_in(told)).status, text(repo, "api/users.py")) == (0, "hotfix\n")
