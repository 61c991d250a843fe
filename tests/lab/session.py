"""One `claude -p` session of the real host, offline, and all that could be seen of it."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from typing import NamedTuple

from tests.lab.model import ScriptedModel, serving
from tests.sandbox import wait_until

TIMEOUT_SECONDS = 300
# The plugin installs its runtime from a hook, which has only the host's environment.
_FOR_INSTALLERS = re.compile(r"(PIP|UV_(?!RUN)|SSL|PYENV).*|.*_(PROXY|CA_BUNDLE)", re.IGNORECASE)


class ToolResult(NamedTuple):
    is_error: bool
    text: str


@dataclass
class Session:
    # The host's stream-json output, hook runs included.
    events: list[dict]
    # The bodies that the model received.
    requests: list[dict]
    stderr: str

    @property
    def id(self):
        return next(event["session_id"] for event in self.events if "session_id" in event)

    @property
    def results(self):
        """Each tool call's outcome, as the model sees it."""
        contents = (e["message"]["content"] for e in self.events if e.get("type") == "user")
        return [
            ToolResult(bool(block.get("is_error")), text_of(block.get("content", "")))
            for content in contents
            if isinstance(content, list)
            for block in content
            if block["type"] == "tool_result"
        ]

    @property
    def steps(self):
        """The requests of the agent loop, without those for titles and the like."""
        return [request for request in self.requests if request.get("tools")]

    @property
    def notices(self):
        """What the host itself told the user. A hook's raw output doesn't count."""
        shown = (e for e in self.events if e.get("type") in ("system", "result"))
        hidden = ("init", "hook_started", "hook_progress", "hook_response")
        keys = ("content", "text", "message", "result")
        return "\n".join(
            str(e[key]) for e in shown if e.get("subtype") not in hidden for key in keys if key in e
        )

    def model_saw(self, text):
        return json.dumps(text)[1:-1] in json.dumps(self.requests)


def text_of(content):
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


def host_env(home, model_url):
    """The host's whole environment: nothing of the user's own Claude Code reaches it."""
    return {
        name: value for name, value in os.environ.items() if _FOR_INSTALLERS.fullmatch(name)
    } | {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "SHELL": shutil.which("bash"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": "dummy-key-for-the-mock",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }


def run_session(
    claude, project, script, *, home, plugin=None, prompt="Do the task.", args=(), env=None
):
    """The model follows `script`. Nobody answers a permission prompt, so name the tools that
    need none in args: ["--allowedTools", "Bash,Write"]. A list of prompts makes a turn of each."""
    command = [claude, "-p", "--verbose", "--output-format", "stream-json"]
    command += [*(["--plugin-dir", plugin] if plugin else []), *args]
    command += ["--input-format", "stream-json"] if isinstance(prompt, list) else []
    model = ScriptedModel(script)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, serving(model) as url:
        whole = host_env(home, url) | {"TMPDIR": scratch} | (env or {})
        stdout, stderr = _run(command, project, whole, prompt)
    events = [json.loads(line) for line in stdout.split("\n") if line.startswith("{")]
    assert events, f"the host did not start: {stderr}"
    return Session(events, model.requests, stderr)


def _run(command, cwd, env, prompt):
    # Files, not pipes: a process that the host leaves behind can't hold up the read.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        streams = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": stderr}
        host = subprocess.Popen(command, cwd=cwd, env=env, start_new_session=True, **streams)
        try:
            if isinstance(prompt, list):
                _converse(host, prompt, stdout)
            host.communicate(b"" if isinstance(prompt, list) else prompt.encode(), TIMEOUT_SECONDS)
        finally:
            # SIGTERM first, so that the host can stop the commands it started.
            for number in (signal.SIGTERM, signal.SIGKILL):
                if host.poll() is None:
                    os.killpg(host.pid, number)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        host.wait(5)
        stdout.seek(0)
        stderr.seek(0)
        return stdout.read().decode(errors="replace"), stderr.read().decode(errors="replace")


def _converse(host, prompts, stdout):
    def turns_ended():
        size = os.fstat(stdout.fileno()).st_size
        return os.pread(stdout.fileno(), size, 0).count(b'"type":"result"')

    for sent, prompt in enumerate(prompts, 1):
        message = {"type": "user", "message": {"role": "user", "content": prompt}}
        host.stdin.write(json.dumps(message).encode() + b"\n")
        host.stdin.flush()
        wait_until(lambda sent=sent: turns_ended() >= sent, TIMEOUT_SECONDS)
