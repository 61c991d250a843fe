"""Checks at load that the patterns of a test of `data.code` parse."""

import os
from typing import Any

from cpo_plugin.language import code_patterns
from cpo_plugin.language.code_patterns import LANGUAGES, LENIENT_LANGUAGES
from cpo_plugin.language.document import Document, Invalid
from cpo_plugin.language.facts import all_tests
from cpo_plugin.language.line_numbers import Key
from cpo_plugin.language.model import Policy
from cpo_plugin.language.operators import code_tests, listed
from cpo_plugin.system.errors import CpoError


def check_code(document: Document, key: Key, policy: Policy) -> None:
    """Report each pattern that is valid in none of the languages that the policy's paths name."""
    for test in all_tests(policy.when):
        if test.operator != "code":
            continue
        with document.at((*key, "when", "data", "code")):
            try:
                _check_operand(test.operand, _languages(policy))
            except CpoError:
                return  # without ast-grep, only this policy fails, when it is tried


def _languages(policy: Policy) -> list[str]:
    """Return the languages of the policy's files, or all the strict ones if it doesn't say."""
    endings = [os.path.splitext(glob.pattern)[1][1:] for glob in policy.paths or () if glob.include]
    if endings and all(ending.isalnum() for ending in endings):
        named = [LANGUAGES[ending] for ending in endings if ending in LANGUAGES]
        if not named:
            known = " ".join(f".{ending}" for ending in LANGUAGES)
            raise Invalid(f"data.code can't read .{endings[0]} files. It reads: {known}.")
        return list(dict.fromkeys(named))
    return [name for name in dict.fromkeys(LANGUAGES.values()) if name not in LENIENT_LANGUAGES]


def _check_operand(operand: Any, languages: list[str]) -> None:
    for test in code_tests(operand):
        if not test.pattern:
            raise Invalid('the pattern is empty. Write code, such as "print($$$)".')
        for pattern in (*listed(test.pattern), *listed(test.inside), *listed(test.not_inside)):
            if not any(_is_valid(pattern, language) for language in languages):
                where = " or ".join(languages) if len(languages) < 4 else "any language"
                raise Invalid(
                    f'"{pattern}" doesn\'t parse as {where}. Write one whole expression or'
                    " statement, with $NAME for a part and $$$ for any number of them. For a"
                    ' fragment, name its kind of node, such as "except_clause".',
                    pattern,
                )


def _is_valid(pattern: str, language: str) -> bool:
    return code_patterns.is_node_kind(pattern, language) or code_patterns.parses(pattern, language)
