import sys

import pytest

from tests.sandbox import wait_until
from tests.shells import SHELLS, as_sh


@pytest.fixture(params=SHELLS)
def shell(request, box):
    """The command that starts each shell as sh."""
    link = as_sh(request.param, box.folder)
    if link is None:
        pytest.skip("not installed")
    return (str(link),)


class Spy:
    """Launch with this Python, and `starts` counts the times that the launcher started it."""

    def __init__(self, box):
        self.box = box
        script = f'#!/bin/sh\necho >> "$0.log"\nexec "{sys.executable}" "$@"'
        self.python = box.write(box.home / "spy", script)
        self.python.chmod(0o755)

    def starts(self):
        log = self.box.home / "spy.log"
        return len(log.read_text()) if log.exists() else 0

    def warm_launch(self, hook, **options):
        """A worker's answer. On a busy machine it may hand a call back, so try again."""
        for _ in range(10):
            wait_until(self.box.workers)
            before = self.starts()
            reply = self.box.launch(hook, python=self.python, **options)
            if self.starts() == before:
                return reply
        raise AssertionError("no worker ever answered")


@pytest.fixture
def spy(bare):
    return Spy(bare)
