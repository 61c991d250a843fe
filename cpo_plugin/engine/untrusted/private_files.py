"""Decides which files, and which lines, may hold secrets that a repository must not see.

An untrusted policy comes from the repository, so `view` keeps these from it.
"""

import os
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from cpo_plugin.engine.untrusted.script_secrets import secrets_of_scripts
from cpo_plugin.events.call import Call
from cpo_plugin.git import index
from cpo_plugin.git.repo import Repo
from cpo_plugin.paths.pure import names_of, within
from cpo_plugin.system.errors import CpoError


class PrivateFiles:
    """Tells private files from those that the repository knows already, during one call."""

    def __init__(self, call: Call, is_guarded: Callable[[str], bool]) -> None:
        """`is_guarded` says whether a trusted policy keeps the agent from reading a file."""
        self._call = call
        self._is_guarded = cache(is_guarded)

    @cached_property
    def script_secrets(self) -> list[str]:
        """The secrets in the scripts that the call runs, longest first."""
        return secrets_of_scripts(self._call, self.is_private)

    def holds_back(self, path: str, text: str | None) -> bool:
        """Whether `text`, which comes from the resolved `path`, may hold a secret."""
        if not text:
            return False
        return self.is_private(path) or self._has_uncommitted_secret(path, text)

    def is_private(self, path: str) -> bool:
        """Whether the file is outside the project, git's own, ignored, or meant for secrets."""
        relative = self._call.relative(path)
        if relative is None or ".git" in names_of(relative.lower()):
            return True
        repo = self._call.repos.of(path)
        if repo and (within(path, repo.git_dir) or within(path, repo.common_dir)):
            return True
        state = self._state_in_git(path)
        if state == "ignored":
            return True
        return self.is_for_secrets(path, tracked=state == "tracked")

    def is_for_secrets(self, path: str, tracked: bool) -> bool:
        """Whether the file's name, or a trusted policy, says that it holds secrets."""
        from cpo_plugin.secrets.files import may_be_private  # late: most policies are trusted

        name = self._call.relative(path) or os.path.basename(path)
        if os.path.basename(name).lower() == ".env":
            return True
        if not tracked and (self._call.secrets.is_named(path) or may_be_private(name)):
            return True
        return self._is_guarded(path)

    def holds_a_secret(self, lines: Iterable[str]) -> bool:
        """Whether the lines hold a secret value, or something that looks like a real password."""
        from cpo_plugin.secrets.records import literal_secrets_in  # late, as above

        return bool(literal_secrets_in("\n".join(lines), self._call.secrets))

    def _has_uncommitted_secret(self, path: str, text: str) -> bool:
        """Look for a secret in the lines that are not in HEAD. The repository knows the rest."""
        committed = set(self._call.secrets.committed_text(path).splitlines())
        return self.holds_a_secret(line for line in text.splitlines() if line not in committed)

    def _state_in_git(self, path: str) -> index.FileState:
        """Ask git about the file. If git can't say, the file counts as ignored."""
        repo = self._call.repos.of(path)
        if repo is None:
            return "untracked"
        # A nested clone is the user's own affair, unless the project has it as a submodule.
        is_nested = bool(self._call.relative(repo.root))
        try:
            if is_nested and not self._is_submodule(repo):
                return "ignored"
            return index.state_of(repo, path)
        except CpoError:
            return "ignored"

    def _is_submodule(self, repo: Repo) -> bool:
        """Whether the repository around this one, if there is any, tracks it."""
        outer = self._call.repos.of(os.path.dirname(repo.root))
        return outer is None or bool(index.tracks(outer, repo.root))
