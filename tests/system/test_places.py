import subprocess
from pathlib import Path

import pytest

from cpo_plugin.system import places
from cpo_plugin.system.environment import Environment


@pytest.fixture
def home(tmp_path):
    return tmp_path.resolve()


def make(home, *folders):
    for folder in folders:
        (home / folder).mkdir(parents=True)
    return Environment({"HOME": str(home)})


def test_the_stores_follow_the_given_environment():
    plain = Environment({"HOME": "/home/dev"})
    moved = Environment({"CLAUDE_CONFIG_DIR": "/config", "CLAUDE_PLUGIN_DATA": "/data"})
    assert places.data("cache", environment=plain) == "/home/dev/.claude/cpo/cache"
    assert places.store("key", environment=moved) == "/config/cpo/key"
    assert places.data("cache", environment=moved) == "/data/cache"


def test_no_variable_hides_an_administrators_policies(home, monkeypatch):
    monkeypatch.setattr(places, "SYSTEM_MANAGED_DIR", str(home))
    environment = Environment({"CLAUDE_CODE_MANAGED_SETTINGS_PATH": "/elsewhere"})
    assert places.managed_dir(environment) == "/elsewhere"
    make(home, "policies")
    assert places.managed_dir(environment) == str(home)


def test_the_project_is_the_nearest_folder_with_policies_or_a_repository(home):
    environment = make(home, "repo/.git", "repo/docs", "repo/app/.claude/policies", "repo/app/src")
    repo, app = (home / "repo").as_posix(), (home / "repo/app").as_posix()
    assert places.find_project(f"{repo}/docs", environment) == repo
    assert places.find_project(f"{app}/src", environment) == app
    assert places.project_folders(app, environment) == [app, repo]


def test_the_home_folder_is_not_the_project_of_what_lies_below_it(home):
    environment = make(home, ".git", ".claude/policies", "notes")
    notes = (home / "notes").as_posix()
    assert places.find_project(notes, environment) == notes


def test_any_id_makes_a_plain_file_name():
    assert places.file_name("../a-1") == "_2e_2e_2fa-1"
    assert places.file_name("") == "_"
    assert len(places.file_name("/" * 1000)) == 200


@pytest.mark.parametrize("existing", [(), (".claude/cpo/undo",)])
def test_git_sees_nothing_of_the_stores(home, existing):
    make(home, *existing)
    environment = Environment({"HOME": str(home), "CLAUDE_PLUGIN_DATA": f"{home}/data"})
    subprocess.run(["git", "init", "-q", home], check=True)
    for place in (places.store, places.data):
        places.make_folder(place("notes", environment=environment), environment)
        Path(place("notes", "note", environment=environment)).write_text("private")
    (home / "dotfile").write_text("public")
    status = subprocess.check_output(["git", "status", "--porcelain"], cwd=home)
    assert status == b"?? dotfile\n"
