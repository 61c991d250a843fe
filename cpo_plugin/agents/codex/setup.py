"""Sets CPO up in Codex, which skips every hook until the user has trusted it."""

import contextlib
import json
import tomllib
from collections.abc import Iterator

from cpo_plugin import __version__
from cpo_plugin.agents.codex.folders import home
from cpo_plugin.agents.decoding import Json
from cpo_plugin.agents.setup.hook_files import HookFileSetup
from cpo_plugin.agents.setup.protocol import Check, Plugin
from cpo_plugin.system import files, process
from cpo_plugin.system.display import count
from cpo_plugin.system.environment import PROCESS
from cpo_plugin.system.errors import CpoError

_ANSWER_SECONDS = 20
_TRUSTED = ("trusted", "managed")
_HOW_TO_TRUST = "Start `codex`, and trust CPO's hooks when it offers to review them (or in /hooks)."


class CodexSetup(HookFileSetup):
    """`HookFileSetup` and `AgentSetup` describe the methods."""

    next_step = f"Codex skips hooks until they are trusted. {_HOW_TO_TRUST}"

    def plugin(self, project: str) -> Plugin | None:
        with contextlib.suppress(tomllib.TOMLDecodeError, OSError, AttributeError):
            config = tomllib.loads(files.read_text(f"{home(PROCESS)}/config.toml") or "")
            for name, table in config.get("plugins", {}).items():
                if name.partition("@")[0] == "cpo":
                    return Plugin(name, table.get("enabled", True), f"codex plugin remove {name}")
        return None

    def examine_switches(self, project: str) -> Iterator[Check]:
        listed = listed_hooks(project)
        if listed is None:
            detail = "`codex app-server` gave no list of hooks, so their trust is unknown"
            yield Check("codex", "warning", detail, f"Put `codex` on the PATH. {_HOW_TO_TRUST}")
            return
        ours = [hook for hook in listed if "/hooks/launch.sh" in str(hook.get("command"))]
        skipped = [hook for hook in ours if not _runs(hook)]
        if not ours:
            fix = "Trust this project in Codex, and see that config.toml doesn't turn hooks off."
            yield Check("codex", "fail", "Codex loads none of CPO's hooks here", fix)
        elif skipped:
            detail = (
                f"Codex skips {len(skipped)} of CPO's {count(len(ours), 'hook')} as untrusted or"
                " disabled. Each new version of CPO must be trusted again"
            )
            yield Check("codex", "fail", detail, _HOW_TO_TRUST)
        else:
            yield Check("codex", "ok", f"Codex trusts CPO's {count(len(ours), 'hook')}")


def _runs(hook: Json) -> bool:
    return hook.get("trustStatus") in _TRUSTED and hook.get("enabled") is not False


def listed_hooks(project: str) -> list[Json] | None:
    """Ask Codex which hooks it would load in the project. None if it doesn't say."""
    client = {"clientInfo": {"name": "cpo", "version": __version__}}
    requests = [
        {"id": 1, "method": "initialize", "params": client},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [project]}},
    ]
    with contextlib.suppress(CpoError, ValueError, LookupError, TypeError):
        finished = process.run(
            ["codex", "app-server"],
            stdin="".join(json.dumps(request) + "\n" for request in requests).encode(),
            timeout=_ANSWER_SECONDS,
            until=lambda output: _reply_with_hooks(output) is not None,
        )
        reply = _reply_with_hooks(finished.output)
        if reply is not None:
            return [hook for entry in reply["result"]["data"] for hook in entry["hooks"]]
    return None


def _reply_with_hooks(output: bytes) -> Json | None:
    """Find the answer to `hooks/list` among the app server's complete lines."""
    for line in output.split(b"\n")[:-1]:
        reply: Json = json.loads(line)
        if reply.get("id") == 2:
            return reply
    return None
