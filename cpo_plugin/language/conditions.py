"""Reads `when` into a checked tree of tests, cheapest first.

In `when.data.command.matches = 'x'`, the keys spell the path of a value (`data.command`) until one
of them is a test (`matches`) or a group (`all`, `any`, `not`).
"""

import difflib
from typing import Any

from cpo_plugin.events.fields import is_index
from cpo_plugin.language.document import Document, Invalid, convert, unknown
from cpo_plugin.language.line_numbers import Key
from cpo_plugin.language.model import Condition, Group, GroupMode, Test
from cpo_plugin.language.operands import COMMAND_VALUES, check_fit, check_operand
from cpo_plugin.language.operators import OPERATORS, listed
from cpo_plugin.language.options import option_at, reference, refuse_bare_name, with_options
from cpo_plugin.language.value_types import ValueType
from cpo_plugin.language.values.registry import ASKS_GIT
from cpo_plugin.language.vocabulary import Vocabulary
from cpo_plugin.shell.command_pattern import without_folder

_GROUP_MODES: dict[str, GroupMode] = {"all": "all", "any": "any", "not": "not"}
_OTHER_LANGUAGES_TESTS = ("regex", "equals", "ne", "neq", "startswith", "endswith", "includes")


def read_when(document: Document, key: Key, table: dict[str, Any], vocabulary: Vocabulary) -> Group:
    """Read a policy's `when`. Mistakes go to the document, and their tests are left out."""
    reader = _ConditionReader(document, vocabulary)
    return _group("all", reader.read_table(key, "", table))


def with_exceptions(
    when: Group, document: Document, key: Key, unless: Any, vocabulary: Vocabulary
) -> Group:
    """Return a condition that also requires that none of `unless` holds."""
    members = list(when.members)
    with document.at(key):
        if not all(listed(unless)) or not unless:
            raise Invalid('"unless" has an empty condition. Put a test in it, or remove it.')
        reader = _ConditionReader(document, vocabulary)
        if isinstance(unless, dict):
            members.append(_group("not", reader.read_table(key, "", unless)))
        else:
            # Each on its own, so that a cheap exception spares the costly tests.
            for index, table in enumerate(unless):
                members.append(_group("not", reader.read_table((*key, index), "", table)))
    return _group("all", members)


