"""Decides which steps of an undo can be done without harm. Planning writes nothing."""

import os

from cpo_plugin.git.repo import Repos
from cpo_plugin.system import open_files
from cpo_plugin.system.clock import is_before
from cpo_plugin.undo import databases, placing
from cpo_plugin.undo.contents import Contents
from cpo_plugin.undo.copier import UNREADABLE, Disk
from cpo_plugin.undo.model import MEGABYTE, Change, Version
from cpo_plugin.undo.selection import Selection
from cpo_plugin.undo.steps import CHANGED_SINCE, MAY_BE_OTHERS, Step, StepMaker
from cpo_plugin.undo.store import Store

OLDER_THAN_CALL = "it is older than the call, which may have moved its only copy here"
_HELD_OPEN = "a running program has it open. Stop that first"


class Plan:
    """The steps of one undo."""

    def __init__(self, selection: Selection, store: Store, repos: Repos) -> None:
        self.selection = selection
        self.limits = selection.records[-1].limits
        self.contents = Contents(store, repos)
        self.disk = Disk()
        # Each file's changes, oldest first.
        self._histories: dict[str, list[Change]] = {}
        for change in self.contents.with_clean_files(selection.changes()):
            self._histories.setdefault(change.path, []).append(change)

        maker = StepMaker(selection, self.contents, self.disk, repos.environment)
        self.steps = []
        for path in sorted(self._histories):
            self.disk.other_spelling(path, self._histories)  # then it counts as absent
            self.steps.append(maker.step_for(path, self._histories[path]))
        self._find_contents()
        self._check_open_files()
        self._check_room()
        self.settle()

    @property
    def due(self) -> list[Step]:
        """The steps that have yet to change a file."""
        return [step for step in self.steps if step.is_due]

    @property
    def is_whole(self) -> bool:
        """Whether the steps put everything back."""
        return not self.selection.lacks_calls and not any(step.why for step in self.steps)

    def settle(self) -> None:
        """Leave each file whose step depends on one that is left."""
        while True:
            count = len(self.due)
            self._check_places()
            self._check_databases()
            self._check_removals()
            if len(self.due) == count:
                return

    # What the steps need

    def _find_contents(self) -> None:
        """Leave the files whose old content is gone, unless it has only been moved."""
        movable = {step.now.identity: step for step in self.due if step.now}
        # A file that is too large for a checkpoint has no digest there.
        movable |= {_stamp(step.now): step for step in self.due if step.now}
        for step in self.due:
            why = self.contents.why_missing(step.wanted) if step.wanted else ""
            if why and step.wanted:
                key = step.wanted.identity if step.wanted.digest else _stamp(step.wanted)
                step.moved_to = movable.pop(key, None)
                if step.moved_to is None:
                    step.leave(why)
        holders = {step.moved_to.path for step in self.due if step.moved_to}
        for step in self.due:
            if step.moved_to and step.path in holders:
                step.leave(f"it has changed places with {step.moved_to.path}, and has no copy")

    def _check_open_files(self) -> None:
        units = {step.path: databases.unit_of(step.path) for step in self.due}
        existing = {path for unit in units.values() for path in unit if self.disk.facts(path)}
        held = open_files.held_open(existing) if existing else set()
        for step in self.due:
            if held.intersection(units[step.path]):
                step.leave(_HELD_OPEN)

    def _check_room(self) -> None:
        """Leave the files that the store could not hold, the largest first."""
        room = self.selection.room_megabytes * MEGABYTE
        moved = {step.moved_to.path for step in self.due if step.moved_to}
        replaced = [step for step in self.due if step.now and step.path not in moved]
        for step in sorted(replaced, key=lambda step: step.now.size if step.now else 0):
            if step.now and step.now.digest and step.now.size <= room:
                room -= step.now.size
            elif step.now:
                why = step.now.why_not_kept
                if why != UNREADABLE:
                    why = "no room in the store"
                step.leave(f"what is there now can't be kept ({why}). Move it away first")

    # How the steps depend on each other

    def _check_places(self) -> None:
        removals = {step.path: step for step in self.steps if step.action == "remove"}
        for step in self.due:
            if step.moved_to and step.moved_to.action == "leave":
                step.leave(f"it was moved to {step.moved_to.path}, which is left")
            elif step.action == "restore" and step.now is None:
                paths, why = placing.in_the_way(step.path, self._histories)
                step.in_the_way = [removals[path] for path in paths if path in removals]
                if len(step.in_the_way) < len(paths):
                    step.leave(why)

    def _check_databases(self) -> None:
        """Leave all of a database if any of its files must stay as it is."""
        steps = {step.path: step for step in self.steps}
        settled_ns = max(record.settled_ns for record in self.selection.records)
        for step in self.due:
            for path in databases.unit_of(step.path):
                facts = self.disk.facts(path)
                if path in steps:
                    stays = bool(steps[path].why) and path != step.path
                else:
                    stays = bool(facts and is_before(settled_ns, facts.st_ctime_ns))
                if stays and step.is_due:
                    step.leave(f"it belongs with {os.path.basename(path)}, which must stay")

    def _check_removals(self) -> None:
        """Leave each file that may be the only copy of something."""
        stranded: set[object] = set()
        put_back: set[object] = set()
        for step in self.steps:
            for change in self._histories[step.path]:
                if change.before and not step.why:
                    put_back |= _keys(change.before)
                elif change.before and (change.lost or not change.after):
                    stranded |= _keys(change.before)
        # Nobody can tell which new file was made from a file that is gone, as an archive is.
        unexplained = self._gone_for_good()
        staying = {key for step in self.steps for key in _keys_afterwards(step)}
        moved_back = {it.moved_to.path for it in self.due if it.moved_to}
        for step in self.due:
            if step.now is None or step.is_moved_away or step.path in moved_back:
                continue
            keys = _keys(step.now)
            if step.now.size and keys & stranded and not keys & staying:
                step.leave("it was moved here from a place where it can't be put back")
            elif step.action == "remove" and unexplained:
                name = os.path.basename(unexplained)
                step.leave(f"it may hold all that is left of {name}, which can't be put back")
            elif step.action == "remove" and self._has_arrived(step) and not keys & put_back:
                step.leave(OLDER_THAN_CALL)

    def _has_arrived(self, step: Step) -> bool:
        return self._histories[step.path][0].arrived and not self.selection.force

    def _gone_for_good(self) -> str | None:
        """Find a destroyed file whose restore is impossible, or has failed."""
        for step in self.steps:
            history = self._histories[step.path]
            is_destroyed = any(it.lost or (it.before and not it.after) for it in history)
            has_failed = step.why and not step.why.startswith((CHANGED_SINCE, MAY_BE_OTHERS))
            if has_failed and is_destroyed and history[0].before:
                return step.path
        for record in self.selection.records:
            for change in record.changes:
                is_passed_over = change.lost and change.path not in self._histories
                if is_passed_over and change.before and self.contents.why_missing(change.before):
                    return change.path
        return None


def _keys(version: Version) -> set[object]:
    """Give all by which a content can be recognised at another path."""
    return {version.identity, _stamp(version)}


def _keys_afterwards(step: Step) -> set[object]:
    """Give the keys of what will be at a step's path once the plan is carried out."""
    version = step.now if step.action == "leave" else step.wanted
    return _keys(version) if version else set()


def _stamp(version: Version) -> object:
    """Give what a move keeps of a file whose content was not read."""
    return (version.inode, version.size, version.modified_ns) if version.inode else version.identity
