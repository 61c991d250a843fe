"""Translates `Read(PATTERN)` and `Edit(PATTERN)` so that they match what Claude Code matches.

Its manual leaves much open, so tests/lab/test_imported_rules.py checks against the program.
"""

import os
import re
from typing import NamedTuple

from cpo_plugin.cli.importers.rule import NOT_IN_A_SCRIPT, CannotCarry, Keys, escape
from cpo_plugin.system import places

# The only programs whose paths Claude Code checks against a deny rule, by the name of the option
# that lists them in the imported bundle.
PROGRAMS = {
    # All the words of these are paths to read.
    "lookers": "cat tac nl rev head tail uniq cut paste column file strings hexdump od base64 wc"
    " md5sum sha1sum sha256sum cmp comm diff fold fmt pr expand unexpand numfmt tsort sort"
    " ls stat cd mv find",
    # These take other words too, so what they read is left to CPO's own analysis.
    "readers": "grep egrep fgrep rg sed awk jq cp git <",
    "writers": "mkdir touch rm rmdir mv cp sed tee > >> >| &> &>> >&",
}
GREP_FILTER_ID = "grep-skips-denied-files"

_WRITE_TOOLS = ["Write", "Edit", "MultiEdit", "NotebookEdit"]
# One element of a glob: an escaped character, a [class], `**/`, stars, or any other character.
_TOKEN = r"\\.|\[[!^]?\]?[^\]]*\]|(?<![^/])\*\*/|\*+|."


class Pattern(NamedTuple):
    """Where a pattern starts ("./", "~/" or "/"), and the glob from there."""

    start: str
    glob: str

    @property
    def regex(self) -> str:
        """The pattern as a regex for one of `path.forms`, without anchors."""
        tokens = re.findall(_TOKEN, self.glob.rstrip("/"))
        return escape(self.start) + "".join(map(_token_regex, tokens))

    @property
    def any_case(self) -> str:
        """The glob with each letter as `[aA]`, for matchers that are case-sensitive."""
        return "".join(map(_either_case, re.findall(_TOKEN, self.glob)))

    @property
    def is_a_name(self) -> bool:
        """Whether it is one plain name at any depth, and so means the same from any folder."""
        return self.start == "./" and bool(re.fullmatch(r"\*\*/[^/\\\[{, ]+/?", self.glob))


class PathRule(NamedTuple):
    """A rule's pattern, and the `!` patterns that take paths out of it."""

    pattern: Pattern
    exceptions: list[Pattern]

    @property
    def regex(self) -> str:
        """A regex for the path and all below it.

        As in git, an exception doesn't reach into a folder that the pattern matches.
        """
        path = self.pattern.regex
        end = "/" if self.pattern.glob.endswith("/") else "(/|$)"
        if not self.exceptions:
            return f"(?i)^{path}{end}"
        excepted = "|".join(exception.regex for exception in self.exceptions)
        return f"(?i)^({path}/.|(?!({excepted})/?$){path}{end})"


def parse(text: str, settings_file: str) -> Pattern:
    """Parse a rule's pattern.

    `//` starts at the root. `/` starts at the project or, in the user's settings, at their folder.
    """
    # Claude Code drops a final /**, so that `a/**` is a bare name and holds at any depth.
    if text.endswith("/**") and text[:-3].strip("/.~"):
        text = text.removesuffix("/**")
    if text.startswith("../"):
        raise CannotCarry("Claude Code matches nothing with a pattern that starts with ../")
    if text.startswith("//"):
        return Pattern("/", text[2:])
    if text.startswith("~/"):
        return Pattern("~/", text[2:])
    if text.startswith("/"):
        folder = os.path.dirname(settings_file)
        if os.path.realpath(folder) == os.path.realpath(places.config_dir()):
            return Pattern("/", folder[1:] + text)
        return Pattern("./", text[1:])
    text = text.removeprefix("./")
    if "/" in text.rstrip("/"):
        return Pattern("./", text)
    return Pattern("./", f"**/{text}")


