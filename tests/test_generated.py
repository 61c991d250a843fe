import subprocess
import sys

from tests.sandbox import ROOT


def test_generated_files_follow_their_declarations():
    argv = [sys.executable, ROOT / "scripts/generate.py", "--check"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
