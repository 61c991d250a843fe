"""What a checkpoint holds goes by facts. All default bundles are on."""

import os

import pytest

from cpo_plugin.git import listing
from tests.undo.calls import begin, end, let_time_pass, page, run, text
from tests.undo.wrecking import command_in, shell, tree


@pytest.fixture
def repo(box):
    box.repository({"app.py": page("app")})
    return box


def stored(box):
    return len(list(box.store.glob("undo/contents/*")))


@pytest.mark.parametrize("is_ignored", [True, False])
@pytest.mark.parametrize(
    "name", ["env/prod.env", "sessions/monday.md", "cache_study/a/run.py", "build/x.sh", "venv/a.c"]
)
def test_a_folders_name_does_not_make_its_files_disposable(repo, cpo, name, is_ignored):
    folder = name.partition("/")[0]
    repo.write(".git/info/exclude", f"{folder}/" * is_ignored)
    repo.write(name, page("work"))
    run(repo, f"rm -r {folder}")
    assert cpo("undo", "--yes").status == 0
    assert text(repo, name) == page("work")


@pytest.mark.parametrize("mark", ["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta/history"])
def test_a_folder_that_a_tool_has_marked_is_passed_over(repo, cpo, mark):
    for name in (mark, "lib/a.py", "prod.env"):
        repo.write(f"tools/{name}", page(name))
    run(repo, "rm -r tools")
    cpo("undo", "--yes")
    assert list(tree(repo.project / "tools")) == ["prod.env"]


@pytest.mark.parametrize("has_manifest", [True, False])
def test_git_is_kept_out_of_packages_that_are_not_ignored(repo, monkeypatch, has_manifest):
    repo.write("package.json" if has_manifest else "other.json", "{}")
    for number in range(600):
        repo.write(f"node_modules/p{number % 20}/{number}.js", f"module {number}")
    run(repo, "true")
    passed_over = []
    original = listing.listing
    monkeypatch.setattr(
        "cpo_plugin.undo.survey.listing",
        lambda repo, **names: passed_over.extend(*names.values()) or original(repo, **names),
    )
    run(repo, "true")
    assert (passed_over, stored(repo)) == (["node_modules"] * 2, 1)
    shell(repo, "git add -A && git commit -m all && echo work >> node_modules/p1/1.js")
    assert "node_modules/p1/1.js" in run(repo, "rm node_modules/p1/1.js").message


def test_small_files_come_first(repo, cpo):
    repo.settings("[options.undo]\ntotalMegabytes = 2\n")
    for number in range(8):
        repo.write(f"data/{number}.bin", os.urandom(349_000))
    run(repo, "true")
    repo.write("zebra.txt", page("zebra") * 5)
    repo.write(".git/info/exclude", ".env")
    repo.write(".env", "PORT=1\n")
    told = run(repo, "rm zebra.txt .env").message
    assert cpo(*command_in(told)).status == 0
    assert (text(repo, "zebra.txt"), text(repo, ".env")) == (page("zebra") * 5, "PORT=1\n")


@pytest.mark.parametrize(
    ("setting", "attributes", "content"),
    [
        ("core.autocrlf input", "", b"a\r\nb\r\n"),
        ("core.autocrlf true", "", b"a\nb\n"),
        ("core.autocrlf true", "", b"a\r\nb\n"),
        ("core.eol lf", "f text eol=crlf", b"a\nb\n"),
        ("core.eol lf", "f ident", b"$Id: mine $\n"),
        ("core.eol lf", "f working-tree-encoding=UTF-16", "é\n".encode("utf-16")),
        ("--global filter.x.clean 'sed /OUT/d'", "f filter=x", b"code\nOUT of a long run\n"),
        ("filter.x.clean 'tr a-z A-Z'", "f filter=x", b"same size\n"),
    ],
)
def test_a_clean_file_comes_back_with_its_own_bytes(repo, cpo, setting, attributes, content):
    run(repo, "true")
    repo.write(".gitattributes", attributes)
    file = repo.write("f", content)
    os.utime(file, (1e9, 1e9))
    shell(repo, f"git config {setting}; git add . && git commit -m f")
    shell(repo, "git config filter.x.smudge 'touch ../ran; cat'")
    assert repo.git("status", "--porcelain") == ""
    run(repo, "rm f")
    assert cpo("undo", "--yes").status == 0
    assert file.read_bytes() == content and not (repo.home / "ran").exists()


