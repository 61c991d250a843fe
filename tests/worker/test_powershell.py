"""The PowerShell scripts. They must suit 5.1, which only a real Windows has, as well as 7."""

import json
import re
import sys

import pytest

from cpo_plugin.agents.claude.registration import command_for_any_shell
from tests.platforms import IS_WINDOWS, IS_WINE
from tests.powershells import POWERSHELLS, run_powershell
from tests.sandbox import ROOT

SCRIPTS = sorted([*ROOT.glob("hooks/*.ps1"), *ROOT.glob("bin/*.ps1")])
# Add to these only what Microsoft's reference has for version 5.1.
CMDLETS = {
    "ConvertTo-Json": "Compress",
    "ForEach-Object": "",
    "Get-ChildItem": "LiteralPath Filter Directory",
    "Get-Command": "CommandType All",
    "Get-Content": "LiteralPath Encoding Raw TotalCount",
    "New-Item": "ItemType Force",
    "New-Object": "",
    "Pop-Location": "",
    "Push-Location": "LiteralPath",
    "Set-Content": "LiteralPath Encoding Value",
    "Split-Path": "Parent Leaf",
    "Test-Path": "LiteralPath",
    "Where-Object": "Like",
}
ONLY_IN_7 = (
    r"&&|\|\||\?|`[eu]|\$Is(Windows|Linux|MacOS|CoreCLR)|\$PSStyle|utf8(No)?BOM|\bclean\s*\{"
)


def beyond_5_1(script):
    """Lists the syntax, cmdlets and parameters of a script that 5.1 is not known to have."""
    code = re.sub(r"""'[^']*'|"[^"]*"|#.*""", "", script)
    found = [match[0] for match in re.finditer(ONLY_IN_7, code, re.IGNORECASE)]
    own = re.findall(r"function (\S+?)[ (]", "".join(path.read_text() for path in SCRIPTS))
    for name, arguments in re.findall(r"\b([A-Z]\w+-[A-Z]\w+)(?=([^|()\n]*))", code):
        if name in CMDLETS:
            known = [*CMDLETS[name].split(), "ErrorAction"]
            found += [it for it in re.findall(r" -(\w+)", arguments) if it not in known]
        elif name not in own:
            found.append(name)
    return found


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.name)
def test_a_script_uses_only_what_5_1_has(path):
    assert path.read_bytes().isascii()  # 5.1 reads it in the system's code page
    assert beyond_5_1(path.read_text()) == []


def test_what_came_with_7_is_noticed():
    script = "$a ?? 'x && y' # || \nGet-Content a -AsByteStream | Join-String; $IsWindows"
    assert beyond_5_1(script) == ["?", "?", "$IsWindows", "AsByteStream", "Join-String"]


@pytest.mark.skipif(not IS_WINDOWS, reason="needs Windows")
@pytest.mark.skipif(IS_WINE, reason="the lab's sessions do all this")
@pytest.mark.parametrize("powershell", POWERSHELLS)
def test_the_runtime_installs_itself_and_hooks_and_the_command_work(box, powershell):
    variables = {"CLAUDE_PLUGIN_ROOT": str(ROOT), "CPO_PYTHON": sys.executable}

    def fire(hook, **fields):
        payload = json.dumps(box.payload(hook, **fields), ensure_ascii=False).encode()
        return run_powershell(powershell, command_for_any_shell(hook), payload, **variables)

    def cpo(arguments):
        line = f"& '{ROOT}/bin/cpo.ps1' {arguments}; exit $LASTEXITCODE"
        return run_powershell(powershell, line, **variables)

    reason = "Éditez le générateur → pas ce fichier." * 10  # wider than a console
    box.policy('on = "file.write"', 'paths = ["généré/**"]', f'then.deny = "{reason}"')
    box.policy('on = "task.complete"', 'then.deny = "Non."', name="tasks")
    assert "can't start" not in fire("SessionStart", source="startup").message
    write = {"file_path": str(box.project / "généré/a.py"), "content": "x"}
    assert reason in fire("PreToolUse", tool_name="Write", tool_input=write).reason
    harmless = fire("PreToolUse", tool_name="PowerShell", tool_input={"command": "dir"})
    assert harmless.verdict == "pass"
    assert fire("TaskCompleted", task_subject="x").status == 2
    command = '/bin/echo "é ~ b" *.py %PATH% a\\'
    assert json.dumps(command) in json.dumps(cpo(f"explain --json '{command}'").json)
    assert cpo("no-such-command").status == 2
