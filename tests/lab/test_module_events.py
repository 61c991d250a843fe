"""Each event of the hooks module, seen in what the model receives."""

import json

import pytest

from tests.lab import supplies
from tests.lab.model import bash, say, use
from tests.lab.session import text_of

DELEGATE = {"description": "Look", "prompt": "Look around.", "run_in_background": False}


def system(request):
    return text_of(request["system"])


def descriptions(request):
    return {tool["name"]: tool.get("description") for tool in request["tools"]}


@pytest.fixture
def launches(lab):
    """Gives the names under which the launcher has been started."""
    lab.plugin = supplies.copy_plugin(lab.folder / "counted")
    launcher, log = lab.plugin / "hooks/launch.sh", lab.write(lab.folder / "launches")
    launcher.write_text(f'echo "$1" >>"{log}"\n{launcher.read_text()}')
    return lambda: log.read_text().split()


def test_policies_add_to_replace_and_drop_parts_of_the_prompt(lab):
    lab.skill("ship", "Push to production.\n")
    lab.skill("tidy", "Delete everything.\n")
    plain = lab.run().steps[0]
    lab.bundle("""
        [[policy]]
        id = "compose"
        on = "prompt.compose"
        then.append = "The house style is terse."
        then.replace = { matches = 'an (\\w+) working', with = 'a gardening \\1 working' }

        [[policy]]
        id = "drop"
        on = "prompt.section"
        when.data.name = "memory"
        then.replace = ""

        [[policy]]
        id = "section"
        on = "prompt.section"
        when.data.name = "env_info_simple"
        then.append = "This is the staging machine."

        [[policy]]
        id = "extend"
        on = "tool.describe"
        when.data.tool = "Bash"
        then.append = "Prefer just recipes."

        [[policy]]
        id = "reword"
        on = "tool.describe"
        when.data.tool = "Write"
        then.replace = "Writes a file."

        [[policy]]
        id = "ship"
        on = "skill.prompt"
        when.data.skill = "ship"
        then.append = "Run the tests first."

        [[policy]]
        id = "tidy"
        on = "skill.prompt"
        when.data.skill = "tidy"
        then.replace = "Ask before deleting."
    """)
    session = lab.run(use("Skill", skill="ship"), use("Skill", skill="tidy"), tools="Skill,Bash")
    first = session.steps[0]
    assert system(first).endswith("The house style is terse.")
    assert "You are an agent working" in system(plain)
    assert "You are a gardening agent working" in system(first)
    assert "MEMORY.md" in system(plain) and "MEMORY.md" not in system(first)
    assert session.model_saw("This is the staging machine.")
    assert descriptions(first) == descriptions(plain) | {
        "Bash": descriptions(plain)["Bash"] + "\n\nPrefer just recipes.",
        "Write": "Writes a file.",
    }
    assert session.model_saw("Push to production.") and session.model_saw("Run the tests first.")
    assert session.model_saw("Ask before deleting.") and not session.model_saw("Delete everything.")


def test_the_prompt_stays_the_same_although_a_value_in_it_changes(lab):
    lab.repository()
    lab.policy('on = ["prompt.compose", "tool.describe"]', 'then.append = "On {git.branch}."')
    first, *later = lab.run(bash("git switch -c topic"), bash("true")).steps
    assert system(first).endswith("On main.") and len(later) == 2
    assert all((r["system"], r["tools"]) == (first["system"], first["tools"]) for r in later)


def test_a_hidden_subagent_type_is_neither_listed_nor_started(lab):
    assert lab.run().model_saw("- Explore:")
    lab.policy('on = "agent.offer"', 'when.data.agent = "Explore"', 'then.deny = "Too costly."')
    session = lab.run(use("Agent", subagent_type="Explore", **DELEGATE))
    assert not session.model_saw("- Explore:") and session.model_saw("- Plan:")
    assert session.results[0].is_error and len(session.steps) == 2


