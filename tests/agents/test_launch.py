"""The hooks' commands, in each shell that an agent may give them to."""

import json
import os
import shutil
import subprocess

import pytest

from cpo_plugin.agents.claude.registration import command_for_any_shell
from cpo_plugin.agents.launch import NOT_ON_WINDOWS, Launch, launch_of, plugin_command
from cpo_plugin.agents.opencode import setup as opencode
from tests.platforms import needs_sh
from tests.powershells import POWERSHELLS, run_powershell
from tests.sandbox import ROOT

ON_A_MAC = Launch("/Users/Zoë O'Neil/cpo", "/opt/a venv/bin/python")
OPENCODE = """
Object.defineProperty(process, "platform", { value: "win32" })
const { Cpo } = await import(process.argv[1])
const client = { tui: { showToast: async ({ body }) => console.log(body.message) } }
const callbacks = await Cpo({ client })
for (const name of ["chat.message", "tool.execute.before", "chat.message"]) {
  await callbacks[name]?.({ sessionID: "s" }, {})
}
"""


def handlers_in(name):
    table = json.loads((ROOT / "hooks" / name).read_text())["hooks"]
    return {hook: groups[0]["hooks"][0] for hook, groups in table.items()}


@pytest.mark.parametrize("hook", ["PreToolUse", "SessionStart", "copilot:UserPromptSubmit"])
def test_a_command_is_read_back(hook):
    assert launch_of({"command": ON_A_MAC.command(hook)}, hook.split(":")[-1]) == ON_A_MAC


@needs_sh
@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
@pytest.mark.parametrize("hook", ["SessionStart", "PreToolUse"])
def test_a_payload_may_be_appended_as_cursor_does(box, shell, hook):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    root = box.folder / "a plugin"
    box.write(root / "hooks/launch.sh", 'echo "$1"; cat; exit 2')
    for make in (command_for_any_shell, plugin_command, Launch(str(root), None).command):
        done = subprocess.run(
            [shell, "-c", f"{make(hook)} <<'END'\npayload\nEND"],
            env={"CLAUDE_PLUGIN_ROOT": str(root), "PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stdout, done.stderr) == (2, f"{hook}\npayload\n", "")


@needs_sh
def test_under_git_bash_a_teammates_hooks_stand_aside():
    def run(hook):
        argv = ["/bin/sh", "-c", ON_A_MAC.command(hook)]
        return subprocess.run(argv, env={"OS": "Windows_NT"}, capture_output=True, check=True)

    assert json.loads(run("SessionStart").stdout) == {"systemMessage": NOT_ON_WINDOWS}
    assert run("PreToolUse").stdout == b""


def test_powershell_takes_all_of_the_line_for_sh_as_text():
    files = ("hooks.json", "codex.json", "copilot.json")
    commands = [it["command"] for name in files for it in handlers_in(name).values()]
    commands += map(ON_A_MAC.command, ("SessionStart", "Stop", "copilot:UserPromptSubmit"))
    for command in commands:
        for_powershell, for_sh = command.split("\n")
        assert for_powershell.endswith(("exit 0", "exit $LASTEXITCODE"))
        assert for_sh.startswith("echo --% ")
        assert "|" not in for_sh and "&&" not in for_sh


@pytest.mark.parametrize("powershell", POWERSHELLS)
def test_in_powershell_other_agents_are_told_and_refused_nothing(box, powershell):
    def run(command):
        reply = run_powershell(powershell, command)
        assert (reply.status, reply.stderr) == (0, "")
        return reply.json

    codex, copilot = handlers_in("codex.json"), handlers_in("copilot.json")
    assert run(codex["SessionStart"]["commandWindows"]) == {"systemMessage": NOT_ON_WINDOWS}
    assert run(copilot["UserPromptSubmit"]["command"])["message"] == NOT_ON_WINDOWS
    assert run(copilot["PreToolUse"]["command"]) == {}
    assert run(ON_A_MAC.command("PreToolUse")) == {}


def test_codex_is_refused_nothing_in_cmd_either():
    handlers = handlers_in("codex.json")
    gates = [handler for handler in handlers.values() if "onFailure" in handler]
    assert {handler["commandWindows"] for handler in gates} == {"exit 0"}


@needs_sh
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_opencode_on_windows_is_told_once_and_refused_nothing(box, cpo):
    cpo("install", "--agent", "opencode")
    (written,) = box.home.glob(".config/opencode/*/cpo.js")
    # As on a teammate's machine, the shim is not where the file says.
    text = written.read_text().replace(os.path.dirname(opencode.__file__), "/gone")
    argv = ["node", "--input-type=module", "-e", OPENCODE, box.write("cpo.mjs", text)]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{NOT_ON_WINDOWS}\n", "")
