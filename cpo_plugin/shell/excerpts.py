"""Works out what the usual filters make of a text: grep, head, tail, cut, sed and jq.

Each function gives a Step, or None for a form that it doesn't know. Run steps by `after_steps`,
since one may fail on a regex that Python can't read.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial

import msgspec

from cpo_plugin.shell.model import Search, Step
from cpo_plugin.shell.patterns import python_regex, regexes_of
from cpo_plugin.shell.unknowns import known

_ADDRESS = r"\d+|\$|/(?:\\.|[^\\/\n])*+/"
_SED_COMMAND = rf"""(?x) [\s;]*+
    (?: (?P<first>{_ADDRESS}) (?:,(?P<last>\d+|\$))? )? \s*+ (?P<negated>!)? \s*+
    (?: (?P<letter>[pd]) | (?P<adds>[aic]) \\? \s*+ (?P<added>(?:\\[\s\S]|[^\\\n])*+)
      | s (?P<mark>[^\\\n]) (?P<old>(?:\\.|(?!(?P=mark)).)*+) (?P=mark)
          (?P<new>(?:\\[\s\S]|(?!(?P=mark)).)*+) (?P=mark) (?P<flags>[gpiI]*) )
    [ \t]*+ (?:[;\n]\s*|\Z)
"""
_JQ_PATH = r"(?:\.\w+)+"


def after_steps(steps: Iterable[Step], text: str) -> str | None:
    """Pass a text through filters. None if one of them can't be followed."""
    try:
        for step in steps:
            text = step(text)
    except (re.error, ValueError, LookupError, OverflowError, RecursionError):
        return None
    return text


def at_most(steps: Iterable[Step], text: str) -> str:
    """Give what filters leave of a text, or all of it if one of them can't be followed."""
    result = after_steps(steps, text)
    return text if result is None else result


def on_lines(step: Step, lines: Callable[[], list[str]]) -> list[str] | None:
    """Pass piped lines through a filter. None if they, or what becomes of them, are unknown."""
    text = "\n".join(lines())
    if not text:
        return []
    result = after_steps([step], text) if known(text) else None
    return None if result is None else result.splitlines()


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def matching(search: Search, *, inverted: bool = False, only_matches: bool = False) -> Step:
    """Keep the lines that a search finds, with those around them that it asks for."""

    def step(text: str) -> str:
        regexes = regexes_of(search)
        lines = _lines(text)
        if only_matches:
            found = (match for line in lines for regex in regexes for match in regex.finditer(line))
            return "\n".join(match[0] for match in found)
        kept: set[int] = set()
        for number, line in enumerate(lines):
            if any(regex.search(line) for regex in regexes) != inverted:
                start = max(number - search.before, 0)
                kept.update(range(start, min(number + search.after + 1, len(lines))))
        return "\n".join(lines[number] for number in sorted(kept))

    return step


def line_range(part: slice) -> Step:
    """Keep some lines by their numbers, which count from 0."""
    return lambda text: "\n".join(_lines(text)[part])


def each_line(edit: Callable[[str], str | None]) -> Step:
    """Edit every line alike. `edit` returns None to drop a line."""
    return lambda text: "\n".join(line for line in map(edit, _lines(text)) if line is not None)


def jq_paths(query: str) -> Step | None:
    """Pick fields of JSON, as `.a.b, .c` does."""
    paths = [path.strip() for path in query.split(",")]
    if not all(re.fullmatch(_JQ_PATH, path) for path in paths):
        return None

    def step(text: str) -> str:
        picked = []
        for path in paths:
            value = msgspec.json.decode(text)
            for name in path.split(".")[1:]:
                value = value.get(name) if isinstance(value, dict) else None
            picked.append(value)
        return repr(picked)

    return step


def sed(script: str, *, extended: bool, quiet: bool) -> Step | None:
    """Run a script of `p`, `d`, `s`, `c`, `i` and `a`, the last of which is taken for `i`."""
    commands = []
    position = 0
    while position < len(script):
        command = re.compile(_SED_COMMAND).match(script, position)
        if command is None or (command["last"] and not command["first"].isdigit()):
            return None
        commands.append(command)
        position = command.end()
    return partial(_run_sed, commands, "extended" if extended else "basic", quiet)


def _run_sed(commands: list[re.Match[str]], syntax: str, is_quiet: bool, text: str) -> str:
    lines = _lines(text)
    printed = []
    for number, line in enumerate(lines, start=1):
        for command in commands:
            if _selects(command, syntax, line, number, len(lines)) == bool(command["negated"]):
                continue
            if command["added"]:
                printed.append(command["added"])
            if command["letter"] == "d" or command["adds"] == "c":
                break
            prints = command["letter"] == "p"
            if command["mark"]:
                line, count = _substitute(command, syntax, line)
                prints = count > 0 and "p" in command["flags"]
            if prints:
                printed.append(line)
        else:
            if not is_quiet:
                printed.append(line)
    return "\n".join(printed)


def _selects(command: re.Match[str], syntax: str, line: str, number: int, total: int) -> bool:
    first = command["first"]
    if first is None:
        return True
    if first.startswith("/"):
        return re.search(python_regex(first[1:-1], syntax), line) is not None
    start, end = (total if it == "$" else int(it) for it in (first, command["last"] or first))
    return start <= number <= max(start, end)


def _substitute(command: re.Match[str], syntax: str, line: str) -> tuple[str, int]:
    if not command["old"]:
        raise ValueError("an empty regex stands for the one before")

    def replacement(match: re.Match[str]) -> str:
        def piece(part: re.Match[str]) -> str:
            if part[0] == "&":
                return match[0]
            escaped = part[0][1]
            if escaped.isdigit():
                return match[int(escaped)] or ""
            return "\n" if escaped == "n" else escaped

        return re.sub(r"&|\\[\s\S]", piece, command["new"])

    flags = re.IGNORECASE if "i" in command["flags"].lower() else re.NOFLAG
    count = 0 if "g" in command["flags"] else 1
    return re.subn(
        python_regex(command["old"], syntax), replacement, line, count=count, flags=flags
    )
