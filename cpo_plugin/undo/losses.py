"""Tells destroyed work from ordinary changes: edits, formatting, moves, commits and clearing up."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from cpo_plugin.git import history, index
from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import below
from cpo_plugin.system import file_kinds
from cpo_plugin.undo import attribution, databases, lineage
from cpo_plugin.undo.changes import Comparison
from cpo_plugin.undo.copier import possible_blob_ids
from cpo_plugin.undo.model import Change, FileKind, Version

# Fewer uncommitted words than this can go in an ordinary edit of a file that otherwise stays.
_MIN_WORDS = 20
_MAX_COMPARED_BYTES = 2**20
# How far back to look for a commit that holds a file.
_MAX_RECENT_COMMITS = 10


def mark_losses(comparison: Comparison, changes: Iterable[Change]) -> None:
    """Set `lost` on each change that destroyed work which is now nowhere else."""
    project_git = comparison.snapshot.origin.project + b"/.git"
    suspects = []
    for change in changes:
        if change.before and change.before.is_folder:
            is_inner_git = (
                change.stored_path.endswith(b"/.git") and change.stored_path != project_git
            )
            change.lost = change.after is None and not is_inner_git
        elif _may_be_loss(comparison, change) and _is_destroyed(comparison, change):
            suspects.append(change)
    suspects = _without_agents_own(comparison, suspects)
    in_git = held_by_git(comparison, {change.path: change.before for change in suspects})
    suspects = [change for change in suspects if change.path not in in_git]
    if suspects:
        elsewhere = {version.identity for version in comparison.look.versions.values() if version}
        for change in suspects:
            change.lost = change.before is not None and change.before.identity not in elsewhere


def _may_be_loss(comparison: Comparison, change: Change) -> bool:
    """Rule out what the file's kind and the call's own words settle."""
    before, after = change.before, change.after
    if before is None or before.commit or before.is_link or not before.size:
        return False
    if after and after.digest and after.digest == before.digest:
        return False
    main_file = databases.main_file(change.path)
    if main_file != change.path and os.path.exists(main_file):
        return False  # a database moves its log into its main file
    snapshot = comparison.snapshot
    intent = snapshot.intent_for(change.path)
    if intent:
        if intent.scratch or intent.shreds or (intent.moves and after is None):
            return False
        is_edit = intent.operation in ("edit", "append") and not intent.sweeping
        if is_edit and (snapshot.by_file_tool or (after and after.size)):
            return False
    kind = _kind_of(comparison, change.path)
    if kind is FileKind.IGNORED:
        name = comparison.name_of(change.path)
        # Its folders count too: what lies in uploads/ is data, and what lies in tests/ is not.
        is_database = file_kinds.names_data(os.path.basename(name))
        return file_kinds.names_data(name) or (
            file_kinds.names_irreplaceable(name) and not is_database
        )
    return kind is FileKind.WORK


def _kind_of(comparison: Comparison, path: str) -> FileKind:
    kind = comparison.snapshot.kind_of(path)
    if kind is not FileKind.NAMED:
        return kind
    repo = comparison.repos.of(path)
    name = comparison.name_of(path)
    if repo and index.ignored_among(repo, [path]):
        return FileKind.OUTPUT if file_kinds.names_leftover(name) else FileKind.IGNORED
    if not file_kinds.names_leftover(name):
        return FileKind.WORK
    if repo and any(history.blobs_named(repo, [below(path, repo.root)], ["HEAD"]).values()):
        return FileKind.WORK
    return FileKind.LEFTOVER


def _without_agents_own(comparison: Comparison, suspects: list[Change]) -> list[Change]:
    """Leave out programs' output, and the agent's own writing if it meant to replace that."""
    firsts, authored, _ = _lineage_of(comparison, suspects)
    in_git = held_by_git(comparison, firsts)
    kept = []
    for change in suspects:
        path = change.path
        is_own = path in firsts and (firsts[path] is None or path in in_git)
        intent = comparison.snapshot.intent_for(path)
        is_meant = intent is not None and not intent.sweeping
        is_output = path not in authored and firsts.get(path) is None
        if not (is_own and (is_meant or is_output)):
            kept.append(change)
    return kept


def _lineage_of(comparison: Comparison, suspects: list[Change]) -> lineage.Lineage:
    """Follow each file back through the session's earlier calls."""
    origin = comparison.snapshot.origin
    recent = islice(comparison.store.newest_records(), lineage.MAX_RECORDS if suspects else 0)
    earlier = (
        record
        for record in recent
        if record.origin.id != origin.id and record.origin.session == origin.session
    )
    identities = {change.path: change.before.identity for change in suspects if change.before}
    return lineage.follow_back(comparison.store, earlier, identities)


