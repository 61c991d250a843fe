"""Calls CPO's Python functions as release 0.1.0 had them. It must keep running unchanged."""

import json
import os

from cpo_plugin.engine.means import Means
from cpo_plugin.host.answer import render
from cpo_plugin.host.payload import kind_of, parse, to_call

from cpo_plugin.engine.judge import judge
from cpo_plugin.host.hook import handle
from cpo_plugin.policy import sources
from cpo_plugin.policy.loading import load
from cpo_plugin.shell.analyze import analyze
from cpo_plugin.system.git import Repos

project = os.getcwd()
script = analyze("sudo xargs grep x", cwd=project, env={}, repos=Repos())
assert list(script.commands[-1].via) == ["sudo", "xargs"]

call = {"tool_name": "Bash", "tool_input": {"command": "git push --force origin main"}}
common = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": project}
payload = json.dumps(common | call).encode()
fields = parse(payload)
kind = kind_of(fields, "PreToolUse")
rules = load(project, sources.find(project).sources)
decision = judge(to_call(fields, kind, project), rules, Means()).decision
assert decision.verdict == "deny"
assert "git/force-push" in decision.reason
assert b"deny" in render(decision, kind).stdout
assert b"deny" in handle("PreToolUse", payload, Means()).answer.stdout
print(decision.verdict)
