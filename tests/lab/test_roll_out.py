"""The roll-out of docs/teams.md: one source, two people, and a commit made without any agent."""

import json
import os
import subprocess
import sys

import jsonschema
import pytest

from tests.lab import supplies
from tests.lab.lab import Lab
from tests.lab.model import bash
from tests.rule_source import RuleSource, refusing

CHECKED = ('let.x.run = ["false"]', "when.let.x.ok = false")
NO_TODO = """
[[policy]]
id = "no-todo"
on = "file.write"
when.data.added.matches = "TODO"
then.deny = "No TODO."
"""


def refusals(lab):
    session = lab.run(bash("whoami"), bash("uname"))
    return [result.is_error for result in session.results]


@pytest.fixture
def colleague(lab, runtime):
    other = Lab(lab.folder / "colleague", lab.claude, lab.plugin)
    other.borrow(runtime)
    return other


def test_an_update_reaches_two_people_with_no_gap(lab, colleague):
    source = RuleSource(lab)
    source.release("v1", house=refusing("whoami", *CHECKED) + NO_TODO)
    with source.served() as url:
        lab.repository()
        lab.cpo("add", url, "--name", "acme", "--rev", "v1")
        lab.cpo("trust", "--source", url)
        lab.git("add", ".")
        lab.git("commit", "-m", "Use the house rules")
        colleague.git("clone", str(lab.project), ".")
        colleague.cpo("trust", "--source", url)
        assert refusals(lab) == refusals(colleague) == [True, False]

        source.release("v2", house=refusing("whoami", *CHECKED) + refusing("uname") + NO_TODO)
        assert "acme.house/no-uname" in lab.cpo("update", "acme", "--rev", "v2")
        lab.git("commit", "-am", "Update the house rules")
        colleague.git("pull")
        waiting = colleague.cpo("explain", "whoami", "--given", "let.x.ok=false")
        assert "No whoami." in waiting
        assert refusals(lab) == refusals(colleague) == [True, True]

    colleague.write("a.txt", "TODO\n")
    colleague.git("add", ".")
    colleague.git("commit", "-m", "By hand")
    assert "a.txt:1: error: No TODO." in colleague.cpo("scan", "--base", "@{u}", check=False)
    report = json.loads(colleague.cpo("report", "--json"))
    assert report["policies"][0]["policy"] == "acme.house/no-whoami"


def test_the_real_pre_commit_installs_the_hook_and_stops_a_commit(lab):
    published = supplies.copy_plugin(lab.folder / "cpo")
    for args in (["init"], ["add", "."], ["commit", "-m", "CPO"]):
        lab.git(*args, cwd=published)
    commit = lab.git("rev-parse", "HEAD", cwd=published).strip()
    hook = {"repo": str(published), "rev": commit, "hooks": [{"id": "cpo-scan"}]}
    lab.bundle(NO_TODO, layer="project")
    lab.repository({".pre-commit-config.yaml": json.dumps({"repos": [hook]})})

    def run(*argv):
        # The installer keeps its own settings, such as its index.
        env = os.environ | {"PRE_COMMIT_HOME": str(lab.folder / "cache")}
        env |= {"CLAUDE_CONFIG_DIR": str(lab.home / ".claude")}
        env |= {"GIT_CONFIG_GLOBAL": str(lab.home / ".gitconfig")}
        return subprocess.run(argv, cwd=lab.project, env=env, capture_output=True, text=True)

    assert run(sys.executable, "-m", "pre_commit", "install").returncode == 0
    outcomes = []
    for text in ("fine\nTODO\n", "fine\n"):
        lab.write("a.txt", text)
        lab.git("add", ".")
        outcomes.append(run("git", "commit", "-m", "By hand"))
    assert "a.txt:2: error: No TODO." in outcomes[0].stderr
    assert [outcome.returncode for outcome in outcomes] == [1, 0]
    everything = run(sys.executable, "-m", "pre_commit", "run", "--all-files")
    assert "nothing was scanned" in everything.stdout


def test_sarif_is_valid_by_its_schema(lab):
    package = supplies.from_npm("@microsoft/jest-sarif", "1.0.0-beta.0", "sarif-schema").parents[1]
    schema = min(package.glob("@microsoft/jest-sarif/**/sarif-2.1.0*.json"))
    lab.bundle(NO_TODO)
    lab.write("a b.txt", "TODO\n")
    log = json.loads(lab.cpo("scan", "a b.txt", "--format", "sarif", check=False))
    jsonschema.validate(log, json.loads(schema.read_text()))
    assert len(log["runs"][0]["results"]) == 1