def policies(tool: str, effect: str, regex: str) -> dict[str, Keys]:
    """Return one rule's policies, by the suffix of their ids. Only a denial covers the shell."""
    path_matches = {"when.path.forms": {"matches": regex}}
    on_write: Keys = {"on": "file.write", "when.data.applied": False} | path_matches
    on_read: Keys = {"on": ["file.read", "search"]} | path_matches
    if tool == "Edit" and effect == "deny":
        return {"": on_write | _by_tool_or("writers")}
    if tool == "Edit":
        return {"": on_write | {"when.data.via": _WRITE_TOOLS}}
    if effect == "ask":
        return {"": on_read | {"when.command.program.exists": False}}
    on_command = {
        "on": "shell.exec",
        "when.command.program.in": "options.lookers",
        "when.command.pathForms": {"matches": regex},
    }
    return {
        "": on_read | _by_tool_or("readers"),
        "-write": on_write | {"when.data.via": [*_WRITE_TOOLS, "sed"]} | NOT_IN_A_SCRIPT,
        "-shell": on_command | NOT_IN_A_SCRIPT,
    }


def _by_tool_or(option: str) -> Keys:
    """Return the condition that a tool does it, or one of the programs in this option."""
    by_tool = {"command.program.exists": False}
    by_program = {"data.via.in": f"options.{option}"}
    return {"when.any": [by_tool, by_program]} | NOT_IN_A_SCRIPT


def example(tool: str, rule: PathRule) -> Keys | None:
    """Return a call on which the rule must fire, if it is simple enough to make one up."""
    pattern = rule.pattern
    if rule.exceptions or re.search(r"[\[\\]", pattern.glob):
        return None
    # An x takes the place of each wildcard, and names a file after a final slash.
    sample = re.sub(r"\*+|\?|(?<=/)$", "x", pattern.glob.removeprefix("**/"))
    key = "read" if tool == "Read" else "write"
    return {key: pattern.start + sample}


def grep_policies(denials: list[PathRule]) -> list[Keys]:
    """Return the policies that keep files denied to `Read` out of Grep's results.

    Claude Code's Grep leaves such files out. A rewritten `glob` does the same for plain names.
    For other patterns, and until the rewrite is trusted, a search that would show one is refused.
    """
    names = [rule for rule in denials if rule.pattern.is_a_name and not rule.exceptions]
    others = [rule for rule in denials if rule not in names]
    found = []
    if others:
        found.append({"id": "grep-shows-denied-path"} | _refuse_grep(others))
    if names:
        found.append(_filter_grep(names))
        until_trusted = {"when.not.rules.active.glob": f"*/{GREP_FILTER_ID}"}
        found.append({"id": "grep-shows-denied-name"} | until_trusted | _refuse_grep(names))
    return found


def _filter_grep(denials: list[PathRule]) -> Keys:
    globs = " ".join(f"!{rule.pattern.any_case}" for rule in denials)
    return {
        "id": GREP_FILTER_ID,
        "on": "search",
        "scope": "project",
        "when.data.tool": "Grep",
        "then.rewrite.glob": f"{{data.glob}} {globs}",
    }


def _refuse_grep(denials: list[PathRule]) -> Keys:
    patterns = [rule.pattern for rule in denials]
    return {
        "on": "file.read",
        "paths": [pattern.start + pattern.any_case.replace("{", r"\{") for pattern in patterns],
        "when.data.via": "Grep",
        "when.data.recursive": False,
        "when.path.forms": {"matches": [rule.regex for rule in denials]},
        "then.deny": "A Read rule forbids {path.relative}. Leave it out with `glob` or `path`.",
    }


def _token_regex(token: str) -> str:
    if token == "**/":
        return "(.*/)?"
    if token.startswith("*"):
        return "[^/]*"
    if token == "?":
        return "[^/]"
    if token.startswith("[") and len(token) > 1:
        return re.sub(r"^\[!", "[^", token)
    return escape(token[-1])


def _either_case(token: str) -> str:
    if len(token) == 1 and token.isascii() and token.isalpha():
        return f"[{token.lower()}{token.upper()}]"
    return token
