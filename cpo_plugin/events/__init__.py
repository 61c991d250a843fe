"""The event model, and the action events derived from a tool call."""

from cpo_plugin.events import actions, lifecycle, module
from cpo_plugin.events.model import KINDS

__all__ = ["KINDS", "actions", "lifecycle", "module"]
