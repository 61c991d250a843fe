import json

from tests.lab import main_job, supplies
from tests.lab.git_server import serving_repository
from tests.lab.model import bash
from tests.sandbox import ROOT, wait_until

INSTALL = "claude plugin install cpo --marketplace ./"


def test_the_plugin_passes_strict_validation(fresh_lab, plugin):
    for target in (plugin, plugin / ".claude-plugin/plugin.json"):
        report = fresh_lab.command(fresh_lab.claude, "plugin", "validate", "--strict", target)
        assert "Validation passed" in report


def test_the_readmes_command_installs_a_plugin_that_does_the_main_job(fresh_lab, plugin):
    lab = fresh_lab
    lab.command(lab.claude, *INSTALL.split()[1:], cwd=plugin)
    lab.plugin = None
    main_job.check(lab, main_job.run(lab))
    wait_until(lambda: not lab.processes())
    assert INSTALL in (ROOT / "README.md").read_text()


def test_an_open_session_does_not_install_the_runtime_after_an_uninstall(
    fresh_lab, plugin, runtime
):
    lab = fresh_lab
    lab.command(lab.claude, *INSTALL.split()[1:], cwd=plugin)
    lab.plugin = None
    lab.data = lab.data.with_name("cpo-cpo")
    lab.borrow(runtime)

    def uninstall():
        lab.command(lab.claude, "plugin", "uninstall", "cpo@cpo")
        return bash("echo after")

    session = lab.run(uninstall)
    assert "after" in session.results[0].text
    assert "CPO was uninstalled" in session.notices
    assert not (lab.data / "runtime").exists()


def test_the_doctor_sees_that_the_clone_has_been_moved(fresh_lab, runtime):
    lab = fresh_lab
    clone = supplies.copy_plugin(lab.folder / "clone")
    lab.command(lab.claude, *INSTALL.split()[1:], cwd=clone)
    lab.borrow(runtime)
    moved = clone.rename(lab.folder / "moved")
    report = " ".join(lab.cpo("doctor", plugin=moved, check=False).split())
    assert "clone, which is gone" in report
    lab.command(lab.claude, "plugin", "marketplace", "remove", "cpo")
    lab.command(lab.claude, *INSTALL.split()[1:], cwd=moved)
    assert "which is gone" not in lab.cpo("doctor", plugin=moved, check=False)


def test_an_update_from_a_git_url_keeps_settings_trust_and_state(fresh_lab, runtime):
    lab = fresh_lab
    origin = supplies.copy_plugin(lab.folder / "served/cpo.git")
    lab.git("init", "--initial-branch=main", cwd=origin)

    def publish(message):
        lab.git("add", ".", cwd=origin)
        lab.git("commit", "-m", message, cwd=origin)

    publish("First")
    with serving_repository(origin) as url:
        lab.command(lab.claude, "plugin", "install", "cpo", "--marketplace", url)
        lab.plugin, lab.data = None, lab.data.with_name("cpo-cpo")
        lab.borrow(runtime)
        main_job.check(lab, main_job.run(lab))
        lab.settings('disable = ["team/no-touch"]\n', layer="project")
        lab.cpo("trust", "--yes", plugin=lab.installed_copy())

        manifest = origin / ".claude-plugin/plugin.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": "99.0.0"}))
        news = '[[policy]]\nid = "n"\non = "turn.prompt"\nthen.steer = "From the new version."\n'
        (origin / "policies/news.toml").write_text(news)
        publish("Second")
        lab.command(lab.claude, "plugin", "marketplace", "update", "cpo")
        lab.command(lab.claude, "plugin", "update", "cpo@cpo")

    session = lab.resume(bash("touch made.txt && echo again"))
    assert session.model_saw("From the new version.")
    assert session.results == [(False, "again")]
    assert lab.state()["echoes"] == 2
