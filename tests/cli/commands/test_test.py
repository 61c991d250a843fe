import pytest

from cpo_plugin.events import KINDS
from cpo_plugin.events.fields import camel

RAISED = [name for name, kind in KINDS.items() if not kind.unregistered]


def test_a_failing_example_shows_the_test_and_what_it_saw(cpo, box):
    example = 'examples = [{ shell = "git pull", expect = "deny" }]'
    box.policy('on = "shell.exec"', 'when.command = "git push"', 'then.deny = "No."', example)
    ran = cpo("test")
    assert ran.status == 1
    assert "team.toml:6: team/rule: expected deny, got pass" in ran.out
    assert 'needs command is "git push"; saw "git pull"' in ran.out


def test_an_example_that_never_meets_the_policy_says_so(cpo, box):
    box.policy(
        'on = "file.read"', 'then.deny = "No."', 'examples = [{ write = "a", expect = "deny" }]'
    )
    assert "never tried: this raises tool.call, file.write" in cpo("test").out


def test_it_needs_no_trust_and_starts_no_program(cpo, box):
    mark = box.folder / "ran"
    file = box.policy(
        'on = "turn.end"',
        f'let.x.run = ["touch", "{mark}"]',
        "when.let.x.ok = false",
        f'then.run = ["touch", "{mark}"]',
        'examples = [{ given.let.x.ok = false, expect = "run" }, { expect = "run" }]',
        layer="project",
    )
    assumed, unknown = cpo("test", file, "--json").json["examples"]
    assert assumed["ok"]
    assert "given.let" in unknown["failure"]
    assert not mark.exists()


@pytest.mark.parametrize("event", RAISED)
def test_an_example_can_raise_every_event(cpo, box, event):
    field = KINDS[event].path_field
    data = f'data.{camel(field)} = "a.txt", ' if field else ""
    lines = (f'on = "{event}"', "then.log = true", f'examples = [{{ {data}expect = "log" }}]')
    box.policy(*lines, 'paths = ["a.txt"]' if field else "")
    assert cpo("test").out == "1 example: 1 passed.\n"


def test_state_carries_through_a_sequence_but_not_between_examples(cpo, box):
    box.bundle("""
        [[policy]]
        id = "count"
        on = "shell.exec"
        then.add.calls = 1
        [[policy]]
        id = "limit"
        on = "turn.end"
        when.state.calls.ge = 2
        then.deny = "{state.calls} calls"
        examples = [
          { steps = [{ shell = "a" }, { shell = "b" }, { expect = "deny", says = "2 calls" }] },
          { steps = [{ shell = "a" }, { expect = "pass" }] },
        ]
    """)
    report = cpo("test", "--json").json
    assert (report["passed"], report["untested"]) == (2, ["team/count"])


@pytest.mark.parametrize(
    "example",
    [
        'files."../../x" = ""',
        'files.".git/config" = ""',
        "data.command = 3",
        'files."a\\u0000" = ""',
    ],
)
def test_an_example_that_cannot_be_set_up_fails_by_itself(cpo, box, example):
    box.policy(
        'on = "shell.exec"', 'then.deny = "No."', f'examples = [{{ {example}, expect = "pass" }}]'
    )
    assert cpo("test", "--json").json["failed"] == 1


def test_one_policy_of_a_shipped_bundle_can_be_chosen(cpo):
    examples = cpo("test", "--policy", "git/mirror-push", "--json").json["examples"]
    assert {example["policy"] for example in examples} == {"git/mirror-push"}


def test_a_bundle_below_is_run_with_the_programs_of_its_own_folder(cpo, box):
    rule = '[[policy]]\nid = "x"\non = "shell.exec"\nwhen.command = "a"\nthen.deny = "No."\n'
    example = 'examples = [{ shell = "wrap a", expect = "deny" }]\n'
    box.repository(
        {
            "web/.claude/policies/web.toml": rule + example,
            "web/.claude/cpo.toml": '[programs.wrap]\nwraps = "command"\n',
        }
    )
    assert "1 example: 1 passed" in cpo("test", "--recursive").text
