"""A scratch home and repository, and the plugin's hooks started as Claude Code starts them."""

import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BARE_PYTHON = [os.path.realpath(sys.executable), "-I", "-S", "-c", "pass"]
COLD = {"CPO_WORKER": "0"}
# Each other agent's name for its shell tool, and for the hooks before and after a tool.
AGENTS = {
    "codex": ("Bash", "PreToolUse", "PostToolUse"),
    "copilot": ("Bash", "PreToolUse", "PostToolUse"),
    "gemini": ("run_shell_command", "BeforeTool", "AfterTool"),
}
_INSTALLER_VARIABLES = re.compile(r"(PIP|UV|SSL)_.*|.*_(PROXY|CA_BUNDLE)", re.IGNORECASE)

Json = dict[str, Any]


class Rig:
    def __init__(self, folder: Path) -> None:
        self.home = folder / "home"
        self.project = self.home / "project"
        self.data = folder / "data"
        self.session = str(uuid.uuid4())
        self.call_number = 0
        self.hooks = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
        self.env = {k: v for k, v in os.environ.items() if _INSTALLER_VARIABLES.fullmatch(k)} | {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "CPO_PYTHON": BARE_PYTHON[0],
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_PLUGIN_ROOT": str(ROOT),
            "CLAUDE_PLUGIN_DATA": str(self.data),
        }
        self.write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
        self.write(".gitignore", ".env\nbuild/\n")
        self.write("src/app.py", "print('hello')\n")
        self.git("init", "--initial-branch=topic")
        self.commit()
        self.write("src/app.py", "print('not committed')\n")
        self.write(".env", "API_KEY=dummy\n")

    def write(self, name: str, text: str) -> Path:
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def git(self, *args: str) -> None:
        subprocess.run(
            ["git", *args], cwd=self.project, env=self.env, capture_output=True, check=True
        )

    def commit(self) -> None:
        self.git("add", ".")
        self.git("-c", "gc.auto=0", "commit", "-qm", "Files")

    def payload(self, hook: str, fields: Json) -> bytes:
        common = {"session_id": self.session, "transcript_path": "", "cwd": str(self.project)}
        text = json.dumps(
            common | {"hook_event_name": hook, "tool_use_id": f"t{self.call_number}"} | fields
        )
        return (
            text.replace("{project}", str(self.project)).replace("{home}", str(self.home)).encode()
        )

    def run(self, argv: Sequence[str], stdin: bytes = b"", env: Json | None = None) -> "Timed":
        started = time.perf_counter()
        done = subprocess.run(
            argv, input=stdin, cwd=self.project, env=self.env | (env or {}), capture_output=True
        )
        return Timed(done, time.perf_counter() - started)

    def argv(self, hook: str) -> list[str]:
        return ["/bin/sh", "-c", self.hooks[hook][0]["hooks"][0]["command"]]

    def fire(self, hook: str, fields: Json | None = None, env: Json | None = None) -> "Timed":
        self.call_number += hook == "PreToolUse"
        session = {"CLAUDE_CODE_SESSION_ID": (fields or {}).get("session_id", self.session)}
        return self.run(self.argv(hook), self.payload(hook, fields or {}), session | (env or {}))

    def fire_as(self, agent: str, fields: Json, has_run: bool = False) -> "Timed":
        """Send the hook before or after a shell call, as another agent would."""
        tool, before, after = AGENTS[agent]
        hook = after if has_run else before
        self.call_number += not has_run
        argv = ["/bin/sh", f"{ROOT}/hooks/launch.sh", f"{agent}:{hook}"]
        payload = self.payload(hook, fields | {"tool_name": tool})
        return self.run(argv, payload, {"PWD": str(self.project)})

    def workers(self) -> list[int]:
        pids = []
        for slot in self.data.glob("run/*/[1-9]"):
            with contextlib.suppress(OSError, IndexError):  # it is replaced after every call
                pids.append(int(slot.read_text().split()[0]))
        return pids

    def warm_up(self) -> None:
        for _ in range(3):
            self.fire("SessionStart", {"source": "startup"})
            time.sleep(1)


class Timed:
    def __init__(self, done: "subprocess.CompletedProcess[bytes]", seconds: float) -> None:
        self.answer = done.returncode, done.stdout, done.stderr
        self.ms = seconds * 1000


@contextlib.contextmanager
def scratch() -> Iterator[Rig]:
    # Not in the temporary folder, which the guards treat as fair game.
    (parent := Path.home() / ".cache").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="cpo-bench-", dir=parent)).resolve()
    try:
        yield Rig(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def bash(command: str) -> Json:
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def read_calls(path: Path) -> list[Json]:
    """A JSON object a line, with `command`, or with `tool` and `input`. They are never run."""
    rows = (json.loads(line) for line in path.read_text().splitlines() if line.strip())
    return [
        bash(r["command"]) if "command" in r else {"tool_name": r["tool"], "tool_input": r["input"]}
        for r in rows
    ]


def percentile(values: Sequence[float], percent: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[percent - 1]


def resident_mb(pid: int) -> float:
    return (
        int(subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True).stdout) / 1024
    )
