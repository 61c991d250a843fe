"""The last release does a day's work, and is updated to this tree while its session is running."""

import json
import subprocess
import sys
from functools import partial

import pytest

from tests.lab import supplies
from tests.lab.git_server import serving_repository
from tests.lab.model import bash
from tests.lab.other_agents import RealAgent
from tests.lab.test_other_agents import trust_hooks
from tests.released.stores_scene import SOURCE_BUNDLE, SOURCE_URL
from tests.sandbox import ROOT, is_running, wait_until

RELEASED = "52f4ffd"
# It runs a program, so it refuses only while the project is trusted.
TRUSTED_BUNDLE = """
[[policy]]
id = "no-whoami"
on = "shell.exec"
let.check.run = ["false"]
when.let.check.ok = false
when.command = "whoami"
then = { deny = "No.", add.refused = 1 }
"""
# No guard can tell what it deletes. Any further arguments are a command to run afterwards.
TIDY = """\
import os, subprocess, sys
getattr(os, "remove")(sys.argv[1] + ".txt")
if sys.argv[2:]:
    subprocess.run(sys.argv[2:], check=True)
"""
DRAFTS = ("before", "during", "after")
# Each of these is harmless if it runs.
REFUSED = {
    "whoami": "[team/no-whoami]",
    "deploy": "[acme.house/no-deploy]",
    "dropdb --no-such-flag x": "[data/",
}


def git(folder, *args):
    identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.com")
    subprocess.run(["git", *identity, *args], cwd=folder, capture_output=True, check=True)


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """A repository with the last release on `main`, and this tree on `next`."""
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        pytest.skip("this clone lacks the released commit")
    folder = tmp_path_factory.mktemp("history").resolve()
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "The last release")
    git(folder, "switch", "-c", "next")
    git(folder, "rm", "-r", ".")
    supplies.copy_plugin(folder)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "The next release")
    git(folder, "switch", "main")
    return folder


@pytest.fixture(scope="session")
def released_runtime(history, tmp_path_factory):
    return supplies.install_runtime(history, tmp_path_factory.mktemp("data").resolve())


@pytest.fixture
def clone(history, tmp_path):
    """The user's clone, at the last release."""
    folder = tmp_path.resolve() / "cpo.git"
    git(history, "clone", ".", folder)
    return folder


def pull(clone):
    return ["git", "-C", str(clone), "pull", "--ff-only", "origin", "next"]


def lend(data, *runtimes):
    """Puts runtimes into a data folder, each by itself, so that the others are still missing."""
    data.mkdir(mode=0o700, parents=True)
    (data / "runtime").mkdir()
    for runtime in runtimes:
        (data / "runtime" / runtime.name).symlink_to(runtime)


def furnish(box, cpo):
    """A project with drafts, a trusted bundle and a trusted source. `cpo` runs the command."""
    box.repository({"tidy.py": TIDY})
    for name in DRAFTS:
        box.write(f"{name}.txt", f"The only copy of {name}\n")
    box.bundle(TRUSTED_BUNDLE, layer="project")
    rules = box.write(box.folder / "rules/policies/house.toml", SOURCE_BUNDLE).parent.parent
    git(rules, "init", "--initial-branch=main")
    git(rules, "add", ".")
    git(rules, "commit", "-m", "First")
    with (box.home / ".gitconfig").open("a") as settings:
        settings.write(f'[url "{rules}"]\ninsteadOf = {SOURCE_URL}\n')
    cpo("add", SOURCE_URL, "--name", "acme", "--rev", "main")
    cpo("trust", "--source", SOURCE_URL, "--yes")
    cpo("trust", "--yes")


def commands_around(box, *update):
    """The session's commands. The update happens inside a call that also destroys a draft."""
    script = f"import subprocess\nfor argv in {update!r}:\n    subprocess.run(argv, check=True)\n"
    box.write(box.folder / "update.py", script)
    return [
        *REFUSED,
        "python3 tidy.py before",
        "echo harmless",
        f"python3 tidy.py during python3 {box.folder}/update.py",
        "echo harmless",
        *REFUSED,
        "python3 tidy.py after",
        "git status --short",
    ]


