import contextlib
import os
import re
import stat
import threading

import pytest

from cpo_plugin.system import files
from cpo_plugin.system.confinement import confined_to
from tests.platforms import needs_modes


def test_only_a_regular_file_is_read(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for name in ("fifo", "absent", ".", "a\0b"):
        assert files.read_bytes(f"{tmp_path}/{name}") is None


def test_a_file_past_the_limit_is_refused(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"1234")
    assert files.read_bytes(str(path), limit=4) == b"1234"
    with pytest.raises(files.TooLarge):
        files.read_bytes(str(path), limit=3)


def test_text_loses_its_byte_order_mark_and_survives_bad_bytes(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"\xef\xbb\xbfcaf\xc3\xa9 \xff")
    assert files.read_text(str(path)) == "café \ufffd"


def test_confined_reading_follows_no_link_out_of_the_folder(tmp_path):
    folder = tmp_path.resolve() / "folder"
    folder.mkdir()
    (folder / "own").write_text("own")
    (tmp_path / "outside").write_text("outside")
    (folder / "link").symlink_to("../outside")
    with confined_to(str(folder)):
        assert files.read_text(str(folder / "own")) == "own"
        assert files.read_text(str(folder / "link")) is None
    assert files.read_text(str(folder / "link")) == "outside"


@needs_modes
def test_each_folder_made_on_the_way_is_private(tmp_path):
    files.make_private_folder(str(tmp_path / "a/b"))
    for name in ("a", "a/b"):
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o700


def test_a_write_that_fails_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match="folder"):
        files.write_atomically(str(tmp_path / "folder"), b"new")
    assert os.listdir(tmp_path) == ["folder"]


def test_lines_are_never_appended_to_half_a_line(tmp_path):
    path = tmp_path / "log"
    path.write_text("hal")
    files.append_lines(str(path), b"one\n")
    files.append_lines(str(path), b"two\n")
    assert path.read_text() == "hal\none\ntwo\n"


@pytest.mark.parametrize("seconds", [0, 0.02])
@pytest.mark.parametrize("shared", [False, True])
def test_waiting_for_a_lock_ends_with_an_error_that_names_it(tmp_path, shared, seconds):
    path = str(tmp_path / "lock")
    with (
        files.locked(path),
        pytest.raises(files.LockTimeout, match=re.escape(path)),
        files.locked(path, shared, seconds),
    ):
        pass
    with files.locked(path, shared, seconds=0):
        pass


def test_a_lock_is_taken_as_soon_as_its_holder_lets_go(tmp_path):
    path = str(tmp_path / "lock")
    holder = contextlib.ExitStack()
    holder.enter_context(files.locked(path))
    threading.Timer(0.02, holder.close).start()
    with files.locked(path, shared=True, seconds=60), files.locked(path, shared=True, seconds=0):
        pass


def test_a_file_that_grows_as_it_is_opened_is_read_to_the_limit(tmp_path, monkeypatch):
    path = tmp_path / "file"
    path.write_bytes(b"12")

    def grow(_):
        path.write_bytes(b"123456789")

    monkeypatch.setattr(files, "is_out_of_bounds", grow)
    assert files.read_bytes(str(path), limit=8) == b"12345678"
