"""Works out which remote refs a `git push` would change, as git does: from its words and config."""

from msgspec import Struct

from cpo_plugin.git.repo import is_true
from cpo_plugin.language.values.earlier import earlier_git
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths import wildcards
from cpo_plugin.shell.model import Command
from cpo_plugin.shell.unknowns import as_written

_FORCE_FLAGS = ("-f", "--force", "--force-with-lease", "--mirror")
_ALL_BRANCHES = "refs/heads/*"
# The refspec for each branch that both sides have.
_MATCHING_BRANCHES = ":"


class Push(Struct):
    """A change to one remote ref."""

    # A branch's name, or `tags/NAME`.
    target: str
    forced: bool
    deleted: bool = False


def pushes_of(subject: Subject) -> list[Push]:
    """Return what the subject's command would change on the remote. Nothing unless it pushes."""
    command = git_command(subject, "push")
    if command is None or command.has_flag("-n", "--dry-run"):
        return []
    remote = remote_of_push(subject, command)
    mirrors = command.has_flag("--mirror") or is_true(_setting(subject, f"remote.{remote}.mirror"))
    forced = mirrors or command.has_flag(*_FORCE_FLAGS)
    deletes = command.has_flag("-d", "--delete")
    refspecs = [_ALL_BRANCHES] if mirrors else _refspecs(subject, command, remote)

    pushes = []
    if command.has_flag("--tags"):
        pushes.append(Push("tags/*", forced))
    elif _follows_tags(subject, command):
        pushes.append(Push("tags/*", forced=False))  # it only adds those that the remote lacks
    for refspec in refspecs:
        pushes += _pushes_for(subject, refspec, forced, deletes)
    prunes = command.has_flag("--prune") and any("*" in refspec for refspec in refspecs)
    if mirrors or prunes:
        pushes += [Push(name, forced=False, deleted=True) for name in _only_on_remotes(subject)]
    return pushes


def pushed_revisions(subject: Subject) -> list[str]:
    """Return what the subject's command would send, as arguments of `git log`."""
    command = git_command(subject, "push")
    repo = subject.repo
    if command is None or repo is None or command.has_flag("-n", "--dry-run", "-d", "--delete"):
        return []
    if command.has_flag("--mirror"):
        return ["--all"]
    revisions = ["--tags"] if command.has_flag("--tags") else []
    for refspec in _refspecs(subject, command, remote_of_push(subject, command)):
        source = refspec.removeprefix("+").partition(":")[0]
        if refspec == _MATCHING_BRANCHES:
            revisions.append("--branches")
        elif "*" in source:
            revisions.append(f"--glob={source}")
        elif source:
            # A name that git doesn't know yet is made by the same text, most likely at HEAD.
            commit = repo.ask("rev-parse", "-q", "--verify", "--end-of-options", source)
            revisions.append((commit or repo.head or "").strip())
    return list(filter(None, revisions))


def _follows_tags(subject: Subject, command: Command) -> bool:
    if command.has_flag("--follow-tags", "--no-follow-tags"):
        return command.has_flag("--follow-tags")
    return is_true(_setting(subject, "push.followtags")) and bool(ref_names(subject, "refs/tags"))


def git_command(subject: Subject, subcommand: str) -> Command | None:
    """Return the subject's command if it is this subcommand of git."""
    command = subject.command
    if command and command.is_git(subcommand):
        return command
    return None


def ref_names(subject: Subject, prefix: str, strip: int = 2) -> list[str]:
    """List the refs under `prefix`, without the first `strip` parts of their names."""
    repo = subject.repo
    if repo is None:
        return []
    return repo.ask_list("for-each-ref", f"--format=%(refname:lstrip={strip})", prefix)


def _pushes_for(subject: Subject, refspec: str, forced: bool, deletes: bool) -> list[Push]:
    """Return what one `[+]source[:target]` changes. The flags are those of the whole command."""
    source, _, target = refspec.removeprefix("+").partition(":")
    deleted = deletes or (target != "" and source == "")
    overwrites = (forced or refspec.startswith("+")) and not deleted
    targets = _targets(subject, source, target)
    if overwrites and not targets and subject.repo:
        # Finding none may also mean that git can't read the repository.
        subject.repo.check_readable()
    return [Push(name, overwrites, deleted) for name in targets]


def _only_on_remotes(subject: Subject) -> list[str]:
    """Return the remote branches that have no local branch of their name."""
    local = set(ref_names(subject, "refs/heads"))
    remote = set(ref_names(subject, "refs/remotes", strip=3))
    return sorted(remote - local - {"HEAD"})


