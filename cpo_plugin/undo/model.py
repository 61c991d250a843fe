"""What is stored about a call. Paths are stored as bytes, since a name need not be valid text."""

import os
import stat
import time
from enum import StrEnum
from functools import cached_property
from typing import Literal

from msgspec import Struct

from cpo_plugin.paths.pure import upward
from cpo_plugin.shell.model import Operation

FORMAT_VERSION = 2
MEGABYTE = 2**20
# What one checkpoint may take. The rest is for the records of earlier calls.
SHARE_OF_STORE = 1 / 2
SECOND_NS = 10**9
DAY_NS = 24 * 3600 * SECOND_NS


class Limits(Struct, rename="camel", forbid_unknown_fields=True, frozen=True):
    # The long form of `then.checkpoint`. It has no docstring, which the schema would show.
    file_megabytes: float = 10
    total_megabytes: float = 500
    days: float = 7


class Version(Struct, array_like=True, frozen=True, gc=False):
    """A file or link as it was at one time. Where there was none, None stands in its place.

    A folder stands for what CPO has not looked into, such as a `.git`.
    """

    mode: int
    size: int = 0
    changed_ns: int = 0
    inode: int = 0
    # Names its content in the store. Empty if that was not kept.
    digest: str = ""
    # Why not. Empty for a file that nobody would miss.
    why_not_kept: str = ""
    # For a file that was clean: a commit that has it, perhaps in another form.
    commit: str = ""
    # Git's id for exactly these bytes, where they are known.
    blob: str = ""
    modified_ns: int = 0
    owner: tuple[int, int] | None = None

    @property
    def is_link(self) -> bool:
        """Whether it is a symbolic link, whose content is its target."""
        return stat.S_ISLNK(self.mode)

    @property
    def is_folder(self) -> bool:
        """Whether it stands for a folder that no undo can touch."""
        return stat.S_ISDIR(self.mode)

    @property
    def is_from_git(self) -> bool:
        """Whether only git has it. Of its mode, git knows just whether it was executable."""
        return not self.inode and bool(self.commit or self.blob)

    @property
    def identity(self) -> object:
        """What stays the same when the file is moved."""
        return self.blob or self.digest or (self.inode, self.size, self.modified_ns, self.commit)

    def has_stamp(self, facts: os.stat_result) -> bool:
        """Whether nothing that changes with every write has changed."""
        return (
            self.changed_ns == facts.st_ctime_ns
            and self.size == facts.st_size
            and self.inode == facts.st_ino
            and self.mode == facts.st_mode
        )


def is_same(one: Version | None, other: Version | None) -> bool:
    """Whether two versions surely have the same content and mode."""
    if one is None or other is None:
        return one is other
    if one.is_from_git or other.is_from_git:
        return bool(one.blob) and one.blob == other.blob and _git_mode(one) == _git_mode(other)
    if one.digest and other.digest:
        return (one.digest, one.mode) == (other.digest, other.mode)
    stamp = (one.changed_ns, one.size, one.inode, one.mode)
    return stamp == (other.changed_ns, other.size, other.inode, other.mode)


def _git_mode(version: Version) -> int:
    if version.is_link:
        return stat.S_IFLNK
    return stat.S_IFREG | version.mode & stat.S_IXUSR


class FileKind(StrEnum):
    """How likely a file is to be somebody's work."""

    # Tracked, or untracked and not named like something that a tool leaves.
    WORK = "w"
    # Untracked, and named like something that a tool leaves.
    LEFTOVER = "l"
    IGNORED = "i"
    # Ignored, and named like build output.
    OUTPUT = "o"
    # Noted because the call or a policy names it. Git has not been asked about it.
    NAMED = "n"


class Intent(Struct, array_like=True):
    """What a call is known to do to a file or folder."""

    operation: Operation
    # It only moves it.
    moves: bool = False
    # Git does it to whatever is there, which the agent may not have had in mind.
    sweeping: bool = False
    # It lies where scratch files are kept.
    scratch: bool = False
    # The call itself holds the text, as a file tool's or a here-document does.
    gives_text: bool = False
    # It is a folder, and the call reaches the files below it.
    recursive: bool = False
    # The call moves files, and may move them here.
    receives: bool = False
    # The call destroys it so that nobody can get it back.
    shreds: bool = False


class Turn(Struct, frozen=True):
    """All that follows one prompt of the user's, the subagents' calls included."""

    id: str
    # Its start, with secrets masked.
    prompt: str = ""


class Origin(Struct, kw_only=True):
    """Which call it was."""

    id: str
    session: str
    agent: str
    project: bytes
    cwd: bytes
    # The command or the tool, with secrets masked.
    summary: str
    # What it wrote may be somebody's older work, out of a stash or a store.
    brings_back: bool = False
    kind: Literal["call", "undo", "revert"] = "call"
    turn: Turn | None = None


class Checkout(Struct, kw_only=True):
    """Where a checkout stood. Its files go by their names from its root."""

    head: str | None = None
    # The commits on the other side, if it had conflicts.
    incoming: list[str] = []
    # The mode and blob of what only the index had.
    only_staged: dict[bytes, tuple[int, str]] = {}

    # The rest holds as long as the index has this stamp. It was worked out at `indexed_ns`.
    index_stamp: tuple[int, int] = (0, 0)
    indexed_ns: int = 0
    # The files whose edits the index hides from `git status`.
    hidden: list[bytes] = []
    # The untracked folders that are too large for git to search on every call.
    bulky: list[bytes] = []
    # The digest of the table of clean files whose bytes are not their blobs'. Empty if there are
    # none, and None if that is unknown.
    converted: str | None = None


