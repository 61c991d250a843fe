"""One gitignore pattern as a regex, by git's own rules."""

import re

_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_SET = r"\[[!^]?+\]?+(?:\[:[^\]]*:\]|\\.|[^\]\\])*+\]"
_TOKEN = re.compile(rf"{_SET}|\\.|\*+|.", re.DOTALL)
_MEMBER = re.compile(r"\[:([^\]]*):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)


def to_regex(pattern: str) -> str:
    """Search it in a relative path, which ends in a slash if it is a folder's.

    What lies inside a matching folder matches too. Raises ValueError.
    """
    names = _names(pattern)
    folders_only = len(names) > 1 and not names[-1]
    if folders_only:
        names.pop()
    anchored = len(names) > 1 or any("/" in token for token in names[0])
    regex = "(?s)^" if anchored else "(?s)(?:^|/)"
    if not names[0]:
        names.pop(0)
    if not names or pattern.startswith("#"):
        raise ValueError("it can match nothing")
    *parents, last = names
    for name in parents:
        regex += "(?:[^/]+/)*" if _is_any_depth(name) else _name_regex(name) + "/"
    if _is_any_depth(last) and not folders_only:
        return regex
    return regex + _name_regex(last) + ("/" if folders_only else r"(?:/|\Z)")


def longest_literal(pattern: str) -> str:
    """Text that every matching path holds."""
    runs = [""]
    for token in _TOKEN.findall(pattern):
        if token[0] in "*?[":
            runs.append("")
        else:
            runs[-1] += token[-1]
    return max((run.strip("/ ") for run in runs), key=len)


def escape(path: str) -> str:
    """A pattern for this very path."""
    return re.sub(r"[*?\[\\]", r"\\\g<0>", path)


def _names(pattern: str) -> list[list[str]]:
    """The tokens between each pair of slashes. Unescaped spaces at the end don't count."""
    tokens = _TOKEN.findall(pattern)
    while tokens and tokens[-1] == " ":
        tokens.pop()
    names: list[list[str]] = [[]]
    for token in tokens:
        if token in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(token)
    return names


def _is_any_depth(name: list[str]) -> bool:
    return len(name) == 1 and name[0].startswith("**")


def _name_regex(name: list[str]) -> str:
    runs = [""]
    for token in name:
        if token.startswith("*"):
            runs.append("")
        else:
            runs[-1] += _character_regex(token)
    if len(runs) == 1:
        return runs[0]
    first, *middle, last = runs
    # The earliest place for each middle run is as good as any, so no star needs to backtrack.
    return f"(?=[^/]){first}" + "".join(f"(?>[^/]*?{run})" for run in middle) + f"[^/]*{last}"


def _character_regex(token: str) -> str:
    if token == "?":
        return "[^/]"
    if token == "[":
        raise ValueError('a "[" is never closed, so it can match nothing')
    if token == "\\":
        raise ValueError("it ends in a backslash")
    if token.startswith("["):
        return _set_regex(token[1:-1])
    return re.escape(token[-1])


def _set_regex(inside: str) -> str:
    negated = inside.startswith(("!", "^"))
    members = ""
    for match in _MEMBER.finditer(inside, int(negated)):
        named, low, high = match.groups()
        if named is not None:
            if named not in _CLASSES:
                raise ValueError(f"there is no class [:{named}:]")
            members += _CLASSES[named]
        elif high and low[-1] < high[-1]:
            members += f"{re.escape(low[-1])}-{re.escape(high[-1])}"
        else:
            members += re.escape(low[-1])
    return f"(?!/)[{'^' if negated else ''}{members}]"
