"""A pattern such as `git push --force`: a program, its leading words, and flags that it must
have."""

from itertools import pairwise

from cpo_plugin.paths import wildcards
from cpo_plugin.paths.pure import with_slashes
from cpo_plugin.shell.model import Command


class CommandPattern:
    """One pattern, split into its words."""

    def __init__(self, pattern: str | list[str]) -> None:
        self._words = pattern.split() if isinstance(pattern, str) else list(pattern)
        self._words[:1] = [without_folder(program) for program in self._words[:1]]
        self.has_flags = any(_is_flag(word) for word in self._words[1:])

    @property
    def start(self) -> list[str]:
        """The program and the words before the first flag. Every match begins with them."""
        for place, word in enumerate(self._words):
            if place and _is_flag(word):
                return self._words[:place]
        return self._words

    def fits(self, command: Command, surely: bool = False) -> bool:
        """Whether the command fits. `Command.begins_with` describes `surely`."""
        if not self.has_flags:
            return command.begins_with(self._words, surely)
        if not command.begins_with(self.start, surely):
            return False
        if self._has_the_rest(command, surely, guess_values=False):
            return True
        return not surely and self._has_the_rest(command, surely, guess_values=True)

    def _has_the_rest(self, command: Command, surely: bool, guess_values: bool) -> bool:
        """Whether the command has the flags, and the words after them.

        With `guess_values`, a long flag that is not known to take a value takes the next word.
        """
        words = self.start
        rest = self._words[len(words) :]
        while rest:
            word = rest.pop(0)
            if not _is_flag(word):
                words.append(word)
                continue
            flag, equals, wanted = word.partition("=")
            values = _values_of(command, flag)
            if values is None:
                return False
            if guess_values and flag.startswith("--"):
                values = values or _words_after(command, flag)
            # The command shows whether the pattern's next word is this flag's value.
            if not equals and values and rest and not _is_flag(rest[0]):
                equals = " "
                wanted = rest.pop(0)
            values = values or _words_after(command, flag)
            if equals and not any(wildcards.matches(wanted, value) for value in values):
                return False
        return command.begins_with(words, surely)


def command_program(pattern: str) -> str:
    """Return the name, or the glob, that a pattern gives for the program."""
    return without_folder(pattern.split()[0])


def without_folder(program: str) -> str:
    """Return a program's name. On Windows, `basename` would take `*:` in `*:drop` for a drive."""
    return with_slashes(program).rpartition("/")[2]


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


def _values_of(command: Command, flag: str) -> list[str] | None:
    """Return the values that the command gives a flag, in any spelling. None if it lacks the
    flag."""
    given = command.long_flags()
    if "*" in flag:
        fitting = [name for name in (*given, *command.flags) if wildcards.matches(flag, name)]
        return [] if fitting else None
    wanted = set(command.long_names(flag))
    is_bundle = len(flag) > 2 and not flag.startswith("--")
    if is_bundle and flag not in command.flags and not wanted <= given:
        if flag in command.args:
            return []
        wanted = {name for letter in flag[1:] for name in command.long_names(f"-{letter}")}
    if not wanted <= given:
        return None
    return command.values_of(*wanted) or []


def _words_after(command: Command, flag: str) -> list[str]:
    """Return what follows the flag. For a program that CPO doesn't know, that may be its value."""
    return [word for before, word in pairwise(command.args) if before == flag]
