"""`secrets.*` values about what a commit or a push carries."""

import contextlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from functools import cache

from cpo_plugin.events import writing
from cpo_plugin.events.actions import AFTER, FileWrite
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import new_lines
from cpo_plugin.git import index
from cpo_plugin.git.repo import Repo
from cpo_plugin.git.status import StatusEntry, all_changes
from cpo_plugin.language.values import pushes
from cpo_plugin.language.values.earlier import (
    commit_steps,
    earlier_commands,
    may_carry_more,
    writes_and_steps,
)
from cpo_plugin.language.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.paths import gitignore
from cpo_plugin.paths.pure import below, from_folder, join, upward, within
from cpo_plugin.secrets import leaving
from cpo_plugin.secrets.leaving import Addition, Leak
from cpo_plugin.shell.excerpts import at_most
from cpo_plugin.shell.git.ledger import Ledger, covers
from cpo_plugin.shell.model import Access, Command, GitStep, Printed, with_recipes
from cpo_plugin.system import files

_MAX_LISTED = 10
# How far back a commit may be the call's own, where the agent doesn't say how long that ran.
_USUAL_CALL_MS = 600_000
# From a call's end until its hook runs.
_DELAY_SECONDS = 5
_UNSEEN = "not written yet, so CPO can't look at it. Push in a call of its own"
# What these write is empty, or comes from files that are known.
_ONLY_MOVE_CONTENT = ("git", "cp", "mv", "touch", "mkdir", "ln", "install", "rsync")

# The writes of one shell text, by file.
Writes = dict[str, list[Access]]


@value("secrets.carried", ASKS_GIT)
def carried(subject: Subject) -> list[str]:
    """The secrets that `git commit` or `git push` would carry and the remote lacks, each as its
    place and name. In a scan: those that a file gains."""
    repo = subject.repo
    data = subject.event.data
    if isinstance(data, FileWrite):
        leaks = _in_written_file(subject, data)
    elif repo is None:
        leaks = _in_first_commit(subject)
    elif subject.command and _is_push(subject.command):
        leaks = _in_push(subject, repo)
    elif pushes.git_command(subject, "commit"):
        leaks = _in_commit(subject, repo)
    else:
        return []
    return _one_for_each_place(leaks)


@value("secrets.committed", ASKS_GIT)
def committed(subject: Subject) -> list[str]:
    """After a call that committed, itself or by a program: the secrets that it really added."""
    call = subject.call
    if call.kind.name not in AFTER or call.shell_text is None:
        return []
    # Parsing starts a process, which the results of most calls can do without.
    commands = _commands(call) if "commit" in call.shell_text else []
    repos = [call.repos.seen_by(it, it.cwd) for it in commands if it.is_git("commit")]
    repos = repos or [_just_committed_to(call)]
    leaks = []
    for repo in filter(None, dict.fromkeys(repos)):
        leaks += _in_latest_commits(call, repo, repos.count(repo))
    return _one_for_each_place(leaks)


def _just_committed_to(call: Call) -> Repo | None:
    """Return the session's repository if a commit was made there during the call."""
    repo = call.repos.of(call.session.cwd)
    started = time.time() - (call.duration_ms or 0) / 1000 - _DELAY_SECONDS
    with contextlib.suppress(OSError):
        if repo and os.path.getmtime(f"{repo.git_dir}/COMMIT_EDITMSG") > started:
            return repo
    return None


def _one_for_each_place(leaks: list[Leak]) -> list[str]:
    by_place: dict[tuple[str, str], str] = {}
    for leak in leaks:
        by_place.setdefault((leak.addition.commit, leak.addition.name), str(leak))
    return list(by_place.values())[:_MAX_LISTED]


@value("secrets.firstCommit", ASKS_GIT)
def first_commit(subject: Subject) -> str | None:
    """The oldest commit in `secrets.carried`."""
    commits: list[str] = re.findall(
        r" in commit (\w+): ", "\n".join(subject.get("secrets.carried"))
    )
    return commits[0] if commits else None


@value("secrets.tracked", ASKS_GIT)
def tracked(subject: Subject) -> list[str]:
    """The files of secrets that git tracks, among the command's paths if it names any."""
    repo = subject.repo
    if repo is None:
        return []
    named = [path for path in subject.get("command.paths")[1:] if os.path.lexists(path)]
    pathspecs = [index.literal(path) for path in named if within(path, repo.root)]
    names = repo.ask_list("ls-files", "-z", "--", *pathspecs)
    secrets = subject.call.secrets
    paths = secrets.finder.named_among([join(repo.root, name) for name in names])
    contents = {path: secrets.in_file(path) for path in paths}
    return [below(path, repo.root) for path, file in contents.items() if not file or file.entries]