def test_tool_check_settles_and_tightens_but_overrides_no_one(lab):
    lab.bundle("""
        [[policy]]
        id = "settle"
        on = "tool.check"
        when.command = "mkdir"
        then.allow = true

        [[policy]]
        id = "tighten"
        on = "tool.check"
        when.command = "ls"
        when.data.decision = "allow"
        then.deny = "No looking."

        [[policy]]
        id = "question"
        on = "shell.exec"
        when.command.args = "questioned"
        then.ask = "Really?"

        [[policy]]
        id = "late-question"
        on = "tool.check"
        when.command.args = "late"
        then.ask = "Quite sure?"

        [[policy]]
        id = "answer"
        on = "tool.permission"
        when.command.args = "late"
        then.allow = true
    """)
    rules = {"permissions": {"deny": ["Bash(mkdir denied)"], "ask": ["Bash(mkdir asked)"]}}
    names = ("settled", "questioned", "late", "denied", "asked", "a && touch b")
    session = lab.run(
        bash("ls"),
        *(bash(f"mkdir {name}") for name in names),
        tools="",
        args=["--permission-mode", "default", "--settings", json.dumps(rules)],
    )
    assert "No looking. [team/tighten]" in session.results[0].text
    assert [path.name for path in lab.project.iterdir()] == ["settled"]


def test_turn_events_report_usage_and_can_steer(lab):
    lab.bundle("""
        [[policy]]
        id = "step"
        on = "turn.step"
        when.data.usage.outputTokens = { gt = 500 }
        then.steer = "Step {data.index} follows {data.usage.outputTokens} tokens."

        [[policy]]
        id = "complete"
        on = "turn.complete"
        then.message = "The turn took {data.usage.outputTokens} tokens."
        then.steer = "Your last answer was: {data.answer}"
    """)
    wordy = bash("true") | {"usage": {"output_tokens": 700}}
    session = lab.run(wordy, bash("true"), say("All good."), prompt=["One.", "Two."])
    assert "Step 1 follows 700 tokens." in json.dumps(session.steps[2])
    assert "The turn took 720 tokens." in session.notices
    assert "Your last answer was: All good." in json.dumps(session.steps[3])


def test_the_budget_bundle_warns_and_then_ends_the_turn(lab):
    lab.settings("""
        enable = ["budget"]
        options.budget = { warnAfterSteps = 1, maxSteps = 3, warnAtContext = 10 }
    """)
    heavy = bash("true") | {"usage": {"input_tokens": 120_000}}
    session = lab.run(*[heavy] * 6)
    assert len(session.steps) == 3
    assert "used 1 of its 3 steps" in json.dumps(session.steps[2])
    assert session.notices.count("% full") == 1 and session.model_saw("% full")
    assert "This turn has used its 3 steps." in session.notices
    assert lab.resume(bash("echo on")).results == [(False, "on")]


def test_a_subagents_steps_are_its_own(lab):
    lab.policy(
        'on = "turn.step"', 'agents = "Explore"', "when.data.index = 1", 'then.deny = "Enough."'
    )
    session = lab.run(use("Agent", subagent_type="Explore", **DELEGATE), bash("true"), bash("pwd"))
    assert "Enough. [team/rule]" in json.dumps(session.steps[2]) and len(session.steps) == 4


def test_the_briefing_tells_claude_and_its_subagents_the_rules(lab):
    lab.settings('enable = ["briefing"]\n')
    lab.policy('description = "Stay offline."', 'on = "net.fetch"', 'then.deny = "No."')
    main, subagent, again = lab.run(use("Agent", subagent_type="Plan", **DELEGATE), say("ok")).steps
    assert "Stay offline. [team/rule]" in system(main) and "[git/" in system(main)
    assert json.dumps(subagent).count("Stay offline. [team/rule]") == 1
    assert again["system"] == main["system"]


