"""What an [[exception]] covers, and the narrowest one that would cover what a policy met."""

import re
import shlex
from collections.abc import Iterator
from itertools import takewhile

from cpo_plugin.language.globs import compile_glob, fits
from cpo_plugin.language.model import Policy, PolicyException
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths import gitignore, wildcards
from cpo_plugin.paths.pure import from_folder, is_root, normalize, with_tilde
from cpo_plugin.shell.command_pattern import CommandPattern
from cpo_plugin.shell.model import Command, with_recipes, with_scripts

_SHELLS = ("sh", "bash", "zsh")
_ASSIGNMENT = r"[A-Za-z_]\w*="
# A variable with such a value can't point a command at another database, cluster or account.
_SWITCH = r"(?i)[01]?|true|false|test"


def excuses(exceptions: list[PolicyException], policy: Policy, subject: Subject) -> bool:
    """Whether one of the exceptions keeps a policy from firing on this subject."""
    for exception in exceptions:
        applies = exception.names(policy) and exception.may_excuse(policy)
        if applies and not exception.has_ended() and _covers(exception, subject):
            return True
    return False


def narrowest(subject: Subject) -> tuple[str, str] | None:
    """Return the option of `cpo except`, and its value, that would cover a subject and no more."""
    call = subject.call
    project = call.session.project
    exception = PolicyException(policies=[], layer="project", folder=project)
    command = _command_to_name(subject)
    if command:
        exception.command = _as_pattern(command, subject)
        if _covers(exception, subject):
            return "--command", shlex.join(exception.command)

    path = subject.event.path
    if path is None:
        return None
    relative = call.relative(path)
    if relative == "" or is_root(path):
        return None  # that would be the whole project, or everything
    written = f"./{relative}" if relative else with_tilde(path, call.environment.home)
    glob = gitignore.escape(written)
    exception.command = []
    exception.globs = list(compile_glob(glob, project, False, call.environment))
    return ("--path", glob) if _covers(exception, subject) else None


def _covers(exception: PolicyException, subject: Subject) -> bool:
    if exception.globs and not _covers_path(exception, subject):
        return False
    return not exception.command or _covers_command(exception, subject)


def _covers_path(exception: PolicyException, subject: Subject) -> bool:
    path = subject.event.path
    access = subject.event.access
    if path is None or (access and access.unknown):
        return False
    is_recursive = access is not None and access.recursive
    if is_recursive and not all(glob.include for glob in exception.globs):
        return False  # the folder may hold a file that a "!" leaves out
    relative = subject.call.seen_from(exception.folder).relative(path)
    return fits(exception.globs, path, relative, is_recursive)


def _covers_command(exception: PolicyException, subject: Subject) -> bool:
    access = subject.event.access
    # A redirection after a command is the shell's doing, and no part of what that command runs.
    is_redirection = access is not None and ">" in access.via
    covered: list[Command] = []
    for command, started in _with_what_they_run(subject):
        if any(_is_named(exception, view, subject) for view in with_scripts([command])):
            covered += started if is_redirection else [command, *started]
    covered_ids = set(map(id, with_scripts(covered)))

    if subject.command or subject.event.path:
        return id(subject.command) in covered_ids
    # The policy met the text as a whole.
    script = subject.call.script
    return script is not None and bool(covered) and covered_ids.issuperset(map(id, script.commands))


def _with_what_they_run(subject: Subject) -> Iterator[tuple[Command, list[Command]]]:
    """Yield each command of the call, outermost first, with all the commands that it starts."""
    script = subject.call.script
    commands = with_recipes(script.commands) if script else []
    for place, command in enumerate(commands):
        # What it starts comes directly after it.
        via = [*command.via, command.program]
        end = place + 1
        while end < len(commands) and commands[end].via[: len(via)] == via:
            end += 1
        yield command, commands[place + 1 : end]


def _is_named(exception: PolicyException, command: Command, subject: Subject) -> bool:
    """Whether this is the command that the pattern means, in the place where it was meant."""
    assignments = list(takewhile(re.compile(_ASSIGNMENT).match, exception.command[:-1]))
    words = exception.command[len(assignments) :]
    if len(words) > 1 and words[0] in _SHELLS and not words[1].startswith("-"):
        # A script is one program, however it is started.
        words = [words[1] if "/" in words[1] else f"./{words[1]}", *words[2:]]
    if command.remote or not CommandPattern(words).fits(command):
        return False

    call = subject.call.seen_from(exception.folder)
    root = call.project_root(command.cwd) if command.cwd else None
    if exception.layer == "project" and root is None:
        return False
    if "/" in words[0]:
        meant = _path_from(root or exception.folder, call.environment.expand_user(words[0]))
        if not command.cwd or not _is_any_of(_path_from(command.cwd, command.invoked), [meant]):
            return False
    if not all(_is_any_of(each, assignments) for each in _telling_variables(command)):
        return False
    # `volume rm cache` must not excuse `volume rm cache data`.
    named = [_is_any_of(target, words[1:]) for target in _targets(command)]
    return all(named) or not any(named)


def _path_from(folder: str, path: str) -> str:
    return normalize(from_folder(folder, path))


def _is_any_of(word: str, globs: list[str]) -> bool:
    return any(word == glob or ("*" in glob and wildcards.matches(glob, word)) for glob in globs)


def _telling_variables(command: Command) -> list[str]:
    """List the assignments that may change what a command acts on, each as NAME=value."""
    variables = command.env.items()
    return [f"{name}={value}" for name, value in variables if not re.fullmatch(_SWITCH, value)]


def _targets(command: Command) -> list[str]:
    """List the words that may each name one more thing to act on. A script's arguments don't."""
    facts = command.facts
    # `just` hands words on too, but only to a recipe that takes them. Others name more recipes.
    hands_words_on = facts.passes_arguments and command.program != "just"
    if not facts.is_known or hands_words_on or _runs_script(command):
        return []
    return facts.targets(command.operands()) or command.operands()


def _runs_script(command: Command) -> bool:
    return len(with_scripts([command])) > 1


def _command_to_name(subject: Subject) -> Command | None:
    """Choose the script or the task that runs the subject's command, or else that command."""
    own = subject.command
    script = subject.call.script
    if own is None and subject.event.path is None and script and script.commands:
        own = script.commands[0]  # for a policy on the whole text, which may be this one command
    for command, started in _with_what_they_run(subject):
        if not any(each is own for each in with_scripts([command, *started])):
            continue
        is_script = _runs_script(command) or "/" in command.invoked
        leads_elsewhere = any(each.in_recipe or each.remote for each in started[:1])
        is_own = command is own and subject.event.path is None
        if not (is_script or leads_elsewhere or is_own):
            continue
        # A pattern can't hold a command's input, and would take a `*` for any text.
        says_it_all = not (command.unknown or command.stdin or command.piped_from)
        if says_it_all and "*" not in "".join(command.args) and command.program != "cpo":
            return command
        return None
    return None


def _as_pattern(command: Command, subject: Subject) -> list[str]:
    """Spell a command as a pattern, with a script's path from the project's root."""
    words = [command.invoked, *command.args]
    place = int(command.invoked in _SHELLS and _runs_script(command))
    if command.cwd and (place or "/" in command.invoked) and not words[place].startswith("-"):
        path = _path_from(command.cwd, words[place])
        relative = subject.call.relative(path)
        if relative:
            path = relative if place else f"./{relative}"
        words[place] = path
    return [*_telling_variables(command), *words]