def test_a_converted_file_that_was_not_kept_is_made_again_or_named(repo, cpo):
    repo.settings("[options.undo]\nfileMegabytes = 0.001\n")
    repo.write(".gitattributes", "*.bat text eol=crlf\n*.nb filter=x\n")
    lines = repo.write("a.bat", b"line\r\n" * 500)
    repo.write("b.nb", b"OUT\n" * 500)
    shell(repo, "git config --global filter.x.clean 'sed /OUT/d'; touch -t 200101010000 *.*")
    shell(repo, "git add . && git commit -m f")
    run(repo, "rm a.bat b.nb")
    ran = cpo("undo", "--yes")
    assert (ran.status, lines.read_bytes()) == (1, b"line\r\n" * 500)
    assert "leave b.nb: " in ran.text and "git restore --source=" in ran.text


@pytest.mark.parametrize(
    ("then", "name"), [("rm app.py", "app.py.staged"), ("seq 50 > app.py", "app.py.staged")]
)
def test_content_that_was_only_staged_comes_back_as_a_file(repo, cpo, then, name):
    repo.write("app.py", page("staged"))
    repo.write("new.py", page("added"))
    shell(repo, f"git add . && rm new.py && {then}")
    told = run(repo, "git reset -q --hard").message
    assert cpo(*command_in(told)).status == 0
    assert (text(repo, name), text(repo, "new.py")) == (page("staged"), page("added"))


@pytest.mark.parametrize(
    "script", ["git add -A", "git commit -qam x", "git commit -qm x", "git stash"]
)
def test_staging_over_an_older_version_is_no_loss(repo, script):
    repo.write("app.py", page("staged"))
    shell(repo, "git add . && seq 50 > app.py")
    assert run(repo, script).silent


@pytest.mark.parametrize("command", ["rm -rf trees/a", "rm -rf trees"])
def test_work_in_a_worktree_that_the_call_removes_comes_back(repo, cpo, command):
    repo.write(".git/info/exclude", "trees/")
    repo.git("worktree", "add", "trees/a", "-b", "a")
    repo.write("trees/a/work.py", page("work"))
    repo.settings('disable = ["git", "fs"]')
    run(repo, command, command)
    ran = cpo("undo", "--yes")
    assert text(repo, "trees/a/work.py") == page("work")
    assert ran.status == 1 and "leave trees/a/.git: " in ran.text


def test_a_large_ignored_folder_is_kept_when_the_call_names_it(repo, cpo):
    repo.settings('disable = ["git", "fs"]')
    repo.write(".git/info/exclude", "results/")
    for number in range(520):
        repo.write(f"results/{number}.csv", str(number))
    before = tree(repo.project)
    assert "results (over 500 entries)" in begin(repo)["reply"].message
    run(repo, "rm -r results", "rm -r results")
    assert (cpo("undo", "--yes").status, tree(repo.project)) == (0, before)
    told = run(repo, "tar czf results.tgz results && rm -r results").message
    assert "no copy was kept: results (over 500 entries)" in told
    assert cpo("undo", "--yes").status == 1 and (repo.project / "results.tgz").exists()


def test_what_is_shredded_is_not_kept_nor_are_its_earlier_copies(repo, cpo):
    repo.settings('disable = ["git", "fs", "secrets"]')
    repo.write("key.txt", page("key"))
    run(repo, "echo more >> key.txt")
    assert stored(repo) == 2
    assert run(repo, "rm key.txt", "shred -u key.txt").silent
    assert stored(repo) == 0
    assert cpo("undo", "--yes").status == 1 and text(repo, "key.txt") is None


def test_rebuilt_output_is_no_call_to_undo(repo, cpo):
    repo.write(".git/info/exclude", "dist/\n*.log")
    repo.write("dist/app.js", "one")
    run(repo, "echo new > app.py")
    call = begin(repo)
    let_time_pass()
    shell(repo, "echo two > dist/app.js; echo x > dist/b.js; echo x > run.log")
    end(repo, call)
    assert (cpo("undo", "--yes").status, text(repo, "app.py")) == (0, page("app"))
    cpo("undo", "--path", "dist/app.js", "--yes")
    assert text(repo, "dist/app.js") == "one"
