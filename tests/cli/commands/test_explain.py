import json

import pytest

from cpo_plugin.engine.prefilter import Prefilter
from tests.sandbox import PAYLOADS

DENY = 'then.deny = "No."'


def test_it_gives_the_event_tree_and_exits_zero_on_a_refusal(cpo, bare):
    bare.policy('on = "file.write"', DENY)
    ran = cpo("explain", "--json", "echo hi > out.txt")
    events = ran.json["events"]
    assert (ran.status, ran.json["verdict"]) == (0, "deny")
    assert [(e["name"], e["seq"], e["parent"]) for e in events] == [
        ("tool.call", 0, None),
        ("shell.exec", 1, 0),
        ("file.write", 2, 1),
    ]
    assert events[1]["data"]["commands"][0]["pipedFrom"] == []
    assert events[2]["data"]["added"] == ["hi"]
    assert not (bare.project / "out.txt").exists()


def test_it_goes_through_the_same_prefilter_as_a_hook(cpo, bare, monkeypatch):
    bare.policy('on = "shell.exec"', DENY)
    monkeypatch.setattr(Prefilter, "candidates", lambda *_: iter(()))
    report = cpo("explain", "--json", "ls").json
    assert report["verdict"] == bare.bash("ls").verdict == "pass"
    assert "CPO ruled it out" in report["steps"][0]["why"][0]


def test_a_miss_names_the_test_and_the_value(cpo, bare):
    bare.policy('on = "shell.exec"', 'when.git.branch = "main"', DENY)
    [step] = cpo("explain", "--json", "--given", "git.branch=fix", "ls").json["steps"]
    assert step["misses"] == [{"test": 'git.branch = "main"', "saw": "fix"}]


def test_it_starts_and_writes_nothing(cpo, bare):
    bare.policy('on = "shell.exec"', 'then.run = ["touch", "ran"]', "then.set.x = 1", DENY)
    bare.policy(
        'on = "shell.exec"', 'let.x.run = ["touch", "ran"]', "when.let.x.ok = true", DENY, name="b"
    )
    assert "May differ" in cpo("explain", "ls").out
    assert not (bare.project / "ran").exists()
    assert not bare.store.exists()


@pytest.mark.parametrize(
    ("lines", "settings", "why"),
    [
        (['on = "turn.end"'], "", "it is on turn.end, and this raises only tool.call, file.write"),
        (['on = "file.write"', 'paths = ["docs/**"]'], "", 'doesn\'t match paths ["docs/**"]'),
        (['on = "file.write"', 'exclude = ["*.py"]'], "", "src/a.py is left out by exclude"),
        (['on = "file.write"', 'agents = "subagent"'], "", "and this is main"),
        (['on = "file.write"', 'scope = "outside"'], "", "is inside the project"),
        (['on = "file.write"', "when.data.recursive = true"], "", "saw false"),
        (['on = "file.write"'], 'disable = ["team"]', "not in force: disabled in"),
        (['on = "file.write"'], 'disable = ["team"]', "if it were: on file.write #1, it fires"),
        (['on = "file.write"'], 'observe = ["team"]', "only observed"),
        (['on = "file.write"', 'then.run = ["true"]'], "", "its file is not trusted"),
        (['on = "file.wirte"'], "", "line 3: unknown event"),
    ],
)
def test_it_says_why_one_policy_did_not_act(cpo, box, lines, settings, why):
    box.policy(*lines, DENY, layer="project")
    box.settings(settings)
    assert why in cpo("explain", "--write", "src/a.py", "--policy", "rule").out


@pytest.mark.parametrize("path", sorted(PAYLOADS.glob("*.json")), ids=lambda path: path.stem)
def test_a_payload_from_another_machine_is_explained(cpo, bare, monkeypatch, path):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR")
    report = cpo("explain", "--payload", path, "--json").json
    assert report["verdict"] == "pass"
    assert report["events"][0]["hook"] == json.loads(path.read_text())["hook_event_name"]


