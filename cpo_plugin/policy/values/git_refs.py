"""`git.*` values about the branches that a git command would push, overwrite or delete."""

from msgspec import Struct

from cpo_plugin.policy.values.git import earlier_commands, lines
from cpo_plugin.policy.values.registry import ASKS_GIT, PARSES, Subject, value
from cpo_plugin.shell.model import Command

_FORCES = ("-f", "--force", "--force-with-lease", "--mirror")


class Push(Struct):
    """`target` is a branch's name, or `tags/NAME`."""

    target: str
    forced: bool
    deleted: bool = False


def _git(subject: Subject, subcommand: str) -> Command | None:
    command = subject.command
    is_it = command and command.program == "git" and command.words[:1] == [subcommand]
    return command if is_it else None


def _has(command: Command, *flags: str) -> bool:
    return any(flag in command.flags for flag in flags)


def _refs(subject: Subject, pattern: str, skip: int = 2) -> list[str]:
    repo, layout = subject.repo, f"--format=%(refname:lstrip={skip})"
    return lines(repo, "for-each-ref", layout, pattern) if repo else []


def _pushes(subject: Subject) -> list[Push]:
    command = _git(subject, "push")
    if command is None or _has(command, "-n", "--dry-run"):
        return []
    forced, deletes = _has(command, *_FORCES), _has(command, "-d", "--delete")
    specs = command.words[2:]
    pushes = []
    if _has(command, "--all", "--branches", "--mirror") or any("*" in spec for spec in specs):
        local, forced = _refs(subject, "refs/heads"), forced or any("+" in s for s in specs)
        pushes += [Push(name, forced) for name in local]
        if _has(command, "--mirror", "--prune"):
            remote = set(_refs(subject, "refs/remotes", 3)) - {"HEAD", *local}
            pushes += [Push(name, False, True) for name in sorted(remote)]
    elif not specs and not _has(command, "--tags"):
        pushes += [Push(name, forced) for name in _default_targets(subject)]
    if _has(command, "--tags"):
        pushes.append(Push("tags/*", forced))
    for spec in specs:
        source, colon, target = spec.removeprefix("+").partition(":")
        name = _name(subject, target or source)
        if name and "*" not in name:
            removed = deletes or bool(colon and not source)
            pushes.append(Push(name, (forced or spec.startswith("+")) and not removed, removed))
    return pushes


def _name(subject: Subject, ref: str) -> str | None:
    if ref in ("HEAD", "@"):
        branch: str | None = subject.get("git.branch")
        return branch
    name = ref.removeprefix("refs/").removeprefix("heads/")
    looks_like_version = name.removeprefix("v")[:1].isdigit() and "." in name and "/" not in name
    if looks_like_version and name not in _refs(subject, "refs/heads"):
        return f"tags/{name}"
    return name


def _default_targets(subject: Subject) -> list[str]:
    config, branch = subject.repo.config if subject.repo else {}, subject.get("git.branch")
    mode = config.get("push.default")
    if mode == "matching":
        return _refs(subject, "refs/heads")
    if mode in ("upstream", "tracking") and (merge := config.get(f"branch.{branch}.merge")):
        return [merge.removeprefix("refs/heads/")]
    return [branch] if branch else []


@value("git.pushTargets", ASKS_GIT)
def push_targets(subject: Subject) -> list[str]:
    """The remote branches that a `git push` would change, named or not. A tag is `tags/NAME`."""
    return [push.target for push in _pushes(subject)]


@value("git.forcePushTargets", ASKS_GIT)
def force_push_targets(subject: Subject) -> list[str]:
    """Those of `git.pushTargets` that are forced: by a flag, a lease, a `+` or `--mirror`."""
    command = _git(subject, "push")
    if command is None or not (_has(command, *_FORCES) or "+" in "".join(command.words)):
        return []
    return [push.target for push in _pushes(subject) if push.forced]


@value("git.deletedRemoteBranches", ASKS_GIT)
def deleted_remote_branches(subject: Subject) -> list[str]:
    """Those of `git.pushTargets` that the push would delete."""
    command = _git(subject, "push")
    flags = ("-d", "--delete", "--mirror", "--prune")
    if command is None or not (_has(command, *flags) or ":" in "".join(command.words)):
        return []
    return [push.target for push in _pushes(subject) if push.deleted]


@value("git.deletedBranches", PARSES)
def deleted_branches(subject: Subject) -> list[str]:
    """The local branches that the command would delete, merged or not."""
    if command := _git(subject, "branch"):
        forced = _has(command, "-d", "--delete") and _has(command, "-f", "--force")
        local = not _has(command, "-r", "--remotes")
        return command.words[1:] if local and (forced or _has(command, "-D")) else []
    if (command := _git(subject, "update-ref")) and _has(command, "-d"):
        return [ref[11:] for ref in command.words[1:2] if ref.startswith("refs/heads/")]
    return []


@value("git.orphanedCommits", ASKS_GIT)
def orphaned_commits(subject: Subject) -> list[str]:
    """The commits that only `git.deletedBranches` hold, each as its short hash and subject."""
    repo, doomed = subject.repo, deleted_branches(subject)
    kept = {
        word
        for c in earlier_commands(subject)
        if c.words[:1] in (["merge"], ["push"])
        for word in c.words
    }
    names = [name for name in _refs(subject, "refs/heads") if name in doomed] if doomed else []
    tips = [f"refs/heads/{name}" for name in names if name not in kept]
    if repo is None or not tips:
        return []
    others = (*(f"--exclude={name}" for name in names), "--branches", "--remotes", "--tags")
    return lines(repo, "rev-list", "--oneline", "--max-count=20", *tips, "--not", *others, "--")
