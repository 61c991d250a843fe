"""One team's files and one session, the same for a recorded release and for today's code."""

import json
import subprocess
import sys

SESSION = "released-session"
MAIN = "from cpo_plugin.cli.main import main; main()"

TEAM_BUNDLE = """\
# The team's rules. `notes` loosens, so this file needs trust.
version = 1
description = "Team rules"

[options]
protected = ["main"]

[[policy]]
id = "no-commit"
on = "shell.exec"
when.command = "git commit"
when.git.branch.in = { from = "options.protected" }
then.deny = "You are on {git.branch}."
examples = [
  { shell = "git commit -m x", given.git.branch = "main", expect = "deny" },
  { shell = "git commit -m x", given.git.branch = "topic", expect = "pass" },
]

[[policy]]
id = "notes"
on = "file.write"
paths = ["notes/**"]
then.allow = true

[[policy]]
id = "count"
on = "shell.exec"
when.command = "make"
then.add.builds = 1
then.log = "A build."

[[policy]]
id = "enough"
on = "turn.end"
when.state.builds.gt = 1
then.message = "{state.builds} builds so far."

[[policy]]
id = "deploy"
on = "shell.exec"
when.command = "deploy"
then.ask = "Deploy now?"
"""

USER_BUNDLE = """\
[[policy]]
id = "no-todo"
on = "file.write"
when.data.added.contains = "TODO"
then.deny = "Finish it instead."
"""

USER_SETTINGS = """\
{
    "model": "opus",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
}
"""

# Each report's name, and the command that prints it. None changes a file.
REPORTS = {
    "catalog": ["catalog"],
    "check": ["check"],
    "doctor": ["doctor"],
    "explain-guard": ["explain", "git push --force origin main"],
    "explain-shell": ["explain", "cd src && git commit -m x", "--policy", "team/no-commit"],
    "explain-write": ["explain", "--write", "notes/a.md", "--content", "TODO"],
    "import": ["import", "--print"],
    "init": ["init", "--dry-run"],
    "list": ["list"],
    "list-bundle": ["list", "team", "branches"],
    "log": ["log"],
    "log-count": ["log", "--count"],
    "replay": ["replay", "session.jsonl"],
    "test": ["test"],
    "trust": ["trust", "--show"],
}
# The same for commands that change files, in the order in which they run.
CHANGES = {
    "disable": ["disable", "team/deploy"],
    "enable": ["enable", "team/deploy"],
    "install": ["install", "--local"],
    "uninstall": ["uninstall"],
}


def furnish(box):
    """The project's own files, which no release of CPO wrote."""
    use = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "git commit"}}
    line = {
        "type": "assistant",
        "sessionId": "past",
        "cwd": str(box.project),
        "gitBranch": "main",
        "timestamp": "2026-01-01T00:00:00Z",
        "message": {"role": "assistant", "content": [use]},
    }
    permissions = {"permissions": {"deny": ["Bash(make deploy)"]}}
    box.repository({"src/app.py": "print(1)\n", "uv.lock": "", "pyproject.toml": ""})
    box.write("session.jsonl", json.dumps(line) + "\n")
    box.write(".claude/settings.json", json.dumps(permissions))


def cpo(box, *args):
    """Run the command line in a new process. Gives its exit status and what it printed."""
    argv = [sys.executable, "-c", MAIN, *args]
    done = subprocess.run(argv, cwd=box.project, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, done.stdout