def remote_of_push(subject: Subject, command: Command) -> str:
    named = command.words[1:2] or command.values.get("--repo")
    if named:
        return named[-1]
    section = f"branch.{subject.get('git.branch')}"
    keys = (f"{section}.pushRemote", "remote.pushDefault", f"{section}.remote")
    return _setting(subject, *keys) or "origin"


def _refspecs(subject: Subject, command: Command, remote: str) -> list[str]:
    """Return what is pushed where: as the command says, filled in from the config."""
    if command.has_flag("--all", "--branches"):
        return [_ALL_BRANCHES]
    configured = _all_settings(subject, f"remote.{remote}.push")
    given = _given_refspecs(command)
    if command.has_flag("-d", "--delete"):
        return given
    if given or command.has_flag("--tags"):
        return [_with_target(subject, refspec, configured) for refspec in given]
    if configured:
        return configured
    if _setting(subject, "push.default") == "matching":
        return [_MATCHING_BRANCHES]
    branch = subject.get("git.branch")
    if not branch:
        return []
    return [_with_target(subject, branch, [])]


def _given_refspecs(command: Command) -> list[str]:
    """Return the words after the remote, where `tag NAME` stands for refs/tags/NAME."""
    refspecs = []
    words = iter(command.words[2:])
    for word in words:
        if word == "tag":
            refspecs.append("refs/tags/" + next(words, ""))
        else:
            refspecs.append(word)
    return refspecs


def _with_target(subject: Subject, refspec: str, configured: list[str]) -> str:
    """Give a branch that is named alone the target that the config has for it."""
    if ":" in refspec or "*" in refspec or refspec.startswith("+"):
        return refspec
    branch = refspec.removeprefix("refs/heads/")
    ref = f"refs/heads/{branch}"
    for rule in configured:
        source, _, target = rule.removeprefix("+").partition(":")
        if target and wildcards.matches(source, ref):
            force = "+" if rule.startswith("+") else ""
            return f"{force}{refspec}:{_map_ref(ref, source, target)}"
    if _setting(subject, "push.default") in ("upstream", "tracking"):
        upstream = _setting(subject, f"branch.{branch}.merge")
        if upstream:
            return f"{refspec}:{upstream}"
    return refspec


def _map_ref(ref: str, source: str, target: str) -> str:
    """Return `target`, with its `*` standing for what the `*` of `source` matches in `ref`."""
    start, _, end = source.partition("*")
    return target.replace("*", ref.removeprefix(start).removesuffix(end))


def _targets(subject: Subject, source: str, target: str) -> list[str]:
    """Return the names of the remote refs that one refspec changes."""
    if not source and not target:
        return ref_names(subject, "refs/heads")
    if "*" in source:
        if not source.startswith("refs/"):
            return ref_names(subject, "refs/heads")
        matching = [
            ref for ref in ref_names(subject, "refs", strip=0) if wildcards.matches(source, ref)
        ]
        return [_short_name(_map_ref(ref, source, target or source)) for ref in matching]
    ref = target or source
    if ref in ("HEAD", "@"):
        branch: str | None = subject.get("git.branch")
        return [branch] if branch else []
    if ref.startswith(("refs/", "heads/", "tags/")):
        return [_short_name(ref)]
    if _is_tag(subject, ref):
        return [f"tags/{ref}"]
    return [ref]


def _short_name(ref: str) -> str:
    return ref.removeprefix("refs/").removeprefix("heads/")


def _is_tag(subject: Subject, name: str) -> bool:
    if name in ref_names(subject, "refs/heads"):
        return False
    # A tag that is gone here may still be on the remote, and then only its name tells.
    if _looks_like_version(name):
        return True
    if earlier_git(subject, "tag", name):
        return True
    return name in ref_names(subject, "refs/tags")


def _looks_like_version(name: str) -> bool:
    starts_with_digit = name.removeprefix("v")[:1].isdigit()
    return starts_with_digit and "." in name and "/" not in name


def _setting(subject: Subject, *keys: str) -> str | None:
    """Return the value of the first of these settings that has one."""
    for key in keys:
        values = _all_settings(subject, key)
        if values:
            return values[-1]
    return None


def _all_settings(subject: Subject, key: str) -> list[str]:
    """Return each value of a setting: stored, set earlier in the same text, or given by `-c`."""
    settings = subject.repo.settings() if subject.repo else []
    if subject.command:
        settings += [(name, as_written(text)) for name, text in subject.command.git_settings]
    return [text for name, text in settings if name.lower() == key.lower()]
