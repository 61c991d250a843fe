"""The cookbook's recipes: their examples, and what a dry run can't show."""

import json
import re

import pytest

from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.config import discovery
from cpo_plugin.engine.example_runner.runner import run_examples
from cpo_plugin.language.bundle import BundleDocument
from tests.packages import HAS_AST_GREP, NO_AST_GREP
from tests.policies.test_optional_bundles import TOKEN, program, stop, write
from tests.sandbox import ROOT

RECIPES = {path.stem: path.read_text() for path in sorted((ROOT / "docs/cookbook").glob("*.toml"))}


def use(box, name):
    return box.write(box.layer("user") / f"policies/{name}.toml", RECIPES[name])


def commit_all(box):
    box.git("add", ".")
    box.git("commit", "-m", "More")


def test_the_manual_lists_each_recipe():
    page = (ROOT / "docs/bundles.md").read_text()
    assert set(re.findall(r"\(cookbook/([\w-]+)\.toml\)", page)) == set(RECIPES)


@pytest.mark.parametrize("name", RECIPES)
def test_every_example_of_a_recipe_holds(box, name):
    if "data.code." in RECIPES[name] and not HAS_AST_GREP:
        pytest.skip(NO_AST_GREP)
    document = BundleDocument(discovery.read("bundle", "user", str(use(box, name))))
    results = list(run_examples(document, DEFAULT))
    assert [str(fault) for fault in document.faults] == []
    assert [f"{r.policy}:{r.line}: {r.failure}" for r in results if r.failure] == []
    assert {result.policy for result in results} == set(document.ids)


def test_a_commit_waits_for_both_checks(bare):
    use(bare, "check-before-committing")
    program(bare, "check", 'test -e "$1-ok" || { echo "$1 failed"; exit 1; }')
    settings = (bare.layer("user") / "cpo.toml").read_text()
    options = 'lint = ["./check", "lint"]\ntest = ["./check", "test"]'
    bare.settings(f"{settings}[options.check-before-committing]\n{options}")
    for name in ("lint", "test"):
        assert f"{name} failed" in bare.bash("git commit -m x").reason
        bare.write(f"{name}-ok")
    assert bare.bash("git commit -m x").silent


def test_a_push_waits_for_release_notes_even_those_committed_in_the_same_call(bare):
    use(bare, "release-notes")
    bare.repository()
    bare.git("switch", "-c", "fix")
    bare.write("src/app.py")
    commit_all(bare)
    bare.write("CHANGELOG.md", "Fixed.\n")
    assert bare.bash("git push -u origin fix").verdict == "deny"
    assert bare.bash("git add CHANGELOG.md && git commit -m Notes && git push origin fix").silent
    commit_all(bare)
    assert bare.bash("git push -u origin fix").silent


def test_the_linter_sees_the_edited_file_and_claude_its_output(bare):
    use(bare, "lint-each-edit")
    program(bare, ".venv/bin/ruff", '! grep unused "$3"')
    assert "import unused" in write(bare, "app.py", "import unused\n").reason
    assert write(bare, "app.py", "x = 1\n").silent


def test_a_suppression_slipped_in_through_the_shell_is_reported(bare):
    use(bare, "no-suppressions")
    bare.repository({"app.py": "import os\n"})
    reply = bare.run_bash("""awk '{ print $0 "  # noqa" }' app.py > new && mv new app.py""")
    assert "import os  # noqa" in reply.reason


def test_a_debug_print_in_a_new_file_holds_the_stop_until_it_goes(bare):
    use(bare, "no-leftovers")
    bare.repository()
    bare.write("app.js", "console.log(x)\n")
    assert "app.js: console.log(x)" in stop(bare).reason
    bare.write("app.js", "f()\n")
    assert stop(bare).silent


def test_open_tasks_and_claudes_own_uncommitted_files_hold_the_stop(bare):
    use(bare, "finish-the-job")
    bare.repository()
    for number in "12":
        bare.fire("TaskCreated", task_id=number)
    bare.tool("TaskUpdate", "PostToolUse", taskId="1", status="completed")
    write(bare, "app.py")
    reason = stop(bare).reason
    assert "open items" in reason
    assert "uncommitted" in reason
    bare.fire("UserPromptSubmit", prompt="Go on")
    bare.tool("TaskUpdate", "PostToolUse", taskId="2", status="deleted")
    commit_all(bare)
    bare.write("the-users-draft.txt")
    assert stop(bare).silent


def test_calls_and_refusals_are_logged_with_secrets_masked(box):
    use(box, "log-every-call")
    use(box, "no-sudo")
    assert box.bash(f"echo {TOKEN}").silent
    box.bash("sudo ls")
    assert sorted((record["verdict"], record["subject"]) for record in box.audit()) == [
        ("deny", "sudo ls"),
        ("log", "echo [REDACTED]"),
        ("log", "sudo ls"),
    ]
    assert TOKEN not in json.dumps(box.audit())
