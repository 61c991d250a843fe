import os
import shutil
import subprocess
import sys

import pytest

from cpo_plugin.system import open_files
from tests.platforms import IS_WINDOWS

pytestmark = pytest.mark.skipif(IS_WINDOWS, reason="test_windows.py has its form of this")

HOLDER = """import fcntl, sys
files = [open("written", "a"), open("read"), open("locked")]
fcntl.lockf(files[2], fcntl.LOCK_SH, 1, 2**30)
print(flush=True)
sys.stdin.read()"""


@pytest.fixture
def held(tmp_path):
    """Files by name, while another process holds some of them."""
    paths = {name: tmp_path.resolve() / name for name in ("written", "read", "locked", "closed")}
    for path in paths.values():
        path.touch()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], cwd=tmp_path, **pipes) as holder:
        holder.stdout.readline()
        yield {name: str(path) for name, path in paths.items()}


def test_a_file_that_is_locked_or_open_for_writing_is_held(held):
    assert open_files.held_open(set(held.values())) == {held["written"], held["locked"]}


@pytest.mark.skipif(not shutil.which("lsof"), reason="needs lsof")
def test_lsof_gives_the_same_writers(held):
    argv = ["lsof", "-w", "-F", "aDi", "--", *held.values()]
    output = subprocess.run(argv, capture_output=True, text=True).stdout
    assert open_files.written_inodes(output) == {os.stat(held["written"]).st_ino}
