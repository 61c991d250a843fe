import re

from tests.lab import supplies

TYPESCRIPT_VERSION = "5.9.3"


def test_claude_plugin_test_passes_on_the_module(fresh_lab, plugin):
    report = fresh_lab.command(fresh_lab.claude, "plugin", "test", plugin)
    assert re.search(r"\b[1-9]\d* pass\n 0 fail", report), report


def test_the_module_type_checks_against_the_types_that_the_host_writes(lab):
    lab.plugin = supplies.copy_plugin(lab.folder / "typed")
    lab.run(env={"CLAUDE_CODE_PLUGIN_DIR_WATCH": "1"})
    tsc = supplies.from_npm("typescript", TYPESCRIPT_VERSION, "tsc")
    checked = lab.command(tsc, "--listFiles", "-p", lab.plugin / ".claude-plugin/types")
    assert "hooks/register.ts" in checked and "register.test.ts" in checked
