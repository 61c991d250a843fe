"""Skips, on Windows, the tests that need what only Unix has."""

import os
import subprocess

import pytest

from cpo_plugin.system.windows import children

IS_WINDOWS = os.name == "nt"
IS_WINE = "WINEHOMEDIR" in os.environ
UNIX_PROGRAMS = {
    *("/bin/sh", "sh", "bash", "cat", "cp", "echo", "env", "false", "grep", "head", "ls"),
    *("mount", "printf", "ps", "pwd", "seq", "sleep", "test", "touch", "true", "wc", "yes"),
}

needs_sh = pytest.mark.skipif(IS_WINDOWS, reason="needs sh or Unix's utilities")
needs_modes = pytest.mark.skipif(IS_WINDOWS, reason="needs Unix's modes and owners")


@pytest.fixture(autouse=IS_WINDOWS)
def skip_for_unix(monkeypatch, tmp_path):
    """Skips a test at the moment when it, or a policy of its own, asks for such a thing.

    `tmp_path` is made first, since pytest tries to make a link to it.
    """

    def checking(start, position):
        def checked(*arguments, **options):
            program = arguments[position][0]
            if program in UNIX_PROGRAMS:
                pytest.skip(f"needs Unix's {program}")
            return start(*arguments, **options)

        return checked

    def skipping(reason):
        return lambda *arguments, **options: pytest.skip(f"needs {reason}")

    monkeypatch.setattr(subprocess.Popen, "__init__", checking(subprocess.Popen.__init__, 1))
    monkeypatch.setattr(children, "command", checking(children.command, 0))
    monkeypatch.setattr(os, "symlink", skipping("symbolic links"))
    monkeypatch.setattr(os, "mkfifo", skipping("a FIFO"), raising=False)
    monkeypatch.setattr(os, "fork", skipping("fork"), raising=False)
