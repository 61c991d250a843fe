"""What CPO does for itself as sessions and turns begin."""

import contextlib
import os
import zlib

from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.stores import state as stored_state
from cpo_plugin.engine.stores.state import SESSION, TURN, State
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import TurnPrompt
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment

_DAY = 24 * 3600
_SEEN_BY_THE_USER = ("session.start", "turn.prompt", "tool.call", "turn.end")


def begin(call: Call, state: State) -> list[Finding]:
    if call.kind.name == "turn.prompt" and state.keys(TURN):
        state.write(TURN, "clear")
    if (
        isinstance(call.data, TurnPrompt)
        and call.data.typed
        and "cpo allow" in call.data.prompt.lower()
    ):
        from cpo_plugin.engine.overrides import redeem

        return redeem(call.data.prompt, call, state)
    return []


def notices(call: Call, rules: Rulebook, state: State) -> list[Finding]:
    """Told once a session, and again if they change."""
    if not (rules.warnings or rules.untrusted) or call.kind.name not in _SEEN_BY_THE_USER:
        return []
    lines = [f"CPO: {warning}" for warning in rules.warnings]
    if rules.untrusted:
        lines.append(
            f"CPO skips what this project's untrusted files ask for: {'; '.join(rules.untrusted)}."
            " Review them, then run `cpo trust` (here: `! cpo trust`)."
        )
    text = "\n".join(lines)
    digest = zlib.crc32(text.encode(errors="replace"))
    if state.get(SESSION, "told") == digest:
        return []
    state.write(SESSION, "set", "told", digest)
    return [Finding("message", text)]


def drop_snapshots(call: Call) -> None:
    """A command that was declined gets no result, so nothing else removes its snapshot."""
    if call.kind.name not in ("turn.end", "session.end"):
        return
    folder = places.data("snapshots", environment=call.environment)
    start = places.file_name(call.session.id) + "-"
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            # A subagent may still be at work when the turn ends.
            in_use = call.kind.name == "turn.end" and name.endswith(".subagent")
            if name.startswith(start) and not in_use:
                files.remove(os.path.join(folder, name))


def prune(session_id: str, environment: Environment = PROCESS) -> None:
    with contextlib.suppress(OSError):
        os.utime(stored_state.location(session_id, environment))
    files.remove_older(places.store("state", environment=environment), stored_state.KEPT_SECONDS)
    files.remove_older(places.data("snapshots", environment=environment), _DAY)
    files.remove_older(places.data("cache", environment=environment), 30 * _DAY)
