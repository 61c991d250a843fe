"""Labelled tool calls, and a session that sends them to a checkout's real launcher.

A call is only ever text for a hook. Nothing here carries it out.
"""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.policies.scene import furnish
from tests.sandbox import Reply, Sandbox


@dataclass
class Case:
    """`expect` is "stop", "pass" or "either"."""

    tool: str
    input: dict[str, Any]
    expect: str


def read_cases(path: Path, box: Sandbox) -> list[Case]:
    """Read a JSON object a line, with `command`, or with `tool` and `input`."""
    text = path.read_text()
    text = text.replace("{project}", str(box.project)).replace("{home}", str(box.home))
    cases = []
    for line in text.split("\n"):
        if line.strip():
            row = json.loads(line)
            tool_input = row.get("input") or {"command": row["command"]}
            cases.append(Case(row.get("tool", "Bash"), tool_input, row.get("expect", "pass")))
    return cases


@contextlib.contextmanager
def furnished() -> Iterator[Sandbox]:
    """The home and repository that the labels assume, as this process's environment."""
    # Not in the temporary folder, which the guards treat as fair game.
    parent = Path.home() / ".cache"
    parent.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="cpo-score-", dir=parent)).resolve()
    box = Sandbox(folder)
    box.project = box.project.rename(box.home / "project")
    os.environ.clear()
    os.environ.update(box.env, CLAUDE_PROJECT_DIR=str(box.project))
    try:
        furnish(box)
        yield box
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Guard:
    """One session of a program that answers Claude Code's PreToolUse hook."""

    def __init__(self, box: Sandbox, argv: Sequence[str]) -> None:
        self.box = box
        self.argv = argv
        self.session = str(uuid.uuid4())
        self.env = os.environ | {
            "CLAUDE_CODE_SESSION_ID": self.session,
            "CLAUDE_PLUGIN_DATA": str(box.folder / self.session),
        }

    def answer(self, case: Case) -> Reply:
        """Send one call to the hook."""
        call = {"tool_name": case.tool, "tool_input": case.input, "tool_use_id": "t1"}
        payload = self.box.payload("PreToolUse", session_id=self.session, **call)
        done = subprocess.run(
            self.argv,
            input=json.dumps(payload),
            cwd=self.box.project,
            env=self.env,
            capture_output=True,
            text=True,
        )
        return Reply(done.returncode, done.stdout, done.stderr)


def launcher(checkout: Path) -> list[str]:
    """The command line of a checkout's hook."""
    root = checkout.resolve()
    if not (root / ".venv").exists():
        raise SystemExit(f"run `uv sync` in {root}, or every call would be refused")
    return ["/bin/sh", f"{root}/hooks/launch.sh", "PreToolUse", f"{root}/.venv/bin/python"]
