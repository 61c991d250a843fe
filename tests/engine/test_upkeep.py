import os

from cpo_plugin.engine import upkeep
from cpo_plugin.system.environment import Environment


def test_a_notice_is_shown_once_and_again_when_it_changes(bare):
    bare.policy('on = "shell.exec"', "then.allow = true", layer="project")
    assert "cpo trust" in bare.fire("SessionStart").message
    assert bare.fire("UserPromptSubmit", prompt="Hello").message == ""
    bare.policy('on = "file.read"', "then.allow = true", layer="project", name="more")
    assert "cpo trust" in bare.fire("UserPromptSubmit", prompt="Hello").message


def test_a_turns_end_spares_the_notes_of_other_sessions(bare):
    bare.policy('on = "turn.end"', "then.log = true")
    folder = bare.store / "state/calls"
    for name in (f"{bare.session}.1.json", "other.1.json"):
        bare.write(folder / name)
    bare.fire("Stop")
    assert os.listdir(folder) == ["other.1.json"]


def test_pruning_removes_old_files_in_the_given_environment_only(bare):
    other_home = bare.folder / "other"
    old = bare.write(other_home / ".claude/cpo/cache/old")
    new = bare.write(other_home / ".claude/cpo/cache/new")
    of_this_process = bare.write(bare.data / "cache/old")
    for path in (old, of_this_process):
        os.utime(path, (0, 0))
    upkeep.prune("session", Environment({"HOME": str(other_home)}))
    assert (old.exists(), new.exists(), of_this_process.exists()) == (False, True, True)


def test_an_unattended_run_hears_of_skipped_rules_at_its_prompt(bare, monkeypatch):
    monkeypatch.setenv("CPO_ATTENDED", "0")
    bare.policy('on = "shell.exec"', 'then.run = ["true"]', layer="project")
    assert bare.fire("SessionStart", source="startup").message == ""
    assert "cpo trust" in bare.fire("UserPromptSubmit", prompt="Go").message
