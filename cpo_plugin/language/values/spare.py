"""Finds the uncommitted content that can be spared.

That is what a commit holds, and what the agent wrote since the user's last prompt, provided that a
checkpoint holds it.
"""

from functools import lru_cache
from itertools import islice

from cpo_plugin.events.call import Call
from cpo_plugin.git import history
from cpo_plugin.git.repo import Repo
from cpo_plugin.language.values.earlier import earlier_commands, earlier_git
from cpo_plugin.language.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.paths.pure import below, join
from cpo_plugin.shell.model import Command
from cpo_plugin.system.files import TooLarge, is_plain_file, read_bytes
from cpo_plugin.undo.model import MEGABYTE, SECOND_NS, Record

_DROPS = (["stash", "drop"], ["stash", "clear"])
_MAX_STASHES = 10


@value("git.losesStashedWork", ASKS_GIT)
def loses_stashed_work(subject: Subject, repo: Repo, command: Command) -> bool:
    """Whether a `git stash drop` or `clear` takes anything but what a commit holds, or what this
    turn wrote and a checkpoint holds."""
    if command.words[:2] not in _DROPS:
        return False
    count = subject.get("git.stashes")
    if not count:
        return False
    # After another stash command, the entries that are there now are not the ones that go.
    if earlier_git(subject, "stash"):
        return True
    stashes = _dropped_stashes(command, count)
    if len(stashes) > _MAX_STASHES:
        return True
    for stash in stashes:
        files = history.stashed_blobs(repo, stash)
        if files is None:
            return True
        for name, blobs in files.items():
            if not all(_is_spare_blob(subject, repo, name, blob) for blob in blobs):
                return True
    return False


def _dropped_stashes(command: Command, count: int) -> list[str]:
    names = command.words[2:] or ["0"]
    if command.words[1] == "clear":
        names = [str(number) for number in range(count)]
    return [f"stash@{{{name}}}" if name.isdecimal() else name for name in names]


def is_spare(subject: Subject, path: str) -> bool:
    """Whether a file's content can be spared, and what is staged of it too."""
    # Imported late: most calls touch no uncommitted work.
    from cpo_plugin.undo.copier import blob_id, possible_blob_ids

    content = _content_when_reached(subject, path)
    if content is None:
        return False
    repo = subject.call.repos.seen_by(subject.command, path)
    is_own = _is_kept(subject, len(content)) and _is_own(subject, repo, path, blob_id(content))
    if repo is None:
        return is_own
    name = below(path, repo.root)
    blobs = possible_blob_ids(content)
    if not is_own and not blobs & history.committed_blobs(repo, name):
        return False
    staged = history.staged_blobs(repo)
    if staged is None:
        return False
    return all(_is_spare_blob(subject, repo, name, blob) for blob in staged[name] - blobs)


def _content_when_reached(subject: Subject, path: str) -> bytes | None:
    """Read a file, unless it is no plain one, or the same text first brings other work there."""
    if not is_plain_file(path):
        return None
    if any(earlier.is_git("stash", "pop") for earlier in earlier_commands(subject)):
        return None
    script = subject.call.script
    if script and any(getattr(effect, "moved_to", None) == path for effect in script.effects):
        return None
    try:
        return read_bytes(path)
    except (TooLarge, OSError):
        return None


def _is_spare_blob(subject: Subject, repo: Repo, name: str, blob: str) -> bool:
    if _is_own(subject, repo, join(repo.root, name), blob):
        return True
    return blob in history.committed_blobs(repo, name)


def _is_kept(subject: Subject, size: int) -> bool:
    """Whether the call's checkpoint will keep a file of this size that the call discards."""
    checkpoint = subject.checkpoint()
    access = subject.event.access
    if checkpoint is None or (access and access.shreds):
        return False
    return size <= checkpoint.limits.file_megabytes * MEGABYTE


def _is_own(subject: Subject, repo: Repo | None, path: str, blob: str) -> bool:
    """Whether this turn wrote all that is uncommitted in a content, and the store holds it."""
    checkpoint = subject.checkpoint()
    if checkpoint is None or checkpoint.turn_id is None:
        return False
    # Imported late: most calls touch no uncommitted work.
    from cpo_plugin.undo.lineage import follow_back
    from cpo_plugin.undo.store import Store

    store = Store(subject.call.environment)
    records = _records_of_turn(subject.call, checkpoint.turn_id)
    lineage = follow_back(store, records, {path: blob})
    if path not in lineage.kept:
        return False
    first = lineage.firsts[path]
    if first is None or first.commit:
        return True
    return repo is not None and first.blob in history.committed_blobs(repo, below(path, repo.root))


@lru_cache(1)
def _records_of_turn(call: Call, turn_id: str) -> list[Record]:
    """List the turn's records, newest first. They are read once for all of a call's files."""
    from cpo_plugin.undo.lineage import MAX_RECORDS
    from cpo_plugin.undo.store import Store

    since_ns = int((call.started_at or 0) * SECOND_NS)
    recent = islice(Store(call.environment).newest_records(since_ns), MAX_RECORDS)
    return [it for it in recent if it.origin.turn and it.origin.turn.id == turn_id]
