"""A real folder that ignores case and Unicode form."""

import contextlib
import os
import shutil
import subprocess
import time

import pytest


@contextlib.contextmanager
def caseless_folder(parent):
    """An ordinary folder where those ignore case, as on macOS. Elsewhere a mount by rclone."""
    backing, folder = parent / "backing", parent / "caseless"
    backing.mkdir()
    folder.mkdir()
    if (parent / "CASELESS").exists():
        yield folder
        return
    if not shutil.which("rclone"):
        pytest.skip("a folder that ignores case needs rclone and fuse3")
    options = ["--vfs-case-insensitive", "--vfs-cache-mode=writes", "--config", os.devnull]
    argv = ["rclone", "mount", *options, "--cache-dir", parent / "cache", backing, folder]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as rclone:
        try:
            deadline = time.monotonic() + 60
            while not folder.is_mount():
                if rclone.poll() is not None:
                    pytest.skip(f"this machine refuses the mount: {rclone.stderr.read()}")
                assert time.monotonic() < deadline, "rclone neither mounted nor gave up"
                time.sleep(0.05)
            yield folder
        finally:
            rclone.terminate()
