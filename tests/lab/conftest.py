import os
import shutil
from pathlib import Path

import pytest

from tests.lab import supplies
from tests.lab.lab import Lab
from tests.sandbox import Sandbox


@pytest.fixture(scope="session")
def claude():
    return supplies.claude_code()


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    return supplies.copy_plugin(tmp_path_factory.mktemp("plugin").resolve() / "the plugin")


@pytest.fixture(scope="session")
def runtime(plugin, tmp_path_factory):
    """Installed once, by the plugin's own installer."""
    return supplies.install_runtime(plugin, tmp_path_factory.mktemp("data").resolve()).parent


@pytest.fixture
def fresh_lab(tmp_path, claude, plugin):
    """A home that has never seen the plugin."""
    lab = Lab(Path(os.path.realpath(tmp_path)), claude, plugin)
    yield lab
    shutil.rmtree(lab.data / "run", ignore_errors=True)  # which sends any worker home


@pytest.fixture
def lab(fresh_lab, runtime):
    fresh_lab.borrow(runtime)
    return fresh_lab


@pytest.fixture
def box(tmp_path):
    """A home and a project for another agent."""
    box = Sandbox(tmp_path.resolve())
    yield box
    for run in list(box.home.glob(".*/**/run/*-[0-9]*")):
        shutil.rmtree(run, ignore_errors=True)  # which sends any worker home
