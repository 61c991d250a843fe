"""Expands `$name` and `${name…}`."""

import os
import re
from collections.abc import Callable

from msgspec import Struct

from cpo_plugin.paths.wildcards import SHELL, to_regex, unescape
from cpo_plugin.secrets.names import names_secret_setting
from cpo_plugin.shell.bash.substitutions import run_embedded, source_of
from cpo_plugin.shell.patterns import matches
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import known, unknown_text

# Expands a word inside the braces, such as a default value, to a pattern.
ExpandWord = Callable[[Scope, Node | None], str]

_NEVER_EMPTY = frozenset({"$", "?", "#", "!", "RANDOM", "PWD", "HOME", "USER", "UID", "PPID"})
# The keys of shfmt's node that change the value, and all the keys that this module knows.
_EDITS = frozenset({"Exp", "Repl", "Slice", "Length", "Modifiers"})
_UNDERSTOOD = frozenset(
    {"Type", "Pos", "End", "Dollar", "Rbrace", "Short", "Param", "Index", "Split", "GlobSubst"}
    | _EDITS
)
_ZSH_MODIFIERS = ("h", "t", "r", "e")
_MAX_EDITED_CHARACTERS = 2000
_MAX_STARS = 3
_MAX_DIGITS = 9


class _Value(Struct):
    """What a parameter holds. `items` is None if that is unknown."""

    items: list[str] | None
    is_array: bool = False


def expand_parameter(scope: Scope, node: Node, expand_word: ExpandWord) -> list[str]:
    """Give a parameter's values: several for an array, else one."""
    analysis = scope.analysis
    name = node.get("Param", {}).get("Value", "")
    operator = node.get("Exp", {}).get("Op", "")
    if not node.keys() <= _UNDERSTOOD or operator == "@":
        # Indirection and zsh's flags can evaluate what a variable holds.
        analysis.mark_incomplete()
        run_embedded(scope, node)
        return [unknown_text(source_of(scope, node))]

    value = _look_up(scope, name, node.get("Index"))
    items = value.items
    if operator.endswith("=") and scope.is_seen_by_programs(name):
        analysis.mark_incomplete()
    if operator.lstrip(":") in ("-", "=", "+", "?"):
        other = unescape(expand_word(scope, node["Exp"].get("Word")))
        items = _apply_default(scope, name, items, operator, other)
    elif not _EDITS.isdisjoint(node):
        items = _edit(scope, node, value, expand_word)
        if items is None:
            return [_unknown_edit(scope, node, value)]

    if items is None:
        filled = name in _NEVER_EMPTY or operator.endswith("?")
        return [unknown_text(source_of(scope, node), filled=filled)]
    if not value.is_array or name == "*" or _literal(node.get("Index")) == "*":
        return [" ".join(items)]
    return items


def _unknown_edit(scope: Scope, node: Node, value: _Value) -> str:
    """Make the unknown for an edited value. Unless it is a length, it holds what the value did."""
    reads = []
    if "Length" not in node:
        reads = scope.analysis.reads_in(value.items or [])
    return scope.analysis.unknown_from(source_of(scope, node), reads, filled=True)


def _literal(word: Node | None) -> str | None:
    """Give a word's text if it is plain, with no quotes or expansions."""
    if word is None:
        return None
    parts = word.get("Parts", [])
    if len(parts) != 1 or parts[0]["Type"] != "Lit":
        return None
    text: str = parts[0]["Value"]
    return text


def _number(digits: str) -> int:
    return int(digits[:_MAX_DIGITS])


def _item_at(items: list[str] | None, position: int) -> _Value:
    if items is None:
        return _Value(None)
    return _Value(items[position:][:1])


def _look_up(scope: Scope, name: str, index: Node | None) -> _Value:
    if name in ("@", "*"):
        return _Value(scope.arguments, is_array=True)
    if name in ("0", "BASH_SOURCE"):
        return _Value([scope.name])
    if name == "#":
        if scope.arguments is None:
            return _Value(None)
        return _Value([str(len(scope.arguments))])
    if name.isdecimal():
        return _item_at(scope.arguments, _number(name) - 1)
    items = scope.get(name)
    if index is not None:
        return _subscript(scope, items, index)
    # Without an index, bash gives an array's first value and zsh all of them.
    if scope.may_be_zsh and items is not None and len(items) > 1:
        return _Value(items, is_array=True)
    return _item_at(items, 0)


def _subscript(scope: Scope, items: list[str] | None, index: Node) -> _Value:
    """Look up `${name[index]}`."""
    position = _literal(index)
    if position is None and index.get("Type") == "UnaryArithm" and index["Op"] == "-":
        position = f"-{_literal(index['X'])}"
    if position in ("@", "*"):
        return _Value(items, is_array=True)
    if position is None or not position.removeprefix("-").isdecimal():
        run_embedded(scope, index)
        return _Value(None)
    number = _number(position)
    if scope.zsh and number > 0:  # zsh counts from 1
        number -= 1
    return _item_at(items, number)


