"""Brings snapshots into a call's judging: for checkpoints, and for policies on written files.

The `undo` package is imported late, since a call that only reads has no use for it.
"""

import os
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from cpo_plugin.engine import turns
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import strictest
from cpo_plugin.engine.stores.state import SESSION
from cpo_plugin.engine.watched_files import WatchedFiles
from cpo_plugin.events import writing
from cpo_plugin.events.actions import AFTER
from cpo_plugin.events.call import Call
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.language.model import Policy, Rulebook
from cpo_plugin.language.values.path_zones import zone_of
from cpo_plugin.language.values.registry import PlannedCheckpoint
from cpo_plugin.paths.pure import join
from cpo_plugin.paths.walk import names_in
from cpo_plugin.system import places
from cpo_plugin.system.clock import OutOfTime
from cpo_plugin.system.errors import CpoError, describe

if TYPE_CHECKING:
    from cpo_plugin.engine.post_call import PostCallChanges
    from cpo_plugin.undo.model import Limits

# The key in the state for the last failure that the user was told of.
_TOLD_FAILURE = "checkpointFailure"


def note_before(
    call: Call, rules: Rulebook, findings: list[Finding], context: RunContext
) -> list[Finding]:
    """Take a snapshot if any policy needs one. Return the notices for the user."""
    watched = rules.derived(WatchedFiles)
    checkpoints = [finding for finding in findings if finding.effect == "checkpoint"]
    # A file tool's result says what it changed, but not how to put that back.
    is_watched = watched.reverts or (bool(watched.policies) and call.shell is not None)
    if not (checkpoints or is_watched) or not writing.may_write(call):
        return []
    from cpo_plugin.undo import notices, snapshot
    from cpo_plugin.undo.model import Turn

    request = snapshot.Request(
        limits=_widest_limits(checkpoints),
        turn=Turn(**turns.present(call, context.state)),
        was_asked=strictest(findings) is Verdict.ASK,
        is_watched=partial(watched.includes, call),
        watched_files=_watched_files(call, watched) if is_watched else (),
        watches_tree=is_watched and watched.may_exist(call),
        zone_of=partial(zone_of, call),
    )
    policy = checkpoints[0].policy if checkpoints else None
    # A full disk must not refuse the command that would clear it.
    try:
        left_out = snapshot.take(call, request)
        _sweep(call, request.limits, context)
    except (OSError, CpoError, OutOfTime) as error:
        return _failure_notice(error, policy, context) if checkpoints else []
    if not left_out:
        return []
    return [Finding("message", notices.left_out(left_out, call.session.project), policy)]


def planned_checkpoint(
    call: Call, findings: list[Finding], context: RunContext
) -> PlannedCheckpoint | None:
    """Describe the checkpoint that the policies so far have asked for, if any has."""
    limits = _widest_limits(findings)
    if limits is None:
        return None
    turn = turns.present(call, context.state)
    return PlannedCheckpoint(limits, turn["id"] if "prompt" in turn else None)


def _watched_files(call: Call, watched: WatchedFiles) -> Iterator[str]:
    named = watched.named_outright(call.session.project) if call.shell else ()
    return chain(writing.written_files(call), writing.argument_files(call), named)


def _widest_limits(checkpoints: list[Finding]) -> "Limits | None":
    from cpo_plugin.language.effects.undo import Checkpointing
    from cpo_plugin.undo.model import Limits

    given = [finding.limits for finding in checkpoints if isinstance(finding, Checkpointing)]
    if not given:
        return None
    return Limits(
        file_megabytes=max(limits.file_megabytes for limits in given),
        total_megabytes=max(limits.total_megabytes for limits in given),
        days=max(limits.days for limits in given),
    )


def _failure_notice(
    error: BaseException, policy: Policy | None, context: RunContext
) -> list[Finding]:
    """Tell the user that a call has no checkpoint, once for each cause."""
    cause = describe(error) if isinstance(error, Exception) else "it took too long"
    kind = getattr(error, "strerror", None) or cause
    if context.state.get(SESSION, _TOLD_FAILURE) == kind:
        return []
    context.state.write(SESSION, "set", _TOLD_FAILURE, kind)
    text = f"CPO could not take a checkpoint, so `cpo undo` won't cover such calls: {cause}"
    return [Finding("message", text, policy)]


def after(call: Call, rules: Rulebook, context: RunContext) -> "PostCallChanges | None":
    """Compare a finished call's snapshot, and add an event for each watched file that changed."""
    watched = rules.derived(WatchedFiles)
    needs_events = bool(watched.policies) and call.shell is not None
    has_snapshot = context.live and bool(_running(call))
    if not needs_events and not has_snapshot:
        return None
    from cpo_plugin.engine.post_call import PostCallChanges

    changes = PostCallChanges(call, context)
    if watched.policies and writing.may_write_unnamed(call):
        changes.add_events(partial(watched.includes, call))
    return changes


def settle_unended(call: Call, context: RunContext) -> list[Finding]:
    """Tell of the losses of calls that had no result, or that go on in the background."""
    name = call.kind.name
    if name not in (*AFTER, "turn.end", "session.end"):
        return []
    paths = _running(call)
    if not paths:
        return []
    from cpo_plugin.undo.journal import BACKGROUND, SUBAGENT

    if name in AFTER:
        paths = [path for path in paths if path.endswith(BACKGROUND) and _has_own_snapshot(call)]
    elif name == "turn.end":
        # A subagent may still be at work.
        paths = [path for path in paths if not path.endswith(SUBAGENT)]
    if not paths:
        return []
    from cpo_plugin.engine import unended_calls

    return unended_calls.settle(call, paths, context)


def expire(call: Call, context: RunContext) -> None:
    """Remove the checkpoints that are too old."""
    if os.path.isdir(places.store("undo", environment=call.environment)):
        _sweep(call, None, context)


def tell_given_up(call: Call, context: RunContext) -> list[Finding]:
    """Tell the user which copies that matter this call's sweeps have removed."""
    if not context.given_up:
        return []
    from cpo_plugin.undo import notices

    return [Finding("message", notices.given_up(context.given_up, call.session.project))]


def _sweep(call: Call, limits: "Limits | None", context: RunContext) -> None:
    from cpo_plugin.undo import sweep
    from cpo_plugin.undo.store import Store

    context.given_up += sweep.sweep_if_due(Store(call.environment), limits)


def _has_own_snapshot(call: Call) -> bool:
    """Whether a finished call had a snapshot. A call that only reads must cost nothing more."""
    from cpo_plugin.undo.journal import location
    from cpo_plugin.undo.store import Store

    return os.path.exists(location(call, Store(call.environment)))


def _running(call: Call) -> list[str]:
    """List the snapshots of the session's calls that have had no result, or still run."""
    folder = places.running_calls(call.environment)
    prefix = places.file_name(call.session.id) + "-"
    names = [name for name in names_in(folder) if name.startswith(prefix)]
    return [join(folder, name) for name in names if not name.endswith(".tmp")]