def assert_guarded(session, commands):
    for command, result in zip(commands, session.results, strict=True):
        assert result.is_error == (command in REFUSED), (command, result.text)
        assert REFUSED.get(command, "") in result.text
    assert "cpo trust" not in session.notices


def assert_all_is_stored(box, cpo, rounds=2):
    """Today's `cpo` opens what both releases stored. `rounds` is how often each refusal came."""
    logged = [record["subject"] for record in json.loads(cpo("log", "--json"))]
    assert logged == [*REFUSED] * rounds
    tallies = json.loads(cpo("report", "--json"))["policies"]
    fired = {row["policy"]: row["fired"] for row in tallies}
    assert fired["team/no-whoami"] == fired["acme.house/no-deploy"] == rounds
    for name in DRAFTS:
        assert not (box.project / f"{name}.txt").exists()
        cpo("undo", "--path", f"{name}.txt", "--yes")
        assert (box.project / f"{name}.txt").read_text() == f"The only copy of {name}\n"


def assert_doctor_is_content(cpo):
    checks = json.loads(cpo("doctor", "--json"))["checks"]
    # The lab's Claude Code is not on the PATH.
    troubles = [check for check in checks if check["status"] != "ok" and check["name"] != "claude"]
    assert troubles == []


def run_claude(lab, commands):
    """Runs the session, with a worker of the last release warm as the update begins."""
    workers = []

    def when_due(command):
        if "update.py" in command:
            wait_until(lambda: list(lab.data.glob("run/*/[1-9]")))
            slots = lab.data.glob("run/*/[1-9]")
            workers.extend(int(slot.read_text().split()[0]) for slot in slots)
        return bash(command)

    session = lab.run(*(partial(when_due, command) for command in commands))
    wait_until(lambda: not any(map(is_running, workers)))
    assert_guarded(session, commands)
    for name in DRAFTS:
        assert session.model_saw(f"destroyed uncommitted work in {name}.txt")
    assert lab.state()["refused"] == 2


def assert_install_replaces_the_old_hooks(settings, cpo, agent):
    cpo("install", "--agent", agent)
    for entries in json.loads(settings.read_text())["hooks"].values():
        assert len(entries) == 1
    assert "/runtime/" not in settings.read_text()
    cpo("uninstall", "--agent", agent)
    assert not settings.exists() or "launch.sh" not in settings.read_text()


def install_plugin(lab, marketplace, cwd=None):
    lab.command(lab.claude, "plugin", "install", "cpo", "--marketplace", marketplace, cwd=cwd)
    lab.plugin = None
    lab.data = lab.data.with_name("cpo-cpo")


def test_a_plugin_that_runs_from_a_clone(fresh_lab, clone, released_runtime):
    lab = fresh_lab
    install_plugin(lab, "./", cwd=clone)
    # The new runtime is installed for real, by the first hook after the update.
    lend(lab.data, released_runtime)
    cpo = partial(lab.cpo, plugin=clone)
    furnish(lab, cpo)
    run_claude(lab, commands_around(lab, pull(clone)))
    assert_all_is_stored(lab, cpo)
    assert_doctor_is_content(cpo)


def test_the_hooks_module_of_the_last_release_goes_on(fresh_lab, clone, released_runtime, runtime):
    lab = fresh_lab
    lab.plugin = clone
    lend(lab.data, released_runtime, *runtime.glob("*/"))

    def update_and_save_a_policy():
        subprocess.run(pull(clone), capture_output=True, check=True)
        lab.policy('on = "tool.check"', 'when.command = "pwd"', 'then.deny = "Late."')
        return bash("pwd")

    session = lab.run(bash("pwd"), update_and_save_a_policy, bash("true"))
    assert [result.is_error for result in session.results] == [False, True, False]
    assert "Late." in session.results[1].text


