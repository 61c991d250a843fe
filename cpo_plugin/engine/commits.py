"""Tries policies a second time around a commit, for what one look could not settle.

A write that was refused after the fact is judged again before a commit that would carry it. A
policy on what a commit carries is judged again on the real commit, if the same call wrote files.

What asks git is imported late, since few calls commit.
"""

import os
import time

from msgspec import Struct, convert, to_builtins

from cpo_plugin.engine.stores.state import SESSION, State
from cpo_plugin.events import writing
from cpo_plugin.events.actions import (
    AFTER,
    BEFORE,
    CONTENT_VALUES,
    FileWrite,
    FileWritten,
    ShellExec,
)
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents, Text
from cpo_plugin.events.model import SecondLook
from cpo_plugin.git.repo import Repo
from cpo_plugin.git.status import StatusEntry
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.language.model import Rulebook
from cpo_plugin.language.values import earlier
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.shell.model import Operation
from cpo_plugin.system import files

# Keys in the state.
_REFUSED_WRITES = "refusedWrites"
_AWAITED_COMMIT = "awaitedCommit"

_STILL_STANDS = (
    "This commit would carry a change that was refused. Mend it and stage it in a call of its own,"
    " then commit. "
)
_IS_MADE = "The commit has been made, and breaks a rule. Put it right before you go on. "


class _RefusedWrite(Struct):
    """A write that a policy refused when it had been made already."""

    path: str
    policy: str
    event: str
    via: str
    # Whether the policy goes by the lines of a change, so that it may pass a later one unmended.
    reads_lines: bool


class _AwaitedCommit(Struct):
    """What is needed to find the commits that a call makes, and who is to judge them."""

    # By the repository's root.
    heads: dict[str, str | None]
    since: float
    policies: list[str]


def add_events(call: Call, state: State) -> None:
    """Add the events for a second look, if the call commits."""
    if call.kind.name in BEFORE and earlier.commit_steps(call):
        _add_standing_writes(call, state)
    elif _ends_awaited_commit(call, state):
        _add_real_commits(call, state)


def note(call: Call, rules: Rulebook, findings: list[Finding], state: State) -> None:
    """Store what a later hook needs for its second look."""
    if call.kind.name in AFTER:
        _note_refused_writes(call, findings, state)
    will_commit = call.kind.name in BEFORE and bool(earlier.commit_steps(call))
    if _ends_awaited_commit(call, state) or (will_commit and state.get(SESSION, _AWAITED_COMMIT)):
        state.write(SESSION, "unset", _AWAITED_COMMIT)
    if will_commit:
        _await_commit(call, rules, findings, state)


def _ends_awaited_commit(call: Call, state: State) -> bool:
    # The state is asked first, so that the text of the usual finished call is not parsed again.
    is_awaited = call.kind.name in AFTER and state.get(SESSION, _AWAITED_COMMIT)
    return bool(is_awaited and earlier.commit_steps(call))


def _refused_writes(state: State) -> list[_RefusedWrite]:
    return convert(state.get(SESSION, _REFUSED_WRITES) or [], list[_RefusedWrite])


def _note_refused_writes(call: Call, findings: list[Finding], state: State) -> None:
    written = {event.path for event in call.events if isinstance(event.data, FileWrite)}
    if not written:
        return
    stored = _refused_writes(state)
    refused = [write for write in stored if write.reads_lines or write.path not in written]
    for finding in findings:
        event, policy = finding.event, finding.policy
        if finding.verdict is not Verdict.DENY or finding.failure or not event or not policy:
            continue
        if isinstance(event.data, FileWrite):
            reads_lines = any(path.startswith(CONTENT_VALUES) for path in policy.reads)
            write = _RefusedWrite(
                event.data.path, policy.id, event.name, event.data.via, reads_lines
            )
            if write not in refused:
                refused.append(write)
    if refused != stored:
        state.write(SESSION, "set", _REFUSED_WRITES, to_builtins(refused))


def _add_standing_writes(call: Call, state: State) -> None:
    """Raise each refused write again, as the change that the commit would make to its file."""
    from cpo_plugin.language.values import git_changes

    for write in _refused_writes(state):
        for step in earlier.commit_steps(call):
            subject = Subject(call, call.events[0], step.command)
            repo = subject.repo
            if repo is None or subject.get("git.problem"):
                continue
            change = git_changes.ledger(subject, repo).pending.get(write.path)
            if change and change.path in subject.get("git.staged"):
                event = call.add(write.event, _as_committed(write, change, repo), call.events[0])
                event.second_look = SecondLook([write.policy], _STILL_STANDS)
                break


def _as_committed(write: _RefusedWrite, change: StatusEntry, repo: Repo) -> FileWrite:
    from cpo_plugin.git import history

    def text_in(commit: str | None) -> Text:
        content = history.file_in(repo, commit, change.path)
        return None if content is None else files.as_text(content)

    def new_text(_: object) -> Text:
        if change.worktree != " ":
            return text_in(":0")  # the file has changed since it was staged
        return files.read_text(write.path)

    operation: Operation = "create" if change.index == "A" else "edit"
    if not os.path.lexists(write.path):
        operation = "delete"
    contents = Contents(lambda: text_in(repo.head), new_text, deleted=operation == "delete")
    data_class = FileWritten if write.event == "file.written" else FileWrite
    return data_class(
        path=write.path,
        operation=operation,
        via=write.via,
        applied=True,
        _contents=lambda: contents,
    )


def _await_commit(call: Call, rules: Rulebook, findings: list[Finding], state: State) -> None:
    fired = {finding.policy.id for finding in findings if finding.policy}
    policies = [it.id for it in rules.policies if earlier.judges_commits(it) and it.id not in fired]
    if not policies or not earlier.writes_before_commit(call):
        return
    repos = [call.repos.of(step.root) for step in earlier.commit_steps(call)]
    heads = {repo.root: repo.head for repo in repos if repo}
    awaited = _AwaitedCommit(heads, time.time(), policies)
    state.write(SESSION, "set", _AWAITED_COMMIT, to_builtins(awaited))


def _add_real_commits(call: Call, state: State) -> None:
    """Raise `shell.exec` again, with git's values taken from the commits that the call made."""
    from cpo_plugin.git import history

    awaited = convert(state.get(SESSION, _AWAITED_COMMIT), _AwaitedCommit)
    for root, head in awaited.heads.items():
        repo = call.repos.of(root)
        moves = history.moves_between(repo, head, repo.head, awaited.since) if repo else []
        commits = [move for move in moves if move.kind == "commit"]
        if commits:
            call.made_commits[root] = (commits[0].old, commits[-1].new)
    if call.made_commits:
        data = ShellExec(command=call.shell_text or "", commands=writing.commands_of(call))
        event = call.add("shell.exec", data, call.events[0])
        event.second_look = SecondLook(awaited.policies, _IS_MADE)
