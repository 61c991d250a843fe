"""Paths compare as their file system does: on a mount that ignores case, and beside it."""

import unicodedata

import pytest

from cpo_plugin.paths.spelling import ignores_case, real_path
from tests.caseless import caseless_folder

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


@pytest.fixture(scope="module")
def mount(tmp_path_factory):
    with caseless_folder(tmp_path_factory.mktemp("mount").resolve()) as folder:
        yield folder


@pytest.fixture
def mac(box, mount, monkeypatch):
    """A sandbox whose project ignores case."""
    box.project = mount / box.session
    box.project.mkdir()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    return box


@pytest.fixture
def exact(box):
    if (box.folder / "HOME").exists():
        pytest.skip("the temp folder ignores case")
    return box


def test_names_come_as_the_disk_spells_them(mac):
    mac.write("Src/App.py")
    project = mac.project.as_posix()
    assert real_path(f"{project}/sRC/app.PY") == f"{project}/Src/App.py"
    assert real_path(f"{project}/src/New/File") == f"{project}/Src/New/File"


def test_accents_come_as_the_disk_spells_them(mac):
    stored = mac.write(DECOMPOSED)
    if not (mac.project / COMPOSED).exists():
        pytest.skip("this mount tells Unicode forms apart, as an older rclone does")
    assert real_path(f"{mac.project}/{COMPOSED.upper()}") == str(stored)


def test_a_folder_that_is_empty_or_yet_to_come_ignores_case_as_its_mount_does(mac):
    assert ignores_case(str(mac.project))
    assert ignores_case(f"{mac.project}/not/yet")


def test_twins_in_two_cases_stay_apart_where_case_matters(exact):
    names = [str(exact.write(name)) for name in ("abc", "ABC", COMPOSED, DECOMPOSED)]
    assert not ignores_case(str(exact.project))
    assert [real_path(name) for name in names] == names


RULES = [
    ('paths = ["Migrations/"]', "migrations/1.sql"),
    ('paths = ["/db/*.sql"]', "DB/a.SQL"),
    (f'paths = ["{COMPOSED}/**"]', f"{DECOMPOSED}/menu"),
    (f'paths = ["{DECOMPOSED}/**"]', f"{COMPOSED.upper()}/menu"),
    ('when.path.name = "Makefile"', "makefile"),
    ('when.path.stem = ["a", "lock"]', "LOCK.json"),
    ("when.data.path.matches = '\\.pem$'", "key.PEM"),
    ('when.data.path.contains = "/gen/"', "Gen/a"),
    ('when.data.path.glob = "gen/*"', "Gen/a"),
    ('when.path.zone = "git"', "sub/.GIT/config"),
]


def verdict(box, rule, name):
    box.without_defaults().policy('on = "file.write"', rule, 'then.deny = "no"')
    return box.tool("Write", file_path=str(box.project / name), content="x").verdict


@pytest.mark.parametrize(("rule", "name"), RULES)
def test_a_rule_meets_a_new_file_in_any_spelling(mac, rule, name):
    assert verdict(mac, rule, name) == "deny"
    assert verdict(mac, rule, "other.txt") == "pass"


@pytest.mark.parametrize(("rule", "name"), RULES[:2] + RULES[3:])
def test_another_case_is_another_file_where_case_matters(exact, rule, name):
    assert verdict(exact, rule, name) == "pass"


def test_exclude_ignores_case_too(mac):
    assert verdict(mac, 'exclude = ["docs/"]', "Docs/a.md") == "pass"


def test_the_default_guards_hold_in_any_case(mac):
    mac.repository({"src/app.py": "a\n", ".gitignore": ".env\n"})
    mac.write("src/app.py", "precious\n")
    mac.write(".env", "KEY=1\n")
    commands = ["cat .ENV", "rm -rf .GIT", "rm -rf Src", "echo x > .Claude/settings.json"]
    assert [command for command in commands if mac.bash(command).verdict == "pass"] == []
    assert mac.bash("cat SRC/App.py").verdict == "pass"
