"""`git.*` values about the branches that a git command would push, overwrite or delete."""

from fnmatch import fnmatchcase

from msgspec import Struct

from cpo_plugin.policy.values.git import earlier_commands, lines
from cpo_plugin.policy.values.registry import ASKS_GIT, PARSES, Subject, value
from cpo_plugin.shell.model import Command
from cpo_plugin.system.files import as_text
from cpo_plugin.system.git import is_true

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


def _settings(subject: Subject, key: str) -> list[str]:
    """Each value of a setting: stored, set earlier in the same text, or given by `-c`."""
    found = subject.repo.settings() if subject.repo else []
    for earlier in earlier_commands(subject):
        words = [word for word in earlier.words if word != "set"]
        if earlier.program == "git" and len(words) == 3 and words[0] == "config":
            found.append((words[1], words[2]))
    for given in subject.command.values.get("-c", []) if subject.command else []:
        name, has_value, text = given.partition("=")
        found.append((name, text if has_value else "true"))
    return [text for name, text in found if name.lower() == key.lower()]


def _setting(subject: Subject, *keys: str) -> str | None:
    """The value of the first of these settings that has one."""
    return next((found[-1] for key in keys if (found := _settings(subject, key))), None)


def _remote(subject: Subject, command: Command) -> str:
    named = command.words[1:2] or command.values.get("--repo")
    if named:
        return named[-1]
    section = f"branch.{subject.get('git.branch')}"
    keys = (f"{section}.pushRemote", "remote.pushDefault", f"{section}.remote")
    return _setting(subject, *keys) or "origin"


def _pushes(subject: Subject) -> list[Push]:
    command = _git(subject, "push")
    if command is None or _has(command, "-n", "--dry-run"):
        return []
    remote = _remote(subject, command)
    mirrors = _has(command, "--mirror") or is_true(_setting(subject, f"remote.{remote}.mirror"))
    forced, deletes = mirrors or _has(command, *_FORCES), _has(command, "-d", "--delete")
    specs = ["refs/heads/*"] if mirrors else _refspecs(subject, command, remote)
    pushes = [Push("tags/*", forced)] if _has(command, "--tags") else []
    for spec in specs:
        source, colon, target = spec.removeprefix("+").partition(":")
        removed = deletes or bool(colon and target and not source)
        overwrites = (forced or spec.startswith("+")) and not removed
        targets = _targets(subject, source, target)
        if overwrites and not targets and subject.repo:
            subject.repo.check_readable()
        pushes += [Push(name, overwrites, removed) for name in targets]
    if mirrors or (_has(command, "--prune") and any("*" in spec for spec in specs)):
        kept = {"HEAD", *_refs(subject, "refs/heads")}
        gone = set(_refs(subject, "refs/remotes", 3)) - kept
        pushes += [Push(name, False, True) for name in sorted(gone)]
    return pushes


def _refspecs(subject: Subject, command: Command, remote: str) -> list[str]:
    """What is pushed where: as the command says, filled in from the config as git does."""
    if _has(command, "--all", "--branches"):
        return ["refs/heads/*"]
    configured = _settings(subject, f"remote.{remote}.push")
    words = iter(command.words[2:])
    given = [f"refs/tags/{next(words, '')}" if word == "tag" else word for word in words]
    if _has(command, "-d", "--delete"):
        return given
    if given or _has(command, "--tags"):
        return [_completed(subject, spec, configured) for spec in given]
    if configured:
        return configured
    if _setting(subject, "push.default") == "matching":
        return [":"]
    branch = subject.get("git.branch")
    return [_completed(subject, branch, [])] if branch else []


def _completed(subject: Subject, spec: str, configured: list[str]) -> str:
    """A branch that is named with no target takes it from the config."""
    if ":" in spec or "*" in spec or spec.startswith("+"):
        return spec
    branch = spec.removeprefix("refs/heads/")
    for rule in configured:
        source, _, target = rule.removeprefix("+").partition(":")
        if target and fnmatchcase(f"refs/heads/{branch}", source):
            force = "+" * rule.startswith("+")
            return f"{force}{spec}:{_mapped(f'refs/heads/{branch}', source, target)}"
    follows_upstream = _setting(subject, "push.default") in ("upstream", "tracking")
    if follows_upstream and (merge := _setting(subject, f"branch.{branch}.merge")):
        return f"{spec}:{merge}"
    return spec


def _mapped(ref: str, source: str, target: str) -> str:
    """`target`, with its `*` standing for what that of `source` matches in `ref`."""
    start, _, end = source.partition("*")
    return target.replace("*", ref.removeprefix(start).removesuffix(end))


def _targets(subject: Subject, source: str, target: str) -> list[str]:
    if not source and not target:
        return _refs(subject, "refs/heads")
    if "*" in source:
        local = [ref for ref in _refs(subject, "refs", 0) if fnmatchcase(ref, source)]
        if not source.startswith("refs/"):
            return _refs(subject, "refs/heads")
        return [_short(_mapped(ref, source, target or source)) for ref in local]
    ref = target or source
    if ref in ("HEAD", "@"):
        branch: str | None = subject.get("git.branch")
        return [branch] if branch else []
    if ref.startswith(("refs/", "heads/", "tags/")):
        return [_short(ref)]
    return [f"tags/{ref}" if _is_tag(subject, ref) else ref]


def _short(ref: str) -> str:
    return ref.removeprefix("refs/").removeprefix("heads/")


def _is_tag(subject: Subject, name: str) -> bool:
    if name in _refs(subject, "refs/heads"):
        return False
    # A tag that is gone here may still be on the remote, and then only its name tells.
    looks_like_version = name.removeprefix("v")[:1].isdigit() and "." in name and "/" not in name
    tagging = (c.words for c in earlier_commands(subject) if c.program == "git")
    return (
        looks_like_version
        or any(words[:2] == ["tag", name] for words in tagging)
        or name in _refs(subject, "refs/tags")
    )


@value("git.pushTargets", ASKS_GIT)
def push_targets(subject: Subject) -> list[str]:
    """The remote branches that a `git push` would change, named or not. A tag is `tags/NAME`."""
    return [push.target for push in _pushes(subject)]


@value("git.forcePushTargets", ASKS_GIT)
def force_push_targets(subject: Subject) -> list[str]:
    """Those of `git.pushTargets` that are forced: by a flag, a lease, a `+` or the config."""
    return [push.target for push in _pushes(subject) if push.forced]


@value("git.deletedRemoteBranches", ASKS_GIT)
def deleted_remote_branches(subject: Subject) -> list[str]:
    """Those of `git.pushTargets` that the push would delete."""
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
    if repo and doomed and not names:
        repo.check_readable()
    if repo is None or not tips:
        return []
    others = (*(f"--exclude={name}" for name in names), "--branches", "--remotes", "--tags")
    found = repo.run("rev-list", "--oneline", "--max-count=20", *tips, "--not", *others, "--")
    return as_text(found).splitlines()
