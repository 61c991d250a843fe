"""What the policies in force need to hear of: hooks, and files on disk."""

import itertools
import os
from collections.abc import Iterator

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


def watch_paths(call: Call, rules: Rulebook) -> list[str]:
    """The host takes no globs. It gets each one's fixed folder, and the files that match today."""
    paths = (
        p
        for policy in rules.policies
        if "workspace.file" in policy.events
        for p in _files(policy, call)
    )
    return list(dict.fromkeys(itertools.islice(paths, MAX_WATCHED_FILES)))


def _files(policy: Policy, call: Call) -> Iterator[str]:
    for glob in policy.paths or ():
        prefix = literal_prefix(glob.pattern)
        start = os.path.join(
            "/" if glob.base == "root" else policy.folder or call.session.project,
            prefix.lstrip("/"),
        )
        named = prefix == glob.pattern and not os.path.isdir(start)
        if prefix.strip("/") and glob.include and not named:
            yield start  # so that files made later are seen too
        found = [start] if named else itertools.islice(_walk(start), MAX_SEARCHED_FILES)
        yield from (path for path in found if admits_path(policy, call, path))


def _walk(start: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(start):
        subfolders[:] = sorted(set(subfolders) - {".git", ".venv", "node_modules"})
        yield from (os.path.join(folder, name) for name in sorted(names))
