"""Works out which events the policies in force need to hear of.

The engine, the launcher's idle list and the hooks module's watch list all go by this one table.
"""

from msgspec import Struct

from cpo_plugin.events import KINDS
from cpo_plugin.events.actions import AFTER, BEFORE
from cpo_plugin.events.model import Kind
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.language.values.earlier import judges_commits

# The events that CPO needs for itself, whatever the policies are.
_ALWAYS_WATCHED = (
    "session.start",  # to warn, and to prune old files
    "turn.prompt",  # to begin a turn, and to read override codes
    "turn.end",  # to keep the agent's reply, and to list what an unattended turn has held back
    "session.end",  # to stop the worker
    "workspace.directory",  # to learn of folders added to the session
)
_FIXED_VALUES = ("data", "options", "rules")


class Watch(Struct):
    """What the policies want of one event. Only the hooks module's events are narrowed."""

    # Tools, sections, agents or skills. None stands for any.
    names: list[str] | None = None
    # Whether the first reply stands for the same input, until a policy file changes.
    steady: bool = False


def watched_events(rules: Rulebook) -> dict[str, Watch]:
    """Return the lifecycle events whose hooks have work to do."""
    return rules.derived(_find_watched_events)


def takes_checkpoints(rules: Rulebook) -> bool:
    """Whether any policy keeps files for `cpo undo`."""
    return any("checkpoint" in policy.then for policy in rules.policies)


def reads_conversation(rules: Rulebook) -> bool:
    """Whether any policy reads `session.prompt` or `session.conversation`."""
    names = {".".join(path.split(".")[:2]) for policy in rules.policies for path in policy.reads}
    return bool(names & {"session.prompt", "session.conversation"})


def events_after_checkpoints(rules: Rulebook) -> set[str]:
    """Return the events that have work to do while a call with a checkpoint is unfinished."""
    if takes_checkpoints(rules):
        return set(AFTER)
    return set()


def _find_watched_events(rules: Rulebook) -> dict[str, Watch]:
    names = set(_ALWAYS_WATCHED)
    if rules.faults or rules.warnings or rules.untrusted:
        names.update(BEFORE)
    for policy in rules.policies:
        for event in policy.events:
            if event == "file.written" and not policy.watches_written:
                continue
            if event == "file.write":
                # It also arises after a tool has run, but only for a policy that `sees_applied`.
                names.update(BEFORE)
            else:
                names.update(KINDS[event].sources or [event])
        if policy.watches_written or judges_commits(policy):
            names.update(BEFORE, AFTER)
    return {name: _watch(kind, rules) for name, kind in KINDS.items() if name in names}


def _watch(kind: Kind, rules: Rulebook) -> Watch:
    if not kind.in_module:
        return Watch()
    policies = [policy for policy in rules.policies if kind.name in policy.events]
    names = None
    if all(kind.name in policy.required_names for policy in policies):
        names = [name for policy in policies for name in policy.required_names[kind.name]]
    return Watch(names, _is_steady(kind, policies))


def _is_steady(kind: Kind, policies: list[Policy]) -> bool:
    """Whether a reply may be reused. If the head of each request varied, none would be cached."""
    if kind.gate == "text":
        return kind.name != "skill.prompt"
    if kind.gate != "offer":
        return False
    return all(path.startswith(_FIXED_VALUES) for policy in policies for path in policy.reads)