def test_a_payload_on_stdin_gets_the_answer_of_the_real_hook(cpo, box):
    box.policy('on = "shell.exec"', 'then.ask = "Sure?"')
    payload = box.recorded("PreToolUse.Bash")
    report = cpo("explain", "--payload", "-", "--json", stdin=json.dumps(payload)).json
    assert report["verdict"] == "ask"
    answer = json.loads(report["answer"]["stdout"])
    assert answer["hookSpecificOutput"] == box.send("PreToolUse", payload).own


@pytest.mark.parametrize(
    "call",
    [
        ["rm .env"],
        ["echo x >> .env"],
        ["echo x > .env"],
        ["sed -i s/PASSWORD/WORD/ .env"],
        ["mv .env notes.txt"],
        ["cat .env >> notes.txt"],
        ["git commit -F .env"],
        ["bash .env"],
        ["cat .env | sh"],
        ["source .env.local; touch $PASSWORD"],
        ["--read=.env", "--event=tool.result"],
        ["--write=.env", "--event=file.written"],
        ["--tool=Edit", "--input=file_path=.env", "--input=old_string=P", "--input=new_string=Q"],
    ],
    ids=" ".join,
)
def test_it_is_no_way_to_read_a_secret(cpo, box, call):
    box.write(".env", "PASSWORD=x\nswordfish PASSWORD\n")
    box.write(".env.local", "PASSWORD=swordfish\n")
    written = ["before", "after", "added", "removed", "addedBlocks", "codeLines"]
    events = {f"data.{name}": "file.write" for name in written}
    events |= {"command.message": "shell.exec", "command.text": "shell.exec"}
    events["data.toolResponse.originalFile"] = "tool.result"
    policies = [
        f'[[policy]]\nid = "p{number}"\non = "{event}"\nwhen.{value}.matches = "zzz"\n{DENY}\n'
        for number, (value, event) in enumerate(events.items())
    ]
    box.bundle("".join(policies))
    ran = cpo("explain", "--json", "--policy=team", *call)
    assert len(ran.json["policies"]) == len(policies)
    assert "swordfish" not in ran.out


def test_it_masks_nothing_of_a_file_that_may_be_read(cpo, box):
    box.write("step.sh", "echo swordfish\n")
    assert "swordfish" in cpo("explain", "--json", "bash step.sh").out
    assert "swordfish" in cpo("explain", "--json", "rm step.sh").out


def test_text_that_cannot_be_parsed_gets_a_report(cpo, box):
    assert (
        cpo("explain", "--json", "cat .env; (").json["verdict"] == box.bash("cat .env; (").verdict
    )


def test_a_draft_is_judged_alone(cpo, box):
    draft = box.write("d.toml", f'enabled = false\n[[policy]]\nid = "a"\non = "net.fetch"\n{DENY}')
    report = cpo("explain", "--draft", draft, "--fetch", "https://example.com", "--json").json
    assert [step["policy"] for step in report["steps"]] == ["d/a"]


@pytest.mark.parametrize(
    ("args", "stdin", "cause"),
    [
        ([], None, "give one thing"),
        (["ls", "--read", "a"], None, "give one thing"),
        (["--content", "a", "ls"], None, "--content goes with --write"),
        (["--payload", "-"], "{", "can't be decoded"),
        (["--payload", "-"], "{}", "hook_event_name"),
        (["--payload", "-"], '{"hook_event_name": "PreToolUse"}', "toolName"),
        (["--event", "turn.ned"], None, '"turn.end"?'),
        (["--event", "turn.prompt", "--data", "prompt=3"], None, "makes no turn.prompt"),
        (["ls", "--given", "git.brnch=x"], None, '"git.branch"?'),
        (["ls", "--policy", "git/skip-hook"], None, '"git/skip-hooks"?'),
    ],
)
def test_bad_input_is_misuse_with_its_cause(cpo, args, stdin, cause):
    ran = cpo("explain", *args, stdin=stdin)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err
