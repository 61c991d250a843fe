"""Read-only questions to git, which take no lock and run nothing that a repository names."""

import os
import re
from collections.abc import Callable, Collection, Hashable
from functools import cached_property
from typing import Any, TypeVar

from cpo_plugin.git.process import GitError, GitTimeout, config_options, local_variables, run_git
from cpo_plugin.paths.pure import join, upward, within
from cpo_plugin.paths.spelling import ignores_case, real_path
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.files import read_text

T = TypeVar("T")

# Under a policy's own time limit, so that a slow git ends as an unknown and not as a failure.
TIMEOUT_SECONDS = 4.0

# Overrides for each setting by which a question could start a program or write a file.
_SAFE_CONFIG = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
    "protocol.allow": "never",
}
# These never hash or convert a working file, so no filter driver can start.
_COMMANDS_WITHOUT_FILTERS = frozenset(
    {
        "cat-file",
        "check-attr",
        "check-ignore",
        "config",
        "for-each-ref",
        "rev-list",
        "rev-parse",
        "symbolic-ref",
    }
)
# What the HEAD file holds in a reftable repository, which keeps the real value elsewhere.
_REFTABLE_HEAD = "ref: refs/heads/.invalid"

# Each recent repository's `filter.*` keys, by the text of its config files. It outlives a call.
_filter_keys_cache: dict[str, list[str]] = {}
_MAX_CACHED_CONFIGS = 8


class Repo:
    """One checkout. It caches its answers, so it must not outlive the call that it serves."""

    def __init__(
        self, root: str, git_dir: str | None = None, environment: Environment = PROCESS
    ) -> None:
        """Pass `git_dir` for a work tree that has no `.git` leading to its repository."""
        self.root = root
        self.environment = environment
        self._separate_git_dir = git_dir
        self._answers: dict[tuple[str, ...], str | None] = {}
        self._results: dict[Hashable, Any] = {}

    @cached_property
    def git_dir(self) -> str:
        """This checkout's git folder. In a worktree or submodule, a `.git` file points to it."""
        dot_git = self._separate_git_dir or join(self.root, ".git")
        target = _text_of(dot_git).removeprefix("gitdir:").strip()
        return real_path(join(os.path.dirname(dot_git), target or dot_git))

    @cached_property
    def common_dir(self) -> str:
        """The git folder that all worktrees of this repository share."""
        target = _text_of(join(self.git_dir, "commondir")).strip()
        return real_path(join(self.git_dir, target))

    @cached_property
    def ignores_case(self) -> bool:
        """Whether the checkout's file system ignores the case of names."""
        return ignores_case(self.root)

    def settings(self, *scope: str) -> list[tuple[str, str]]:
        """List the keys and values of the config, in git's order and with git's spelling.

        Git spells section and name in lower case. `scope` holds flags such as `--global`.
        """
        listing = self.ask("config", *scope, "--list", "-z") or ""
        settings = []
        for entry in listing.split("\0"):
            key, separator, value = entry.partition("\n")
            if separator:
                settings.append((key, value))
            elif key:
                settings.append((key, "true"))
        return settings

    @cached_property
    def config(self) -> dict[str, str]:
        """The last value of every setting."""
        return dict(self.settings())

    @cached_property
    def branch(self) -> str | None:
        """The current branch, or None if HEAD is detached."""
        head = _text_of(join(self.git_dir, "HEAD")).strip()
        if head == _REFTABLE_HEAD:
            ref = self.ask("symbolic-ref", "-q", "HEAD") or ""
            head = f"ref: {ref.strip()}"
        if "refs/heads/" not in head:
            return None
        return head.removeprefix("ref: refs/heads/")

    @cached_property
    def head(self) -> str | None:
        """The current commit, or None if there is none yet."""
        # A branch in use mostly has a file of its own, which spares a process.
        if self.branch:
            commit = _text_of(f"{self.common_dir}/refs/heads/{self.branch}").strip()
            if commit.isalnum():
                return commit
        answer = self.ask("rev-parse", "-q", "--verify", "HEAD") or ""
        return answer.strip() or None

    @cached_property
    def configured_root(self) -> str:
        """Where git itself takes the work tree to be: `root`, unless core.worktree moves it."""
        if not re.search(r"(?im)^\s*worktree\s*=", self._config_text):
            return self.root
        answer = self.ask("rev-parse", "--show-toplevel") or ""
        return answer.removesuffix("\n") or self.root

    @cached_property
    def filter_keys(self) -> list[str]:
        """The config's `filter.*` keys.

        Asking costs a process, so a warm worker asks again only if the config has changed.
        """
        user_config = _text_of(self.environment.expand_user("~/.gitconfig"))
        cache_key = "\0".join([self.root, self._config_text, user_config])
        includes_other_files = "[include" in self._config_text.lower()
        if cache_key in _filter_keys_cache and not includes_other_files:
            return _filter_keys_cache[cache_key]

        if len(_filter_keys_cache) > _MAX_CACHED_CONFIGS:
            _filter_keys_cache.clear()
        keys = [key for key in self.config if key.startswith("filter.")]
        # A repository that git refuses to enter lists only the user's settings. Don't cache those.
        if "core.repositoryformatversion" in self.config:
            _filter_keys_cache[cache_key] = keys
        return keys

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what `compute` works out about this checkout. It runs once for each key."""
        if key not in self._results:
            self._results[key] = compute()
        result: T = self._results[key]
        return result

    def check_readable(self) -> None:
        """Raise GitError unless git works here, so that its silence is not taken for "none"."""
        if self.ask("rev-parse", "--git-dir") is None:
            self.run("rev-parse", "--git-dir")

    def ask(self, *args: str) -> str | None:
        """Return git's output, or None if it fails. For questions where failure means "no"."""
        if args not in self._answers:
            output = self.ask_bytes(*args)
            self._answers[args] = None if output is None else os.fsdecode(output)
        return self._answers[args]

    def ask_list(self, *args: str) -> list[str]:
        """Like `ask`, for the lines of the output, or with `-z` its names. Empty if git fails."""
        separator = "\0" if "-z" in args else "\n"
        output = self.ask(*args) or ""
        return [item for item in output.split(separator) if item]

    def ask_bytes(self, *args: str) -> bytes | None:
        """Like `ask`, but neither decoded nor cached. A timeout is raised."""
        try:
            return self.run(*args)
        except GitTimeout:
            raise
        except GitError:
            return None

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        filters: Collection[str] = (),
        seconds: float | None = None,
    ) -> bytes:
        """Return git's output, or raise GitError. Only the named `filters` may start.

        Diff and log commands need `--no-ext-diff --no-textconv` from the caller.
        """
        options = []
        if self._separate_git_dir:
            options += [f"--git-dir={self._separate_git_dir}", f"--work-tree={self.root}"]
        options += config_options(self._safe_config(args[0], filters))
        if args[0] == "diff":
            # Git would look into submodules, whose own filters are not turned off.
            args = ("diff", "--ignore-submodules=dirty", "--submodule=short", *args[1:])
        return run_git(
            self.root,
            args,
            options=options,
            stdin=stdin,
            timeout=seconds or TIMEOUT_SECONDS,
            variables=local_variables(self.environment),
        )

    def _safe_config(self, command: str, allowed_filters: Collection[str]) -> dict[str, str]:
        """Return the settings that keep `command` from starting the repository's programs."""
        config = dict(_SAFE_CONFIG)
        if command in _COMMANDS_WITHOUT_FILTERS:
            return config
        for key in self.filter_keys:
            if filter_name(key) in allowed_filters:
                continue
            if "=" in key:
                raise GitError("a filter has `=` in its name, so it can't be kept from running")
            config[key] = ""
        return config

    @cached_property
    def _config_text(self) -> str:
        """The text of the repository's and the worktree's own config files."""
        shared = _text_of(f"{self.common_dir}/config")
        own = _text_of(f"{self.git_dir}/config.worktree")
        return f"{shared}\n{own}"


