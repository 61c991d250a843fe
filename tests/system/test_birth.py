import os
import subprocess
import sys

import pytest

from cpo_plugin.system.birth import born_at
from tests.platforms import IS_WINE


@pytest.mark.skipif(IS_WINE, reason="Wine gives the time of the last change as the birth")
def test_a_later_change_does_not_move_a_files_birth(tmp_path):
    path = tmp_path / "café.db"
    path.touch()
    made = path.stat().st_mtime
    if sys.platform == "linux" and subprocess.check_output(["stat", "-c%W", path]) == b"0\n":
        pytest.skip("this file system records no births")
    os.utime(path, (made + 1000, made + 1000))
    assert born_at(str(path)) == pytest.approx(made, abs=100)


def test_a_copy_that_kept_its_old_time_counts_as_old(tmp_path):
    path = tmp_path / "copy.db"
    path.touch()
    os.utime(path, (1000, 1000))
    assert born_at(str(path)) == 1000