class Snapshot(Struct, kw_only=True, dict=True):
    """The files before a call. Git knows the clean ones, so they are not noted."""

    version: int = FORMAT_VERSION
    origin: Origin
    # When the noting began.
    taken_ns: int
    # None if it only serves the policies on written files, and is no checkpoint.
    limits: Limits | None = None
    # The paths end to end, each ended by a NUL; their versions; and a letter for each one's kind.
    paths: bytes = b""
    versions: list[Version | None] = []
    kinds: str = ""
    folder_modes: dict[bytes, int] = {}
    intents: dict[bytes, Intent] = {}
    # The folders that were looked through, and the parts of them that were left out, with why.
    # A part that nobody would miss has no reason.
    roots: list[bytes] = []
    gaps: dict[bytes, str] = {}
    # By each checkout's root.
    checkouts: dict[bytes, Checkout] = {}
    # When git last took too long there.
    slow_since_ns: dict[bytes, int] = {}
    # The call is a file tool's, which writes only what it names.
    by_file_tool: bool = False
    # CPO has asked the user about the call, so it may have waited.
    was_asked: bool = False
    # Its text starts something in the background. Noting this spares parsing it again afterwards.
    leaves_running: bool = False
    # Set once the call's command has gone on in the background: when that call began.
    background_since_ns: int = 0

    @cached_property
    def files(self) -> dict[str, Version | None]:
        """The noted versions, by path."""
        paths = os.fsdecode(self.paths).split("\0")[:-1]
        return dict(zip(paths, self.versions, strict=True))

    def kind_of(self, path: str) -> FileKind:
        """Give the kind of a noted file."""
        return FileKind(self._kind_letters.get(path, FileKind.NAMED))

    @cached_property
    def _kind_letters(self) -> dict[str, str]:
        return dict(zip(self.files, self.kinds, strict=False))

    def intent_for(self, path: str) -> Intent | None:
        """Return what the call was known to do to a file, or to a folder above it."""
        return intent_for(path, self.intents)


def intent_for(path: str, intents: dict[bytes, Intent]) -> Intent | None:
    """Return the intent for a file, or for the nearest folder above it that has one."""
    for place in upward(path) if intents else ():
        intent = intents.get(os.fsencode(place))
        if intent:
            return intent
    return None


class Change(Struct, array_like=True):
    """What became of one file."""

    stored_path: bytes
    before: Version | None
    after: Version | None
    # It held work that is now nowhere else.
    lost: bool = False
    # It is the agent's own writing, and no program's output.
    authored: bool = False
    # Why it may be somebody else's change. Empty if it is surely the call's.
    doubt: str = ""
    # It is not the call's, or not worth undoing. Only its own path brings the file back.
    is_aside: bool = False
    # The file is older than the call, which may have moved in its only copy.
    arrived: bool = False

    @property
    def path(self) -> str:
        """The file's absolute path."""
        return os.fsdecode(self.stored_path)


class Record(Struct, kw_only=True):
    """One call that changed files."""

    version: int = FORMAT_VERSION
    origin: Origin
    # Its place in the history: when the call ended, or when it began if no end is known.
    ended_ns: int
    expires_ns: int
    changes: list[Change] = []
    # Of the folders above the changed files, as they were before. An unknown mode is 0.
    folder_modes: dict[bytes, int] = {}
    # For an undo that has not got to its end: the ids of the calls that it was undoing.
    interrupted_undo_of: str = ""
    # When the files were noted, and when they were compared.
    started_ns: int = 0
    settled_ns: int = 0
    limits: Limits = Limits()
    # Each checkout's commit before the call.
    heads: dict[bytes, str] = {}

    @property
    def own_changes(self) -> list[Change]:
        """The changes that are, or may be, the call's."""
        return [change for change in self.changes if not change.is_aside]


class Forgotten(Struct):
    """What remains of the records that the store has given up. An undo of many calls asks it."""

    version: int = FORMAT_VERSION
    # The latest turns that have lost a record.
    turns: list[str] = []
    # By project: when the latest such call ended.
    ended_ns: dict[bytes, int] = {}


def new_record(
    origin: Origin, changes: list[Change], modes: dict[bytes, int], limits: Limits, started_ns: int
) -> Record:
    """Make the record of what has just ended. Of the `modes`, it keeps those above its files."""
    folder_modes: dict[bytes, int] = {}
    for change in changes:
        for folder in map(os.fsencode, upward(os.path.dirname(change.path))):
            if folder in folder_modes:
                break
            folder_modes[folder] = modes.get(folder, 0)
    now_ns = time.time_ns()
    return Record(
        origin=origin,
        ended_ns=now_ns,
        expires_ns=now_ns + int(limits.days * DAY_NS),
        changes=sorted(changes, key=lambda change: change.stored_path),
        folder_modes=folder_modes,
        started_ns=started_ns,
        settled_ns=now_ns,
        limits=limits,
    )


def new_id() -> str:
    """Make a name for a call or a turn that is short enough to type."""
    return os.urandom(4).hex()[:7]
