"""zsh's own syntax, put into forms that bash has too. On a Mac, zsh is the Bash tool's shell."""

import re

from cpo_plugin.shell import limits
from cpo_plugin.shell.shfmt import Node

_MAX_REWRITES = 50
_START = r"(?:^|(?<=[;&|({\n])|(?<=\bdo )|(?<=\bthen )|(?<=\belse ))[ \t]*+"
_LIST = r"\(((?:[^()]|\([^()]*+\))*+)\)"
_LOOP = (
    rf"{_START}(?:(for|foreach) +(\w+) *{_LIST}|(for) +(\w+) +in ([^;\n]*+)(?=[;\n]++\s*+(?!do\b))"
    r"|repeat +\S++(?=[;\s]*+(?:\{|do\b)))[;\s]*+"
)
_CONDITION = rf"{_START}(if|while|until) +(?:\[\[[^\n]*?\]\]|\(\([^\n]*?\)\)) *(?=\{{)"
_SUBSCRIPT = r"\[(-?\d+|[@*])\]"
_MODIFIERS = r"(?::[htre])+"


def misleads_parser(text: str) -> bool:
    """Whether it may hold a loop that shfmt would take for a plain command."""
    if "foreach" not in text and "repeat" not in text:
        return False
    return re.search(r"\bforeach +\w+ *\(|\brepeat +\S+ +\{", _code_only(text)) is not None


def in_long_forms(text: str) -> str:
    """The text with short loops and conditions written out, as `for x (a b) rm $x`."""
    for _ in range(_MAX_REWRITES):
        code = _code_only(text)
        if loops := list(re.finditer(_LOOP, code)):
            text = _long_loop(text, code, loops[-1])
        elif conditions := list(re.finditer(_CONDITION, code)):
            text = _long_condition(text, code, conditions[-1])
        elif always := re.search(r"\} *always *\{", code):
            text = text[: always.start()] + "\n};{" + text[always.end() :]
        elif brace := re.search(r"(?<=[^\s;&{]) +\}(?=[\s;]|$)", code):
            text = text[: brace.start()] + "\n}" + text[brace.end() :]
        else:
            break
    return text


def _code_only(text: str) -> str:
    """The text at its own length, with quotes, comments and heredocs blanked out."""
    return re.sub(limits.DATA, lambda match: "_" * len(match[0]), text)


def _long_loop(text: str, code: str, loop: re.Match[str]) -> str:
    head = "for _ in 1"
    if loop[1] or loop[4]:
        name, items = (2, 3) if loop[1] else (5, 6)
        listed = text[loop.start(items) : loop.end(items)].replace("\n", " ")
        head = f"for {loop[name]} in {listed}"
    before, start = text[: loop.start()], loop.end()
    if re.match(r"do\b", code[start:]):
        return f"{before} {head}; {text[start:]}"
    closing = re.search(r"(?<=[;\n])\s*end\b", code[start:]) if loop[1] == "foreach" else None
    if closing:
        body, rest = text[start : start + closing.start()], text[start + closing.end() :]
    else:
        body, rest = _split_body(text, code, start)
    return f"{before} {head}; do {body}\ndone{rest}"


def _long_condition(text: str, code: str, condition: re.Match[str]) -> str:
    body, rest = _split_body(text, code, condition.end())
    head = text[: condition.end()]
    if condition[1] != "if":
        return f"{head}; do {body}\ndone{rest}"
    if otherwise := re.match(r" *else *(?=\{)", rest):
        other, rest = _split_body(rest, _code_only(rest), otherwise.end())
        body += f"\nelse {other}"
    return f"{head}; then {body}\nfi{rest}"


def _split_body(text: str, code: str, start: int) -> tuple[str, str]:
    """The commands in the braces at `start`, or else the one command there; and what follows."""
    braced = code.startswith("{", start)
    depth = 0
    for place in range(start, len(code)):
        character = code[place]
        depth += (character in "({") - (character in ")}")
        if braced and depth == 0:
            return text[start + 1 : place], text[place + 1 :]
        if depth < 0 or (depth == 0 and character in ";\n"):
            return text[start:place], text[place:]
    return text[start:], ""


def with_forced_targets(statement: Node) -> Node:
    """`>! file` is zsh's `>| file`, which bash's grammar reads as `> !` and an argument."""
    command = statement.get("Cmd", {})
    args, redirects = list(command.get("Args", [])), []
    for redirect in statement["Redirs"]:
        word = redirect["Word"]
        first, *others = word["Parts"]
        if ">" in redirect["Op"] and first["Type"] == "Lit" and first["Value"].startswith("!"):
            later = [arg for arg in args if _offset(arg) > _offset(word)]
            if first["Value"] != "!" or others:
                word = word | {"Parts": [first | {"Value": first["Value"][1:]}, *others]}
            elif later:
                word = later[0]
                args.remove(word)
        redirects.append(redirect | {"Word": word})
    if "Args" in command:
        statement = statement | {"Cmd": command | {"Args": args}}
    return statement | {"Redirs": redirects}


def _offset(node: Node) -> int:
    return int(node.get("Pos", {}).get("Offset", 0))


def with_suffixes(parts: list[Node]) -> list[Node]:
    """A word's parts, with the `[1]` of `$list[1]` and the `:h` of `$file:h` on their variable."""
    joined: list[Node] = []
    for part in parts:
        if joined and "Short" in joined[-1] and part["Type"] == "Lit":
            rest = part["Value"]
            if subscript := re.match(_SUBSCRIPT, rest):
                index = {"Parts": [{"Type": "Lit", "Value": subscript[1]}]}
                joined[-1], rest = joined[-1] | {"Index": index}, rest[subscript.end() :]
            if modifiers := re.match(_MODIFIERS, rest):
                letters = [{"Value": letter} for letter in modifiers[0][1::2]]
                joined[-1], rest = joined[-1] | {"Modifiers": letters}, rest[modifiers.end() :]
            part = part | {"Value": rest}
        joined.append(part)
    return joined
