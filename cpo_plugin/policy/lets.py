"""Checking a policy's `let`s."""

import graphlib
from typing import Any

from cpo_plugin.policy.document import Document, Invalid, Key, convert
from cpo_plugin.policy.operands import check_regex
from cpo_plugin.policy.operators import leaves, listed
from cpo_plugin.policy.syntax import Let
from cpo_plugin.policy.templates import placeholders
from cpo_plugin.policy.vocabulary import Vocabulary

_FORMS = [{"run"}, {"file"}, {"first"}, {"which"}]
_FORMS += [{"from", how} for how in ("capture", "count", "keep", "drop")]
_WITH_RUN = {"stdin", "cwd", "timeout", "check"}


def read_lets(document: Document, key: Key, tables: dict[str, Any]) -> dict[str, Let]:
    """A faulty one stays as a blank, so that those who read it draw no second fault."""
    lets = {name: Let() for name in tables}
    for name, table in tables.items():
        with document.at((*key, name)):
            table = convert(table, dict[str, Any], f"let.{name}")
            let = document.read((*key, name), table, Let) or Let()
            extras = _WITH_RUN if "run" in table else set()
            if "first" in table:
                extras = {"cwd"}
            if set(table) - extras not in _FORMS or table.get("run") == []:
                raise Invalid(
                    f"let.{name} needs run = [argv], or file, or from with capture or count,"
                    " keep or drop; or first, or which."
                )
            if any(choice.matches and not choice.file for choice in let.first or ()):
                raise Invalid(f'in let.{name}, "matches" needs a "file" to look in.')
            lets[name] = let
    while name_in_circle := _in_a_circle(lets):
        lets[name_in_circle] = Let()
        with document.at((*key, name_in_circle)):
            raise Invalid(f"let.{name_in_circle} depends on itself. Break the circle.")
    return lets


def check_lets(document: Document, key: Key, vocabulary: Vocabulary) -> None:
    for name, let in vocabulary.lets.items():
        with document.at((*key, name)):
            for path in _reads(let):
                vocabulary.mention(path)
            regexes = [let.capture, let.count, let.keep, let.drop]
            regexes += [choice.matches for choice in let.first or ()]
            for pattern in filter(None, leaves(regexes)):
                check_regex(document, (*key, name), pattern)


def _reads(let: Let) -> list[str]:
    written = [let.run, let.stdin, let.cwd, let.file, let.which]
    written += [choice.value for choice in let.first or ()]
    texts = (text for text in leaves(written) if isinstance(text, str))
    return [path for text in texts for path in placeholders(text)] + listed(let.source)


def _in_a_circle(lets: dict[str, Let]) -> str | None:
    needs = {
        name: [path.split(".")[1] for path in _reads(let) if path.startswith("let.")]
        for name, let in lets.items()
    }
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return str(error.args[1][0])
    return None
