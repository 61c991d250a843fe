"""Folders added to a session count as inside, unless only an untrusted file says so."""

import json

import pytest

from cpo_plugin.config import discovery
from cpo_plugin.config.trust.project import ProjectTrust
from cpo_plugin.system.environment import PROCESS


@pytest.fixture
def other(box):
    box.repository()
    return box.write(box.home / "other/notes.md", "old").parent


def edit(box, other, **extra):
    return box.tool("Write", file_path=str(other / "notes.md"), content="new", extra=extra).verdict


def name_in(box, path, folder):
    return box.write(path, json.dumps({"permissions": {"additionalDirectories": [str(folder)]}}))


def transcript(box, *folders):
    snapshot = {"additionalWorkingDirectories": [str(folder) for folder in folders]}
    line = {"attachment": {"type": "environment", "snapshot": snapshot}}
    return str(box.write(box.folder / "t.jsonl", json.dumps(line, separators=(",", ":")) + "\n"))


def test_the_hook_adds_a_folder_to_its_own_session_only(box, other):
    assert edit(box, other) == "ask"
    box.fire("DirectoryAdded", directory=str(other), source="slash_command")
    assert edit(box, other) == "pass"
    assert box.bash(f"rm -rf {other}").verdict != "pass"
    box.session = "another"
    assert edit(box, other) == "ask"


def test_the_transcript_adds_a_folder_but_a_message_in_it_does_not(box, other):
    path = transcript(box, other)
    assert edit(box, other, transcript_path=path) == "pass"
    box.write(path, json.dumps({"message": (box.folder / "t.jsonl").read_text()}))
    assert edit(box, other, transcript_path=path) == "ask"


def test_the_transcript_is_read_with_the_mmap_that_windows_has(box, other, monkeypatch):
    monkeypatch.delattr("mmap.PROT_READ", raising=False)
    assert edit(box, other, transcript_path=transcript(box, other)) == "pass"


@pytest.mark.parametrize("path", ["../.claude/settings.json", ".claude/settings.local.json"])
def test_the_users_own_settings_add_a_folder(box, other, path):
    name_in(box, path, other)
    assert edit(box, other) == "pass"


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_settings_that_came_with_a_clone_need_trust(box, other, name):
    path = name_in(box, f".claude/{name}", "../other")
    box.git("add", "-f", str(path))
    assert edit(box, other, transcript_path=transcript(box, other)) == "ask"
    ProjectTrust(str(box.project), PROCESS).grant(
        [discovery.read("settings", "project", str(path))]
    )
    assert edit(box, other) == "pass"


def test_the_roots_local_settings_need_trust_from_a_subfolder_too(box, other, monkeypatch):
    box.git("add", "-f", str(name_in(box, ".claude/settings.local.json", other)))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.write("src/a").parent))
    assert edit(box, other, transcript_path=transcript(box, other)) == "ask"


def test_all_of_home_is_never_inside(box, other):
    name_in(box, "../.claude/settings.json", "~")
    assert edit(box, other) == "ask"
