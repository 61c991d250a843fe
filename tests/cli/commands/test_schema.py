import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sandbox import ROOT
from tests.test_docs import BLOCKS, is_settings

TAPLO = Path(sys.executable).with_name("taplo")
SOUND = '[[policy]]\nid = "a"\non = "shell.exec"\nthen.deny = "No."\n'


def taplo(kind, *files):
    schema = (ROOT / f"schema/{kind}.json").as_uri()
    argv = [TAPLO, "check", "--no-auto-config", "--colors=never", f"--schema={schema}", *files]
    return subprocess.run(argv, capture_output=True, text=True)


def test_the_command_prints_the_committed_schemas(cpo):
    for kind in ("bundle", "settings"):
        assert cpo("schema", kind).json == json.loads((ROOT / f"schema/{kind}.json").read_text())


def test_taplo_accepts_every_shipped_bundle_and_every_block_in_the_docs(tmp_path):
    files = {"bundle": sorted((ROOT / "policies").glob("*.toml")), "settings": []}
    for number, text in enumerate(BLOCKS.values()):
        (file := tmp_path / f"{number}.toml").write_text(text)
        files["settings" if is_settings(text) else "bundle"].append(file)
    for kind, paths in files.items():
        done = taplo(kind, *paths)
        assert done.returncode == 0, done.stderr
        assert f"total={len(paths)} excluded=0" in done.stderr


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("bundle", SOUND.replace("shell.exec", "shell.exe")),
        ("bundle", SOUND.replace("deny", "denny")),
        ("bundle", SOUND.replace('"No."', "3")),
        ("bundle", SOUND + 'path = "x"'),
        ("bundle", SOUND + 'when.git.brnach = "x"'),
        ("bundle", SOUND + 'let.x.rnu = ["x"]'),
        ("bundle", SOUND + 'examples = [{ shell = "x", expect = "refuse" }]'),
        ("settings", 'enabled = ["git"]'),
        ("settings", '[programs.x]\nwraps = "all"'),
    ],
)
def test_taplo_catches_a_slip(tmp_path, kind, text):
    (file := tmp_path / "x.toml").write_text(text)
    done = taplo(kind, file)
    assert done.returncode == 1
    assert f"{file}:" in done.stderr
