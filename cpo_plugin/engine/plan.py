"""Which policies meet which events, and in what order."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import msgspec

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.prefilter import Screen
from cpo_plugin.engine.private_files import PrivateFiles
from cpo_plugin.events.call import Call
from cpo_plugin.events.from_shell import access_data
from cpo_plugin.events.model import KINDS, Event
from cpo_plugin.policy.globs import fits, literal_prefix
from cpo_plugin.policy.model import Policy, Rulebook
from cpo_plugin.shell.model import Access, Command
from cpo_plugin.system.files import within
from cpo_plugin.system.spelling import spelled


class Planned(NamedTuple):
    policy: Policy
    event: Event
    # Set if the screen ruled the pair out. Only a dry run keeps those, to say why they miss.
    left_out: bool


def plan(call: Call, rules: Rulebook, context: RunContext, private: PrivateFiles) -> list[Planned]:
    """Pair policies with events. A dry run goes through the same screen as a hook."""
    screens = rules.derived(_no_screens_yet)
    rows: list[tuple[int, int, bool]] = []
    for event in call.events:
        if event.name not in screens:
            screens[event.name] = Screen(_listening(rules, event.name))
        commands = partial(commands_of, call, event)
        passing = set(screens[event.name].passing(call, event, commands, context, private))
        rows += [(rank, event.seq, False) for rank in passing]
        if not context.live:
            listening = (rank for rank, _ in _listening(rules, event.name))
            rows += [(rank, event.seq, True) for rank in listening if rank not in passing]
    return [
        Planned(rules.policies[rank], call.events[seq], left_out)
        for rank, seq, left_out in sorted(rows)
    ]


def _no_screens_yet(_: Rulebook) -> dict[str, Screen]:
    return {}


def _listening(rules: Rulebook, name: str) -> Iterator[tuple[int, Policy]]:
    return ((rank, policy) for rank, policy in enumerate(rules.policies) if name in policy.events)


def commands_of(call: Call, event: Event) -> list[Command]:
    """An event that one command gave rise to has only that command."""
    if event.parent is not None and event.name != "shell.exec":
        return [event.command] if event.command else []
    script = call.script if KINDS[event.name].has_commands else None
    return script.commands if script else []


def admits_agent(policy: Policy, event: Event) -> bool:
    session = event.session
    names = ("subagent" if session.agent_id else "main", session.agent_type)
    return policy.agents is None or any(name in policy.agents for name in names)


def admits_place(policy: Policy, call: Call, place: str) -> bool:
    if policy.scope == "any":
        return True
    if policy.layer == "project":
        root = call.seen_from(policy.folder).project_root(place)
    else:
        root = call.outer_root(place)
    is_inside = root is not None or call.added_root(place) is not None
    return is_inside == (policy.scope == "project")


def admits_path(policy: Policy, call: Call, path: str, folder: bool = False) -> bool:
    relatives = {view.relative(path) for view in _views(policy, call)}
    if policy.paths is not None and not any(
        fits(policy.paths, path, relative, folder) for relative in relatives
    ):
        return False
    return not any(fits(policy.exclude, path, relative, folder) for relative in relatives)


def _views(policy: Policy, call: Call) -> list[Call]:
    """The call from each folder where the policy's paths start.

    A user's rule for a repository's root must hold in a package that has policies of its own.
    """
    if policy.layer == "project" or "allow" in policy.then:
        return [call.seen_from(policy.folder)]
    return [call.seen_from(folder) for folder in call.project_folders]


def targets(policy: Policy, call: Call, event: Event) -> Iterator[Event]:
    """The event, if `paths` admit it; failing that, the files in its folder that they admit."""
    if event.path is None:
        if policy.paths is None:
            yield event
        return
    folder = call.is_folder(event.path) or bool(event.access and event.access.recursive)
    # A link can bring a file under a rule, but never under an `allow`.
    alias = None if "allow" in policy.then else event.alias or (event.access and event.access.alias)
    if admits_path(policy, call, event.path, folder) or (
        alias and admits_path(policy, call, alias, folder)
    ):
        yield event
    elif event.access and event.access.recursive and policy.paths and "allow" not in policy.then:
        yield from _inside(policy, call, event, event.access)


def _inside(policy: Policy, call: Call, event: Event, access: Access) -> Iterator[Event]:
    from cpo_plugin.shell.tree_walk import would_show

    needles = {glob.needle for glob in policy.paths or () if glob.include}
    likely = call.files_inside(event.seq, access).holding(needles)
    for path in dict.fromkeys((*likely, *_named_inside(policy, call, access))):
        if admits_path(policy, call, path) and would_show(access, path):
            known = next((e for e in call.events if e.parent == event.seq and e.path == path), None)
            file = msgspec.structs.replace(access, path=path, recursive=False)
            yield known or call.add(
                event.name, access_data(file), event, command=event.command, access=file
            )


def _named_inside(policy: Policy, call: Call, access: Access) -> Iterator[str]:
    """A listing is bounded, so go straight to the places that the rule names."""
    from cpo_plugin.shell.tree_walk import files_inside, reaches

    if access.unknown or access.operation not in ("delete", "edit", None):
        return
    roots = [
        view.project_root(access.path) or view.session.project for view in _views(policy, call)
    ]
    starts = set()
    for root, glob in product(roots, policy.paths or ()):
        base = "/" if glob.base == "root" else root
        if glob.include:
            starts.add(
                os.path.normpath(os.path.join(base, literal_prefix(glob.pattern).lstrip("/")))
            )
    for start in map(spelled, sorted(starts)):
        if start == access.path or not within(start, access.path):
            continue
        if os.path.isdir(start):
            # The command's filters count from its own folder, not from this one.
            inside = files_inside(msgspec.structs.replace(access, path=start, reach=None))
            yield from (path for path in inside if reaches(access, path))
        elif os.path.lexists(start) and reaches(access, start):
            yield start
