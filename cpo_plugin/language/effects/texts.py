"""`steer`, `message` and `log`: a text for the agent, for the user or for the audit log."""

from cpo_plugin.events.model import Kind
from cpo_plugin.language.effects.base import Effect, Merge
from cpo_plugin.language.findings import Finding, joined, lines_of


class Steer(Effect[Finding]):
    """Add context for Claude."""

    name = "steer"
    needs_hook = True
    alternatives = ("append", "message")
    needs_certainty = True
    keeps_agent_working = True

    def without_hook(self, finding: Finding, kind: Kind) -> None:
        return None

    def merge(self, findings: list[Finding], merge: Merge) -> None:
        merge.context += lines_of(findings)


class Message(Effect[Finding]):
    """Show the user a line."""

    name = "message"
    needs_hook = True
    needs_certainty = True

    def merge(self, findings: list[Finding], merge: Merge) -> None:
        merge.decision.message = joined(findings)


class Log(Effect[Finding]):
    """Add a record to the audit log: `true` or a text."""

    name = "log"
    takes = str | bool
    audited = True
