"""Applies the keys that say where a policy holds: `agents`, `scope`, `paths` and `exclude`."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from cpo_plugin.events.call import Call
from cpo_plugin.events.from_shell import access_data
from cpo_plugin.events.model import Event
from cpo_plugin.language.globs import fits
from cpo_plugin.language.model import Glob, Policy
from cpo_plugin.paths.gitignore import literal_prefix
from cpo_plugin.paths.pure import join, names_of, normalize, root_of, within
from cpo_plugin.paths.spelling import fold, spelled
from cpo_plugin.shell.model import Access


def admits_agent(policy: Policy, event: Event) -> bool:
    """Whether the policy's `agents` include the one that caused the event."""
    if policy.agents is None:
        return True
    role = "subagent" if event.session.agent_id else "main"
    return role in policy.agents or event.session.agent_type in policy.agents


def admits_place(policy: Policy, call: Call, place: str) -> bool:
    """Whether the absolute path `place` is in the policy's `scope`."""
    if policy.scope == "any":
        return True
    if policy.layer == "project":
        root = call.seen_from(policy.folder).project_root(place)
    else:
        root = call.outer_root(place)
    is_inside = root is not None or call.added_root(place) is not None
    if policy.scope == "project":
        return is_inside
    return not is_inside


def admits_path(policy: Policy, call: Call, path: str, folder: bool = False) -> bool:
    """Whether `path` is among the policy's `paths`, and not excluded. It may be a `folder`."""
    relatives = {view.relative(path) for view in _views(policy, call)}

    def is_matched_by(globs: list[Glob]) -> bool:
        return any(fits(globs, path, relative, folder) for relative in relatives)

    if policy.paths is not None and not is_matched_by(policy.paths):
        return False
    return not is_matched_by(policy.exclude)


def targets(policy: Policy, call: Call, event: Event) -> Iterator[Event]:
    """Yield the event if the policy's `paths` admit it, or else the admitted files inside it.

    So `rm -r config` meets a policy on `config/*.ini`, with an event for each such file.
    """
    if event.path is None:
        if policy.paths is None:
            yield event
        return

    access = event.access
    is_recursive = access is not None and access.recursive
    is_folder = is_recursive or call.is_folder(event.path)
    if admits_path(policy, call, event.path, is_folder):
        yield event
        return

    # A link or a surrounding folder can bring a call under a rule, but never under an `allow`.
    if policy.can_allow:
        return
    if event.alias and admits_path(policy, call, event.alias, is_folder):
        yield event
    elif access and is_recursive and policy.paths:
        yield from _events_inside(policy, call, event, access)


def fixed_start(glob: Glob, root: str) -> str:
    """Return the path up to a pattern's first wildcard. A relative pattern starts at `root`."""
    prefix = literal_prefix(glob.pattern)
    if glob.base == "root":
        return prefix or root_of(glob.pattern)
    return join(root, *names_of(prefix))


def _views(policy: Policy, call: Call) -> list[Call]:
    """Return the call as seen from each folder where the policy's paths start.

    A user's rule for a repository's root must hold in a package that has policies of its own.
    """
    if policy.layer == "project" or policy.can_allow:
        return [call.seen_from(policy.folder)]
    return [call.seen_from(folder) for folder in call.project_folders]


def _events_inside(policy: Policy, call: Call, event: Event, access: Access) -> Iterator[Event]:
    """Yield an event for each file that a recursive access reaches and the policy admits."""
    # Imported late: few calls are recursive, and the walker would add to the start-up of all.
    from cpo_plugin.shell.tree_walk import would_show

    globs = [glob for glob in policy.paths or () if glob.include]
    listing = call.files_inside(event.seq, access)
    paths = list(listing.holding({glob.needle for glob in globs}))
    # The listing is bounded, so also go straight to the places that the policy names.
    for start in _named_places(globs, _views(policy, call), access):
        paths += _files_reached(start, access)
    for path in dict.fromkeys(paths):
        if admits_path(policy, call, path) and would_show(access, path):
            yield _event_for_file(call, event, replace(access, path=path, recursive=False))


def _named_places(globs: list[Glob], views: list[Call], access: Access) -> list[str]:
    """List the fixed starts of the patterns that lie below the accessed folder."""
    if access.unknown or access.operation not in ("delete", "edit", None):
        return []
    starts: set[str] = set()
    for view in views:
        root = view.project_root(access.path) or view.session.project
        starts.update(normalize(fixed_start(glob, root)) for glob in globs)
    # Spelling looks at the disk for each name, and most starts lie elsewhere.
    folder = fold(access.path)
    on_disk = [spelled(start) for start in sorted(starts) if within(fold(start), folder)]
    return [start for start in on_disk if start != access.path and within(start, access.path)]


def _files_reached(start: str, access: Access) -> list[str]:
    """List the files at or below `start` that a recursive access reaches."""
    # Imported late, as above.
    from cpo_plugin.shell.tree_walk import files_inside, reaches

    if os.path.isdir(start):
        # The command's filters count from its own folder, so list everything and filter after.
        inside = files_inside(replace(access, path=start, reach=None))
        return [path for path in inside if reaches(access, path)]
    if os.path.lexists(start) and reaches(access, start):
        return [start]
    return []


def _event_for_file(call: Call, parent: Event, access: Access) -> Event:
    """Return the event for one file in a folder, adding it unless another policy already has."""
    for event in call.events:
        if event.parent == parent.seq and event.path == access.path:
            return event
    return call.add(parent.name, access_data(access), parent, command=parent.command, access=access)