class _ConditionReader:
    """In each method, `key` is the place in the file and `path` the value's path so far."""

    def __init__(self, document: Document, vocabulary: Vocabulary) -> None:
        self.document = document
        self.vocabulary = vocabulary

    def read_table(self, key: Key, path: str, table: dict[str, Any]) -> list[Condition]:
        """Read a table whose keys continue `path`, or test the value there."""
        conditions: list[Condition] = []
        for name, value in table.items():
            with self.document.at((*key, name)):
                conditions += self._read_entry((*key, name), path, name, value)
        return conditions

    def _read_entry(self, key: Key, path: str, name: str, value: Any) -> list[Condition]:
        """Read `name = value`, where the name is a field, a group or a test."""
        if not path:
            if name in _GROUP_MODES:
                return [self._read_group(key, path, _GROUP_MODES[name], value)]
            return self._read_value(key, name, value)

        value_type = self.vocabulary.type_at(path)
        if not _is_field(value_type, name):
            if name in _GROUP_MODES:
                return [self._read_group(key, path, _GROUP_MODES[name], value)]
            if name == "every" and (value_type.many or value_type.type in ("any", "table")):
                return [self._read_every(key, path, value)]
            if name in OPERATORS and name != "code" and not _is_table(value):
                return [self._read_test(key, path, name, value)]
            if _was_meant_as_test(value_type, name, value):
                if name == "every":
                    raise Invalid(f'"every" tests a list, but {path} is {value_type}. Remove it.')
                raise unknown("test", name, [*OPERATORS, "every"])
        return self._read_value(key, f"{path}.{name}", value)

    def _read_value(self, key: Key, path: str, value: Any) -> list[Condition]:
        """Read what stands after a value's path: a table, or a bare operand of `eq` or `in`."""
        if path.removesuffix(".is") in COMMAND_VALUES:
            path = path.removesuffix(".is")
        self.vocabulary.type_at(path)  # raises if there is no such value
        if value == {}:
            raise Invalid(f"{path} has an empty test. Give it one, such as {{ exists = true }}.")
        if path == "data.code" and not (_is_table(value) and "not" in value):
            return [self._read_code(key, value)]
        if _is_table(value):
            return self.read_table(key, path, value)

        operand = option_at(reference(value), self.vocabulary.options)
        if operand is None:
            operand = value
        # A reference to another value may turn out to be a list, and `in` takes a single one too.
        operator = "in" if isinstance(operand, list | dict) else "eq"
        return [self._read_test(key, path, operator, value)]

    def _read_code(self, key: Key, value: Any) -> Test:
        """Read the patterns of `data.code`. They are parsed once the policy's paths are known."""
        if _is_table(value) and value.keys() & OPERATORS.keys():
            check_fit("data.code", self.vocabulary.type_at("data.code"), next(iter(value)))
        return self._read_test(
            key, "data.code", "code", with_options(value, self.vocabulary.options)
        )

    def _read_every(self, key: Key, path: str, value: Any) -> Group:
        """Read the tests that each item of the list at `path` must pass."""
        self.vocabulary.mention(path)
        group = _group("every", self._read_value(key, path, value))
        group.path = path
        return group

    def _read_group(self, key: Key, path: str, mode: GroupMode, value: Any) -> Group:
        """Read what stands after `all`, `any` or `not`: a table, or a list of tables."""
        if value in ([], {}):
            raise Invalid(f'"{mode}" is empty. Put a test in it, or remove it.')
        if mode == "not" and path:
            return _group(mode, self._read_value(key, path, value))
        if isinstance(value, dict):
            return _group(mode, self.read_table(key, path, value))

        tables = convert(value, list[dict[str, Any]], mode)
        if not all(tables):
            raise Invalid(f'"{mode}" holds an empty table. Put a test in it, or remove it.')
        members: list[Condition] = []
        for index, table in enumerate(tables):
            members.append(_group("all", self.read_table((*key, index), path, table)))
        if mode == "not":
            # A list under `not` means none of them.
            members = [_group("any", members)]
        return _group(mode, members)

    def _read_test(self, key: Key, path: str, operator: str, operand: Any) -> Test:
        """Check one test. An operand that names an option is replaced by the option's value."""
        vocabulary = self.vocabulary
        value_type = vocabulary.mention(path)
        cost = vocabulary.cost(path)
        operand_path = _operand_path(operator, operand)
        if path in COMMAND_VALUES and operator in ("eq", "in"):
            operator = "is"
        check_fit(path, value_type, operator)

        if operand_path:
            vocabulary.mention(operand_path)
            operand = option_at(operand_path, vocabulary.options)
            if operand is None:
                cost = max(cost, vocabulary.cost(operand_path))
                return Test(path, operator, None, operand_path, cost)
        elif operand == []:
            raise Invalid(f"the list for {path} is empty, so the test can never pass. Fill it.")

        convert(operand, OPERATORS[operator].operand, operand_path or f"{path}.{operator}")
        for item in listed(operand):
            check_operand(self.document, key, path, value_type, operator, item)
            refuse_bare_name(item, vocabulary.options)
        if path == "command.via" and operator in ("eq", "in"):
            # As in a command pattern, a script goes by its name, whatever folder is written.
            return Test(path, "in", [without_folder(it) for it in listed(operand)], None, cost)
        if operator == "fits":  # it compiles its patterns against the disk, each time
            cost = max(cost, ASKS_GIT)
        return Test(path, operator, operand, None, cost)


def _group(mode: GroupMode, members: list[Condition]) -> Group:
    """Make a group with its cheapest members first. It costs what its dearest member does."""
    cheapest_first = sorted(members, key=lambda member: member.cost)
    cost = max((member.cost for member in members), default=0)
    return Group(mode, cheapest_first, cost)


def _is_table(value: Any) -> bool:
    """Whether this is a table of keys and tests, and not `{ from = "path" }`."""
    return isinstance(value, dict) and not reference(value)


def _is_field(value_type: ValueType, name: str) -> bool:
    """Whether the name is a field of the value. A field wins over a test of the same name."""
    # A tool's input is a table, and Grep's has a field `glob`.
    if value_type.type == "table" and name == "glob":
        return True
    return name in value_type.fields


def _was_meant_as_test(value_type: ValueType, name: str, value: Any) -> bool:
    """Whether a name that is neither a known field nor a test is a misspelt test."""
    if value_type.type in ("table", "record"):
        return False
    if value_type.many and (name == "length" or is_index(name)):
        return False
    if value_type.type != "any":
        return True
    # On a value of unknown type any key could be a field, so only the usual slips count.
    if isinstance(value, dict):
        return False
    is_near_miss = bool(difflib.get_close_matches(name, OPERATORS.keys() - {"code"}, cutoff=0.8))
    return is_near_miss or name.lower() in _OTHER_LANGUAGES_TESTS


def _operand_path(operator: str, operand: Any) -> str | None:
    """Return the path of the value that the operand stands for, or None for a literal.

    That is written `{ from = "path" }`, or just "path" where the test takes no text.
    """
    takes_no_text = operator == "in" or OPERATORS[operator].on == "number"
    if not (takes_no_text and isinstance(operand, str)):
        return reference(operand)
    if "." not in operand:
        wanted = "a list" if operator == "in" else "a number"
        raise Invalid(f'"{operator}" takes {wanted}, or the path of one, such as "options.NAME".')
    return operand
