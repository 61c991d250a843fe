"""`command.*` values about what a command prints, and about the processes that it picks."""

import os
import re
from itertools import pairwise

from cpo_plugin.language.values.registry import PARSES, Subject, value
from cpo_plugin.secrets.names import USUAL_SECRETS
from cpo_plugin.shell.model import EVERY_VARIABLE, Command, Printed, Printout, Search

_EVERY = "*"
_LISTERS = ("ps", "lsof", "jps", "Get-Process")
_NAME_FLAGS = ("/IM", "/im", "//IM", "-c")
# A filter of `taskkill` that leaves few processes, as one by user or status does not.
_NARROW_FILTER = r"(?i)(PID eq|(WINDOWTITLE|MODULES|SERVICES) eq [^*]|(MEMUSAGE|CPUTIME) g[te])"


@value("command.shown", PARSES)
def shown(command: Command) -> bool:
    """Whether what it prints reaches the agent, rather than a file, a variable or a program that
    only uses it. False for a program whose output CPO works out itself, such as `echo` or `cat`."""
    return command.printout is not None and command.printout.on_screen


@value("command.shownVariables", PARSES)
def shown_variables(subject: Subject, command: Command) -> list[str]:
    """The environment variables whose values it shows the agent. For `env` and its like: those that
    are set and some usual names of secrets, as far as they pass a `grep`."""
    printed = command.printout
    if printed is None or not printed.on_screen:
        return []
    if EVERY_VARIABLE not in printed.variables:
        return printed.variables
    values = dict.fromkeys(USUAL_SECRETS, "")
    for search, is_inverted in printed.filters:
        names = re.findall(r"[A-Za-z]+_\w*[A-Za-z]", " ".join(search.patterns))
        values |= {} if is_inverted else dict.fromkeys(map(str.upper, names), "")
    if not command.remote:
        values = values | dict(subject.call.environment)
    return [name for name, text in values.items() if _passes(f"{name}={text}", printed)]


def _passes(line: str, printed: Printout) -> bool:
    return all(_finds(search, line) != is_inverted for search, is_inverted in printed.filters)


def _finds(search: Search, line: str) -> bool:
    from cpo_plugin.shell.patterns import regexes_of  # late: few calls filter the environment

    try:
        return any(regex.search(line) for regex in regexes_of(search))
    except (re.error, OverflowError):
        return True


@value("command.processes", PARSES)
def processes(command: Command) -> list[str]:
    """For `kill`, `pkill` and their like: the names or patterns by which it picks processes, also
    through `pgrep`, `pidof`, `ps | grep` or `Get-Process`. `*` stands for all. Empty for ids and
    ports."""
    patterns = _picked_by(command)
    for source in command.fed_by:
        patterns += _listed_by(source)
    return [_plain(each) for pattern in patterns for each in re.split(r"\\?\|", pattern)]


def _picked_by(command: Command) -> list[str]:
    if command.program == "kill":
        return [_EVERY] if command.args[-1:] == ["1"] or "-1" in command.args[1:] else []
    if command.program in ("Get-Process", "Stop-Process"):
        return _picked_by_cmdlet(command)
    if not command.facts.picks_processes:
        pairs = list(pairwise(command.args))
        filters = [text for flag, text in pairs if flag.upper() in ("/FI", "//FI")]
        if any(re.match(_NARROW_FILTER, text) for text in filters):
            return []
        return [name for flag, name in pairs if flag in _NAME_FLAGS]
    if command.facts.narrowing_flags.intersection(command.args):
        return []
    return command.words or ([_EVERY] if {"-u", "-U", "--user"} & set(command.flags) else [])


def _picked_by_cmdlet(command: Command) -> list[str]:
    names = [name.strip("*") for name in command.values.get("-Name", [])]
    if command.program == "Get-Process":
        return names if command.args or command.piped_from else [_EVERY]
    # Anything between the two in a pipeline may narrow the choice.
    if command.piped_from[-1:] == ["Get-Process"]:
        names += _picked_by_cmdlet(command.upstream[-1])
    return names


def _listed_by(source: Printed) -> list[str]:
    command = source.command
    if command is None:
        return []
    if command.program not in _LISTERS and not command.facts.picks_processes:
        return []
    patterns = _picked_by(command) if command.program != "ps" else command.values.get("-C", [])
    filters = [
        "|".join(search.patterns)
        for search, is_inverted in source.printout.filters
        if not is_inverted
    ]
    if filters:
        # Each further filter narrows the choice.
        return [" ".join(patterns + filters)] if len(patterns + filters) > 1 else filters
    lists_all = command.program == "ps" and not {"-p", "--ppid"} & set(command.args)
    lists_all |= command.program == "lsof" and not re.search(r"[:/]\w", " ".join(command.args))
    return patterns or ([_EVERY] if lists_all else [])


def _plain(pattern: str) -> str:
    """Turn `^[n]ode.*` into `node`."""
    name = re.sub(r"\[(\w)\]", r"\1", pattern).strip("^$() ").removesuffix(".exe")
    name = name.removeprefix(".*").removesuffix(".*")
    if name in ("", ".", ".+"):
        return _EVERY
    return os.path.basename(name) if re.fullmatch(r"/\S*/bin/\S+", name) else name
