"""Fixtures for running the `cpo` command."""

import json
import os
import shutil
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from cpo_plugin.cli.main import cpo as group


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def text(self):
        return " ".join((self.out + self.err).split())

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cpo(box, monkeypatch):
    """Runs the command line in the sandbox. An unforeseen exception fails the test."""
    monkeypatch.setenv("CPO_DEBUG", "1")

    def run(*args, stdin=None, color=False):
        result = CliRunner().invoke(
            group, list(map(str, args)), input=stdin, color=color, catch_exceptions=False
        )
        return Ran(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def claude(box, monkeypatch):
    """Puts a `claude` of the given release first on the PATH."""

    def install(release):
        script = box.write(
            box.folder / "bin/claude", f"#!/bin/sh\necho '{release} (Claude Code)'\n"
        )
        script.chmod(0o755)
        assert shutil.which("claude") == str(script)

    monkeypatch.setenv("PATH", f"{box.folder}/bin:{os.environ['PATH']}")
    install("2.1.358")
    return install
