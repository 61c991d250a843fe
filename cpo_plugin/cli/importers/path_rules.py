"""`Read(PATTERN)` and `Edit(PATTERN)`, as Claude Code applies them.

Its manual leaves much of this open. tests/lab/test_imported_rules.py compares it with the host.
"""

import os
import re
from typing import NamedTuple

from cpo_plugin.cli.importers.rule import NOT_IN_A_SCRIPT, CannotCarry, Keys, escape
from cpo_plugin.system import places

# The programs whose paths the host checks against a deny rule. It lets all others by.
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
_TOKEN = r"\\.|\[[!^]?\]?[^\]]*\]|(?<![^/])\*\*/|\*+|."


class Pattern(NamedTuple):
    """Where a pattern starts ("./", "~/" or "/"), and the glob from there."""

    start: str
    glob: str

    @property
    def regex(self) -> str:
        """For one of `path.forms`, without anchors."""
        tokens = re.findall(_TOKEN, self.glob.rstrip("/"))
        return escape(self.start) + "".join(map(_token_regex, tokens))

    @property
    def any_case(self) -> str:
        """The glob, for readers of globs that mind case."""
        return "".join(map(_either_case, re.findall(_TOKEN, self.glob)))

    @property
    def is_a_name(self) -> bool:
        """Whether it is one plain name at any depth, and so means the same from any folder."""
        return self.start == "./" and bool(re.fullmatch(r"\*\*/[^/\\\[{, ]+/?", self.glob))


def parse(text: str, settings_file: str) -> Pattern:
    """`//` starts at the root, and `/` at the project, or in the user's file at its folder."""
    # The host drops a final /**, so that `a/**` is a bare name and holds at any depth.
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
    return Pattern("./", text if "/" in text.rstrip("/") else f"**/{text}")


def matcher(pattern: Pattern, exceptions: list[Pattern]) -> str:
    """A regex for the path and all below it. As in git, no exception reaches into such a folder."""
    end = "/" if pattern.glob.endswith("/") else "(/|$)"
    if not exceptions:
        return f"(?i)^{pattern.regex}{end}"
    excepted = "|".join(exception.regex for exception in exceptions)
    return f"(?i)^({pattern.regex}/.|(?!({excepted})/?$){pattern.regex}{end})"


def policies(tool: str, effect: str, regex: str) -> dict[str, Keys]:
    """The policies of one rule, by the ending of their ids. Only a denial covers the shell."""
    fits = {"when.path.forms": {"matches": regex}}
    on_write: Keys = {"on": "file.write", "when.data.applied": False} | fits
    by_write_tool = on_write | {"when.data.via": _WRITE_TOOLS}
    if tool == "Edit":
        return {"": on_write | _by("writers") if effect == "deny" else by_write_tool}
    on_read: Keys = {"on": ["file.read", "search"]} | fits
    if effect == "ask":
        return {"": on_read | {"when.command.program.exists": False}}
    on_command = {
        "on": "shell.exec",
        "when.command.program.in": "options.lookers",
        "when.command.pathForms": {"matches": regex},
    }
    return {
        "": on_read | _by("readers"),
        "-write": on_write | {"when.data.via": [*_WRITE_TOOLS, "sed"]} | NOT_IN_A_SCRIPT,
        "-shell": on_command | NOT_IN_A_SCRIPT,
    }


def _by(programs: str) -> Keys:
    """By a tool, or by one of the programs that the host checks."""
    by_tool = {"command.program.exists": False}
    return {"when.any": [by_tool, {"data.via.in": f"options.{programs}"}]} | NOT_IN_A_SCRIPT


def example(tool: str, pattern: Pattern) -> Keys | None:
    """A call on which the rule must fire, if the pattern is simple enough to make one up."""
    if re.search(r"[\[\\]", pattern.glob):
        return None
    sample = re.sub(r"\*+|\?|(?<=/)$", "x", pattern.glob.removeprefix("**/"))
    return {"read" if tool == "Read" else "write": pattern.start + sample}


def grep_policies(denied: list[tuple[Pattern, list[Pattern]]]) -> list[Keys]:
    """The host's Grep leaves denied files out. Where a glob can't do that, refuse and name one.

    `denied` holds each `Read` denial with its exceptions.
    """
    names = [rule for rule in denied if rule[0].is_a_name and not rule[1]]
    others = [rule for rule in denied if rule not in names]
    found = [{"id": "grep-shows-denied-path"} | _refuse_grep(others)] if others else []
    if names:
        globs = " ".join(f"!{pattern.any_case}" for pattern, _ in names)
        skip = {
            "id": GREP_FILTER_ID,
            "on": "search",
            "scope": "project",
            "when.data.tool": "Grep",
            "then.rewrite.glob": f"{{data.glob}} {globs}",
        }
        until_trusted = {"when.not.rules.active.glob": f"*/{GREP_FILTER_ID}"}
        found += [skip, {"id": "grep-shows-denied-name"} | until_trusted | _refuse_grep(names)]
    return found


def _refuse_grep(denied: list[tuple[Pattern, list[Pattern]]]) -> Keys:
    globs = [pattern.start + pattern.any_case.replace("{", r"\{") for pattern, _ in denied]
    return {
        "on": "file.read",
        "paths": globs,
        "when.data.via": "Grep",
        "when.data.recursive": False,
        "when.path.forms": {"matches": [matcher(*rule) for rule in denied]},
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
    lower, upper = token.lower(), token.upper()
    return f"[{lower}{upper}]" if len(token) == 1 and token.isascii() and lower != upper else token
