"""Checks a policy's `let`s when it is loaded. Their forms are declared in `let_forms`."""

import graphlib
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from cpo_plugin.language.document import Document, Invalid
from cpo_plugin.language.let_forms import FORMS, form_of
from cpo_plugin.language.let_forms.base import Form, Table
from cpo_plugin.language.line_numbers import Key
from cpo_plugin.language.operands import check_regex
from cpo_plugin.language.vocabulary import Vocabulary

_DESCRIPTION = "A named value, computed on first use. It has the keys of one form."


def _struct_of_all_keys() -> type[Struct]:
    """Build the type of a `let`'s table, for validation, the schema and the reference."""
    fields = {}
    for form in FORMS:
        for key in form.keys:
            takes = Annotated[key.takes, Meta(description=key.description)]  # type: ignore[name-defined]
            fields[key.name] = (key.name, takes, key.default)
    return msgspec.defstruct(
        "Let", fields.values(), namespace={"__doc__": _DESCRIPTION}, forbid_unknown_fields=True
    )


Let = _struct_of_all_keys()


def read_lets(
    document: Document, key: Key, tables: dict[str, Any], shared: dict[str, Table] | None = None
) -> dict[str, Table]:
    """Check each `let`'s keys, and return the tables by name, over the bundle's `shared` ones.

    A faulty one stays as an empty table, so that those who read it draw no second error.
    """
    lets: dict[str, Table] = (shared or {}) | {name: {} for name in tables}
    for name, table in tables.items():
        with document.at((*key, name)):
            lets[name] = _read_let(document, (*key, name), name, table)
    while True:
        name_in_cycle = _find_cycle(lets)
        if name_in_cycle is None:
            return lets
        lets[name_in_cycle] = {}
        message = f"let.{name_in_cycle} depends on itself. Break the circle."
        document.error((*key, name_in_cycle), message)


def check_lets(document: Document, key: Key, vocabulary: Vocabulary, names: Iterable[str]) -> None:
    """Check the values that these `let`s read, and their regexes."""
    for name in names:
        table = vocabulary.lets[name]
        form = form_of(table)
        with document.at((*key, name)):
            for path in form.reads(table):
                vocabulary.mention(path)
            for regex in form.regexes(table):
                check_regex(document, (*key, name), regex)


def keep_used_shared(document: Document, vocabulary: Vocabulary, own: Iterable[str]) -> None:
    """Check the bundle's `let`s that a policy reads, and drop the others from its vocabulary.

    So a shared program needs trust, and an event's value must exist, only where it is used.
    """
    used = set(own)
    while True:
        paths = [path for path in vocabulary.mentioned if path.startswith("let.")]
        new = {path.split(".")[1] for path in paths} - used
        if not new:
            break
        check_lets(document, ("let",), vocabulary, sorted(new))
        used |= new
    vocabulary.lets = {name: let for name, let in vocabulary.lets.items() if name in used}


def _read_let(document: Document, key: Key, name: str, table: Any) -> Table:
    if not isinstance(table, dict):
        raise Invalid(f"let.{name} must say how to compute a value. Put a fixed one in [options].")
    try:
        msgspec.convert(table, Let)
    except msgspec.ValidationError:
        document.read(key, table, Let)  # reports each wrong key on its own line
        return {}
    form = form_of(table)
    _check_keys(name, table, form)
    mistake = form.mistake(table)
    if mistake is not None:
        raise Invalid(f"in let.{name}, {mistake}")
    return table


def _check_keys(name: str, table: Table, form: Form) -> None:
    """Check that the table has the keys of exactly one form."""
    if form not in FORMS:
        choices = ", ".join(each.name for each in _forms_taking(table) or FORMS)
        raise Invalid(f"let.{name} doesn't say how to get its value. Add one of: {choices}.")
    own_keys = [key.name for key in form.keys]
    for written in table:
        if written not in own_keys:
            cause = f'let.{name} has "{form.name}", which "{written}" doesn\'t go with.'
            raise Invalid(f"{cause} Remove one of them, or write two lets.")
    for key in form.keys:
        if key.required and key.name not in table:
            cause = f'let.{name} has "{form.name}" but no "{key.name}".'
            raise Invalid(f"{cause} Add it. {key.description}")


def _forms_taking(table: Table) -> list[Form]:
    """Return the forms that take every key of the table."""
    return [form for form in FORMS if table.keys() <= {key.name for key in form.keys}]


def _find_cycle(lets: dict[str, Table]) -> str | None:
    """Return the name of a `let` that depends on itself, if there is one."""
    needs = {}
    for name, table in lets.items():
        paths = form_of(table).reads(table)
        needs[name] = [path.split(".")[1] for path in paths if path.startswith("let.")]
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        cycle: list[str] = error.args[1]
        return cycle[0]
    return None
