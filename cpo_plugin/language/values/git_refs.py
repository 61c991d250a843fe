"""`git.*` values about the branches that a git command would push, overwrite or delete."""

import re

from cpo_plugin.git import history
from cpo_plugin.git.repo import Repo
from cpo_plugin.language.values.earlier import earlier_commands, earlier_git
from cpo_plugin.language.values.pushes import (
    git_command,
    pushes_of,
    ref_names,
    remote_of_push,
)
from cpo_plugin.language.values.registry import ASKS_GIT, PARSES, READS_DISK, Subject, value
from cpo_plugin.shell.model import Command
from cpo_plugin.system.files import as_text

_MAX_COMMITS_LISTED = 20
# The verbs of git and of `gh pr` after which another branch may hold a deleted one's commits.
_INTEGRATING = frozenset({"pull", "fetch", "merge", "rebase", "cherry-pick"})
_REPOSITORY_IN_ADDRESS = r"""(?x)
    (?: https://api\.github\.com )? /? (?: repos | projects ) / (?P<api> [^/]+/[^/]+ ) /
        (?: issues | pulls | merge_requests | comments | commits | discussions | releases )
  | https://[^/]+ / (?P<page> [^?]+? ) (?:/-)? / (?: issues | pull | merge_requests ) / \d+
"""
# A variable, or what `gh api` fills in from the checkout.
_PLACEHOLDER = r"[$`{]|^:"


@value("git.remote", READS_DISK)
def remote(subject: Subject, repo: Repo) -> str | None:
    """The remote's URL, less any password: of the one that a `git push` goes to, else the
    branch's, else `origin`."""
    push = git_command(subject, "push")
    name = repo.config.get(f"branch.{subject.get('git.branch')}.remote", "origin")
    url = repo.config.get(f"remote.{name}.url")
    if push:
        name = remote_of_push(subject, push)
        url = repo.config.get(f"remote.{name}.pushurl") or repo.config.get(f"remote.{name}.url")
        if url is None and re.search("[:/]", name):
            url = name
    return re.sub(r"^(https?://)[^/]*@", r"\1", url) if url else None


@value("git.foreignRepository", READS_DISK)
def foreign_repository(subject: Subject) -> str | None:
    """The hosted repository that `gh`, `glab`, a call of GitHub's API or an MCP tool addresses, as
    `owner/name`. Null if it is a remote of the project's, or a variable decides."""
    call = subject.call
    own_folders = [call.session.project, *call.added_folders]
    if subject.get("command.zone") == "project":
        own_folders.append(subject.place)
    own = {name for folder in own_folders for name in _remote_names(call.repos.of(folder))}
    named = _named_repository(subject)
    if named and re.search(_PLACEHOLDER, named):
        return None
    addressed = [_owner_and_name(named)] if named else _remote_names(subject.repo)
    if not addressed or own.intersection(addressed):
        return None
    return addressed[0]


def _named_repository(subject: Subject) -> str | None:
    command = subject.command
    if command is None:
        owner, name = subject.get("data.input.owner"), subject.get("data.input.repo")
        return f"{owner}/{name}" if owner and name else None
    for word in command.words:
        match = re.match(_REPOSITORY_IN_ADDRESS, word.replace("%2F", "/"))
        # The word after a flag that CPO doesn't know may be the text of a comment.
        if match and (match["api"] or word in command.words[2:3]):
            return match["api"] or match["page"]
    given = command.values_of("-R", "--repo")
    return given[-1] if given else command.env.get("GH_REPO")


def _remote_names(repo: Repo | None) -> list[str]:
    settings = repo.config.items() if repo else ()
    urls = [url for key, url in settings if re.fullmatch(r"remote\..+\.(push)?url", key)]
    return [_owner_and_name(url) for url in urls]


