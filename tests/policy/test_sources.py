import os

import pytest

TOML = '[[policy]]\nid = "rule"\non = "shell.exec"\nthen.deny = """Non,\nmerci à vous."""\n'


@pytest.mark.parametrize(
    "saved", [TOML, "\ufeff" + TOML, TOML.replace("\n", "\r\n"), TOML.rstrip()]
)
def test_a_bundle_works_as_people_save_it(box, saved):
    box.write(".claude/policies/règles du jeu.toml", saved)
    assert box.bash("ls").reason == "Non,\nmerci à vous. [règles du jeu/rule]"


def test_settings_work_with_bom_and_crlf(box):
    box.bundle(TOML)
    box.write(box.home / ".claude/cpo.toml", '\ufeff# é\r\ndisable = ["team"]\r\n')
    assert box.bash("ls").silent


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding_is_named_as_the_fault(box, encoding):
    box.write(".claude/policies/team.toml", TOML.encode(encoding))
    assert "Save it as UTF-8" in box.bash("ls").reason


def test_a_linked_folder_is_followed(box):
    box.write(box.home / "shared/team.toml", TOML)
    (box.project / ".claude").mkdir()
    os.symlink(box.home / "shared", box.project / ".claude/policies")
    assert box.bash("ls").verdict == "deny"


def test_what_editors_leave_beside_a_bundle_is_passed_over(box):
    for name in (
        "team.toml~",
        "team.toml.bak",
        ".team.toml.swp",
        "#team.toml#",
        "._team.toml",
        "README.md",
    ):
        box.write(f".claude/policies/{name}", TOML)
    os.symlink("someone@somewhere", box.project / ".claude/policies/.#team.toml")
    assert box.bash("ls").silent


@pytest.mark.parametrize(
    "name", ["team.tml", "team.toml.txt", "team", "team.TOML", "more/team.toml"]
)
def test_a_bundle_that_is_not_loaded_draws_a_warning(box, name):
    box.write(f".claude/policies/{name}", TOML)
    assert "not loaded" in box.fire("SessionStart", source="startup").message


def test_a_bundle_that_is_no_file_is_a_fault_and_no_hang(box):
    os.mkfifo(box.bundle("").with_name("pipe.toml"))
    assert "pipe.toml:1: this is not a file" in box.bash("ls").reason


def test_a_damaged_cache_is_rebuilt(box):
    box.bundle(TOML)
    cold = {"CPO_WORKER": "0"}
    expected = box.launch_bash("ls", env=cold)
    [cache] = (box.data / "cache").iterdir()
    for damaged in (b"junk", cache.read_bytes().replace(b"deny", b"denx")):
        cache.write_bytes(damaged)
        assert box.launch_bash("ls", env=cold) == expected
