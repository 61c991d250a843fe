"""Finds the code that a change adds, by ast-grep's patterns.

ast-grep is imported late, so that only a policy that uses it pays for it.
"""

import os
import re
from collections import Counter
from typing import Any

from msgspec import Struct

from cpo_plugin.system.errors import CpoError

_EXTENSIONS = {
    "python": "py pyi",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "javascript": "js jsx mjs cjs",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt kts",
    "swift": "swift",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp",
    "csharp": "cs",
    "ruby": "rb rake",
    "php": "php",
    "scala": "scala sc",
    "dart": "dart",
    "elixir": "ex exs",
    "haskell": "hs",
    "lua": "lua",
    "nix": "nix",
    "solidity": "sol",
    "hcl": "tf hcl",
    "bash": "sh bash zsh",
    "css": "css",
    "html": "html htm",
    "json": "json",
    "yaml": "yaml yml",
}
LANGUAGES = {ending: name for name, endings in _EXTENSIONS.items() for ending in endings.split()}
# Nearly any text parses in these, so they are not used to check a pattern for any language.
LENIENT_LANGUAGES = ("bash", "html", "yaml", "haskell")
# Alone, these grammars read a call as a declaration or a conversion.
_AROUND_A_CALL = {"go": "func f() { %s }", "c": "void f() { %s; }"}
# A pattern for a function also matches one that declares its result's type.
_BEFORE_THE_BODY = {
    "python": (r"(?s)(\bdef .*?\))(\s*:)", r"\1 -> $_RESULT\2"),
    "typescript": (r"(?s)(\bfunction .*?\))(\s*\{)", r"\1: $_RESULT\2"),
    "tsx": (r"(?s)(\bfunction .*?\))(\s*\{)", r"\1: $_RESULT\2"),
}
_EITHER_QUOTE = ("python", "typescript", "tsx", "javascript", "ruby", "php", "dart", "lua", "css")
# To Rust's grammar a macro's arguments are mere tokens. With this letter in the place of its `!`,
# the macro reads as a function, and they are code.
_MACRO_MARK = r"(?<=\w)!(?=[(\[])"
_LETTER_FOR_MARK = "\N{LATIN LETTER RETROFLEX CLICK}"
_PROSE_KINDS = r"comment|string(_literal)?$|heredoc_body|text_block|jsx_text|regex$"
_NODE_KIND = r"[a-z]+(_[a-z]+)+"
_METAVARIABLE = r"\$\$\$[A-Z_0-9]*|\$[A-Z_][A-Z_0-9]*"

Rule = dict[str, Any]


class CodeTest(Struct, rename="camel", forbid_unknown_fields=True):
    """The long form of a test of `data.code`."""

    pattern: str | list[str]
    inside: str | list[str] = []
    not_inside: str | list[str] = []
    containing: str | list[str] = []
    not_containing: str | list[str] = []


class Code(str):
    """A file's new text, with what is needed to tell which of its code is new."""

    path: str
    before: str
    # The line number and the first line of each match of the latest test that held.
    found: list[tuple[int, str]]

    def __new__(cls, path: str, before: str, after: str) -> "Code":
        code = super().__new__(cls, after)
        code.path = path
        code.before = before
        code.found = []
        return code

    def adds(self, tests: list[CodeTest]) -> bool:
        """Whether the change adds code that one of the tests matches."""
        language = _language_of(self.path)
        if language is None:
            return False
        found: list[tuple[int, str]] = []
        for test in tests:
            rule = _rule(test, language)
            matches = _matches(self, language, rule) if rule else []
            if rule and matches:
                found += _new_ones(matches, _matches(self.before, language, rule))
        # A later test that fails, as an exception does, leaves the matches for the message.
        self.found = sorted(found) or self.found
        return bool(found)


def without_prose(path: str, text: str) -> str | None:
    """Return code without its comments, and with each string as `""`. None for other files."""
    language = _language_of(path)
    if language is None:
        return None
    text = text.encode(errors="replace").decode()
    parts = []
    place = 0
    pending = [_parse(text, language)]
    while pending:
        node = pending.pop()
        if node.is_named() and re.search(_PROSE_KINDS, node.kind()):
            span = node.range()
            parts += [text[place : span.start.index], "" if "comment" in node.kind() else '""']
            place = span.end.index - node.text().endswith("\n")
        else:
            pending += reversed(node.children())
    code = "".join([*parts, text[place:]])
    return "\n".join(line.rstrip() for line in code.split("\n"))


def _language_of(path: str) -> str | None:
    return LANGUAGES.get(os.path.splitext(path)[1][1:].lower())


def parses(pattern: str, language: str) -> bool:
    """Whether a pattern is whole, valid code. Raises CpoError if ast-grep is missing."""
    if not _alternatives(pattern, language):
        return False
    # A metavariable may stand for a name, or `$$$` for nothing.
    as_name = re.sub(_METAVARIABLE, "x", pattern)
    as_nothing = re.sub(_METAVARIABLE, "x", re.sub(r",?\s*\$\$\$\w*", "", pattern))
    surroundings = ["%s", "%s;", "class X { %s }", "class X { void f() { %s; } }", "<?php %s;"]
    if language != "php":
        surroundings.pop()
    for text in (as_name, as_nothing):
        for around in (*surroundings, _AROUND_A_CALL.get(language, "%s")):
            if _is_whole(_parse(around % text, language)):
                return True
    return False