def _leaks(call: Call, repo: Repo, additions: Iterable[Addition]) -> list[Leak]:
    """List the secrets in these additions. If there are none, git need not be asked any more."""
    return [
        leak for it in additions for leak in leaving.leaks_in(it, call.secrets, repo, repo.root)
    ]


def _in_written_file(subject: Subject, write: FileWrite) -> list[Leak]:
    repo = subject.repo
    root = repo.root if repo else subject.call.session.project
    addition = Addition(below(write.path, root), "\n".join(write.added), write.before is None)
    return list(leaving.leaks_in(addition, subject.call.secrets, repo, root))


def _in_push(subject: Subject, repo: Repo) -> list[Leak]:
    if subject.command and subject.command.program == "gh":  # to a repository that is new
        return _leaks(subject.call, repo, leaving.in_commits(repo, "HEAD")) if repo.head else []
    revisions = pushes.pushed_revisions(subject)
    if not revisions or subject.command is None:
        return []
    remote = pushes.remote_of_push(subject, subject.command)
    additions = leaving.in_commits(repo, *revisions, "--not", f"--remotes={remote}/*")
    leaks = _leaks(subject.call, repo, additions)
    return leaks and leaving.without_published(leaks, repo, leaving.remote_tips(repo, f"{remote}/"))


def _in_latest_commits(call: Call, repo: Repo, count: int) -> list[Leak]:
    """Look at so many commits, as far as they were made during the call."""
    if repo.head is None:
        return []
    seconds = (call.duration_ms or _USUAL_CALL_MS) // 1000 + _DELAY_SECONDS
    own = ("--first-parent", f"--max-count={count}", f"--since={seconds} seconds ago", "HEAD")
    leaks = _leaks(call, repo, leaving.in_commits(repo, *own))
    # Not the remote's tips, since the same call may have pushed.
    return leaving.without_published(leaks, repo, [f"HEAD~{count}"])


def _commands(call: Call) -> list[Command]:
    return with_recipes(writing.commands_of(call))


def _is_push(command: Command) -> bool:
    creates = command.begins_with(["gh", "repo", "create"]) and "--push" in command.flags
    return creates or command.is_git("push")


# A commit that is yet to be made


def _in_commit(subject: Subject, repo: Repo) -> list[Leak]:
    call = subject.call
    acts = _acts(subject, repo)
    writes = _by_file(acts)
    additions = list(_additions(call, repo, acts))
    if leaks := _leaks(call, repo, additions):
        # With no remote, what is committed is all that there is to go by.
        leaks = leaving.without_published(leaks, repo, leaving.remote_tips(repo) or ["HEAD"])
    commit = subject.command
    is_pushed = any(map(_is_push, _commands(call)))
    # A task's steps can't be run one by one, so there `secrets.committed` has to do.
    if commit is None or commit.in_recipe or not is_pushed or not call.secrets.knows_any():
        return leaks
    for addition in additions:
        if any(map(_is_unseen, writes.get(join(repo.root, addition.name), []))):
            leaks.append(Leak(addition, _UNSEEN, ""))
    if not commit.in_script and may_carry_more(subject):
        programs = [it.program for it in earlier_commands(subject) if _handles_secrets(call, it)]
        leaks += [Leak(Addition(f"The output of {it}", ""), _UNSEEN, "") for it in programs]
    return leaks


def _handles_secrets(call: Call, command: Command) -> bool:
    """Whether a program may write files, and its arguments or its own code name a secret."""
    if command.program in _ONLY_MOVE_CONTENT or command.keeps_files():
        return False
    texts = [*command.args, command.stdin or ""]
    if command.cwd and (command.script or "/" in command.invoked):
        texts.append(text_on_disk(from_folder(command.cwd, (command.script or command).invoked)))
    return call.secrets.are_named_in("\n".join(texts))


def _additions(call: Call, repo: Repo, acts: list[Access | GitStep]) -> Iterator[Addition]:
    """Yield what the commit at the end of these acts adds to each file."""
    writes = _by_file(acts)
    steps = [act for act in acts if isinstance(act, GitStep)]
    staging = [step for step in steps if step.action == "stage"]
    untracking = [step for step in steps if step.action in ("unstage", "untrack")]
    changes_ignoring = any(os.path.basename(path) == ".gitignore" for path in writes)

    @cache
    def diff(against: str) -> dict[str, Addition]:
        return {it.name: it for it in leaving.in_diff(repo, against)}

    for change in _committed_files(repo, acts):
        path = join(repo.root, change.path)
        is_new = change.index == "A"
        if changes_ignoring and is_new:
            is_untracked = change.path not in diff("--cached") or _reach(untracking, path)
            if is_untracked and _is_ignored_by_then(call, path, repo.root, writes):
                continue
        if not _reach(staging, path):
            if change.path in diff("--cached"):
                yield diff("--cached")[change.path]
        elif path in writes or is_new:
            text = _text_by_then(call, path, writes.get(path, []))
            old_text = "" if is_new else call.secrets.committed_text(path)
            yield Addition(change.path, "\n".join(new_lines(old_text, text)), is_new)
        elif repo.head and change.path in diff("HEAD"):
            yield diff("HEAD")[change.path]

    adding = [step for step in staging if step.untracked]
    for addition in _unignored_secrets(call, repo.root, writes) if changes_ignoring else ():
        path = join(repo.root, addition.name)
        # Only if its rule is one that goes, rather than one of the user's own.
        if _reach(adding, path) and _is_ignored_by_then(call, path, repo.root, {}):
            yield addition