class Repos:
    """Finds the checkout that holds a path, and keeps one Repo for each during a call."""

    def __init__(self, environment: Environment = PROCESS) -> None:
        self.environment = environment
        self._by_path: dict[str, Repo | None] = {}
        self._by_root_and_git_dir: dict[tuple[str, str], Repo] = {}
        # Each command is held too, so that no other object can get its id.
        self._by_command_id: dict[int, tuple[object, Repo]] = {}

    def of(self, path: str | None) -> Repo | None:
        """Return the checkout that holds the absolute `path`, which need not exist."""
        if path is None:
            return None
        if path not in self._by_path:
            self._by_path[path] = self._find(path)
        return self._by_path[path]

    def assign(self, command: object, root: str, git_dir: str) -> None:
        """Record that a command pairs a work tree with a repository, as `--git-dir` does."""
        new = Repo(root, git_dir, self.environment)
        repo = self._by_root_and_git_dir.setdefault((root, git_dir), new)
        self._by_command_id[id(command)] = (command, repo)

    def seen_by(self, command: object, path: str | None) -> Repo | None:
        """Return the checkout that holds `path`, preferring the one assigned to `command`."""
        found = self.of(path)
        assignment = self._by_command_id.get(id(command))
        if path is None or assignment is None:
            return found
        _, assigned = assignment
        is_nested = found is not None and not within(assigned.root, found.root)
        if is_nested or not within(real_path(path), assigned.root):
            return found
        return assigned

    def _find(self, path: str) -> Repo | None:
        """Look for a `.git`, from `path` upward."""
        for folder in upward(path):
            if os.path.exists(join(folder, ".git")):
                return self._by_path.setdefault(folder, Repo(folder, environment=self.environment))
        return None


def filter_name(key: str) -> str:
    """Return the driver's name in a config key: `lfs` for `filter.lfs.clean`."""
    return key.removeprefix("filter.").rpartition(".")[0]


def is_true(setting: str | None) -> bool:
    """Read a config value as a boolean. A missing one is false."""
    return setting is not None and setting.lower() not in ("false", "no", "off", "0", "")


def _text_of(path: str) -> str:
    """Read a file, and take a missing one for empty."""
    return read_text(path) or ""