def held_by_git(comparison: Comparison, versions: dict[str, Version | None]) -> set[str]:
    """Return the files whose given version is staged, stashed or committed."""
    held = {path for path, version in versions.items() if version and version.commit}
    by_repo: dict[Repo, dict[str, set[str]]] = {}
    for path, version in versions.items():
        repo = comparison.repos.of(os.path.dirname(path))
        if repo and version and path not in held:
            by_repo.setdefault(repo, {})[below(path, repo.root)] = _blob_ids(comparison, version)
    for repo, blob_ids in by_repo.items():
        places = [":0", "HEAD", "refs/stash", "refs/stash^2", "refs/stash^3"]
        places += _earlier_commits(comparison, repo)
        places += history.recent_commits(repo, _MAX_RECENT_COMMITS)
        for name, known_ids in history.blobs_named(repo, list(blob_ids), places).items():
            if known_ids & blob_ids[name]:
                held.add(f"{repo.root}/{name}")
    return held


def _earlier_commits(comparison: Comparison, repo: Repo) -> list[str]:
    """List the commits whose text the working files had before the call."""
    checkout = comparison.snapshot.checkouts.get(os.fsencode(repo.root))
    if checkout is None:
        return ["HEAD"]
    return [commit for commit in (checkout.head, *checkout.incoming) if commit]


def _blob_ids(comparison: Comparison, version: Version) -> set[str]:
    """Return the ids that git may have given this version, whatever its settings."""
    content = comparison.store.content_of(version)
    if content is None:
        return {version.blob}
    return possible_blob_ids(content)


def _is_destroyed(comparison: Comparison, change: Change) -> bool:
    """Whether the uncommitted part of a file is gone."""
    before, after = change.before, change.after
    if before is None or after is None or not after.size:
        return not _is_only_a_conflict(comparison, change)
    has_shrunk = after.size < before.size / 2
    old = comparison.store.content_of(before)
    new = comparison.store.content_of(after)
    if old is None or new is None or b"\0" in old or len(old) > _MAX_COMPARED_BYTES:
        intent = comparison.snapshot.intent_for(change.path)
        return has_shrunk or (intent is not None and intent.operation == "overwrite")
    if not words_in(old) - words_in(new):
        return False
    committed = committed_words(comparison, change.path)
    # With no call to blame, a rewrite is much more likely the user's own than an accident.
    is_unattended = change.doubt in (attribution.NO_END, attribution.IN_BACKGROUND)
    if is_unattended and not has_shrunk and words_in(new) - committed:
        return False
    return work_is_gone(words_in(old), words_in(new), committed)


def _is_only_a_conflict(comparison: Comparison, change: Change) -> bool:
    """Whether a file held nothing but the two sides of a conflict."""
    repo = comparison.repos.of(change.path)
    if repo is None or len(_earlier_commits(comparison, repo)) < 2:
        return False
    old = comparison.store.content_of(change.before)
    return old is not None and not words_in(old) - committed_words(comparison, change.path)


def work_is_gone(old: Counter[str], new: Counter[str], committed: Counter[str]) -> bool:
    """Whether a text has lost most of its uncommitted words. A few of many don't count."""
    uncommitted = old - committed
    if _most_remain(uncommitted, new - committed):
        return False
    is_reset = not new - committed
    return is_reset or uncommitted.total() >= _MIN_WORDS or not _most_remain(old, new)


def words_in(content: bytes) -> Counter[str]:
    """Count a text's words, without those that git writes to mark a conflict."""
    text = re.sub(lineage.CONFLICT_MARKER, b"", content).decode(errors="replace")
    return Counter(re.findall(r"\w+", text.lower()))


def committed_words(comparison: Comparison, path: str) -> Counter[str]:
    """Count the words that a file had from commits: from both sides, if there was a conflict."""
    words: Counter[str] = Counter()
    repo = comparison.repos.of(path)
    if repo:
        for commit in _earlier_commits(comparison, repo):
            words += words_in(history.file_in(repo, commit, below(path, repo.root)) or b"")
    return words


def _most_remain(old: Counter[str], new: Counter[str]) -> bool:
    return (old & new).total() * 2 >= old.total()
