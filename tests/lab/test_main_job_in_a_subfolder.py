"""The main job as on a Mac in a monorepo. CPO_TEST_SHELL makes bash 3.2 the hooks' shell."""

import shutil

from tests.lab import supplies
from tests.lab.model import bash
from tests.shells import EXTRA_SHELL, as_sh

RULE = """
[[policy]]
id = "no-touch"
on = "shell.exec"
when.command = "touch"
then.deny = "Not in this repository."
"""
HARMLESS_CALLS = 10


def plugin_run_by(shell, folder):
    """A copy that names this shell wherever it named /bin/sh, and notes who ran the launcher."""
    plugin = supplies.copy_plugin(folder)
    for name in ("hooks.json", "register.ts"):
        path = plugin / "hooks" / name
        assert "/bin/sh" in path.read_text()
        path.write_text(path.read_text().replace("/bin/sh", str(shell)))
    launcher = plugin / "hooks/launch.sh"
    note = f'echo "$1 $BASH" >>"{folder}/launches"\n'
    launcher.write_text(note + launcher.read_text())
    return plugin


def test_a_rule_at_the_root_refuses_a_call_and_harmless_calls_run(lab):
    shell = as_sh(EXTRA_SHELL or shutil.which("bash"), lab.folder)
    lab.plugin = plugin_run_by(shell, lab.folder / "plugin")
    lab.git("init")
    lab.write(".claude/policies/team.toml", RULE)
    lab.project = lab.write("packages/web/README.md").parent

    harmless = [bash(f"echo {n} | cat") for n in range(HARMLESS_CALLS)]
    *ran, refused, last = lab.run(*harmless, bash("touch marker"), bash("pwd")).results

    assert ran == [(False, str(n)) for n in range(HARMLESS_CALLS)]
    assert refused.is_error
    assert "Not in this repository. [team/no-touch]" in refused.text
    assert not (lab.project / "marker").exists()
    assert last == (False, str(lab.project))
    launches = (lab.plugin / "launches").read_text().splitlines()
    assert launches.count(f"PreToolUse {shell}") == HARMLESS_CALLS + 2