def test_a_plugin_from_a_git_url(fresh_lab, clone, released_runtime, runtime):
    """The open session keeps the old copy, and shares its stores with the new one."""
    lab = fresh_lab
    with serving_repository(clone) as url:
        install_plugin(lab, url)
        lend(lab.data, released_runtime, *runtime.glob("*/"))
        old_copy = lab.installed_copy()
        furnish(lab, partial(lab.cpo, plugin=old_copy))
        commands = commands_around(
            lab,
            pull(clone),
            [str(lab.claude), "plugin", "marketplace", "update", "cpo"],
            [str(lab.claude), "plugin", "update", "cpo@cpo"],
            [f"{clone}/bin/cpo", "sync"],
        )
        run_claude(lab, commands)
    assert lab.installed_copy() != old_copy
    assert_guarded(lab.resume(*map(bash, REFUSED)), REFUSED)
    assert lab.state()["refused"] == 3
    cpo = partial(lab.cpo, plugin=lab.installed_copy())
    assert_all_is_stored(lab, cpo, rounds=3)
    assert_doctor_is_content(cpo)


def test_hooks_that_a_clone_installed_in_claude_code(fresh_lab, clone, released_runtime, runtime):
    lab = fresh_lab
    lab.plugin = None
    lab.data = lab.store
    lend(lab.data, released_runtime, *runtime.glob("*/"))
    cpo = partial(lab.cpo, plugin=clone)
    cpo("install")
    furnish(lab, cpo)
    # These hooks name the old runtime's Python, and an update removes a runtime after a week.
    expire = ["rm", str(lab.data / "runtime" / released_runtime.name)]
    run_claude(lab, commands_around(lab, pull(clone), expire))
    assert_all_is_stored(lab, cpo)
    assert_doctor_is_content(cpo)
    assert_install_replaces_the_old_hooks(lab.layer("user") / "settings.json", cpo, "claude")


def test_a_package_that_pip_upgrades(fresh_lab, clone):
    lab = fresh_lab
    lab.plugin = None
    lab.data = lab.store
    programs = lab.folder / "an environment/bin"
    lab.command(sys.executable, "-m", "venv", programs.parent)
    pip = [f"{programs}/python", "-m", "pip", "install", "--upgrade", f"git+{clone.as_uri()}"]
    lab.command(*pip)
    cpo = partial(lab.command, programs / "cpo")
    cpo("install")
    furnish(lab, cpo)
    run_claude(lab, commands_around(lab, pull(clone), pip))
    assert_all_is_stored(lab, cpo)
    assert_doctor_is_content(cpo)
    assert_install_replaces_the_old_hooks(lab.layer("user") / "settings.json", cpo, "claude")


HOOK_FILES = {
    "codex": ".codex/hooks.json",
    "copilot": ".copilot/hooks/cpo.json",
    "gemini": ".gemini/settings.json",
}


@pytest.mark.parametrize("name", HOOK_FILES)
def test_hooks_that_a_clone_installed_in_another_agent(
    box, clone, released_runtime, runtime, monkeypatch, name
):
    agent = RealAgent(box, name)
    lend(box.store, released_runtime, *runtime.glob("*/"))
    cpo = partial(agent.command, clone / "bin/cpo")
    cpo("install", "--agent", name)
    if name == "codex":
        trust_hooks(agent, monkeypatch)
    furnish(box, cpo)
    run = agent.run(*map(agent.shell, commands_around(box, pull(clone))))
    for draft in DRAFTS:
        assert f"destroyed uncommitted work in {draft}.txt" in run.all_seen, run.output
    assert_all_is_stored(box, cpo)
    assert agent.doctor(clone).startswith("guarded here")
    assert_install_replaces_the_old_hooks(box.home / HOOK_FILES[name], cpo, name)
