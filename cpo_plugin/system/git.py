"""Questions to git that run nothing a repository's config names and take no lock."""

import contextlib
import os
import signal
import subprocess
from functools import cached_property

from msgspec import Struct

from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import read_text

TIMEOUT_SECONDS = 5.0

_INERT_CONFIG = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
    "protocol.allow": "never",
}
_INERT_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_KEPT_GIT_ENV = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
# These never hash or convert a working file, so no filter driver can start.
_FILTER_FREE = frozenset(
    {"cat-file", "check-ignore", "config", "for-each-ref", "rev-list", "rev-parse", "symbolic-ref"}
)

_filters_by_config: dict[str, dict[str, str]] = {}


class Change(Struct, frozen=True):
    """A line of `git status`: the path from the root, and its two status letters."""

    path: str
    index: str
    worktree: str

    @property
    def untracked(self) -> bool:
        return self.index == "?"


class Repo:
    """One checkout. Facts are remembered, so a Repo must not outlive the call it serves."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._answers: dict[tuple[str, ...], str | None] = {}

    @cached_property
    def git_dir(self) -> str:
        dot_git = os.path.join(self.root, ".git")
        link = (read_text(dot_git) or "").removeprefix("gitdir:").strip()
        return os.path.realpath(os.path.join(self.root, link or dot_git))

    @cached_property
    def common_dir(self) -> str:
        """The folder that all worktrees of this repository share."""
        link = read_text(os.path.join(self.git_dir, "commondir")) or ""
        return os.path.realpath(os.path.join(self.git_dir, link.strip()))

    @cached_property
    def config(self) -> dict[str, str]:
        """Every setting, by git's own spelling of its key (section and name in lower case)."""
        entries = (self.ask("config", "--list", "-z") or "").split("\0")
        return {key: value for key, _, value in (e.partition("\n") for e in entries if e)}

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
    def changes(self) -> list[Change]:
        """Every staged, modified or untracked file. Ignored files are left out."""
        flags = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")
        lines = (self.ask("status", *flags) or "").split("\0")
        return [Change(line[3:], line[0], line[1]) for line in lines if line]

    def ask(self, *args: str) -> str | None:
        """What git prints, or None if it fails or is not installed.

        Diff and log commands need `--no-ext-diff --no-textconv` from the caller.
        """
        if args not in self._answers:
            output = self.ask_bytes(*args)
            self._answers[args] = None if output is None else os.fsdecode(output)
        return self._answers[args]

    def ask_bytes(self, *args: str) -> bytes | None:
        config = _INERT_CONFIG if args[0] in _FILTER_FREE else _INERT_CONFIG | self._no_filters
        return _run_git(self.root, args, config)

    @cached_property
    def _no_filters(self) -> dict[str, str]:
        """Asking costs a process, so a warm worker asks again only if the config has changed."""
        files = (f"{self.common_dir}/config", f"{self.git_dir}/config.worktree")
        own = "\0".join([self.root, *(read_text(file) or "" for file in files)])
        if own not in _filters_by_config or "[include" in own.lower():
            if len(_filters_by_config) > 8:
                _filters_by_config.clear()
            _filters_by_config[own] = {key: "" for key in self.config if key.startswith("filter.")}
        return _filters_by_config[own]


class Repos:
    """The checkouts that one call has looked at."""

    def __init__(self) -> None:
        self._by_path: dict[str, Repo | None] = {}

    def of(self, path: str | None) -> Repo | None:
        """The checkout that holds the absolute `path`, which need not exist."""
        if path is None:
            return None
        if path not in self._by_path:
            root = path
            while not os.path.exists(os.path.join(root, ".git")):
                if root == (root := os.path.dirname(root)):
                    return self._by_path.setdefault(path, None)
            self._by_path[path] = self._by_path.setdefault(root, Repo(root))
        return self._by_path[path]


def _run_git(root: str, args: tuple[str, ...], config: dict[str, str]) -> bytes | None:
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _KEPT_GIT_ENV}
    env |= _INERT_ENV | {"GIT_CONFIG_COUNT": str(len(config))}
    for number, (key, value) in enumerate(config.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        git = subprocess.Popen(
            ["git", "--no-pager", "-C", root, *args],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except FileNotFoundError:
        return None
    with git:
        try:
            output, _ = git.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise CpoError(
                f"`git {args[0]}` gave no answer within {TIMEOUT_SECONDS:g} s in {root}"
            ) from None
        finally:
            if git.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(git.pid, signal.SIGKILL)
    return output if git.returncode == 0 else None