def _apply_default(
    scope: Scope, name: str, items: list[str] | None, operator: str, other: str
) -> list[str] | None:
    """Apply `${name:-other}`, or its form with `=`, `+` or `?`, with or without the colon."""
    action = operator[-1]
    if action == "?":
        return items
    if items is None:
        if name in scope.analysis.env or scope.remote or not name.isidentifier():
            return None
        if names_secret_setting(name):  # a profile is just where these are set
            return None
        # A shell profile might have set it, but the default is what its author expects.
        scope.analysis.mark_incomplete()
        items = []
    if action == "+" and not all(map(known, items)):
        return None
    is_set = bool(items)
    if operator.startswith(":"):  # an empty value then counts as unset
        is_set = any(items)
    if action == "+":
        return [other if is_set else ""]
    if is_set:
        return items
    if action == "=":
        scope.set(name, other)
    return [other]


def _edit(scope: Scope, node: Node, value: _Value, expand_word: ExpandWord) -> list[str] | None:
    """Apply a length, slice, replacement, modifier, trim or change of case. None if unknown."""
    change = node.get("Exp") or node.get("Repl") or {}
    pattern = expand_word(scope, change.get("Word") or change.get("Orig"))
    replacement = unescape(expand_word(scope, change.get("With")))
    run_embedded(scope, node.get("Slice"))
    items = value.items
    if items is None or not _can_edit(items, pattern):
        return None
    if "Length" in node:
        if value.is_array:
            return [str(len(items))]
        return [str(len("".join(items)))]
    if "Slice" in node:
        return _slice(scope, node, items, value.is_array)
    if "Repl" in node:
        return [_replace(item, pattern, replacement, "All" in change) for item in items]
    if "Modifiers" in node:
        return _modify(items, [modifier.get("Value") for modifier in node["Modifiers"]])
    operator = change["Op"]
    if operator in ("#", "##", "%", "%%"):
        return [_trim(item, pattern, operator) for item in items]
    if operator == "^^" and not pattern:
        return [item.upper() for item in items]
    if operator == ",," and not pattern:
        return [item.lower() for item in items]
    return None


def _can_edit(items: list[str], pattern: str) -> bool:
    """Whether all is known, and small enough to be matched quickly."""
    if not known(pattern) or pattern.count("*") > _MAX_STARS:
        return False
    return all(known(item) and len(item) <= _MAX_EDITED_CHARACTERS for item in items)


def _trim(text: str, pattern: str, operator: str) -> str:
    """Remove a prefix (`#`) or a suffix (`%`): the shortest, or if doubled the longest."""
    sizes = range(len(text) + 1)
    if len(operator) == 2:
        sizes = sizes[::-1]
    for size in sizes:
        if operator[0] == "#" and matches(pattern, text[:size]):
            return text[size:]
        if operator[0] == "%" and matches(pattern, text[len(text) - size :]):
            return text[: len(text) - size]
    return text


def _replace(text: str, pattern: str, replacement: str, everywhere: bool) -> str:
    """Apply `${name/pattern/replacement}`. A leading `#` or `%` anchors the pattern."""
    if pattern.startswith("#"):
        regex = r"\A" + to_regex(pattern[1:], SHELL)
    elif pattern.startswith("%"):
        regex = to_regex(pattern[1:], SHELL) + r"\Z"
    else:
        regex = to_regex(pattern, SHELL)
    if not regex:
        return text
    try:
        return re.sub(regex, lambda _: replacement, text, count=0 if everywhere else 1)
    except re.error:
        return text


def _slice(scope: Scope, node: Node, items: list[str], is_array: bool) -> list[str] | None:
    """Apply `${name:offset:length}`, if both are plain numbers."""
    bounds = node["Slice"]
    offset = _literal(bounds.get("Offset")) or ""
    length = _literal(bounds.get("Length")) or ""
    if scope.zsh and offset in _ZSH_MODIFIERS:  # bash's grammar takes `${file:t:r}` for a slice
        return _modify(items, [letter for letter in (offset, length) if letter])
    if not offset.isdecimal() or ("Length" in bounds and not length.isdecimal()):
        return None
    start = _number(offset)
    if node["Param"]["Value"] in ("@", "*"):  # arguments count from 1
        start = max(0, start - 1)
    end = None
    if length:
        end = start + _number(length)
    if is_array:
        return items[start:end]
    return [item[start:end] for item in items]


def _modify(items: list[str], modifiers: list[str]) -> list[str] | None:
    """Apply zsh's modifiers for a path's head, tail, root and extension. None for any other."""
    for modifier in modifiers:
        if modifier == "h":
            items = [os.path.dirname(item) or "." for item in items]
        elif modifier == "t":
            items = [os.path.basename(item) or "." for item in items]
        elif modifier == "r":
            items = [os.path.splitext(item)[0] for item in items]
        elif modifier == "e":
            items = [os.path.splitext(item)[1].removeprefix(".") for item in items]
        else:
            return None
    return items
