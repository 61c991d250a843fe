"""What the lab runs: programs from npm, and the plugin as a fresh clone would hold it."""

import fcntl
import os
import shutil
import subprocess
import sys

from tests.sandbox import ROOT

CLAUDE_VERSION = "2.1.358"
CACHE = ROOT / ".cache/lab"


def from_npm(package, version, program):
    """Installed on first use, then kept."""
    folder = CACHE / f"{program}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ready").exists():
            options = ("--prefix", folder, "--no-package-lock", "--no-audit", "--no-fund")
            subprocess.run(["npm", "install", *options, f"{package}@{version}"], check=True)
            (folder / "ready").touch()
    return folder / "node_modules/.bin" / program


def claude_code(version=CLAUDE_VERSION):
    return from_npm("@anthropic-ai/claude-code", version, "claude")


def copy_plugin(target):
    """The working tree, less what git ignores."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, cwd=ROOT, capture_output=True, check=True).stdout
    for name in map(os.fsdecode, names.split(b"\0")):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, target / name)
    return target


def install_runtime(plugin, data):
    """Runs the plugin's own installer for a data folder, and gives the runtime's folder."""
    pins = (plugin / "hooks/requirements.txt").read_text().split()[2]
    folder = data / "runtime" / pins
    subprocess.run([sys.executable, plugin / "hooks/install.py", folder], check=True)
    return folder
