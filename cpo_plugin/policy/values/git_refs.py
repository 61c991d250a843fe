"""`git.*` values about the branches that a git command would push, overwrite or delete."""

import re

from cpo_plugin.policy.values.earlier import earlier_commands
from cpo_plugin.policy.values.pushes import (
    git_command,
    has_flag,
    pushes_of,
    ref_names,
    remote_of_push,
)
from cpo_plugin.policy.values.registry import ASKS_GIT, PARSES, READS_DISK, Subject, value
from cpo_plugin.shell.model import Command
from cpo_plugin.system.files import as_text

_MAX_COMMITS_LISTED = 20


@value("git.remote", READS_DISK)
def remote(subject: Subject) -> str | None:
    """The remote's URL, less any password: of the one that a `git push` goes to, else the
    branch's, else `origin`."""
    repo = subject.repo
    if repo is None:
        return None
    push = git_command(subject, "push")
    name = repo.config.get(f"branch.{subject.get('git.branch')}.remote", "origin")
    url = repo.config.get(f"remote.{name}.url")
    if push:
        name = remote_of_push(subject, push)
        url = repo.config.get(f"remote.{name}.pushurl") or repo.config.get(f"remote.{name}.url")
        if url is None and re.search("[:/]", name):
            url = name
    return re.sub(r"^(https?://)[^/]*@", r"\1", url) if url else None


@value("git.pushTargets", ASKS_GIT)
def push_targets(subject: Subject) -> list[str]:
    """The remote branches that a `git push` would change, named or not. A tag is `tags/NAME`."""
    return [push.target for push in pushes_of(subject)]


@value("git.forcePushTargets", ASKS_GIT)
def force_push_targets(subject: Subject) -> list[str]:
    """Those of `git.pushTargets` that are forced: by a flag, a lease, a `+` or the config."""
    return [push.target for push in pushes_of(subject) if push.forced]


@value("git.deletedRemoteBranches", ASKS_GIT)
def deleted_remote_branches(subject: Subject) -> list[str]:
    """Those of `git.pushTargets` that the push would delete."""
    return [push.target for push in pushes_of(subject) if push.deleted]


@value("git.deletedBranches", PARSES)
def deleted_branches(subject: Subject) -> list[str]:
    """The local branches that the command would delete, merged or not."""
    command = git_command(subject, "branch")
    if command and _deletes_by_force(command) and not has_flag(command, "-r", "--remotes"):
        return command.words[1:]
    command = git_command(subject, "update-ref")
    if command and has_flag(command, "-d"):
        refs = command.words[1:2]
        return [ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/")]
    return []


@value("git.orphanedCommits", ASKS_GIT)
def orphaned_commits(subject: Subject) -> list[str]:
    """The commits that only `git.deletedBranches` hold, each as its short hash and subject."""
    repo = subject.repo
    named = deleted_branches(subject)
    if repo is None or not named:
        return []
    branches = [name for name in ref_names(subject, "refs/heads") if name in named]
    if not branches:
        repo.check_readable()
    saved = _merged_or_pushed_earlier(subject)
    tips = [f"refs/heads/{name}" for name in branches if name not in saved]
    if not tips:
        return []
    other_refs = [f"--exclude={name}" for name in branches] + ["--branches", "--remotes", "--tags"]
    limit = f"--max-count={_MAX_COMMITS_LISTED}"
    output = repo.run("rev-list", "--oneline", limit, *tips, "--not", *other_refs, "--")
    return as_text(output).splitlines()


def _deletes_by_force(command: Command) -> bool:
    if has_flag(command, "-D"):
        return True
    return has_flag(command, "-d", "--delete") and has_flag(command, "-f", "--force")


def _merged_or_pushed_earlier(subject: Subject) -> set[str]:
    """Return the words of the merges and pushes that come earlier in the same text."""
    words = set()
    for command in earlier_commands(subject):
        if command.words[:1] in (["merge"], ["push"]):
            words.update(command.words)
    return words
