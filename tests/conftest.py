import os
import re
import shutil
from pathlib import Path

import pytest

from tests.command_line import claude, cpo  # noqa: F401 (fixtures)
from tests.platforms import skip_for_unix  # noqa: F401 (fixture)
from tests.sandbox import Sandbox

INSTALLER_VARIABLES = re.compile(
    r"(PIP|UV|SSL|PYENV|PYTEST)_.*|.*_(PROXY|CA_BUNDLE)", re.IGNORECASE
)
WINDOWS_VARIABLES = re.compile(r"SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|PROGRAM.*|TE?MP")


@pytest.fixture
def box(tmp_path, monkeypatch):
    sandbox = Sandbox(Path(os.path.realpath(tmp_path)))
    for name in list(os.environ):
        is_needed = os.name == "nt" and WINDOWS_VARIABLES.fullmatch(name)
        if not (is_needed or INSTALLER_VARIABLES.fullmatch(name)):
            monkeypatch.delenv(name)
    for name, value in sandbox.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(sandbox.project)
    yield sandbox
    shutil.rmtree(sandbox.data / "run", ignore_errors=True)  # which sends any worker home


@pytest.fixture
def bare(box):
    """A sandbox with the default bundles off."""
    return box.without_defaults()
