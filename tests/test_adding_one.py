"""A program, a value, a tool and an effect are added just as docs/architecture.md says."""

import re
import shutil

import pytest

from tests.sandbox import ROOT

COLD = {"CPO_WORKER": "0"}


@pytest.fixture
def root(bare):
    """A copy of the plugin."""
    for part in ("cpo_plugin", "hooks", "policies"):
        shutil.copytree(ROOT / part, bare.folder / "plugin" / part)
    return bare.folder / "plugin"


def append(path, text):
    path.write_text(f"{path.read_text()}\n{text}\n")


def test_a_program_takes_one_new_file(bare, root):
    table = '[programs.shipit]\nflagSpellings = ["-f --force"]\ndryRunFlags = ["--plan"]\n'
    (root / "cpo_plugin/programs/shipit.toml").write_text(table)
    when = ('when.command = "shipit --force"', "unless.command.dryRun = true")
    bare.policy('on = "shell.exec"', *when, 'then.deny = "No."')
    assert bare.launch_bash("shipit -f", root=root, env=COLD).verdict == "deny"
    assert bare.launch_bash("shipit -f --plan", root=root, env=COLD).verdict == "pass"


def test_a_value_takes_one_function(bare, root):
    function = '@value("now.century", IN_MEMORY)\ndef century() -> int:\n'
    append(root / "cpo_plugin/language/values/now.py", f'{function}    "Doc."\n    return 21')
    bare.policy('on = "shell.exec"', 'then.message = "century {now.century}"')
    assert bare.launch_bash("ls", root=root, env=COLD).message == "century 21"


def test_an_agents_tool_takes_one_row(bare, root):
    row = 'TOOLS["peek"] = Tool("file_path", _read)'
    append(root / "cpo_plugin/agents/gemini/tools.py", row)
    bare.policy('on = "file.read"', 'then.deny = "Not {path.name}."')
    payload = bare.payload("BeforeTool", tool_name="peek", tool_input={"file_path": "a.txt"})
    assert "Not a.txt." in bare.launch("gemini:BeforeTool", payload, root=root, env=COLD).reason


def test_the_documented_effect_works_in_a_hook(bare, root):
    page = (ROOT / "docs/architecture.md").read_text()
    effects = root / "cpo_plugin/language/effects"
    (effects / "shout.py").write_text(re.search(r"(?s)```python\n(.*?)```", page)[1])
    registry = (effects / "registry.py").read_text()
    registry = registry.replace("    state,\n", "    shout,\n    state,\n")
    registry = registry.replace("texts.Log(),", "texts.Log(), shout.Shout(),")
    (effects / "registry.py").write_text(registry)

    bare.policy('on = "shell.exec"', 'then.shout = "ran {command.program}"')
    reply = bare.launch_bash("ls", root=root, env=COLD)
    assert reply.message == "RAN LS"
