"""`once`: policies that fire at most once in a session, or in a turn."""

from cpo_plugin.engine.round import Round
from cpo_plugin.engine.stores.state import SESSION, TURN
from cpo_plugin.language import effects
from cpo_plugin.language.model import Policy


def is_spent(policy: Policy, round: Round) -> bool:
    """Whether the policy has fired on an earlier call."""
    if round.context.claims.get(policy.id):
        return False  # the mark is this call's own, from an attempt that met a conflict
    return bool(round.context.state.get(*_mark(policy, round)))


def spend(policy: Policy, round: Round) -> bool:
    """Mark the policy as fired. Return False if a parallel call was first."""
    context = round.context
    space, key = _mark(policy, round)
    if not (context.live and effects.starts_programs(policy.then)) or policy.observed:
        context.state.write(space, "set", key, True)
        return True
    # A program can't be taken back if the commit meets a conflict, so store the mark now.
    context.before_programs()
    if policy.id not in context.claims:
        context.claims[policy.id] = context.state.claim(space, key)
    return context.claims[policy.id]


def _mark(policy: Policy, round: Round) -> tuple[str, str]:
    """Return the space and the key at which the state says that a policy has fired."""
    if policy.once == "turn":
        return TURN, f"{round.call.session.prompt_id} once {policy.id}"
    return SESSION, f"once {policy.id}"