def is_node_kind(name: str, language: str) -> bool:
    """Whether the name is one of the grammar's kinds of node, such as `except_clause`."""
    return re.fullmatch(_NODE_KIND, name) is not None and _is_valid({"kind": name}, language)


def _is_whole(root: Any) -> bool:
    """Whether a tree has no error, and no token that the parser had to make up."""
    pending = root.children()
    while pending:
        node = pending.pop()
        if node.kind() == "ERROR" or not node.text():
            return False
        pending += node.children()
    return bool(root.kind() != "ERROR")


def _rule(test: CodeTest, language: str) -> Rule | None:
    """Make ast-grep's rule. None if the test can't hold in this language."""
    rule = _any_of(test.pattern, language)
    inside = _any_of(test.inside, language)
    not_inside = _any_of(test.not_inside, language)
    if not rule or (test.inside and not inside):
        return None
    if inside:
        rule["inside"] = inside | {"stopBy": "end"}
    if not_inside:
        rule["not"] = {"inside": not_inside | {"stopBy": "end"}}
    rules = [rule]
    if test.containing:
        rules.append(_holds_one_of(test.containing))
    if test.not_containing:
        rules.append({"not": _holds_one_of(test.not_containing)})
    return {"all": rules}


def _holds_one_of(texts: str | list[str]) -> Rule:
    return {"regex": "|".join(map(re.escape, [texts] if isinstance(texts, str) else texts))}


def _any_of(patterns: str | list[str], language: str) -> Rule:
    rules = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        if is_node_kind(pattern, language):
            rules.append({"kind": pattern})
        else:
            for spelling in _spellings(pattern, language):
                rules += _alternatives(spelling, language)
    return {"any": rules} if rules else {}


def _spellings(pattern: str, language: str) -> list[str]:
    """Return the pattern as written, and the ways that its author means as well."""
    spellings = [pattern]
    if language in _EITHER_QUOTE:
        spellings += [pattern.replace("'", '"'), pattern.replace('"', "'")]
    if language == "rust":
        spellings.append(re.sub(_MACRO_MARK, _LETTER_FOR_MARK, pattern))
    # With no item before or after a part, the comma is missing too.
    for comma in (r"\$\$\$\w*\s*,\s*", r"\s*,\s*\$\$\$\w*"):
        spellings += [re.sub(comma, "", spelling) for spelling in spellings]
    return list(dict.fromkeys(spellings))


def _alternatives(pattern: str, language: str) -> list[Rule]:
    """Return the valid ways to read a pattern in a language."""
    forms: list[Any] = [pattern]
    if language in _AROUND_A_CALL and re.fullmatch(r"(?s)[\w.$]+\(.*\)", pattern):
        forms.append({"context": _AROUND_A_CALL[language] % pattern, "selector": "call_expression"})
    if language in _BEFORE_THE_BODY:
        typed = re.sub(*_BEFORE_THE_BODY[language], pattern, count=1)
        forms += [typed] if typed != pattern else []
    return [{"pattern": form} for form in forms if _is_valid({"pattern": form}, language)]


def _is_valid(rule: Rule, language: str) -> bool:
    try:
        _matches("", language, rule)
    except RuntimeError:
        return False
    return True


def _matches(text: str, language: str, rule: Rule) -> list[tuple[int, str]]:
    """Return the line number and the text of each match."""
    text = text.encode(errors="replace").decode()
    readings = [text]
    if language == "rust":
        readings.append(re.sub(_MACRO_MARK, _LETTER_FOR_MARK, text))
    spans = {}
    for reading in readings:
        for node in _parse(reading, language).find_all({"rule": rule}):
            span = node.range()
            spans[span.start.index, span.end.index] = span.start.line + 1
    return [(number, text[start:end]) for (start, end), number in spans.items()]


def _parse(text: str, language: str) -> Any:
    try:
        from ast_grep_py import SgRoot
    except ImportError:
        raise CpoError("data.code needs ast-grep-py, which is missing. Run `cpo doctor`") from None
    return SgRoot(text, language).root()


def _new_ones(
    matches: list[tuple[int, str]], earlier: list[tuple[int, str]]
) -> list[tuple[int, str]]:
    """Leave out the matches that the file had already, even if they moved or their body changed."""
    texts = Counter(_squeezed(text) for _, text in earlier)
    changed = []
    for number, text in matches:
        if texts[_squeezed(text)]:
            texts[_squeezed(text)] -= 1
        else:
            changed.append((number, text))

    openings: Counter[str] = Counter()
    for _, text in earlier:
        if "\n" in text and texts[_squeezed(text)]:
            texts[_squeezed(text)] -= 1
            openings[_first_line(text)] += 1
    new = []
    for number, text in changed:
        if openings[_first_line(text)]:
            openings[_first_line(text)] -= 1
        else:
            new.append((number, _first_line(text)))
    return new


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _first_line(text: str) -> str:
    return text.partition("\n")[0].strip()
