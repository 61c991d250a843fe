"""`command.*` values beyond the fields of the parsed command."""

import os
import re
import shlex
from collections.abc import Iterable
from itertools import dropwhile

from cpo_plugin.events import writing
from cpo_plugin.language.values.registry import ASKS_GIT, PARSES, READS_DISK, Subject, value
from cpo_plugin.paths.pure import from_folder, is_absolute, is_bare_name, join
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.shell.model import Access, Command, with_recipes, with_scripts
from cpo_plugin.system import known_folders
from cpo_plugin.system.files import read_text

_DELETING_VERB = r"(\S*[:-])?(delete|del|destroy|rm|rb|remove|purge|terminate)([_-][\w-]+)?"
# The server that a client is told to reach.
_HOST = r"[\w.-]+:\d+$"


@value("command.text", PARSES)
def text(command: Command) -> str | None:
    """The program and its arguments, as one line of shell."""
    return shlex.join([command.program, *command.args])


@value("command.dryRun", PARSES)
def dry_run(command: Command) -> bool:
    """Whether it only prints its help or version, or rehearses, as `git push -n` does."""
    return command.is_dry_run()


@value("command.readOnly", PARSES)
def read_only(command: Command) -> bool:
    """Whether the program is known to only read, with these flags and this many operands. What it
    is told to run, as by a script of `sed` or after `xargs`, has events of its own."""
    return command.only_reads()


@value("command.targets", PARSES)
def targets(command: Command) -> list[str]:
    """The names of the things that it acts on, as `a` and `b` in `kubectl delete ns a b`. For a
    program that CPO doesn't know, the words after a verb such as `delete`."""
    facts = command.facts
    names = facts.targets(command.operands())
    if names is None:
        names = _after_deleting_verb(command)
    return names + (command.values_of(*facts.target_flags) or [])


def _after_deleting_verb(command: Command) -> list[str]:
    for place, arg in enumerate(command.args):
        if re.fullmatch(_DELETING_VERB, arg):
            # As in `kafka-topics --topic a --delete`, a flag may stand after its targets.
            named = command.args if arg.startswith("-") else command.args[place + 1 :]
            return [word for word in command.words if word in named and not re.match(_HOST, word)]
    return []


# Its cost keeps it from being worked out before the other policies have run.
@value("command.questioned", ASKS_GIT)
def questioned(subject: Subject, command: Command) -> bool:
    """Whether a policy of higher `priority` has asked about it, or has refused it."""
    return subject.has_questioned(command)


@value("command.upstream", PARSES)
def upstream(command: Command) -> list[Command]:
    """The commands before it in a pipeline. It takes the same patterns as `command`."""
    return with_scripts(command.upstream)


@value("command.after", PARSES)
def after(command: Command) -> list[Command]:
    """The commands that must succeed for it to run, as `a` must in `a && b`. It takes the same
    patterns as `command`."""
    return with_scripts(command.after)


@value("command.fedBy", PARSES)
def fed_by(command: Command) -> list[Command]:
    """The commands whose output is among its arguments, by `$(…)`, a variable or `xargs`. It takes
    the same patterns as `command`."""
    return [source.command for source in command.fed_by if source.command]


@value("command.statusHidden", PARSES)
def status_hidden(command: Command) -> bool:
    """Whether the call can succeed though this command fails, as in `a | tail`, `a; b` and
    `a || true`."""
    return command.status_hidden


@value("command.paths", READS_DISK)
def paths(command: Command) -> list[str]:
    """Its positional words, each taken as a path from its folder and made absolute."""
    if command.remote:
        return []
    words = command.words
    if not command.cwd:
        words = [word for word in words if is_absolute(word)]
    return [real_path(from_folder(command.cwd or known_folders.ROOT, word)) for word in words]


@value("command.programPaths", READS_DISK)
def program_paths(command: Command) -> list[str]:
    """The absolute paths of its program and of the script that it runs, which are the same for
    `bin/x`, `cd bin && ./x` and `bash bin/x`. A program from the `PATH` has none."""
    if command.remote:
        return []
    names = [script.invoked for script in with_scripts([command])[1:]]
    if not is_bare_name(command.invoked):
        names.insert(0, command.invoked)
    if not command.cwd:
        names = [name for name in names if is_absolute(name)]
    places = [os.path.split(from_folder(command.cwd or known_folders.ROOT, it)) for it in names]
    # The file itself is not resolved, since `.venv/bin/python` is a link to the system's.
    return [join(real_path(folder), name) for folder, name in places]


@value("command.message", READS_DISK)
def message(subject: Subject, command: Command) -> str | None:
    """The message of a commit or tag, or the title and body of a pull request, issue or comment:
    from flags, a heredoc or a file. Null if the command gives none, or its start can't be known."""
    facts = command.facts
    parts = _values_of(command, [*facts.title_flags, *facts.message_flags])
    for name in message_files(command):
        parts.append(file_text(subject, command, name) or "")
    if not parts or not parts[0]:
        return None
    if command.unknown and parts[0].startswith(("$", "`")):
        return None
    parts += _values_of(command, facts.trailer_flags)
    return "\n\n".join(part.strip() for part in parts if part)


@value("command.subject", READS_DISK)
def message_subject(subject: Subject, command: Command) -> str | None:
    """The title of a pull request or issue, or the first line of any other message. Null if the
    command gives none."""
    whole: str | None = subject.get("command.message")
    title_flags = command.facts.title_flags
    if title_flags and not _values_of(command, title_flags):
        return None
    return None if whole is None else whole.partition("\n")[0]


@value("command.body", READS_DISK)
def message_body(subject: Subject) -> str | None:
    """`command.message` without `command.subject`. Null if nothing is left."""
    whole: str = subject.get("command.message") or ""
    return whole.removeprefix(subject.get("command.subject") or "").strip() or None


def message_files(command: Command) -> list[str]:
    """Return the names of the files that the command takes its message from."""
    return _values_of(command, command.facts.message_file_flags)


def _values_of(command: Command, flags: Iterable[str]) -> list[str]:
    """`-f body=` stands for those values of `-f` that begin with `body=`, less that."""
    values = []
    for entry in flags:
        flag, _, field = entry.partition(" ")
        given = command.values.get(flag, [])
        values += [value.removeprefix(field) for value in given if value.startswith(field)]
    return values


def file_text(subject: Subject, command: Command, name: str) -> str | None:
    """Return what a file will hold when the command reads it, or None if that can't be known."""
    if name in ("-", known_folders.STANDARD_INPUT):
        return command.stdin
    path = real_path(from_folder(command.cwd or subject.call.session.cwd, name))
    writes = _earlier_writes_to(subject, command, path)
    if not writes:
        return read_text(path)
    text = None
    for write in writes:
        if write.operation != "append":
            text = write.text
        elif text is not None and write.text is not None:
            text += write.text
        else:
            text = None
    return text


def _earlier_writes_to(subject: Subject, command: Command, path: str) -> list[Access]:
    """Return what the same shell text writes to a file before the command runs."""
    script = subject.call.script
    if script is None:
        return []
    commands = with_scripts(with_recipes(script.commands))
    later = {id(it) for it in dropwhile(lambda it: it is not command, commands)}
    to_file = [write for write in writing.writes_of(script) if write.path == path]
    return [it for it in to_file if it.operation != "delete" and id(it.command) not in later]
