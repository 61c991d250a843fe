"""What the policies in force need to hear of: hooks, and files on disk."""

import itertools
import os
from collections.abc import Iterator

from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.plan import admits_path
from cpo_plugin.events import KINDS
from cpo_plugin.events.actions import AFTER, BEFORE
from cpo_plugin.events.call import Call
from cpo_plugin.policy.globs import literal_prefix
from cpo_plugin.policy.model import Policy, Rulebook

MAX_WATCHED_FILES = 1000
MAX_SEARCHED_FILES = 50_000
# CPO's own upkeep: warnings and pruning, a new turn and its pass codes, the worker's leave,
# and folders added to the session.
_ALWAYS = ("session.start", "turn.prompt", "session.end", "workspace.directory")


def watched_events(rules: Rulebook) -> set[str]:
    """The lifecycle events whose hooks have work to do."""
    return rules.derived(_watched_events)


def _watched_events(rules: Rulebook) -> set[str]:
    names = {*_ALWAYS, *(BEFORE if rules.faults or rules.warnings or rules.untrusted else ())}
    for policy in rules.policies:
        for event in policy.events:
            sources = BEFORE if event == "file.write" else KINDS[event].sources
            names.update(sources or [event])
        if policy.sees_applied:
            names.update(BEFORE, AFTER)
    return names


def watch_paths(call: Call, rules: Rulebook) -> tuple[list[str], list[Finding]]:
    """The paths for the host to watch, and a message for each policy that gets only some.

    The host takes no globs. It gets each one's fixed folder, and the files that match today.
    """
    paths: list[str] = []
    messages = []
    for policy in rules.policies:
        if "workspace.file" not in policy.events:
            continue
        own, is_complete = _paths_of(policy, call)
        paths += own
        if not is_complete:
            text = (
                f"CPO watches only some of the files that {policy.id} names."
                " Begin each of its `paths` with a folder, as in `config/*.ini`."
            )
            messages.append(Finding("message", text, policy))
    return list(dict.fromkeys(paths)), messages


def _paths_of(policy: Policy, call: Call) -> tuple[list[str], bool]:
    """One policy's paths, and whether they cover all the files that it names."""
    paths, is_complete = [], True
    for glob in policy.paths or ():
        prefix = literal_prefix(glob.pattern)
        base = "/" if glob.base == "root" else policy.folder or call.session.project
        start = os.path.join(base, prefix.lstrip("/"))
        if prefix == glob.pattern and not os.path.isdir(start):
            if admits_path(policy, call, start):
                paths.append(start)
            continue
        if not glob.include:
            continue
        searched = list(itertools.islice(_walk(start), MAX_SEARCHED_FILES + 1))
        matching = (path for path in searched if admits_path(policy, call, path))
        found = list(itertools.islice(matching, MAX_WATCHED_FILES + 1))
        if prefix.strip("/"):
            paths.append(start)  # so that files made later, or past the limits, are seen too
        elif len(searched) > MAX_SEARCHED_FILES or len(found) > MAX_WATCHED_FILES:
            is_complete = False
        paths += found[:MAX_WATCHED_FILES]
    return paths, is_complete


def _walk(start: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(start):
        subfolders[:] = sorted(set(subfolders) - {".git", ".venv", "node_modules"})
        yield from (os.path.join(folder, name) for name in sorted(names))
