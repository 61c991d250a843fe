"""Keeps the present turn and the last exchanges, for `cpo undo`, `session.prompt` and `judge`.

They are kept masked, and only as far as the policies in force have a use for them.
"""

import os

from cpo_plugin.engine.stores.state import SESSION, State
from cpo_plugin.engine.watching import reads_conversation, takes_checkpoints
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import TurnEnd, TurnPrompt
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system.text import printable

MAX_MESSAGE_LENGTH = 4000
MAX_MESSAGES = 10
_MAX_TITLE_LENGTH = 100

# Keys in the state.
_TURN = "turn"
_PROMPT = "prompt"
_CONVERSATION = "conversation"


def present(call: Call, state: State) -> dict[str, str]:
    """Return the turn's `id` and the start of its `prompt`. Until a prompt, the session is one."""
    return state.get(SESSION, _TURN) or {"id": printable(call.session.id)}


def recall(call: Call, rules: Rulebook, state: State) -> None:
    """Fill in the session's `prompt` and `conversation`, with what this call itself says."""
    if not rules.derived(reads_conversation):
        return
    session = call.session
    session.prompt = state.get(SESSION, _PROMPT)
    messages = list(state.get(SESSION, _CONVERSATION) or [])
    if isinstance(call.data, TurnPrompt) and call.data.typed:
        session.prompt = _as_kept(call.data.prompt, call)
        messages.append(_message("user", session.prompt))
    elif isinstance(call.data, TurnEnd) and call.data.last_assistant_message:
        # Of several attempts to stop, the last one stands.
        if messages and messages[-1].startswith("agent:"):
            messages.pop()
        messages.append(_message("agent", _as_kept(call.data.last_assistant_message, call)))
    session.conversation = messages[-MAX_MESSAGES:]


def note(call: Call, rules: Rulebook, state: State) -> None:
    """Begin a turn at a prompt of the user's, and keep what `recall` has added."""
    if isinstance(call.data, TurnPrompt | TurnEnd) and rules.derived(reads_conversation):
        state.write(SESSION, "set", _PROMPT, call.session.prompt)
        state.write(SESSION, "set", _CONVERSATION, call.session.conversation)
    if not isinstance(call.data, TurnPrompt) or not call.data.typed:
        return
    if takes_checkpoints(rules) or any(policy.asks_model for policy in rules.policies):
        from cpo_plugin.secrets.records import mask_and_shorten  # late: most hooks keep no text

        title = mask_and_shorten(call.data.prompt, _MAX_TITLE_LENGTH, secrets=call.secrets)
        state.write(SESSION, "set", _TURN, {"id": os.urandom(6).hex(), "prompt": printable(title)})


def _as_kept(text: str, call: Call) -> str:
    """Mask a message, and drop the middle of a long one: the request is often at its end."""
    from cpo_plugin.secrets.records import mask_secrets  # late, as in `note`

    masked = mask_secrets(text, secrets=call.secrets)
    if len(masked) <= MAX_MESSAGE_LENGTH:
        return masked
    half = MAX_MESSAGE_LENGTH // 2
    return f"{masked[: half - 1]}…{masked[-half:]}"


def _message(speaker: str, text: str) -> str:
    """Indent all lines but the first, so that none can pass for the other speaker's."""
    return f"{speaker}: " + "\n  ".join(text.splitlines())
