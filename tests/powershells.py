"""The PowerShells that are installed: 7 is `pwsh`, and 5.1, on Windows only, is `powershell`."""

import os
import shutil
import subprocess

import pytest

from tests.platforms import IS_WINE
from tests.sandbox import Reply

# Wine has a powershell.exe that does nothing.
_NAMES = ["pwsh"] if IS_WINE else ["pwsh", "powershell"]
POWERSHELLS = [
    pytest.param(name, marks=pytest.mark.skipif(not shutil.which(name), reason=f"needs {name}"))
    for name in _NAMES
]


def run_powershell(name, command, stdin=b"", **variables):
    """Starts it as Claude Code does."""
    options = ("-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command")
    done = subprocess.run(
        [shutil.which(name), *options, command],
        input=stdin,
        env=os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1"} | variables,
        capture_output=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        timeout=900,
    )
    return Reply(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))
