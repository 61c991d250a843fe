"""The lifecycle events by the customary names of their hooks, and the reverse."""

from cpo_plugin.events import KINDS

BY_HOOK = {kind.hook: kind for kind in KINDS.values() if kind.hook}
HOOK_NAMES = {kind.name: hook for hook, kind in BY_HOOK.items()}
