"""Whether a test can ever pass, given the value's type and what it is compared with."""

import re
import warnings
from typing import Any

from cpo_plugin.policy.document import Document, Invalid, Key, unknown
from cpo_plugin.policy.globs import expand_braces
from cpo_plugin.policy.operators import OPERATORS
from cpo_plugin.policy.value_types import TEXT, ValueType, type_of

_TOML_ESCAPES = {"\b": r"\b", "\f": r"\f"}
_NEVER_HOLD_A_STAR = ("data.host", "data.toolName", "data.tool", "data.path", "git.branch")


def check_fit(path: str, shape: ValueType, operator: str) -> None:
    wanted = OPERATORS[operator].on
    if operator == "is" and path != "command":
        raise Invalid(f'"is" tests only the command. For {path} use "eq".')
    if path == "path" or operator in ("is", "exists"):
        return
    if shape.type == "record":
        part = f"{path}.{next(iter(shape.fields), 'NAME')}"
        hint = f"Name a part, such as {'data.command' if path == 'command' else part}."
        raise Invalid(f'"{operator}" can\'t test {path} as a whole. {hint}')
    if wanted and shape.type not in (wanted, "any", "table"):
        raise Invalid(f'"{operator}" tests {wanted}, but {path} is {shape}. Use another test.')


def check_operand(
    document: Document, key: Key, path: str, shape: ValueType, operator: str, item: Any
) -> None:
    if operator == "matches":
        check_regex(document, key, item)
        if path in ("data.path", "path") and re.fullmatch(r"\^(\w|\\\.)[^|]*", item):
            raise Invalid(f"{path} is absolute, so '{item}' never matches. Test path.relative.")
    elif operator == "glob":
        try:
            expand_braces(item)
        except ValueError as error:
            raise Invalid(f'invalid glob "{item}": {error}.') from None
    elif operator == "is":
        _check_command(item)
    elif operator in ("eq", "in"):
        _check_type(document, key, path, TEXT if path == "path" else shape, item)
        if isinstance(item, str):
            _check_text(document, key, path, item)


def check_regex(document: Document, key: Key, pattern: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        fix = "Correct it, or escape the character with \\."
        raise Invalid(f"invalid regex '{pattern}': {error}. {fix}") from None
    for character, escape in _TOML_ESCAPES.items():
        if character in pattern:
            cause = f'in "double quotes" TOML turns {escape} into a control character.'
            document.warn(key, f"{cause} Put the regex in 'single quotes'.")
    if posix := re.search(r"\[:[a-z]+:\]", pattern):
        document.warn(key, rf"Python's regexes have no {posix[0]}. Use \s, \d, \w or a range.")


def _check_type(document: Document, key: Key, path: str, shape: ValueType, item: Any) -> None:
    given = type_of(type(item)).type
    if shape.type in ("text", "number", "boolean") and given != shape.type:
        cause = f"{path} is {shape.type}, so it never equals the {given} {item!r}."
        raise Invalid(f"{cause} Write it as {shape.type}.")
    if shape.choices and item not in shape.choices:
        error = unknown(f"{path} of", item, shape.choices)
        if not shape.open:
            raise error
        document.warn(key, str(error), item)


def _check_text(document: Document, key: Key, path: str, text: str) -> None:
    if path in ("data.path", "path") and not text.startswith("/"):
        raise Invalid(f'{path} is absolute, so it never equals "{text}". Use paths = ["{text}"].')
    if path == "data.host" and (text != text.lower() or "/" in text):
        raise Invalid(
            f'data.host is a bare name in lower case, such as "example.com", never "{text}".'
        )
    if path == "command.program" and re.search(r"[\s/]", text):
        cause = f'command.program is one base name, never "{text}".'
        raise Invalid(f'{cause} Use when.command = "{text}".')
    if path == "command.flags" and not re.fullmatch(r"[-+][^= ]*", text):
        cause = f'command.flags holds flags alone, such as "-f" or "--force", never "{text}".'
        raise Invalid(f"{cause} For a value use command.values.FLAG.")
    if path == "command.flags" and re.fullmatch(r"-[A-Za-z]{2,3}", text):
        cause = f'most programs have "{text}" split into "{text[:2]}" and so on.'
        document.warn(key, f"{cause} Test those.", text)
    if path in _NEVER_HOLD_A_STAR and "*" in text:
        document.warn(key, f'"*" is plain text here. Write {{ glob = "{text}" }}.', text)


def _check_command(form: str) -> None:
    words = form.split()
    if not words:
        raise Invalid('the command is empty. Name a program, as in "git push".')
    if any(word.startswith("-") for word in words):
        rest = " ".join(word for word in words if not word.startswith("-"))
        cause = f'"{form}" can never match: a command is named without its options.'
        fix = f'Write when.command.is = "{rest}" and test when.command.flags, one flag at a time.'
        raise Invalid(f"{cause} {fix}", form)
    if any(word in ("|", "&&", "||", ";", ">", ">>") for word in words):
        fix = "Name one, and test command.pipedFrom or command.via."
        raise Invalid(f'"{form}" is more than one command. {fix}', form)
