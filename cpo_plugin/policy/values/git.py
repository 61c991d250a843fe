"""`git.*`: facts of the repository that the path or the command is in. Null outside one."""

from cpo_plugin.policy.values.registry import ASKS_GIT, READS_DISK, Subject, value


@value("git.root", READS_DISK)
def root(subject: Subject) -> str | None:
    """The folder of the checkout."""
    return subject.repo.root if subject.repo else None


@value("git.branch", READS_DISK)
def branch(subject: Subject) -> str | None:
    """The branch, counting a switch earlier in the same shell text. Null if HEAD is detached."""
    if subject.command and subject.command.branch:
        return subject.command.branch
    return subject.repo.branch if subject.repo else None


@value("git.dirty", ASKS_GIT)
def dirty(subject: Subject) -> bool | None:
    """Whether anything is uncommitted, untracked files included."""
    return bool(subject.repo.changes) if subject.repo else None


@value("git.staged", ASKS_GIT)
def staged(subject: Subject) -> list[str]:
    """The staged files, from the repository's root."""
    changes = subject.repo.changes if subject.repo else []
    return [change.path for change in changes if change.index not in " ?"]
