import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from cpo_plugin.agents.claude.module import MINIMUM_VERSION
from cpo_plugin.agents.claude.registration import OLDER_HOSTS, hooks_table
from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.config import discovery
from cpo_plugin.engine.example_runner.runner import run_examples
from cpo_plugin.events import KINDS
from cpo_plugin.language.bundle import BundleDocument
from tests.sandbox import ROOT, wait_until

EVENTS = [name for name, kind in KINDS.items() if kind.in_module]
TEXT_EVENTS = [name for name in EVENTS if KINDS[name].gate == "text"]
SECTIONS = [{"id": "intro", "text": "Be brief."}, {"id": "tone", "text": "Be kind."}]
ALLOW_MKDIR = ('on = "tool.check"', 'when.command = "mkdir"', "then.allow = true")


def check(box, command, **fields):
    fields = {"tool": "Bash", "input": {"command": command}, "decision": "ask"} | fields
    return box.send("tool.check", box.payload("tool.check") | fields).json


def watch_list(box):
    return box.send("module.watch", {"cwd": str(box.project)}).json


def faults(path):
    document = BundleDocument(discovery.read("bundle", "user", str(path)))
    failures = [result.failure for result in run_examples(document, DEFAULT) if result.failure]
    return [fault.message for fault in document.faults] + failures


def test_the_module_and_the_engine_name_the_same_events_and_version():
    source = (ROOT / "hooks/register.ts").read_text()
    assert source.count("\n  on('") == len([*EVENTS, "tool.call"])
    assert all(f"\n  on('{event}'" in source for event in EVENTS)
    assert f"MINIMUM_VERSION = '{'.'.join(map(str, MINIMUM_VERSION))}'" in source
    assert not set(EVENTS) & set(hooks_table())


def test_the_manifest_names_the_hooks_file_of_each_older_host():
    manifest = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
    assert manifest["hooks"] == [f"./hooks/older/{release}.json" for release in OLDER_HOSTS]


@pytest.mark.parametrize("event", EVENTS)
def test_an_event_with_nothing_to_say_gets_no_reply_but_runs_its_policy(bare, event):
    bare.policy(f'on = "{event}"', "then.add.seen = 1")
    assert bare.fire(event).silent
    assert bare.state() == {"seen": 1}


def test_a_substitution_changes_only_the_sections_that_it_matches(bare):
    bare.policy('on = "prompt.compose"', r"then.replace = { matches = '(kind)', with = 'very \1' }")
    assert bare.fire("prompt.compose", sections=SECTIONS).json == {
        "replaced": {"1": "Be very kind."}
    }


def test_a_whole_new_prompt_takes_the_place_of_every_section(bare):
    bare.policy('on = "prompt.compose"', 'then.replace = "Was: {data.sections.id}"')
    replaced = bare.fire("prompt.compose", sections=SECTIONS).json["replaced"]
    assert replaced == {"0": "Was: intro, tone", "1": ""}


def test_a_long_text_is_carried_whole_and_never_read_as_a_pattern(bare):
    text = r"\1 {data.skill} " * 2000
    bare.policy('on = "skill.prompt"', "then.replace = { matches = '^', with = '{data.text}' }")
    assert bare.fire("skill.prompt", text=text).json["replaced"] == {"0": text * 2}


def test_priority_then_the_managed_layer_has_the_last_word_and_appends_survive(bare):
    on = 'on = "tool.describe"'
    bare.policy(on, 'then.replace = "low"', 'then.append = "A."', name="a")
    bare.policy(on, "priority = 5", 'then.replace = "high"', 'then.append = "B."', name="b")
    assert bare.fire("tool.describe").json == {"replaced": {"0": "high"}, "appended": "B.\n\nA."}
    bare.policy(on, "priority = -5", 'then.replace = "managed"', name="c", layer="managed")
    assert bare.fire("tool.describe").json["replaced"] == {"0": "managed"}


@pytest.mark.parametrize("event", TEXT_EVENTS)
@pytest.mark.parametrize("effect", ['append = "x"', 'replace = "x"', 'replace = ""'])
def test_an_untrusted_project_changes_no_text(bare, event, effect):
    fields = {"text": "old", "description": "old"}
    path = bare.policy(f'on = "{event}"', f"then.{effect}", layer="project")
    assert bare.fire(event, **fields).silent
    bare.bundle(path.read_text(), name="own")
    assert bare.fire(event, **fields).json.keys() & {"replaced", "appended"}


