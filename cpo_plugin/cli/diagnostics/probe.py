"""Real hooks through the real launcher, in a scratch project that has one policy."""

import contextlib
import json
import os
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from cpo_plugin.host.claude.settings import Launch
from cpo_plugin.system import files, places
from cpo_plugin.system.errors import CpoError
from cpo_plugin.worker import folder

HOOK_SECONDS = 300  # the first may have a runtime to install
WORKER_START_SECONDS = 15
_REASON = "The probe was heard."
_BUNDLE = f"""
[[policy]]
id = "refuse"
on = "shell.exec"
when.command = "cpo-probe"
then.deny = "{_REASON}"
"""


class Probe:
    def __init__(self, launch: Launch) -> None:
        self.launch, self.session = launch, f"probe-{uuid.uuid4()}"
        self.project, self.run = places.data("probe"), places.data("run", self.session)

    def refuses(self) -> None:
        """Raises CpoError unless the one command is refused and another passes."""
        if _REASON not in (said := self._call("true && cpo-probe")):
            raise CpoError(f"a call that must be refused got {said or 'no answer'}")
        if "permissionDecision" in (said := self._call("true")):
            raise CpoError(f"a harmless call got {said}")

    def warm_seconds(self) -> float:
        """A worker names new pipes for each call, which shows that it took this one."""
        deadline = time.monotonic() + WORKER_START_SECONDS
        while not (before := self._slots()) and time.monotonic() < deadline:
            time.sleep(0.02)
        started = time.monotonic()
        said = self._call("cpo-probe")
        if not before or self._slots() == before or _REASON not in said:
            raise CpoError("no worker answered, so each hook starts Python afresh")
        return time.monotonic() - started

    def _slots(self) -> list[str]:
        texts = (files.read_text(f"{self.run}/{slot}") for slot in range(1, folder.SLOTS + 1))
        return [text for text in texts if text]

    def _call(self, command: str) -> str:
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": self.session,
            "cwd": self.project,
            "tool_name": "Bash",
            "tool_input": {"command": command},
        }
        # A config folder of its own keeps the probe out of the user's audit log.
        env = os.environ | {
            "CLAUDE_CONFIG_DIR": f"{self.project}/config",
            "CLAUDE_PLUGIN_DATA": places.data().rstrip("/"),
            "CLAUDE_PROJECT_DIR": self.project,
            "CLAUDE_CODE_SESSION_ID": self.session,
        }
        try:
            done = subprocess.run(
                self.launch.argv("PreToolUse"),
                input=json.dumps(payload).encode(),
                capture_output=True,
                cwd=self.project,
                env=env,
                timeout=HOOK_SECONDS,
            )
            json.loads(done.stdout or "{}")
        except subprocess.TimeoutExpired:
            raise CpoError(f"the launcher gave no answer in {HOOK_SECONDS} s") from None
        except ValueError:
            raise CpoError(f"the answer is not JSON alone: {done.stdout[:200]!r}") from None
        return files.as_text(done.stdout or done.stderr).strip()


@contextlib.contextmanager
def probing(launch: Launch) -> Iterator[Probe]:
    probe = Probe(launch)
    files.make_private_folder(places.data())
    with files.locked(f"{probe.project}.lock"):
        try:
            Path(probe.project, "config/policies").mkdir(parents=True, exist_ok=True)
            Path(probe.project, "config/policies/probe.toml").write_text(_BUNDLE)
            yield probe
        finally:
            folder.close(probe.run)
            shutil.rmtree(probe.project, ignore_errors=True)
