"""Compares a snapshot with the files as they are now."""

import os
import stat

from cpo_plugin.git import history
from cpo_plugin.git.history import TreeEntry
from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repo, Repos
from cpo_plugin.paths.pure import below, upward, within
from cpo_plugin.system import file_kinds, files
from cpo_plugin.system.clock import is_before
from cpo_plugin.undo import clean_files
from cpo_plugin.undo.look import Look
from cpo_plugin.undo.model import SECOND_NS, Change, Checkout, FileKind, Snapshot, Version, is_same
from cpo_plugin.undo.store import Store


class Comparison:
    """All that has changed since a snapshot, whoever did it."""

    def __init__(self, snapshot: Snapshot, store: Store, repos: Repos, copies: bool = True) -> None:
        """Look at the same places again. Unless it `copies`, it writes nothing."""
        self.snapshot = snapshot
        self.store = store
        self.repos = repos
        self.look = Look(store, repos, snapshot.limits, snapshot.intents, snapshot, copies)
        self.changes: dict[str, Change] = {}
        # The earlier versions of the files that were clean, and are not now or were committed.
        self._clean: dict[str, Version] = {}
        self._committed: list[str] = []

        self._survey_again()
        for stored_root, checkout in snapshot.checkouts.items():
            self._compare_checkout(os.fsdecode(stored_root), checkout)
        self.look.note_all([*snapshot.files, *self._committed], self._is_wanted)
        self._compare_noted()
        self._compare_others()
        self._compare_unseen()

    def name_of(self, path: str) -> str:
        """Return a path from the nearest folder that was looked through, or else the project."""
        for root in (*reversed(self.snapshot.roots), self.snapshot.origin.project):
            if within(path, os.fsdecode(root)):
                return below(path, os.fsdecode(root))
        return os.path.basename(path)

    def _survey_again(self) -> None:
        snapshot = self.snapshot
        survey = self.look.survey
        for stored_root in snapshot.roots:
            root = os.fsdecode(stored_root)
            repo = self.repos.of(root)
            if stored_root in snapshot.checkouts:
                if repo and repo.root == root:
                    survey.add_checkout_of(root)
            elif not (repo and repo.root == root and stored_root in snapshot.gaps):
                intent = snapshot.intents.get(stored_root)
                survey.add_folder(root, is_scratch=bool(intent and intent.scratch))
        survey.finish()
        self.look.read_indexes(anew=False)

    def _is_wanted(self, path: str) -> bool:
        """Whether to copy a file as it is now, which later tells this change from newer ones."""
        if path in self.snapshot.files:
            before = self.snapshot.files[path]
            return before is None or bool(before.digest or before.why_not_kept)
        return self.look.kind_of(path) is not FileKind.OUTPUT and self.snapshot.limits is not None

    # Checkouts

    def _compare_checkout(self, root: str, before: Checkout) -> None:
        """Find what git has of the files that were clean and may have changed."""
        now = self.look.survey.checkouts.get(root)
        repo = self.repos.of(root)
        if now and repo:
            try:
                self._find_clean_versions(repo, before, now)
            except GitError as error:
                self.look.survey.gaps[root] = str(error)
                del self.look.survey.checkouts[root]
        if root in self.look.survey.checkouts:
            return
        if os.path.lexists(f"{root}/.git"):
            why = f"its clean and new files are unknown: {self.look.survey.gaps.get(root)}"
            self._add(root, _unseen(why), _unseen(""))
        else:
            why = f"it is git's own, and had the clean files of {(before.head or 'no commit')[:12]}"
            self._add(f"{root}/.git", _unseen(why), None)

    def _find_clean_versions(self, repo: Repo, before: Checkout, now: Checkout) -> None:
        """What a switch, a pull or a rebase brought in is nobody's writing, so a file is compared
        with the commit that the tree had last been brought to."""
        noted = self.snapshot.files
        bases: dict[str, str | None] = {}
        base = before.head
        since = self.snapshot.taken_ns / SECOND_NS
        for move in history.moves_between(repo, before.head, now.head, since):
            if move.kind == "commit":
                for name in history.names_changed_by(repo, move):
                    bases.setdefault(name, base)
            elif move.kind == "checkout":
                base = move.new
        self._committed += (f"{repo.root}/{name}" for name in bases)
        for path in self.look.survey.files:
            if path not in noted and within(path, repo.root):
                bases.setdefault(below(path, repo.root), base)

        for commit in set(bases.values()):
            names = [name for name in bases if bases[name] == commit]
            names = [name for name in names if f"{repo.root}/{name}" not in noted]
            if commit and names:
                entries = self._entries_in(repo, commit, names)
                versions = clean_files.clean_versions(before, commit, entries, self.store)
                self._clean |= {f"{repo.root}/{name}": it for name, it in versions.items()}

    def _entries_in(self, repo: Repo, commit: str, names: list[str]) -> dict[str, TreeEntry]:
        """Look up files in a commit. If that is HEAD, `git status` has mostly said it all."""
        listed = self.look.survey.listings[repo.root]
        if commit != listed.head or listed.has_conflicts or self._committed:
            return history.tree_entries(repo, commit, names)
        entries = {name: listed.changed.get(name) for name in names}
        return {name: entry for name, entry in entries.items() if entry and entry.mode}

    # Files

    def _compare_noted(self) -> None:
        for path, before in self.snapshot.files.items():
            after = self.look.versions[path]
            if before is after or is_same(before, after):
                continue
            if after or os.path.lexists(path) or files.is_absent(path):  # else it is out of sight
                self._add(path, before, after)

    def _compare_others(self) -> None:
        """Add the changes to the files that were clean or absent."""
        untouched = {}
        for path, after in self.look.versions.items():
            if path in self.snapshot.files or self.look.survey.is_cpos_own(path):
                continue
            before = self._clean.get(path)
            if is_same(before, after) or (before is None and not self._was_absent(path)):
                continue
            if after is None or not is_before(after.changed_ns, self.snapshot.taken_ns):
                self._add(path, before, after)
            elif before is None:
                untouched[path] = after
            elif before.blob and after.blob:
                self._add(path, before, after)
        # Such a file has come with its folder, or git has merely stopped ignoring it.
        departed = {change.before.identity for change in self.changes.values() if change.before}
        for path, after in untouched.items():
            if after.identity in departed:
                self._add(path, None, after)

    def _was_absent(self, path: str) -> bool:
        """Whether the snapshot would have had this file, and it is more than build output."""
        if self.look.kind_of(path) is FileKind.OUTPUT:
            return False
        for place in upward(path):
            stored = os.fsencode(place)
            if stored in self.snapshot.gaps:
                return False
            if stored in self.snapshot.roots:
                return stored not in self.snapshot.checkouts or place in self.look.survey.checkouts
            if place in self.look.survey.checkouts:
                return False
        # It lies beside a file that the call names, whose name has changed case.
        return True

    def _compare_unseen(self) -> None:
        """Name what came or went without CPO's looking inside, so that no undo is silent on it."""
        snapshot = self.snapshot
        for root in self.look.survey.checkouts:
            stored_root = os.fsencode(root)
            if stored_root not in snapshot.roots and stored_root not in snapshot.gaps:
                self._add(f"{root}/.git", None, _unseen("CPO never removes a repository"))
        for stored_gap, why in snapshot.gaps.items():
            gap = os.fsdecode(stored_gap)
            is_output = file_kinds.names_output(f"{os.path.basename(gap)}/")
            if why and not is_output and files.is_absent(gap):
                self._add(gap, _unseen(why), None)

    def _add(self, path: str, before: Version | None, after: Version | None) -> None:
        intent = self.snapshot.intent_for(path)
        if intent and intent.scratch and any(it and it.is_folder for it in (before, after)):
            return
        change = Change(os.fsencode(path), before, after)
        named = self.snapshot.intents.get(change.stored_path)
        change.authored = named is not None and named.gives_text
        if after and not after.is_folder and is_before(after.modified_ns, self.snapshot.taken_ns):
            is_copied = intent is not None and not intent.receives
            change.arrived = not is_copied and (before is None or before.inode != after.inode)
        self.changes[path] = change


def _unseen(why: str) -> Version:
    return Version(stat.S_IFDIR, why_not_kept=why)
