"""Which files, and which lines of a file, may hold secrets that a repository must not learn."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache

from cpo_plugin.events.call import Call
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import as_text, within
from cpo_plugin.system.git import Repo
from cpo_plugin.system.text import literal_secrets_in

# These hold even where the `secrets` bundle is off, for files that git doesn't track.
_PRIVATE_NAME = (
    r"(?i)secret|credential|passw|token|private|auth|kubeconfig|(?:^|/)id_"
    r"|(?:^|[/._-])(?:env|keys?|local|creds?|pem|p8|p12|pfx|ppk|jks|keystore|tfstate|tfvars)\b"
    r"|(?:^|/)\.(?!(?:claude|github)/)"
)
# Code, prose and templates are judged by what they hold, not by their names.
_ORDINARY_NAME = (
    r"(?i)\.(?:md|py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|cs|c|h|cpp|example|sample|template)$"
)


class PrivateFiles:
    """For one call. `is_guarded` says whether a trusted policy keeps Claude from reading a file."""

    def __init__(self, call: Call, is_guarded: Callable[[str], bool]) -> None:
        self._call = call
        self._is_guarded = cache(is_guarded)
        # Those in the scripts that the call runs, once they have been looked for.
        self.secrets_of_scripts: list[str] | None = None

    def keeps_back(self, path: str, text: str | None) -> bool:
        """Whether `text`, which comes from the resolved `path`, may hold a secret."""
        if not text:
            return False
        return self.is_private(path) or self.has_uncommitted_secret(path, text)

    def is_private(self, path: str) -> bool:
        """Whether the file is outside the project, git's own, ignored, or one of secrets."""
        relative = self._call.relative(path)
        if relative is None or ".git" in relative.lower().split("/"):
            return True
        repo = self._call.repos.of(path)
        if repo and (within(path, repo.git_dir) or within(path, repo.common_dir)):
            return True
        state = self._state_in_git(path)
        return state == "ignored" or self.is_for_secrets(path, tracked=state == "tracked")

    def is_for_secrets(self, path: str, tracked: bool) -> bool:
        """Whether its name, or a trusted policy, says that it holds secrets."""
        name = self._call.relative(path) or os.path.basename(path)
        if os.path.basename(name).lower() == ".env":
            return True
        if not tracked and re.search(_PRIVATE_NAME, name) and not re.search(_ORDINARY_NAME, name):
            return True
        return self._is_guarded(path)

    def has_uncommitted_secret(self, path: str, text: str) -> bool:
        """What is committed, the repository knows already."""
        repo = self._call.repos.of(path)
        committed = _committed_lines(repo, path) if repo else set()
        return holds_a_secret(line for line in text.splitlines() if line not in committed)

    def _state_in_git(self, path: str) -> str:
        """`tracked`, `untracked` or `ignored`. If git can't say, the file counts as ignored."""
        repo = self._call.repos.of(path)
        if repo is None:
            return "untracked"
        # A nested clone is the user's own affair, unless the project has it as a submodule.
        is_nested = self._call.relative(repo.root) not in (None, "")
        if is_nested and not self._is_submodule(repo):
            return "ignored"
        flags = ("-z", "-t", "--cached", "--others", "--exclude-standard")
        listed = _ask(repo, "ls-files", *flags, "--", f":(literal){path}")
        if not listed:
            return "ignored"
        # Any other tag marks a file whose local changes are kept out of git on purpose.
        return "tracked" if listed.startswith("H") else "untracked"

    def _is_submodule(self, repo: Repo) -> bool:
        outer = self._call.repos.of(os.path.dirname(repo.root))
        return outer is None or bool(_ask(outer, "ls-files", "--", f":(literal){repo.root}"))


def holds_a_secret(lines: Iterable[str]) -> bool:
    return bool(literal_secrets_in("\n".join(lines)))


def _committed_lines(repo: Repo, path: str) -> set[str]:
    text = _ask(repo, "cat-file", "blob", f"HEAD:{os.path.relpath(path, repo.root)}")
    return set(as_text(os.fsencode(text)).splitlines())


def _ask(repo: Repo, *args: str) -> str:
    """Nothing, if git fails: each caller takes that for the more private answer."""
    try:
        return repo.ask(*args) or ""
    except CpoError:
        return ""