@pytest.mark.parametrize("event", TEXT_EVENTS)
def test_deny_cannot_drop_a_text_and_the_error_names_what_can(bare, event):
    (fault,) = faults(bare.policy(f'on = "{event}"', 'then.deny = "No."'))
    assert 'Did you mean "replace"?' in fault


def test_a_substitution_without_its_text_is_caught_at_load(bare):
    (fault,) = faults(bare.policy('on = "skill.prompt"', "then.replace = { matches = 'a' }"))
    assert "with" in fault


def test_allow_settles_only_a_call_whose_every_command_it_covers(bare):
    bare.policy(*ALLOW_MKDIR)
    assert check(bare, "mkdir a")["verdict"] == "allow"
    assert check(bare, "mkdir a && touch b") == check(bare, "mkdir a > b") == {}


@pytest.mark.parametrize(
    "insisted",
    [
        {"decision": "deny"},
        {"rule": "Bash(mkdir *)"},
        {"hook": "PreToolUse"},
        {"plugin": "other"},
        {"ceiling": "ask"},
    ],
)
def test_allow_overrides_neither_a_deny_nor_a_question_that_someone_asked(bare, insisted):
    bare.policy(*ALLOW_MKDIR)
    assert check(bare, "mkdir a", **insisted) == {}


def test_allow_does_not_settle_a_question_from_another_policy(bare):
    bare.policy(*ALLOW_MKDIR)
    bare.policy('on = "shell.exec"', 'then.ask = "Sure?"', name="other")
    assert check(bare, "mkdir a") == {}


def test_a_question_from_tool_check_is_not_answered_at_the_permission_prompt(bare):
    bare.policy('on = "tool.permission"', "then.allow = true")
    assert bare.tool("Bash", "PermissionRequest", command="ls").verdict == "allow"
    bare.policy('on = "tool.check"', 'when.data.decision = "allow"', 'then.ask = "?"', name="other")
    assert bare.tool("Bash", "PermissionRequest", command="ls").silent


def test_usage_has_camel_case_names_and_a_total(bare):
    bare.policy('on = "turn.complete"', 'then.message = "{data.usage.totalTokens}"')
    usage = {"input_tokens": 1, "output_tokens": 2, "cache_read_input_tokens": 4, "new_kind": 8}
    assert bare.fire("turn.complete", usage=usage).json == {"message": "7"}


@pytest.mark.parametrize("event", EVENTS)
def test_a_failing_policy_is_named_and_refuses_where_a_policy_can(bare, monkeypatch, event):
    bare.policy(f'on = "{event}"', 'then.run = ["false"]')
    reply = bare.fire(event).json
    assert reply["failed"] and "team/rule" in reply.get("message", reply.get("reason"))
    assert reply.get("verdict") == ("deny" if "deny" in KINDS[event].carries else None)
    monkeypatch.setenv("CPO_ON_ERROR", "pass")
    passed = bare.fire(event)
    assert passed.json == {"failed": True} and "team/rule" in passed.stderr


def test_neither_a_broken_file_nor_unreadable_input_stops_a_step(bare):
    bare.policy('on = "turn.step"', "then.log = true")
    bare.bundle("[[policy", name="broken")
    assert bare.fire("turn.step").silent
    assert bare.send("turn.step", b"{").json.keys() == {"message"}
    assert bare.send("tool.check", b"{").json["verdict"] == "deny"


@pytest.mark.parametrize("event", EVENTS)
def test_without_a_runtime_only_a_permission_is_refused(bare, event):
    reply = bare.launch(event, python="/no/such/python")
    assert (reply.status, reply.json.get("verdict")) == (
        0,
        "deny" if event == "tool.check" else None,
    )


@pytest.mark.parametrize(
    ("when", "names"),
    [
        ('when.data.tool = "Bash"', ["Bash"]),
        ('when.data.tool = ["Bash", "Read"]\nwhen.data.isDeferred = false', ["Bash", "Read"]),
        ('when.any = [{ data.tool = "Bash" }, { data.tool = "Read" }]', ["Bash", "Read"]),
        ('when.any = [{ data.tool = "Bash" }, { data.isDeferred = true }]', None),
        ('when.not.data.tool = "Bash"', None),
        ('when.data.tool = { glob = "mcp__*" }', None),
        ("", None),
    ],
)
def test_the_watch_list_leaves_out_only_names_that_cannot_match(bare, when, names):
    bare.policy('on = "tool.describe"', when, 'then.append = "x"')
    assert watch_list(bare)["events"] == {"tool.describe": {"names": names, "steady": True}}


