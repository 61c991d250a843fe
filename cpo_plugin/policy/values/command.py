"""`command.*` values beyond the fields of the parsed command."""

from cpo_plugin.policy.values.registry import PARSES, READS_DISK, Subject, value
from cpo_plugin.shell.model import Access, Command
from cpo_plugin.system.files import from_folder, read_text
from cpo_plugin.system.spelling import real_path

# By program: the flags that give a message's parts, in order, and those that name its file.
_MESSAGE_FLAGS = {
    "git": (("-m", "--message", "--trailer"), ("-F", "--file")),
    "gh": (
        ("-t", "--title", "--subject", "-b", "--body", "--notes"),
        ("-F", "--body-file", "--notes-file"),
    ),
    "glab": (("-t", "--title", "--description", "--message"), ()),
}
_GIT_WITH_MESSAGE = ("commit", "merge", "tag", "notes", "stash")


@value("command.text", PARSES)
def text(subject: Subject) -> str | None:
    """The program and its arguments, as one line of shell."""
    import shlex

    command = subject.command
    return shlex.join([command.program, *command.args]) if command else None


@value("command.paths", READS_DISK)
def paths(subject: Subject) -> list[str]:
    """Its positional words, each taken as a path from its folder and made absolute."""
    command = subject.command
    if command is None or command.remote:
        return []
    words = [word for word in command.words if command.cwd or word.startswith("/")]
    return [real_path(from_folder(command.cwd or "/", word)) for word in words]


@value("command.message", READS_DISK)
def message(subject: Subject) -> str | None:
    """The message of a commit or tag, or the title and body of a pull request or issue: from
    flags, a heredoc or a file. Null if the command gives none, or its start can't be known."""
    command = subject.command
    if command is None or command.program not in _MESSAGE_FLAGS:
        return None
    if command.program == "git" and "".join(command.words[:1]) not in _GIT_WITH_MESSAGE:
        return None
    text_flags, file_flags = _MESSAGE_FLAGS[command.program]
    given = {flag: command.values.get(flag, []) for flag in (*text_flags, *file_flags)}
    trailers = given.pop("--trailer", [])
    parts: list[str | None] = [part for flag in text_flags for part in given.get(flag, [])]
    parts += [_file_text(subject, command, name) for flag in file_flags for name in given[flag]]
    if not parts or not parts[0] or (command.unknown and parts[0].startswith(("$", "`"))):
        return None
    return "\n\n".join(part.strip() for part in (*parts, *trailers) if part)


@value("command.subject", READS_DISK)
def message_subject(subject: Subject) -> str | None:
    """The first line of `command.message`."""
    whole: str | None = subject.get("command.message")
    return whole and whole.partition("\n")[0]


def _file_text(subject: Subject, command: Command, name: str) -> str | None:
    if name in ("-", "/dev/stdin"):
        return command.stdin
    script = subject.call.script
    path = real_path(from_folder(command.cwd or subject.call.session.cwd, name))
    effects = [e for e in (script.effects if script else ()) if isinstance(e, Access)]
    writes = [e for e in effects if e.path == path and e.operation not in (None, "delete")]
    if not writes:
        return read_text(path)
    if writes[0].operation == "append" or any(write.text is None for write in writes):
        return None
    return "".join(write.text or "" for write in writes)
