import pytest

from cpo_plugin.engine.on_error import fails_open, own_failure
from cpo_plugin.events import KINDS
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system.environment import Environment


def test_the_calls_own_variable_fails_open_unless_the_rules_are_managed():
    lenient = Environment({"CPO_ON_ERROR": "pass"})
    assert fails_open(Rulebook(), lenient)
    assert not fails_open(Rulebook(locked=True), lenient)
    assert not fails_open(Rulebook(), Environment({}))


@pytest.mark.parametrize(
    ("event", "effect"),
    [("tool.call", "deny"), ("turn.prompt", "message"), ("turn.end", "message")],
)
def test_cpos_own_failure_never_holds_up_a_prompt_or_a_stop(event, effect):
    assert own_failure("Broken.", KINDS[event], passes=False).effect == effect


def test_a_failure_that_passes_quotes_no_secret(box):
    box.write(".env", "DB_PASSWORD=k7Qz9xWv2LmPq4Rt\n")
    box.policy(
        'on = "shell.exec"',
        'onError = "pass"',
        'let.check = { run = ["sh", "-c", "cat .env; sleep 60"], timeout = 1 }',
        "when.let.check.ok = false",
        'then.deny = "No."',
    )
    assert "DB_PASSWORD=[REDACTED]" in box.bash("ls").stderr
