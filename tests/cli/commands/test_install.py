import json
import os
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("claude")
THEIRS = {"hooks": [{"type": "command", "command": "echo mine"}]}
LAYOUTS = [
    "{}\n",
    '{"model":"opus","env":{"hooks":"}"}}',
    '\ufeff{\r\n\t"a": [1,  2.50],\r\n\t"b": "caf\\u00e9 ☕"\r\n}\r\n',
    json.dumps({"hooks": {"Stop": [THEIRS], "Odd": []}, "z": 1}, indent=4),
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_installing_twice_and_uninstalling_leaves_every_byte(cpo, box, text):
    file = box.write(box.layer("user") / "settings.json", text)
    assert cpo("install", "--json").json["changed"]
    assert not cpo("install", "--json").json["changed"]
    assert "launch.sh" in json.loads(file.read_bytes())["hooks"]["Stop"][-1]["hooks"][0]["command"]
    cpo("uninstall")
    assert file.read_bytes().decode().replace("{\n}", "{}") == text


def test_the_registered_line_refuses_a_call(cpo, box, monkeypatch):
    monkeypatch.setenv("CPO_WORKER", "0")
    box.policy('on = "shell.exec"', 'then.deny = "No."')
    cpo("install", "--local")
    hooks = json.loads((box.layer("project") / "settings.local.json").read_text())["hooks"]
    [handler] = hooks["PreToolUse"][0]["hooks"]
    payload = json.dumps(box.recorded("PreToolUse.Bash")).encode()
    said = subprocess.check_output(handler["command"], shell=True, input=payload)
    assert b'"deny"' in said
    assert handler["onFailure"] == "block"


def test_a_runtimes_python_is_not_written_down(cpo, box, monkeypatch):
    monkeypatch.setattr("sys.prefix", str(box.data / "runtime/abc"))
    cpo("install")
    assert 'launch.sh Stop"' in (box.layer("user") / "settings.json").read_text()


def test_an_old_host_gets_only_the_hooks_it_knows(cpo, claude):
    claude("2.0.80")
    hooks = cpo("install", "--json").json["hooks"]
    assert "PreToolUse" in hooks
    assert "PostToolBatch" not in hooks


@pytest.mark.parametrize(
    "text", ["{,}", "[]", '{"hooks": []}', '{"enabledPlugins": {"cpo@cpo": true}}']
)
def test_a_broken_file_or_an_enabled_plugin_stops_it(cpo, box, text):
    file = box.write(box.layer("user") / "settings.json", text)
    assert (cpo("install").status, file.read_text()) == (1, text)


def test_uninstalling_nothing_creates_nothing(cpo, box):
    assert cpo("uninstall", "--json").json == {"files": []}
    assert os.listdir(box.project) == []