def _owner_and_name(address: str) -> str:
    names = re.split("[/:]", address.lower().removesuffix("/").removesuffix(".git"))
    return "/".join(names[-2:])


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
    if command and _deletes_by_force(command) and not command.has_flag("-r", "--remotes"):
        return command.words[1:]
    command = git_command(subject, "update-ref")
    if command and command.has_flag("-d"):
        refs = command.words[1:2]
        return [ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/")]
    return []


@value("git.orphanedCommits", ASKS_GIT)
def orphaned_commits(subject: Subject, repo: Repo) -> list[str]:
    """The commits that no branch or tag would hold any more, once the command has deleted a local
    or remote branch, or moved one by force. Each is its short hash and subject. A branch that was
    squashed or rebased into another doesn't count. Nor, for a move, do this session's commits."""
    saved = _saved_earlier(subject, repo)
    deleted = [name for name in deleted_branches(subject) if name not in saved]
    if deleted:
        return _held_only_by(subject, repo, "heads", deleted, [])
    push = git_command(subject, "push")
    if push:
        return _held_only_by(subject, repo, "remotes", _deleted_on_remote(subject, repo, push), [])
    branch, target = _forced_move(subject)
    is_backed_up = bool(saved) and branch == repo.branch
    if not branch or branch in saved or is_backed_up:
        return []
    commit = repo.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{target}^{{commit}}")
    if commit is None:
        return []
    start = subject.call.started_at
    older = [f"--until=@{int(start)}"] if start else []
    return _held_only_by(subject, repo, "heads", [branch], [commit.strip(), *older])


def _held_only_by(
    subject: Subject, repo: Repo, kind: str, names: list[str], more: list[str]
) -> list[str]:
    """List the commits of these `heads` or `remotes` that are neither in another ref nor in
    `more`."""
    if not names:
        return []
    existing = [name for name in ref_names(subject, f"refs/{kind}") if name in names]
    if not existing:
        repo.check_readable()
        return []
    going = _deleted_earlier(subject, repo)
    going[kind] += existing
    others = ["--tags"]
    for flag, excluded in (("--branches", going["heads"]), ("--remotes", going["remotes"])):
        # An exclusion holds only for the kind of ref that follows it.
        others += [*(f"--exclude={name}" for name in excluded), flag]
    limit = f"--max-count={_MAX_COMMITS_LISTED}"
    commits = []
    for name in existing:
        tip = f"refs/{kind}/{name}"
        output = repo.run("rev-list", "--oneline", limit, tip, "--not", *others, *more, "--")
        if output and not _has_landed(subject, repo, tip, going["heads"] + going["remotes"]):
            commits += as_text(output).splitlines()
    return list(dict.fromkeys(commits))[:_MAX_COMMITS_LISTED]


def _deleted_on_remote(subject: Subject, repo: Repo, push: Command) -> list[str]:
    """Name the branches that a push deletes as this repository does: `origin/topic`."""

    def find() -> list[str]:
        pushing = subject.with_command(push)
        remote_name = remote_of_push(pushing, push)
        return [f"{remote_name}/{name}" for name in deleted_remote_branches(pushing)]

    # In a loop of pushes, each asks about all those before it.
    return repo.once(("deleted by push", push.branch, push.git_settings, *push.args), find)


def _deleted_earlier(subject: Subject, repo: Repo) -> dict[str, list[str]]:
    """Name the `heads` and `remotes` that the same text deletes, unless it may save them first."""
    deleted: dict[str, list[str]] = {"heads": [], "remotes": []}
    verbs = {word for command in earlier_commands(subject) for word in command.words[:2]}
    if verbs & _INTEGRATING or _saved_earlier(subject, repo):
        return deleted
    for command in earlier_git(subject, "branch"):
        if command.has_flag("-d", "-D", "--delete"):
            kind = "remotes" if command.has_flag("-r", "--remotes") else "heads"
            deleted[kind] += command.words[1:]
    for push in earlier_git(subject, "push"):
        deleted["remotes"] += _deleted_on_remote(subject, repo, push)
    return deleted


def _has_landed(subject: Subject, repo: Repo, tip: str, going: list[str]) -> bool:
    """Whether a branch was squashed or rebased into the default branch, or the present one."""
    default = subject.get("git.defaultBranch")
    names = dict.fromkeys([f"origin/{default}", default, repo.branch])
    targets = [name for name in names if name and name not in going]
    return any(history.is_merged_by_content(repo, tip, target) for target in targets)


def _forced_move(subject: Subject) -> tuple[str | None, str]:
    """Return the branch that the command points elsewhere by force, and where to."""
    command = subject.command
    if command is None or command.program != "git" or command.unknown or not command.words:
        return None, ""
    verb, *operands = command.words
    if verb == "reset" and command.has_flag("--hard") and operands:
        return subject.get("git.branch"), operands[0]
    if verb == "branch" and operands and command.has_flag("-M", "-C"):
        return operands[-1], operands[0] if len(operands) > 1 else "HEAD"
    if verb == "branch" and operands and command.has_flag("-f", "--force"):
        return operands[0], [*operands, "HEAD"][1]
    if verb == "update-ref" and len(operands) > 1:
        return operands[0].removeprefix("refs/heads/"), operands[1]
    for flag in ("-B", "-C", "--force-create") if verb in ("checkout", "switch") else ():
        if flag in command.values:
            return command.values[flag][-1], [*operands, "HEAD"][0]
    return None, ""


def _deletes_by_force(command: Command) -> bool:
    if command.has_flag("-D"):
        return True
    return command.has_flag("-d", "--delete") and command.has_flag("-f", "--force")


def _saved_earlier(subject: Subject, repo: Repo) -> set[str]:
    """Return the words of the same text's earlier commands that put commits somewhere else."""
    words = set()
    for command in earlier_git(subject):
        verb = command.words[:1]
        makes_ref = verb in (["branch"], ["tag"]) and len(command.words) > 1 and not command.flags
        sends = verb == ["push"] and not _deleted_on_remote(subject, repo, command)
        if verb == ["merge"] or makes_ref or sends:
            words.update(command.words)
    return words
