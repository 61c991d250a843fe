"""A second agent, unlike Claude Code in each way that the protocol allows, is only an adapter."""

import json
import re
from typing import ClassVar

import msgspec
import pytest

from cpo_plugin.agents import registry
from cpo_plugin.agents.protocol import Answer, Host
from cpo_plugin.agents.tools import Tool
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import ToolCall, ToolUse
from cpo_plugin.events.model import Session
from cpo_plugin.events.typed_actions import Delete, Move, Read, Shell, Write

HOOKS = {"before": "tool.call", "after": "tool.result", "asked": "turn.prompt"}


class Toy(Host):
    """It can't ask, gives no call id, and names its project and a command's folder itself."""

    name = "toy"
    product = "Toy CLI"
    assistant = "Toy"
    tools: ClassVar = {"run": Tool(), "files": Tool()}

    def recognises(self, hook, payload, environment):
        return hook in HOOKS

    def kind_of(self, payload, hook):
        return KINDS[HOOKS[hook]]

    def project(self, payload, environment):
        return payload["root"]

    def decode(self, payload, kind, project, environment):
        data = msgspec.convert(payload["data"], kind.data)
        return Call(kind, Session(id="s", cwd=project, project=project), data, environment, self)

    def render(self, decision, kind):
        return Answer(msgspec.json.encode(decision))

    def settings_files(self, project, environment):
        return {}

    def carries(self, kind):
        return kind.carries - {"ask"}

    def shell(self, use):
        if use.tool_name == "run":
            return Shell(use.tool_input["command"], cwd=use.tool_input.get("folder"))
        return None

    def actions(self, call):
        if not isinstance(call.data, ToolUse) or call.kind.name != "tool.call":
            return []
        if call.shell:
            return [call.shell]
        kinds = {"write": Write, "move": Move, "delete": Delete, "read": Read}
        return [kinds[verb](*rest) for verb, *rest in call.data.tool_input["steps"]]

    def make_tool_call(self, verb, subject, **details):
        return ToolCall(tool_name="files", tool_input={"steps": [[verb, subject]]})


@pytest.fixture
def send(bare, monkeypatch):
    hosts = [Toy(registry.FOLDERS), *registry.others()]
    monkeypatch.setattr(registry, "others", lambda: hosts)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR")

    def send(hook, **data):
        return json.loads(bare.send(hook, {"root": str(bare.project), "data": data}).stdout or "{}")

    return send


def run(send, command, hook="before", **rest):
    return send(hook, toolName="run", toolInput={"command": command, **rest})


def test_each_agent_gets_its_own_adapter(bare, send):
    bare.policy('on = "shell.exec"', 'then.deny = "On {session.host}."')
    assert run(send, "ls")["reason"].startswith("On toy.")
    assert bare.bash("ls").reason.startswith("On claude.")


def test_one_call_may_write_move_and_delete(bare, send):
    bare.write("old", "moved\n")
    bare.write("gone", "lost\n")
    report = "{path.relative} {data.operation} +{data.added} -{data.removed}"
    bare.policy('on = "file.write"', f'then.steer = "{report}"')
    steps = [["write", "new", "hello\n"], ["move", "old", "there"], ["delete", "gone"]]
    assert send("before", toolName="files", toolInput={"steps": steps})["context"].split("\n") == [
        "new create +hello -",
        "old delete + -moved",
        "there create + -",  # a moved file adds nothing
        "gone delete + -lost",
    ]


def test_a_command_runs_in_its_own_folder(bare, send):
    bare.write("sub/a")
    bare.policy('on = "file.write"', 'paths = ["sub/a"]', 'then.deny = "No."')
    assert run(send, "rm a", folder="sub")["verdict"] == "deny"
    assert run(send, "rm a") == {}


def test_a_rewrite_goes_back_through_the_adapter(bare, send):
    bare.bundle("""
        [[policy]]
        id = "rewrite"
        on = "shell.exec"
        when.command = "ls"
        then.rewrite.command = "rm a"
        [[policy]]
        id = "guard"
        on = "file.write"
        paths = ["sub/a"]
        then.deny = "No."
    """)
    assert run(send, "ls")["updated_input"] == {"command": "rm a"}
    assert run(send, "ls", folder="sub")["verdict"] == "deny"


def test_where_it_cannot_ask_it_refuses_with_a_code(bare, send):
    bare.policy('on = "shell.exec"', 'then.ask = "Sure?"')
    refusal = run(send, "ls")
    assert refusal["verdict"] == "deny" and "Sure?" in refusal["reason"]
    send("asked", prompt=re.search(r"cpo allow \w+", refusal["message"])[0])
    assert run(send, "ls", folder="elsewhere")["verdict"] == "deny"
    assert "verdict" not in run(send, "ls")
    assert run(send, "ls")["verdict"] == "deny"


def test_parallel_commands_are_told_apart_without_a_call_id(bare, send):
    bare.repository({"a": "1\n", "b": "1\n"})
    bare.policy('on = "file.written"', 'then.steer = "{path.relative}"')
    run(send, "make first")
    bare.write("a", "2\n")
    run(send, "make second")
    assert run(send, "make first", hook="after")["context"] == "a"


def test_a_failure_names_the_agent(bare, send):
    bare.policy('on = "shell.exec"', 'then.deny = "No."')
    assert "start Toy CLI with" in send("before", toolName=1)["reason"]
