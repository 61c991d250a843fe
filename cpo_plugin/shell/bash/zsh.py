"""Puts zsh's own syntax into forms that bash has too. On a Mac, an agent's shell is zsh."""

import re

from cpo_plugin.shell import limits
from cpo_plugin.shell.shfmt import Node

_MAX_REWRITES = 50
# The place where a command can start.
_START = r"(?:^|(?<=[;&|({\n])|(?<=\bdo )|(?<=\bthen )|(?<=\belse ))[ \t]*+"
# `for x (a b)`, `for x in a b;` with no `do` after it, and `repeat 3`.
_FOR_LIST = r"(?P<keyword>for|foreach) +(?P<name>\w+) *\((?P<items>(?:[^()]|\([^()]*+\))*+)\)"
_FOR_IN = r"for +(?P<in_name>\w+) +in (?P<in_items>[^;\n]*+)(?=[;\n]++\s*+(?!do\b))"
_REPEAT = r"repeat +\S++(?=[;\s]*+(?:\{|do\b))"
_LOOP = rf"{_START}(?:{_FOR_LIST}|{_FOR_IN}|{_REPEAT})[;\s]*+"
# `if [[ … ]] {`
_CONDITION = rf"{_START}(?P<keyword>if|while|until) +(?:\[\[[^\n]*?\]\]|\(\([^\n]*?\)\)) *(?=\{{)"
_ALWAYS = r"\} *always *\{"
# A closing brace with no `;` before it, as in `{ ls }`.
_BARE_BRACE = r"(?<=[^\s;&{]) +\}(?=[\s;]|$)"
_SUBSCRIPT = r"\[(-?\d+|[@*])\]"
_MODIFIERS = r"(?::[htre])+"


def misleads_parser(text: str) -> bool:
    """Whether the text may hold a loop that shfmt would take for a plain command."""
    if "foreach" not in text and "repeat" not in text:
        return False
    return re.search(r"\bforeach +\w+ *\(|\brepeat +\S+ +\{", _code_only(text)) is not None


def in_long_forms(text: str) -> str:
    """Write out short loops and conditions, such as `for x (a b) rm $x`."""
    for _ in range(_MAX_REWRITES):
        longer = _rewrite_one(text)
        if longer is None:
            break
        text = longer
    return text


def _rewrite_one(text: str) -> str | None:
    """Write out one short form: the last, so that inner ones go first. None if there is none."""
    code = _code_only(text)
    loops = list(re.finditer(_LOOP, code))
    if loops:
        return _long_loop(text, code, loops[-1])
    conditions = list(re.finditer(_CONDITION, code))
    if conditions:
        return _long_condition(text, code, conditions[-1])
    for short, long in ((_ALWAYS, "\n};{"), (_BARE_BRACE, "\n}")):
        found = re.search(short, code)
        if found is not None:
            return text[: found.start()] + long + text[found.end() :]
    return None


def _code_only(text: str) -> str:
    """Blank out quotes, comments and heredocs. Everything keeps its position."""
    return re.sub(limits.DATA, lambda match: "_" * len(match[0]), text)


def _long_loop(text: str, code: str, loop: re.Match[str]) -> str:
    head = text[: loop.start()] + " " + _loop_header(text, loop)
    start = loop.end()
    if re.match(r"do\b", code[start:]):
        return f"{head}; {text[start:]}"
    closing = re.search(r"(?<=[;\n])\s*end\b", code[start:])
    if loop["keyword"] == "foreach" and closing is not None:
        body = text[start : start + closing.start()]
        rest = text[start + closing.end() :]
    else:
        body, rest = _split_body(text, code, start)
    return f"{head}; do {body}\ndone{rest}"


def _loop_header(text: str, loop: re.Match[str]) -> str:
    if loop["name"]:
        name = loop["name"]
        start, end = loop.span("items")
    elif loop["in_name"]:
        name = loop["in_name"]
        start, end = loop.span("in_items")
    else:  # one round of `repeat` stands for all
        return "for _ in 1"
    items = text[start:end].replace("\n", " ")
    return f"for {name} in {items}"


def _long_condition(text: str, code: str, condition: re.Match[str]) -> str:
    body, rest = _split_body(text, code, condition.end())
    head = text[: condition.end()]
    if condition["keyword"] != "if":
        return f"{head}; do {body}\ndone{rest}"
    otherwise = re.match(r" *else *(?=\{)", rest)
    if otherwise is not None:
        else_body, rest = _split_body(rest, _code_only(rest), otherwise.end())
        body += f"\nelse {else_body}"
    return f"{head}; then {body}\nfi{rest}"


def _split_body(text: str, code: str, start: int) -> tuple[str, str]:
    """Give the commands in the braces at `start`, or the one command there; and what follows."""
    is_braced = code.startswith("{", start)
    depth = 0
    for place in range(start, len(code)):
        character = code[place]
        if character in "({":
            depth += 1
        elif character in ")}":
            depth -= 1
        if is_braced and depth == 0:
            return text[start + 1 : place], text[place + 1 :]
        if depth < 0 or (depth == 0 and character in ";\n"):
            return text[start:place], text[place:]
    return text[start:], ""


def with_forced_targets(statement: Node) -> Node:
    """Mend `>! file`, zsh's `>| file`, which bash's grammar reads as `> !` and an argument."""
    command = statement.get("Cmd", {})
    args = list(command.get("Args", []))
    redirects = [_with_forced_target(redirect, args) for redirect in statement["Redirs"]]
    if "Args" in command:
        statement = statement | {"Cmd": command | {"Args": args}}
    return statement | {"Redirs": redirects}


def _with_forced_target(redirect: Node, args: list[Node]) -> Node:
    """Mend one redirection. If its target was read as an argument, remove that from `args`."""
    word = redirect["Word"]
    first, *others = word["Parts"]
    if ">" not in redirect["Op"] or first["Type"] != "Lit" or not first["Value"].startswith("!"):
        return redirect
    if first["Value"] != "!" or others:  # `>!file`
        first = first | {"Value": first["Value"].removeprefix("!")}
        return redirect | {"Word": word | {"Parts": [first, *others]}}
    for arg in args:
        if _offset(arg) > _offset(word):
            args.remove(arg)
            return redirect | {"Word": arg}
    return redirect


def _offset(node: Node) -> int:
    return int(node.get("Pos", {}).get("Offset", 0))


def with_suffixes(parts: list[Node]) -> list[Node]:
    """Move the `[1]` of `$list[1]` and the `:h` of `$file:h` from the text to its variable."""
    joined: list[Node] = []
    for part in parts:
        if joined and "Short" in joined[-1] and part["Type"] == "Lit":
            variable, rest = _take_suffixes(joined.pop(), part["Value"])
            joined.append(variable)
            joined.append(part | {"Value": rest})
        else:
            joined.append(part)
    return joined


def _take_suffixes(variable: Node, text: str) -> tuple[Node, str]:
    """Give the variable with the suffixes that `text` starts with, and the rest of the text."""
    subscript = re.match(_SUBSCRIPT, text)
    if subscript is not None:
        variable = variable | {"Index": {"Parts": [{"Type": "Lit", "Value": subscript[1]}]}}
        text = text[subscript.end() :]
    modifiers = re.match(_MODIFIERS, text)
    if modifiers is not None:
        letters = modifiers[0].replace(":", "")
        variable = variable | {"Modifiers": [{"Value": letter} for letter in letters]}
        text = text[modifiers.end() :]
    return variable, text