def test_an_offer_that_depends_on_state_is_judged_each_time(bare):
    bare.policy('on = "agent.offer"', "when.state.spawns = { gt = 3 }", 'then.deny = "Enough."')
    assert watch_list(bare)["events"]["agent.offer"]["steady"] is False


@pytest.mark.parametrize("has_worker", [True, False])
@pytest.mark.parametrize("hook", ["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"])
def test_the_list_is_up_to_date_when_a_command_hook_has_answered(box, hook, has_worker):
    def left_by_hook():
        box.launch(hook, env={} if has_worker else {"CPO_WORKER": "0"})
        return left_list(box)

    if has_worker:
        box.warm_up()
    assert left_by_hook()["events"] == {}
    box.policy('on = "turn.step"', 'then.deny = "One."')
    first = left_by_hook()
    assert list(first["events"]) == ["turn.step"] and left_by_hook() == first
    box.policy('on = "turn.step"', 'then.deny = "Two."')
    assert left_by_hook()["edition"] != first["edition"]


def left_list(box):
    return json.loads((box.data / "run" / box.session / "watch.json").read_text())


def test_the_list_follows_a_change_back_to_what_the_launcher_knew(box):
    cold = {"CPO_WORKER": "0"}
    # The folder is there from the start, so that a file can come and go without a trace.
    box.layer("user").mkdir()
    box.launch("SessionStart", source="startup", env=cold)
    settings = box.settings('enable = ["budget"]\n')
    box.launch_bash("ls", env=cold)
    assert "turn.step" in left_list(box)["events"]
    settings.unlink()
    box.launch("MessageDisplay", env=cold)
    assert left_list(box)["events"] == {}


def test_a_slow_hook_does_not_put_an_older_list_back(bare):
    waits = 'then.run = ["sh", "-c", ": > began; until test -e go; do sleep 0.05; done"]'
    bare.policy('on = "shell.exec"', 'when.command = "slow"', waits)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(bare.launch_bash, "slow")
        wait_until((bare.project / "began").exists)
        bare.policy('on = "tool.check"', 'then.deny = "No."', name="late")
        bare.launch_bash("ls")
        bare.write("go")
    assert slow.result().silent
    assert list(left_list(bare)["events"]) == ["tool.check"]


def test_the_worker_gives_the_same_reply_and_session_start_leaves_a_watch_list(bare):
    bare.policy('on = "skill.prompt"', 'then.replace = "{data.text}!"')
    texts = ("short", "long " * 5000)
    cold = [bare.launch("skill.prompt", text=text, env={"CPO_WORKER": "0"}) for text in texts]
    bare.warm_up()
    assert [bare.launch("skill.prompt", text=text) for text in texts] == cold
    assert cold[0].json == {"replaced": {"0": "short!"}}
    left = bare.data / "run" / bare.session / "watch.json"
    assert list(json.loads(left.read_text())["events"]) == ["skill.prompt"]


def test_the_rules_in_force_leave_out_observed_and_untrusted_policies(bare):
    bare.settings('disable = ["git", "fs", "secrets", "self"]\nobserve = ["trial"]\n')
    deny = ('on = "shell.exec"', 'then.deny = "No {command.program}."')
    bare.policy('description = """Two\nlines."""', *deny, name="described")
    bare.policy(*deny, name="plain")
    bare.policy(*deny, name="trial")
    bare.policy(*deny, name="cloned", layer="project")
    bare.policy('on = "prompt.compose"', 'then.append = "{rules.denying}"')
    appended = bare.fire("prompt.compose").json["appended"]
    assert appended == "Two lines. [described/rule]\nNo …. [plain/rule]"


def test_examples_take_the_hosts_names(bare):
    path = bare.bundle("""
        [[policy]]
        id = "check"
        on = "tool.check"
        when.command = "ls"
        when.data.tool = "Bash"
        then.allow = true
        examples = [
          { shell = "ls", expect = "allow" },
          { shell = "ls", data.decision = "deny", expect = "pass" },
          { data = { tool = "Bash", input.command = "ls" }, expect = "allow" },
        ]

        [[policy]]
        id = "compose"
        on = "prompt.compose"
        when.data.text = { contains = "kind" }
        then.replace = "x"
        examples = [
          { data.text = "Be kind.", expect = "replace" },
          { data.sections = [{ text = "Be kind." }], expect = "replace" },
          { data.text = "Be brief.", expect = "nothing" },
        ]
    """)
    assert faults(path) == []
