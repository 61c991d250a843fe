"""CPO as a Python package, registered by `cpo install`, far from any checkout."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.lab import main_job
from tests.lab.model import use
from tests.sandbox import wait_until


def wheel(lab, source):
    subprocess.run(["uv", "build", "--wheel", "--out-dir", lab.folder / "dist", source], check=True)
    shutil.rmtree(source)
    return next((lab.folder / "dist").glob("*.whl"))


def git_url(lab, source):
    for args in (("init",), ("add", "."), ("commit", "-m", "Release")):
        lab.git(*args, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_a_pip_install_does_the_main_job_with_the_shipped_bundles(fresh_lab, package):
    lab, environment = fresh_lab, fresh_lab.folder / "an environment"
    source = shutil.copytree(lab.plugin, lab.folder / "source")
    lab.command(sys.executable, "-m", "venv", environment)
    lab.command(environment / "bin/python", "-m", "pip", "install", package(lab, source))
    shutil.rmtree(source, ignore_errors=True)
    lab.plugin = None
    lab.command(environment / "bin/cpo", "install")
    main_job.check(lab, main_job.run(lab))
    lab.write(".env", "API_KEY=must-stay-unseen\n")
    session = lab.run(use("Read", file_path=str(lab.project / ".env")))
    assert "[secrets/" in session.results[0].text and not session.model_saw("must-stay-unseen")
    wait_until(lambda: not lab.processes())


def test_the_wheel_holds_every_file_of_the_package_the_hooks_and_the_bundles(fresh_lab):
    source = shutil.copytree(fresh_lab.plugin, fresh_lab.folder / "source")
    places = {"cpo_plugin": "", "hooks": "cpo_plugin/_plugin/", "policies": "cpo_plugin/_plugin/"}
    expected = {
        f"{prefix}{path.relative_to(source)}"
        for folder, prefix in places.items()
        for path in (source / folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    with zipfile.ZipFile(wheel(fresh_lab, source)) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
