"""`when`, from TOML to a checked tree of tests, cheapest first."""

import difflib
from typing import Any

from cpo_plugin.events.fields import is_index
from cpo_plugin.policy.document import Document, Invalid, Key, convert, unknown
from cpo_plugin.policy.model import Condition, Group, Test
from cpo_plugin.policy.operands import check_fit, check_operand
from cpo_plugin.policy.operators import OPERATORS, listed
from cpo_plugin.policy.options import option_at, reference, refuse_bare_name
from cpo_plugin.policy.value_types import ValueType
from cpo_plugin.policy.vocabulary import Vocabulary

_OTHER_LANGUAGES_TESTS = ("regex", "equals", "ne", "neq", "startswith", "endswith", "includes")


def read_when(document: Document, key: Key, table: dict[str, Any], vocabulary: Vocabulary) -> Group:
    return _group("all", _Reader(document, vocabulary).table(key, table))


def _group(mode: Any, members: list[Condition]) -> Group:
    members = sorted(members, key=lambda member: member.cost)
    return Group(mode, members, members[-1].cost if members else 0)


class _Reader:
    def __init__(self, document: Document, vocabulary: Vocabulary) -> None:
        self.document, self.vocabulary = document, vocabulary

    def table(self, key: Key, table: dict[str, Any], path: str = "") -> list[Condition]:
        """The conditions in `table`, whose keys continue `path` or test the value there."""
        found: list[Condition] = []
        for name, value in table.items():
            with self.document.at((*key, name)):
                found += self._entry((*key, name), path, name, value)
        return found

    def _entry(self, key: Key, path: str, name: str, value: Any) -> list[Condition]:
        shape = self.vocabulary.type_at(path) if path else None
        if not (shape and _is_field(shape, name)):
            if name in ("all", "any", "not"):
                return [self._nested(key, path, name, value)]
            if shape and name in OPERATORS and not _is_table(value):
                return [self._test(key, path, name, value)]
            if shape and _must_be_a_test(shape, name, value):
                raise unknown("test", name, OPERATORS)
        return self._value(key, f"{path}.{name}" if path else name, value)

    def _value(self, key: Key, path: str, value: Any) -> list[Condition]:
        path = "command" if path == "command.is" else path
        self.vocabulary.type_at(path)
        if value == {}:
            raise Invalid(f"{path} has an empty test. Give it one, such as {{ exists = true }}.")
        if _is_table(value):
            return self.table(key, value, path)
        option = option_at(reference(value), self.vocabulary.options)
        # Another value may turn out to be a list, and `in` takes a single one too.
        several = isinstance(value if option is None else option, list | dict)
        return [self._test(key, path, "in" if several else "eq", value)]

    def _nested(self, key: Key, path: str, mode: str, value: Any) -> Group:
        if value in ([], {}):
            raise Invalid(f'"{mode}" is empty. Put a test in it, or remove it.')
        if mode == "not" and path:
            return _group(mode, self._value(key, path, value))
        if isinstance(value, dict):
            return _group(mode, self.table(key, value, path))
        tables = convert(value, list[dict[str, Any]], mode)
        if not all(tables):
            raise Invalid(f'"{mode}" holds an empty table. Put a test in it, or remove it.')
        members: list[Condition] = [
            _group("all", self.table((*key, n), table, path)) for n, table in enumerate(tables)
        ]
        # A list under `not` means none of them.
        return _group(mode, [_group("any", members)] if mode == "not" else members)

    def _test(self, key: Key, path: str, name: str, operand: Any) -> Test:
        vocabulary = self.vocabulary
        shape, cost = vocabulary.mention(path), vocabulary.cost(path)
        source = _operand_path(name, operand)
        name = "is" if path == "command" and name in ("eq", "in") else name
        check_fit(path, shape, name)
        if source:
            vocabulary.mention(source)
            if (operand := option_at(source, vocabulary.options)) is None:
                return Test(path, name, None, source, max(cost, vocabulary.cost(source)))
        elif operand == []:
            raise Invalid(f"the list for {path} is empty, so the test can never pass. Fill it.")
        convert(operand, OPERATORS[name].operand, source or f"{path}.{name}")
        for item in listed(operand):
            check_operand(self.document, key, path, shape, name, item)
            refuse_bare_name(item, vocabulary.options)
        return Test(path, name, operand, None, cost)


def _is_table(value: Any) -> bool:
    return isinstance(value, dict) and not reference(value)


def _is_field(shape: ValueType, name: str) -> bool:
    """A field wins over the test of its name. A table's `glob` is Grep's input field."""
    return name in shape.fields or (shape.type == "table" and name == "glob")


def _must_be_a_test(shape: ValueType, name: str, value: Any) -> bool:
    """On a value of unknown type any key could be a field, except the usual slips for a test."""
    if shape.type in ("table", "record") or (shape.many and (name == "length" or is_index(name))):
        return False
    if shape.type != "any":
        return True
    is_close = bool(difflib.get_close_matches(name, OPERATORS, cutoff=0.8))
    return not isinstance(value, dict) and (is_close or name.lower() in _OTHER_LANGUAGES_TESTS)


def _operand_path(operator: str, operand: Any) -> str | None:
    """Where a test takes no text, a text is the path of a value."""
    if not (isinstance(operand, str) and (operator == "in" or OPERATORS[operator].on == "number")):
        return reference(operand)
    if "." not in operand:
        wanted = "a list" if operator == "in" else "a number"
        raise Invalid(f'"{operator}" takes {wanted}, or the path of one, such as "options.NAME".')
    return operand
