"""Notes the files that a survey has found. The same is done before a call and after it."""

import os
import time
from collections.abc import Callable

from msgspec.structs import replace

from cpo_plugin.git.repo import Repos
from cpo_plugin.system import file_kinds
from cpo_plugin.system.text import printable
from cpo_plugin.undo import clean_files
from cpo_plugin.undo.copier import Disk, FileCopier, is_unchanged, version_of
from cpo_plugin.undo.model import (
    SHARE_OF_STORE,
    FileKind,
    Intent,
    Limits,
    Snapshot,
    Version,
    intent_for,
)
from cpo_plugin.undo.store import Store, digest_of
from cpo_plugin.undo.survey import Survey

SHREDDED = "the call shreds it"
# For the copying of one call. A large tree is completed over the next calls.
_COPY_SECONDS = 3.0
# What looks like build output changes often, so it gets little of either.
_OUTPUT_SECONDS = 0.1
_OUTPUT_SHARE = 1 / 20
_OUTPUT_MEGABYTES = 1
_SMALL_BYTES = 2**18
# Up to this many are looked at sooner than a thread starts.
_FEW_FILES = 30
# The urgency of a small file that is kept already: just after those that the call names.
_AT_ONCE = (True, False, False, False, 0)


class Look:
    """The files at one moment: first fill `survey`, then call `note_all`."""

    def __init__(
        self,
        store: Store,
        repos: Repos,
        limits: Limits | None,
        intents: dict[bytes, Intent],
        earlier: Snapshot | None,
        copies: bool = True,
    ) -> None:
        """A file that is unchanged since `earlier` is not read again. Unless it `copies`, a look
        writes nothing."""
        self.taken_ns = time.time_ns()
        targets = [os.fsdecode(path) for path, intent in intents.items() if intent.recursive]
        self.survey = Survey(repos, earlier, targets)
        self.disk = Disk()
        self.versions: dict[str, Version | None] = {}
        self._store = store
        self._repos = repos
        self._limits = limits
        self._intents = intents
        self._shreds = any(intent.shreds for intent in intents.values())
        self._earlier = earlier
        self._known: dict[str, Version] = {}
        self._looking_ahead = None
        if earlier and earlier.checkouts and len(earlier.versions) > _FEW_FILES:
            self._looking_ahead = self.disk.look_ahead(earlier.files)

        keep = store.keep if copies else digest_of
        usual = limits or Limits()
        small = replace(usual, file_megabytes=min(usual.file_megabytes, _OUTPUT_MEGABYTES))
        self._copier = FileCopier(self.disk, keep, usual, SHARE_OF_STORE, _COPY_SECONDS)
        self._output_copier = FileCopier(self.disk, keep, small, _OUTPUT_SHARE, _OUTPUT_SECONDS)

    @property
    def has_read(self) -> bool:
        """Whether any file had to be read."""
        return self._copier.has_read or self._output_copier.has_read

    def read_indexes(self, anew: bool) -> None:
        """Add the files that each index hides. With `anew`, read the indexes that have changed."""
        earlier = self._earlier
        for root, checkout in self.survey.checkouts.items():
            known = earlier.checkouts.get(os.fsencode(root)) if earlier else None
            if known:
                clean_files.carry_over(known, checkout)
            repo = self._repos.of(root)
            if repo and checkout.index_stamp != clean_files.index_stamp(repo):
                if anew:
                    scan = clean_files.IndexScan(repo, self._store, self._limits)
                    scan.run(checkout, self.survey.files, earlier.files if earlier else ())
                else:
                    checkout.bulky = []
            for name in checkout.hidden:
                self.survey.files[f"{root}/{os.fsdecode(name)}"] = FileKind.WORK

    def note_all(self, more: list[str], is_wanted: Callable[[str], bool]) -> None:
        """Note the surveyed files and some more, and copy those that are wanted.

        What is hardest to replace comes first, in case that the room or the time runs out.
        """
        if self._looking_ahead:
            self._looking_ahead.join()
        paths = dict.fromkeys([*more, *self.survey.files])
        pending = [path for path in paths if path not in self.versions]
        for path in list(pending):
            renamed = self._recognise(path, paths)
            if renamed and renamed not in paths and renamed not in self.versions:
                pending.append(renamed)
        for path in sorted(pending, key=self._urgency):
            self.versions[path] = self._note(path, is_wanted(path))

    def note_again(self, path: str) -> Version | None:
        """Note a file that may have changed since this look."""
        self.disk.forget(path)
        known = self.versions.get(path)
        if not is_unchanged(known, self.disk.facts(path), self.taken_ns):
            self._known.pop(path, None)
            self.versions[path] = self._note(path, is_wanted=bool(known and known.digest))
        return self.versions[path]

    def kind_of(self, path: str) -> FileKind:
        """Give the kind of a noted file."""
        return self.survey.files.get(path, FileKind.NAMED)

    def as_snapshot(self, template: Snapshot) -> Snapshot:
        """Make a snapshot of these files. The template says which call it is for."""
        survey = self.survey
        return replace(
            template,
            taken_ns=self.taken_ns,
            limits=self._limits,
            paths=os.fsencode("".join(f"{path}\0" for path in self.versions)),
            versions=list(self.versions.values()),
            kinds="".join(map(self.kind_of, self.versions)),
            folder_modes=self.disk.folder_modes(),
            intents=self._intents,
            roots=[os.fsencode(root) for root in survey.roots],
            gaps={os.fsencode(path): printable(why) for path, why in survey.gaps.items()},
            checkouts={os.fsencode(root): it for root, it in survey.checkouts.items()},
            slow_since_ns=survey.slow_since_ns,
        )

    def _recognise(self, path: str, paths: dict[str, None]) -> str | None:
        """Remember a file that is unchanged. Of one whose name has changed case, give the new."""
        earlier = self._earlier
        version = earlier.files.get(path) if earlier else None
        if earlier and version and is_unchanged(version, self.disk.facts(path), earlier.taken_ns):
            self._known[path] = version
            if path in self.survey.files:
                return None
        return self.disk.other_spelling(path, paths)

    def _urgency(self, path: str) -> tuple[bool, bool, bool, bool, int]:
        """Give the key by which files are copied, least first."""
        known = self._known.get(path)
        if known and known.digest and known.size <= _SMALL_BYTES:
            return _AT_ONCE
        facts = self.disk.facts(path)
        size = facts.st_size if facts else 0
        is_named = os.fsencode(path) in self._intents
        is_leftover = self.kind_of(path) is FileKind.LEFTOVER
        is_dear = known or file_kinds.names_irreplaceable(path) or intent_for(path, self._intents)
        return (not is_named, is_leftover, size > _SMALL_BYTES, not is_dear, size)

    def _note(self, path: str, is_wanted: bool) -> Version | None:
        facts = self.disk.facts(path)
        if facts is None:
            return None
        intent = intent_for(path, self._intents) if self._shreds else None
        if intent and intent.shreds:
            return version_of(facts, why_not_kept=SHREDDED)
        known = self._known.get(path)
        if not is_wanted:
            return known or version_of(facts)
        if self.kind_of(path) == FileKind.OUTPUT:
            return self._output_copier.note(path, known)
        return self._copier.note(path, known)