def _reach(steps: list[GitStep], path: str) -> bool:
    return any(covers(step.paths, path) for step in steps)


def _acts(subject: Subject, repo: Repo) -> list[Access | GitStep]:
    """List what the call writes, stages and commits, up to and with the subject's commit."""
    acts = writes_and_steps(subject)
    for command in earlier_commands(subject):
        if command.is_git("add") and command.unknown:  # it may add any file
            acts.append(GitStep(command, repo.root, "stage", untracked=True))
    return acts + [step for step in commit_steps(subject.call) if step.command is subject.command]


def _committed_files(repo: Repo, acts: list[Access | GitStep]) -> list[StatusEntry]:
    """List the changes that these acts commit. Raises GitError."""
    return [it for it in Ledger(repo, acts, all_changes(repo)).committed if it.index != "D"]


def _in_first_commit(subject: Subject) -> list[Leak]:
    """Judge `git init && git add . && git commit`, of which git can't be asked anything yet."""
    adds = [it for it in earlier_commands(subject) if it.is_git("add")]
    adds_all = any("." in it.words or it.has_flag("-A", "--all") for it in adds)
    if not adds_all or not pushes.git_command(subject, "commit"):
        return []
    call = subject.call
    additions = _unignored_secrets(call, subject.place, _by_file(writes_and_steps(subject)))
    return [
        leak for it in additions for leak in leaving.leaks_in(it, call.secrets, None, subject.place)
    ]


def _by_file(acts: list[Access | GitStep]) -> Writes:
    writes: Writes = {}
    for act in acts:
        if isinstance(act, Access):
            writes.setdefault(act.path, []).append(act)
    return writes


def _unignored_secrets(call: Call, root: str, writes: Writes) -> Iterator[Addition]:
    """Yield the files of secrets that no .gitignore will cover after these writes."""
    for path in call.secrets.paths:
        if within(path, root) and not _is_ignored_by_then(call, path, root, writes):
            text = _text_by_then(call, path, writes.get(path, []))
            yield Addition(below(path, root), text, is_new=True)


def _is_ignored_by_then(call: Call, path: str, root: str, writes: Writes) -> bool:
    """Whether a .gitignore will cover a file after these writes, which git knows nothing of."""
    is_ignored = False
    for folder in reversed([it for it in upward(os.path.dirname(path)) if within(it, root)]):
        rules = join(folder, ".gitignore")
        for line in _text_by_then(call, rules, writes.get(rules, [])).splitlines():
            with contextlib.suppress(ValueError):  # a comment, or an empty line
                if re.search(gitignore.to_regex(line.removeprefix("!")), below(path, folder)):
                    is_ignored = not line.startswith("!")
    return is_ignored


def _text_by_then(call: Call, path: str, writes: list[Access]) -> str:
    """Work out a file's text after these writes, as far as it can be known."""
    text = text_on_disk(path)
    for write in writes:
        if write.operation == "edit":
            text = at_most(write.edits or (), text)
            continue
        if write.operation != "append":
            text = ""
        if write.text is not None:
            text += write.text
        else:
            text += "\n".join(_texts_of(call, write.sources))
    return text


def _texts_of(call: Call, reads: list[Access]) -> Iterator[str]:
    """Yield what these reads bring: parts of files, or the values of variables."""
    for read in reads:
        if isinstance(read, Printed):
            names = read.printout.variables
            yield from (text for name, text in call.environment.items() if {name, "*"} & {*names})
        else:
            _, steps = read.origin()
            yield at_most(steps, text_on_disk(read.path))


def _is_unseen(write: Access) -> bool:
    """Whether it writes what some program will print or compute."""
    if write.operation in ("edit", "delete") or write.text is not None:
        return False
    return write.via not in _ONLY_MOVE_CONTENT


def text_on_disk(path: str) -> str:
    """Read a file as git would take it. One that can't be read counts as binary."""
    if os.path.islink(path):
        return ""
    try:
        return files.read_text(path) or ""
    except (files.TooLarge, OSError):
        return "\0"
