"""In the real Claude Code, a script destroys a file and `cpo undo` brings it back."""

from tests.lab.model import bash

TIDY = "import glob, os\nfor name in glob.glob('*.txt'):\n    getattr(os, 'remove')(name)\n"


def test_the_model_is_told_and_the_user_restores(lab):
    lab.repository({"tidy.py": TIDY})
    notes = lab.write("notes.txt", "The only copy\n")
    session = lab.run(bash("ls"), bash("python3 tidy.py"))
    assert not notes.exists()
    assert session.model_saw("destroyed uncommitted work in notes.txt")
    assert session.notices.count("cpo undo") == 1
    assert "restore  notes.txt" in lab.cpo("undo", "--yes")
    assert notes.read_text() == "The only copy\n"


def test_the_slash_command_lists_the_loss_and_the_model_restores(lab):
    lab.repository({"tidy.py": TIDY})
    notes = lab.write("notes.txt", "The only copy\n")
    lab.run(bash("python3 tidy.py"))
    session = lab.resume(bash("cpo undo --yes"), prompt="/cpo:undo")
    assert session.model_saw("lost: notes.txt")
    assert notes.read_text() == "The only copy\n"
    assert "destroyed" not in session.notices


def test_a_loss_is_still_told_after_clear(lab):
    lab.repository({"tidy.py": TIDY})
    lab.write("notes.txt", "The only copy\n")
    session = lab.run(bash("ls"), bash("python3 tidy.py"), prompt=["/clear", "Go"])
    assert session.model_saw("destroyed uncommitted work in notes.txt")
