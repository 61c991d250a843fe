"""A search of the project is refused just when the real host's grep would show the secret."""

import json

import pytest

from tests.lab.model import bash


@pytest.mark.parametrize(
    ("tools", "refused"), [("Bash", False), ("Bash,Grep", True), ("Bash,Glob", True)]
)
def test_a_search_past_an_ignored_secret(lab, tools, refused):
    lab.git("init")
    lab.write(".gitignore", ".env\n")
    lab.write(".env", "API_KEY=canary-value\n")
    lab.write("app.py", "API_KEY = load()\n")
    # Unlike the command line, a permission rule does not bring the Grep tool back.
    lab.write(lab.home / ".claude/settings.json", json.dumps({"permissions": {"allow": ["Grep"]}}))
    session = lab.run(bash("grep -rn API_KEY ."), tools=tools)
    assert session.results[0].is_error == refused
    assert session.model_saw("API_KEY = load()") != refused
    assert not session.model_saw("canary-value")
