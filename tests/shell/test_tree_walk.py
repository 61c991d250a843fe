import pytest

from cpo_plugin.agents.tools import grep_matches
from cpo_plugin.shell import tree_walk
from cpo_plugin.shell.model import Access


@pytest.fixture
def repo(sh):
    sh.box.repository({".gitignore": ".env\nout/\n", "src/a.py": "KEY = 1\n", ".ci": "KEY\n"})
    for name in (".env", "new.txt", "out/b.py", "node_modules/c.js"):
        sh.write(name, "KEY=2\n")
    return sh


def found(sh, access):
    paths = tree_walk.files_inside(access)
    return " ".join(sh.short(path) for path in paths if tree_walk.would_show(access, path))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("grep -r KEY", ".ci .env new.txt out/b.py src/a.py"),
        ("grep -r TODO .", ""),
        (r"grep -ri 'todo\|key = [[:digit:]]' .", "src/a.py"),
        ("grep -r KEY --include='*.py' --exclude-dir=out .", "src/a.py"),
        ("rg KEY", "new.txt src/a.py"),
        ("rg KEY out", "out/b.py"),
        ("rg -g '.env*' KEY", ".env"),
        ("rg -uu -g '!*.py' KEY", ".ci .env new.txt"),
        ("git grep KEY", ".ci src/a.py"),
    ],
)
def test_a_search_reaches_the_files_that_the_tool_would_show(repo, text, names):
    assert found(repo, repo.accesses(text)[0]) == names


@pytest.mark.parametrize(
    ("glob", "names"),
    [(None, ".ci new.txt src/a.py"), (".env,*.txt", ".env new.txt"), ("*.{py,js}", "src/a.py")],
)
def test_the_grep_tool_skips_ignored_files_unless_its_glob_names_them(repo, glob, names):
    action = grep_matches(repo.project, "key", {"glob": glob, "-i": True})
    facts = {"reach": action.reach, "search": action.search}
    assert found(repo, Access(path=action.path, via="Grep", recursive=True, **facts)) == names


@pytest.mark.parametrize("folder", ["plain", "café"])
def test_a_search_of_an_ignored_folder_shows_its_files_whatever_its_name(repo, folder):
    repo.write(f"out/{folder}/key", "KEY=3\n")
    assert found(repo, repo.accesses(f"rg KEY out/{folder}")[0]) == f"out/{folder}/key"


def test_what_grep_lists_is_what_the_next_command_reaches(repo):
    deletion = repo.accesses("grep -rl 'KEY = 1' . | xargs rm")[-1]
    assert (deletion.operation, found(repo, deletion)) == ("delete", "src/a.py")


def test_a_listing_is_bounded_and_nearest_first(sh, monkeypatch):
    monkeypatch.setattr(tree_walk, "MAX_FOLDERS", 2)
    for name in ("z", "a/y", "a/b/x"):
        sh.write(f"top/{name}")
    assert found(sh, sh.accesses("rm -r top")[0]) == "top/z top/a/y"


def test_a_large_file_is_searched_and_not_assumed_to_match(sh):
    sh.box.repository({"yarn.lock": "version 1\n" * 100_000, "a.py": "old_name\n"})
    edit = sh.accesses("git grep -l old_name | xargs sed -i s/old_name/new/")[-1]
    assert (edit.operation, found(sh, edit)) == ("edit", "a.py")
