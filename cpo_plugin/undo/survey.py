"""One look at a tree: lists the files that git could not give back."""

import os
import re
import time

from cpo_plugin.git import history
from cpo_plugin.git.listing import Listing, listing
from cpo_plugin.git.process import GitError, GitTimeout
from cpo_plugin.git.repo import Repo, Repos
from cpo_plugin.paths.pure import below, is_marked_as_folder, join, within
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.system import files, places
from cpo_plugin.undo import clean_files
from cpo_plugin.undo.folders import FolderSurvey
from cpo_plugin.undo.model import SECOND_NS, Checkout, FileKind, Snapshot

MAX_CHECKOUTS = 32
# Where git took too long, calls don't wait for it again so soon.
_SLOW_GIT_REST_NS = 600 * SECOND_NS
_SUBMODULE_PATH = r"(?m)^\s*path\s*=\s*(.*\S)"


class Survey:
    """What has been found so far, in the folders that were added."""

    def __init__(self, repos: Repos, earlier: Snapshot | None, targets: list[str]) -> None:
        """`targets` are the folders that the call is known to write below, or to delete."""
        self.roots: list[str] = []
        self.checkouts: dict[str, Checkout] = {}
        self.listings: dict[str, Listing] = {}
        self.slow_since_ns: dict[bytes, int] = {}
        environment = repos.environment
        self._repos = repos
        self._earlier = earlier
        self._targets = targets
        self._home = real_path(environment.home)
        own = {places.store(environment=environment), places.data(environment=environment)}
        self._folders = FolderSurvey([real_path(it) for it in own], targets, self._add_inner)
        self.files = self._folders.files
        self.gaps = self._folders.gaps
        self.is_cpos_own = self._folders.is_cpos_own

    def add_project(self, folder: str) -> None:
        """Look through the checkout that holds a folder, or else through the folder."""
        repo = self._repos.of(folder)
        if repo and not within(self._home, repo.root):
            self.add_checkout_of(folder)
        elif not within(self._home, folder) and not self.covers(folder):
            self.add_folder(folder)

    def add_checkout_of(self, folder: str) -> None:
        """Look through the checkout that holds a folder, if any does, and its submodules."""
        repo = self._repos.of(folder)
        # A repository of dotfiles would list all of the home folder.
        if repo is None or repo.root in self.roots or within(self._home, repo.root):
            return
        if len(self.checkouts) >= MAX_CHECKOUTS:
            self.gaps[repo.root] = f"past the first {MAX_CHECKOUTS} repositories"
            return
        self.roots.append(repo.root)
        try:
            self._add_checkout(repo)
        except GitError as error:
            self.gaps[repo.root] = str(error)
            if isinstance(error, GitTimeout):
                self.slow_since_ns.setdefault(os.fsencode(repo.root), time.time_ns())
        for name in re.findall(_SUBMODULE_PATH, files.read_text(f"{repo.root}/.gitmodules") or ""):
            self.add_checkout_of(real_path(join(repo.root, name.strip('"'))))

    def add_folder(self, folder: str, is_scratch: bool = False) -> None:
        """Look through a folder without git's help."""
        self.roots.append(folder)
        self._folders.add_root(folder, is_scratch)

    def finish(self) -> None:
        """Look through what had to wait until all else was known."""
        self._folders.finish()
        for folder in self._folders.bulky:
            repo = self._repos.of(folder)
            if repo and repo.root in self.checkouts:
                self.checkouts[repo.root].bulky.append(os.fsencode(below(folder, repo.root)))

    def covers(self, path: str) -> bool:
        """Whether a path lies in a folder that was looked through."""
        return any(within(path, root) for root in self.roots)

    def _add_checkout(self, repo: Repo) -> None:
        key = os.fsencode(repo.root)
        slow_since = self._earlier.slow_since_ns.get(key, 0) if self._earlier else 0
        if time.time_ns() - slow_since < _SLOW_GIT_REST_NS:
            self.slow_since_ns[key] = slow_since
            raise GitError("`git status` takes too long there")

        earlier = self._earlier.checkouts.get(key) if self._earlier else None
        # A folder that was untracked still is, as long as the index is the same.
        is_current = earlier and earlier.index_stamp == clean_files.index_stamp(repo)
        bulky = [os.fsdecode(name) for name in earlier.bulky] if earlier and is_current else []
        listed = listing(repo, passed_over=bulky)
        self.listings[repo.root] = listed
        self.checkouts[repo.root] = _checkout_from(repo, listed)

        for name in listed.changed:
            if not self.is_cpos_own(f"{repo.root}/{name}"):
                self.files[f"{repo.root}/{name}"] = FileKind.WORK
        self._folders.ignored.update(f"{repo.root}/{it.rstrip('/')}" for it in listed.ignored)
        for name in listed.untracked:
            self._add_listed(repo, name, is_ignored=False)
        for name in (*bulky, *listed.missing):
            path = f"{repo.root}/{name}"
            if files.is_plain_folder(path):
                self._folders.add_folder(path, is_ignored=False)
        for name in listed.ignored:
            self._add_listed(repo, name, is_ignored=True)

    def _add_listed(self, repo: Repo, name: str, is_ignored: bool) -> None:
        path = f"{repo.root}/{name.rstrip('/')}"
        if is_marked_as_folder(name):
            self._folders.add_folder(path, is_ignored)
        else:
            self._folders.add_file(path, is_ignored)

    def _add_inner(self, folder: str) -> None:
        """Add a repository that lies inside another.

        A linked worktree is as large as the project, so it waits for a call that goes there.
        """
        repo = self._repos.of(folder)
        if repo is None or repo.root != folder:
            return
        if repo.git_dir == repo.common_dir or any(within(folder, it) for it in self._targets):
            self.add_checkout_of(folder)


def _checkout_from(repo: Repo, listed: Listing) -> Checkout:
    return Checkout(
        head=listed.head,
        incoming=history.incoming_commits(repo) if listed.has_conflicts else [],
        only_staged={os.fsencode(name): entry for name, entry in listed.only_staged.items()},
    )
