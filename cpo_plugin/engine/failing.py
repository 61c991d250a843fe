"""What a failure turns into: a refusal, a line for the user, or a line on stderr."""

import os

from cpo_plugin.engine.decision import Finding
from cpo_plugin.events.model import Kind
from cpo_plugin.policy.model import Policy, Rulebook


def fails_open(owner: Policy | Rulebook) -> bool:
    """Pass the rulebook for a failure that is no one policy's."""
    return owner.fail_open or (os.environ.get("CPO_ON_ERROR") == "pass" and not owner.locked)


def own_failure(text: str, kind: Kind, passes: bool, policy: Policy | None = None) -> Finding:
    """CPO's own trouble never holds up a prompt or a stop."""
    blocks = not (kind.keeps_working or kind.name in ("turn.prompt", "turn.expand", "turn.step"))
    effect = "error" if passes else "deny" if blocks else "message"
    return Finding(effect, text, policy, failure=True)
