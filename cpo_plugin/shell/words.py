"""A word of the syntax tree to the arguments that it becomes.

A word is first made into one pattern, in which all that was quoted is escaped.
"""

import os
import re

from cpo_plugin.shell import limits, walk, zsh
from cpo_plugin.shell.escapes import c_escapes
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.patterns import escape, expand_braces, is_wild, unescape
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import OPAQUE, known, unknown_text

_BREAK = "\0"
# Keeps an empty field alive, as quotes do.
_KEEP = "\ufdd3"
_SPECIAL = frozenset("\\*?[{~(")
# In a pattern's parentheses: a substitution, or a zsh qualifier such as `(e:code:)` or `(+name)`.
_RUNS_CODE = frozenset("$`:+'\"")
_NOT_WILD = {ord(char): "\\" + char for char in "\\{},~()|"}


def fields(scope: Scope, word: Node) -> list[str]:
    parts = word.get("Parts", [])
    if len(parts) == 1 and parts[0]["Type"] == "Lit" and _SPECIAL.isdisjoint(parts[0]["Value"]):
        return [parts[0]["Value"]]
    choices = expand_braces(_pattern(scope, parts, split=True), limits.MAX_BRACE_WORDS)
    if choices is None:
        scope.analysis.mark_incomplete()
        return [unknown_text(source_of(scope, word), filled=True)]
    found = []
    for choice in choices:
        for field in filter(None, choice.split(_BREAK)):
            field = _with_home(scope, field).replace(_KEEP, "")
            if is_wild(field):
                from cpo_plugin.shell.globs import expand_glob

                found += expand_glob(scope, field)
            else:
                found.append(unescape(field))
    if len(choices) > limits.MAX_NAMES:
        scope.analysis.spend(sum(map(len, found)) + 40 * len(found))
        return list(scope.analysis.bounded(found))
    return found


def string(scope: Scope, word: Node | None) -> str:
    """The word where nothing is split or globbed, as in an assignment."""
    return unescape(pattern(scope, word))


def pattern(scope: Scope, word: Node | None) -> str:
    text = _pattern(scope, (word or {}).get("Parts", []), split=False)
    return _with_home(scope, text).replace(_KEEP, "").replace(_BREAK, " ")


def heredoc(scope: Scope, redirect: Node) -> str:
    delimiter = redirect["Word"]["Parts"]
    quoted = any(part["Type"] != "Lit" or "\\" in part["Value"] for part in delimiter)
    text = ""
    for part in redirect.get("Hdoc", {}).get("Parts", []):
        if part["Type"] != "Lit":
            text += " ".join(values(scope, part))
        else:
            literal = part.get("Value", "")
            text += literal if quoted else _unquote(literal, "$`\\")
    return re.sub(r"(?m)^\t+", "", text) if redirect["Op"] == "<<-" else text


def source_of(scope: Scope, node: Node) -> str:
    start, end = (node.get(key, {}).get("Offset", 0) for key in ("Pos", "End"))
    if scope.source.isascii():
        return scope.source[start:end]
    return scope.source.encode(errors="replace")[start:end].decode(errors="replace")


def values(scope: Scope, part: Node) -> list[str]:
    """What one expansion gives: several values for an array, else one."""
    kind = part["Type"]
    if kind == "ParamExp":
        from cpo_plugin.shell.parameters import expand_parameter

        found = expand_parameter(scope, part)
    elif kind in ("CmdSubst", "ProcSubst"):
        found = [_substitute(scope, part)]
    else:
        walk.embedded(scope, part)
        found = [unknown_text(source_of(scope, part), filled=True)]
    scope.analysis.spend(sum(map(len, found)) + 40 * len(found))
    return found


def _substitute(scope: Scope, part: Node) -> str:
    analysis, inner = scope.analysis, scope.fork()
    if part.get("Op") == ">(":
        inner.stdin = Output(OPAQUE)
    output = walk.statements(inner, part.get("Stmts", []))
    if part["Type"] == "ProcSubst":
        path = f"/dev/fd/{63 + len(analysis.pipes)}"
        analysis.pipes[path] = output
        return path
    text = output.text().rstrip("\n").replace("\0", "")
    if OPAQUE in text or (output.reads and not known(text)):
        return analysis.unknown_from(source_of(scope, part), output.reads)
    return text


def _pattern(scope: Scope, parts: list[Node], *, split: bool) -> str:
    text = ""
    for part in zsh.with_suffixes(parts) if scope.zsh else parts:
        kind = part["Type"]
        if kind == "Lit":
            text += part.get("Value", "")
            if text.endswith(")") and not text.endswith("\\)") and set(text) & _RUNS_CODE:
                scope.analysis.mark_incomplete()
        elif kind == "SglQuoted":
            value = part.get("Value", "")
            text += _KEEP + escape(
                c_escapes(value).partition("\0")[0] if "Dollar" in part else value
            )
        elif kind == "DblQuoted":
            text += _double_quoted(scope, part.get("Parts", []))
        elif kind == "ExtGlob":
            inner = part["Pattern"].get("Value", "")
            if set(inner) & _RUNS_CODE:
                scope.analysis.mark_incomplete()
            text += f"{part['Op']}{inner})"
        else:
            found = values(scope, part)
            text += _BREAK.join(_unquoted(scope, part, value, split=split) for value in found)
    return text


def _unquoted(scope: Scope, part: Node, value: str, *, split: bool) -> str:
    """The pattern for one value of an expansion that stands outside quotes."""
    # zsh leaves a variable whole, unless an option says otherwise. So a file of that name decides.
    is_plain = part["Type"] == "ParamExp" and "Split" not in part
    if scope.zsh and is_plain and value and os.path.lexists(scope.absolute(value)):
        return escape(value)
    value = value.translate(_NOT_WILD)
    return _split(scope, value) if split else value


def _double_quoted(scope: Scope, parts: list[Node]) -> str:
    text = "" if parts else _KEEP
    for part in zsh.with_suffixes(parts) if scope.zsh else parts:
        if part["Type"] == "Lit":
            text += _KEEP + escape(_unquote(part.get("Value", ""), '$`"\\'))
        else:
            text += _BREAK.join(_KEEP + escape(value) for value in values(scope, part))
    return text


def _split(scope: Scope, value: str) -> str:
    separators = "".join(scope.variables.get("IFS", [" \t\n"]))
    for separator in separators if known(separators) else " \t\n":
        spelled = separator.translate(_NOT_WILD)
        if known(value) or not separator.isalnum():
            value = value.replace(spelled, _BREAK)
    return value


def _unquote(text: str, escapable: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(
        r"(?s)\\(.)", lambda m: m[1] if m[1] in escapable else "" if m[1] == "\n" else m[0], text
    )


def _with_home(scope: Scope, field: str) -> str:
    if not field.startswith("~"):
        key, equals, value = field.partition("=~")
        is_setting = equals and key.isidentifier()
        return f"{key}={_with_home(scope, '~' + value)}" if is_setting else field
    name = field.partition("/")[0].partition(":")[0]
    if name == "~":
        folder = scope.home
    elif name in ("~+", "~-"):
        folder = (scope.get("PWD" if name == "~+" else "OLDPWD") or [unknown_text(name)])[0]
    else:
        folder = os.path.expanduser(name) if name.isascii() and name.isprintable() else name
    return field if folder == name else escape(folder) + field[len(name) :]
