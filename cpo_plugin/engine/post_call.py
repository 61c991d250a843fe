"""What follows from the changes that one finished call made: events, reverts and its record."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.renames import renames
from cpo_plugin.events import writing
from cpo_plugin.events.actions import FileWrite, FileWritten
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents, LazyText, Text
from cpo_plugin.git import history
from cpo_plugin.language.effects.base import Reverted
from cpo_plugin.language.findings import Finding
from cpo_plugin.paths.pure import below
from cpo_plugin.shell.model import Access, Operation
from cpo_plugin.system import files, places
from cpo_plugin.system.clock import HOOKS_START_PROMPTLY
from cpo_plugin.system.errors import CpoError, describe
from cpo_plugin.undo import attribution, journal, notices, sweep
from cpo_plugin.undo.changes import Comparison
from cpo_plugin.undo.look import SHREDDED
from cpo_plugin.undo.model import SECOND_NS, Change, Record, Snapshot, Version, new_id
from cpo_plugin.undo.store import Store, load

NO_COPY = "it has no copy from before the call"
# The longest that it takes from a tool's end until CPO starts its clock: in a worker, in a new
# process, and in a process that starts after a worker has given up.
_WORKER_DELAY_SECONDS = 0.5
_START_DELAY_SECONDS = 1.0
_RETRY_DELAY_SECONDS = 2.5


class PostCallChanges:
    """Made as soon as the call's result is in, before any policy can touch a file."""

    def __init__(self, call: Call, context: RunContext) -> None:
        self._call = call
        self._context = context
        self._ended_ns = time.time_ns()
        self._store = Store(call.environment)
        self._comparison: Comparison | None = None
        self._put_back: set[str] = set()
        self._failure = ""
        location = journal.location(call, self._store)
        snapshot = load(location, Snapshot) if context.live else None
        if snapshot:
            with self._using_store():
                self._comparison = Comparison(snapshot, self._store, call.repos)
                attribution.attribute(self._comparison, self._run(snapshot))
            # Not yet: a worker may die before it answers, and the retry would need the snapshot.
            context.afterwards.append(partial(self._retire, location))

    def _run(self, snapshot: Snapshot) -> attribution.Run:
        """Work out when the tool itself ran, which leaves out any wait for the user."""
        call = self._call
        context = self._context
        if call.duration_ms is None or not HOOKS_START_PROMPTLY:
            return attribution.Run(None)
        # With no wait to allow for, it doesn't matter how late this hook has started.
        may_prompt = call.session.permission_mode != "bypassPermissions" or snapshot.was_asked
        if not (may_prompt and call.attended):
            return attribution.Run(snapshot.taken_ns)
        # As after an update: this hook may have waited for the install, for who knows how long.
        if places.runtime_installed_ns() > snapshot.taken_ns:
            return attribution.Run(None)
        delay = _WORKER_DELAY_SECONDS if context.call_id else _START_DELAY_SECONDS
        if context.retry:
            delay = _RETRY_DELAY_SECONDS
        now_ns = time.time_ns()
        seconds_ago = time.monotonic() - context.clock.started + delay + call.duration_ms / 1000
        return attribution.Run(now_ns - int(seconds_ago * SECOND_NS))

    @contextlib.contextmanager
    def _using_store(self) -> Iterator[None]:
        """Do something with the store. Trouble there is no reason to refuse."""
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(self._store.in_use())
            except OSError as error:
                self._failure = describe(error)
            try:
                yield
            except (OSError, CpoError) as error:
                self._failure = describe(error)

    def _retire(self, location: str) -> None:
        comparison = self._comparison
        if comparison and comparison.snapshot.limits and self._goes_on(comparison.snapshot):
            with self._using_store():
                journal.follow(comparison)
        # After a failure the snapshot stays, as it may hold the only copy of something.
        if not self._failure:
            files.remove(location)

    def _goes_on(self, snapshot: Snapshot) -> bool:
        return snapshot.leaves_running or self._call.still_running

    # Events

    def add_events(self, is_watched: Callable[[str], bool]) -> None:
        """Add `file.write` and `file.written` for each watched file that the call changed."""
        call = self._call
        parsed = {access.path: access for access in writing.known_writes(call)}
        if self._comparison is None or self._failure:
            # Then only the parsed targets are known.
            for path in dict.fromkeys(writing.written_files(call) if call.shell else ()):
                if os.path.isfile(path):
                    self._add_events(path, True, lambda: None, parsed.get(path))
            return
        reported = {event.path for event in call.events if event.name == "file.written"}
        changes = self._comparison.changes
        moved_to = renames(call, changes)
        moved_from = {destination: source for source, destination in moved_to.items()}
        for path, change in changes.items():
            if path not in reported and _changes_text(change) and is_watched(path):
                # A moved file's text is not new.
                source = moved_from.get(path, path)
                old_text = partial(self._old_text, source, changes[source].before)
                existed = change.before is not None
                self._add_events(path, existed, old_text, parsed.get(path), moved_to.get(path))

    def _add_events(
        self,
        path: str,
        existed: bool,
        old_text: LazyText,
        access: Access | None,
        moved_to: str | None = None,
    ) -> None:
        """`access` is the part of the call that is known to write this file, if there is one."""
        call = self._call
        operation = _operation(path, existed, access)
        contents = Contents(old_text, lambda _: _text_of(path), deleted=operation == "delete")
        for name, data_class in (("file.write", FileWrite), ("file.written", FileWritten)):
            data = data_class(
                path=path,
                operation=operation,
                via=access.via if access else call.tool_use.tool_name,
                applied=True,
                _contents=lambda: contents,
            )
            event = call.add(name, data, call.events[0], access.command if access else None)
            if moved_to:
                event.access = Access(
                    path=path, operation="delete", via=data.via, moved_to=moved_to
                )

    def _old_text(self, path: str, version: Version | None) -> Text:
        content = self._store.content_of(version)
        repo = self._call.repos.of(path)
        if version and not version.digest and repo:
            content = history.file_in(repo, version.commit, below(path, repo.root))
        return None if content is None else files.as_text(content)

    # Reverts

    def put_back(self, paths: list[str]) -> Reverted:
        """Undo what the call did to these files."""
        comparison = self._comparison
        if comparison is None or self._failure:
            return Reverted(dict.fromkeys(paths, self._failure or NO_COPY))
        # A worker can be stopped at any moment, and its retry would find nothing to tell of.
        self._context.before_programs()
        # Imported late: few calls are reverted.
        from cpo_plugin.undo.plan import Plan
        from cpo_plugin.undo.restore import carry_out
        from cpo_plugin.undo.selection import Selection

        self._note_again()
        record = journal.record_of(comparison, self._ended_ns)
        plan = Plan(Selection([record], paths=tuple(paths)), self._store, self._call.repos)
        summary = f"revert after: {record.origin.summary}"
        origin = replace(record.origin, id=new_id(), summary=summary, brings_back=True)
        origin.kind = "revert"
        has_way_back = bool(plan.due) and carry_out(plan, origin, self._store)

        self._put_back |= {step.path for step in plan.steps if not step.why}
        failures = {step.path: step.why for step in plan.steps if step.why}
        for path in paths:
            if path not in comparison.changes and path not in comparison.snapshot.files:
                failures[path] = NO_COPY
        way_back = notices.undo_command(origin.id, self._call) if has_way_back else ""
        return Reverted(failures, way_back)

    def _note_again(self) -> None:
        """Count as the call's work what a policy's formatter has made of it since."""
        comparison = self._comparison
        with self._using_store():
            for path, change in comparison.changes.items() if comparison else ():
                is_file = change.after and not change.after.is_folder and os.path.lexists(path)
                if comparison and is_file and path not in self._put_back:
                    change.after = comparison.look.note_again(path)

    # The record

    def close(self, programs_ran: bool) -> list[Finding]:
        """Record the call if it had a checkpoint. Tell the user and the agent of any loss."""
        comparison = self._comparison
        record = None
        if comparison and comparison.snapshot.limits:
            if programs_ran:
                self._note_again()
            with self._using_store():
                record = journal.settle(comparison, self._ended_ns, self._put_back)
                self._forget_shredded(comparison)
        if self._failure:
            text = f"CPO could not record what this call changed: {self._failure}"
            return [Finding("message", text)]
        return self._notices(record) if record else []

    def _forget_shredded(self, comparison: Comparison) -> None:
        shredded = {
            path
            for path, change in comparison.changes.items()
            if change.before and change.before.why_not_kept == SHREDDED
        }
        if shredded:
            elsewhere = {it.digest for it in comparison.look.versions.values() if it}
            sweep.forget_files(self._store, shredded, spared=elsewhere)

    def _notices(self, record: Record) -> list[Finding]:
        findings = []
        if any(change.lost for change in record.changes):
            findings.append(Finding("message", notices.loss(record, self._call)))
            findings.append(Finding("steer", notices.loss(record, self._call, for_user=False)))
        self._context.given_up += sweep.sweep_if_due(self._store, record.limits)
        return findings


def _changes_text(change: Change) -> bool:
    """Whether it is the call's, is more than a change of mode, and is about a plain file."""
    versions = [version for version in (change.before, change.after) if version]
    if change.is_aside or all(version.is_link or version.is_folder for version in versions):
        return False
    before, after = change.before, change.after
    return not (before and after and before.blob and before.blob == after.blob)


def _operation(path: str, existed: bool, access: Access | None) -> Operation:
    if not os.path.exists(path):
        return "delete"
    if not existed:
        return "create"
    if access and access.operation in ("overwrite", "append"):
        return access.operation
    return "edit"


def _text_of(path: str) -> Text:
    """Read a file if possible. One that is unreadable or huge is no ground for a refusal."""
    try:
        return files.read_text(path)
    except (files.TooLarge, OSError):
        return None
