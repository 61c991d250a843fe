"""Carries out a plan, under a record of its own, which is the way back."""

import contextlib
import errno
import os
import time
from collections.abc import Callable
from itertools import groupby

from msgspec.structs import replace

from cpo_plugin.system import files
from cpo_plugin.system.errors import CpoError, describe
from cpo_plugin.undo import databases, placing
from cpo_plugin.undo.copier import Disk, read_content
from cpo_plugin.undo.model import Change, Origin, Version, new_record
from cpo_plugin.undo.plan import Plan
from cpo_plugin.undo.steps import CHANGED_SINCE, Step
from cpo_plugin.undo.store import Store, digest_of


def carry_out(plan: Plan, origin: Origin, store: Store) -> bool:
    """Do the steps. One that fails becomes one that leaves. False if no record could be stored."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # in a sandbox, the store can only be read
            stack.enter_context(store.in_use())
        return _Restoration(plan, origin, store).run()


class _Restoration:
    """One run through the steps."""

    def __init__(self, plan: Plan, origin: Origin, store: Store) -> None:
        self._plan = plan
        self._origin = origin
        self._project = os.fsdecode(origin.project)
        self._store = store
        self._started_ns = time.time_ns()
        self._is_recorded = False
        # The oldest call knows how the folders were to begin with.
        self._folder_modes: dict[bytes, int] = {}
        for record in reversed(plan.selection.records):
            self._folder_modes |= record.folder_modes
        # The files with hard links that have been written into, by inode.
        self._rewritten: set[int] = set()
        self._moved_back = {step.moved_to.path for step in plan.due if step.moved_to}
        self._moved = {step.wanted.identity for step in plan.due if step.wanted}

    def run(self) -> bool:
        plan = self._plan
        ids = " ".join(record.origin.id for record in plan.selection.records)
        # The record comes first, so that what is replaced survives a kill.
        self._is_recorded = self._record(interrupted_undo_of=ids)
        for step in plan.due:
            self._attempt(self._keep_present_content, step)
        stages = [list(it) for _, it in groupby(sorted(plan.due, key=_order), key=_stage)]
        for steps in stages:
            # A failure may hold back the later stages, and removals most of all.
            plan.settle()
            self._do_stage(steps)
        if self._is_recorded:
            self._record(interrupted_undo_of="")
        return self._is_recorded

    def _do_stage(self, steps: list[Step]) -> None:
        failed: dict[str, str] = {}
        for step in steps:
            database = databases.main_file(step.path)
            if step.is_due and database in failed:
                step.leave(f"it belongs with {failed[database]}, which must stay")
            elif step.is_due and not self._attempt(self._do, step):
                failed[database] = os.path.basename(step.path)

    def _attempt(self, action: Callable[[Step], None], step: Step) -> bool:
        try:
            try:
                action(step)
            except OSError as error:
                if not self._free_reserve(error):
                    raise
                action(step)
        except (OSError, CpoError) as error:
            step.leave(describe(error))
            return False
        return True

    def _free_reserve(self, error: OSError) -> bool:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        if not is_full or not os.path.exists(self._store.reserve):
            return False
        files.remove(self._store.reserve)
        return True

    def _record(self, interrupted_undo_of: str) -> bool:
        plan = self._plan
        steps = [step for step in plan.steps if step.is_due or step.is_done]
        changes = [Change(os.fsencode(step.path), step.now, step.wanted) for step in steps]
        # A file that was moved back has left its place, even if what was to fill that has failed.
        emptied = [step for step in plan.steps if step.is_moved_away and step.action == "leave"]
        changes += [Change(os.fsencode(step.path), step.now, None) for step in emptied]
        modes = plan.disk.folder_modes()
        record = new_record(self._origin, changes, modes, plan.limits, self._started_ns)
        record.interrupted_undo_of = interrupted_undo_of
        try:
            self._store.add_record(record)
        except OSError as error:
            return self._free_reserve(error) and self._record(interrupted_undo_of)
        return True

    def _keep_present_content(self, step: Step) -> None:
        """Make sure that the store has what a step will replace."""
        if step.now is None or self._store.has(step.now.digest):
            return
        if step.path in self._moved_back:
            return
        if not self._is_recorded:
            raise CpoError("what is there now can't be kept, as CPO's store can't be written")
        self._store.keep(_unchanged_content(step.path, step.now))

    def _do(self, step: Step) -> None:
        if step.wanted is None:
            self._remove(step)
        elif step.moved_to:
            self._move_back(step, step.moved_to)
        else:
            self._restore(step, step.wanted)
        step.is_done = True

    def _remove(self, step: Step) -> None:
        if step.now:
            _unchanged_content(step.path, step.now)
            os.unlink(step.path)
        placing.remove_emptied_folders(step.path, self._folder_modes, self._project)

    def _clear_place(self, step: Step) -> None:
        obstacles = [it for it in step.in_the_way if it.is_due and it is not step.moved_to]
        for obstacle in obstacles:
            self._do(obstacle)
        if obstacles:
            return
        # The plan may be old, as somebody had to confirm it.
        paths, why = placing.in_the_way(step.path, ())
        if paths and not (step.moved_to and paths == [step.moved_to.path]):
            raise CpoError(why)

    def _move_back(self, step: Step, holder: Step) -> None:
        facts = Disk().facts(holder.path)
        if not (holder.now and facts and holder.now.has_stamp(facts)):
            raise CpoError(f"it was moved to {holder.path}, which has changed since")
        if step.now:
            _unchanged_content(step.path, step.now)
        else:
            self._clear_place(step)
        placing.make_place(step.path, self._folder_modes)
        files.replace(holder.path, step.path)
        step.wanted = self._as_it_is(step.path, holder.now)
        holder.is_moved_away = True
        if holder.wanted is None:
            holder.is_done = True
            placing.remove_emptied_folders(holder.path, self._folder_modes, self._project)

    def _restore(self, step: Step, wanted: Version) -> None:
        content = self._plan.contents.read(wanted.digest)
        if wanted.is_from_git:
            was_edited = step.now is not None and step.now.identity not in self._moved
            mode = placing.mode_for_clean_file(wanted, step.now if was_edited else None)
            wanted = replace(wanted, mode=mode)
        if step.now is None or step.is_moved_away:
            self._clear_place(step)
        elif step.now.inode not in self._rewritten:
            _unchanged_content(step.path, step.now)

        if step.is_in_place and step.now:
            placing.put_in_place(step.path, content, wanted)
            self._rewritten.add(step.now.inode)
        else:
            placing.put(step.path, content, wanted, self._folder_modes)
        step.wanted = self._as_it_is(step.path, wanted)

    def _as_it_is(self, path: str, version: Version) -> Version:
        """Give a version the stamp that its file has now, by which a later undo knows it."""
        facts = files.lstat(path)
        return replace(
            version,
            changed_ns=facts.st_ctime_ns,
            inode=facts.st_ino,
            modified_ns=facts.st_mtime_ns,
            commit="",
        )


def _stage(step: Step) -> tuple[bool, bool, bool]:
    """Moves come first, then restores, those that need a removal last, then removals."""
    return (step.moved_to is None, step.action == "remove", bool(step.in_the_way))


def _order(step: Step) -> tuple[tuple[bool, bool, bool], int]:
    # On a full disk, small files have the best chance.
    return (_stage(step), step.wanted.size if step.wanted else 0)


def _unchanged_content(path: str, version: Version) -> bytes:
    """Read a file, and raise CpoError unless it is still as the plan found it."""
    facts = Disk().facts(path)
    content = read_content(path, facts) if facts else None
    if content is None or digest_of(content) != version.digest:
        raise CpoError(CHANGED_SINCE)
    return content
