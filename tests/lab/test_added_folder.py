"""In the real host, a folder given by --add-dir is inside the project."""


def test_only_the_added_folder_can_be_changed_without_asking(lab):
    added, other = (lab.write(lab.home / name / "a.txt", "old\n") for name in ("one more", "other"))
    steps = [{"tool": "Bash", "input": {"command": f"echo new > '{f}'"}} for f in (added, other)]
    lab.run(*steps, args=["--add-dir", "../one more"])
    assert (added.read_text(), other.read_text()) == ("new\n", "old\n")
