"""`deny`, `ask` and `allow`. They merge by `Verdict`'s order: the strictest wins."""

from cpo_plugin.events.actions import AFTER
from cpo_plugin.events.model import Kind
from cpo_plugin.language.effects.base import Effect, Firing
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.shell.model import Command


class Deny(Effect[Finding]):
    """Refuse, with a reason that tells Claude what to do instead."""

    name = "deny"
    needs_hook = True
    alternatives = ("replace",)
    verdicts = (Verdict.DENY,)
    audited = True
    keeps_agent_working = True


class Ask(Effect[Finding]):
    """Put the question to the user."""

    name = "ask"
    needs_hook = True
    alternatives = ("deny",)
    verdicts = (Verdict.ASK,)
    audited = True

    def without_hook(self, finding: Finding, kind: Kind) -> Finding:
        """Refuse where nobody can be asked, or tell the user if it is too late for that."""
        if kind.name in AFTER:
            return finding.recast("message", finding.text)
        return finding.recast("deny", finding.text)


class Grant(Finding, kw_only=True):
    """An `allow` that fired."""

    # Those of a shell call's commands for which the policy's condition held.
    commands: list[Command | None]


class Allow(Effect[Grant]):
    """Skip the permission prompt: `true` or a reason. For a shell call, only if every command in
    it is allowed."""

    name = "allow"
    takes = str | bool
    needs_hook = True
    needs_trust = True
    verdicts = (Verdict.ALLOW,)
    only_before_call = True
    needs_certainty = True

    def apply(self, firing: Firing, value: str | bool) -> None:
        reason = firing.text(value) if isinstance(value, str) else ""
        firing.report(Grant(self.name, reason, commands=firing.matched_commands))

    def without_hook(self, finding: Finding, kind: Kind) -> None:
        return None


class Withhold(Effect[Finding]):
    """Keep this bundle's `allow`s from covering the call, so that the agent's own permission rules
    decide: `true`. It lets a rule on files limit a rule on commands."""

    name = "withhold"
    takes = bool
    only_before_call = True
