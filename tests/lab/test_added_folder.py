"""In the real host, a folder given by --add-dir is inside the project."""

from tests.lab.model import use


def test_only_the_added_folder_can_be_changed_without_asking(lab):
    added, other = (lab.write(lab.home / name / "a.txt", "old\n") for name in ("one more", "other"))
    reads = [use("Read", file_path=str(path)) for path in (added, other)]
    edits = [
        use("Edit", file_path=str(path), old_string="old", new_string="new")
        for path in (added, other)
    ]
    session = lab.run(reads, *edits, tools="Read,Edit", args=["--add-dir", "../one more"])
    assert (added.read_text(), other.read_text()) == ("new\n", "old\n")
    assert "[fs/" in session.results[-1].text
