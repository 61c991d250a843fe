"""`when`, from TOML to a checked tree of tests, cheapest first."""

import difflib
import re
import warnings
from typing import Any

from cpo_plugin.policy.document import Document, Invalid, Key, convert, unknown
from cpo_plugin.policy.globs import expand_braces
from cpo_plugin.policy.model import Condition, Group, Test
from cpo_plugin.policy.operators import OPERATORS, listed
from cpo_plugin.policy.shapes import TEXT, Shape, Vocabulary, shape_of

_TOML_ESCAPES = {"\b": r"\b", "\f": r"\f"}


def check_regex(document: Document, key: Key, pattern: str) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise Invalid(
            f"invalid regex '{pattern}': {error}. Correct it, or escape the character with \\."
        ) from None
    for character, escape in _TOML_ESCAPES.items():
        if character in pattern:
            fix = "Put the regex in 'single quotes'."
            document.warn(
                key, f'in "double quotes" TOML turns {escape} into a control character. {fix}'
            )
    if posix := re.search(r"\[:[a-z]+:\]", pattern):
        document.warn(key, rf"Python's regexes have no {posix[0]}. Use \s, \d, \w or a range.")


def reference(value: Any) -> str | None:
    """The path in `{ from = "path" }`."""
    is_reference = isinstance(value, dict) and list(value) == ["from"]
    return value["from"] if is_reference and isinstance(value["from"], str) else None


def group(mode: Any, members: list[Condition]) -> Group:
    members = sorted(members, key=lambda member: member.cost)
    return Group(mode, members, members[-1].cost if members else 0)


class ConditionReader:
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
        shape = self.vocabulary.shape(path) if path else None
        is_field = shape is not None and (
            name in shape.fields or (shape.type == "table" and name == "glob")
        )
        if name in ("all", "any", "not") and not is_field:
            return [self._group(key, path, name, value)]
        if (
            name in OPERATORS
            and path
            and not is_field
            and not (isinstance(value, dict) and not reference(value))
        ):
            return [self._test(key, path, name, value)]
        if name == "is" and path == "command":
            return self.table(key, value, path)
        if shape and shape.type not in ("table", "record", "any") and not shape.many:
            raise unknown("test", name, OPERATORS)
        if (
            shape
            and shape.type == "any"
            and isinstance(value, str | int | float | list)
            and _like_test(name)
        ):
            raise unknown("test", name, OPERATORS)
        if (
            shape
            and shape.many
            and shape.type == "text"
            and not re.fullmatch(r"length|-?\d+", name)
        ):
            raise unknown("test", name, OPERATORS)
        return self._value(key, f"{path}.{name}" if path else name, value)

    def _value(self, key: Key, path: str, value: Any) -> list[Condition]:
        if path == "command.is":
            path = "command"
        self.vocabulary.shape(path)
        if isinstance(value, dict) and not reference(value):
            if not value:
                raise Invalid(
                    f"{path} has an empty test. Give it one, such as {{ exists = true }}."
                )
            return self.table(key, value, path)
        operand = self._option(reference(value), value)
        return [
            self._test(
                key,
                path,
                "in"
                if isinstance(operand, list) or (operand is value and reference(value))
                else "eq",
                value,
            )
        ]

    def _group(self, key: Key, path: str, mode: str, value: Any) -> Group:
        if not value and value is not False and value != 0:
            raise Invalid(f'"{mode}" is empty. Put a test in it, or remove it.')
        if mode == "not" and path:
            return group(mode, self._value(key, path, value))
        if isinstance(value, dict):
            return group(mode, self.table(key, value, path))
        tables = convert(value, list[dict[str, Any]], mode)
        if not all(tables):
            raise Invalid(f'"{mode}" holds an empty table. Put a test in it, or remove it.')
        members: list[Condition] = [
            group("all", self.table((*key, n), t, path)) for n, t in enumerate(tables)
        ]
        # A list under `not` means none of them.
        return group(mode, [group("any", members)] if mode == "not" else members)

    def _option(self, path: str | None, otherwise: Any) -> Any:
        root, _, name = (path or "").partition(".")
        return self.vocabulary.options.get(name, otherwise) if root == "options" else otherwise

    def _test(self, key: Key, path: str, name: str, operand: Any) -> Test:
        shape = self.vocabulary.mention(path)
        source = reference(operand)
        if isinstance(operand, str) and (name == "in" or OPERATORS[name].on == "number"):
            if "." not in operand:
                wanted = "a list" if name == "in" else "a number"
                raise Invalid(
                    f'"{name}" takes {wanted}, or the path of one, such as "options.NAME".'
                )
            source = operand
        if path == "command" and name in ("eq", "in"):
            name = "is"
        _check_fit(path, shape, name)
        cost = self.vocabulary.cost(path)
        if source:
            self.vocabulary.mention(source)
            operand = self._option(source, None)
            if operand is None:
                return Test(path, name, None, source, max(cost, self.vocabulary.cost(source)))
        elif operand == []:
            raise Invalid(f"the list for {path} is empty, so the test can never pass. Fill it.")
        convert(operand, OPERATORS[name].operand, source or f"{path}.{name}")
        for item in listed(operand):
            self._check_operand(key, path, shape, name, item)
        return Test(path, name, operand, None, cost)

    def _check_operand(self, key: Key, path: str, shape: Shape, name: str, item: Any) -> None:
        if name == "matches":
            check_regex(self.document, key, item)
        elif name == "glob":
            try:
                expand_braces(item)
            except ValueError as error:
                raise Invalid(f'invalid glob "{item}": {error}.') from None
        elif name == "is":
            _check_command(item)
        elif name in ("eq", "in"):
            self._check_literal(key, path, shape, item)
        if (
            isinstance(item, str)
            and item.startswith("options.")
            and self._option(item, None) is not None
        ):
            raise Invalid(
                f'"{item}" is taken as plain text here. Write {{ from = "{item}" }}.', item
            )

    def _check_literal(self, key: Key, path: str, shape: Shape, item: Any) -> None:
        given = shape_of(type(item)).type
        shape = TEXT if path == "path" else shape
        if shape.type in ("text", "number", "boolean") and given != shape.type:
            raise Invalid(
                f"{path} is {shape.type}, so it never equals the {given} {item!r}. Write it as"
                f" {shape.type}."
            )
        if shape.choices and item not in shape.choices:
            error = unknown(f"{path} of", item, shape.choices)
            if not shape.open:
                raise error
            self.document.warn(key, str(error), item)
        if path in ("data.path", "path") and not str(item).startswith("/"):
            raise Invalid(
                f'{path} is absolute, so it never equals "{item}". Use paths = ["{item}"].'
            )
        if path == "command.program" and re.search(r"[\s/]", item):
            raise Invalid(
                f'command.program is one base name, never "{item}". Use when.command = "{item}".'
            )
        if path == "command.flags" and (not item.startswith(("-", "+")) or re.search("[= ]", item)):
            raise Invalid(
                f'command.flags holds flags alone, such as "-f" or "--force", never "{item}". For'
                " a value use command.values.FLAG."
            )
        if path == "command.flags" and re.fullmatch(r"-[A-Za-z]{2,3}", item):
            self.document.warn(
                key,
                f'most programs have "{item}" split into "{item[:2]}" and so on. Test those.',
                item,
            )


