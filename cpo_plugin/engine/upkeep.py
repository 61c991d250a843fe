"""CPO's own housekeeping as sessions and turns begin and end."""

import time
import zlib

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.stores import session_files, tally
from cpo_plugin.engine.stores.state import SESSION, TURN, State
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import TurnPrompt
from cpo_plugin.language.findings import Finding
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.text import printable

FETCH_SECONDS = 15
_CACHE_SECONDS = 30 * 24 * 3600
_EVENTS_THAT_SHOW_MESSAGES = ("session.start", "turn.prompt", "tool.call", "turn.end")
# The key in the state for a checksum of the notices that the user has last seen.
_SHOWN_NOTICES = "told"


def begin(call: Call, state: State) -> list[Finding]:
    """On a prompt, forget the last turn's state and redeem any override codes the user typed."""
    if call.kind.name == "turn.prompt" and state.keys(TURN):
        state.write(TURN, "clear")
    if not isinstance(call.data, TurnPrompt) or not call.data.typed:
        return []
    if "cpo allow" not in call.data.prompt.lower():
        return []
    # Imported late: it loads OpenSSL, which would add to the start-up of every hook.
    from cpo_plugin.engine.overrides import redeem

    return redeem(call.data.prompt, call, state)


def fetch_missing_pins(rules: Rulebook, context: RunContext) -> list[str]:
    """Fetch what is missing from the URLs that the user chose. Return a line for each failure."""
    # Imported late: few sessions start with a pin missing.
    from cpo_plugin.config.pinned import fetching
    from cpo_plugin.config.trust.project import may_fetch_unasked
    from cpo_plugin.git.fetch import FetchLimits

    missing = [pin for pin in rules.pins if pin.commit and not pin.is_fetched]
    wanted = [pin for pin in missing if may_fetch_unasked(pin, context.environment)]
    if not wanted:
        return []
    context.before_programs()
    limits = FetchLimits(time.monotonic() + FETCH_SECONDS)
    failures = fetching.sync(wanted, limits, context.environment)
    return [
        printable(f'CPO could not fetch the source "{pin.name}": {cause}.')
        for pin, cause in failures.items()
    ]


def notices(call: Call, rules: Rulebook, state: State) -> list[Finding]:
    """Tell the user of warnings and untrusted files: once a session, and again if they change."""
    if call.kind.name not in _EVENTS_THAT_SHOW_MESSAGES:
        return []
    lines = [f"CPO: {warning}" for warning in rules.warnings]
    if rules.untrusted:
        lines.append(
            f"CPO waits for your trust in this project's files: {'; '.join(rules.untrusted)}."
            " Review that with `! cpo trust --show`. If you want it, run `! cpo trust`."
        )
    if not lines:
        return []
    # `claude -p` shows nothing that a session's start says, so this waits for the prompt.
    if call.kind.name == "session.start" and not call.attended:
        return []
    text = "\n".join(lines)
    checksum = zlib.crc32(text.encode(errors="replace"))
    misses_a_pin = not all(pin.is_fetched for pin in rules.pins)
    is_due_again = misses_a_pin and call.kind.name == "session.start"
    if state.get(SESSION, _SHOWN_NOTICES) == checksum and not is_due_again:
        return []
    state.write(SESSION, "set", _SHOWN_NOTICES, checksum)
    return [Finding("message", text)]


def drop_notes(call: Call) -> None:
    """Remove the session's leftover notes on calls when a turn or the session ends.

    A command that was declined gets no result, so nothing else removes its note.
    """
    if call.kind.name in ("turn.end", "session.end"):
        session_files.remove_calls(call.session.id, call.environment)


def prune(session_id: str, environment: Environment) -> None:
    """Remove old state, tallies and caches. This session's state stays, however old it is."""
    session_files.prune(session_id, environment)
    files.remove_older(tally.folder(environment), tally.KEPT_SECONDS)
    files.remove_older(places.data("cache", environment=environment), _CACHE_SECONDS)
