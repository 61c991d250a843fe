"""`$name` and `${name…}`."""

import os
import re

from cpo_plugin.shell import walk, words
from cpo_plugin.shell.patterns import is_wild, matches, to_regex, unescape
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import known, unknown_text

_NEVER_EMPTY = frozenset({"$", "?", "#", "!", "RANDOM", "PWD", "HOME", "USER", "UID", "PPID"})
_UNDERSTOOD = frozenset(
    {"Type", "Pos", "End", "Dollar", "Rbrace", "Short", "Param", "Index", "Exp", "Repl", "Slice"}
    | {"Length", "Split", "GlobSubst", "Modifiers"}
)
_LONGEST_EDITED = 2000


def expand_parameter(scope: Scope, node: Node) -> list[str]:
    name = node.get("Param", {}).get("Value", "")
    operator = node.get("Exp", {}).get("Op", "")
    if not node.keys() <= _UNDERSTOOD or operator == "@":
        # Indirection and zsh's flags can evaluate what a variable holds.
        scope.analysis.mark_incomplete()
        walk.embedded(scope, node)
        return [unknown_text(words.source_of(scope, node))]
    found, many = _look_up(scope, name, node.get("Index"))
    if operator.endswith("=") and scope.steered_by(name):
        scope.analysis.mark_incomplete()
    if operator.lstrip(":") in ("-", "=", "+", "?"):
        found = _with_default(scope, name, found, node["Exp"])
    elif node.keys() & {"Exp", "Repl", "Slice", "Length", "Modifiers"}:
        edited = _edit(scope, node, found, many)
        if edited is None:
            reads = [] if "Length" in node else scope.analysis.reads_in(found or [])
            return [scope.analysis.unknown_from(words.source_of(scope, node), reads, filled=True)]
        found = edited
    if found is None:
        filled = name in _NEVER_EMPTY or operator.endswith("?")
        return [unknown_text(words.source_of(scope, node), filled=filled)]
    joined = name == "*" or _literal(node.get("Index")) == "*"
    return [" ".join(found)] if joined or not many else found


def _literal(word: Node | None) -> str | None:
    parts = (word or {}).get("Parts", [])
    return parts[0]["Value"] if len(parts) == 1 and parts[0]["Type"] == "Lit" else None


def _look_up(scope: Scope, name: str, index: Node | None) -> tuple[list[str] | None, bool]:
    """The values, and whether they are a whole array."""
    arguments = scope.arguments
    if name in ("@", "*"):
        return arguments, True
    if name in ("0", "BASH_SOURCE"):
        return [scope.name], False
    if name == "#":
        return None if arguments is None else [str(len(arguments))], False
    if name.isdecimal():
        return None if arguments is None else arguments[int(name[:9]) - 1 :][:1], False
    found = scope.get(name)
    if index is None:
        # Without an index, bash gives an array's first value and zsh all of them.
        whole = scope.may_be_zsh and len(found or ()) > 1
        return (found, True) if whole else (found and found[:1], False)
    position = _literal(index)
    if position is None and index.get("Type") == "UnaryArithm" and index["Op"] == "-":
        position = f"-{_literal(index['X'])}"
    if position in ("@", "*"):
        return found, True
    if position is None or not position.removeprefix("-").isdecimal():
        walk.embedded(scope, index)
        return None, False
    number = int(position[:9])
    if scope.zsh and number > 0:  # zsh counts from 1
        number -= 1
    return None if found is None else found[number:][:1], False


def _with_default(scope: Scope, name: str, found: list[str] | None, exp: Node) -> list[str] | None:
    operator, other = exp["Op"], words.string(scope, exp.get("Word"))
    if operator.endswith("?"):
        return found
    if found is None:
        if name in scope.analysis.env or scope.remote or not name.isidentifier():
            return None
        # A shell profile might have set it, but the default is what its author expects.
        scope.analysis.mark_incomplete()
    elif operator.endswith("+") and not all(map(known, found)):
        return None
    is_set = bool(found) and (operator[0] != ":" or any(found or ()))
    if operator.endswith("+"):
        return [other if is_set else ""]
    if not is_set and operator.endswith("="):
        scope.set(name, other)
    return found if is_set else [other]


def _edit(scope: Scope, node: Node, found: list[str] | None, many: bool) -> list[str] | None:
    change = node.get("Exp") or node.get("Repl") or {}
    pattern = words.pattern(scope, change.get("Word") or change.get("Orig"))
    new = words.string(scope, change.get("With"))
    walk.embedded(scope, node.get("Slice"))
    if found is None or not all(map(known, (*found, pattern))):
        return None
    if pattern.count("*") > 3 or any(len(value) > _LONGEST_EDITED for value in found):
        return None
    if "Length" in node:
        return [str(len(found if many else "".join(found)))]
    if "Slice" in node:
        letters = [_literal(node["Slice"].get(bound)) for bound in ("Offset", "Length")]
        if scope.zsh and letters[0] in ("h", "t", "r", "e"):  # bash's grammar saw a slice
            return _modify(found, [letter for letter in letters if letter])
        return _slice(node, found, many)
    if "Repl" in node:
        return [_replace(value, pattern, new, "All" in change) for value in found]
    if "Modifiers" in node:
        return _modify(found, [modifier.get("Value") for modifier in node["Modifiers"]])
    operator = change["Op"]
    if operator in ("#", "##", "%", "%%"):
        return [_trim(value, pattern, operator) for value in found]
    case = {"^^": str.upper, ",,": str.lower}.get(operator)
    return list(map(case, found)) if case and not pattern else None


def _trim(value: str, pattern: str, operator: str) -> str:
    sizes = range(len(value) + 1)
    for size in sizes if len(operator) == 1 else reversed(sizes):
        if operator[0] == "#" and matches(pattern, value[:size]):
            return value[size:]
        if operator[0] == "%" and matches(pattern, value[len(value) - size :]):
            return value[: len(value) - size]
    return value


def _replace(value: str, pattern: str, new: str, everywhere: bool) -> str:
    anchor = pattern[:1] if pattern[:1] in ("#", "%") else ""
    pattern = pattern.removeprefix(anchor)
    regex = to_regex(pattern) if is_wild(pattern) else re.escape(unescape(pattern))
    regex = {"#": rf"\A{regex}", "%": rf"{regex}\Z"}.get(anchor, regex)
    try:
        return re.sub(regex, lambda _: new, value, count=int(not everywhere)) if regex else value
    except re.error:
        return value


def _slice(node: Node, found: list[str], many: bool) -> list[str] | None:
    bounds = node["Slice"]
    start, size = _literal(bounds.get("Offset")), _literal(bounds.get("Length"))
    if not (start or "").isdecimal() or ("Length" in bounds and not (size or "").isdecimal()):
        return None
    first = max(0, int((start or "")[:9]) - (node["Param"]["Value"] in ("@", "*")))
    span = slice(first, first + int(size[:9]) if size else None)
    return found[span] if many else [value[span] for value in found]


def _modify(found: list[str], modifiers: list[str]) -> list[str] | None:
    for modifier in modifiers:
        if modifier in ("h", "t"):
            found = [os.path.split(value)[modifier == "t"] or "." for value in found]
        elif modifier == "r":
            found = [os.path.splitext(value)[0] for value in found]
        elif modifier == "e":
            found = [os.path.splitext(value)[1][1:] for value in found]
        else:
            return None
    return found