def _like_test(name: str) -> bool:
    """On a value of unknown type any key could be a field, except the usual slips for a test."""
    borrowed = ("regex", "equals", "ne", "neq", "startswith", "endswith", "includes")
    return name.lower() in borrowed or bool(difflib.get_close_matches(name, OPERATORS, cutoff=0.8))


def _check_fit(path: str, shape: Shape, name: str) -> None:
    wanted = OPERATORS[name].on
    if name == "is" and path != "command":
        raise Invalid(f'"is" tests only the command. For {path} use "eq".')
    if path == "path" or name in ("is", "exists"):
        return
    if shape.type == "record":
        example = (
            "data.command" if path == "command" else f"{path}.{next(iter(shape.fields), 'NAME')}"
        )
        raise Invalid(f'"{name}" can\'t test {path} as a whole. Name a part, such as {example}.')
    if wanted and shape.type not in (wanted, "any", "table"):
        raise Invalid(f'"{name}" tests {wanted}, but {path} is {shape}. Use another test.')


def _check_command(form: str) -> None:
    words = form.split()
    if not words:
        raise Invalid('the command is empty. Name a program, as in "git push".')
    if flags := [word for word in words if word.startswith("-")]:
        rest = " ".join(word for word in words if word not in flags)
        raise Invalid(
            f'"{form}" can never match: a command is named without its options. Write'
            " when.command.is"
            f' = "{rest}" and test when.command.flags, one flag at a time.',
            form,
        )
    if any(word in ("|", "&&", "||", ";", ">", ">>") for word in words):
        raise Invalid(
            f'"{form}" is more than one command. Name one, and test command.pipedFrom or'
            " command.via.",
            form,
        )
