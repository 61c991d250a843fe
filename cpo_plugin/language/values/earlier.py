"""What the same shell text does before the subject's command runs.

In `git add . && git commit`, the commit must be judged as if the files were staged already.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cpo_plugin.events import writing
from cpo_plugin.events.actions import AFTER
from cpo_plugin.events.call import Call
from cpo_plugin.git.repo import Repo
from cpo_plugin.git.status import StatusEntry
from cpo_plugin.language.model import Policy
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths.pure import join
from cpo_plugin.shell.model import Access, Command, GitStep, Script, with_recipes

if TYPE_CHECKING:
    from cpo_plugin.shell.git.ledger import Ledger

# The values that say what a commit carries. See `engine.commits` for their second look.
COMMIT_VALUES = ("git.staged", "git.changed", "git.addedLines")

# All that these write is among the known writes.
_FILE_TOOLS = ("cp", "ln", "mkdir", "mv", "rm", "rmdir", "touch")


def earlier_commands(subject: Subject) -> list[Command]:
    """Return the commands of the same text that are still to run, and come before the subject's."""
    script = _script_to_run(subject)
    if script is None:
        return []
    commands = with_recipes(script.commands)
    for index, command in enumerate(commands):
        if command is subject.command:
            return commands[:index]
    return []


def earlier_git(subject: Subject, *words: str) -> list[Command]:
    """Return the earlier git commands with these words that act on the subject's repository."""
    return [
        command
        for command in earlier_commands(subject)
        if command.is_git(*words)
        and not command.is_dry_run()
        and _repository_of(subject.with_command(command)) == _repository_of(subject)
    ]


def _repository_of(subject: Subject) -> str | None:
    """Name the repository, which all its worktrees share, or else the other machine."""
    if subject.command and subject.command.remote:
        return subject.command.host
    return subject.repo.common_dir if subject.repo else None


def earlier_steps(subject: Subject) -> list[GitStep]:
    """Return what the same text stages, commits or stashes before the subject's command acts."""
    script = _script_to_run(subject)
    if script is None or not script.git_steps:
        return []
    earlier = {id(command) for command in earlier_commands(subject)}
    steps = []
    for step in script.git_steps:
        # `git commit -a` stages before it commits.
        is_own_staging = (
            step.command is subject.command
            and step.command.is_git("commit")
            and step.action == "stage"
        )
        if any(command is subject.command for command in step.fallbacks):
            continue
        if id(step.command) in earlier or is_own_staging:
            steps.append(step)
    return steps


def earlier_writes(subject: Subject) -> list[Access]:
    """Return what the same text writes before the subject's command."""
    script = _script_to_run(subject)
    if script is None:
        return []
    earlier = {id(command) for command in earlier_commands(subject)}
    # A redirection of a whole group has no command, and is taken to come first.
    writes = writing.writes_of(script)
    writes += [it for it in script.recipe_effects if isinstance(it, Access) and it.operation]
    return [write for write in writes if write.command is None or id(write.command) in earlier]


def writes_and_steps(subject: Subject) -> list[Access | GitStep]:
    """Return the earlier steps, and the earlier writes whose files are known, in their order."""
    places = {id(command): place for place, command in enumerate(earlier_commands(subject))}
    places[id(subject.command)] = len(places)
    acts: list[Access | GitStep] = [it for it in earlier_writes(subject) if _has_known_files(it)]
    acts += earlier_steps(subject)
    return sorted(acts, key=lambda act: places.get(id(act.command), -1))


def _has_known_files(write: Access) -> bool:
    """An edit of a whole folder, as by `xargs sed -i`, changes only some files in it."""
    return not write.unknown and (write.operation == "delete" or not write.recursive)


def commit_steps(call: Call) -> list[GitStep]:
    """Return the commits in a call's shell text."""
    script = writing.script_of(call)
    return [step for step in script.git_steps if step.action == "commit"] if script else []


def judges_commits(policy: Policy) -> bool:
    """Whether a policy can object to a command for what a commit carries."""
    objects = "deny" in policy.then or "ask" in policy.then
    reads_commit = any(path.startswith(COMMIT_VALUES) for path in policy.reads)
    return objects and reads_commit and "shell.exec" in policy.events


def writes_before_commit(call: Call) -> bool:
    """Whether a call may change files, or stage unknown ones, before its last commit."""
    subject = Subject(call, call.events[0], commit_steps(call)[-1].command)
    return bool(earlier_writes(subject)) or any(
        _acts_unseen(it, call) for it in earlier_commands(subject)
    )


def is_decided_afterwards(subject: Subject) -> bool:
    """Whether the subject is a commit that may carry more than is known, and can wait.

    It can't wait if the same text pushes it.
    """
    script = _script_to_run(subject)
    if script is None or subject.event.name != "shell.exec":
        return False
    if all(step.command is not subject.command for step in commit_steps(subject.call)):
        return False
    if any(command.begins_with(["git", "push"]) for command in script.commands):
        return False
    return may_carry_more(subject)


def may_carry_more(subject: Subject) -> bool:
    """Whether the subject's commit may take in changes that can't be known before it runs."""
    unsure = {id(it.command) for it in earlier_writes(subject) if not _has_known_files(it)}
    stagings = {id(it.command): it for it in earlier_steps(subject) if it.action == "stage"}
    has_unseen_writes = False
    for command in [*earlier_commands(subject), subject.command]:
        if id(command) in stagings:
            if has_unseen_writes and _may_take_in_more(stagings[id(command)], subject):
                return True
        elif command and command.program == "git":
            if _acts_unseen(command, subject.call):
                return True
        elif command and (id(command) in unsure or _acts_unseen(command, subject.call)):
            has_unseen_writes = True
    return False


def _acts_unseen(command: Command, call: Call) -> bool:
    """Whether it may write files that it doesn't name, or stages files that can't be known."""
    if command.program == "git":
        return command.unknown and command.is_git("add")
    if command.keeps_files() or command.program in _FILE_TOOLS:
        return False
    # What a shell or a wrapper starts is among the commands, and speaks for itself.
    script = writing.script_of(call)
    commands = script.commands if script and script.complete else []
    return not any(command.program in other.via for other in commands)


def _may_take_in_more(step: GitStep, subject: Subject) -> bool:
    """Whether it stages anything but single files that are known to have changed."""
    changed = {join(step.root, name) for name in subject.get("git.changed")}
    return not step.paths or not changed.issuperset(step.paths)


def replay(repo: Repo, steps: Sequence[Access | GitStep], changes: list[StatusEntry]) -> "Ledger":
    """Work out what becomes of the uncommitted changes once these steps have run."""
    # Imported late: most calls never ask what is uncommitted.
    from cpo_plugin.shell.git.ledger import Ledger

    return Ledger(repo, steps, changes)


def _script_to_run(subject: Subject) -> Script | None:
    """Return the shell text that holds the subject's command, unless it has run already."""
    if subject.command is None or subject.call.kind.name in AFTER:
        return None
    return subject.call.script
