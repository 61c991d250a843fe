"""The rules in force, in words. The lists change only when a policy file does."""

from cpo_plugin.policy.model import Policy
from cpo_plugin.policy.templates import fill
from cpo_plugin.policy.values.registry import IN_MEMORY, Subject, value


@value("rules.denying", IN_MEMORY)
def denying(subject: Subject) -> list[str]:
    """A line for each policy in force that can refuse: its description, else its reason, then its
    [bundle/id]. Observed policies and those of untrusted files are left out."""
    return _lines(subject, "deny")


@value("rules.asking", IN_MEMORY)
def asking(subject: Subject) -> list[str]:
    """As rules.denying, for the policies that can put a question to the user."""
    return _lines(subject, "ask")


@value("rules.active", IN_MEMORY)
def active(subject: Subject) -> list[str]:
    """The bundle/id of each policy that acts: it is on, has any trust it needs, and isn't only
    observed."""
    return [policy.id for policy in subject.policies if not policy.observed]


def _lines(subject: Subject, effect: str) -> list[str]:
    # These lines are made for the system prompt, which an untrusted file may not write to.
    acting = (p for p in subject.policies if effect in p.then and p.trusted and not p.observed)
    return [_line(policy, effect) for policy in sorted(acting, key=lambda policy: policy.id)]


def _line(policy: Policy, effect: str) -> str:
    words = policy.description or fill(policy.then[effect], lambda _: "…")
    return f"{' '.join(words.split())} [{policy.id}]"
