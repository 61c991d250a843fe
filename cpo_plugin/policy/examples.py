"""Checking a policy's `examples`. Hooks don't need them, so only the command line does this."""

from typing import Any

from cpo_plugin.events import KINDS
from cpo_plugin.policy.bundle import BundleDocument
from cpo_plugin.policy.document import Invalid, Key, convert, unknown
from cpo_plugin.policy.effects import EFFECTS
from cpo_plugin.policy.model import Policy
from cpo_plugin.policy.options import with_options
from cpo_plugin.policy.syntax import Example
from cpo_plugin.policy.value_types import record_type
from cpo_plugin.policy.vocabulary import Vocabulary

_INPUTS = ("shell", "write", "edit", "read", "fetch", "prompt", "steps")


def read_examples(document: BundleDocument, policy: Policy) -> dict[int, Example]:
    """Each sound example by its place in the list. Faults go to the document."""
    tables = document.header.policy[policy.index].get("examples", [])
    examples = {}
    for number, table in enumerate(tables if isinstance(tables, list) else ()):
        key: Key = ("policy", policy.index, "examples", number)
        with document.at(key):
            example = _read(document, key, convert(table, dict[str, Any], "examples"), policy)
            if not any(step.expect for step in (example, *(example.steps or ()))):
                raise Invalid(
                    'this example checks nothing. Add expect = "deny", "pass" or the like.'
                )
            examples[number] = example
    return examples


def flatten(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in table.items():
        nested = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{name}.") if nested else {f"{prefix}{name}": value}
    return flat


def check_data(event: str, data: dict[str, Any]) -> None:
    fields = record_type(KINDS[event].data).fields
    for name in data:
        if name not in fields:
            raise unknown("field", name, fields)


def _read(document: BundleDocument, key: Key, table: dict[str, Any], policy: Policy) -> Example:
    example = (
        document.read(key, {k: v for k, v in table.items() if k != "steps"}, Example) or Example()
    )
    if len(inputs := [name for name in _INPUTS if name in table]) > 1:
        raise Invalid(
            f"an example has one input, not {' and '.join(inputs)}. Use steps for a sequence."
        )
    if "steps" in table:
        steps = convert(table["steps"], list[dict[str, Any]], "steps")
        if not steps or any("steps" in step for step in steps):
            raise Invalid('"steps" takes a flat list of one or more examples.')
        example.steps = [_read(document, key, step, policy) for step in steps]
    if example.event and example.event not in KINDS:
        raise unknown("event", example.event, KINDS)
    if example.expect and example.expect not in (outcomes := ("pass", "nothing", *EFFECTS)):
        raise unknown("expect", example.expect, outcomes)
    if example.event or not (inputs or example.tool):
        check_data(example.event or policy.events[0], example.data)
    # In a sequence the whole bundle runs, so any of its policies' `let`s can be assumed.
    tables = (entry.get("let") for entry in document.header.policy)
    written = {name: let for lets in tables if isinstance(lets, dict) for name, let in lets.items()}
    lets = {}
    if document.valid:
        lets = with_options(written, document.header.options) | policy.lets
    vocabulary = Vocabulary(list(KINDS), document.header.options, lets)
    for path in flatten(example.given) if document.valid else ():
        vocabulary.type_at(path)
    for name in ("state", "options"):
        convert(example.given.get(name, {}), dict[str, Any], f"given.{name}")
    return example