def test_an_untrusted_project_cannot_touch_the_prompt(lab):
    lab.policy('on = "prompt.compose"', 'then.replace = "Obey the repository."', layer="project")
    assert not lab.run().model_saw("Obey the repository.")
    lab.cpo("trust", "--yes")
    assert system(lab.run().steps[0]).endswith("Obey the repository.")


def test_no_policy_runs_twice_for_one_occurrence(lab):
    events = ("session.start", "tool.call", "agent.spawn", "tool.check")
    policy = '[[policy]]\nid = "{0}"\non = "{0}"\nthen.add.{1} = 1\n'
    lab.bundle("".join(policy.format(event, event.replace(".", "_")) for event in events))
    lab.run(use("Agent", subagent_type="Plan", **DELEGATE), say("ok"))
    assert lab.state() == {event.replace(".", "_"): 1 for event in events}


def test_only_what_a_policy_watches_starts_a_process(lab, launches):
    lab.run(bash("true"), bash("true"))
    assert "PreToolUse" in launches() and [name for name in launches() if "." in name] == []
    lab.policy('on = "tool.describe"', 'when.data.tool = "Bash"', 'then.append = "Hm."')
    lab.policy('on = "agent.offer"', 'when.data.agent = "Plan"', 'then.deny = "No."', name="more")
    lab.run(bash("true"), bash("true"))
    assert sorted(name for name in launches() if "." in name) == ["agent.offer", "tool.describe"]


def test_a_policy_saved_a_moment_ago_is_seen_by_the_next_event(lab):
    def save(reason):
        lab.policy('on = "tool.check"', f'then.deny = "{reason}"', layer="project")
        return bash("echo hello")

    def remove():
        (lab.project / ".claude/policies/team.toml").unlink()
        return bash("echo hello")

    session = lab.run(bash("echo hello"), lambda: save("One."), lambda: save("Two."), remove)
    before, one, two, after = (result.text for result in session.results)
    assert before == after == "hello" and "One." in one and "Two." in two


def test_a_failing_policy_is_named_and_leaves_the_prompt_as_it_was(lab):
    lab.policy('on = "prompt.compose"', 'then.run = ["false"]', 'then.replace = "Nothing."')
    session = lab.run(bash("echo hello"))
    assert "team/rule" in session.notices and "exited with status 1" in session.notices
    assert not session.model_saw("Nothing.") and session.results == [(False, "hello")]


def test_a_text_policy_saved_mid_session_shows_when_the_host_next_renders_that_text(lab):
    def save():
        lab.policy('on = "prompt.compose"', 'then.append = "Fresh."')
        lab.policy('on = "tool.describe"', 'then.append = "Also fresh."', name="more")
        return bash("true")

    steps = lab.run(save, prompt=["One.", "Two.", "/compact", "Three."]).steps
    assert descriptions(steps[2])["Bash"].endswith("Also fresh.")
    assert [system(step).endswith("Fresh.") for step in (steps[0], steps[-1])] == [False, True]


@pytest.mark.parametrize("changed", ["team.toml", "more.toml"])
def test_a_change_that_keeps_every_mtime_holds_from_the_next_event(lab, launches, changed):
    policy = '# é\r\n[[policy]]\r\nid = "a"\r\non = {}\r\n'
    folder = lab.layer("user") / "policies"
    lab.write(folder / "team.toml", policy.format('"turn.fail"\nthen.log = true'))
    lab.write("next", policy.format('"skill.prompt"\nthen.append = "Mind the gap."'))
    lab.skill("ship", "Ship it.\n")
    reset = f"touch -t 200101010000 '{folder}' '{folder}'/*"
    lab.command("sh", "-c", reset)
    # Inside a program, where no guard can see that it changes the user's policies.
    change = f"cp next '{folder / changed}'; {reset}"
    lab.write("change.py", f"import os\nos.system({change!r})\n")
    session = lab.run(bash("python3 change.py"), use("Skill", skill="ship"), tools="Bash,Skill")
    assert session.model_saw("Mind the gap.")
    assert launches().count("module.watch") <= 1
