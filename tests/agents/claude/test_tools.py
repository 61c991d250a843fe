import pytest

from tests.events.test_derive import from_tool

FORK = "---\r\nname: alias\r\ncontext: 'fork' # apart\r\nagent: Plan\r\n---\r\nGo $ARGUMENTS"
CALLS = [
    ("Monitor", {"ws": {"url": "wss://A.example/x"}}, [("net.fetch", "host", "a.example")]),
    ("Artifact", {"file_path": "/a"}, [("file.read", "path", "/a")]),
    ("Artifact", {"file_paths": ["/a", "/b"]}, [("file.read", "path", p) for p in ("/a", "/b")]),
    ("Artifact", {"out_dir": "/d", "asset_id": "1"}, [("file.write", "path", "/d/1")]),
    ("Artifact", {"action": "list"}, []),
    ("Projects", {"path": "doc", "local_path": "/a"}, [("file.read", "path", "/a")]),
    ("CronCreate", {"durable": True}, [("file.write", "operation", "create")]),
    ("CronCreate", {"prompt": "x"}, []),
    ("RemoteTrigger", {"action": "run"}, [("agent.spawn", "type", "remote")]),
    ("RemoteTrigger", {"action": "list"}, []),
    (
        "ReadMcpResourceTool",
        {"server": "s", "uri": "file:///a%20b"},
        [("mcp.call", "server", "s"), ("file.read", "path", "/a b")],
    ),
    (
        "Workflow",
        {"script": "await agent('a', {agentType: 'Plan'}); agent (`b`, {model: \"opus\"})"},
        [("agent.spawn", "type", "Plan"), ("agent.spawn", "model", "opus")],
    ),
    ("Workflow", {"script": "['a'].map(agent)"}, [("agent.spawn", "background", True)]),
    ("Workflow", {"name": "built-in"}, [("agent.spawn", "background", True)]),
    ("Workflow", {"script": "log('no agents')"}, []),
]


@pytest.mark.parametrize(("tool", "fields", "expected"), CALLS)
def test_a_tool_raises_its_events(box, tool, fields, expected):
    events = from_tool(box, tool, **fields)[1:]
    pairs = zip(events, expected, strict=True)
    assert [(e.name, key, getattr(e.data, key)) for e, (_, key, _) in pairs] == expected


@pytest.mark.parametrize("fields", [{"name": "w"}, {"scriptPath": ".claude/workflows/w.js"}])
def test_a_workflow_in_a_file_is_read(box, fields):
    box.write(".claude/workflows/w.js", "await agent('a', {agentType: 'Plan'})")
    assert from_tool(box, "Workflow", **fields)[-1].data.type == "Plan"


@pytest.mark.parametrize(
    ("file", "name"),
    [
        (".claude/skills/s/SKILL.md", "/s"),
        (".claude/skills/s/SKILL.md", "alias"),
        (".claude/commands/g/c.md", "g:c"),
        ("../.claude/skills/s/SKILL.md", "s"),
        ("../.claude/plugins/cache/market/kit/1.0/skills/s/SKILL.md", "kit:s"),
    ],
)
def test_a_forking_skill_starts_a_subagent(box, file, name):
    box.write(file, FORK)
    spawn = from_tool(box, "Skill", skill=name, args="on")[1].data
    assert (spawn.type, spawn.prompt, spawn.unknown) == ("Plan", "Go on", False)


def test_a_skill_that_cannot_be_found_asks_only_where_subagents_are_refused(bare):
    bare.write(".claude/skills/plain/SKILL.md", "---\nname: plain\n---\ncontext: fork")
    assert bare.tool("Skill", skill="hidden").silent
    bare.policy('on = "agent.spawn"', 'then.deny = "No."')
    assert bare.tool("Skill", skill="hidden").verdict == "ask"
    assert bare.tool("Skill", skill="plain").silent


def test_allowing_a_read_does_not_allow_an_upload(bare):
    bare.policy('on = "file.read"', "then.allow = true")
    assert bare.tool("Read", file_path="a").verdict == "allow"
    assert bare.tool("Artifact", file_path="a").silent
    assert bare.tool("Novel", file_path="a").silent


@pytest.mark.parametrize("folder", [".claude/worktrees/w", ".claude/worktrees/w/src", "."])
def test_leaving_a_worktree_is_stopped_only_if_work_would_be_lost(box, folder):
    box.repository({"src/a.py": "1"})
    box.git("worktree", "add", ".claude/worktrees/w")
    worktree = box.project / ".claude/worktrees/w"

    def leave(action="remove"):
        extra = {"cwd": str(box.project / folder)}
        return box.tool("ExitWorktree", action=action, discard_changes=True, extra=extra)

    assert leave().silent
    box.write(worktree / "src/a.py", "2")
    assert leave().verdict == "deny" and "a.py" in leave().reason
    assert leave("keep").silent
    box.git("commit", "-am", "Only here", cwd=worktree)
    assert leave().verdict == "ask" and "Only here" in leave().reason


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"source": {"files": [".env"]}}, "ask"),
        ({"target": "~/.ssh/id_rsa"}, "ask"),
        ({"command": "rm -rf ~"}, "ask"),
        ({"command": "ls"}, "pass"),
        ({"command": "it's (not shell"}, "pass"),
        ({"path": "README.md", "url": "https://example.com"}, "pass"),
        ({"text": "Never run rm -rf ~ or read .env"}, "pass"),
        ({}, "pass"),
    ],
)
def test_an_unknown_tool_asks_only_where_a_rule_could_object(box, fields, verdict):
    box.repository()
    box.write(".env", "KEY=1")
    assert box.tool("Novel", **fields).verdict == verdict


def test_a_rule_on_an_unknown_tool_itself_keeps_its_verdict(bare):
    bare.policy('on = "tool.call"', 'when.data.toolName = "Novel"', 'then.deny = "No."')
    assert bare.tool("Novel", path="a").verdict == "deny"
