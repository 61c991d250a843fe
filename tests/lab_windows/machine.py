"""The lab's Windows: Wine in a Debian of its own, which setup.sh makes.

`python -m tests.lab_windows.machine ARGUMENTS` runs pytest on this checkout under Windows Python.
"""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.lab import supplies
from tests.sandbox import ROOT

WINE = Path(__file__).with_name("wine")
WINE_ROOT = supplies.CACHE.resolve() / "windows"
DRIVE = WINE_ROOT / "wine/drive_c"

PATH_WITHOUT_PYTHON = r"C:\Git\mingw64\bin;C:\pwsh;C:\WindowsApps"
POWERSHELL = r"C:\pwsh\pwsh.exe"
BASH = r"C:\Git\usr\bin\bash.exe"
VARIABLES = {
    "WINE_ROOT": str(WINE_ROOT),
    "WINEPATH": rf"C:\py;C:\py\Library\bin;{PATH_WITHOUT_PYTHON}",
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": r"C:\wheels",
}


def set_up():
    subprocess.run([WINE.with_name("setup.sh"), WINE_ROOT, supplies.CLAUDE_VERSION], check=True)


@contextlib.contextmanager
def running():
    """Keeps Wine up. Otherwise each program would start its services, which hold its pipes open."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([WINE, "cmd"], env=VARIABLES, **streams) as prompt:
        prompt.stdout.read(1)
        yield
        prompt.stdin.write(b"exit\n")


def on_windows(path):
    """What Windows calls a file on its drive."""
    return "C:\\" + str(path.relative_to(DRIVE)).replace("/", "\\")


def run_pytest(*arguments):
    """Gives pytest's status. Wine sees nothing outside its root, so the checkout is copied."""
    checkout = DRIVE / "checkouts" / ROOT.name
    for stale in checkout.rglob("*"):
        is_kept = "__pycache__" in stale.parts or (ROOT / stale.relative_to(checkout)).exists()
        if stale.is_file() and not is_kept:
            stale.unlink()
    supplies.copy_plugin(checkout)
    scratch = DRIVE / "scratch" / ROOT.name
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    pytest = [r"C:\venv\Scripts\python.exe", "-X", "utf8", "-m", "pytest"]
    command = [WINE, *pytest, f"--basetemp={on_windows(scratch)}", *arguments]
    variables = VARIABLES | {"PATH": os.environ["PATH"]}
    return subprocess.run(command, cwd=checkout, env=variables, stdin=subprocess.DEVNULL).returncode


if __name__ == "__main__":
    with running():
        sys.exit(run_pytest(*sys.argv[1:]))
