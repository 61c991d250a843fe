import os

from tests.caseless import caseless_folder


def test_a_program_is_named_as_the_disk_spells_it(sh, tmp_path_factory, monkeypatch):
    with caseless_folder(tmp_path_factory.mktemp("mount").resolve()) as folder:
        (folder / "rm").touch()
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        assert sh.changes(f"RM a; {folder}/Rm b") == "delete a, delete b"


def test_another_case_is_another_program_where_no_such_file_is_found(sh, monkeypatch):
    monkeypatch.setenv("PATH", sh.project)
    assert sh.last("RM a").program == "RM"
