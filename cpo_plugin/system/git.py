"""Questions to git that run nothing a repository's config names and take no lock."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Collection
from functools import cached_property
from typing import Any

from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import read_text, within
from cpo_plugin.system.spelling import ignores_case, real_path

# Under a policy's own time limit, so that a slow git ends as an unknown and not as a failure.
TIMEOUT_SECONDS = 4.0
MINIMUM_VERSION = "2.25"

_INERT_CONFIG = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
    "protocol.allow": "never",
}
_INERT_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# The user's own settings, such as safe.directory. Other variables could name another repository.
_KEPT_GIT_ENV = ("GIT_CONFIG_", "GIT_EXEC_PATH")
# These never hash or convert a working file, so no filter driver can start.
_FILTER_FREE = frozenset(
    {"cat-file", "check-attr", "check-ignore", "config", "for-each-ref", "rev-list"}
    | {"rev-parse", "symbolic-ref"}
)

_filters_by_config: dict[str, list[str]] = {}


class GitError(CpoError):
    """Git gave no answer, so what was asked is unknown."""


class GitTimeout(GitError):
    pass


class Repo:
    """One checkout. Facts are remembered, so a Repo must not outlive the call it serves."""

    def __init__(
        self, root: str, git_dir: str | None = None, environment: Environment = PROCESS
    ) -> None:
        """`git_dir` is for a work tree that does not lead to its repository by a `.git`."""
        self.root = root
        self.environment = environment
        self._separate_git_dir = git_dir
        self._answers: dict[tuple[str, ...], str | None] = {}
        # What other modules have worked out about this checkout, by keys of their own.
        self.memo: dict[object, Any] = {}

    @cached_property
    def git_dir(self) -> str:
        dot_git = self._separate_git_dir or os.path.join(self.root, ".git")
        link = (read_text(dot_git) or "").removeprefix("gitdir:").strip()
        return real_path(os.path.join(os.path.dirname(dot_git), link or dot_git))

    @cached_property
    def common_dir(self) -> str:
        """The folder that all worktrees of this repository share."""
        link = read_text(os.path.join(self.git_dir, "commondir")) or ""
        return real_path(os.path.join(self.git_dir, link.strip()))

    @cached_property
    def ignores_case(self) -> bool:
        return ignores_case(self.root)

    def settings(self, *scope: str) -> list[tuple[str, str]]:
        """Each key and value in git's order, by git's spelling (section and name in lower case)."""
        entries = (self.ask("config", *scope, "--list", "-z") or "").split("\0")
        parts = (entry.partition("\n") for entry in entries if entry)
        return [(key, value if has_value else "true") for key, has_value, value in parts]

    @cached_property
    def config(self) -> dict[str, str]:
        """The last value of every setting."""
        return dict(self.settings())

    @cached_property
    def branch(self) -> str | None:
        head = (read_text(os.path.join(self.git_dir, "HEAD")) or "").strip()
        if head == "ref: refs/heads/.invalid":  # a reftable repository keeps HEAD elsewhere
            head = "ref: " + (self.ask("symbolic-ref", "-q", "HEAD") or "").strip()
        return head.removeprefix("ref: refs/heads/") if "refs/heads/" in head else None

    @cached_property
    def head(self) -> str | None:
        """The current commit. A branch in use mostly has its own file, which spares a process."""
        loose = read_text(f"{self.common_dir}/refs/heads/{self.branch}") if self.branch else None
        if loose and loose.strip().isalnum():
            return loose.strip()
        return (self.ask("rev-parse", "-q", "--verify", "HEAD") or "").strip() or None

    @cached_property
    def configured_root(self) -> str:
        """Where git itself takes the work tree to be: `root`, unless core.worktree moves it."""
        if not re.search(r"(?im)^\s*worktree\s*=", self._own_config):
            return self.root
        return (self.ask("rev-parse", "--show-toplevel") or "").removesuffix("\n") or self.root

    def check_readable(self) -> None:
        """Raise GitError unless git works here, so that its silence is not taken for "none"."""
        if self.ask("rev-parse", "--git-dir") is None:
            self.run("rev-parse", "--git-dir")

    def ask(self, *args: str) -> str | None:
        """What git prints, or None if it fails. For questions to which failing means "no"."""
        if args not in self._answers:
            output = self.ask_bytes(*args)
            self._answers[args] = None if output is None else os.fsdecode(output)
        return self._answers[args]

    def ask_bytes(self, *args: str) -> bytes | None:
        try:
            return self.run(*args)
        except GitTimeout:
            raise
        except GitError:
            return None

    def run(self, *args: str, stdin: bytes = b"", filters: Collection[str] = ()) -> bytes:
        """What git prints. Raises GitError with the cause. Only the named `filters` may start.

        Diff and log commands need `--no-ext-diff --no-textconv` from the caller.
        """
        config = dict(_INERT_CONFIG)
        if args[0] not in _FILTER_FREE:
            config |= {key: "" for key in self.filter_keys if filter_name(key) not in filters}
        if any("=" in key for key in config):
            raise GitError("a filter has `=` in its name, so it can't be kept from running")
        if args[0] == "diff":
            # Git would look into submodules, whose own filters are not turned off.
            args = ("diff", "--ignore-submodules=dirty", "--submodule=short", *args[1:])
        options = ["-C", self.root]
        if self._separate_git_dir:
            options += [f"--git-dir={self._separate_git_dir}", f"--work-tree={self.root}"]
        # Not through GIT_CONFIG_COUNT, which git ignores before 2.31.
        for key, value in config.items():
            options += ["-c", f"{key}={value}"]
        return _run_git(options, args, stdin, self.environment)

    @cached_property
    def _own_config(self) -> str:
        files = (f"{self.common_dir}/config", f"{self.git_dir}/config.worktree")
        return "\n".join(read_text(file) or "" for file in files)

    @cached_property
    def filter_keys(self) -> list[str]:
        """Asking costs a process, so a warm worker asks again only if the config has changed."""
        users = read_text(self.environment.expand_user("~/.gitconfig")) or ""
        seen = "\0".join([self.root, self._own_config, users])
        if seen not in _filters_by_config or "[include" in self._own_config.lower():
            if len(_filters_by_config) > 8:
                _filters_by_config.clear()
            keys = [key for key in self.config if key.startswith("filter.")]
            # A repository that git refuses to enter lists only the user's settings.
            if "core.repositoryformatversion" not in self.config:
                return keys
            _filters_by_config[seen] = keys
        return _filters_by_config[seen]


def filter_name(key: str) -> str:
    return key.removeprefix("filter.").rpartition(".")[0]


def is_true(setting: str | None) -> bool:
    return setting is not None and setting.lower() not in ("false", "no", "off", "0", "")


class Repos:
    """The checkouts that one call has looked at."""

    def __init__(self, environment: Environment = PROCESS) -> None:
        self.environment = environment
        self._by_path: dict[str, Repo | None] = {}
        self._separate: dict[tuple[str, str], Repo] = {}
        # By the command's id. The command is held too, so that no other object gets that id.
        self._by_command: dict[int, tuple[object, Repo]] = {}

    def of(self, path: str | None) -> Repo | None:
        """The checkout that holds the absolute `path`, which need not exist."""
        if path is None:
            return None
        if path not in self._by_path:
            root = path
            while not os.path.exists(os.path.join(root, ".git")):
                if root == (root := os.path.dirname(root)):
                    return self._by_path.setdefault(path, None)
            self._by_path[path] = self._by_path.setdefault(
                root, Repo(root, environment=self.environment)
            )
        return self._by_path[path]

    def assign(self, command: object, root: str, git_dir: str) -> None:
        """Note that a command pairs a work tree with a repository, as `--git-dir` does."""
        repo = self._separate.setdefault((root, git_dir), Repo(root, git_dir, self.environment))
        self._by_command[id(command)] = command, repo

    def seen_by(self, command: object, path: str | None) -> Repo | None:
        """The checkout that holds `path`, as far as that command is concerned."""
        found = self.of(path)
        if path is None or id(command) not in self._by_command:
            return found
        assigned = self._by_command[id(command)][1]
        is_nested = found is not None and not within(assigned.root, found.root)
        inside = within(real_path(path), assigned.root)
        return assigned if inside and not is_nested else found


def _run_git(
    options: list[str], args: tuple[str, ...], stdin: bytes, environment: Environment
) -> bytes:
    env = {
        name: value
        for name, value in environment.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_GIT_ENV)
    }
    try:
        git = subprocess.Popen(
            ["git", "--no-pager", *options, *args],
            env=env | _INERT_ENV,
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise GitError(
            f"git could not be started ({error.strerror}). Install git {MINIMUM_VERSION} or later"
        ) from None
    with git:
        try:
            output, errors = git.communicate(stdin or None, timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise GitTimeout(
                f"`git {args[0]}` gave no answer within {TIMEOUT_SECONDS:g} s in {options[1]}"
            ) from None
        finally:
            if git.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(git.pid, signal.SIGKILL)
    if git.returncode != 0:
        raise GitError(f"`git {args[0]}` failed in {options[1]}: {_cause(errors)}")
    return output


def _cause(errors: bytes) -> str:
    """In CPO's words: git's own can quote a file that the repository chose."""
    causes = {
        b"safe.directory": "another user owns the repository (see git's safe.directory)",
        b"index": "its index can't be read",
        b"not a git repository": "its .git leads to no repository",
        b"unknown option": f"this git is older than {MINIMUM_VERSION}",
    }
    found = (cause for sign, cause in causes.items() if sign in errors)
    return next(found, "run it there to see why")
