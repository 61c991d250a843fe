"""Notes the files before a call: those that it is known to write, and those that git lacks."""

import os
from collections.abc import Callable, Iterable

from msgspec import Struct

from cpo_plugin.events import writing
from cpo_plugin.events.call import Call
from cpo_plugin.paths.pure import within
from cpo_plugin.secrets.records import mask_and_shorten
from cpo_plugin.shell.model import Access
from cpo_plugin.system import file_kinds, files
from cpo_plugin.system.text import printable
from cpo_plugin.undo import journal
from cpo_plugin.undo.look import SHREDDED, Look
from cpo_plugin.undo.model import FileKind, Intent, Limits, Origin, Snapshot, Turn, new_id
from cpo_plugin.undo.store import Store, load

_MAX_SUMMARY_LENGTH = 200
# Nothing in these zones is anybody's work.
_UNKEPT_ZONES = ("cache", "device", "git", "unknown")
_SCRATCH_ZONES = ("temp", "claude")


class Request(Struct, kw_only=True):
    """What a snapshot has to hold."""

    # Set if it is a checkpoint.
    limits: Limits | None
    turn: Turn
    was_asked: bool
    # Whether a policy on written files cares about a path, and the files to note for those.
    is_watched: Callable[[str], bool]
    watched_files: Iterable[str]
    # Whether such a policy could care about a file that the call does not name.
    watches_tree: bool
    # Gives a path's `path.zone`.
    zone_of: Callable[[str], str]


def take(call: Call, request: Request) -> dict[str, str]:
    """Store a call's snapshot. Return what it newly leaves out, with why, by path."""
    store = Store(call.environment)
    with store.in_use():
        location = journal.location(call, store)
        if os.path.exists(location):
            # An agent that gives no ids repeats a call that had no result.
            journal.settle_unended(location, store, call.repos)
        return _Taking(call, request, store).run(location)


