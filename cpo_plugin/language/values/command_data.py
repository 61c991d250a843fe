"""`command.*` values about the database or the machine that a command works on."""

import re
from itertools import pairwise, takewhile

from cpo_plugin.language.values.command import file_text
from cpo_plugin.language.values.registry import PARSES, READS_DISK, Subject, value
from cpo_plugin.paths.pure import from_folder, normalize, with_tilde
from cpo_plugin.shell.model import Command, with_recipes, with_scripts
from cpo_plugin.system.files import TooLarge, as_text

_SCRIPT_FILE = r"(?i)\.(?:p?sql|ddl|cql|cypher|js|mongodb|redis)$"
_FILE_FLAGS = ("-f", "--file", "-init", "--filename", "--input-file", "--queries-file")
_INCLUDES = r"(?i)(?:\\ir?|\\include|\\\.|source|\.read|@)\s*(\S+)$"
_MAX_FILES = 20
_MAX_CHARACTERS = 2**20
# The values of these say who connects, or what to run, and not which database it is.
_OTHER_FLAGS = (
    *("-U", "--user", "--username", "--password", "-a", "-c", "--command", "-o", "--output"),
    *("--execute", "--eval", "--query", "--table", "--tag", *_FILE_FLAGS),
)
_NAMING_VARIABLE = r"DB|DATABASE|_UR[LI]$|_ENV$|ENVIRONMENT$|^PGHOST$|SETTINGS"
_AIMING_VARIABLE = r"(?i)HOST$|PROFILE$|CONTEXT$|WORKSPACE$|STAGE$|PROJECT|KUBECONFIG|REGISTRY$"
_NO_DESTINATION = r"[\s(]|\.(?:p?sql|dump|bak|csv|gz|archive|bson|[jt]s)$"


@value("command.statements", READS_DISK)
def statements(subject: Subject, command: Command) -> list[str]:
    """What it gives a database client or a console: by argument, pipe, heredoc or file. Each is one
    line, without comments and with quoted texts emptied. What is rolled back, or only concerns a
    table that the same text makes, is left out. A file that can't be read gives `SOURCE name`."""
    from cpo_plugin.shell.statements import lasting, split  # late: few calls run such a client

    found = [statement for text in _given_texts(command) for statement in split(text)]
    includes = (re.match(_INCLUDES, statement) for statement in found)
    names = [*_named_files(command), *(match[1] for match in includes if match)]
    for name in list(dict.fromkeys(names))[:_MAX_FILES]:
        text = _text_of(subject, command, name)
        found += [f"SOURCE {name}"] if text is None else split(text)
    return lasting(found)


def _given_texts(command: Command) -> list[str]:
    if command.facts.database_operands == "statement":
        return [" ".join(command.words), *(command.stdin or "").splitlines()]
    values = [each for values in command.values.values() for each in values]
    texts = [
        text
        for text in (*values, *command.words)
        if re.search(r"[\s(]|^ROLLBACK|^[A-Z]\w+\.", text)
    ]
    return [*texts, command.stdin or ""]


def _named_files(command: Command) -> list[str]:
    names = [name for flag in _FILE_FLAGS for name in command.values.get(flag, ())]
    values = [each for values in command.values.values() for each in values]
    for word in (*command.words, *values):
        if re.search(_SCRIPT_FILE, word) and " " not in word:
            names.append(word.removeprefix("@"))
    piped = command.input_files if command.stdin is None else ()
    return [name for name in (*names, *piped) if name != "-"]


def _text_of(subject: Subject, command: Command, name: str) -> str | None:
    if command.remote and name not in command.input_files:
        return None
    try:
        text = file_text(subject, command, name)
    except TooLarge:
        # A dump says near its start whether it replaces tables.
        path = from_folder(command.cwd or subject.call.session.cwd, name)
        with open(path, "rb") as file:
            text = as_text(file.read(_MAX_CHARACTERS))
    except OSError:
        return None
    return text and text[:_MAX_CHARACTERS]


@value("command.database", PARSES)
def database(subject: Subject, command: Command) -> list[str]:
    """The words, flag values and variables that may say which database it works on, and the
    container or machine that it runs on. SQLite and DuckDB without a file give `:memory:`."""
    operands = command.facts.database_operands
    if operands == "file":
        return [_short_path(subject, command, word) for word in command.words[:1]] or [":memory:"]
    names = [word for word in command.words if not re.search(_SCRIPT_FILE, word)]
    if operands == "statement":
        names = []
    for flag, values in command.values.items():
        is_user = flag == "-u" and operands != "statement"
        names += () if flag in _OTHER_FLAGS or is_user else values
    for before, word in pairwise(command.args):
        if before in _OTHER_FLAGS and word in names:
            names.remove(word)
    names += _naming_variables(command, _NAMING_VARIABLE)
    names += filter(None, [command.host])
    return [_without_login(name) for name in names if not re.search(r"[\s(]", name)]


@value("command.destination", PARSES)
def destination(subject: Subject, command: Command) -> list[str]:
    """All that may say where it is aimed, such as at production: its arguments and variables, and
    those of the programs that run it. Statements, data files and passwords are left out."""
    names = subject.get("command.database") + _naming_variables(command, _AIMING_VARIABLE)
    for runner in _runners_of(subject, command):
        names += [arg for arg in runner.args if arg not in command.args]
    # To a database's client these flags mean something else. Others name an app or a file by them.
    if command.facts.database_operands is None:
        names += [value for flag, value in pairwise(command.args) if flag in ("-a", "-c", "-f")]
    names += [arg.partition("=")[2] for arg in command.args if re.match(r"-\w+=", arg)]
    # A variable that is set has been expanded, but its name may be the only sign.
    urls = {_without_login(text): name for name, text in subject.call.environment.items()}
    names += [urls[name] for name in names if name in urls and re.search("[.:]", name)]
    return [_without_login(name) for name in names if not re.search(_NO_DESTINATION, name)]


def _runners_of(subject: Subject, command: Command) -> list[Command]:
    """Return the commands that start this one, and the `source`s before it."""
    script = subject.call.script
    everything = with_scripts(with_recipes(script.commands)) if script else []
    earlier = list(takewhile(lambda each: each is not command, everything))
    runners = [each for each in earlier if each.program in ("source", ".")]
    for depth, program in enumerate(command.via):
        runners += [it for it in earlier if it.program == program and len(it.via) == depth][-1:]
    return runners


def _naming_variables(command: Command, pattern: str) -> list[str]:
    passed = dict(each.partition("=")[::2] for each in command.passed_variables)
    return [text for name, text in (passed | command.env).items() if re.search(pattern, name)]


def _without_login(name: str) -> str:
    """In a URL, neither the user nor the password says anything about the data."""
    return re.sub(r"//[^/@]*@", "//", name)


def _short_path(subject: Subject, command: Command, word: str) -> str:
    """Return a path from the project or the home folder, whose own names say nothing of it."""
    if word.startswith(":") or not command.cwd or command.unknown:
        return word
    path = normalize(from_folder(command.cwd, word))
    home = subject.call.environment.home
    relative = subject.call.relative(path)
    return relative or with_tilde(path, home)


@value("command.overwrites", PARSES)
def overwrites(command: Command) -> list[str]:
    """For a command on another machine or in a container, which raises no `file.write`: the files
    that it or its `>` would replace or edit, as they are written."""
    return list(command.remote_overwrites)
