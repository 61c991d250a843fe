"""Builds CPO's Python environment from pinned, hashed wheels. Standard library only.

Prints the cause of a failure. Status 4 means that another Python might succeed.
"""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
OTHER_RUNTIMES_KEPT_SECONDS = 7 * 24 * 3600
STEP_SECONDS = 240
UNFIT_PYTHON = 4
# These would send the packages somewhere else, or bring the project's code in.
_MISLEADING = re.compile(
    r"PYTHON.*|VIRTUAL_ENV|PIP_(USER|TARGET|PREFIX|ROOT|PYTHON)|UV_(SYSTEM_)?PYTHON"
)


class Installer:
    def __init__(self, runtime: Path, lock: int) -> None:
        self.runtime, self.lock = runtime, lock
        self.log = runtime.parent.parent / "install.log"
        self.python = str(runtime / "bin" / "python")

    def run(self, *argv: str | Path) -> bool:
        env = {name: value for name, value in os.environ.items() if not _MISLEADING.fullmatch(name)}
        with self.log.open("ab") as log:
            try:
                # Sharing the lock, a child that outlives a killed hook still keeps others out.
                done = subprocess.run(
                    argv,
                    env=env,
                    stdout=log,
                    stderr=log,
                    pass_fds=[self.lock],
                    timeout=STEP_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                log.write(f"{error}\n".encode())
                return False
        return done.returncode == 0

    def works(self) -> bool:
        imports = self.run(self.python, "-I", "-c", "import msgspec, pathspec, click")
        return imports and os.access(self.runtime / "bin" / "shfmt", os.X_OK)

    def build(self) -> int:
        base = os.path.realpath(sys.executable)
        pins = ("--require-hashes", "--no-deps", "--only-binary", ":all:", "-r", REQUIREMENTS)
        self.log.write_bytes(b"")
        shutil.rmtree(self.runtime, ignore_errors=True)
        if uv := shutil.which("uv"):
            made = self.run(
                uv, "venv", "--no-project", "--no-cache", "--python", base, self.runtime
            )
            options: tuple[str, ...] = ("--no-cache", "--compile-bytecode", "--python", self.python)
            if made and self.run(uv, "pip", "install", *options, *pins) and self.works():
                return 0
            shutil.rmtree(self.runtime, ignore_errors=True)  # pip may know a mirror that uv doesn't
        if not self.run(base, "-I", "-m", "venv", self.runtime):
            print(
                f"{base} can't make a virtual environment. Install uv or python3-venv (see"
                f" {self.log})"
            )
            return UNFIT_PYTHON
        options = (
            "--no-input",
            "--no-user",
            "--disable-pip-version-check",
            "--retries=1",
            "--timeout=15",
        )
        if self.run(self.python, "-I", "-m", "pip", "install", *options, *pins) and self.works():
            return 0
        print(
            f"its packages could not be installed. Check the network and the disk (see {self.log})"
        )
        return 1


def install(runtime: Path) -> int:
    runtime.parent.mkdir(parents=True, exist_ok=True)
    ready, failed = runtime / "ready", runtime.parent.parent / "install.failed"
    asked = time.time()
    with (runtime.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        installer = Installer(runtime, lock.fileno())
        if ready.exists() and (ready.stat().st_mtime >= asked or installer.works()):
            return 0
        if failed.exists() and failed.stat().st_mtime >= asked:
            print(failed.read_text(errors="replace").strip())  # the hook ahead of us just tried
            return 1
        ready.unlink(missing_ok=True)
        if status := installer.build():
            return status
        ready.touch()
        failed.unlink(missing_ok=True)
        for other in runtime.parent.iterdir():
            if other.is_dir() and asked - other.stat().st_mtime > OTHER_RUNTIMES_KEPT_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(install(Path(sys.argv[1])))
    except OSError as error:
        sys.exit(f"its runtime can't be written: {error}")