class _Taking:
    """The steps of taking one snapshot."""

    def __init__(self, call: Call, request: Request, store: Store) -> None:
        self._call = call
        self._request = request
        self._store = store
        self._writes = writing.known_writes(call) if request.limits else []
        self._intents = self._find_intents()
        self._project = os.fsencode(call.session.project)
        is_needed = request.limits is not None or request.watches_tree
        self._surveys = is_needed and writing.may_write_unnamed(call)
        self._earlier = load(store.latest_of(self._project), Snapshot) if self._surveys else None
        if self._earlier and request.limits and not self._earlier.limits:
            self._earlier = None  # it knows less than a checkpoint must
        self._look = Look(store, call.repos, request.limits, self._intents, self._earlier)
        # The folders whose files are all kept, whichever of them the call reaches.
        self._kept_whole = [call.session.project]

    def run(self, location: str) -> dict[str, str]:
        """Look, note and store."""
        look = self._look
        if self._surveys:
            self._survey_project()
        named = self._add_targets()
        named += filter(self._request.is_watched, self._request.watched_files)
        look.survey.finish()
        for path in named:
            if look.kind_of(path) is FileKind.OUTPUT:
                del look.survey.files[path]  # somebody cares about this one
        look.read_indexes(anew=True)
        look.note_all(named, self._is_wanted)
        if not look.versions and not look.survey.roots:
            return {}

        snapshot = look.as_snapshot(self._template())
        self._store.save(location, snapshot)
        if self._surveys and self._teaches_something(snapshot):
            self._store.save(self._store.latest_of(self._project), snapshot)
        return self._newly_left_out(snapshot) if self._request.limits else {}

    def _find_intents(self) -> dict[bytes, Intent]:
        """Say what the call is known to do to each file or folder, wherever that lies."""
        script = writing.script_of(self._call)
        moves_any = any(it.moved_to for it in (writing.writes_of(script) if script else ()))
        intents: dict[bytes, Intent] = {}
        for access in self._writes:
            path = access.path
            zone = self._request.zone_of(path)
            if zone in _UNKEPT_ZONES or within(path, self._store.root) or not access.operation:
                continue
            earlier = intents.get(os.fsencode(path))
            intents[os.fsencode(path)] = Intent(
                access.operation,
                moves=access.moved_to is not None,
                sweeping=access.via == "git" and not _is_spelled_out(access),
                scratch=zone in _SCRATCH_ZONES,
                gives_text=self._call.shell is None or access.text is not None,
                recursive=access.recursive and files.is_plain_folder(path),
                receives=moves_any,
                shreds=access.shreds or bool(earlier and earlier.shreds),
            )
        return intents

    def _survey_project(self) -> None:
        session = self._call.session
        survey = self._look.survey
        if self._request.limits:
            survey.add_project(session.project)
        folders = [session.project, session.cwd]
        folders += [command.cwd for command in writing.commands_of(self._call) if command.cwd]
        for folder in dict.fromkeys(folders):
            survey.add_checkout_of(folder)
        self._kept_whole += survey.roots

    def _add_targets(self) -> list[str]:
        """Survey the folders that the call names, and return the files that it names."""
        survey = self._look.survey
        named = []
        for stored_path, intent in self._intents.items():
            path = os.fsdecode(stored_path)
            if intent.recursive:
                survey.add_checkout_of(path)
                if not survey.covers(path):
                    survey.add_folder(path, intent.scratch)
            elif not files.is_plain_folder(path):
                named.append(path)
        return named

    def _is_wanted(self, path: str) -> bool:
        """Whether to copy a file. One that is not copied is still noted, or it would seem new."""
        if self._request.limits and not self._is_out_of_reach(path):
            return True
        return self._request.is_watched(path)

    def _is_out_of_reach(self, path: str) -> bool:
        """Whether a file lies outside the project, and a filter such as `find -name` spares it."""
        if not any(access.reach for access in self._writes):
            return False
        if os.fsencode(path) in self._intents or any(within(path, it) for it in self._kept_whole):
            return False
        from cpo_plugin.shell.tree_walk import reaches  # late: few writes have a filter

        above = [it for it in self._writes if it.recursive and within(path, it.path)]
        return bool(above) and not any(reaches(access, path) for access in above)

    def _template(self) -> Snapshot:
        call = self._call
        summary = call.shell_text
        if summary is None:
            names = [self._name_of(access.path) for access in writing.known_writes(call)]
            summary = " ".join([call.tool_use.tool_name, *names])
        masked = mask_and_shorten(summary, _MAX_SUMMARY_LENGTH, secrets=call.secrets)
        is_undo = writing.only_undoes(call)
        origin = Origin(
            id=new_id(),
            session=printable(call.session.id),
            agent=call.agent.name,
            project=self._project,
            cwd=os.fsencode(call.session.cwd),
            summary=printable(masked),
            brings_back=is_undo or writing.changes_checkout(call),
            kind="undo" if is_undo else "call",
            turn=self._request.turn,
        )
        return Snapshot(
            origin=origin,
            taken_ns=0,
            by_file_tool=not writing.may_write_unnamed(call),
            was_asked=self._request.was_asked,
            leaves_running=writing.leaves_running(call),
        )

    def _name_of(self, path: str) -> str:
        return self._call.relative(path) or os.path.basename(path)

    def _teaches_something(self, snapshot: Snapshot) -> bool:
        """Whether the next snapshot would be quicker, or quieter, for knowing this one."""
        earlier = self._earlier
        if earlier is None or self._look.has_read:
            return True
        known = (earlier.paths, earlier.checkouts, earlier.gaps, earlier.slow_since_ns)
        return known != (snapshot.paths, snapshot.checkouts, snapshot.gaps, snapshot.slow_since_ns)

    def _newly_left_out(self, snapshot: Snapshot) -> dict[str, str]:
        """Find what somebody might miss, is not kept, and has not been named before."""
        earlier = self._earlier
        left_out = {}
        for gap, why in snapshot.gaps.items():
            if why and not (earlier and earlier.gaps.get(gap)):
                left_out[os.fsdecode(gap)] = why
        for path, version in self._look.versions.items():
            if version is None or version.why_not_kept in ("", SHREDDED):
                continue
            known = earlier.files.get(path) if earlier else None
            if (known is None or known.digest) and self._may_be_missed(path, snapshot):
                left_out[path] = version.why_not_kept
        return left_out

    def _may_be_missed(self, path: str, snapshot: Snapshot) -> bool:
        intent = snapshot.intent_for(path)
        kind = self._look.kind_of(path)
        if (intent and intent.scratch) or kind in (FileKind.LEFTOVER, FileKind.OUTPUT):
            return False
        return kind is not FileKind.NAMED or not file_kinds.names_leftover(self._name_of(path))


def _is_spelled_out(access: Access) -> bool:
    words = access.command.words if access.command else []
    return os.path.basename(access.path) in map(os.path.basename, words)
