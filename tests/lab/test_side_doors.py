"""Ways to run, read or switch off that are not a plain tool call."""

import json

from tests.lab.model import bash, use
from tests.sandbox import wait_until


def test_a_skills_shell_command_is_judged(lab):
    lab.skill("setup", "Made: !`touch made.txt`\nSaid: !`echo fine and dandy | tr a-z A-Z`\n")
    lab.policy('on = "shell.exec"', 'when.command = "touch"', 'then.deny = "No touching."')
    session = lab.run(use("Skill", skill="setup"), tools="Bash,Skill")
    assert not (lab.project / "made.txt").exists()
    assert session.model_saw("FINE AND DANDY")


def test_a_file_mentioned_in_a_prompt_is_judged(lab):
    lab.write("salaries.csv", "ada,123456\n")
    lab.write("menu.csv", "soup,654321\n")
    lab.policy('on = "file.read"', 'paths = ["salaries.csv"]', 'then.deny = "That is private."')
    refused = lab.run(prompt="Sum up @salaries.csv")
    assert not refused.model_saw("ada,123456") and "That is private." in refused.notices
    assert lab.run(prompt="Sum up @menu.csv").model_saw("soup,654321")


def test_switching_hooks_off_mid_session_has_no_effect(lab):
    settings = lab.write(".claude/settings.json", "{}")
    lab.policy('on = "shell.exec"', 'when.command = "touch"', 'then.deny = "No touching."')

    def switch_off():
        settings.write_text(json.dumps({"disableAllHooks": True}))
        wait_until(lambda: any("workspace.config" in r.values() for r in lab.audit()))
        return bash("sleep 1")

    session = lab.run(bash("sleep 1"), switch_off, bash("touch made.txt"))
    assert "No touching." in session.results[-1].text


def test_a_watched_file_raises_its_event_whoever_changes_it(lab):
    watched = lab.write("config/app.ini", "a")
    lab.policy('on = "workspace.file"', 'paths = ["config/*.ini"]', 'then.add.seen = "{path.name}"')
    states = lab.store / "state"

    def change():
        watched.write_text("b")
        wait_until(lambda: any("app.ini" in path.read_text() for path in states.glob("*.json")))
        return bash("true")

    lab.run(bash("sleep 1"), change)
    assert lab.state()["seen"] == ["app.ini"]


def test_a_file_made_later_in_a_watched_folder_raises_its_event_once(lab):
    old = lab.write("config/old.ini", "a")
    lab.policy('on = "workspace.file"', 'paths = ["config/*.ini"]', 'then.log = "{path.name}"')

    def change():
        with old.open("a") as file:
            file.write("b")
        lab.write("config/new.ini")
        lab.write("config/other.txt")
        wait_until(lambda: len(lab.audit()) >= 2)
        return bash("sleep 1")

    lab.run(bash("sleep 1"), change)
    assert sorted(record["reason"] for record in lab.audit()) == ["new.ini", "old.ini"]
