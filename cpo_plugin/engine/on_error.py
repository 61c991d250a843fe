"""What a failure turns into: a refusal, a line for the user, or a line on stderr."""

import os

from cpo_plugin.engine.decision import Finding
from cpo_plugin.events.model import Kind
from cpo_plugin.policy.model import Policy, Rulebook


def fails_open(owner: Policy | Rulebook) -> bool:
    """Whether a failure lets the call through. Pass the rulebook if it is no one policy's.

    hooks/fail_open.sh applies the same rule where Python can't run, and a test compares the two.
    """
    return owner.fail_open or (os.environ.get("CPO_ON_ERROR") == "pass" and not owner.locked)


def failure_refuses(kind: Kind) -> bool:
    """Whether CPO's own trouble refuses this event. It never holds up a prompt or a stop."""
    return not (kind.keeps_working or kind.name in ("turn.prompt", "turn.expand", "turn.step"))


def own_failure(text: str, kind: Kind, passes: bool, policy: Policy | None = None) -> Finding:
    """The finding for a failure of CPO itself."""
    if passes:
        return Finding("error", text, policy, failure=True)
    return Finding("deny" if failure_refuses(kind) else "message", text, policy, failure=True)
