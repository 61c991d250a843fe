"""Changes one top-level member of a JSON file, and leaves every other character as it is."""

import json
import re
from typing import NamedTuple

from cpo_plugin.host.decoding import Json

_SEPARATORS = re.compile(r"[\s,:]*")
_DEFAULT_INDENT = "  "


class _Member(NamedTuple):
    key: str
    # From the key's opening quote to just past the value.
    start: int
    end: int


def set_member(text: str, key: str, value: Json) -> str:
    """Give `key` this value in the text of a valid JSON object. An empty value removes it."""
    members = _members(text)
    indent = _indent_of(text)
    encoded = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", f"\n{indent}")
    new_member = f"{json.dumps(key)}: {encoded}"
    places = [place for place, member in enumerate(members) if member.key == key]
    if not places:
        return _append(text, members, indent + new_member)
    # Of two members with one name the last counts, so removing it would revive the other.
    if not value and len(places) == 1:
        return _remove(text, members, places[0])
    old = members[places[-1]]
    return text[: old.start] + new_member + text[old.end :]


def _append(text: str, members: list[_Member], line: str) -> str:
    if members:
        end = members[-1].end
        return f"{text[:end]},\n{line}{text[end:]}"
    return f"{text[: _after_opening(text)]}\n{line}\n{text[text.rindex('}') :]}"


def _remove(text: str, members: list[_Member], place: int) -> str:
    """Cut out a member, with the comma before it or else the one after it."""
    member = members[place]
    if place > 0:
        return text[: members[place - 1].end] + text[member.end :]
    if len(members) > 1:
        return text[: member.start] + text[members[1].start :]
    return text[: _after_opening(text)] + text[text.rindex("}") :]


def _members(text: str) -> list[_Member]:
    decoder = json.JSONDecoder()
    members = []
    start = _skip_separators(text, _after_opening(text))
    while text[start] != "}":
        key, key_end = decoder.raw_decode(text, start)
        _, end = decoder.raw_decode(text, _skip_separators(text, key_end))
        members.append(_Member(key, start, end))
        start = _skip_separators(text, end)
    return members


def _after_opening(text: str) -> int:
    return text.index("{") + 1


def _skip_separators(text: str, index: int) -> int:
    separators = _SEPARATORS.match(text, index)
    return separators.end() if separators else index


def _indent_of(text: str) -> str:
    indented_key = re.search(r'\n([ \t]+)"', text)
    return indented_key[1] if indented_key else _DEFAULT_INDENT
