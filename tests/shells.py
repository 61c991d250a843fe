"""The shells that /bin/sh may be. CPO_TEST_SHELL names one more by its path, such as bash 3.2."""

import os
import shutil
import subprocess

import pytest

# Read at import, since the `box` fixture empties the environment.
EXTRA_SHELL = os.environ.get("CPO_TEST_SHELL")
SHELLS = ["dash", "bash", "busybox", *([EXTRA_SHELL] if EXTRA_SHELL else [])]

_BASH = shutil.which("bash")
needs_bash_4 = pytest.mark.skipif(
    not _BASH or b"version 3." in subprocess.run([_BASH, "--version"], capture_output=True).stdout,
    reason="compares with bash 4 or newer, and macOS ships 3.2",
)


def as_sh(shell, folder):
    """A link to the shell under the name `sh`, which changes how bash and BusyBox behave.

    None if it is not installed.
    """
    program = shutil.which(shell)
    assert program or shell != EXTRA_SHELL, f"CPO_TEST_SHELL names no program: {shell}"
    if program is None:
        return None
    link = folder / "shell/sh"
    link.parent.mkdir()
    link.symlink_to(os.path.abspath(program))
    return link
